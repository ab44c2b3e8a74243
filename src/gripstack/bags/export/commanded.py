"""What a robot was told to do at each moment, from the commands in its bag, read as its bridge reads them."""

import math
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gripstack.core.control.motions import GOAL_TOLERANCE, RUN_LABEL, MotionStatus
from gripstack.core.control.trajectory import Curve, Point, Trajectory, check
from gripstack.core.control.turns import from_here, unwound
from gripstack.core.model.robot_model import Joint
from gripstack.errors import InputError

MAX_SENDERS = 100_000
OVERTAKING = 1.0  # s by which a trajectory's status may be recorded before it


class Paths:
    """The joints' set points. Times are in s, and do not go back. `joints` are the URDF's, if the bag has one."""

    def __init__(self, joints: Mapping[str, Joint]) -> None:
        self._joints = joints
        self._endless = {name: joint for name, joint in joints.items() if joint.continuous}
        self._resting: dict[str, float] = {}  # where the joints were left whose paths were cut short
        self._running: dict[Curve, str] = {}  # with each one's sender
        self._undo: tuple[str, dict[str, float], dict[Curve, str]] | None = None  # until the latest is known to run
        self._unstarted: Counter[str] = Counter()  # by sender: its trajectories that no status has called moving
        self._unheard: dict[str | None, list[float]] = {}  # by sender: when motions began without one. None is homing.
        self._loose: dict[str, float] = {}  # resting joints that something else may move, and where they were then
        self._moved: set[str] = set()  # those of them that it has moved

    def at(self, time: float) -> dict[str, float]:
        """Those of the joints that have been commanded."""
        positions = dict(self._resting)
        for curve in self._running:
            positions.update(zip(curve.names, curve.at(max(time, curve.start)).positions, strict=True))
        return positions

    def follow(self, trajectory: Trajectory, now: float, start: float, measured: Mapping[str, float]) -> None:
        """It takes over from those that share a joint. One that is malformed, or has unknown joints, does nothing."""
        if not trajectory.points:
            self._halt(now, [each for each in self._running if not trajectory.joints or _shares(each, trajectory)])
            return
        self._count(trajectory.source, now)
        self._undo = trajectory.source, dict(self._resting), dict(self._running)
        if all(math.isfinite(measured.get(name, math.nan)) for name in trajectory.joints):
            with suppress(InputError):
                curve = self._curve(trajectory, now, start, measured)
                self._halt(now, [each for each in self._running if _shares(each, trajectory)])
                self._running[curve] = trajectory.source
                self._loose = {name: there for name, there in self._loose.items() if name not in curve.names}
                self._moved.difference_update(curve.names)

    def hear(self, status: MotionStatus, now: float, measured: Mapping[str, float]) -> None:
        """A trajectory that the bridge refused never counted, and one that it broke off ends there."""
        is_broken_off = status.state == "failed" or status.cause in ("rig_stopped", "effort_limit_lifted")
        if self._undo and self._undo[0] == status.source and (is_broken_off or status.state == "moving"):
            if is_broken_off:
                _, self._resting, self._running = self._undo
            self._undo = None
        elif is_broken_off:
            self._halt(now, [curve for curve, source in self._running.items() if source == status.source])
        if status.state != "moving":
            return
        if not self._unstarted[status.source]:
            self._unheard.setdefault(status.source, []).append(now)
            self.lose_track(now, measured)
        elif not RUN_LABEL.fullmatch(status.source):  # a run has no other way to move, but anyone may lack a label
            self._unstarted[status.source] -= 1

    def lose_track(self, now: float, measured: Mapping[str, float], is_homing: bool = False) -> None:
        """The joints at rest may be moved by what no bag holds: a goal of an action, homing, or a hand."""
        if is_homing and (self._resting or self._running):  # before any command, the episode has yet to begin
            self._unheard.setdefault(None, []).append(now)
        self._halt(now, [curve for curve in self._running if is_homing or curve.end <= now])
        busy = {name for curve in self._running for name in curve.names}
        self._loose = {name: measured[name] for name in self._resting.keys() - busy} | self._loose

    def notice(self, measured: Mapping[str, float]) -> None:
        """A joint that was moved so has left its last set point behind, and holds the position that it has."""
        for name, there in self._loose.items():
            slack = GOAL_TOLERANCE * self._joints.get(name, _FREE).radian
            if name in self._moved or abs(measured[name] - there) > slack:
                self._moved.add(name)
                self._resting[name] = measured[name]

    def unexplained(self, start: float, end: float) -> bool:
        """After the last message: whether a motion began in this time whose trajectory is not in the bag."""
        return any(start < time <= end for times in self._unheard.values() for time in times)

    def _count(self, sender: str, now: float) -> None:
        """A trajectory explains one motion. Those of a run explain all of its own, since a recorder may miss some."""
        unheard = self._unheard.get(sender)
        if RUN_LABEL.fullmatch(sender):
            self._unheard.pop(sender, None)
        elif unheard and now - unheard[-1] < OVERTAKING:
            unheard.pop()
            return
        if sender in self._unstarted or len(self._unstarted) < MAX_SENDERS:
            self._unstarted[sender] += 1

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
