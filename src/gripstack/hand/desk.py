"""Finds the desk by touch. Its parameter may be wrong, and so may the arm, which droops in its gears' play."""

import math

from gripstack.core.behaviour.base import Steps
from gripstack.core.behaviour.glide import Pose
from gripstack.hand.anatomy import F_JOINTS, SIDES, U_JOINTS, scissors
from gripstack.hand.load import LIGHT_TOUCH
from gripstack.hand.moves import DESK_RANGE, Moves

LEAN = math.radians(30)  # of the U-link, up from level; its F-link hangs
DROOP = 0.02  # m by which the hand may be lower than its encoders say
BEFORE_EDGE = 0.08  # m behind the hand as it feels: the axle gets no nearer, or the arm's column may meet the edge
FEELING_SPEED = 0.035  # m/s
YIELDING = 0.4  # N·m: bears the finger's own weight, and gives way to little more


def feeler(side: str, angle: float) -> Pose:
    """Scissors that are open by `angle` rad, with the finger on `side` let down."""
    index = SIDES.index(side)
    return {**scissors(angle), U_JOINTS[index]: LEAN, F_JOINTS[index]: -math.pi / 2 - LEAN}


def feeling_height(move: Moves) -> float:
    """The height in m from which the hand feels for a desk whose height is not known yet."""
    return DESK_RANGE + DROOP + move.body.depth(feeler(SIDES[0], 0.0))


def touch_desk(move: Moves, side: str) -> Steps[bool]:
    """Lower the hand, in its `feeler` pose, until that fingertip touches. Returns whether it did.

    From then on, heights count from there. The finger is left touching, with its torque limited.
    """
    run, body, index = move.run, move.body, SIDES.index(side)
    move.limit_torques([U_JOINTS[index]], YIELDING)
    depth, heights = body.depth(run.seen.positions), []

    def felt() -> bool:
        if move.closed(f"{side}_scoop") or move.force(body.backs[index]) > LIGHT_TOUCH:
            heights.append(move.height - depth)
        return bool(heights)

    yield  # the cap goes ahead of the move
    if (yield from move.elevate(depth - DESK_RANGE - DROOP / 2, speed=FEELING_SPEED, until=felt, park=False)):
        move.found_desk(heights[0])
        run.fence = (complex(*move.spot[:2]) - BEFORE_EDGE * move.ahead, move.ahead)
    return bool(heights)
