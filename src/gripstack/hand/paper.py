"""The paper's "Conversion from pinching to grasping": pinch a cylinder if that is safe, or else grasp it from above."""

from typing import NamedTuple

import numpy as np

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.core.behaviour.waiting import wait
from gripstack.hand import pinch
from gripstack.hand.anatomy import F_JOINTS, SCISSOR, SIDES, U_JOINTS
from gripstack.hand.claim import SLIPPED
from gripstack.hand.echoes import Reading
from gripstack.hand.moves import CHECK_TIME, CLEARANCE, SLIPPED_IN_LIFT, TOO_NEAR_RANGER
from gripstack.hand.release import OVERLAP
from gripstack.hand.sightings import Sighting, overlap
from gripstack.hand.slip import PinchWatch, PushWatch
from gripstack.hand.stages import ENCLOSING_SPEED, FEELING_RANGE, PINCH_HEIGHT, SETTLE_TIME, Stages

GAUGE_PINGS = 16
SQUEEZE_TIME = 1.0  # s in which the pads sink into their sponge
FIRMING_STEPS, FIRMING_TIME = 12, 1.2  # steps, and the s in all, in which the squeeze rises after the trial lift
SHUT = 0.2  # rad past where the F-links should meet the object
SLID_OFF = 0.01  # m more than the overlap: by then, fingers that only slid have left the object
MISFIT = "it is too large to take, or far off centre"


class _Measurement(NamedTuple):
    """The paper's decision for an object that both pads touch, and its range."""

    decision: pinch.Decision
    range: Reading


class Paper(Stages):
    """One pick by the published procedure: a single attempt, straight ahead, with fixed forces."""

    def pick(self) -> Steps[None]:
        """Run the paper's four stages. It lacks the touch of the desk, and the check on which each claim rests."""
        yield from self.fold()  # stage 1
        distance = yield from self._approach()
        decision, reading = yield from self._touch_and_decide(distance)  # stage 2
        if decision.mode == "pinch":
            yield from self._pinch(decision, reading)
        else:
            surface = self.move.reach + self.geometry.ranger_offset + reading.distance
            self.hand.report("retreat", "opens the fingers and backs away")
            yield from self.loosen(self.geometry.max_angle)
            self.check_size(decision.radius)
            top = yield from self.feel_for_top(decision.radius, surface)  # stage 3
            yield from self._grasp(decision.radius, top)  # stage 4

    def _approach(self) -> Steps[float]:
        """Drive up to the object ahead, until it is at the stand-off. Returns its range in m."""
        move, stand_off = self.move, self.settings.stand_off_m
        distance = yield from move.measure(pings=7)
        if distance > self.farthest:
            reason = f"there is nothing in front of the hand, within {self.farthest * 1e3:.0f} mm of the ranger"
            raise Failure(reason, "nothing_heard")
        if distance < 0:
            raise Failure(TOO_NEAR_RANGER)
        face = move.reach + distance
        if not (yield from self.find_desk(face + self.geometry.ranger_offset, SIDES[0])):
            raise Failure(self.no_desk(), "no_desk")
        self.hand.report("approach", f"the object is {distance * 1e3:.0f} mm from the ranger")
        yield from self.open_at(PINCH_HEIGHT)
        face = yield from self.drive_up(face, max(FEELING_RANGE / 2, stand_off))
        distance = yield from move.measure(pings=5)
        if distance < 0:
            raise Failure(TOO_NEAR_RANGER)
        if distance > self.horizon(PINCH_HEIGHT):
            raise Failure("the ranger lost the object during the approach", "lost")
        yield from self.drive_up(move.reach + distance, stand_off)
        if move.touching():
            raise Failure(f"the object touched the wide open fingers: {MISFIT}", "too_large")
        distance = yield from move.measure(pings=7)
        if abs(distance - stand_off) > SLIPPED:
            raise Failure(f"the object moved away from the open fingers: {MISFIT}", "too_large")
        return distance

    def _touch_and_decide(self, before: float) -> Steps[_Measurement]:
        """Close on the object that was `before` m from the ranger, measure it, and choose between pinch and grasp."""
        move, settings, push = self.move, self.settings, PushWatch(self.move, before)
        self.hand.report("close", "closes the fingers until both pads touch")
        if not (yield from self.close(lambda: push.pushed() or move.pinching())):
            raise self.missed()
        angle = self.hand.seen.positions[SCISSOR]  # before the sponge gives
        yield from wait(self.hand, SETTLE_TIME)
        reading = yield from move.read(GAUGE_PINGS)
        if reading.distance < 0:
            raise Failure(TOO_NEAR_RANGER)
        if reading.distance > self.geometry.finger_length:
            raise Failure("the ranger lost the object as the fingers closed", "lost")
        if push.was_pushed:  # the pads have pushed it along until now
            angle = self.hand.seen.positions[SCISSOR]
        decision = pinch.decide(angle, reading.distance, settings.friction, settings.max_contact_ratio, self.geometry)
        if decision.radius <= 0:
            raise Failure(decision.reason, "lost")
        self.announce(decision, reading.distance, friction=settings.friction)
        front = complex(*move.spot[:2]) + (self.geometry.ranger_offset + reading.distance) * move.ahead
        taken = Sighting(front, move.ahead, decision.radius)
        self.hand.neighbours = [each for each in self.hand.neighbours if not overlap(taken, each)]
        return _Measurement(decision, reading)

    def _pinch(self, decision: pinch.Decision, reading: Reading) -> Steps[None]:
        """Squeeze the object at this range, prove that it comes along, and lift it."""
        move = self.move
        self.hand.report("pinch", f"squeezes with up to {self.pinch_limit.force:g} N")
        move.take_line()  # a heavy object turns the base, whose wheels are idle
        trial_cap, cap = self.pinch_caps(decision)
        move.limit_torques([SCISSOR], trial_cap)
        yield from move.lean([SCISSOR], self.pinch_limit.squeezing_speed)
        yield from wait(self.hand, SQUEEZE_TIME)
        self.hand.report("lift", f"lifts by {self.settings.lift_m * 1e3:.0f} mm")
        hold, low = PinchWatch(move, reading), move.height
        if not (yield from self.try_pinch(hold)):
            raise Failure(SLIPPED_IN_LIFT, "slipped")
        for torque in np.linspace(trial_cap, cap, FIRMING_STEPS).tolist():  # a sudden rise overshoots
            move.limit_torques([SCISSOR], torque)
            yield from wait(self.hand, FIRMING_TIME / FIRMING_STEPS)
        if not (yield from self.lift_pinched(hold, low)):
            raise Failure(SLIPPED_IN_LIFT, "slipped")
        self.hand.claim("holds the object in a pinch", hold.distance)

    def _grasp(self, radius: float, top: float) -> Steps[None]:
        """Enclose a cylinder of this radius and height, in m, from above, and lift it."""
        yield from self.unfold(radius, top)
        move, body, overlap = self.move, self.body, min(OVERLAP, top - CLEARANCE / 2)
        pose = body.grasp_pose(radius)
        move.limit_torques(U_JOINTS, body.hold_torque[U_JOINTS[0]])
        move.limit_torques(F_JOINTS, self.grasp_limit.cap(radius))
        if (yield from move.elevate(top - overlap + body.depth(pose), speed=ENCLOSING_SPEED, until=move.touching)):
            raise Failure("a finger came down on the object", "touched")
        shut = {name: pose[name] - SHUT for name in F_JOINTS}
        if not (yield from move.press(shut, speed=self.grasp_limit.closing_speed, until=move.grasping)):
            raise Failure("the fingers closed without feeling the object on both sides", "lost")
        yield from move.lean(F_JOINTS, self.grasp_limit.squeezing_speed)
        yield from wait(self.hand, SQUEEZE_TIME)
        yield from self.lift_grasped(overlap + SLID_OFF)
        yield from wait(self.hand, CHECK_TIME)
        if not move.grasping():
            raise Failure(SLIPPED_IN_LIFT, "slipped")
        self.hand.claim("holds the object in a grasp")
