"""Measures the sideways play in the arm's gears, which its encoders cannot see. Lengths are in m."""

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.hand.tasks.fingertips import JOINTS
from gripstack.hand.tasks.moves import TaskMoves

SPEED = 0.02  # m/s
MOST = 0.035  # of play to each side
PRESSING = 0.5  # N·m at the U joint
BENDING = 0.06  # N·m; the F-link gives way before its tip slides
BENT = 0.008  # rad


def side_play(move: TaskMoves, finger: str) -> Steps[float]:
    """How far a hanging fingertip can be to either side of where the encoders put it. It must rest on a fixed surface.

    Friction pins the fingertip, while the arm moves to the right and then to the left until the F-link gives way.
    """
    run, joint = move.run, JOINTS[finger][1]
    yield from move.bear_down(finger, PRESSING)
    height = move.height

    def slack_ends(direction: int) -> Steps[float]:
        """Where the encoders put the fingertip, once the arm pulls on it."""
        start, place = run.seen.positions[joint], 0.0

        def bent() -> bool:
            nonlocal place
            ahead, left, _ = move.body.hand(run.seen.positions) + move.tips.middle(finger, run.seen.positions)
            place = float(left + ahead * move.heading)  # the pull turns the base a little
            return abs(run.seen.positions[joint] - start) > BENT

        goal = move.side + direction * 2 * MOST
        if not (yield from move.elevate(height, side=goal, speed=SPEED, until=bent, park=False)):
            raise Failure("the arm's play could not be measured: it is too great, or the fingertip slides on the shelf")
        return place

    move.limit_torques([joint], BENDING)
    right = yield from slack_ends(-1)
    yield from move.ease([joint])
    left = yield from slack_ends(1)
    yield from move.ease(JOINTS[finger])
    return max(left - right, 0.0) / 2
