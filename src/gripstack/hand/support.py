"""Sets an object down by feel: the arm's effort shows when something bears the load. Heights are in m."""

import cmath
import math
import statistics
from typing import NamedTuple

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.core.behaviour.waiting import Condition, lasting, wait
from gripstack.core.control.trajectory import Point, Trajectory
from gripstack.hand.held import footprint, held
from gripstack.hand.holder import Holder
from gripstack.hand.limits import ForceLimit
from gripstack.hand.moves import DESK_RANGE, Moves
from gripstack.hand.room import has_room
from gripstack.hand.scale import Scale

LOWERING_SPEED, LANDING_SPEED = 0.03, 0.016  # m/s: the second from just above where support is expected
MAY_STAND = 0.06  # m; no trial of a pinch goes higher
CARRY_SPEED = 0.08  # m/s
RUN_UP = 0.018  # m through free air, in which the effort settles and is measured
PUSH = 2.0  # N: less than the lightest grip's friction
DRAGGING_PUSH = 5.0  # N; over the ripple of pads that slide already
DRAG_SAMPLES = 20  # of the effort on the way down, from which it is clear whether they do
YIELD_TIME = 0.06  # s in which the arm stops pushing
SAME_HEIGHT = 0.004  # m within which two touches agree
SAME_SPOT = 0.01  # m within which the hand is over the same place
TOUCHES = 8  # the most that are tried, for two that agree
DESK_DOUBT = 0.01  # m by which a desk that has been felt may differ from that
LOST_FOR = 0.3  # s for which a switch or a load must be gone
DRAGS = 1.8  # times the drive's own friction, above which the fingers are sliding on the object
EDGE_MARGIN = 0.015  # m from the object's middle to an edge
SQUARE = (-1 + 1j, -1 - 1j, 1 - 1j, 1 + 1j)  # ahead + i·left; the near edge is the likeliest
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


def grip_check(hand: Holder) -> Condition:
    """A condition that is never true, but raises Lost once the object has gone.

    An empty hand must not come down on what it dropped.
    """
    gone = lasting(hand, LOST_FOR, lambda: not hand.load.gripped)

    def check() -> bool:
        if gone():
            raise Lost("the object left the fingers before it was set down", "slipped")
        return False

    return check


class Support:
    """One search for support, straight under the object."""

    def __init__(self, move: Moves, limit: ForceLimit) -> None:
        self._move, self._hand = move, move.run
        self._limit = limit
        may_slide = move.height < MAY_STAND  # on an object that it could not lift
        self._speed = min(LOWERING_SPEED, limit.trial_speed if may_slide else limit.lift_speed)
        self._check_grip = grip_check(move.run)
        self._drags = False  # whether the fingers slide on an object that they cannot lift

    def find(self) -> Steps[None]:
        """Lower the object until it stands on something, still gripped. If nothing bears it, go back up and fail."""
        move, spot = self._move, self._hand.spot
        if self._hand.seen.efforts.get(move.body.lifter) is None:
            raise Failure(f"joint_states has no effort for {move.body.lifter}, so support cannot be felt")
        start = move.height
        stood = _Touch(spot.z - move.desk, spot.z - move.desk) if spot else None
        touch = yield from self._confirmed_touch(stood)
        if touch is None:
            yield from self._rise(start)
            raise Failure(f"there is no support under the object, so the hand keeps its grip. {ADVICE}", "no_support")
        carried = complex(*move.spot[:2]) - complex(*spot[:2]) if spot else math.inf
        if abs(carried) < SAME_SPOT or (self._drags and spot is None):  # what cannot be lifted has not been moved
            return
        corners = self._corners(touch, carried if stood and abs(touch.first - stood.first) < DESK_DOUBT else None)
        if not (corners and (yield from self._bears_at(touch, corners))):
            yield from self._rise(max(start, touch.first + RUN_UP))
            why = "the object may be on the edge of its support" if corners else "other objects are too close"
            raise Failure(f"{why}, so the hand keeps its grip. {ADVICE}", "edge" if corners else "crowded")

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
            touch = yield from self._touch(self._lowest(), earlier)
            if touch is None or (earlier and (_agree(earlier, touch) or _slid_down(earlier, touch))):
                return touch
            earlier = touch
        yield from self._rise(self._move.highest(self._move.height + RUN_UP))
        raise Failure(f"no two touches found the support at one height, so the hand keeps its grip. {ADVICE}", "unsure")

    def _corners(self, touch: _Touch, carried: complex | None) -> list[complex]:
        """Where else support must be felt, as m ahead + i·left, to show that the object is not on an edge.

        A rim or a fingertip on the desk's edge feels like support too. Whichever way an edge runs, one corner of a
        square lies further beyond it than the object reaches. If the object was `carried` here, in `odom`, over the
        same desk, then no edge lies behind it, and two corners do. One that a neighbour blocks is left out.
        """
        move, hand = self._move, self._hand
        shape, radius = hand.load.shape, held(hand).radius
        stands_itself = carried is not None or (shape == "scissors" and touch.first < ON_DESK)
        step = (radius if stands_itself and shape != "scoop" else max(radius, FINGERS_AHEAD)) + EDGE_MARGIN
        here, outline = complex(*move.spot[:2]), footprint(hand)
        onward = 1.0 if carried is None else cmath.rect(1, cmath.phase(carried)) / move.ahead
        corners = [step * onward * corner for corner in SQUARE if carried is None or corner.real > 0]
        return [to for to in corners if has_room(outline, here, here + to * move.ahead, move.ahead, hand.neighbours)]

    def _bears_at(self, touch: _Touch, corners: list[complex]) -> Steps[bool]:
        """Touch down at the corners, and again at the middle. Returns whether all had the same support."""
        move = self._move
        reach, side, yaw = move.reach, move.side, move.body.yaw(self._hand.seen.positions)
        carry_height = touch.first + RUN_UP

        def carry(ahead: float, left: float) -> Steps[None]:
            yield from self._rise(carry_height)
            if abs(side + left - move.side) > SAME_SPOT:
                yield from move.elevate(
                    carry_height, side=side + left, yaw=yaw, speed=CARRY_SPEED, until=self._check_grip, park=False
                )
            yield from move.drive(reach + ahead, speed=CARRY_SPEED, until=self._check_grip)

        move.limit_torques([move.body.swivel], math.inf)  # a pinch's trial may have left it yielding
        for corner in (*corners, 0j):
            yield from carry(corner.real, corner.imag)
            again = yield from self._touch(touch.rest - DESK_DOUBT, touch, run_up=False)
            if again and again.first > touch.first + SAME_HEIGHT:  # a jerk of the arm does not come twice
                again = yield from self._touch(touch.rest - DESK_DOUBT, touch)
            if again is None or not _agree(touch, again):
                yield from carry(0.0, 0.0)
                return False
            touch = again
        return True

    def _touch(self, lowest: float, expected: _Touch | None = None, run_up: bool = True) -> Steps[_Touch | None]:
        """Come down until something pushes back, and return where; or None if the height `lowest` comes first."""
        move, hand = self._move, self._hand
        rising = Scale(move, self._speed)

        def weigh() -> bool:
            rising.weigh()
            return self._check_grip()

        def pushed() -> bool:
            if len(rising.efforts) >= DRAG_SAMPLES / 2 and len(scale.efforts) == DRAG_SAMPLES:
                friction = abs(statistics.fmean(rising.efforts) - statistics.fmean(scale.efforts)) / 2
                self._drags = friction > DRAGS * move.body.friction_torque[move.body.lifter]
            return self._check_grip() or scale.pushed(DRAGGING_PUSH if self._drags else PUSH)

        if run_up:
            yield from move.rise(move.highest(move.height + RUN_UP), speed=self._speed, until=weigh, park=False)
        for leg, (height, speed) in enumerate(self._legs(lowest, expected)):
            if leg:  # it feels nothing as it starts, so that must be in air that it has been through
                yield from self._rise(move.height + RUN_UP)
            scale = Scale(move, speed)
            if (yield from move.rise(height, speed=speed, until=pushed, park=False)):
                break
        else:
            return None
        here = Point(YIELD_TIME, [hand.seen.positions[name] for name in move.body.arm])
        hand.command.trajectory = Trajectory(move.body.arm, [here], hand.source)  # or it would push on, and stall
        yield from wait(hand, 2 * YIELD_TIME)
        return _Touch(scale.free_height, move.height, scale.lasted)

    def _legs(self, lowest: float, expected: _Touch | None) -> list[tuple[float, float]]:
        """The way down to `lowest`, as heights and the speeds to them. It is slow where support is expected."""
        height = self._move.height
        if not (expected and lowest < expected.first < height and self._speed > LANDING_SPEED):
            return [(lowest, self._speed)]
        above, below = expected.first + DESK_DOUBT / 2, expected.rest - DESK_DOUBT
        quick = [(above, self._limit.lift_speed)] if height > above + 5 * RUN_UP else []
        beyond = [(lowest, self._speed)] if lowest < below - SAME_HEIGHT else []
        return [*quick, (max(below, lowest), LANDING_SPEED), *beyond]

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


def _slid_down(earlier: _Touch, later: _Touch) -> bool:
    """Whether the later touch came sooner: an object that the pads barely lift slides down in the run-up."""
    return earlier.lasted and later.lasted and later.first > earlier.first


def _agree(earlier: _Touch, later: _Touch) -> bool:
    """Whether two touches met the same support, given that each slides the object up the pads a little."""
    return earlier.rest - SAME_HEIGHT < later.first < earlier.first + SAME_HEIGHT
