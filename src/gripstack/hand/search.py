"""Finds the object, the desk under it and its neighbours, by turning the base and by touch. Lengths are in m."""

import cmath
import math
from typing import NamedTuple

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.core.behaviour.waiting import Condition
from gripstack.hand.anatomy import SIDES
from gripstack.hand.moves import DESK_RANGE, TOO_NEAR_RANGER
from gripstack.hand.sightings import LOST, Ping, Point, Sighting, overlap, sightings
from gripstack.hand.stages import FEELING_RANGE, PINCH_HEIGHT, Stages
from gripstack.hand.sweep import ROUGHLY, listener

FAR_SPEED, NEAR_SPEED = 0.35, 0.28  # rad/s of a sweep
QUICK_TURN = 0.4  # rad/s, between sweeps
IN_VIEW = math.radians(6)  # of turn, from where an object comes into the cone to where it is ahead
LOW_LOOK = DESK_RANGE + 0.035  # m; the lowest that the hand may be over a desk that it has not felt
NEAR_RANGE = 0.13  # m, from which the wide open fingers pass in front of an object
PAST_SIDE = 0.05  # m by which a near sweep goes beyond a side that was heard from afar
ONE_WIDE = 0.085  # m; half the width with which one object that fits in the hand may echo
WIDEST_VIEW = 0.2  # m to each side, of what a near sweep takes in
BESIDE = 0.3  # m to each side, in which a nearer neighbour is in the way of a sweep
DEPTH_VIEW = 0.045  # m behind the object's front, to which a near sweep must hear
LEAST_DRIVE = 0.12  # m over which wheels and ranger can be compared
WHEELS_SHARE = 0.5  # of their difference, that is put down to the wheels: the speed of sound is no better known
MOST_SLIP = 0.05  # a greater difference has another cause
OFF_AIM = 0.12  # m from where it was wanted, beyond which an object is another
UNHEARD = 0.03  # m by which a corner may be nearer than a face that echoed at the cone's edge
DESK_EDGE = 0.12  # m by which the hand passes an echo that was the desk's edge


class Missed(Failure):
    """The object was not where it had seemed to be. Nothing is held, and it is worth another search."""


class Found(NamedTuple):
    """The object that is wanted, and the others."""

    target: Sighting
    neighbours: list[Sighting]


class Search:
    """The search of one pick. It looks for the object that is nearest to the direction `bearing_deg`."""

    def __init__(self, pick: Stages) -> None:
        self._pick, self._move, self._hand = pick, pick.move, pick.hand
        self._start, self._bearing = pick.move.axle, math.radians(pick.settings.bearing_deg)
        self._wanted = cmath.rect(1, pick.hand.seen.odometry.yaw + self._bearing)
        self._half = math.radians(pick.settings.search_deg) + IN_VIEW
        self._aim: Point | None = None  # where the object seemed to be, in the last try
        self._feeling_range = FEELING_RANGE
        self._wary = 0.0  # m that it keeps further back, after it has touched something

    @property
    def first_heading(self) -> float:
        """The heading in rad at which the first sweep begins."""
        return self._bearing - math.copysign(self._half, self._bearing)

    def find(self) -> Steps[Found]:
        """Look from afar, feel for the desk, and look again from nearby. Ends facing the object, ready to pinch."""
        move = self._move
        self._hand.report("search", "turns the base to hear what stands on the desk")
        far = yield from self._look()
        side = far.target.aside(self._wanted_at(far.target))
        self._aim = aim = far.target.beside(min(max(side, -far.target.half_width), far.target.half_width))
        several = far.target.half_width > ONE_WIDE or (any(far.target.cut) and far.target.half_width > PAST_SIDE)
        nearby = [each for each in far.neighbours if abs(far.target.aside(each.front)) - each.radius < BESIDE]
        lead = max(abs(far.target.front - move.axle) - abs(each.front - move.axle) for each in (far.target, *nearby))
        lead += min(far.target.doubt, UNHEARD) + self._wary

        yield from move.turn(
            move.heading_to(aim if several else far.target.front),
            speed=QUICK_TURN,
            within=ROUGHLY,
        )
        front = move.reach_of(far.target.front)
        if self._hand.desk is None:
            yield from self._find_desk(front - lead, far)
        distance = NEAR_RANGE + lead
        horizon = distance + DEPTH_VIEW * (2.5 if several else 1)
        height = max(PINCH_HEIGHT, self._pick.height_to_hear(horizon))
        self._hand.report("search", "turns the base to find both sides of the object")
        ahead = front - self._pick.geometry.ranger_offset - distance - move.reach
        yield from self._pick.open_at(height, ahead)
        yield from move.drive(front - self._pick.geometry.ranger_offset - distance, until=self._bumped, within=0.004)
        return (yield from self._look_closely(far, aim, horizon))

    def out_of_view(self, known: list[Sighting], target: Sighting) -> list[Sighting]:
        """Those of the objects known from before that this search could not have heard: aside, or behind its target."""
        behind = abs(target.front - self._start) + DEPTH_VIEW
        others = (each for each in known if not overlap(target, each))
        return [
            each for each in others if self._off_bearing(each) > self._half or abs(each.front - self._start) > behind
        ]

    def _look(self) -> Steps[Found]:
        """Sweep from above the highest likely desk; and if that shows nothing near enough, from lower down."""
        move, pick = self._move, self._pick
        heading = self._bearing if self._aim is None else move.heading_to(self._aim)
        heard: list[Sighting] = []
        for height in (None, LOW_LOOK if self._hand.desk is None else 2 * PINCH_HEIGHT):
            if height:
                yield from move.go(height)
            pings: list[Ping] = []
            yield from self._sweep(heading - self._half, heading + self._half, FAR_SPEED, pings)
            if sum(ping.distance < 0 for ping in pings) > len(pings) / 2:
                raise Failure(TOO_NEAR_RANGER)
            latest = sightings(pings, move.axle, pick.body.half_cone, pick.horizon(move.height))
            heard = latest + [each for each in heard if not any(overlap(each, other) for other in latest)]
            if min(map(self._off_bearing, heard), default=math.inf) < self._half - IN_VIEW:
                break
        target = min(heard, key=self._off_bearing, default=None)
        if target is None or self._off_bearing(target) > self._half:
            yield from move.turn(0.0, until=self._bumped)
            raise Failure(
                f"there is nothing in front of the hand that echoes, within {pick.farthest * 1e3:.0f} mm of the "
                f"ranger and {pick.settings.search_deg:g}° of turn. A low object, or a slanted face, gives no echo",
                "nothing_heard",
            )
        return Found(target, [each for each in heard if each is not target])

    def _find_desk(self, front: float, far: Found) -> Steps[None]:
        """Feel for the desk before the reach `front`, on the side that has fewer neighbours."""
        move, pick = self._move, self._pick
        nearest = min(far.neighbours, key=lambda each: abs(each.front - far.target.front), default=None)
        side = SIDES[nearest is not None and far.target.aside(nearest.front) > 0]
        if (yield from pick.find_desk(front, side, self._feeling_range)):
            return
        if (yield from move.measure(pings=5)) < FEELING_RANGE + DEPTH_VIEW:  # it stands at the desk's very edge
            self._feeling_range = pick.geometry.finger_length + 0.01
        else:
            yield from move.drive(move.reach + DESK_EDGE, speed=0.1, until=self._bumped)
        raise Missed(pick.no_desk(), "no_desk")

    def _look_closely(self, far: Found, aim: Point, horizon: float) -> Steps[Found]:
        """Sweep to each side of `aim`: over all that was heard there from afar, and on until nothing echoes."""
        move, lever = self._move, abs(aim - self._move.axle)
        middle, pings = move.heading_to(aim), list[Ping]()
        for side in (1, -1):
            beside = side * (
                move.heading_to(far.target.beside(side * (far.target.half_width + far.target.doubt))) - middle
            )
            least = middle + side * (min(beside * lever, WIDEST_VIEW) + PAST_SIDE) / lever
            most = middle + side * (WIDEST_VIEW + 3 * PAST_SIDE) / lever
            yield from move.turn(most, speed=NEAR_SPEED, until=self._passed(least, side, horizon, pings))
        heard = sightings(pings, move.axle, self._pick.body.half_cone, horizon)
        likely = far.target._replace(half_width=far.target.half_width + far.target.doubt)
        same = (
            each for each in heard if abs(likely.aside(each.front)) < likely.half_width + each.half_width + PAST_SIDE
        )
        target = min(same, key=lambda each: abs(each.aside(aim)) - each.half_width, default=None)
        if target is None or abs(target.aside(aim)) - target.half_width > OFF_AIM + far.target.doubt:
            raise Missed("the ranger lost the object during the approach: it is low, or has a slanted face", "lost")
        if any(target.cut):
            raise Failure("the object is too large to take, or is several in a row: it has no side", "too_large")
        self._aim = target.front
        yield from move.turn(move.heading_to(target.front), speed=QUICK_TURN, until=self._bumped, within=ROUGHLY / 3)
        self._note_slip(far, target)
        beyond = [each for each in far.neighbours if not any(overlap(each, other) for other in heard)]
        return Found(target, [each for each in heard if each is not target] + beyond)

    def _note_slip(self, far: Found, near: Sighting) -> None:
        """An object that seems further away once the base has driven up to it shows that the wheels have slipped."""
        driven = abs(self._move.axle - self._start)
        same = abs(far.target.half_width - near.half_width) < PAST_SIDE and not far.target.doubt
        if same and driven > LEAST_DRIVE and self._hand.status.values["searches"] == 1:
            excess = (abs(near.front - self._start) - abs(far.target.front - self._start)) / driven
            self._hand.slip = min(max(WHEELS_SHARE * excess, 0.0), MOST_SLIP)

    def _passed(self, least: float, side: int, horizon: float, pings: list[Ping]) -> Condition:
        """A condition for a turn to the left (`side` 1) or right: it is past the heading `least`, and hears nothing."""
        listen = listener(self._pick, pings, self._bumped)

        def passed() -> bool:
            listen()
            quiet = len(pings) >= LOST and not any(ping.distance < horizon for ping in pings[-LOST:])
            return quiet and side * (self._move.heading - least) > 0

        return passed

    def _sweep(self, right: float, left: float, speed: float, pings: list[Ping]) -> Steps[None]:
        """Turn to the nearer of two headings, and then to the other. Appends the pings on the way between them."""
        move = self._move
        first, last = sorted((right, left), key=lambda heading: abs(heading - move.heading))
        yield from move.turn(first, speed=QUICK_TURN, until=self._bumped, within=ROUGHLY)
        yield from move.turn(last, speed=speed, until=listener(self._pick, pings, self._bumped), within=ROUGHLY)

    def _wanted_at(self, sighting: Sighting) -> Point:
        """The point in the wanted direction that is as far away as this."""
        return self._start + self._wanted * abs(sighting.front - self._start)

    def _off_bearing(self, sighting: Sighting) -> float:
        """The angle in rad from the wanted direction to the nearer side of this; negative if it is within it."""
        distance, angle = cmath.polar((sighting.front - self._start) / self._wanted)
        return abs(angle) - sighting.half_width / distance

    def _bumped(self) -> bool:
        """A condition for a move that is never true, but fails the run if the hand touches something."""
        if self._move.touching():
            self._wary += UNHEARD
            raise Missed("the hand touched something that it had not heard", "touched")
        return False
