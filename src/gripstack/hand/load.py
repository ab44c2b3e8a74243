"""What the hand holds, read from one observation and the range. So a restart loses nothing."""

import math
from dataclasses import dataclass
from typing import Literal

from gripstack.core.behaviour.exchange import Observation
from gripstack.hand.anatomy import F_JOINTS, FINGERS, SCISSOR, U_JOINTS, Anatomy

TOUCH = 1.0  # N on a force sensor; an A201 resolves half of that
LIGHT_TOUCH = 0.1  # N; an FSR406 reads nothing at all below 0.2 N
POST_TOUCH = 2.5  # N on a pad's two A201s, well over their noise
PRESSING = 2.0  # times a drive's friction; a joint at rest hunts within once that
AT_REST = 0.02  # rad/s
IN_SHAPE = 0.02  # rad from a pose, within which a finger joint counts as in it
UPRIGHT, LEVEL = math.radians(60), math.radians(25)  # of a U-link in the scissors, and in the palm
HANGING, CURLED, FOLDED = map(math.radians, (60, 112, 172))  # slopes of an F-link, down from level

Shape = Literal["scissors", "palm", "pincers", "scoop", "other"]


@dataclass(frozen=True)
class Load:
    """What the sensors say of the hand's load. `felt` and `unknown` are phrases, or "" where they do not apply."""

    shape: Shape = "other"
    felt: str = ""  # what shows that something is on or in the hand
    unknown: str = ""  # what is missing, without which the hand cannot tell that it is empty
    gripped: bool = False  # it is between the fingers, and may fall if they open
    near: bool = False  # the ranger hears something within the fingers' length
    distance: float = math.nan  # m: the range, or NaN from a silent ranger

    @property
    def loaded(self) -> bool:
        """Whether the hand holds something, or may: an unknown load counts."""
        return bool(self.felt or self.unknown)


def read_load(body: Anatomy, seen: Observation, distance: float) -> Load:
    """Work out the load from the switches, the force sensors, the range in m, and the fingers' angles and efforts."""
    missing = [name for name in FINGERS if not math.isfinite(seen.positions.get(name, math.nan))]
    if missing:
        return Load(unknown=f"there is no position for {', '.join(missing)}", gripped=True)
    shape = _shape(seen)
    if missing := [name for name in body.sensors if name not in seen.forces and name not in seen.switches]:
        return Load(shape, unknown=f"there is no reading of {missing[0]}", gripped=True)

    near = distance < body.geometry.finger_length - body.geometry.ranger_offset
    sides = [_touches(body, seen, side, shape) for side in range(2)]
    pressing = _pressing(body, seen, shape)
    felt = sides[0] or sides[1] or pressing
    if shape == "palm":  # a light load is only heard
        felt = felt or ("the ranger hears something on the palm" if near else "")
        return Load(shape, felt, "the ranger is silent" if math.isnan(distance) else "", near=near, distance=distance)
    between = all(sides) if shape == "scissors" else any(sides)  # what lies on the F-links may be felt by only one
    return Load(shape, felt, gripped=bool(between or pressing), near=near, distance=distance)


def palm_is_flat(seen: Observation) -> bool:
    """Whether the fingers are as in the home pose."""
    return all(abs(seen.positions[name]) < IN_SHAPE for name in FINGERS)


def slopes(seen: Observation) -> list[float]:
    """How far each F-link is turned down from level, in rad. Past a right angle it is curled inward."""
    return [-seen.positions[u_link] - seen.positions[f_link] for u_link, f_link in zip(U_JOINTS, F_JOINTS, strict=True)]


def _shape(seen: Observation) -> Shape:
    u_links, f_slopes = [seen.positions[name] for name in U_JOINTS], slopes(seen)
    if min(u_links) > UPRIGHT:
        return "scissors"
    if max(map(abs, u_links)) < LEVEL and max(f_slopes) < LEVEL:
        return "palm"
    if max(u_links) < LEVEL and min(f_slopes) > HANGING and max(f_slopes) < FOLDED:
        return "scoop" if min(f_slopes) > CURLED else "pincers"
    return "other"


def _touches(body: Anatomy, seen: Observation, side: int, shape: Shape) -> str:
    """Name, in a phrase, the first of one finger's sensors that feels something; or give "" if none does."""
    for name in body.finger_switches[side]:
        if seen.switches[name]:
            return f"{name} is closed"
    on_back = LIGHT_TOUCH if shape in ("pincers", "scoop") else TOUCH
    for names, least in (
        (body.backs[side], on_back),
        (body.finger_fronts[side], TOUCH),
        (body.posts[side], POST_TOUCH),
    ):
        if sum(seen.forces[name] for name in names) > least:
            return f"{max(names, key=seen.forces.__getitem__)} is pressed"
    return ""


def presses(body: Anatomy, seen: Observation, joint: str) -> bool:
    """Whether a joint stands still while its motor closes it."""
    closes = seen.efforts.get(joint, 0.0) < -PRESSING * body.friction_torque[joint]
    return closes and abs(seen.velocities[joint]) < AT_REST


def _pressing(body: Anatomy, seen: Observation, shape: Shape) -> str:
    """Name, in a phrase, a joint that presses on something. This shows a grip even if the touch sensors are dead."""
    closing = {"scissors": (SCISSOR,), "pincers": F_JOINTS, "scoop": F_JOINTS}.get(shape, ())
    return next((f"{name} presses on something" for name in closing if presses(body, seen, name)), "")
