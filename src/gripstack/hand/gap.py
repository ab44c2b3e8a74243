"""Tells two objects that stand close together from one wide one. Lengths are in m.

From afar they sound alike, since the cone is wider than their gap. But one object either bulges or is flat. Two do not
bulge, and from very near they are not flat either.
"""

import math
import statistics
from collections.abc import Sequence

import numpy as np

from gripstack.core.behaviour.base import Steps
from gripstack.core.behaviour.waiting import Condition
from gripstack.core.model.robot_model import Array
from gripstack.hand.echoes import STRAY
from gripstack.hand.sightings import Ping, Sighting
from gripstack.hand.stages import APPROACH_SPEED, OVERSHOT, Stages
from gripstack.hand.sweep import ROUGHLY, listener

MAY_BE_TWO = 0.038  # half the width that two thin objects echo with, if they stand close together
WIDE_RANGE, WIDE_VIEW = 0.1, 0.06  # from where the open fingers pass before both, and how far to each side
CLOSE_RANGE, CLOSE_VIEW = 0.055, 0.028  # the same for a look from between the fingers
AIM_DOUBT = 0.012
QUICK, SLOW, SLOWEST = 0.11, 0.05, 0.03  # rad/s
ROUND = 0.0055  # of bulge; the largest cylinder that fits in the hand has 8 mm
HOLLOW = -0.002  # of bulge, under which it is not even flat
UNEVEN, UNEVEN_PINGS = 0.0085, 8  # by which means of so many pings differ along what is not flat
LOST_DEPTH = 0.03  # behind the face, that several lost echoes count as


class GapCheck:
    """Sweeps one object that the hand faces. `face` is the reach at which the ranger would meet it."""

    def __init__(self, pick: Stages, target: Sighting, face: float) -> None:
        self._pick, self._move, self._face = pick, pick.move, face
        self._heading, self._lever = pick.move.heading, abs(target.front - pick.move.axle)
        geometry, room = pick.geometry, target.half_width + CLOSE_VIEW + AIM_DOUBT
        fits_at = (room - geometry.half_spacing) / math.tan(geometry.max_angle) - geometry.ranger_offset
        self._close_range = min(max(CLOSE_RANGE, fits_at), WIDE_RANGE)  # or the pads would push a wide box about

    def is_two(self) -> Steps[bool]:
        """Whether it is two objects. Each further sweep is made only if it still may be. Ends facing it."""
        wide = yield from self._sweep(WIDE_RANGE, WIDE_VIEW, QUICK)
        if _bulge(wide) > ROUND:
            return False
        sides, depths = (yield from self._sweep(self._close_range, CLOSE_VIEW, SLOWEST)).T
        slanted = depths - np.polyfit(wide[:, 0], wide[:, 1], 1)[0] * sides
        levels = np.convolve(slanted, np.full(UNEVEN_PINGS, 1 / UNEVEN_PINGS), "valid")
        flat = np.ptp(levels) < UNEVEN and levels.mean() < wide[:, 1].mean() + UNEVEN
        if flat and _bulge(wide) > HOLLOW:
            return False
        again = yield from self._sweep(WIDE_RANGE, WIDE_VIEW, SLOW)
        return _bulge(np.concatenate([wide, again])) < (HOLLOW if flat else ROUND)

    def _sweep(self, distance: float, view: float, speed: float) -> Steps[Array]:
        """Sweep `view` to each side at a range. Returns a row for each ping: how far aside, and behind the face."""
        move, half, pings = self._move, view / self._lever, list[Ping]()
        yield from move.drive(self._face - distance, speed=APPROACH_SPEED, until=move.pinching, within=OVERSHOT)
        distance = self._face - move.reach
        yield from move.turn(self._heading - half, until=self._pressed(-1), within=ROUGHLY / 3)
        listen = listener(self._pick, pings, self._pressed(1))
        yield from move.turn(self._heading + half, speed=speed, until=listen, within=ROUGHLY / 3)
        yield from move.turn(self._heading, within=ROUGHLY / 3)
        self._face = move.reach + distance  # a turn begins a new line
        if len(pings) < UNEVEN_PINGS:  # a pad met it at once
            return np.column_stack([np.linspace(-view, view, UNEVEN_PINGS), np.zeros(UNEVEN_PINGS)])
        yaws = np.array([ping.yaw for ping in pings])
        depths = _steady([min(max(ping.distance, 0.0) - distance, LOST_DEPTH) for ping in pings])
        return np.column_stack([(yaws - yaws.mean()) * self._lever, depths])

    def _pressed(self, side: int) -> Condition:
        """A condition for a turn to the left (`side` 1) or right: the trailing pad has come up against the object."""
        return lambda: self._move.closed(self._pick.body.pads[side > 0])


def _bulge(profile: Array) -> float:
    """By how much a sweep's ranges are longer at its ends than at its middle."""
    return float(np.polyfit(profile[:, 0], profile[:, 1], 2)[0]) * WIDE_VIEW**2


def _steady(depths: Sequence[float]) -> list[float]:
    """Each ghost, and each lone lost echo, is replaced by the median of its neighbours."""
    usual = [statistics.median(depths[max(index - 2, 0) : index + 3]) for index in range(len(depths))]
    return [depth if abs(depth - near) < STRAY else near for depth, near in zip(depths, usual, strict=True)]
