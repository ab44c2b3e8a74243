"""Fig. 1H: draw the book that is straight ahead out of its row, with one fingertip on its top.

The play in the arm's gears can be as wide as a book. So the hand measures it, and takes it up from one side just
before the fingertip lands. Afterwards it touches the spine on each side of the centre line, to know that the right
book came out.
"""

import math

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.hand.anatomy import FEELER, SCISSOR, U_JOINTS
from gripstack.hand.desk import DROOP, FEELING_SPEED
from gripstack.hand.load import LIGHT_TOUCH
from gripstack.hand.moves import DESK_RANGE
from gripstack.hand.tasks.fingertips import JOINTS, pointing
from gripstack.hand.tasks.moves import TIP_GAP, YIELDING, TaskMoves
from gripstack.hand.tasks.play import side_play

FINGER = "left"
POSE = pointing(FINGER, 0.0, other=(0.0, -math.pi))
FLAT_POSE = {**POSE, JOINTS[FINGER][1]: 0.0}  # the F-link lies level, and its front edge spans several books
TOUCH_HEIGHT = 0.03  # m of the fingertip above the shelf
FARTHEST = 0.6  # m; beyond this the shelf's own board echoes
UNEVEN = 0.03  # m by which a spine may lie behind the nearest thing that echoes
CREEP_SPEED = 0.025  # m/s
TOUCH_TORQUE = 0.8  # N·m; the scissor joint gives way to a book that cannot
REACH_IN = 0.136  # m, of which the swing takes 12 mm back; pulled from nearer its spine, a book tips and does not slide
REACH_SPEED = 0.12  # m/s
HOVER = 0.008  # m above the highest top, from which the fingertip lands before the arm has drifted in its play
INWARD = 1.2  # times the measured play; a hanging finger also sags inward, which one that presses does not
SWING = 0.04  # m; more than the play
PRESS_TORQUE = 1.8  # N·m, or about 17 N: the fingertip must grip better than the shelf, which bears the book too
PULL_SPEED = 0.04  # m/s
SLACK = 0.007  # m more to pull, for the give in the arm and for the last touches, which push the book back
CAME_ALONG = 0.8  # of the pull, by which the book must have come out
REACH_DOWN = 0.06  # m of the fingertip below the top, so that the U-link passes over the book
FORWARD_PLAY = 0.45  # of the sideways play, by which the touches of the spine may overstate the draw
# m to the left at which the spine is probed, keyed by where the book is if that misses. The finger drifts to the left.
PROBES = {"left": -0.008, "right": 0.002}
PROBE_GAP = 0.008  # m before its spine, from which a probe starts


def rake(move: TaskMoves) -> Steps[None]:
    """Touch the spine, reach over it, press on the top, pull, and feel what has come out."""
    yield from _Rake(move).draw()


class _Rake:
    """One run. Its heights and sides are the fingertip's, in m."""

    def __init__(self, move: TaskMoves) -> None:
        self._move = move
        self._depth = move.tips.depth(FINGER, POSE)
        self._centre = -float(move.tips.middle(FINGER, POSE)[1])  # the hand's side, with the fingertip in the middle
        self._play = 0.0

    def draw(self) -> Steps[None]:
        move, run, asked = self._move, self._move.run, self._move.settings.rake_m
        run.report("approach", "points one finger, listens for the row of books, and feels the shelf")
        row = yield from self._hear_row()
        yield from self._feel_shelf()
        yield from self._level_finger()
        yield from move.advance(row - TIP_GAP)
        spine = yield from self._touch_spine(row + UNEVEN)

        run.report("reach", "has touched the spine, and reaches over it")
        yield from move.drive(spine - 2 * TIP_GAP)
        top = yield from self._land(spine)
        run.report("pull", f"presses on the top, {top * 1e3:.0f} mm up, and pulls", height_mm=top * 1e3)
        yield from move.bear_down(FINGER, PRESS_TORQUE)
        if (yield from move.drive(move.reach - asked - SLACK, speed=PULL_SPEED, until=move.slipped(FINGER))):
            raise Failure("the fingertip slipped off the book")

        clear = spine - asked - SLACK - TIP_GAP
        yield from move.back_out(top + self._depth + TIP_GAP, clear)
        run.report("check", "touches the spine again, to know which book came out, and how far")
        yield from self._level_finger()
        moved = spine - (yield from self._touch_spine(spine + TIP_GAP))
        drawn = moved - FORWARD_PLAY * self._play
        yield from move.drive(clear)
        if drawn < CAME_ALONG * asked:
            raise Failure(f"the book came out by only {max(drawn, 0.0) * 1e3:.0f} mm: it is too heavy, or wedged in")
        height, front = max(top - REACH_DOWN, TOUCH_HEIGHT), spine - moved - PROBE_GAP
        for other, side in PROBES.items():
            if not (yield from self._probe(side, height, front, spine - moved / 2)):
                raise Failure(f"the book that came out is to the {other} of the one straight ahead")
        run.report("done", f"the book stands out by {drawn * 1e3:.0f} mm", claimed=True, drawn_mm=drawn * 1e3)

    def _go(self, height: float, side: float = 0.0) -> Steps[None]:
        yield from self._move.go(height + self._depth, self._centre + side)

    def _hear_row(self) -> Steps[float]:
        """Stop short of the books, above any likely shelf. Returns the reach at which the finger would touch them."""
        move = self._move
        yield from move.begin(POSE)
        yield from move.go(self._depth + DESK_RANGE + DROOP)
        yield from move.come_back()
        distance = yield from move.measure(pings=5)
        if not 0 < distance < FARTHEST:
            raise Failure(f"there is no book within {FARTHEST * 1e3:.0f} mm of the ranger")
        row = move.reach + move.body.geometry.ranger_offset + distance - move.tips.length
        outside = row - 2 * TIP_GAP
        if move.reach > outside:
            yield from move.drive(outside)
        yield from self._go(DESK_RANGE + DROOP)
        yield from move.advance(outside)
        return row

    def _feel_shelf(self) -> Steps[None]:
        """Find the shelf's height in front of the books, and measure the play on it."""
        move = self._move
        move.found_desk((yield from move.feel_down([FINGER], -DESK_RANGE - DROOP / 2, "the shelf before the books")))
        self._play = yield from side_play(move, FINGER)
        move.run.note(play_mm=self._play * 1e3)
        yield from move.rise(self._depth + TOUCH_HEIGHT, park=False)

    def _level_finger(self) -> Steps[None]:
        """Turn the F-link level, and bring it before the book: however the arm lies in its play, it will meet that."""
        move = self._move
        yield from move.end_limits()
        side = -float(move.body.locate(f"{FINGER}_rake", FLAT_POSE)[1])
        if (yield from move.elevate(self._depth, side=side, fingers=FLAT_POSE, until=move.touching)):
            raise Failure("the finger came down on something before the row: a book may have fallen over")

    def _touch_spine(self, farthest: float) -> Steps[float]:
        """Creep forward until the rake switch closes. Returns the hand's reach at that moment."""
        move = self._move
        move.limit_torques([SCISSOR], TOUCH_TORQUE)
        if not (yield from move.drive(farthest, speed=CREEP_SPEED, until=lambda: move.closed(f"{FINGER}_rake"))):
            raise Failure("the finger felt no spine: there is a gap in the row, or the book is too light")
        return move.reach

    def _land(self, spine: float) -> Steps[float]:
        """Reach over the row, and set the fingertip down on the book. Returns the height of its top."""
        move, body, tallest = self._move, self._move.body, self._move.settings.max_height_m
        yield from move.end_limits()
        yield from move.elevate(tallest + TIP_GAP + body.feeler_depth, side=-body.feeler_side, fingers=FEELER)
        move.run.clear = False
        if (yield from move.drive(spine + REACH_IN, speed=REACH_SPEED, until=move.touching)):
            raise Failure(f"the finger cannot get over the book: it is taller than {tallest * 1e3:.0f} mm")
        highest = yield from self._feel_tops()
        yield from move.rise(tallest + TIP_GAP + body.sweep_depth, park=False)
        yield from move.reshape(POSE)
        yield from move.elevate(highest + HOVER + self._depth, side=self._centre + self._play + SWING)
        yield from self._take_up_play(0.0)
        top = yield from move.feel_down([FINGER], 2 * TOUCH_HEIGHT, "the top of a book")
        yield from move.swing(move.height, self._centre)  # slack to both sides, or pressing would tip the book over
        return top

    def _feel_tops(self) -> Steps[float]:
        """Lay a folded finger flat on the book and its neighbours. Returns the height of the highest."""
        move, body = self._move, self._move.body
        move.limit_torques(U_JOINTS, YIELDING)
        highest = math.nan

        def felt() -> bool:
            nonlocal highest
            highest = move.height - body.feeler_depth
            return move.force(body.fronts) > LIGHT_TOUCH

        lowest = 2 * TOUCH_HEIGHT + body.feeler_depth
        if not (yield from move.rise(lowest, speed=FEELING_SPEED, until=felt, park=False)):
            raise Failure("the finger did not feel the top of a book")
        return highest

    def _take_up_play(self, side: float) -> Steps[None]:
        """Swing the fingertip `SWING` to the right, to this side. The arm coasts on to the end of its play."""
        yield from self._move.swing(self._move.height, self._centre + side + INWARD * self._play)

    def _probe(self, side: float, height: float, front: float, back: float) -> Steps[bool]:
        """Whether the hanging finger meets a spine at this side, between the reaches `front` and `back`."""
        move = self._move
        yield from move.end_limits()
        yield from move.elevate(height + self._depth, side=self._centre + side + self._play + SWING, fingers=POSE)
        yield from move.drive(front)
        yield from self._take_up_play(side)
        move.limit_torques([SCISSOR], TOUCH_TORQUE)
        met = yield from move.drive(back, speed=CREEP_SPEED, until=move.touching)
        yield from move.drive(front - TIP_GAP / 2)
        return met
