"""Eqs. 1 to 18 of "The Development of a Soft Robot Hand with Pin-Array Structure", in SI units.

A pin is a cantilever that the membrane presses towards the hand's axis, and that the object props up.
`suction` is the paper's p0 − pi, so it is positive in a vacuum. Arguments may be numpy arrays.
"""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

Form = Literal["corrected", "published"]  # the published Eq. 4 leaves out the shear force at the pin's base
Number = Any  # a float, or an array of them
STROKE = 2 / 3  # of its length, by which a pin can slide in; assumed


@dataclass(frozen=True)
class PinHand:
    """A ring of pins in a membrane. The defaults are the 12-pin prototype's (Tables 2 and 3)."""

    pins: int = 12  # N
    length: Number = 0.030  # l
    radius: Number = 0.0125  # r, the membrane's
    pin_radius: float = 0.0015  # r_p
    stiffness: Number = 3.4e-5  # EI in N·m²; not published: that of a close-wound coil of its size
    spring: float = 20.0  # k in N/m; assumed, since Eq. 18 rejects the spring of Table 3


def line_load(hand: PinHand, suction: Number) -> Number:
    """Eq. 1: q, the membrane's load on each metre of a pin."""
    return suction * math.tau * hand.radius / hand.pins


def base_reaction(hand: PinHand, suction: Number, force: Number, contact: Number) -> tuple[Number, Number]:
    """Eqs. 2 and 3: F_b and M_b, when the object pushes back with `force` at y0 = `contact` from the base."""
    load = line_load(hand, suction)
    return force - load * hand.length, force * contact - load * hand.length**2 / 2


def deflection(
    hand: PinHand, suction: Number, force: Number, contact: Number, along: Number, form: Form = "corrected"
) -> Number:
    """Eq. 7: ω, how far the pin has bent towards the axis at y = `along` from its base."""
    bent = line_load(hand, suction) * _bent_by_load(hand.length, along, form)
    return (bent - force * _bent_by_force(contact, along, form)) / hand.stiffness


def gap_to(hand: PinHand, object_radius: Number, offset: Number = 0.0) -> Number:
    """Eq. 8: δ, how far a pin must bend to touch an object of radius R_o that lies x_o = `offset` towards it."""
    return hand.radius - offset - object_radius


def pin_force(hand: PinHand, suction: Number, gap: Number, contact: Number, form: Form = "corrected") -> Number:
    """Eq. 9: F_o, one pin's force on the object. It is negative if the pin does not reach the object."""
    bent = line_load(hand, suction) * _bent_by_load(hand.length, contact, form)
    return (bent - hand.stiffness * gap) / _bent_by_force(contact, contact, form)


def least_suction(hand: PinHand, gap: Number, contact: Number, form: Form = "corrected", force: Number = 0.0) -> Number:
    """Eq. 10: the suction at which a pin just touches the object, or presses on it with `force`."""
    resisted = hand.stiffness * gap + force * _bent_by_force(contact, contact, form)
    return resisted / (line_load(hand, 1.0) * _bent_by_load(hand.length, contact, form))


def force_per_radius(hand: PinHand, suction: Number, contact: Number, form: Form = "corrected") -> Number:
    """Eq. 11: ∂F_o/∂r. The published form is as printed, without the term −π Δp y0 / 6N of the published Eq. 9."""
    if form == "published":
        return suction * math.pi * hand.length**2 / (hand.pins * contact) - 2 * hand.stiffness / contact**3
    bent = suction * math.tau / hand.pins * _bent_by_load(hand.length, contact, form)
    return (bent - hand.stiffness) / _bent_by_force(contact, contact, form)


def round_pin_stiffness(modulus: Number, pin_radius: Number) -> Number:
    """EI of a solid round pin, which turns Eq. 9 into Eq. 12. I is π r_p⁴ / 4, where the paper's text has / 16."""
    return modulus * math.pi * pin_radius**4 / 4


def critical_load(hand: PinHand, slide: Number) -> Number:
    """Eqs. 13 and 15: F_cr, the push along a pin that buckles it once it has slid in by Δx = `slide`."""
    return math.pi**2 * hand.stiffness / (4 * (hand.length - slide) ** 2)


def spring_load(hand: PinHand, slide: Number) -> Number:
    """Eq. 14: F_V, the spring's push along the pin."""
    return hand.spring * slide


def stiffest_spring(hand: PinHand) -> Number:
    """Eqs. 16 to 18: the k below which the pin never buckles. It is nearest to buckling at Δx = l / 3."""
    return 27 * math.pi**2 * hand.stiffness / (16 * hand.length**3)


def _bent_by_load(length: Number, along: Number, form: Form) -> Number:
    """EI ω for a line load of 1 N/m."""
    shear = 4 * length * along if form == "corrected" else 2 * along**2
    return along**2 * (6 * length**2 - shear + along**2) / 24


def _bent_by_force(contact: Number, along: Number, form: Form) -> Number:
    """EI ω for a force of 1 N at `contact`."""
    near, far = np.minimum(along, contact), np.maximum(along, contact)
    if form == "corrected":
        return near**2 * (3 * far - near) / 6
    return contact * near * (2 * along - near) / 2
