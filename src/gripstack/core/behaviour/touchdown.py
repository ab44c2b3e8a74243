"""Lowers the linear stage under a force cap, and tells support from a jam and from thin air.

A cap cannot take up the drive's momentum, so the stage creeps wherever it expects to meet something rigid.
Support pushes back, is no higher than it should be, and lets the stage rise again. A jam holds it both ways.
"""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from statistics import fmean, median
from typing import TypeVar

from gripstack.core.behaviour.base import BaseBehaviour, Steps
from gripstack.core.behaviour.glide import RAMP, glide, path_to
from gripstack.core.behaviour.stage import Stage, X, Y, Z
from gripstack.core.behaviour.waiting import Condition, never, wait
from gripstack.core.control.trajectory import Point, Trajectory
from gripstack.core.model.robot_model import RobotModel

APPROACH = 0.004  # m that the stage must creep in the air, to tell the table by a change in its effort
CREEP_SPEED = 0.006  # m/s; the effort is steady at one low speed, so a change in it is a push
OFF_BEAT = 0.382  # counts a sample, beyond whole ones: at a whole number, the encoder's ripple would not average out
LADEN_SPEED = 0.015  # m/s, for a stage whose weight leaves little of its cap for braking
STILL_SPEED, STILL_TIME = 0.002, 0.3  # m/s and s: a stage that pushes, and is this slow for so long, has met something
PUSHING = 0.7  # of the force cap: a downward effort above this is a push
FEEL_TIME = 0.25  # s over which the effort is averaged
FREE_TIME = 1.0  # s, at the most, over which the effort in the air is averaged
ARRIVED = 0.0005  # m from a goal
BACK_OFF, BACK_OFF_TIME = 0.0008, 0.6  # m by which a stage shows that it is not jammed, and the s that it has for that
HAIR = 0.00005  # m that the stage rises while it weighs its load
NUDGE_TIME = 0.2  # s that a short move takes
RESERVE = 2.0  # N of a cap, beyond the weight that the stage bears


_Sample = TypeVar("_Sample", bound=tuple[float, ...])


class Landing(Enum):
    """How a set-down ended."""

    SUPPORTED = "supported"
    TOO_HIGH = "something stopped it above its support"
    JAMMED = "it moves neither down nor up"
    NOTHING = "nothing pushed back"


@dataclass(frozen=True)
class Support:
    """Where a set-down looks for support. Heights are positions of `stage_z`, in m.

    The stage creeps from `near` down to `lowest`, and what it meets above `highest` is an obstacle. `force` is the push
    in N that must be felt. A load that is `unmoved` since it was taken up cannot hang in a jam. `free_effort` is the
    effort in N of an earlier creep without the load, for a set-down that has no time to creep in the air.
    """

    near: float
    highest: float
    lowest: float
    force: float
    unmoved: bool = False
    free_effort: float = -math.inf


class Touchdown:
    """One run's moves along z, with a force of at most `cap` N."""

    def __init__(self, run: BaseBehaviour, model: RobotModel, stage: Stage, cap: float) -> None:
        self._run, self._model, self._friction = run, model, stage.z_friction
        self.cap = self._limit = cap
        self.creep_speed = (CREEP_SPEED // stage.z_count_speed + OFF_BEAT) * stage.z_count_speed
        self._borne = 0.0  # N that the stage was measured to bear
        self.blocked = False  # whether the last move ended against something
        self.free_effort = -math.inf  # N: the most that a steady creep has shown, so with the least push from below

    def land(self, support: Support) -> Steps[Landing]:
        """Lower a load until it is supported. The stage stays where it stopped, and the cap stays in force."""
        laden = yield from self._weigh()
        start = self._z
        # Blocked, a laden stage could not back off under its cap, and its board would halt. So it must feel first.
        near, speed = (support.near + APPROACH, LADEN_SPEED) if laden else (support.near, math.inf)
        if self._z > near + ARRIVED:
            yield from self.lower(near, speed)
        met_something = self.blocked or (yield from self._feel(support))
        if not met_something:
            return Landing.NOTHING
        if self.cap > self._limit and self._z > start - BACK_OFF / 2:  # what seemed to be weight was a jam's pull
            yield from nudge(self._run, self._z)
            return Landing.JAMMED
        if support.unmoved:
            yield from nudge(self._run, self._z)
        elif not (yield from self.is_free()):
            return Landing.JAMMED
        return Landing.SUPPORTED if self._z <= support.highest else Landing.TOO_HIGH

    def lower(self, goal: float, speed: float = math.inf, until: Condition = never) -> Steps[None]:
        """Go straight down to `goal` m, at up to `speed` m/s, until the stage arrives or is `blocked`.

        It takes x and y over from other nodes.
        """
        run, here, is_blocked = self._run, self._run.seen.positions, self._blockage()
        run.command.effort_limits[Z] = self.cap
        place = {name: here[name] for name in (X, Y)} if X in here and Y in here else {}
        if not place:  # one has lost its zero, so the guard may refuse a path for the other
            run.command.trajectory = Trajectory([X, Y], (), run.source)
            yield
        least_time = (self._z - goal) / speed
        path = path_to(run, self._model, place | {Z: goal}, least_time)

        def ended() -> bool:
            self.blocked = is_blocked()
            return self.blocked or until()

        ended_early = yield from glide(run, path, ended, settle=False)
        if not ended_early:
            longest = (self._z - goal) / STILL_SPEED + STILL_TIME  # a stage that shakes is never still
            yield from wait(run, longest, lambda: self._z <= goal + ARRIVED or ended())

    def creep(self, goal: float, until: Callable[[float], bool] = lambda effort: False) -> Steps[None]:
        """Go down to `goal` m at the creep speed. `until` gets the mean effort in N, or NaN before that is steady."""
        run = self._run
        efforts: deque[tuple[float, float]] = deque()
        longer: deque[tuple[float, float]] = deque()
        steady_from = run.elapsed + RAMP  # till then it may still brake, or rest with friction bearing its weight
        steady_until = run.elapsed + (self._z - goal) / self.creep_speed  # from then on it brakes

        def ended() -> bool:
            if efforts or (run.elapsed > steady_from and run.seen.velocities[Z] < -CREEP_SPEED / 2):
                efforts.append((run.elapsed, self._effort))
                longer.append(efforts[-1])
            if not _trim(efforts, FEEL_TIME):
                return until(math.nan)
            if run.elapsed < steady_until:
                _trim(longer, FREE_TIME)
                self.free_effort = max(self.free_effort, fmean(effort for _, effort in longer))
            return until(fmean(effort for _, effort in efforts))

        yield from self.lower(goal, self.creep_speed, ended)

    def is_free(self) -> Steps[bool]:
        """Try to rise by `BACK_OFF`, and come down again. Returns whether the stage rose, and so is not jammed."""
        run, start = self._run, self._z
        yield from nudge(run, start)
        needed = self._borne + 3 * self._friction  # friction has turned round
        # A capped board that is blocked tries the other way, to prove its encoder. So a higher cap would press down.
        capped = needed <= self.cap
        run.command.effort_limits[Z] = self.cap if capped else math.inf
        _send(run, start + BACK_OFF)
        fastest = 0.0  # a stage that binds still creeps

        def has_risen() -> bool:
            nonlocal fastest
            if capped or self._effort <= needed:
                fastest = max(fastest, run.seen.velocities[Z])
            return self._z > start + BACK_OFF / 2 and fastest > 1.5 * STILL_SPEED

        rose: bool = yield from wait(run, BACK_OFF_TIME, has_risen)
        run.command.effort_limits[Z] = self.cap
        yield from nudge(run, start)
        return rose

    @property
    def _z(self) -> float:
        return self._run.seen.positions[Z]

    @property
    def _effort(self) -> float:
        return self._run.seen.efforts.get(Z, 0.0)

    def _weigh(self) -> Steps[bool]:
        """Measure what the stage bears, and return whether that is nearly its cap.

        Under a cap of less than it bears the stage would fall, so the cap is then raised.
        """
        if abs(self._effort) + self._friction <= self.cap:
            return False
        yield from nudge(self._run, self._z + HAIR)  # there may be no cap yet, so it must not press
        efforts, end = [], self._run.elapsed + FEEL_TIME
        while self._run.elapsed < end:
            efforts.append(self._effort)
            yield
        self._borne = max(median(efforts), 0.0)
        laden = self._borne + self._friction > self.cap
        self.cap = max(self.cap, self._borne + RESERVE)
        return laden

    def _feel(self, support: Support) -> Steps[bool]:
        """Creep down until something bears `support.force` N or blocks the stage. Returns whether something did.

        A push above `support.highest` does not end the creep. It is averaged over two spans of `FEEL_TIME`, since on
        a link that delays samples unevenly, the encoder's ripple does not average out in one.
        """
        self.free_effort, felt = support.free_effort, False
        means: deque[tuple[float, float]] = deque()

        def supported(effort: float) -> bool:
            nonlocal felt
            if not math.isnan(effort):
                means.append((self._run.elapsed, effort))
            earlier = means[0][1] if _trim(means, FEEL_TIME) else self.free_effort
            felt = self.free_effort - (earlier + effort) / 2 >= support.force
            return (felt or not support.force) and self._z <= support.highest - ARRIVED

        yield from self.creep(support.lowest, supported)
        self._borne = max(self._borne, self.free_effort)
        return felt or self.blocked or not support.force

    def _blockage(self) -> Condition:
        """A condition that is true once the stage pushes down and no longer moves."""
        states: deque[tuple[float, float, float]] = deque()

        def is_blocked() -> bool:
            states.append((self._run.elapsed, self._z, self._effort))
            if self.cap > self._limit and self._effort < -PUSHING * self._limit:
                return True  # a cap that was raised to bear a weight must not be used to press
            if not _trim(states, STILL_TIME):
                return False
            _, heights, efforts = zip(*states, strict=True)
            still = heights[0] - heights[-1] < STILL_SPEED * STILL_TIME
            return still and median(efforts) < -PUSHING * self.cap

        return is_blocked


def nudge(run: BaseBehaviour, z: float) -> Steps[None]:
    """Send the stage to `z` m, which is close by, in place of whatever target it had."""
    _send(run, z)
    yield from wait(run, NUDGE_TIME + 0.03)


def lift_cap(run: BaseBehaviour) -> Steps[None]:
    """Remove the stage's force cap. A press leaves its target inside the obstacle, so that is taken back first."""
    yield from nudge(run, run.seen.positions[Z])
    run.command.effort_limits[Z] = math.inf


def _send(run: BaseBehaviour, z: float) -> None:
    run.command.trajectory = Trajectory([Z], [Point(NUDGE_TIME, [z], [0.0])], run.source)


def _trim(samples: deque[_Sample], span: float) -> bool:
    """Keep the latest `span` s of samples, each of which begins with its time. Returns whether they cover that much."""
    while len(samples) > 1 and samples[-1][0] - samples[1][0] >= span:
        samples.popleft()
    return bool(samples) and samples[-1][0] - samples[0][0] >= span
