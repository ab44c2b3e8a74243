"""Brings the open scissors round an object that has been found, without touching its neighbours. Lengths are in m."""

import math

import numpy as np

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.hand import pinch
from gripstack.hand.anatomy import SCISSOR, scissors
from gripstack.hand.gap import CLOSE_RANGE, CLOSE_VIEW, MAY_BE_TWO, WIDE_RANGE, WIDE_VIEW, GapCheck
from gripstack.hand.room import has_room, outline
from gripstack.hand.search import Found
from gripstack.hand.stages import LOOK_ANGLE, PINCH_HEIGHT, Stages
from gripstack.hand.support import SAME_HEIGHT

SLACKS = (0.03, 0.025, 0.015, 0.008)  # m between each open pad and the object: the most for which there is room

CROWDED = "the fingers would shove something that echoes beside it: another object, or a part of this one"
TWO = "its near side sounds as if it had a gap, so it may be two objects that stand too close together to take one"


def approach(pick: Stages, found: Found) -> Steps[float]:
    """Drive until the object is at the stand-off, or touches a finger. Returns the range at which it should be."""
    move, geometry, target = pick.move, pick.geometry, found.target
    if target.half_width > pick.body.max_grasp_radius + SLACKS[1]:
        raise Failure(f"the object is too large to take: it is {2e3 * target.half_width:.0f} mm wide", "too_large")
    face = move.reach_of(target.front) - geometry.ranger_offset  # the reach at which the ranger would meet it
    pick.hand.report("approach", f"the object is {(face - move.reach) * 1e3:.0f} mm from the ranger")
    pick.open_angle = _opening(pick, found)
    if move.height > PINCH_HEIGHT + SAME_HEIGHT:
        yield from move.go(PINCH_HEIGHT)
    if target.half_width > MAY_BE_TWO and _may_sway(pick, found):
        if (yield from GapCheck(pick, target, face).is_two()):
            raise Failure(TWO, "crowded")
        face = move.reach_of(target.front) - geometry.ranger_offset
    if pick.open_angle < geometry.max_angle:
        yield from move.shape({SCISSOR: pick.open_angle}, settle=False)
    face = yield from pick.drive_up(face, pick.settings.stand_off_m)
    return face - move.reach


def _opening(pick: Stages, found: Found) -> float:
    """The scissors' angle in rad that passes the object with the most slack, and clears its neighbours."""
    geometry, target, stand_off = pick.geometry, found.target, pick.settings.stand_off_m
    tangent = pinch.angle_for_range(target.radius, stand_off, geometry)
    contact = pinch.contact_distance(tangent, stand_off, geometry)
    here = complex(*pick.move.spot[:2])
    there = target.front - (stand_off + geometry.ranger_offset) * target.away
    for slack in SLACKS:
        angle = float(np.clip(tangent + math.atan(slack / contact), LOOK_ANGLE, geometry.max_angle))
        if has_room(outline(pick.body, scissors(angle)), here, there, target.away, found.neighbours):
            return angle
    raise Failure(CROWDED, "crowded")


def _may_sway(pick: Stages, found: Found) -> bool:
    """Whether the wide open fingers have room to sweep the object from close by."""
    target, fingers = found.target, outline(pick.body, scissors(pick.geometry.max_angle))
    here = complex(*pick.move.spot[:2])
    for distance, view in ((WIDE_RANGE, WIDE_VIEW), (CLOSE_RANGE, CLOSE_VIEW)):
        back = (distance + pick.geometry.ranger_offset) * target.away
        right, left = (target.beside(side * view) - back for side in (-1, 1))
        if not all(has_room(fingers, *way, target.away, found.neighbours) for way in ((here, right), (right, left))):
            return False
    return True
