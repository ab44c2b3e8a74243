"""Where along the fingers to pinch a cylinder, and how far its measurements can be trusted."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gripstack.hand import pinch
from gripstack.hand.echoes import Reading

RANGE_MARGIN = 0.010  # m beyond the ranger's least range, so that it sees an object slip towards it
STEP = 0.0005  # m along the finger, between the contacts that are tried
ANGLE_DOUBT = math.radians(0.8)  # one sigma, of the pads behind the gears' play and their own sponge
RANGE_SCALE_DOUBT = 0.02  # one sigma: sound is 0.18% faster for each kelvin


@dataclass(frozen=True)
class Plan:
    """One way to pinch: the range `stand_off` in m, the fingers' `angle` φ in rad, and the `contact` l1 in m.

    `margin` is the lesser of 1 − l1 / b_f (Eq. 6) and 1 − tan φ / μ (Eq. 12).
    """

    stand_off: float
    angle: float
    contact: float
    margin: float


def best_pinch(radius: float, friction: float, max_ratio: float, geometry: pinch.Geometry = pinch.JINZU) -> Plan | None:
    """The pinch with the most margin, which may be negative. None if the fingers or the ranger allow none at all.

    Further out, the fingers are more nearly parallel and need less friction, but the object is nearer to their tips.
    """
    contacts = np.arange(max_ratio * geometry.finger_length, geometry.half_spacing, -STEP)
    angles = pinch.angle_for_contact(radius, contacts, geometry)  # Eq. 13
    centres = (contacts + geometry.half_spacing * np.sin(angles)) / np.cos(angles)  # Eq. 5
    stand_offs = centres - radius - geometry.ranger_offset
    possible = (angles >= geometry.min_angle) & (angles <= geometry.max_angle)
    possible &= stand_offs >= geometry.min_range + RANGE_MARGIN
    if not possible.any():
        return None
    margins = _margin(contacts, angles, friction, geometry)
    best = int(np.where(possible, margins, -np.inf).argmax())
    return Plan(*(float(values[best]) for values in (stand_offs, angles, contacts, margins)))


def margin_at(radius: float, stand_off: float, friction: float, geometry: pinch.Geometry = pinch.JINZU) -> Plan:
    """The pinch at a given range in m, whatever its margin."""
    angle = pinch.angle_for_range(radius, stand_off, geometry)
    contact = pinch.contact_distance(angle, stand_off, geometry)
    return Plan(stand_off, angle, contact, float(_margin(contact, angle, friction, geometry)))


def _margin(contact: ArrayLike, angle: ArrayLike, friction: float, geometry: pinch.Geometry) -> pinch.Floats:
    ratio = np.divide(contact, geometry.finger_length)
    return 1 - np.maximum(ratio, pinch.min_friction(angle) / max(friction, 1e-3))


class Doubt(NamedTuple):
    """The standard deviations of the radius in m (Eq. 4), of l1 / b_f (Eq. 6) and of the least friction (Eq. 12)."""

    radius: float
    contact_ratio: float
    min_friction: float


def doubt_of(angle: float, reading: Reading, geometry: pinch.Geometry = pinch.JINZU) -> Doubt:
    """What the doubts about the fingers' angle and the range come to, each taken through the equations."""
    angles = angle + np.array([0.0, ANGLE_DOUBT, 0.0])
    ranges = reading.distance + np.array([0.0, 0.0, math.hypot(reading.doubt, RANGE_SCALE_DOUBT * reading.distance)])
    ratios = pinch.contact_distance(angles, ranges, geometry) / geometry.finger_length
    results = (pinch.radius(angles, ranges, geometry), ratios, pinch.min_friction(angles))
    return Doubt(*(math.hypot(by_angle - value, by_range - value) for value, by_angle, by_range in results))
