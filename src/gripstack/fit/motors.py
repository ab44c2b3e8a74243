"""Each DC motor's constants, from the duty that it took to move as it did.

A moving motor's duty is `speed / free_speed + (friction * direction + inertia * acceleration + weight) / stall_torque`.
That is fitted by least squares, once to the recordings and once to their replay. The replay's motor is known, so what
it shows beyond that is the doing of the links, the floor and the sampling, and is taken off the recorded robot's.
"""

import math
from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy import stats

from gripstack.bringup.motor_fit import rounded
from gripstack.core.config.description import Description
from gripstack.core.config.motor_spec import Axis, Motor
from gripstack.core.model.robot_model import Array
from gripstack.fit.estimates import Estimate, Interval, without_each
from gripstack.fit.pieces import ACCELERATION, DIRECTION, SPEED, WEIGHT, Piece, Terms

KEYS = FREE_SPEED, STALL_TORQUE, FRICTION, INERTIA = (
    "free_speed_rad_s",
    "stall_torque_nm",
    "friction_nm",
    "inertia_kg_m2",
)
WEIGHED, NOT_WEIGHED = "by the URDF's masses", "no weight on it stands out from the friction"
BY_SUPPLY = ", so the world has it off by the same share as the free speed"
LEAST_PIECES = 8
WEIGHABLE = 0.002  # of the stall torque
QUIETEST = 0.15  # of the speed limit; the duty's noise grows with the speed, from about this
JOLTING = 0.4  # s; it grows with the acceleration too, since links then knock in their play
OUTLYING = 5.0  # standard deviations, from which a piece is taken for a contact that no sensor felt
LOPSIDED_FRICTION = 0.1  # between the two directions, which looks like a weight; assumed
# Standard errors that no amount of data lessens, as shares. They were set on simulated robots.
SPEED_ERROR, WEIGHT_ERROR = 0.007, 0.015
FELT_ERROR = 0.035  # of all the friction or inertia that it feels
LINKS_ERROR, BASE_ERROR = 0.2, 0.35  # of what is not its own; a base rocks and skids


def fit_motor(
    rig: Description, axis: Axis, pieces: Sequence[Piece], replayed: Motor, start: Motor, has_stall: bool
) -> list[Estimate]:
    """An estimate for each of `KEYS`. `replayed` is the motor of the replay, and `start` that before the fit.

    `has_stall` is whether the world of `start` gives its stall torque. That is kept, unless a weight shows another.
    """
    joint = axis.joint
    if len(pieces) < LEAST_PIECES:
        return _unknown(joint, "it moves too little" if pieces else "it is not seen to follow a command, unladen")
    weight = math.sqrt(np.mean(np.concatenate([piece.recorded.rows[:, WEIGHT] for piece in pieces]) ** 2))
    weighable = weight > WEIGHABLE * start.stall_torque_nm
    try:
        real, twin = _regress(pieces, QUIETEST * rig.model.joints[joint].max_speed / axis.lever, weighable)
    except np.linalg.LinAlgError:
        return _unknown(joint, "its moves are too much alike")

    free_speeds = replayed.free_speed_rad_s * twin[:, SPEED] / real[:, SPEED]
    free_speed = Interval.of_jackknife(free_speeds, SPEED_ERROR * free_speeds[0])
    if free_speed.low < free_speed.value / 2:
        return _unknown(joint, "its moves are too much alike, or it does not move freely")

    stalls, stall_error = replayed.stall_torque_nm * twin[:, WEIGHT] / real[:, WEIGHT], 0.0
    if weighable:
        stall_error = math.hypot(WEIGHT_ERROR, LOPSIDED_FRICTION * real[0, DIRECTION] * stalls[0] / weight)
    stall, given = Estimate(joint, STALL_TORQUE, Interval.of_jackknife(stalls, stall_error * stalls[0]), WEIGHED), ""
    if not weighable or stall.grade != "known":
        by_supply = free_speed.narrow and not has_stall
        assumed = rounded(start.stall_torque_nm * (free_speed.value / start.free_speed_rad_s if by_supply else 1.0))
        why = NOT_WEIGHED + (BY_SUPPLY if by_supply else "")
        stall, given = (
            Estimate(joint, STALL_TORQUE, None, why, assumed),
            f"in proportion to a stall torque of {assumed:g}",
        )
        stalls, stall_error = np.full_like(stalls, assumed), 0.0

    foreign_error = BASE_ERROR if joint in rig.wheels else LINKS_ERROR
    found = [Estimate(joint, FREE_SPEED, free_speed), stall]
    for key, column in ((FRICTION, DIRECTION), (INERTIA, ACCELERATION)):
        felt = real[:, column] * stalls
        not_its_own = twin[:, column] * replayed.stall_torque_nm - getattr(replayed, key)
        error = math.hypot(FELT_ERROR * felt[0], stall_error * felt[0], foreign_error * not_its_own[0])
        interval = Interval.of_jackknife(felt - not_its_own, error)
        if interval.high - interval.value < max(interval.value, getattr(start, key)):
            found.append(Estimate(joint, key, interval, given))
        else:
            found.append(Estimate(joint, key, note="it is lost among the other loads"))
    return found


def _unknown(joint: str, why: str) -> list[Estimate]:
    return [Estimate(joint, key, note=why) for key in KEYS]


def _regress(pieces: Sequence[Piece], quiet: float, weighable: bool) -> tuple[Array, Array]:
    """The terms' factors in the recordings and in the replay: of all pieces, and then without each in turn."""
    real, twin = [], []
    for piece in pieces:
        size = np.abs(piece.recorded.rows + piece.replayed.rows) / 2
        trust = 1 / (size[:, SPEED] + JOLTING * size[:, ACCELERATION] + quiet)
        real.append(_weighted(piece.recorded, trust, weighable))
        twin.append(_weighted(piece.replayed, trust, weighable))
    misses = _misses(real) - _misses(twin)  # what the equation leaves unexplained in both is no fault of a piece
    sound = np.abs(misses - np.median(misses)) <= OUTLYING * stats.median_abs_deviation(misses, scale="normal")
    return _factors(list(compress(real, sound))), _factors(list(compress(twin, sound)))


def _weighted(terms: Terms, trust: Array, weighable: bool) -> Terms:
    """Where no weight bears on a joint, a steady pull takes its place, such as that of a cable."""
    rows = terms.rows.copy()
    if not weighable:
        rows[:, WEIGHT] = 1.0
    return Terms(rows * trust[:, None], terms.duty * trust)


def _misses(pieces: Sequence[Terms]) -> Array:
    """Each piece's mean error, scaled so that long and short ones scatter alike."""
    factors = _factors(pieces)[0]
    return np.array([np.sum(duty - rows @ factors) / math.sqrt(len(duty)) for rows, duty in pieces])


def _factors(pieces: Sequence[Terms]) -> Array:
    squares = without_each(np.array([rows.T @ rows for rows, _ in pieces]))
    products = without_each(np.array([rows.T @ duty for rows, duty in pieces]))
    return np.asarray(np.linalg.solve(squares, products[..., None])[..., 0])
