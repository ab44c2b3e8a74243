"""Carries a pinched or grasped object to a place, over whatever else stands on the desk. Lengths are in m."""

import cmath
import math

import numpy as np

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.core.behaviour.waiting import wait
from gripstack.core.control.wheels import Odometry
from gripstack.errors import GripstackError
from gripstack.hand.anatomy import SCISSOR
from gripstack.hand.echoes import WINDOW
from gripstack.hand.held import footprint, held, rim
from gripstack.hand.holder import Holder
from gripstack.hand.limits import force_limits
from gripstack.hand.moves import CLEARANCE, Moves
from gripstack.hand.release import BACK_OFF, FREE, open_fingers
from gripstack.hand.room import has_room
from gripstack.hand.scale import Scale
from gripstack.hand.sightings import HEARD_SHARE, Point, Sighting
from gripstack.hand.support import LOST_FOR, Support, grip_check

FARTHEST = 1.5  # m from the object to its place; the base drives there blind
RISING_SPEED, CARRY_SPEED = 0.12, 0.15  # m/s
CARRY_TURN = 0.2  # rad/s
DETOURS = (0.0, 0.15, 0.3, 0.45)  # m by which the base may reverse, to swing an object past the others
ARC_STEP = 0.015  # rad between the places that are checked in that swing
SHORT = 0.004  # m by which the object may stop before its place
SINKING_SPEED, BLOCKED = 0.04, 4.0  # m/s, and the N of push from below that ends that
STAYED = 0.02  # m within which the base is where it began


def check_place(hand: Holder, place: Point) -> None:
    """Raise GripstackError, before anything moves, if the object cannot be put at this point of `odom`."""
    if not hand.load.gripped or hand.load.shape not in ("scissors", "pincers") or hand.load.unknown:
        raise GripstackError("only a pinched or a grasped object can be placed: pick one, or use hand/release")
    if not (hand.proven and hand.spot):
        raise GripstackError(
            "no lift has shown that this grip is firm enough to carry: use hand/release, and pick again"
        )
    at, ahead = hand.seen.odometry, held(hand).ahead
    axle = complex(at.x, at.y)
    distance = abs(place - axle - cmath.rect(hand.body.hand(hand.seen.positions)[0] + ahead, at.yaw))
    if distance > FARTHEST:
        raise GripstackError(f"the place is {distance:.2f} m from the object, over the limit of {FARTHEST:g} m")
    away = cmath.rect(1, cmath.phase(place - axle))
    there = place - ahead * away
    if not has_room(footprint(hand, FREE), there, there - BACK_OFF * away, away, hand.neighbours):
        raise GripstackError("another object stands at that place, or where the hand would be: choose another")


def place(move: Moves, point: Point) -> Steps[None]:
    """Lift the object over the others, carry it to a point of `odom`, set it down, and go back to where it began."""
    hand, body = move.run, move.body
    yield from move.measure(WINDOW)
    (ahead, radius), keeps_grip = held(hand), grip_check(hand)
    in_pinch, in_grasp = force_limits(body, move.settings)
    pinched = hand.load.shape == "scissors"

    hand.report("carry", f"carries the object to ({point.real:.3f}, {point.imag:.3f}) m", slip=hand.slip)
    point = _allow_for_slip(move, point, ahead)
    move.limit_torques([body.swivel], math.inf)  # a pinch's trial may have left it yielding
    stood_at = hand.spot.z - move.desk if hand.spot else move.height
    tallest = stood_at + move.settings.max_height_m
    over_all = move.highest(tallest + CLEARANCE)
    detour = 0.0 if over_all > tallest else _detour(move, point)
    yield from move.rise(over_all, speed=RISING_SPEED, until=keeps_grip)
    if abs(move.side) + abs(body.yaw(hand.seen.positions)) > CLEARANCE / 5:
        yield from move.elevate(over_all, speed=RISING_SPEED, until=keeps_grip)
    yield from move.drive(move.reach - detour, speed=CARRY_SPEED, until=keeps_grip)
    yield from move.turn(move.heading_to(point), speed=CARRY_TURN, until=keeps_grip)
    move.fence = hand.fence
    yield from _bring_over(move, move.reach_of(point) - ahead, stood_at)

    hand.report("set_down", "lowers the object until something bears it")
    hand.clear = False
    yield from Support(move, in_pinch if pinched else in_grasp).find()
    hand.neighbours = [*hand.neighbours, Sighting(point - radius * move.ahead, move.ahead, HEARD_SHARE * radius)]

    hand.report("retreat", "opens the fingers, rises, and goes back")
    if pinched:
        yield from move.open({SCISSOR: min(hand.seen.positions[SCISSOR] + FREE, body.geometry.max_angle)})
        yield from move.drive(move.reach - BACK_OFF, within=BACK_OFF / 4)
    else:
        yield from open_fingers(move)
    above = move.settings.max_height_m + CLEARANCE + body.depth(hand.seen.positions)
    yield from move.rise(move.highest(max(above, move.height + 2 * CLEARANCE)), park=False)
    if not (yield from wait(hand, LOST_FOR, lambda: not hand.load.loaded)):
        raise Failure(f"the hand has risen, but {hand.load.felt or hand.load.unknown}: see hand/let_go")
    yield from move.end_limits()
    yield from _go_back(move, hand.origin)
    hand.clear, hand.spot = True, None


def _bring_over(move: Moves, reach: float, stood_at: float) -> Steps[None]:
    """Drive to a reach. If the base may not go so far, the arm makes up for it: lower down, it reaches further."""
    keeps_grip = grip_check(move.run)
    yield from move.drive(reach, speed=CARRY_SPEED, until=keeps_grip)
    if reach - move.reach > SHORT:
        high, back, scale = move.height, move.reach, Scale(move, SINKING_SPEED)
        low, forward = min(stood_at + 2 * CLEARANCE, high), reach - move.reach
        blocked = yield from move.elevate(
            low, forward=forward, speed=SINKING_SPEED, until=lambda: keeps_grip() or scale.pushed(BLOCKED)
        )
        if blocked or reach - move.reach > 2 * SHORT:
            yield from move.elevate(high, forward=back - move.reach, speed=RISING_SPEED, until=keeps_grip)
            if blocked:
                raise Failure("the arm felt a push from below before the place, so it keeps its grip", "touched")
            raise Failure("the place is so far over the desk that the base might run into its edge", "out_of_reach")


def _allow_for_slip(move: Moves, point: Point, ahead: float) -> Point:
    """Where in `odom` to aim, if the wheels have slipped since the pick began as they did on the way to the object."""
    origin, stretch = move.run.origin, 1 + move.run.slip
    if origin is None or abs(complex(origin.x, origin.y) - move.axle) > FARTHEST:
        return point
    start, lever = complex(origin.x, origin.y), move.reach - move.reach_of(move.axle) + ahead
    distance, yaw = cmath.polar(point - start - (move.axle - start) / stretch)
    turn = math.remainder(yaw - origin.yaw, math.tau)
    return move.axle + cmath.rect(lever + (distance - lever) * stretch, origin.yaw + turn * stretch)


def _detour(move: Moves, point: Point) -> float:
    """How far to reverse before the turn, so that an object which cannot be lifted over the others passes them."""
    shape, others = held(move.run), move.run.neighbours
    outline, lever = rim(shape), move.reach - move.reach_of(move.axle)
    for back in DETOURS:
        axle = move.axle - back * move.ahead
        away = cmath.rect(1, cmath.phase(point - axle))
        turn = cmath.phase(away / move.ahead)
        arc = [move.ahead * cmath.rect(1, turn * share) for share in np.linspace(0, 1, 2 + int(abs(turn) / ARC_STEP))]
        ways = [(move.axle + lever * move.ahead, axle + lever * move.ahead, move.ahead)]
        ways += [(axle + lever * ahead, axle + lever * ahead, ahead) for ahead in arc]
        ways += [(axle + lever * away, point - shape.ahead * away, away)]
        if all(has_room(outline, *way, others) for way in ways):
            return back
    raise Failure("another object is in the way, and the arm cannot lift this one over it", "crowded")


def _go_back(move: Moves, origin: Odometry | None) -> Steps[None]:
    """Return to where the pick began, so that bearings from there still hold. If that is not known, back away."""
    start = complex(origin.x, origin.y) if origin else math.inf
    if origin is None or abs(start - move.axle) > 2 * FARTHEST:
        yield from move.drive(move.reach - move.way_out)
        return
    if abs(start - move.axle) > STAYED:
        turn = math.remainder(move.heading_to(start) - move.heading, math.pi)  # to face it, or to face away from it
        yield from move.turn(move.heading + turn)
        yield from move.drive(move.reach + move.reach_of(start) - move.reach_of(move.axle))
    yield from move.turn(move.heading_to(move.axle + cmath.rect(1, origin.yaw)))
