"""Wheel slip, from the base's moves that a ranger or a gyroscope measured as well as the encoders."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gripstack.core.config.description import Description
from gripstack.core.model.robot_model import Array
from gripstack.fit.echoes import pings_in
from gripstack.fit.estimates import BASE, Estimate, Interval, hold_out
from gripstack.fit.moves import DRIVE, TURN, Move, felt_turn, turning_axes

SLIP = "wheel_slip"
LEAST_MOVES = 6
AHEAD = math.cos(math.radians(10))  # within which a ranger looks along the base's way
GYRO_TOLERANCE = 0.03  # of its scale, by the MPU6050's data sheet
SQUARENESS = 0.01  # the share by which a target that is a little askew shortens the ranger's travel


@dataclass(frozen=True)
class Gauge:
    """A sensor's travel as a `share` of the wheels'. `held_out` has a row of those two for each move not fitted.

    The wheels' travel is by the URDF's sizes, as a world's slip is. The odometry has `scale` times that.
    """

    share: float
    error: float
    held_out: Array
    scale: float


def gauges(rig: Description, moves: Sequence[Move]) -> dict[str, Gauge]:
    """For `DRIVE` and `TURN`, if a sensor measured enough of them."""
    found: dict[str, Gauge] = {}
    if (base := rig.file.base) is None:
        return found
    radii = (base.left_scale + base.right_scale) / 2
    for kind, sense, scale in ((DRIVE, _ranged, radii), (TURN, _felt, radii / base.track_scale)):
        pairs = ((last, move) for last, move in pairwise(moves) if move.kind == kind and move.follows(last))
        rows = [
            (move.counted / scale, move.way - last.way, sensed) for last, move in pairs if (sensed := sense(rig, move))
        ]
        fitted, held = hold_out(rows)
        if len(fitted) >= LEAST_MOVES:
            found[kind] = Gauge(*_share(np.array(fitted)), np.array(held)[:, [0, 2]], scale)
    return found


def _share(rows: Array) -> tuple[float, float]:
    """With its standard error. Backlash adds to each move that reverses, or takes from it."""
    causes, sensed = rows[:, :2], rows[:, 2]
    inverse = np.linalg.pinv(causes)
    factors = inverse @ sensed
    # Two moves share the rest between them, and so its error, which can count twice.
    variance = 2 * np.sum((sensed - causes @ factors) ** 2) / (len(rows) - 2)
    return float(factors[0]), math.sqrt(variance * inverse[0] @ inverse[0])


def _ranged(rig: Description, move: Move) -> float | None:
    first, last = (pings_in(move.recording, rest) for rest in (move.before, move.after))
    for ranger in rig.rangers().values():
        forwards = rig.model.chain(ranger.frame).pose(move.pose)[0, 0]
        if first and last and abs(forwards) > AHEAD:
            return math.copysign(1, forwards) * (first.target - last.target)
    return None


def _felt(rig: Description, move: Move) -> float | None:
    axis = turning_axes(rig, move.pose).get(TURN)
    turn = None if axis is None else felt_turn(axis, move, move)
    return None if turn is None else float(turn.values[-1])


def fit_slip(rig: Description, found: Mapping[str, Gauge], ranger_tolerance: float) -> Estimate:
    """A sensor's own scale may be off by its tolerance, and no move tells that from slip."""
    tolerances = {DRIVE: math.hypot(ranger_tolerance, SQUARENESS)}
    if rig.file.base and len(rig.wheels) == 2 and rig.file.base.track_scale == 1:  # or its turns are no matter of slip
        tolerances[TURN] = GYRO_TOLERANCE
    kinds = [kind for kind in tolerances if kind in found]
    if not kinds:
        return Estimate(BASE, SLIP, note="no ranger sees it drive from rest to rest, and no IMU sees it turn")
    slips = np.array([1 - found[kind].share for kind in kinds])
    weights = np.array([math.hypot(found[kind].error, tolerances[kind] / 2) for kind in kinds]) ** -2
    slip = float(np.average(slips, weights=weights))
    disagreement = float(weights @ (slips - slip) ** 2)
    interval = Interval.around(slip, math.sqrt(max(1.0, disagreement) / weights.sum()))
    if interval.high < 0:
        return Estimate(BASE, SLIP, note="it goes further than the URDF's wheels would, so correct their radius")
    return Estimate(BASE, SLIP, interval.from_zero())
