"""Whether the fingers have room beside an object's neighbours, seen from above. Points are x + iy, in m."""

import cmath
from collections.abc import Sequence

import numpy as np

from gripstack.core.behaviour.glide import Pose
from gripstack.hand.anatomy import SIDES, Anatomy
from gripstack.hand.sightings import Point, Sighting

MARGIN = 0.012  # m between a finger and a neighbour, beyond what is allowed for its unheard sides
STEP = 0.01  # m between the places that are checked along a way


def outline(body: Anatomy, pose: Pose) -> list[Point]:
    """Points along the outer faces of both F-links, relative to the frame `hand`."""
    points = []
    for side in SIDES:
        root, tip = (complex(*body.locate(f"{side}_front_{number}", pose)[:2]) for number in (3, 4))
        # Those sensors are a quarter of the finger's length from its ends.
        points += [root + share * (tip - root) for share in np.linspace(-0.5, 1.5, 9).tolist()]
    return points


def has_room(fingers: Sequence[Point], start: Point, end: Point, ahead: Point, others: Sequence[Sighting]) -> bool:
    """Whether an outline clears the others as the hand goes from `start` to `end` in `odom`, pointing `ahead`."""
    way = np.linspace(start, end, 2 + int(abs(end - start) / STEP))
    points = way[:, None] + np.array(fingers) * cmath.rect(1, cmath.phase(ahead))
    return all(_distance(points, other) > MARGIN for other in others)


def _distance(points: np.ndarray, other: Sighting) -> float:
    """The least distance to a neighbour: the largest cylinder that it may be, or a flat face as wide as its echo."""
    seen = (points - other.front) / other.away
    to_face = np.hypot(seen.real, np.maximum(np.abs(seen.imag) - other.half_width, 0.0))
    return float(np.minimum(np.abs(points - other.centre) - other.radius, to_face).min())
