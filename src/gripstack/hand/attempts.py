"""Counts the attempts of an `adaptive` pick, and ends it: with a claim, or by giving up."""

from contextlib import suppress

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.hand.grip import Grip
from gripstack.hand.limits import force_limits
from gripstack.hand.load import TOUCH
from gripstack.hand.moves import Moves
from gripstack.hand.release import retreat, set_down
from gripstack.hand.support import Lost

FIRST_FORCE = 4.0  # N in the first attempt
HARDER = 2.2  # times the force, from one attempt to the next
NEARLY = 0.8  # of the most force; above this, an attempt takes the most
RESERVE = 2.0  # the force that holds the object, over the one that was seen to lift it, where the limit allows


class Attempts:
    """An attempt is one squeeze, and the lift that tests it."""

    def __init__(self, move: Moves) -> None:
        self._move, self._hand = move, move.run
        self.made = 0

    @property
    def left(self) -> int:
        """How many more may be made."""
        return self._move.settings.max_attempts - self.made

    def begin(self, stage: str, force: float) -> None:
        """Report the next attempt, which squeezes with `force` N."""
        self.made += 1
        self._hand.report(stage, f"squeezes with {force:.1f} N", attempt=self.made)

    def claim(self, mode: str, grip: Grip, distance: float | None = None) -> None:
        """End the run in `holding`. `distance` is a pinched object's range in m."""
        if grip.force > TOUCH:
            self._hand.claim(f"holds the object in a {mode}, with {grip.force:.1f} N", distance, force_n=grip.force)
        else:
            self._hand.claim(f"holds the object in a {mode}, with less force than its sensors can measure", distance)

    def set_down(self) -> Steps[None]:
        """Put the object back on the desk after a failed lift.

        A pinched one goes back to where the hand took it, since it can only have slipped down. F-links may have closed
        over its top, so they feel their way.
        """
        move, spot = self._move, self._hand.spot
        if spot is None or move.spot.z <= spot.z:
            return
        if self._hand.load.shape != "scissors":
            with suppress(Lost):
                yield from set_down(move)
        elif any(map(move.closed, move.body.pads)):
            back = move.reach_of(complex(spot.x, spot.y)) - move.reach
            speed = force_limits(move.body, move.settings).pinch.trial_speed
            yield from move.elevate(spot.z - move.desk, forward=back, speed=speed, park=False)

    def count_failure(self, last: bool = False) -> Steps[None]:
        """Back away and fail the run, if the attempt that has just failed was the last."""
        if last or self.left <= 0:
            reason, limit = self._hand.status.reason, self._move.settings.max_force_n
            yield from retreat(self._move)
            raise Failure(
                f"the object is too heavy or too slippery for the motors, or for {limit:g} N: "
                f"in attempt {self.made}, {reason}",
                "slipped",
            )


def step_up(force: float, most: float) -> float:
    """The force for the next attempt, in N. One that is nearly `most` becomes `most`, which saves an attempt."""
    return most if force > NEARLY * most else force
