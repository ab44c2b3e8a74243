"""Checks at every step that an object which the hand claims to hold is still there, and still aloft."""

import statistics
from collections import deque
from typing import NamedTuple

from gripstack.core.behaviour.exchange import Observation
from gripstack.hand.anatomy import F_JOINTS, SCISSOR, SIDES, Anatomy
from gripstack.hand.load import LIGHT_TOUCH, Load

LOST_TIME = 0.25  # s for which the object may go unsensed; a few pings
LOST_ANGLE = 0.05  # rad by which fingers close once the object has gone
SLIPPED = 0.012  # m by which the range changes when the object has moved
TWITCH = 0.004  # rad of the scissors within `WINDOW`; pads that stick do not move
WINDOW, MARGIN = 1.0, 0.3  # s; a jolt counts if the arm stood still for `MARGIN` before and after it
NEARLY_DOWN = 0.005  # m; an object may have slid by so much as it was lifted
ARM_STILL = 0.01  # rad within `WINDOW`, under which a joint of the arm stands still
JOLT = 5.0  # times the drive's friction; at rest its effort hunts over 2.5 times that, or 3.5 with a weak motor

GONE = "the object has slipped from the hand"
UNSURE = "the object has moved in the hand, or a sensor that showed it has failed"
LOWERED = "the hand was lowered to where the object stood, so that may no longer be aloft"
MOVED = "the object was tugged or has slipped between the fingers, and may no longer be aloft"


class _Sample(NamedTuple):
    time: float
    scissor: float
    effort: float
    arm: list[float]


class ClaimWatch:
    """Watches one claimed object. Make it once the object is shown to be aloft, and call `doubt` at each step.

    An object that slides down through a pinch is pinched again where it lands, and then feels as it did before. So
    the slide itself must be noticed: the pads let go or twitch, or the pull shows in the arm's effort.
    """

    def __init__(self, body: Anatomy, seen: Observation, load: Load, distance: float | None, stood_at: float) -> None:
        """`distance` is a pinched object's range, and `stood_at` the hand's height over the floor at lift-off, in m."""
        self._body, self._shape, self._distance, self._stood_at = body, load.shape, distance, stood_at
        self._closing = {"scissors": (SCISSOR,), "pincers": F_JOINTS}.get(load.shape, ())
        self._angles = {name: seen.positions[name] for name in self._closing}
        self._samples: deque[_Sample] = deque()
        self._missed_at: float | None = None

    def doubt(self, seen: Observation, load: Load, clock: float) -> str:
        """The reason why the claim must be withdrawn, or "" if it stands. `clock` is a steady time in s."""
        if missing := [name for name in self._body.arm if name not in seen.positions]:
            return f"the object can no longer be watched: there is no position for {', '.join(missing)}"
        if load.unknown and not load.felt:
            return f"the object can no longer be watched: {load.unknown}"
        if self._body.hand(seen.positions)[2] < self._stood_at + NEARLY_DOWN:
            return LOWERED
        if self._is_there(seen, load):
            self._missed_at = None
        elif self._missed_at is None:
            self._missed_at = clock
        elif clock - self._missed_at > LOST_TIME:
            return UNSURE if load.gripped else GONE
        if self._shape == "palm":
            return ""
        self._remember(seen, clock)
        if self._shape == "scissors" and self._pads_slid(seen):
            return MOVED
        return MOVED if self._shape != "pincers" and self._jolted(clock) else ""

    def _is_there(self, seen: Observation, load: Load) -> bool:
        """Whether the sensors that showed the object in this grip still show it."""
        body = self._body
        if self._shape == "palm":
            return bool(load.felt) and load.shape == "palm"
        closed_by = [angle - seen.positions[name] for name, angle in self._angles.items()]
        if closed_by and statistics.fmean(closed_by) > LOST_ANGLE:
            return False
        if self._shape == "scissors":
            # A silent ranger gives NaN, which is no evidence either.
            in_place = self._distance is None or abs(load.distance - self._distance) < SLIPPED
            return in_place and all(seen.switches[name] for name in body.pads)
        return all(
            seen.switches.get(f"{side}_scoop") or sum(seen.forces[name] for name in backs) > LIGHT_TOUCH
            for side, backs in zip(SIDES, body.backs, strict=True)
        )

    def _remember(self, seen: Observation, clock: float) -> None:
        body = self._body
        arm = [seen.positions[name] for name in body.arm]
        self._samples.append(_Sample(clock, seen.positions[SCISSOR], seen.efforts.get(body.lifter, 0.0), arm))
        while clock - self._samples[0].time > WINDOW:
            self._samples.popleft()

    def _pads_slid(self, seen: Observation) -> bool:
        """Whether both pads have let go, or the scissors have twitched within `WINDOW`."""
        if not any(seen.switches[name] for name in self._body.pads):
            return True
        angles = [sample.scissor for sample in self._samples]
        return max(angles) - min(angles) > TWITCH

    def _jolted(self, clock: float) -> bool:
        """Whether the lifting joint's effort jumped while the arm stood still. A commanded move changes it too."""
        efforts = [sample.effort for sample in self._samples if MARGIN < clock - sample.time < WINDOW - MARGIN]
        if not efforts or max(efforts) - min(efforts) < JOLT * self._body.friction_torque[self._body.lifter]:
            return False
        joints = zip(*(sample.arm for sample in self._samples), strict=True)
        return all(max(angles) - min(angles) < ARM_STILL for angles in joints)
