"""Fig. 1J: turn the right-hand page of a book that lies open straight ahead, its spine pointing at the robot."""

import math

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.hand.tasks.fingertips import JOINTS, pointing
from gripstack.hand.tasks.moves import GENTLE_SPEED, TIP_GAP, YIELDING, TaskMoves
from gripstack.hand.tasks.skim import find_flat

FINGER = "right"
POSE = pointing(FINGER, math.radians(-30), other=(math.pi / 2, -math.pi))  # the page needs room to rise
WIDEST, NARROWEST = 0.21, 0.07  # m from the centre line to the book's right edge
THICKEST = 0.05  # m
EDGE_AT = 0.02  # m along the finger, for the book's near edge
HOVER = 0.003  # m above the desk, as the fingertip feels for the book's edge
MARGIN = 0.018  # m in from the page's edge, where the fingertip presses
PRESS_TORQUE = 0.25  # N·m, or about 6 N with the finger's weight; more would lift the arm in its play
WRIST_SAG = 0.002  # m; friction can keep this finger from giving way, so the arm must not sink on until it does
DRAG_SPEED = 0.1  # m/s
DRAG_TO = -0.015  # m to the left; past the spine the loop draws tight, and pulls the book along
SWEEP_HEIGHT = 0.04  # m


def page(move: TaskMoves) -> Steps[None]:
    """Feel for the book's edge, press on the page beside it, drag it into a loop at the spine, and brush it down."""
    run, tips = move.run, move.tips
    depth, offset = tips.depth(FINGER, POSE), float(tips.middle(FINGER, POSE)[1])
    near = yield from find_flat(move)

    run.report("feel", "sets a fingertip down beside the book, and feels for its edge")
    yield from move.go(depth + TIP_GAP, -WIDEST - offset)
    yield from move.shape(POSE)
    away = depth + THICKEST + TIP_GAP
    run.clear = False
    if (yield from move.drive(near - EDGE_AT, until=move.touching)):
        raise Failure("the finger ran into the book: it is too wide, or far off centre")
    desk = yield from move.feel_desk([FINGER])
    low = desk + depth + HOVER
    yield from move.rise(low)
    innermost = -NARROWEST - offset
    if not (yield from move.elevate(low, side=innermost, speed=GENTLE_SPEED, until=lambda: move.back_feels(FINGER))):
        raise Failure("the finger did not feel the book's edge")
    edge = move.side + float(tips.middle(FINGER, run.seen.positions)[1])

    yield from move.elevate(desk + depth + THICKEST, side=move.side - HOVER)
    yield from move.go(move.height, edge + MARGIN - offset)
    top = yield from move.feel_down([FINGER], desk + HOVER, "the page")
    run.report("drag", f"presses on the page, {(top - desk) * 1e3:.0f} mm up, and drags it to the spine")
    yield from move.bear_down(FINGER, PRESS_TORQUE, WRIST_SAG)
    if (yield from move.elevate(move.height, side=DRAG_TO - offset, speed=DRAG_SPEED, until=move.slipped(FINGER))):
        raise Failure("the fingertip lost the page")
    run.report("sweep", "lets the page go, and brushes it down")
    yield from move.ease(JOINTS[FINGER])
    move.limit_torques([JOINTS[FINGER][0]], YIELDING)
    yield from move.elevate(top + depth + SWEEP_HEIGHT, side=move.side + SWEEP_HEIGHT)
    yield from move.elevate(move.height, side=-edge - offset)
    yield from move.back_out(away, near - tips.length - TIP_GAP)
    run.report("done", "has swept the page over; no sensor can tell whether it stayed", height_mm=(top - desk) * 1e3)
