"""What a robot was told to do at each moment, from the commands in its bag, read as its bridge reads them."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gripstack.core.control.motions import RUN_LABEL, MotionStatus
from gripstack.core.control.trajectory import Curve, Point, Trajectory, check
from gripstack.core.control.turns import from_here, unwound
from gripstack.core.model.robot_model import Joint
from gripstack.errors import InputError

MAX_SENDERS = 100_000


class Paths:
    """The joints' set points. Times are in s, and do not go back. `joints` are the URDF's, if the bag has one."""

    def __init__(self, joints: Mapping[str, Joint]) -> None:
        self._endless = {name: joint for name, joint in joints.items() if joint.continuous}
        self._resting: dict[str, float] = {}  # where the joints were left whose paths were cut short
        self._running: dict[Curve, str] = {}  # with each one's sender
        self._undo: tuple[str, dict[str, float], dict[Curve, str]] | None = None  # until the latest is known to run
        self._senders: set[str] = set()
        self._unheard: dict[str, list[float]] = {}  # when motions began whose senders are not among those

    def at(self, time: float) -> dict[str, float]:
        """Those of the joints that have been commanded."""
        positions = dict(self._resting)
        for curve in self._running:
            positions.update(zip(curve.names, curve.at(max(time, curve.start)).positions, strict=True))
        return positions

    def follow(self, trajectory: Trajectory, now: float, start: float, measured: Mapping[str, float]) -> None:
        """It takes over from those that share a joint. One that is malformed, or has unknown joints, does nothing."""
        if len(self._senders) < MAX_SENDERS:
            self._senders.add(trajectory.source)
        self._unheard.pop(trajectory.source, None)
        if not trajectory.points:
            self._halt(now, [each for each in self._running if not trajectory.joints or _shares(each, trajectory)])
            return
        self._undo = trajectory.source, dict(self._resting), dict(self._running)
        if all(math.isfinite(measured.get(name, math.nan)) for name in trajectory.joints):
            with suppress(InputError):
                curve = self._curve(trajectory, now, start, measured)
                self._halt(now, [each for each in self._running if _shares(each, trajectory)])
                self._running[curve] = trajectory.source

    def hear(self, status: MotionStatus, now: float) -> None:
        """A trajectory that the bridge refused never counted, and one that it broke off ends there."""
        is_broken_off = status.state == "failed" or status.cause in ("rig_stopped", "effort_limit_lifted")
        if self._undo and self._undo[0] == status.source and (is_broken_off or status.state == "moving"):
            if is_broken_off:
                _, self._resting, self._running = self._undo
            self._undo = None
        elif is_broken_off:
            self._halt(now, [curve for curve, source in self._running.items() if source == status.source])
        if status.state == "moving" and status.source not in self._senders:
            self._unheard.setdefault(status.source, []).append(now)

    def unexplained(self, start: float, end: float) -> bool:
        """After the last message: whether a motion began in this time whose trajectory is not in the bag."""
        return any(start < time <= end for times in self._unheard.values() for time in times)

    def _curve(self, trajectory: Trajectory, now: float, start: float, measured: Mapping[str, float]) -> Curve:
        names = trajectory.joints
        states = {name: (self._resting.get(name, measured[name]), 0.0) for name in names}
        for curve in self._running:
            due = curve.at(max(now, curve.start))
            states.update(zip(curve.names, zip(due.positions, due.velocities, strict=True), strict=True))
        positions, velocities = zip(*map(states.__getitem__, names), strict=True)
        points = [replace(p, positions=list(p.positions), velocities=list(p.velocities)) for p in trajectory.points]
        trajectory, joints = replace(trajectory, points=points), dict.fromkeys(names, _FREE)
        with np.errstate(all="ignore"):
            check(trajectory, joints)
        if not RUN_LABEL.fullmatch(trajectory.source):
            here = {name: states[name][0] for name in names if name in self._endless}
            trajectory = from_here(unwound(trajectory, self._endless), here, now - start)
        return Curve(Point(now, positions, velocities), trajectory, start, joints, blocked=names)

    def _halt(self, now: float, curves: list[Curve]) -> None:
        for curve in curves:
            self._resting.update(zip(curve.names, curve.at(max(now, curve.start)).positions, strict=True))
            del self._running[curve]


def _shares(curve: Curve, trajectory: Trajectory) -> bool:
    return not set(curve.names).isdisjoint(trajectory.joints)


# Whether a trajectory was within the joints' limits was for the robot to say, and its status tells.
_FREE = Joint("joint", "", False, np.zeros(3), -1e9, 1e9, 1e9, 1e9, None)
