"""Where a pinched or grasped object is in the hand, and what room it takes. Points are x + iy, in m."""

import cmath
import math
from typing import NamedTuple

from gripstack.hand import pinch
from gripstack.hand.anatomy import SCISSOR
from gripstack.hand.holder import Holder
from gripstack.hand.room import outline
from gripstack.hand.sightings import Point

RIM_POINTS = 24
LOW_ARM, ARM_HALF_WIDTH = 0.45, 0.03  # m behind the hand that the forearm and the elbow hang low, and to each side


class Held(NamedTuple):
    """An object's middle is `ahead` of the frame `hand`, and it reaches `radius` from there."""

    ahead: float
    radius: float


def held(hand: Holder) -> Held:
    """The object in the hand, taken for round. The pick measured it better than fingers that have sunk in can."""
    geometry = hand.body.geometry
    if hand.load.shape != "scissors":
        ahead = hand.spot.ahead if hand.spot and hand.spot.ahead else geometry.finger_length / 2
        return Held(ahead, hand.body.half_gap(hand.seen.positions))
    distance = hand.range if 0 < hand.range < geometry.finger_length else geometry.min_range
    radius = hand.spot.radius if hand.spot else 0.0
    radius = radius or max(0.0, float(pinch.radius(hand.seen.positions[SCISSOR], distance, geometry)))
    return Held(geometry.ranger_offset + distance + radius, radius)


def rim(shape: Held) -> list[Point]:
    """The object's middle and its outline, relative to the frame `hand`."""
    turns = (math.tau * step / RIM_POINTS for step in range(RIM_POINTS))
    return [complex(shape.ahead), *(shape.ahead + cmath.rect(shape.radius, turn) for turn in turns)]


def footprint(hand: Holder, opened: float = 0.0) -> list[Point]:
    """The outline of the object, the fingers and the low part of the arm, with the scissors `opened` by so many rad."""
    points, pose = rim(held(hand)), dict(hand.seen.positions)
    if hand.load.shape == "scissors":
        pose[SCISSOR] += opened
        behind = [LOW_ARM * step / RIM_POINTS for step in range(RIM_POINTS + 1)]
        points += [complex(-back, side * ARM_HALF_WIDTH) for back in behind for side in (1, -1)]
    return [*points, *outline(hand.body, pose)]
