"""Joint trajectories: what a client sends, the checks on it, and the curve through its points."""

import math
from bisect import bisect_right
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

from gripstack.errors import InputError
from gripstack.robot.model import Joint
from gripstack.validation import hint

MAX_POINTS = 10_000
MAX_DURATION = 3600.0  # s
LIMIT_SLACK = 1e-3  # rad; lets a client write 1.571 for a limit of 90°, and the board still stops at the limit
START_SLACK = 0.05  # rad that a joint may be from where a trajectory's timing assumes it


@dataclass(frozen=True)
class Point:
    """Positions at a time from the start. With velocities the curve to it is cubic, without them straight."""

    time: float
    positions: Sequence[float]
    velocities: Sequence[float] = ()


@dataclass(frozen=True)
class Trajectory:
    """A motion of some joints. One without points cancels the motions of its joints, or all if it names none.

    `source` is the sender's own label, which comes back in the trajectory's status.
    """

    joints: Sequence[str] = ()
    points: Sequence[Point] = ()
    source: str = ""


def check_names(names: Sequence[str], joints: Mapping[str, object]) -> None:
    """Refuse a name that is not one of `joints`, or stands twice."""
    for name in names:
        if name not in joints:
            raise InputError(f"unknown joint {name!r}; {hint(name, list(joints))}")
    if len(set(names)) != len(names):
        raise InputError(f"joint {next(name for name in names if names.count(name) > 1)} is named twice")


def check(trajectory: Trajectory, joints: Mapping[str, Joint]) -> None:
    """Refuse a trajectory that is malformed or leaves the joints' limits."""
    names, points = trajectory.joints, trajectory.points
    check_names(names, joints)
    if not names:
        raise InputError("the trajectory has points, but names no joint")
    if len(points) > MAX_POINTS:
        raise InputError(f"the trajectory has {len(points)} points, and the limit is {MAX_POINTS}")
    before = -math.inf
    for number, point in enumerate(points, 1):
        if len(point.positions) != len(names) or len(point.velocities) not in (0, len(names)):
            raise InputError(
                f"point {number} has {len(point.positions)} positions and {len(point.velocities)} velocities "
                f"for {len(names)} joints"
            )
        if not (before < point.time <= MAX_DURATION and point.time >= 0):
            raise InputError(f"point {number} is at {point.time:g} s; times must rise, from 0 to {MAX_DURATION:g} s")
        before = point.time
        for name, position in zip(names, point.positions, strict=True):
            joint = joints[name]
            if not math.isfinite(position):
                raise InputError(f"point {number} gives {name} the position {position}")
            if not joint.lower - LIMIT_SLACK * joint.radian <= position <= joint.upper + LIMIT_SLACK * joint.radian:
                raise InputError(
                    f"point {number} puts {name} at {position:.4g} {joint.unit}, past its limits, "
                    f"{joint.lower:.4g} to {joint.upper:.4g} {joint.unit}"
                )
        for name, velocity in zip(names, point.velocities, strict=False):
            if not abs(velocity) <= joints[name].max_speed * 1.01:
                raise InputError(
                    f"point {number} gives {name} the velocity {velocity:.4g}; "
                    f"its limit is {joints[name].max_speed:g} {joints[name].unit}/s"
                )


class Curve:
    """The path from the joints' present state through a trajectory's points. Its times are the host's."""

    def __init__(
        self, present: Point, trajectory: Trajectory, start: float, joints: Mapping[str, Joint], blocked: Container[str]
    ) -> None:
        """Refuses a path that is too fast. Joints that may be `blocked` can be any way behind its first point."""
        self.names = list(trajectory.joints)
        ahead = [Point(start + point.time, point.positions, point.velocities) for point in trajectory.points]
        if ahead[-1].time < present.time:
            raise InputError(f"the trajectory ended {present.time - ahead[-1].time:.3g} s ago, by its stamp")
        first = min(bisect_right([point.time for point in ahead], present.time), len(ahead) - 1)
        self._points = [present, *ahead[first:]]
        self._times = [point.time for point in self._points]
        self.end = self._times[-1]
        for number, (a, b) in enumerate(zip(self._points, self._points[1:], strict=False), first + 1):
            slack = START_SLACK if a is present else LIMIT_SLACK
            for name, here, there in zip(self.names, a.positions, b.positions, strict=True):
                limit, unit = joints[name].max_speed, joints[name].unit
                if a is present and name in blocked:
                    continue
                if abs(there - here) - slack * joints[name].radian > 1.01 * limit * (b.time - a.time):
                    raise InputError(
                        f"point {number} moves {name} by {abs(there - here):.3g} {unit} in {b.time - a.time:.3g} s; "
                        f"its limit is {limit:g} {unit}/s"
                    )

    def at(self, time: float) -> Point:
        """The positions and velocities at a time that is not before the start."""
        if time >= self.end:
            return Point(time, self._points[-1].positions, [0.0] * len(self.names))
        index = bisect_right(self._times, time)
        a, b = self._points[index - 1], self._points[index]
        span = b.time - a.time
        s = (time - a.time) / span
        positions, velocities = [], []
        for i, (p, q) in enumerate(zip(a.positions, b.positions, strict=True)):
            u = v = q - p
            if a.velocities and b.velocities:
                u, v = a.velocities[i] * span, b.velocities[i] * span
            square, cube = 3 * (q - p) - 2 * u - v, 2 * (p - q) + u + v
            positions.append(p + s * (u + s * (square + s * cube)))
            velocities.append((u + s * (2 * square + 3 * s * cube)) / span)
        return Point(time, positions, velocities)
