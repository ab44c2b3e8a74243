"""Cuts a DC motor's moves, recorded and replayed, into pieces that can be fitted or held out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import convolve1d, maximum_filter1d, minimum_filter1d

from gripstack.core.config.description import Description
from gripstack.core.config.motor_spec import Axis
from gripstack.core.model.robot_model import Array
from gripstack.core.model.statics import Statics
from gripstack.fit.recording import TREMBLE, Recording, Track, stretches
from gripstack.fit.replay import Replay, comparable
from gripstack.sim.motors import COASTING_DRAG

SMOOTHING = 0.13  # s; it averages out the encoder's steps and the link's jitter, and leaves a hop's ramps
PIECE = 0.6  # s of one move, at the most
POSE_PERIOD = 0.25  # s between the poses for which the links' weight is worked out
SPEED, DIRECTION, ACCELERATION, WEIGHT = range(4)  # the columns of `Terms.rows`


class Terms(NamedTuple):
    """Smoothed samples: a row of speed, direction, acceleration and weight for each, and its duty."""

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
        if np.ptp(tracks[0].position[move]) < TREMBLE * rig.model.joints[axis.joint].radian:
            continue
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
    rows = np.column_stack([smoothed(rig, braked), way, acceleration, weight * axis.lever])
    return Terms(rows, smoothed(rig, track.duty))
