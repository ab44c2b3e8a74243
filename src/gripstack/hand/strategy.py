"""The paper's "Conversion from pinching to grasping": pinch a cylinder if that is safe, or else grasp it from above."""

import math
from dataclasses import dataclass, replace

from gripstack.errors import GripstackError
from gripstack.hand import pinch
from gripstack.hand.anatomy import FEELER, FINGERS, SCISSOR, U_JOINTS, Anatomy, pincers, scissors
from gripstack.hand.moves import Moves
from gripstack.hand.settings import HandSettings
from gripstack.robot.behaviour import Behaviour, Failure, Steps
from gripstack.robot.description import Description
from gripstack.robot.glide import Pose, pause

PINCH_HEIGHT = 0.02  # m above the desk; from higher up, closing topples a thin object
LOOK_HEIGHT = 0.13  # m; the ranger's cone clears the desk for 0.6 m, and still meets a low object nearby
CLEARANCE = 0.025  # m between the hand and what it passes
SLOW_FROM = 0.06  # m before the stand-off, where the range is measured again
SLOW_SPEED = 0.06  # m/s
FEEL_SPEED = 0.05  # m/s
CLOSING_SPEED = 0.3  # rad/s
TOUCH_TORQUE = 0.8  # N·m; trips the switches, and hardly dents an object
FEEL_TORQUE = 1.2  # N·m; the fingers give way to more
PUSHED_AWAY = 0.005  # m by which the range grows when the pads move an object that is too light for the switches
SLIPPED = 0.012  # m
OVERTRAVEL = 0.1  # rad past the contact, so that a squeeze follows an object that gives
SPLAY = math.radians(10)  # guides the object in between the F-links
GRASP_MARGIN = 0.005  # m of radius that the open hand must have to spare
RIM_GAP = 0.018  # m from the object's top up to the F-links' hinges
THIN = 0.05  # m of radius; a thinner object may pass between the fingers that feel for it
CHECK_TIME = 0.5  # s


@dataclass(frozen=True)
class Retreat:
    """How to get the hand away from the object: down to `set_down`, open, up to `clear`, and `back` along the line."""

    back: float
    clear: float | None = None
    open_pose: Pose | None = None
    set_down: float | None = None


class Hand(Behaviour):
    """`pick` and `release` start runs. Both decide from the robot's own sensors alone."""

    def __init__(self, rig: Description) -> None:
        self.body = Anatomy(rig)
        super().__init__("hand_strategy", self.body.joints)
        self._retreat: Retreat | None = None

    def pick(self, settings: HandSettings) -> int:
        """Start to pick up the cylinder ahead. The run ends in `holding`."""
        if self._retreat and not self.running:
            raise GripstackError("the hand is still on or over an object: release it first")
        return self.start(lambda: self._pick(Moves(self, self.body, settings)), mode="none", claimed=False)

    def release(self, settings: HandSettings) -> int:
        """Start to put the object down and to back away from it. The run ends in `done`."""
        if not self._retreat and not self.running:
            raise GripstackError("the hand holds nothing")
        return self.start(lambda: self._release(Moves(self, self.body, settings)), claimed=False)

    def _pick(self, move: Moves) -> Steps:
        yield from self._fold(move)  # the paper's stage 1
        yield from self._approach(move)
        decision, distance = yield from self._touch_and_decide(move)  # stage 2
        if decision.mode == "pinch":
            held = yield from self._pinch(move, decision, distance)
        else:
            top = yield from self._feel_for_top(move, decision.radius, distance)  # stage 3
            held = yield from self._grasp(move, decision.radius, top)  # stage 4
        if not held:
            raise Failure("the object slipped as it was lifted")
        self.report("holding", f"holds the object in a {decision.mode}", claimed=True)

    def _fold(self, move: Moves) -> Steps:
        self.report("fold", "folds the fingers into scissors")
        yield from move.measure(1)  # nothing moves unless the ranger answers
        move.limit_torques(FINGERS, math.inf)
        room = self.body.sweep_depth + CLEARANCE
        if move.height < room:
            yield from move.elevate(room)
        yield from move.shape(scissors(0.0))
        yield from move.shape({SCISSOR: self.body.geometry.max_angle})

    def _approach(self, move: Moves) -> Steps:
        stand_off = move.settings.stand_off_m
        if (yield from move.elevate(LOOK_HEIGHT, until=move.touching)):
            raise Failure("the hand touched something on its way down")
        distance = yield from move.measure(5)
        horizon = 0.96 * (LOOK_HEIGHT + self.body.ranger_height) / math.sin(self.body.half_cone)  # then the desk echoes
        if distance > horizon:
            raise Failure(f"there is nothing in front of the hand, within {horizon * 1e3:.0f} mm of the ranger")
        if distance < 0:
            raise Failure("something is too near the ranger to be measured")
        self.report("approach", f"the object is {distance * 1e3:.0f} mm from the ranger")
        if (yield from move.elevate(PINCH_HEIGHT, until=move.touching)):
            raise Failure("the hand touched something on its way down")

        def blocked() -> bool:
            ping = move.new_ping()
            return move.touching() or (ping is not None and ping < stand_off - 0.008)

        if distance > stand_off + SLOW_FROM:
            move.listen()
            yield from move.drive(move.reach + distance - stand_off - SLOW_FROM, until=blocked)
        distance = yield from move.measure(4)
        if not 0 < distance < stand_off + 2 * SLOW_FROM:
            raise Failure("the ranger lost the object during the approach")
        yield from move.drive(move.reach + distance - stand_off, speed=SLOW_SPEED, until=blocked)
        if move.touching():
            raise Failure("the object touched the wide open fingers: it is too large to take, or far off centre")

    def _touch_and_decide(self, move: Moves) -> Steps:
        settings, geometry = move.settings, self.body.geometry
        before = yield from move.measure(6)
        if abs(before - settings.stand_off_m) > SLIPPED:
            raise Failure("the object moved away from the open fingers: it is too large to take, or far off centre")
        self.report("close", "closes the fingers until both pads touch")
        self._retreat = Retreat(geometry.finger_length + CLEARANCE, open_pose={SCISSOR: geometry.max_angle})
        pings = [before, before]

        def touched() -> bool:
            if (ping := move.new_ping()) is not None:
                pings.append(ping)
            return self._pads_closed() or min(pings[-2:]) > before + PUSHED_AWAY

        move.limit_torques([SCISSOR], TOUCH_TORQUE)
        if not (yield from move.shape({SCISSOR: geometry.min_angle}, speed=CLOSING_SPEED, until=touched, settle=False)):
            angle = self.seen.positions[SCISSOR]
            if angle > geometry.min_angle + math.radians(2):
                raise Failure(
                    f"the fingers stopped at {math.degrees(angle):.1f}° without touching: {SCISSOR} is jammed"
                )
            raise Failure("the fingers closed on nothing")
        yield from pause(self, 0.3)
        distance = yield from move.measure(16)
        if not 0 < distance < geometry.finger_length:
            raise Failure("the ranger lost the object as the fingers closed")
        angle = self.seen.positions[SCISSOR]
        decision = pinch.decide(angle, distance, settings.friction, settings.max_contact_ratio, geometry)
        if decision.radius <= 0:
            raise Failure(decision.reason)
        self.report("decide", decision.reason, range_mm=distance * 1e3, **_in_mm_and_degrees(decision))
        return decision, distance

    def _pinch(self, move: Moves, decision: pinch.Decision, distance: float) -> Steps:
        self.report("pinch", f"squeezes with {move.settings.pinch_force_n:g} N")
        move.limit_torques([SCISSOR], 2 * move.settings.pinch_force_n * decision.contact)  # one motor, two fingers
        yield from move.shape({SCISSOR: decision.angle - OVERTRAVEL}, settle=False)
        yield from self._lift(move)
        after = yield from move.measure(round(CHECK_TIME / 0.06))
        return self._pads_closed() and abs(after - distance) < SLIPPED

    def _feel_for_top(self, move: Moves, radius: float, distance: float) -> Steps:
        body, geometry = self.body, self.body.geometry
        surface = move.reach + geometry.ranger_offset + distance
        self.report("let_go", "opens the fingers and backs away")
        yield from self._open(move, {SCISSOR: geometry.max_angle})
        self._retreat = None
        if radius > body.max_grasp_radius - GRASP_MARGIN:
            self.status = replace(self.status, values={**self.status.values, "mode": "none"})
            raise Failure(
                f"the object is too large to take: its radius is {radius * 1e3:.0f} mm, "
                f"and the hand grasps up to {(body.max_grasp_radius - GRASP_MARGIN) * 1e3:.0f} mm"
            )

        # From this far back, the ranger's cone covers all that the fingers will pass over.
        gap = max(
            geometry.finger_length + CLEARANCE, (body.ranger_height + body.feeler_depth) / math.tan(body.half_cone)
        )
        yield from move.drive(surface - geometry.ranger_offset - gap)
        self.report("rise", "rises above the object, and lays the fingers flat")
        above = move.settings.max_height_m + CLEARANCE + body.feeler_depth
        side = -body.feeler_side if radius < THIN else 0.0
        yield from move.elevate(above)
        if (yield from move.measure(3)) < gap / math.cos(body.half_cone) - 0.004:
            raise Failure(f"the object is too tall to grasp: over {move.settings.max_height_m * 1e3:.0f} mm")
        yield from move.shape({SCISSOR: 0.0})
        yield from move.shape(FEELER)
        if side:
            yield from move.elevate(above, side=side)
        self._retreat = Retreat(radius + geometry.finger_length / 2 + CLEARANCE, clear=above)
        if (yield from move.drive(surface + radius - geometry.finger_length / 2, until=move.touching)):
            raise Failure("the hand touched something on its way over the object")

        self.report("feel", "lowers the hand until it feels the top")
        move.limit_torques(U_JOINTS, FEEL_TORQUE)
        heights = []

        def felt() -> bool:
            if move.pressed(body.fronts):
                heights.append(move.height)
            return bool(heights)

        if not (yield from move.elevate(body.feeler_depth + CLEARANCE, side=side, speed=FEEL_SPEED, until=felt)):
            raise Failure("the hand felt no top under it")
        return heights[0] - body.feeler_depth

    def _grasp(self, move: Moves, radius: float, top: float) -> Steps:
        body = self.body
        self.report("grasp", f"the top is {top * 1e3:.0f} mm above the desk", height_mm=top * 1e3)
        contact = pincers(body.grasp_angle(radius))
        wide = body.grasp_angle(radius + CLEARANCE)
        hinge, edge = (-float(body.locate(frame, contact)[2]) for frame in ("left_f_link", "left_scoop"))
        clear = top + max(body.sweep_depth, -float(body.locate("left_scoop", pincers(wide))[2])) + CLEARANCE / 2
        assert self._retreat is not None
        self._retreat = replace(self._retreat, clear=clear)
        yield from move.elevate(top + body.sweep_depth + CLEARANCE / 2)
        move.limit_torques(U_JOINTS, math.inf)
        yield from move.shape(pincers(0.0, SPLAY), pincers(wide, SPLAY))
        self._retreat = replace(self._retreat, open_pose=pincers(wide, SPLAY))
        depth = max(top + RIM_GAP + hinge, edge + CLEARANCE / 2)
        if (yield from move.elevate(depth, speed=2 * FEEL_SPEED, until=move.touching)):
            raise Failure("a finger came down on the object")

        def gripped() -> bool:
            return all(map(move.pressed, body.backs))

        move.limit_torques(U_JOINTS, move.settings.grasp_force_n * edge)
        shut = pincers(body.grasp_angle(radius - CLEARANCE))
        if not (yield from move.shape(pincers(wide), shut, speed=CLOSING_SPEED, until=gripped, settle=False)):
            raise Failure("the fingers closed without feeling the object on both sides")
        yield from move.shape({name: self.seen.positions[name] - OVERTRAVEL for name in U_JOINTS}, settle=False)
        yield from self._lift(move)
        yield from pause(self, CHECK_TIME)
        return gripped()

    def _lift(self, move: Moves) -> Steps:
        self.report("lift", f"lifts by {move.settings.lift_m * 1e3:.0f} mm")
        assert self._retreat is not None
        self._retreat = replace(self._retreat, set_down=move.height)
        yield from move.elevate(move.height + move.settings.lift_m, speed=FEEL_SPEED)

    def _release(self, move: Moves) -> Steps:
        retreat = self._retreat
        assert retreat is not None
        if retreat.set_down is not None:
            self.report("lower", "sets the object down")
            yield from move.elevate(retreat.set_down, speed=FEEL_SPEED)
        self.report("let_go", "opens the fingers and backs away")
        if retreat.open_pose:
            yield from self._open(move, retreat.open_pose)
        self._retreat = Retreat(retreat.back, retreat.clear)
        if retreat.clear is not None and move.height < retreat.clear:
            yield from move.elevate(retreat.clear)
        self._retreat = None
        yield from move.drive(move.reach - retreat.back)
        self.report("done", "the hand is clear of the object")

    def _open(self, move: Moves, pose: Pose) -> Steps:
        move.limit_torques(FINGERS, math.inf)
        yield
        yield from move.shape(pose)

    def _pads_closed(self) -> bool:
        return all(self.seen.switches.get(pad, False) for pad in self.body.pads)


def _in_mm_and_degrees(decision: pinch.Decision) -> dict[str, float | str]:
    return {
        "mode": decision.mode,
        "angle_deg": math.degrees(decision.angle),
        "radius_mm": decision.radius * 1e3,
        "contact_mm": decision.contact * 1e3,
        "contact_ratio": decision.contact_ratio,
        "min_friction": decision.min_friction,
        "pinch_angle_deg": math.degrees(decision.pinch_angle),
    }
