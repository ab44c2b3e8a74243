"""The `adaptive` pick: it doubts its sensors, learns friction and weight by trying, and tries again."""

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.hand.anatomy import scissors
from gripstack.hand.approach import approach
from gripstack.hand.attempts import Attempts
from gripstack.hand.grasping import Grasping
from gripstack.hand.grip import Unmeasured
from gripstack.hand.pinching import Pinching
from gripstack.hand.release import retreat
from gripstack.hand.search import Found, Missed, Search
from gripstack.hand.stages import LOOK_ANGLE, LOOK_HEIGHT, Stages
from gripstack.hand.touch import Touch, Touched

SEARCHES = 3
LOOK_AGAIN_FROM = 0.25  # m by which the hand backs away from an object that it has missed


class Adaptive(Stages):
    """One pick, from the search to the claim."""

    def pick(self) -> Steps[None]:
        """Pinch the object, or failing that grasp it."""
        search, touch, attempts = Search(self), Touch(self), Attempts(self.move)
        yield from self.fold(search.first_heading)
        found, touched = yield from self._find_and_touch(search, touch)
        pinching = Pinching(self, attempts, touch, touched, found.target)
        try:
            if (yield from pinching.run()):
                return
            distance = (yield from pinching.find_again()) if attempts.made else pinching.touched.range.distance
            yield from Grasping(self, attempts, pinching.touched).run(distance)
        except (Unmeasured, Missed):
            yield from attempts.set_down()
            yield from retreat(self.move)
            raise

    def _find_and_touch(self, search: Search, touch: Touch) -> Steps[tuple[Found, Touched]]:
        """Search, approach and close, until that ends in a contact. After a miss, back away and begin again."""
        move, tries = self.move, 0
        while True:
            tries += 1
            self.hand.note(searches=tries)
            try:
                found = yield from search.find()
                self.hand.neighbours = found.neighbours + search.out_of_view(self.hand.neighbours, found.target)
                found = Found(found.target, self.hand.neighbours)
                distance = yield from approach(self, found)
                return found, (yield from touch.measure(distance, found.target))
            except Missed as miss:
                self.hand.report("retreat", str(miss))
                yield from self._withdraw(0.0 if miss.cause == "no_desk" else LOOK_AGAIN_FROM)
                if tries == SEARCHES:
                    raise
                yield from move.elevate(LOOK_HEIGHT, fingers=scissors(LOOK_ANGLE))
            except Failure as refusal:
                if refusal.cause in ("crowded", "too_large"):
                    yield from self._withdraw(self.geometry.finger_length)
                raise

    def _withdraw(self, distance: float) -> Steps[None]:
        """Open the scissors if they have closed, and reverse by `distance` m."""
        move = self.move
        if self.hand.clear is False:
            yield from self.loosen(self.open_angle)
        yield from move.drive(move.reach - distance)
        yield from move.end_limits()
        self.hand.clear = True
