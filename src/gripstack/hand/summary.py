"""What the hand's panel says: a pick's decision with its reason, and what the fingers feel."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gripstack.console.headline import Tone, sentence
from gripstack.console.snapshot import Snapshot
from gripstack.console.units import show
from gripstack.console.values import number
from gripstack.core.behaviour.exchange import Observation, Status, Value
from gripstack.hand.anatomy import SIDES, Anatomy
from gripstack.hand.pinch import Geometry
from gripstack.hand.region import Region
from gripstack.hand.settings import HandSettings

GROUP = "hand"
FARTHEST = 1000.0  # mm; no finger touches an object at such a range
WAITING = "A pick measures the object, which then shows here as a point. A pinch works within the shaded region."


class Condition(NamedTuple):
    """One of the two equations, for the measured object."""

    name: str
    holds: bool
    words: str


class Verdict(NamedTuple):
    """`point` is the measured object's angle in degrees and its range in mm. `account` is the run's own reason."""

    region: Region
    title: str = "Nothing measured"
    tone: Tone = "stale"
    why: str = WAITING
    point: tuple[float, float] | None = None
    conditions: Sequence[Condition] = ()
    account: str = ""


def verdict(snapshot: Snapshot, usual: HandSettings, geometry: Geometry) -> Verdict:
    """The latest run's decision. The `usual` settings stand in for limits that its status does not give."""
    values = snapshot.statuses.get(GROUP, Status()).values
    friction, max_ratio = number(values, "friction"), number(values, "max_contact_ratio")
    has_friction, has_ratio = friction >= 0, 0 < max_ratio <= 1
    region = Region(
        friction if has_friction else usual.friction, max_ratio if has_ratio else usual.max_contact_ratio, geometry
    )
    measured = [number(values, name) for name in ("angle_deg", "range_mm", "contact_ratio", "min_friction")]
    angle, distance, ratio, needed = measured
    if any(map(math.isnan, measured)) or abs(angle) >= 90 or not 0 <= distance <= FARTHEST:
        return Verdict(region)
    reach = _condition("Eq. 6", "contact at {:.2f} of the finger", ratio, region.max_ratio, has_ratio)
    grip = _condition("Eq. 12", "needs a friction of {:.2f}", needed, region.friction, has_friction)
    decisions = [status for _, _, status in snapshot.stages.get(GROUP, ()) if status.stage == "decide"]
    decision = decisions[-1] if decisions else Status()
    title, tone, why = _outcome(values, decision, reach.holds, grip.holds)
    return Verdict(region, title, tone, why, (angle, distance), (reach, grip), sentence(decision.reason))


def senses(state: Observation, body: Anatomy) -> dict[str, str]:
    """The range, and each finger's force and closed switches. The force is that on its face that is pressed most."""
    rows = {"Range": _range(state)}
    for index, side in enumerate(SIDES):
        faces = body.posts[index], body.backs[index], body.finger_fronts[index]
        forces = [sum(state.forces.get(name, math.nan) for name in face) for face in faces if face]
        force = f"{max(forces):.1f} N" if all(map(math.isfinite, forces)) else "–"
        switches = {name: state.switches[name] for name in body.finger_switches[index] if name in state.switches}
        closed = ", ".join(name.removeprefix(f"{side}_") for name, is_closed in switches.items() if is_closed)
        touch = f"{closed} pressed" if closed else "switches open"
        rows[f"{side.capitalize()} finger"] = f"{force}, {touch}" if switches else force
    return rows


def _condition(name: str, words: str, value: float, limit: float, is_reported: bool) -> Condition:
    holds = value <= limit
    bound = f"{'within' if holds else 'over'} {'' if is_reported else 'an assumed '}{round(limit, 2):g}"
    return Condition(name, holds, f"{words.format(value)}, {bound}")


def _outcome(values: Mapping[str, Value], decision: Status, reaches: bool, grips: bool) -> tuple[str, Tone, str]:
    """The equations are not all: `adaptive` also moves to a better range, and gives up a pinch that slips."""
    mode = values.get("mode")
    if mode == "pinch":
        return "Pinch", "ok", "Both equations hold." if reaches and grips else "But from another range."
    if mode != "grasp":
        return "Neither", "error", "No pinch works, and it is too large to grasp."
    if decision.values.get("mode") == "pinch":
        why = "The pinch did not hold."
    elif values.get("round") is False:
        why = "It does not seem round, as a pinch needs."
    elif not grips:
        why = "A pinch would push it away."
    elif not reaches:
        why = "A pinch would be too near the fingertips."
    else:
        why = "No pinch is sure enough."
    return "Switch to grasp", "busy", why


def _range(state: Observation) -> str:
    distance = state.range.distance if state.range else math.nan
    if math.isinf(distance):
        return "no echo" if distance > 0 else "too near"
    return f"{distance * 1e3:.0f} mm" if distance < 1 else show(distance, "m")
