"""The `adaptive` pinch: it squeezes gently, tests whether the object comes along, and tries harder if not."""

from gripstack.core.behaviour.base import Steps
from gripstack.hand.anatomy import SCISSOR
from gripstack.hand.attempts import FIRST_FORCE, HARDER, RESERVE, Attempts, step_up
from gripstack.hand.grip import Grip
from gripstack.hand.planning import Plan
from gripstack.hand.release import FREEING
from gripstack.hand.search import Missed
from gripstack.hand.sightings import Sighting
from gripstack.hand.slip import PinchWatch
from gripstack.hand.stages import SLOW_SPEED, Stages
from gripstack.hand.touch import WORTH_MOVING, Touch, Touched

LEAST_RESERVE = 1.3  # times the force that lifted it, where the gentlest squeeze was harder than wanted
TOO_NEAR = 0.8  # of the ranger's least range: taken for an object that is too near to be measured


class Pinching:
    """The pinches of one pick. `touched` is what the latest contact showed."""

    def __init__(self, pick: Stages, attempts: Attempts, touch: Touch, touched: Touched, heard: Sighting) -> None:
        self._pick, self._hand, self._move = pick, pick.hand, pick.move
        self._attempts, self._touch, self._heard = attempts, touch, heard
        self.touched = touched

    def run(self) -> Steps[bool]:
        """Try ever harder pinches. Returns whether it holds the object; if not, the object stands on the desk."""
        pick, touch = self._pick, self._touch
        force, plan, touching = FIRST_FORCE, self.touched.plan, self._move.pinching()
        while plan:
            if not touching or abs(plan.stand_off - self.touched.range.distance) > WORTH_MOVING:
                self.touched = yield from touch.measure((yield from self._reposition(plan)), self._heard)
                if not (plan := self.touched.plan):
                    break
            decision = self.touched.decision
            lever = 2 * decision.contact  # one motor drives two fingers
            trial_cap, cap = pick.pinch_caps(decision)
            friction_torque = pick.body.friction_torque[SCISSOR]
            most = (trial_cap - friction_torque) / lever
            force = step_up(force, most)
            touching, friction_before = False, touch.friction
            least = min(pick.touch_torque, friction_torque + force * lever)
            grip = Grip(self._move, [SCISSOR], pick.body.posts, lever, least, trial_cap)
            if (yield from self._pinch(grip, force, cap)):
                return True
            yield from self._attempts.count_failure()
            if touch.friction < friction_before:  # more force would only push it further
                plan, _ = touch.plan(decision.radius, self.touched.doubt)
            elif force < most:
                force *= HARDER
            else:
                break
            if self._attempts.left == 1:  # the last attempt is kept for a grasp
                break
        return False

    def find_again(self) -> Steps[float]:
        """Measure the range, in m, of an object that has been let go. Fails if it has left the fingers."""
        geometry = self._pick.geometry
        distance = yield from self._move.measure(pings=8)
        if distance > geometry.finger_length:
            raise Missed("the object is no longer between the fingers: it slid away, or fell over", "slipped")
        return max(distance, TOO_NEAR * geometry.min_range)

    def _reposition(self, plan: Plan) -> Steps[float]:
        """Free the object, and drive to the plan's stand-off. Returns the range in m."""
        move = self._move
        self._hand.report("adjust", f"moves to a range of {plan.stand_off * 1e3:.0f} mm")
        angle = max(plan.angle, self._hand.seen.positions[SCISSOR]) + FREEING
        yield from self._pick.loosen(min(angle, self._pick.geometry.max_angle))
        distance = yield from self.find_again()
        if abs(distance - plan.stand_off) < WORTH_MOVING / 2:
            return distance
        yield from move.drive(move.reach + distance - plan.stand_off, speed=SLOW_SPEED)
        return plan.stand_off

    def _pinch(self, grip: Grip, force: float, cap: float) -> Steps[bool]:
        """Squeeze with `force` N and try to lift. Returns whether it holds the object; if not, that stands again.

        `cap` is the scissors' torque cap in N·m once the trial lift has succeeded.
        """
        pick, hand, move, attempts = self._pick, self._hand, self._move, self._attempts
        attempts.begin("pinch", force)
        hold = PinchWatch(move, self.touched.range)
        yield from move.lean([SCISSOR], pick.pinch_limit.squeezing_speed)
        if (yield from grip.squeeze(force, hold.pushed)):
            return (yield from self._pushed_away(hold))

        def slipped() -> bool:
            grip.regulate(harder=False)  # the gears' friction would store the torque, and then give it all at once
            return hold.moved() or grip.force > pick.settings.max_force_n

        low = move.height

        def give_up() -> Steps[bool]:
            yield from attempts.set_down()
            return False

        hand.report("try", "lifts a little, to see whether the object comes along")
        if not (yield from pick.try_pinch(hold, slipped)):
            hand.report("slip", f"the object slipped or tilted at {grip.force:.1f} N")
            return (yield from give_up())
        tried, grip.cap = grip.force, cap
        if (yield from grip.squeeze(max(RESERVE * force, LEAST_RESERVE * tried), hold.pushed)):
            yield from give_up()
            return (yield from self._pushed_away(hold))
        hand.report("lift", f"lifts by {pick.settings.lift_m * 1e3:.0f} mm")
        if not (yield from pick.lift_pinched(hold, low, slipped)):
            hand.report("slip", f"the object slipped or tilted at {grip.force:.1f} N")
            return (yield from give_up())
        attempts.claim("pinch", grip, hold.distance)
        return True

    def _pushed_away(self, hold: PinchWatch) -> Steps[bool]:
        """Stop squeezing an object that slid away, and learn its friction. Returns False, as the attempt's result."""
        yield from self._move.ease([SCISSOR])
        distance = yield from self.find_again()
        story = self._touch.learn_friction(distance - hold.distance)
        self._hand.report("slip", story, friction=self._touch.friction)
        return False
