"""Makes objects out of the pings of a sweep, in which the base turns on the spot. Points are in `odom`, in m.

An object echoes for as long as it is in the ranger's cone, so its sides are where the cone's edges were when the echo
came and went. Only surfaces that face the ranger echo: the object may be wider than what was heard of it.
"""

import cmath
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gripstack.hand.echoes import LEAST_PINGS

Point = complex  # x + iy

STEP = 0.03  # m; the most by which the range of one object changes from one ping to the next
LOST = 3  # pings in a row that may miss an object
HEARD_SHARE = 0.55  # of a cylinder's width, that echoes at the least: sound glances off the rest
SAME_OBJECT = 0.05  # m by which two sightings of one object may differ
THIN, THICK = 0.015, 0.16  # m; the radii of the thinnest and the thickest objects


class Ping(NamedTuple):
    """A range, with where the ranger was and the yaw in rad at which it pointed."""

    origin: Point
    yaw: float
    distance: float

    def point(self, off_axis: float = 0.0) -> Point:
        """Where the echo came from, if that was `off_axis` rad to the left in the cone."""
        return self.origin + cmath.rect(self.distance, self.yaw + off_axis)


class Sighting(NamedTuple):
    """What echoed of one object, or of several that stand side by side.

    `front` is the middle of its near side, and `away` the unit direction from the ranger to that. A side is `cut` if
    the sweep ended before the echo did.
    """

    front: Point
    away: Point
    half_width: float
    cut: tuple[bool, bool] = (False, False)  # on the right, and on the left
    doubt: float = 0.0  # by which it may be to either side, if it echoed in only a part of the cone

    @property
    def radius(self) -> float:
        """The radius of the largest cylinder that could have echoed so."""
        return min(max(self.half_width / HEARD_SHARE, THIN), THICK)

    @property
    def centre(self) -> Point:
        """The middle of that cylinder."""
        return self.front + self.radius * self.away

    def beside(self, left: float) -> Point:
        """The point that is `left` m to the left of `front`."""
        return self.front + 1j * left * self.away

    def aside(self, point: Point) -> float:
        """How far a point is to the left of `front`."""
        return ((point - self.front) / self.away).imag


def sightings(pings: Iterable[Ping], axle: Point, half_cone: float, horizon: float) -> list[Sighting]:
    """The objects within `horizon` of the ranger, from right to left. The base turned about `axle`."""
    ordered = sorted(pings, key=lambda ping: ping.yaw)
    runs: list[list[int]] = []
    for index, ping in enumerate(ordered):
        if not 0 < ping.distance < horizon:
            continue
        for run in runs:
            latest = statistics.median_low(ordered[each].distance for each in run[-3:])
            if index - run[-1] <= LOST + 1 and abs(ping.distance - latest) < STEP:
                run.append(index)
                break
        else:
            runs.append([index])
    runs = [run for run in runs if len(run) >= LEAST_PINGS]
    return [_sighting(ordered, run, runs, axle, half_cone) for run in runs]


def _sighting(pings: Sequence[Ping], run: list[int], runs: list[list[int]], axle: Point, half_cone: float) -> Sighting:
    first, last = pings[run[0]], pings[run[-1]]
    middle = cmath.rect(1, (first.yaw + last.yaw) / 2)
    right = cmath.phase((first.point(half_cone) - axle) / middle)
    left = cmath.phase((last.point(-half_cone) - axle) / middle)
    cut = (run[0] < LEAST_PINGS - 1, run[-1] > len(pings) - LEAST_PINGS)

    def hidden(end: int) -> bool:
        """Whether a nearer echo takes over at that end."""
        others = (each for other in runs if other is not run for each in other if abs(each - end) <= LOST)
        return any(pings[each].distance < pings[end].distance for each in others)

    reaches = [abs(pings[each].point() - axle) for each in run]
    distance = min(statistics.median(reaches[start : start + 5]) for start in range(max(len(run) - 4, 1)))
    open_right, open_left = cut[0] or hidden(run[0]), cut[1] or hidden(run[-1])
    if open_right and not open_left:
        right = min(right, left - 2 * THIN / distance)
    elif open_left and not open_right:
        left = max(left, right + 2 * THIN / distance)
    away = middle * cmath.rect(1, (left + right) / 2)
    half_width = (left - right) / 2 * distance
    return Sighting(axle + distance * away, away, max(half_width, 0.0), cut, max(-half_width, 0.0))


def overlap(one: Sighting, other: Sighting) -> bool:
    """Whether two sightings from different places are of one object."""
    offset = (other.front - one.front) / one.away
    return abs(offset.real) < SAME_OBJECT and abs(offset.imag) < one.half_width + other.half_width + SAME_OBJECT
