"""Fig. 1I: scoop a flat object off the desk, with both fingertips sliding in from its sides."""

import math

import numpy as np

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.core.behaviour.glide import RAMP
from gripstack.core.behaviour.waiting import wait
from gripstack.hand.anatomy import F_JOINTS, SCISSOR, SIDES, U_JOINTS
from gripstack.hand.limits import force_limits
from gripstack.hand.load import slopes
from gripstack.hand.moves import CHECK_TIME, SLIPPED_IN_LIFT
from gripstack.hand.support import Lost, Support
from gripstack.hand.tasks.moves import GENTLE_SPEED, TIP_GAP, TaskMoves
from gripstack.hand.tasks.skim import find_flat

DEPTH = 0.12  # m from the hand down to the fingertips
SLOPES = np.radians(np.linspace(90, 160, 15))  # of the F-links: from upright to where their tips nearly meet
INWARD = math.radians(136)  # of slope, from which a push from the side closes a fingertip's switch
EDGE_AT = 0.025  # m along the fingers, for the object's near edge
HOVER = 0.0005  # m above the desk; from higher up, the fingertips would miss a low rim
CURL_SPEED = 0.5  # rad/s
UNDER = 0.2  # rad that the F-links curl on after they touch
TOE_TORQUE, TOE_IN = 1.5, 0.06  # N·m and rad of the scissors, whose play would leave a slab held by its near end
CURL_TORQUE = 1.0  # N·m, or about 12 N at the fingertip
U_TORQUE = 2.5  # N·m
HITCH = 0.03  # rad that the U-links rise meanwhile; a fingertip that is forced back would wedge against the desk
UNEQUAL = 0.03  # rad by which one F-link may get ahead of the other
SQUEEZE = 0.1  # rad past an edge that stops them, and past all that their sponge gives
STALLED = 0.1  # of the curl's speed, under which an F-link has stopped


def scoop(move: TaskMoves) -> Steps[None]:
    """Find the object, straddle it, feel the desk, slide the fingertips together along it, curl them, and lift."""
    run, settings = move.run, move.settings
    curl = move.tips.curl(DEPTH, SLOPES)
    edge = yield from find_flat(move)

    run.report("straddle", "sets a fingertip down on each side of the object")
    above = DEPTH + TIP_GAP
    yield from move.go(above)
    yield from move.shape(curl[0])
    run.clear = False
    if (yield from move.drive(edge - EDGE_AT, until=move.touching)):
        raise Failure("a finger ran into the object: it is too wide, or far off centre")
    desk = yield from move.feel_desk(SIDES)
    low = desk + DEPTH + HOVER
    yield from move.rise(low)
    move.limit_torques(F_JOINTS, CURL_TORQUE)
    move.limit_torques(U_JOINTS, U_TORQUE)

    def held() -> bool:
        return all(move.closed(f"{side}_scoop") or move.back_feels(side) for side in SIDES)

    def met() -> bool:
        """Until the tips point inward, it is only the desk that can close their switches."""
        return held() if min(slopes(run.seen)) > INWARD else all(map(move.back_feels, SIDES))

    run.report("scoop", "slides the fingertips together")
    if not (yield from move.shape(*curl, speed=CURL_SPEED, until=met, settle=False)):
        raise Failure("the fingertips met nothing between them: the object is too thin, too narrow or too light")
    yield from _curl_under(move)

    run.report("lift", f"lifts by {settings.lift_m * 1e3:.0f} mm")
    run.spot = move.spot
    yield from move.rise(low + settings.lift_m, speed=GENTLE_SPEED)
    yield from wait(run, CHECK_TIME)
    if not held():
        raise Failure(SLIPPED_IN_LIFT)
    try:
        if not (yield from Support(move, force_limits(move.body, settings).grasp).hangs_free()):
            raise Failure("the fingertips only slide up the object: it is too heavy. Call hand/release")
    except Lost:
        raise Failure(SLIPPED_IN_LIFT) from None
    if not held():
        raise Failure(SLIPPED_IN_LIFT)
    run.claim("holds the object on its fingertips")


def _curl_under(move: TaskMoves) -> Steps[None]:
    """Curl the F-links on beneath a rim. If a square edge stops them, squeeze that."""
    run = move.run
    turns = dict.fromkeys(F_JOINTS, -UNDER) | dict.fromkeys(U_JOINTS, HITCH)
    under, began = {name: run.seen.positions[name] + turn for name, turn in turns.items()}, run.elapsed

    def blocked() -> bool:
        left, right = (run.seen.positions[name] for name in F_JOINTS)
        short = all(run.seen.positions[name] - under[name] > UNEQUAL for name in F_JOINTS)
        stopped = all(run.seen.velocities[name] > -STALLED * CURL_SPEED for name in F_JOINTS)
        return (short and stopped and run.elapsed - began > RAMP) or abs(left - right) > UNEQUAL

    if (yield from move.shape(under, speed=CURL_SPEED, until=blocked, settle=False)):
        yield from _squeeze(move)


def _squeeze(move: TaskMoves) -> Steps[None]:
    """Hold one finger still, and press with the other. If both pressed, the stronger would roll the object over."""
    run = move.run
    still, squeezing = sorted(F_JOINTS, key=run.seen.positions.__getitem__)
    goal = {squeezing: run.seen.positions[squeezing] - SQUEEZE}
    if abs(run.seen.efforts.get(SCISSOR, math.inf)) < TOE_TORQUE:  # the fingers press most at their near ends
        move.limit_torques([SCISSOR], TOE_TORQUE)
        goal[SCISSOR] = -TOE_IN
    yield from _lock(move, [still, *U_JOINTS])
    yield from move.shape(goal, settle=False)
    yield from _lock(move, [SCISSOR])


def _lock(move: TaskMoves, joints: list[str]) -> Steps[None]:
    """Have these joints stay where they are, with their full torque."""
    yield from move.ease(joints)
    move.limit_torques(joints, math.inf)
