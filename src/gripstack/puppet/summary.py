"""What the puppet's panel says: each of the follower's joints against the puppet's, and the state of the mirror."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from gripstack.console.headline import Tone
from gripstack.console.snapshot import Snapshot
from gripstack.core.behaviour.exchange import ENDINGS, Status
from gripstack.core.config.description import Description
from gripstack.puppet.board.driver import PUPPET_JOINTS
from gripstack.puppet.joint_map import Pair, read_pairs

GROUP = "puppet"


class Row(NamedTuple):
    """One of the follower's joints, in rad, or in m if it `slides`. What is not known is NaN.

    `wanted` is the puppet's position, through the joint map. `limits` are the ends of the joint's scale.
    """

    pair: Pair
    wanted: float
    position: float
    difference: float
    limits: tuple[float, float]
    is_broken: bool  # the puppet's reading is an impossible one

    def share(self, position: float) -> float:
        """How far along the scale that lies, from 0 to 1."""
        low, high = self.limits
        return min(max((position - low) / (high - low), 0.0), 1.0)


class Mode(NamedTuple):
    """The state of the mirror, for people."""

    title: str
    tone: Tone
    words: str


def compare(snapshot: Snapshot, rig: Description) -> list[Row]:
    """The pairs are those of the latest run or, until there has been one, the joints of equal names."""
    sample = snapshot.state.reports.get(PUPPET_JOINTS.topic)
    puppet = sample.positions if sample else {}
    joints = {name: joint for name, joint in rig.model.joints.items() if not joint.mimic}
    pairs = read_pairs(str(snapshot.statuses.get(GROUP, Status()).values.get("pairs", "")))
    if not pairs:
        pairs = [Pair(name, name, slides=name in joints and joints[name].prismatic) for name in puppet or joints]
    rows = []
    for pair in pairs:
        reading, joint = puppet.get(pair.puppet, math.nan), joints.get(pair.follower)
        wanted, position = pair.gain * reading + pair.offset, snapshot.state.positions.get(pair.follower, math.nan)
        wanted, position = (each if math.isfinite(each) else math.nan for each in (wanted, position))
        difference, limits = position - wanted, (-math.pi, math.pi)
        if joint and joint.continuous:
            wanted, position, difference = (math.remainder(each, math.tau) for each in (wanted, position, difference))
        elif joint and joint.lower < joint.upper:
            limits = joint.lower, joint.upper
        is_broken = pair.puppet in puppet and not math.isfinite(reading)
        rows.append(Row(pair, wanted, position, difference, limits, is_broken))
    return rows


def mode(snapshot: Snapshot, rows: Sequence[Row]) -> Mode:
    """A broken wiper comes first, since the mirror ends on it and will not engage."""
    stage = snapshot.statuses.get(GROUP, Status()).stage
    if broken := [row.pair.puppet for row in rows if row.is_broken]:
        return Mode("Broken wiper", "error", f"Check the wire at {', '.join(broken)}.")
    if PUPPET_JOINTS.topic not in snapshot.state.reports:
        return Mode("No puppet", "stale", "Its joints will show here, beside the follower's.")
    if stage in ("idle", *ENDINGS):
        return Mode("Not engaged", "stale", "Once engaged, the follower copies the puppet.")
    if stage == "clutched":
        return Mode("Clutch pressed", "warning", "The follower rests, and the puppet moves alone.")
    if stage != "mirroring":
        return Mode("Approaching", "busy", "The follower goes slowly to the puppet's pose.")
    has_slipped = any(status.stage == "clutched" for _, _, status in snapshot.stages.get(GROUP, ()))
    return Mode("Mirroring", "ok", "The clutch has left an offset." if has_slipped else "The clutch is released.")
