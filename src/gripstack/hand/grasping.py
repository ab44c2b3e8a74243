"""The `adaptive` grasp: it hears the object's top on the way up, feels its width, and squeezes as hard as it must."""

import math
import statistics

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.core.behaviour.exchange import Observation
from gripstack.core.behaviour.waiting import wait
from gripstack.core.control.trajectory import Point, Trajectory
from gripstack.hand.anatomy import F_JOINTS, SCISSOR, TOE_IN, U_JOINTS
from gripstack.hand.approach import CROWDED
from gripstack.hand.attempts import FIRST_FORCE, HARDER, RESERVE, Attempts, step_up
from gripstack.hand.claim import LOST_ANGLE
from gripstack.hand.grip import Grip
from gripstack.hand.moves import CHECK_TIME, CLEARANCE
from gripstack.hand.release import BACK_OFF, FREE, SPLAY, open_fingers, retreat, widest_opening
from gripstack.hand.room import has_room, outline
from gripstack.hand.stages import ENCLOSING_SPEED, Stages
from gripstack.hand.touch import Touched

TOUCH_FORCE = 2.5  # N, at the least: trips a switch even with a weak motor
RISING_SPEED = 0.13  # m/s
OVER_TOP = 0.05  # m of the ranger above the highest echo, from which there will be no more
OVERLAP = 0.03  # m from the top that was heard down to the F-links' edges
TOP_DOUBT = 0.025  # m by which the object may be taller than it was heard to be
FEELING_TOE = math.radians(32)  # to which the F-links close, as they feel for an object that is narrower than thought
TOE_DOUBT = math.radians(7)  # off `TOE_IN`, at which they may squeeze
APART = 0.008  # m from the middle, at which they stop, so that they cannot take each other for the object
NEAR_FACE = 0.03  # m along the fingers, for the near side of an object whose length is not known
USUAL_LENGTH = 0.08  # m that such an object is taken to have, unless it is narrower than that
ALIGNED, ALIGN_TIME = math.radians(2.2), 0.5  # to which the scissors may close in a grasp, and the s for that
ALIGNING_LEVER = 0.055  # m beyond the middle of a round object, at which that torque would press
SWUNG = 0.04  # m more of lift, by which a corner of such an object may hang lower
WIDTH_TRIES = 4
WIDER = 0.025  # m of half-width, after a finger has come down on the object


class Grasping:
    """The grasps of one pick, of an object that stands between the scissors."""

    def __init__(self, pick: Stages, attempts: Attempts, touched: Touched) -> None:
        self._pick, self._hand, self._move, self._body = pick, pick.hand, pick.move, pick.body
        self._attempts, self._touched = attempts, touched
        self._radius = min(touched.half_width, pick.body.max_grasp_radius)  # half its width, as far as that is known
        self._top = math.nan
        self._may_be_long = not touched.round or attempts.made > 0  # a failed pinch may have been a pivot

    def run(self, distance: float) -> Steps[None]:
        """Try ever harder grasps on the object that is `distance` m from the ranger, until one holds."""
        pick, move, body = self._pick, self._move, self._body
        self._hand.note(mode="grasp")
        self._hand.spot = None  # that of a pinch is no place for hanging fingers
        yield from self._go_over(move.reach + pick.geometry.ranger_offset + distance)
        force = FIRST_FORCE * (HARDER if self._may_be_long else 1)
        while True:
            torque = yield from self._enclose()
            lever, cap = pick.grasp_limit.lever(self._radius), pick.grasp_limit.cap(self._radius)
            most = (cap - body.friction_torque[F_JOINTS[0]]) / lever
            last_of_several = self._attempts.made > 0 and self._attempts.left == 1
            force = most if last_of_several else step_up(force, most)
            self._attempts.begin("grasp", force)
            yield from move.lean(F_JOINTS, pick.grasp_limit.squeezing_speed)
            if (yield from self._lift(Grip(move, F_JOINTS, body.backs, lever, torque, cap), force)):
                return
            yield from self._attempts.count_failure(last=force >= most)
            yield from open_fingers(move)
            force *= HARDER

    @property
    def _overlap(self) -> float:
        return min(OVERLAP, self._top - CLEARANCE / 2)

    def _go_over(self, surface: float) -> Steps[None]:
        """Find the top of the object whose near side is at the reach `surface`, and hang the F-links open over it."""
        pick, move, body, touched = self._pick, self._move, self._body, self._touched
        middle = surface - (NEAR_FACE if self._may_be_long else pick.geometry.finger_length / 2 - self._radius)
        opened = body.grasp_pose(self._radius, SPLAY)
        try:
            pick.check_size(touched.half_width - 2 * touched.doubt)
            if not self._has_room(self._radius, middle - move.reach):
                raise Failure(CROWDED, "crowded")
        except Failure:
            yield from retreat(move)
            raise
        self._hand.report("retreat", "opens the fingers")
        yield from pick.loosen(widest_opening(move, self._hand.seen.positions[SCISSOR] + FREE))
        top = (yield from self._hear_top(surface)) if touched.echo else None
        if top is None:
            self._top = yield from pick.feel_for_top(self._radius, surface)
            yield from pick.unfold(self._radius, self._top)
            yield from move.drive(middle)
            return
        self._top = top
        self._hand.report("grasp", f"the top is {top * 1e3:.0f} mm above the desk", height_mm=top * 1e3)
        yield from move.end_limits()
        above = top + body.depth(opened) + TOP_DOUBT
        if (yield from move.elevate(above, forward=middle - move.reach, fingers=opened, until=move.touching)):
            raise Failure("the hand touched something on its way over the object", "touched")

    def _has_room(self, radius: float, forward: float) -> bool:
        """Whether F-links that hang open for this radius clear the neighbours, from here to `forward` m ahead."""
        here, ahead = complex(*self._move.spot[:2]), self._move.ahead
        fingers = outline(self._body, self._body.grasp_pose(radius, SPLAY))
        return has_room(fingers, here, here + forward * ahead, ahead, self._hand.neighbours)

    def _hear_top(self, surface: float) -> Steps[float | None]:
        """Rise along the object until the ranger is well above it. Returns its height, or None if it gave no echo."""
        pick, move, body = self._pick, self._move, self._body
        self._hand.report("rise", "rises along the object, and listens for its top")
        tops: list[float] = []  # for each ping, the least height that its echo can have come from
        top = -math.inf

        def above() -> bool:
            nonlocal top
            height = move.height + body.ranger_height
            if (distance := move.new_ping()) is not None:
                gap = surface - move.reach - pick.geometry.ranger_offset
                distance = max(distance, pick.geometry.min_range)
                of_object = distance < gap + 2 * self._radius
                tops.append(height - distance * math.sin(body.half_cone) if of_object else -math.inf)
                if len(tops) > 2 and statistics.median(tops[-3:]) > -math.inf:  # a ghost comes alone
                    top = max(top, tops[-1])
            return height > max(top, body.ranger_height + OVER_TOP) + OVER_TOP

        yield from move.drive(move.reach - BACK_OFF, within=BACK_OFF / 2)
        move.listen()
        highest = pick.settings.max_height_m + OVER_TOP + CLEARANCE - body.ranger_height
        if not (yield from move.elevate(highest, speed=RISING_SPEED, until=above, park=False)):
            yield from move.drive(move.reach - pick.geometry.finger_length)
            self._hand.clear = True
            raise pick.too_tall()
        return top if math.isfinite(top) else None

    def _enclose(self) -> Steps[float]:
        """Lower the open hand, and close the F-links on the object. Returns the torque in N·m that they press with.

        Their angle at the touch gives its width. If they were hung for another, they are hung anew.
        """
        pick, move, body = self._pick, self._move, self._body
        for _ in range(WIDTH_TRIES):
            pose = body.grasp_pose(self._radius)
            torque = body.friction_torque[F_JOINTS[0]] + TOUCH_FORCE * pick.grasp_limit.lever(self._radius)
            move.limit_torques(U_JOINTS, body.hold_torque[U_JOINTS[0]])
            move.limit_torques(F_JOINTS, min(torque, pick.grasp_limit.cap(self._radius)))
            height = self._top - self._overlap + body.depth(pose)
            if (yield from move.elevate(height, speed=ENCLOSING_SPEED, until=move.touching, park=False)):
                problem, radius = "a finger came down on the object", self._radius + WIDER
            else:
                apart = math.asin(min((body.half_gap(pose) - APART) / pick.grasp_limit.lever(self._radius), 1.0))
                shut = {name: pose[name] - min(FEELING_TOE - TOE_IN, apart) for name in F_JOINTS}
                felt = yield from move.press(shut, speed=pick.grasp_limit.closing_speed, until=move.grasping)
                toe = _mean_angle(self._hand.seen) - pose[F_JOINTS[0]]
                problem, radius = (
                    "the fingers closed without feeling it on both sides",
                    body.half_gap(self._hand.seen.positions),
                )
                if felt and (abs(toe) < TOE_DOUBT or body.grasp_pose(radius) == pose):
                    self._hand.note(width_mm=2e3 * radius)
                    return torque
            radius = min(radius, body.max_grasp_radius)
            if not self._has_room(radius, 0.0):
                yield from retreat(move)
                raise Failure(CROWDED, "crowded")
            yield from self._hang_anew(radius)
        yield from retreat(move)
        raise Failure(problem, "lost")

    def _hang_anew(self, radius: float) -> Steps[None]:
        """Rise clear of the object, and open the hand for one of this radius."""
        move, body = self._move, self._body
        opened = body.grasp_pose(radius, SPLAY)
        yield from open_fingers(move)
        yield from move.elevate(self._top + TOP_DOUBT + max(body.depth(opened), body.depth(self._hand.seen.positions)))
        yield from move.end_limits()
        yield from move.shape(opened)
        self._radius = radius

    def _align(self, force: float) -> Steps[None]:
        """Let the scissors press the F-links flat on an object that each squeezes with `force` N.

        The gears' play splays them, so that they would hold a box by its near edge alone, and it would swing down.
        """
        move, hand = self._move, self._hand
        lever = min(NEAR_FACE + self._radius, self._pick.geometry.finger_length) + ALIGNING_LEVER
        move.limit_torques([SCISSOR], 2 * force * lever + self._body.friction_torque[SCISSOR])
        yield  # the cap goes ahead of the move
        hand.command.trajectory = Trajectory([SCISSOR], [Point(ALIGN_TIME, [-ALIGNED])], hand.source)
        yield from wait(hand, ALIGN_TIME)
        yield from move.ease([SCISSOR])
        move.limit_torques([SCISSOR], math.inf)  # or a harder squeeze would force them open

    def _lift(self, grip: Grip, force: float) -> Steps[bool]:
        """Squeeze with `force` N and try to lift. Returns whether it holds the object; if not, that stands again."""
        pick, hand, move = self._pick, self._hand, self._move
        yield from grip.squeeze(force)
        if self._may_be_long:
            yield from self._align(grip.force)
        closed = _mean_angle(hand.seen)

        def gone() -> bool:
            return _mean_angle(hand.seen) < closed - 2 * LOST_ANGLE

        def slipped() -> bool:
            grip.regulate()
            return gone()

        cover = self._overlap + TOP_DOUBT
        if self._may_be_long:
            cover = max(cover, move.highest(move.height + cover + SWUNG) - move.height)
        if not (yield from pick.lift_grasped(cover, slipped)):
            if hand.spot and self._may_be_long:
                half_length = self._radius if self._touched.round else min(self._radius, USUAL_LENGTH / 2)
                hand.spot = hand.spot._replace(ahead=NEAR_FACE + half_length)
            yield from grip.squeeze(min(RESERVE * force, pick.settings.max_force_n), lambda: not move.grasping())
            closed = _mean_angle(hand.seen)
            if not (yield from wait(hand, CHECK_TIME, slipped)) and move.grasping():
                self._attempts.claim("grasp", grip)
                return True
        hand.report("slip", f"the object slipped at {force:.1f} N")
        yield from self._attempts.set_down()
        if not hand.load.gripped:  # the fingers have closed over its top, and would scrape that as they open
            yield from move.rise(move.highest(move.height + TOP_DOUBT))
        return False


def _mean_angle(seen: Observation) -> float:
    """The mean of the two F joints' angles, in rad."""
    return statistics.fmean(seen.positions[name] for name in F_JOINTS)
