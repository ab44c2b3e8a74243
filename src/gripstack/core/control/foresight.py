"""Puts what the joints are told to do before the collision guard."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gripstack.core.boards.actuator import Actuator
from gripstack.core.boards.ramped_drives import RampedDrive
from gripstack.core.control.causes import Refusal
from gripstack.core.control.trajectory import Curve
from gripstack.core.model.collision.guard import Collision, Guard, Stream
from gripstack.core.model.robot_model import Array
from gripstack.errors import InputError

LOOK_AHEAD = 0.2  # s; more than a joint needs to hear of a halt and to brake
ASTRAY = 0.01  # rad from where a check took a joint to be
MOST_NAMED = 3
CHUNK = 2000  # poses that are worked out at a time


@dataclass(frozen=True)
class Preview:
    """A new trajectory's curve, and all else as it was then. It shares nothing that changes, so it needs no lock.

    `others` are the curves that go on beside it, and `gentle` the joints whose torque is capped for a squeeze. The
    check reaches to the time `until`.
    """

    guard: Guard
    curve: Curve
    others: Sequence[Curve]
    positions: Mapping[str, float]
    gentle: Collection[str]
    until: float

    def check(self, pause: Callable[[], None] = lambda: None) -> None:
        """Raise InputError if links would collide. A long path takes a while; `pause` is called all along."""
        guard = self.guard
        require_shapes(guard, self.curve.names)
        times, path = _path(guard, (*self.others, self.curve), self.positions, self.curve.start, self.until, pause)
        if hit := guard.collision(path, self.gentle, pause):
            when = np.interp(hit.place, np.arange(len(times)), times) - self.curve.start
            overlaps = guard.overlaps(path[-1]) if self.until == self.curve.end else []
            later = [str(each) for each in overlaps if each.other != hit.other][:MOST_NAMED]
            at_its_end = f"; at its end, {', '.join(later)}" if later else ""
            raise Refusal(f"{hit}, {when:.2f} s into the trajectory{at_its_end}", "collision")


class Foresight:
    """The guard, and where the joints are. `elsewhere` has those whose boards are not in use, as far as is known."""

    def __init__(self, guard: Guard, actuators: Mapping[str, Actuator]) -> None:
        self.guard = guard
        self.elsewhere: Mapping[str, float] = {}
        self._streams: dict[float, Stream] = {}  # by the share of the margins that each asks for
        self.refit(actuators)

    def refit(self, actuators: Mapping[str, Actuator]) -> None:
        """Read the joints from these actuators."""
        self._actuators = [actuator for name, actuator in actuators.items() if name in self.guard.joints]

    def preview(self, curve: Curve, others: Sequence[Curve], until: float) -> Preview:
        """All that the check of a new curve needs, or InputError if that is not known. Gentle joints may go blind."""
        gentle = self._gentle()
        unknown = [actuator.name for actuator in self._actuators if not actuator.homed]
        if unknown and (needed := self.guard.bear_on(unknown, set(curve.names) - gentle)):
            raise InputError(f"collisions cannot be checked while {', '.join(needed)} may be anywhere: home that first")
        return Preview(self.guard, curve, others, self._positions(), gentle, until)

    def is_astray(self, expected: Mapping[str, float]) -> bool:
        """Whether any joint is so far from where a check had it that the check no longer holds."""
        return any(
            abs(actuator.position - expected[actuator.name]) > ASTRAY * actuator.joint.radian
            for actuator in self._actuators
            if actuator.name in expected
        )

    def ahead(self, moves: Mapping[str, float], share: float = 1.0) -> Collision | None:
        """What would collide if joints went on by so much from where they are."""
        here = self._positions()
        there = here | {name: here[name] + move for name, move in moves.items() if name in here}
        path = np.array([self.guard.pose(here), self.guard.pose(there)])
        if share not in self._streams:
            self._streams[share] = Stream(self.guard, share)
        return self._streams[share].collision(path, self._gentle())

    def along(self, curves: Sequence[Curve], since: float, until: float) -> Collision | None:
        """What would collide on these curves between two times, while all other joints stay where they are."""
        _, path = _path(self.guard, curves, self._positions(), since, until)
        return self.guard.collision(path, self._gentle())

    def _positions(self) -> dict[str, float]:
        known = {actuator.name: actuator.position for actuator in self._actuators if actuator.homed}
        return {**self.elsewhere, **known}

    def _gentle(self) -> set[str]:
        return {actuator.name for actuator in self._actuators if actuator.squeezing}


def look_ahead(actuators: Iterable[tuple[Actuator, float]]) -> float:
    """How many s of their motion to check, for actuators at these speeds. A ramp needs room to brake in."""
    braking = (each.braking_time(speed) for each, speed in actuators if isinstance(each, RampedDrive))
    return LOOK_AHEAD + max(braking, default=0.0) / 2


def _path(
    guard: Guard,
    curves: Sequence[Curve],
    positions: Mapping[str, float],
    since: float,
    until: float,
    pause: Callable[[], None] = lambda: None,
) -> tuple[Array, Array]:
    """Times in a span, and the guard's pose at each. Joints that are on no curve keep their `positions`."""
    times = np.unique(np.concatenate([[since, until], *(curve.corners() for curve in curves)]))
    times = times[(since <= times) & (times <= until)]
    path = np.tile(guard.pose(positions), (len(times), 1))
    for curve in curves:
        guarded = [index for index, name in enumerate(curve.names) if name in guard.joints]
        columns = [guard.joints.index(curve.names[index]) for index in guarded]
        for first in range(0, len(times), CHUNK):
            pause()
            rows = slice(first, first + CHUNK)
            path[rows, columns] = curve.positions(times[rows])[:, guarded]
    return times, path


def require_shapes(guard: Guard, joints: Iterable[str]) -> None:
    """Refuse to move joints among links that the guard cannot see. Wheels are none of its business."""
    if guard.blind and not set(joints).isdisjoint(guard.joints):
        link, why = next(iter(guard.unread.items()))
        raise InputError(
            f"the shape of {link} is not known, so collisions cannot be checked: {why}. "
            "Mend that, or name the link under `collisions: ignore` in the rig file"
        )
