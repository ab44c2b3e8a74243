"""Closes the scissors on the object, and works out from that contact what it is and how to take it."""

import math
from dataclasses import replace
from typing import NamedTuple

from gripstack.core.behaviour.base import Steps
from gripstack.core.behaviour.waiting import wait
from gripstack.hand import pinch
from gripstack.hand.anatomy import SCISSOR
from gripstack.hand.contact import ContactGauge
from gripstack.hand.echoes import Reading
from gripstack.hand.planning import Doubt, Plan, best_pinch, doubt_of, margin_at
from gripstack.hand.search import Missed
from gripstack.hand.sightings import Sighting
from gripstack.hand.slip import PushWatch
from gripstack.hand.stages import SETTLE_TIME, Stages

LEAST_MARGIN = 0.1  # the least `Plan.margin` with which a pinch is tried
AMPLE_MARGIN = 0.2  # with which it is not worth moving to the best stand-off
SURE = 1.0  # standard deviations by which the radius may be larger, and the pinch still have its margin
GAUGE_PINGS = 12
MOVING = 0.25  # of the closing speed, above which the scissors count as moving
STALLED = 0.4  # s for which one pad alone presses on an object that does not slide
CENTRING_SPEED = 0.03  # rad/s of the base
CENTRING_TIME = 4.0  # s
PRESSING_TIME, FEELING_PINGS = 0.2, 6  # s in which the pads sink in, and the pings for which they are then read
WORTH_MOVING = 0.006  # m of error in the stand-off, from which the base drives to correct it
FELT_TO = 0.1  # m along the fingers; beyond this, the nearer post bears too little to place a contact
CONTACT_DOUBT = 0.012  # m by which the pads may feel a cylinder nearer than Eq. 6 has it
SWEEP_DOUBT = 0.025  # m by which a radius may pass the largest that the sweep allows


class Touched(NamedTuple):
    """What one contact shows. `plan` is the pinch to try, or None if the decision is to grasp.

    `half_width` is the radius of a round object, and otherwise a first guess, in m. Without an `echo`, the range is
    known from the wheels alone.
    """

    decision: pinch.Decision
    plan: Plan | None
    range: Reading
    half_width: float
    doubt: float
    echo: bool

    @property
    def round(self) -> bool:
        """Whether all that is known of the object fits a cylinder."""
        return self.echo and self.half_width == self.decision.radius


class Touch:
    """Touches one object, as often as the pick needs, and remembers what that has shown of its friction."""

    def __init__(self, pick: Stages) -> None:
        self._pick, self._hand, self._move = pick, pick.hand, pick.move
        self.friction = pick.settings.friction  # as assumed, until the object shows that it has less

    def measure(self, before: float, heard: Sighting) -> Steps[Touched]:
        """Close on the object that is `before` m from the ranger, and choose between pinch and grasp."""
        pick, move, geometry = self._pick, self._move, self._pick.geometry
        push = PushWatch(move, before)
        angle, reading = yield from self._gauge(push)
        move.take_line()  # a heavy object turns the base, whose wheels are idle
        echo = reading.distance < geometry.finger_length
        if not echo and push.was_pushed:
            raise Missed("the fingers pushed the object away, and the ranger lost it", "lost")
        if not echo or reading.distance < 0:
            reading = Reading(min(before, geometry.min_range) if echo else before, geometry.min_range / 2)
        story = ""
        if push.was_pushed:
            story = f"{self.learn_friction(reading.distance - push.before)}; "
        decision = pinch.decide(angle, reading.distance, self.friction, pick.settings.max_contact_ratio, geometry)
        if decision.radius <= 0:
            raise Missed(decision.reason, "lost")
        doubt = doubt_of(angle, reading, geometry)
        contact, distance = (
            (None, reading.distance) if push.was_pushed or not echo else (yield from self._feel(reading))
        )
        plan, reason, half_width = self._decide(decision, reading, doubt, heard, echo, contact)
        decision = replace(decision, mode="pinch" if plan else "grasp", reason=story + reason)
        touched = Touched(decision, plan, reading._replace(distance=distance), half_width, doubt.radius, echo)
        pick.announce(
            decision,
            reading.distance,
            friction=self.friction,
            turn_deg=math.degrees(move.heading),
            range_sd_mm=reading.doubt * 1e3,
            radius_sd_mm=doubt.radius * 1e3,
            contact_ratio_sd=doubt.contact_ratio,
            min_friction_sd=doubt.min_friction,
            round=touched.round,
        )
        return touched

    def learn_friction(self, pushed: float) -> str:
        """Lower the assumed friction, after a push of `pushed` m, and say so in words.

        By Eq. 10, fingers push an object away only while μ < tan φ.
        """
        angle = self._hand.seen.positions[SCISSOR]
        bound = pinch.min_friction(angle)
        self.friction = min(self.friction, bound)
        return (
            f"the fingers pushed the object {pushed * 1e3:.0f} mm away, down to {math.degrees(angle):.1f}°, "
            f"so its friction is under {bound:.2f}"
        )

    def plan(self, radius: float, doubt: float) -> tuple[Plan | None, str]:
        """The best pinch for a radius and its doubt in m, or None if none has enough margin; and the reason."""
        ratio = self._pick.settings.max_contact_ratio
        plan = best_pinch(radius + SURE * doubt, self.friction, ratio, self._pick.geometry)
        size = f"with a radius of {radius * 1e3:.0f} ± {doubt * 1e3:.0f} mm"
        if plan is None:
            return None, f"{size}, at no stand-off would the fingers touch it within {ratio:g} of their length"
        words = (
            f"{size}, the best pinch within {ratio:g} of the finger is at a range of {plan.stand_off * 1e3:.0f} mm, "
            f"where {math.degrees(plan.angle):.1f}° needs a friction of {pinch.min_friction(plan.angle):.2f}"
        )
        if plan.margin < LEAST_MARGIN:
            return None, f"{words}: too much for one of {self.friction:.2f}"
        return plan, f"{words}: a margin of {plan.margin:.0%}"

    def _decide(
        self,
        decision: pinch.Decision,
        reading: Reading,
        doubt: Doubt,
        heard: Sighting,
        echo: bool,
        contact: float | None,
    ) -> tuple[Plan | None, str, float]:
        """The pinch to try, the reason, and the object's half-width in m. `contact` is where the pads felt it."""
        geometry, radius = self._pick.geometry, decision.radius
        front = geometry.half_spacing + (geometry.ranger_offset + reading.distance) * math.tan(decision.angle)
        if not echo:
            reason = "both pads touch it, but it gives no echo from here, so a pinch could not be watched"
            return None, reason, min(max(front, heard.radius), radius)
        if radius > heard.radius + SWEEP_DOUBT + 2 * doubt.radius:
            reason = f"it is not round: a radius of {radius * 1e3:.0f} mm would have echoed more widely"
            return None, reason, max(front, heard.half_width)
        if contact is not None and contact < min(decision.contact, FELT_TO) - CONTACT_DOUBT:
            reason = f"it is not round: it presses {contact * 1e3:.0f} mm along the fingers, and might pivot there"
            return None, reason, front
        plan, reason = self.plan(radius, doubt.radius)
        here = margin_at(radius + SURE * doubt.radius, reading.distance, self.friction, geometry)
        within = here.contact <= self._pick.settings.max_contact_ratio * geometry.finger_length
        if plan and within and here.margin >= AMPLE_MARGIN:
            return here, f"{reason}, and {here.margin:.0%} where it is", radius
        return plan, reason, radius

    def _gauge(self, push: PushWatch) -> Steps[tuple[float, Reading]]:
        """Close until there is a real contact. Returns its angle in rad, and the range.

        A contact is real if both switches close together, or if the object has plainly been pushed along.
        """
        angle = yield from self._close(push)
        yield from wait(self._hand, SETTLE_TIME)
        reading = yield from self._move.read(GAUGE_PINGS)
        if push.was_pushed or not self._move.pinching():  # it slid on, for as long as the pads did
            angle = self._hand.seen.positions[SCISSOR]
        return angle, reading

    def _feel(self, reading: Reading) -> Steps[tuple[float | None, float]]:
        """Press gently. Returns where along the fingers that is felt, if it is; and the range in m, if that grew."""
        move, posts = self._move, ContactGauge(self._move)
        yield from move.lean([SCISSOR], self._pick.pinch_limit.squeezing_speed)
        yield from wait(self._hand, PRESSING_TIME)
        after = yield from move.read(FEELING_PINGS, posts.update)
        yield from move.ease([SCISSOR])
        if reading.distance + 2 * reading.noise + WORTH_MOVING / 2 < after.distance < math.inf:
            return None, after.distance
        return posts.contact, reading.distance

    def _close(self, push: PushWatch) -> Steps[float]:
        """Close until both pads touch, or push the object away. Returns the angle in rad, before the sponge gives.

        If the object will not slide to the middle, the base turns to it.
        """
        pick, hand, move = self._pick, self._hand, self._move
        hand.report("close", "closes the fingers until both pads touch")
        moving_at, turned, angle = hand.elapsed, False, math.nan

        def touched() -> bool:
            nonlocal moving_at, turned, angle
            left, right = map(move.closed, pick.body.pads)
            if abs(hand.seen.velocities[SCISSOR]) > MOVING * pick.pinch_limit.closing_speed and not turned:
                moving_at = hand.elapsed
            if turned or (left != right and hand.elapsed - moving_at > STALLED):
                hand.command.twist, turned = (0.0, CENTRING_SPEED * (left - right)), True
            angle = hand.seen.positions[SCISSOR]
            return push.pushed() or (left and right)

        if not (yield from pick.close(touched)):
            if not (yield from wait(hand, CENTRING_TIME if turned else 0.0, touched)):
                failure = pick.missed()
                raise Missed(str(failure), failure.cause) if failure.cause == "lost" else failure
            yield from move.ease([SCISSOR])
        if turned:
            hand.command.twist = (0.0, 0.0)
        return angle
