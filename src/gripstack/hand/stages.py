"""The stages of a pick that both strategies go through. Lengths are in m, and heights are above the desk."""

import math
import statistics
from collections import deque
from typing import NamedTuple

from gripstack.core.behaviour.base import Failure, Steps, Stuck
from gripstack.core.behaviour.waiting import Condition, never
from gripstack.hand import pinch
from gripstack.hand.anatomy import F_JOINTS, FEELER, SCISSOR, U_JOINTS, pincers, scissors
from gripstack.hand.desk import feeler, feeling_height, touch_desk
from gripstack.hand.holder import Holder
from gripstack.hand.limits import force_limits
from gripstack.hand.moves import CLEARANCE, DESK_RANGE, Moves
from gripstack.hand.release import SPLAY
from gripstack.hand.settings import HandSettings
from gripstack.hand.slip import PinchWatch
from gripstack.hand.support import SAME_HEIGHT

PINCH_HEIGHT = 0.016  # m above the desk; from higher up, closing topples a thin object
LOOK_HEIGHT = 0.13  # m; the ranger's cone clears the desk for 0.6 m, and still meets a low object nearby
LOOK_ANGLE = math.radians(20)  # of the scissors, at which they are well out of the ranger's cone
SWING = 0.4  # m beside and behind the hand, that a search takes it over
EARLY_TURN = 0.3  # rad; a wider turn waits until the hand is folded
FEELING_RANGE = 0.2  # m from the object, at which a finger feels for the desk
FINGER_UP = 0.035  # m below the hand, from where that finger rises faster than the hand sinks
APPROACH_SPEED, SLOW_SPEED = 0.12, 0.06  # m/s
FACE_PINGS, FACE_DOUBT = 7, 0.04  # the latest pings place the object, but for those this many m off
ENCLOSING_SPEED = 0.08  # m/s
SETTLE_TIME = 0.15  # s from the touch until the object is gauged
FEEL_TORQUE = 1.2  # N·m; the fingers give way to more
OVERSHOT = 0.003  # m within the stand-off, at which the base stops at once
RANGE_DOUBT = 0.015  # m by which a range may be wrong
DESK_ECHO = 0.96  # of the range at which the ranger's cone meets the desk; an echo from further is the desk's
GRASP_MARGIN = 0.005  # m of radius that the open hand must have to spare
THIN = 0.05  # m of radius; a thinner object may pass between the fingers that feel for it
PROOF_DROP, PROOF_SHIFT = 0.025, 0.014  # m; so steep a push cannot drag an object along the desk
PROOF_LIMIT = 0.0055  # m of change in the range, from which the object has stayed behind
TILT_LIMIT = 0.005  # m of change in the range over the whole lift, from which it has tilted
PROOF_CLEAR = 0.006  # m above the desk, at the end of that push


class PinchCaps(NamedTuple):
    """The scissors' torque caps in N·m: during the trial lift, and after it."""

    trial: float
    final: float


class Stages:
    """The state of one pick, and its stages. A strategy subclasses it, and puts them in order in `pick`."""

    def __init__(self, hand: Holder, settings: HandSettings) -> None:
        self.hand, self.settings = hand, settings
        self.body, self.geometry = hand.body, hand.body.geometry
        self.move = Moves(hand, settings)
        self.pinch_limit, self.grasp_limit = force_limits(hand.body, settings)
        self.touch_torque = self.pinch_limit.touch_cap(settings.stand_off_m)
        self.farthest = self.horizon(LOOK_HEIGHT)
        self.open_angle = self.geometry.max_angle  # rad of the scissors, as they come round the object
        self._radius = self._stood_reach = math.nan  # m: as last measured, and the reach at the last lift-off

    def horizon(self, height: float) -> float:
        """The range in m beyond which an echo may be the desk's, with the hand at this height."""
        return DESK_ECHO * (height + self.body.ranger_height) / math.sin(self.body.half_cone)

    def height_to_hear(self, distance: float) -> float:
        """The hand's height at which the `horizon` is `distance` m."""
        return distance * math.sin(self.body.half_cone) / DESK_ECHO - self.body.ranger_height

    def fold(self, heading: float = 0.0) -> Steps[None]:
        """Fold the fingers into scissors, and bring the ranger down to where it hears the object.

        Meanwhile the base turns to `heading` rad, if the hand is clear of everything.
        """
        move = self.move
        self.hand.origin, self.hand.slip = self.hand.seen.odometry, 0.0
        yield from move.start_empty()
        self.hand.report("fold", "folds the fingers into scissors")
        yield from move.end_limits()
        if self.hand.load.shape not in ("palm", "scissors"):
            room = self.body.sweep_depth + CLEARANCE + DESK_RANGE
            if move.height < room:
                yield from move.elevate(room)
            yield from move.shape(scissors(0.0))
        known = [each for each in self.hand.neighbours if abs(((each.front - move.axle) / move.ahead).imag) < SWING]
        fronts = [reach for each in known if (reach := move.reach_of(each.front)) > move.reach - SWING]
        if (clear := min(fronts, default=math.inf) - FEELING_RANGE) < move.reach:  # it has put something down there
            yield from move.drive(clear)
        if not move.backed and abs(heading) < EARLY_TURN:
            move.take_line(heading)
        if (yield from move.elevate(LOOK_HEIGHT, fingers=scissors(LOOK_ANGLE), until=move.touching, park=False)):
            raise Failure("the hand touched something on its way", "touched")
        yield from move.come_back()

    def find_desk(self, front: float, side: str, distance: float = FEELING_RANGE) -> Steps[bool]:
        """Feel for the desk with the finger on `side`, at a range of `distance` m from the reach `front`.

        Returns whether it is there. If not, the hand is back at the height from which it looks.
        """
        move = self.move
        self.hand.report("desk", "lets a finger down, and feels for the desk")
        ahead = front - self.geometry.ranger_offset - distance - move.reach
        pose = feeler(side, LOOK_ANGLE if distance >= FEELING_RANGE else 0.0)
        if move.height < feeling_height(move) - SAME_HEIGHT:
            yield from move.go(feeling_height(move))

        def blocked() -> bool:
            move.new_ping()  # fails the run if the ranger falls silent
            return move.touching()

        move.listen()
        if (yield from move.travel(move.reach + ahead, pose, until=blocked)):
            raise Failure("the hand touched something on its way", "touched")
        if (yield from touch_desk(move, side)):
            return True
        yield from move.end_limits()
        yield from move.elevate(LOOK_HEIGHT)
        yield from move.shape(scissors(LOOK_ANGLE))
        return False

    def no_desk(self) -> str:
        """The reason why the run fails, if the desk was not felt."""
        height = self.settings.table_height_m * 1e3
        return f"the finger felt no desk before the object, within {DESK_RANGE * 1e3:.0f} mm of {height:.0f} mm"

    def open_at(self, height: float, forward: float = 0.0) -> Steps[None]:
        """Take the finger off the desk, and bring the wide open scissors to a height, and `forward` m along."""
        move, wide = self.move, scissors(self.geometry.max_angle)
        lifted = {name: wide[name] for name in (*U_JOINTS, *F_JOINTS)}
        yield from move.end_limits()
        yield from move.shape(lifted, until=lambda: self.body.depth(self.hand.seen.positions) < FINGER_UP)
        if (yield from move.elevate(height, forward=forward, fingers=wide, until=move.touching, park=False)):
            raise Failure("the hand touched something on its way down to the desk", "touched")

    def drive_up(self, face: float, distance: float) -> Steps[float]:
        """Drive to a range of `distance` m from an object, or until a finger touches it.

        `face` is the reach at which the ranger would meet the object. Returns that, as the pings have corrected it.
        """
        move, faces = self.move, deque([face] * FACE_PINGS, maxlen=FACE_PINGS)

        def blocked() -> bool:
            if (ping := move.new_ping()) is not None and abs(move.reach + ping - face) < FACE_DOUBT:
                faces.append(move.reach + ping)
            return move.touching() or move.reach > statistics.median(faces) - distance + OVERSHOT

        move.listen()
        if not (yield from move.drive(face - distance, speed=APPROACH_SPEED, until=blocked, within=2 * OVERSHOT)):
            yield from move.drive(statistics.median(faces) - distance, until=blocked, within=OVERSHOT)
        return statistics.median(faces)

    def close(self, touched: Condition) -> Steps[bool]:
        """Close the scissors gently. Returns whether `touched` ended it."""
        self.hand.clear = False
        self.move.limit_torques([SCISSOR], self.touch_torque)
        yield  # the cap goes ahead of the move
        shut = {SCISSOR: self.geometry.min_angle}
        return (yield from self.move.press(shut, speed=self.pinch_limit.closing_speed, until=touched))

    def missed(self) -> Failure:
        """The failure to raise when the scissors have closed as far as they can without touching."""
        angle = self.hand.seen.positions[SCISSOR]
        if angle > self.geometry.min_angle + pinch.ANGLE_TOLERANCE:
            return Stuck(f"the fingers stopped at {math.degrees(angle):.1f}° without touching: {SCISSOR} is jammed")
        return Failure("the fingers closed on nothing", "lost")

    def announce(self, decision: pinch.Decision, distance: float, **values: float | bool) -> None:
        """Report a decision with its numbers."""
        self._radius = decision.radius
        self.hand.report(
            "decide",
            decision.reason,
            range_mm=distance * 1e3,
            mode=decision.mode,
            angle_deg=math.degrees(decision.angle),
            radius_mm=decision.radius * 1e3,
            contact_mm=decision.contact * 1e3,
            contact_ratio=decision.contact_ratio,
            min_friction=decision.min_friction,
            pinch_angle_deg=math.degrees(decision.pinch_angle),
            max_contact_ratio=self.settings.max_contact_ratio,
            **values,
        )

    def loosen(self, angle: float) -> Steps[None]:
        """Open the scissors to `angle` rad round a standing object, and go back to the pinching height.

        Setting the object down may have left the hand on the desk.
        """
        yield from self.move.open({SCISSOR: angle})
        self.move.limit_torques([self.body.swivel], math.inf)
        if abs(self.move.height - PINCH_HEIGHT) > SAME_HEIGHT:
            yield from self.move.elevate(PINCH_HEIGHT)

    def check_size(self, radius: float) -> None:
        """Fail the run if an object of this radius, in m, does not fit between the F-links."""
        largest = self.body.max_grasp_radius - GRASP_MARGIN
        if radius > largest:
            self.hand.note(mode="none")
            raise Failure(
                f"the object is too large to take: its radius is {radius * 1e3:.0f} mm or more, "
                f"and the hand grasps up to {largest * 1e3:.0f} mm",
                "too_large",
            )

    def too_tall(self) -> Failure:
        """The failure to raise for an object that the hand cannot get over."""
        return Failure(f"the object is too tall to grasp: over {self.settings.max_height_m * 1e3:.0f} mm", "too_tall")

    def feel_for_top(self, radius: float, surface: float) -> Steps[float]:
        """Go over the object whose near side is at the reach `surface`, and come down on it. Returns its height."""
        hand, move, body, geometry = self.hand, self.move, self.body, self.geometry
        # From this far back, the ranger's cone covers all that the fingers will pass over.
        gap = max(
            geometry.finger_length + CLEARANCE, (body.ranger_height + body.feeler_depth) / math.tan(body.half_cone)
        )
        yield from move.drive(surface - geometry.ranger_offset - gap)
        hand.clear = True
        hand.report("rise", "rises above the object, and lays the fingers flat")
        above = self.settings.max_height_m + CLEARANCE + body.feeler_depth
        side = -body.feeler_side if radius < THIN else 0.0
        yield from move.elevate(above)
        distance = yield from move.measure(pings=5)
        if distance < gap / math.cos(body.half_cone) - RANGE_DOUBT:
            raise self.too_tall()
        yield from move.end_limits()
        yield from move.shape({SCISSOR: 0.0})
        yield from move.shape(FEELER)
        if side:
            yield from move.elevate(above, side=side)
        hand.clear = False
        if (yield from move.drive(surface + radius - geometry.finger_length / 2, until=move.touching)):
            raise Failure("the hand touched something on its way over the object")

        hand.report("feel", "lowers the hand until it feels the top")
        move.limit_torques(U_JOINTS, FEEL_TORQUE)
        heights = []

        def felt() -> bool:
            if move.pressed(body.fronts):
                heights.append(move.height)
            return bool(heights)

        speed = self.grasp_limit.lift_speed
        if not (yield from move.elevate(body.feeler_depth + CLEARANCE, side=side, speed=speed, until=felt)):
            raise Failure("the hand felt no top under it")
        return heights[0] - body.feeler_depth

    def unfold(self, radius: float, top: float) -> Steps[None]:
        """Rise from the object's top, and hang the F-links wide open over it."""
        move, body = self.move, self.body
        self.hand.report("grasp", f"the top is {top * 1e3:.0f} mm above the desk", height_mm=top * 1e3)
        opened = body.grasp_pose(radius, SPLAY)
        yield from move.elevate(top + max(body.sweep_depth, body.depth(opened)) + CLEARANCE / 2)
        yield from move.end_limits()
        yield from move.shape(pincers(0.0, SPLAY), opened)

    def pinch_caps(self, decision: pinch.Decision) -> PinchCaps:
        """The scissors' torque caps for a pinch at the decision's contact."""
        contact = decision.contact - (PROOF_SHIFT if decision.angle < 0 else 0.0)  # the test moves it inward there
        return PinchCaps(self.pinch_limit.trial_cap(contact), self.pinch_limit.cap(contact))

    def try_pinch(self, hold: PinchWatch, slipped: Condition = never) -> Steps[bool]:
        """The trial lift: rise just clear of the desk, and return whether the object is aloft.

        Pads that slide up a cylinder feel the same as pads that lift it. So the hand rises further, and comes down at
        a slant: an object that stayed on the desk is left behind, and the range shows that.
        """
        move, speed = self.move, self.pinch_limit.trial_speed
        self.hand.spot, clear = move.spot._replace(radius=self._radius), move.height + PROOF_CLEAR
        self._stood_reach = move.reach
        move.limit_torques([self.body.swivel], self.pinch_limit.swivel_cap())
        hold.stands()
        hold.settle()
        shift = hold.outward(PROOF_SHIFT)
        aloft = not (yield from move.elevate(clear + PROOF_DROP, speed=speed, until=slipped, park=False))
        hold.fix()
        aloft = aloft and not (
            (yield from move.elevate(clear, forward=shift, speed=speed, until=slipped, park=False))
            or (yield from hold.crept(PROOF_LIMIT))
        )
        if aloft:
            move.limit_torques([self.body.swivel], math.inf)
        return aloft

    def lift_pinched(self, hold: PinchWatch, low: float, slipped: Condition = never) -> Steps[bool]:
        """Finish the lift whose trial began at the height `low`. Returns whether the object has stayed in place."""
        height, speed = low + self.settings.lift_m, self.pinch_limit.lift_speed
        hold.settle()
        back = self._stood_reach - self.move.reach
        if (yield from self.move.elevate(height, forward=back, speed=speed, until=slipped, park=False)):
            return False
        hold.recall()
        return not (yield from hold.crept(TILT_LIMIT))

    def lift_grasped(self, cover: float, slipped: Condition = never) -> Steps[bool]:
        """Lift by more than the `cover` m over which the fingers may slide. Returns whether `slipped` ended it."""
        by = max(self.settings.lift_m, cover)
        self.hand.report("lift", f"lifts by {by * 1e3:.0f} mm")
        self.hand.spot, height = self.move.spot, self.move.height + by
        return (yield from self.move.elevate(height, speed=self.grasp_limit.trial_speed, until=slipped, park=False))
