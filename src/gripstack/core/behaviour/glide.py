"""Moves joints along a path for a behaviour.

The path goes out a few tenths of a second at a time, each piece ending at rest. So the joints stop by themselves
when the behaviour's process dies, or the network between it and the bridge does.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from gripstack.core.behaviour.base import BaseBehaviour, Steps, Stuck
from gripstack.core.behaviour.waiting import Condition, never
from gripstack.core.control.trajectory import Point, Trajectory
from gripstack.core.model.robot_model import Array, Joint, RobotModel

Pose = Mapping[str, float]

RAMP = 0.35  # s to reach full speed
RESEND = 0.1  # s between pieces
HORIZON = (0.15, 0.3)  # s; the points of a piece, before the one at which it rests
BRAKING = 0.1  # s
ARRIVED = 0.01  # rad
SETTLE_TIME = 1.5  # s
STUCK_LAG, STUCK_SPEED = 0.08, 0.05  # rad and rad/s: a joint this far behind and this slow is not following
TRAILING_LAG = 0.3  # rad; from further behind, the next piece would be refused as too fast
PATIENCE = 5  # pieces that such a joint is sent again
TOP_SPEED = 0.85  # of each joint's limit


class Path:
    """Straight lines through poses. It takes `ramp` s to reach its speed, and as long to come to rest.

    At that speed, it would take no less than `least_time` s. `quickest` is that time at the joints' top speeds,
    with no less than `least_leg` s from each pose to the next.
    """

    def __init__(
        self,
        model: RobotModel,
        poses: Sequence[Pose],
        least_time: float = 0.0,
        ramp: float = RAMP,
        least_leg: float = 0.0,
    ) -> None:
        self.joints = list(poses[-1])
        self.model = model
        joints = [model.joints[name] for name in self.joints]
        points = [[pose[name] for name in self.joints] for pose in poses]
        self._points = np.clip(points, [joint.lower for joint in joints], [joint.upper for joint in joints])
        speeds = TOP_SPEED * np.array([joint.max_speed for joint in joints])
        legs = np.maximum((np.abs(np.diff(self._points, axis=0)) / speeds).max(axis=1), max(least_leg, 1e-9))
        self._knots = np.append(0.0, np.cumsum(legs)) / legs.sum()
        self.quickest, self._ramp = float(legs.sum()), ramp
        self._cruise = max(self.quickest, least_time, ramp)
        self.duration = self._cruise + ramp

    def at(self, time: float) -> Array:
        """The positions at a time from the start."""
        fraction = (_covered(time, self._ramp) - _covered(time - self._cruise, self._ramp)) / self._cruise
        leg = min(int(np.searchsorted(self._knots, fraction, side="right")), len(self._knots) - 1)
        share = (fraction - self._knots[leg - 1]) / (self._knots[leg] - self._knots[leg - 1])
        return self._points[leg - 1] + min(share, 1.0) * (self._points[leg] - self._points[leg - 1])

    def piece(
        self, time: float, source: str, horizon: Sequence[float] = HORIZON, braking: float = BRAKING
    ) -> Trajectory:
        """The next stretch from that time on. It has points at the s of `horizon`, and rests `braking` s later."""
        points = []
        for ahead in horizon:
            here = self.at(time + ahead)
            points.append(Point(ahead, here.tolist(), ((self.at(time + ahead + 1e-3) - here) * 1e3).tolist()))
        rest = self.at(time + horizon[-1] + braking / 2)
        points.append(Point(horizon[-1] + braking, rest.tolist(), [0.0] * len(self.joints)))
        return Trajectory(self.joints, points, source)


def path_to(run: BaseBehaviour, model: RobotModel, goal: Pose, least_time: float = 0.0) -> Path:
    """The straight path from where the goal's joints are."""
    return Path(model, [{name: run.seen.positions[name] for name in goal}, goal], least_time)


def _covered(time: float, ramp: float) -> float:
    """The distance covered at a speed that rises from 0 to 1 in `ramp` s."""
    if time <= 0:
        return 0.0
    return time * time / (2 * ramp) if time < ramp else time - ramp / 2


def glide(run: BaseBehaviour, path: Path, until: Condition = never, *, settle: bool = True) -> Steps[bool]:
    """Follow a path. Returns whether `until` ended it, with the joints stopped where they were.

    With `settle`, it waits for the joints to arrive; without, they may be blocked.
    """
    began, sent, stood = run.elapsed, -RESEND, 0
    while not until():
        time = run.elapsed - began
        if time - sent >= RESEND - 1e-6 and (sent < 0 or sent + HORIZON[-1] < path.duration):
            stuck = _standing(run, path, time) if settle else ""
            stood = stood + 1 if stuck else 0
            if stood > PATIENCE:
                raise Stuck(stuck)
            if stuck or (settle and sent >= 0 and _trails(run, path, time)):  # its pieces may be late: the path waits
                began, time = began + time - sent, sent
            run.command.trajectory, sent = path.piece(time, run.source), time
        if time >= path.duration:
            errors = _errors(run, path, path.duration)
            worst = max(errors, key=lambda joint: errors[joint] / joint.radian)
            if not settle or errors[worst] < ARRIVED * worst.radian:
                return False
            if time > path.duration + SETTLE_TIME:
                raise Stuck(f"{worst.name} stopped {worst.show(errors[worst])} short: it is jammed or blocked")
        yield
    run.command.trajectory = Trajectory(path.joints, (), run.source)
    yield
    return True


def _errors(run: BaseBehaviour, path: Path, time: float) -> dict[Joint, float]:
    """How far each joint is from where the path has it at that time."""
    wanted = zip(path.joints, path.at(time).tolist(), strict=True)
    return {path.model.joints[name]: abs(position - run.seen.positions[name]) for name, position in wanted}


def _trails(run: BaseBehaviour, path: Path, time: float) -> bool:
    """Whether a joint is far behind its path, though it moves."""
    return any(lag > TRAILING_LAG * joint.radian for joint, lag in _errors(run, path, time).items())


def _standing(run: BaseBehaviour, path: Path, time: float) -> str:
    """Which joint does not follow, in words, or nothing."""
    for joint, lag in _errors(run, path, time).items():
        if lag > STUCK_LAG * joint.radian and abs(run.seen.velocities[joint.name]) < STUCK_SPEED * joint.radian:
            return f"{joint.name} stood still, {joint.show(lag)} behind its path: it is jammed or blocked"
    return ""
