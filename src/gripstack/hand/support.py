"""Sets an object down by feel: the arm's effort shows when something bears the load. Heights are in m."""

import math
import statistics
from collections import deque
from typing import NamedTuple

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.core.behaviour.glide import RAMP
from gripstack.core.behaviour.waiting import lasting, wait
from gripstack.core.control.trajectory import Point, Trajectory
from gripstack.hand import pinch
from gripstack.hand.anatomy import SCISSOR
from gripstack.hand.limits import ForceLimit
from gripstack.hand.moves import DESK_RANGE, Moves

LOWERING_SPEED = 0.025  # m/s
MAY_STAND = 0.06  # m; no trial of a pinch goes higher
CARRY_SPEED = 0.08  # m/s
RUN_UP = 0.016  # m through free air, in which the effort settles and is measured
SETTLED, REVERSED = RAMP + 0.1, 0.004  # s and m from the start of a move, by when all friction has turned round
STEADY = 0.6  # of the commanded speed, above which the hand moves steadily
PUSH, PUSH_TIME = 1.5, 0.2  # N and s: less than the lightest grip's friction, and longer than a stutter of the arm
DRAGGING_PUSH = 5.0  # N; over the ripple of pads that slide already
HARD_PUSH, HARD_TIME = 10.0, 0.04  # N and s: the arm cannot wait, or it would stall
BASELINE_AGE, BASELINE_SAMPLES, LEAST_SAMPLES = 0.12, 40, 3  # s, and samples
YIELD_TIME = 0.06  # s in which the arm stops pushing
SAME_HEIGHT = 0.003  # m within which two touches agree
SAME_SPOT = 0.01  # m within which the hand is over the same place
TOUCHES = 6  # the most that are tried, for two that agree
DESK_DOUBT = 0.01  # m by which the desk may differ from its setting
LOST_FOR = 0.3  # s for which a switch or a load must be gone
DRAGS = 1.6  # times the drive's own friction, above which the fingers are sliding on the object
EDGE_MARGIN = 0.015  # m from the object's middle to an edge
SQUARE = ((-1, 1), (-1, -1), (1, -1), (1, 1))  # ahead and to the left; the near edge is the likeliest
FINGERS_AHEAD = 0.1  # m that the fingers reach beyond an object's middle, at the most
ON_DESK = 0.03  # m; a pinch that finds support under this height has not met it with its fingertips

ADVICE = "Bring it over the desk and call hand/release again, or hold it and call hand/let_go"


class Lost(Failure):
    """The object left the fingers before it was down."""


class _Touch(NamedTuple):
    """The hand's heights as a push from below began, and as it came to rest.

    `lasted` is false for a push that was so hard that the arm had to stop at once.
    """

    first: float
    rest: float
    lasted: bool = False


class _Scale:
    """Notices a push from below on the sinking hand. Call `pushed` or `weigh` at each step.

    Friction in the gears is greater than many a load. But it is constant while the joint keeps turning one way, so a
    step in the effort counts, and no model of the arm is needed.
    """

    def __init__(self, move: Moves, speed: float) -> None:
        self._run, self._move, self._speed = move.run, move, speed
        self._joint = move.body.lifter
        self._lever = move.body.lever(self._joint, move.run.seen.positions)
        self._began, self._from = move.run.elapsed, move.height
        self._steady: deque[tuple[float, float]] = deque(maxlen=BASELINE_SAMPLES)
        self._free_at = self._soft_at = self._began
        self.free_height = move.height  # where it last felt no push
        self.lasted = False
        self.efforts: list[float] = []  # while it moved steadily

    def weigh(self) -> None:
        """Note the effort, if the hand moves steadily."""
        now, effort = self._run.elapsed, self._run.seen.efforts[self._joint]
        settled = now - self._began > SETTLED and abs(self._move.height - self._from) > REVERSED
        if settled and self._speed_now() > STEADY * self._speed:
            self._steady.append((now, effort))
            self.efforts.append(effort)

    def pushed(self, least: float) -> bool:
        """Whether a push of `least` N from below has lasted for `PUSH_TIME`, or a hard one has come."""
        now, effort = self._run.elapsed, self._run.seen.efforts[self._joint]
        before = [each for time, each in self._steady if now - time > BASELINE_AGE]
        push = (statistics.median(before) - effort) / self._lever if len(before) >= LEAST_SAMPLES else 0.0
        if push < HARD_PUSH:
            self._soft_at = now
        if push < least:
            self._free_at, self.free_height = now, self._move.height
            self.weigh()
        self.lasted = now - self._free_at > PUSH_TIME
        return self.lasted or now - self._soft_at > HARD_TIME

    def _speed_now(self) -> float:
        """The hand's vertical speed in m/s, without its sign."""
        seen, body = self._run.seen, self._move.body
        soon = {name: seen.positions[name] + 1e-3 * seen.velocities[name] for name in body.arm}
        return abs(float(body.hand(soon)[2] - body.hand(seen.positions)[2])) * 1e3


class Support:
    """One search for support, straight under the object."""

    def __init__(self, move: Moves, limit: ForceLimit) -> None:
        self._move, self._hand = move, move.run
        self._limit = limit
        may_slide = move.height < MAY_STAND  # on an object that it could not lift
        self._speed = min(LOWERING_SPEED, limit.trial_speed if may_slide else limit.lift_speed)
        self._gone = lasting(move.run, LOST_FOR, lambda: not move.run.load.gripped)
        self._drags = False  # whether the fingers slide on an object that they cannot lift

    def find(self) -> Steps[None]:
        """Lower the object until it stands on something, still gripped. If nothing bears it, go back up and fail."""
        move, spot = self._move, self._hand.spot
        if self._hand.seen.efforts.get(move.body.lifter) is None:
            raise Failure(f"joint_states has no effort for {move.body.lifter}, so support cannot be felt")
        start = move.height
        at_spot = spot is not None and math.dist(spot[:2], move.spot[:2]) < SAME_SPOT
        stood_at = spot.z - move.desk if spot else math.nan
        touch = yield from self._confirmed_touch(_Touch(stood_at, stood_at) if at_spot else None)
        if touch is None:
            yield from self._rise(start)
            raise Failure(f"there is no support under the object, so the hand keeps its grip. {ADVICE}")
        stands_safely = at_spot or self._drags or (yield from self._clear_of_edge(touch))
        if not stands_safely:
            yield from self._rise(max(start, touch.first + RUN_UP))
            raise Failure(f"the object would stand on the edge of its support, so the hand keeps its grip. {ADVICE}")

    def hangs_free(self) -> Steps[bool]:
        """Rise a little and come down again. Returns whether the object hung free: nothing dragged or pushed back."""
        move = self._move
        height = move.height
        yield from move.rise(height + RUN_UP / 2, speed=self._speed, until=self._check_grip, park=False)
        touch = yield from self._touch(height)
        return touch is None and not self._drags

    def _confirmed_touch(self, earlier: _Touch | None) -> Steps[_Touch | None]:
        """Touch down until two touches agree, and return the second; or None if there is no support.

        A jerk of the arm, or the end of a tug, feels like a touch too. But it does not come twice at one height.
        """
        for _ in range(TOUCHES):
            touch = yield from self._touch(self._lowest())
            if touch is None or (earlier and (_agree(earlier, touch) or _slid_down(earlier, touch))):
                return touch
            earlier = touch
        return None

    def _clear_of_edge(self, touch: _Touch) -> Steps[bool]:
        """Touch down at the corners of a square, and again at its middle. Returns whether all had the same support.

        A rim or a fingertip on the desk's edge feels like support too. Whichever way an edge runs, one corner of the
        square lies further beyond it than the object reaches.
        """
        move = self._move
        reach, side, yaw = move.reach, move.side, move.body.yaw(self._hand.seen.positions)
        carry_height, step = touch.first + RUN_UP, self._overhang(touch) + EDGE_MARGIN

        def carry(ahead: float, left: float) -> Steps[None]:
            yield from self._rise(carry_height)
            if abs(side + left - move.side) > SAME_SPOT:
                yield from move.elevate(
                    carry_height, side=side + left, yaw=yaw, speed=CARRY_SPEED, until=self._check_grip, park=False
                )
            yield from move.drive(reach + ahead, speed=CARRY_SPEED, until=self._check_grip)

        move.limit_torques([move.body.swivel], math.inf)  # a pinch's trial may have left it yielding
        for ahead, left in (*SQUARE, (0, 0)):
            yield from carry(ahead * step, left * step)
            again = yield from self._touch(touch.rest - DESK_DOUBT, run_up=False)
            if again is None or not _agree(touch, again):
                yield from carry(0.0, 0.0)
                return False
            touch = again
        return True

    def _overhang(self, touch: _Touch) -> float:
        """How far from the object's middle, in m, the support may have been met."""
        body, seen, shape = self._move.body, self._hand.seen, self._hand.load.shape
        if shape == "pincers":
            return max(FINGERS_AHEAD, float(body.locate("left_back_1", seen.positions)[1]))
        distance = self._hand.range
        if shape == "scissors" and touch.first < ON_DESK and 0 < distance < body.geometry.finger_length:
            return max(0.0, float(pinch.radius(seen.positions[SCISSOR], distance, body.geometry)))
        return FINGERS_AHEAD

    def _touch(self, lowest: float, run_up: bool = True) -> Steps[_Touch | None]:
        """Come down until something pushes back, and return where; or None if the height `lowest` comes first."""
        move, hand = self._move, self._hand
        rising = _Scale(move, self._speed)

        def weigh() -> bool:
            rising.weigh()
            return self._check_grip()

        def pushed() -> bool:
            if rising.efforts and len(scale.efforts) == LEAST_SAMPLES:
                friction = abs(statistics.median(rising.efforts) - statistics.median(scale.efforts)) / 2
                self._drags = friction > DRAGS * move.body.friction_torque[move.body.lifter]
            return self._check_grip() or scale.pushed(DRAGGING_PUSH if self._drags else PUSH)

        if run_up:
            yield from move.rise(move.height + RUN_UP, speed=self._speed, until=weigh, park=False)
        scale = _Scale(move, self._speed)
        if not (yield from move.rise(lowest, speed=self._speed, until=pushed, park=False)):
            return None
        here = Point(YIELD_TIME, [hand.seen.positions[name] for name in move.body.arm])
        hand.command.trajectory = Trajectory(move.body.arm, [here], hand.source)  # or it would push on, and stall
        yield from wait(hand, 2 * YIELD_TIME)
        return _Touch(scale.free_height, move.height, scale.lasted)

    def _lowest(self) -> float:
        """The height at which the hand itself would meet the lowest likely desk, or the lowest that it can reach."""
        move, body, seen = self._move, self._move.body, self._hand.seen
        desk, yaw = move.desk, body.yaw(seen.positions)
        lowest_desk = min(move.settings.table_height_m - DESK_RANGE - desk, 0.0)
        lowest = lowest_desk + body.depth(seen.positions) - (0.0 if self._hand.load.shape == "scissors" else DESK_DOUBT)
        while lowest < move.height and body.level_pose(desk + lowest, move.side, seen.positions, yaw) is None:
            lowest += DESK_DOUBT
        return min(lowest, move.height)

    def _rise(self, height: float) -> Steps[None]:
        yield from self._move.rise(height, speed=self._limit.lift_speed, until=self._check_grip)

    def _check_grip(self) -> bool:
        """A condition that is never true, but raises Lost once the object has gone.

        An empty hand must not come down on what it dropped.
        """
        if self._gone():
            raise Lost("the object left the fingers before it was set down")
        return False


def _slid_down(earlier: _Touch, later: _Touch) -> bool:
    """Whether the later touch came sooner: an object that the pads barely lift slides down in the run-up."""
    return earlier.lasted and later.lasted and later.first > earlier.first


def _agree(earlier: _Touch, later: _Touch) -> bool:
    """Whether two touches met the same support, given that each slides the object up the pads a little."""
    return earlier.rest - SAME_HEIGHT < later.first < earlier.first + SAME_HEIGHT
