"""Each DC motor's constants, from the duty that it took to move as it did.

A moving motor's duty is `speed / free_speed + (friction * direction + inertia * acceleration + load) / stall_torque`.
That is fitted by least squares, once to the recordings and once to their replay. The replay's motor is known, so what
it shows beyond that is the doing of the links, the floor and the sampling, and is taken off the recorded robot's.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import convolve1d, maximum_filter1d, minimum_filter1d

from gripstack.core.config.description import Description
from gripstack.core.config.motor_spec import Axis, Motor
from gripstack.core.model.robot_model import Array
from gripstack.core.model.statics import Statics
from gripstack.fit.estimates import Estimate, Interval, jackknife_error
from gripstack.fit.recording import Recording, Track, stretches
from gripstack.fit.replay import Replay, comparable
from gripstack.sim.motors import COASTING_DRAG

KEYS = ("free_speed_rad_s", "stall_torque_nm", "friction_nm", "inertia_kg_m2")
GIVEN_STALL = "in proportion to the stall torque"
SMOOTHING = 0.13  # s; it averages out the encoder's steps and the link's jitter, and leaves a hop's ramps
PIECE = 0.6  # s of one move, at the most. Pieces are what is held out, and what the jackknife leaves out.
LEAST_PIECES = 8
POSE_PERIOD = 0.25  # s between the poses for which the links' weight is worked out
WEIGHABLE = 0.002  # of the stall torque
QUIETEST = 0.15  # of the speed limit; the duty's noise grows with the speed, from about this
OUTLYING = 5.0  # standard deviations, from which a piece is taken for a contact that no sensor felt
# Standard errors that no amount of data lessens, as shares. They were set on simulated robots.
SPEED_ERROR, WEIGHT_ERROR = 0.003, 0.015
FRICTION_ERROR, INERTIA_ERROR = 0.02, 0.06  # of all that the motor feels, the links' included
LOPSIDED_FRICTION = 0.1  # between the two directions, which looks like a weight; assumed


class Terms(NamedTuple):
    """Smoothed samples: a row of speed, direction, acceleration and load for each, and its duty."""

    rows: Array
    duty: Array


@dataclass(frozen=True)
class Piece:
    """A part of one move of one joint, as it was recorded and as it was replayed."""

    recording: int
    samples: slice
    recorded: Terms
    replayed: Terms


def weights_over(rig: Description, recording: Recording, bouts: Sequence[slice]) -> dict[str, Array]:
    """The effort that holds each DC motor's joint against gravity, by the URDF, at each time of these bouts."""
    names = [axis.joint for _, axis in rig.axes()]
    statics, everywhere = Statics(rig.model, names), np.arange(len(recording.time))
    step = round(POSE_PERIOD / rig.period)
    samples = [index for bout in bouts for index in (*range(bout.start, bout.stop - 1, step), bout.stop - 1)] or [0]
    poses = ({name: np.nan_to_num(track.position[at]) for name, track in recording.tracks.items()} for at in samples)
    weights = [statics.at(pose).weights for pose in poses]
    return {name: np.interp(everywhere, samples, [each[name] for each in weights]) for name in names}


def smoothed(rig: Description, values: Array) -> Array:
    """Over `SMOOTHING` s."""
    window = np.hanning(_width(rig) + 2)[1:-1]
    return np.asarray(convolve1d(values, window / window.sum()))


def _width(rig: Description) -> int:
    return 2 * round((SMOOTHING / rig.period - 1) / 2) + 1


def pieces_of(
    rig: Description, axis: Axis, number: int, recording: Recording, replayed: Replay, weight: Array
) -> list[Piece]:
    """Where both joints move one way. The pieces that are held out are among them."""
    tracks = recording.tracks[axis.joint], replayed[axis.joint]
    way = np.nan_to_num(tracks[0].direction)
    terms = [_terms(rig, axis, track, way, weight) for track in tracks]
    way = way * comparable(rig, recording, replayed) * (way == tracks[1].direction)
    usable = (way != 0) & (minimum_filter1d(way, _width(rig) + 2) == maximum_filter1d(way, _width(rig) + 2))
    for rows, duty in terms:
        usable &= np.isfinite(rows.sum(axis=1) + duty)
    pieces = []
    for move in stretches(usable):
        count = math.ceil((move.stop - move.start) * rig.period / PIECE)
        ends = np.linspace(move.start, move.stop, count + 1).round().astype(int).tolist()
        for samples in map(slice, ends, ends[1:]):
            pieces.append(Piece(number, samples, *(Terms(rows[samples], duty[samples]) for rows, duty in terms)))
    return pieces


def _terms(rig: Description, axis: Axis, track: Track, way: Array, weight: Array) -> Terms:
    """At the motor's shaft."""
    speed = np.gradient(track.position, rig.period) / axis.lever
    braked = speed * (track.closed + COASTING_DRAG * (1 - track.closed))
    acceleration = np.gradient(smoothed(rig, speed), rig.period)
    return Terms(
        np.column_stack([smoothed(rig, braked), way, acceleration, weight * axis.lever]), smoothed(rig, track.duty)
    )


def fit_motor(rig: Description, axis: Axis, pieces: Sequence[Piece], replayed: Motor, start: Motor) -> list[Estimate]:
    """An estimate for each of `KEYS`. `replayed` is the motor of the replay.

    Without a weight to show it, the stall torque is that of `start`, times the share by which the free speed is off.
    """
    if len(pieces) < LEAST_PIECES:
        why = "it moves too little" if pieces else "it is not seen to follow a command with nothing in the hand"
        return [Estimate(axis.joint, key, note=why) for key in KEYS]
    weight = math.sqrt(np.mean(np.concatenate([piece.recorded.rows[:, 3] for piece in pieces]) ** 2))
    weighable = weight > WEIGHABLE * start.stall_torque_nm
    quiet = QUIETEST * rig.model.joints[axis.joint].max_speed / axis.lever
    try:
        real, twin = _regress(pieces, quiet, weighable)
    except np.linalg.LinAlgError:
        return [Estimate(axis.joint, key, note="its moves are too much alike") for key in KEYS]

    def interval(values: Array, floor: float) -> Interval:
        error = math.hypot(float(jackknife_error(values[1:])), floor)
        return Interval.around(values[0], error, len(values) - 2).from_zero()

    free_speed = replayed.free_speed_rad_s * twin[:, 0] / real[:, 0]
    speed = interval(free_speed, SPEED_ERROR * free_speed[0])
    if speed.low <= 0:
        return [Estimate(axis.joint, key, note="it does not move like a free motor") for key in KEYS]

    stall = replayed.stall_torque_nm * twin[:, 3] / real[:, 3]
    stall_error = math.hypot(WEIGHT_ERROR, LOPSIDED_FRICTION * real[0, 1] * stall[0] / weight) if weighable else 0.0
    torque = Estimate(axis.joint, KEYS[1], interval(stall, stall_error * stall[0]), "by the URDF's masses")
    given = ""
    if not weighable or torque.grade != "known":
        torque = Estimate(axis.joint, KEYS[1], note="too little weight bears on it")
        assumed = start.stall_torque_nm * speed.value / start.free_speed_rad_s
        stall, stall_error, given = np.full_like(stall, assumed), 0.0, GIVEN_STALL

    found = [Estimate(axis.joint, KEYS[0], speed), torque]
    for column, key, error in ((1, KEYS[2], FRICTION_ERROR), (2, KEYS[3], INERTIA_ERROR)):
        felt = real[:, column] * stall
        others = twin[:, column] * replayed.stall_torque_nm - getattr(replayed, key)
        found.append(
            Estimate(axis.joint, key, interval(felt - others, math.hypot(error, stall_error) * felt[0]), given)
        )
    return found


def _regress(pieces: Sequence[Piece], quiet: float, weighable: bool) -> tuple[Array, Array]:
    """The terms' factors in the recordings and in the replay: of all pieces, and then without each in turn."""
    sides = [piece.recorded for piece in pieces], [piece.replayed for piece in pieces]
    scales = [1 / (np.abs(terms.rows[:, 0]) + quiet) for terms in sides[0]]
    real, twin = (
        [_scaled(terms, scale, weighable) for terms, scale in zip(side, scales, strict=True)] for side in sides
    )
    # What the equation leaves unexplained in both is no fault of a piece.
    misses = _misses(real) - _misses(twin)
    off = np.abs(misses - np.median(misses)) * np.sqrt([len(terms.duty) for terms in real])
    sound = off <= OUTLYING * 1.4826 * np.median(off)
    return _jackknifed([t for t, keep in zip(real, sound, strict=True) if keep]), _jackknifed(
        [t for t, keep in zip(twin, sound, strict=True) if keep]
    )


def _scaled(terms: Terms, scale: Array, weighable: bool) -> Terms:
    """Where no weight bears on a joint, a steady pull takes its place, such as that of a cable."""
    rows = terms.rows if weighable else np.column_stack([terms.rows[:, :3], np.ones_like(scale)])
    return Terms(rows * scale[:, None], terms.duty * scale)


def _misses(pieces: Sequence[Terms]) -> Array:
    factors = _jackknifed(pieces)[0]
    return np.array([np.mean(duty - rows @ factors) for rows, duty in pieces])


def _jackknifed(pieces: Sequence[Terms]) -> Array:
    squares = np.array([rows.T @ rows for rows, _ in pieces])
    products = np.array([rows.T @ duty for rows, duty in pieces])
    left, right = (each.sum(axis=0) - np.concatenate([np.zeros_like(each[:1]), each]) for each in (squares, products))
    return np.asarray(np.linalg.solve(left, right[..., None])[..., 0])
