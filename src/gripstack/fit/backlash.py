"""Backlash, where a gyroscope shows it: a link that is pushed trails its motor, on one side and then on the other.

A link may coast anywhere within its play, so what counts is the most that it trails in each move. The gyroscope's
delay looks like play too, but grows with the speed.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from gripstack.core.config.description import Description
from gripstack.core.model.statics import Statics
from gripstack.fit.estimates import BASE, Estimate, Interval, hold_out
from gripstack.fit.moves import TURN, Move, felt_turn, turn_per_rad, turning_axes
from gripstack.fit.recording import Series
from gripstack.fit.slip import Gauge

BACKLASH = "backlash_deg"
SMOOTHING = 0.07  # s
LONGEST = math.radians(20)  # of a move, at the gears; over a longer one, a small error of scale would pass for play
LEAST_REVERSALS = 6
PARALLEL = 0.1  # the cosine from which another joint's play shows in this one's turn
HELD_BY_WEIGHT = 0.001  # of a joint's effort limit; it then stays at one end of its play
SCALE_ERROR = 0.015  # a standard error of the link's travel, as a share
LATE_GROWTH = 0.15  # of the play; if a link falls back by more in its moves' second halves, it has not crossed it all


class Reversal(NamedTuple):
    """Two moves, out and back, in rad: the play that they show, whole and in their first halves, and their size."""

    play: float
    early_play: float
    travel: float
    speed: float


def fit_backlash(rig: Description, moves: Sequence[Move], turns: Gauge | None) -> list[Estimate]:
    """For each joint that has gears, and the mean of the wheels. `turns` says how far the base really turns."""
    geared = [drive.joint for _, drive in rig.drives() if rig.mechanics(drive).geared]
    estimates = [_estimate(rig, joint, moves, joint, 1.0, None) for joint in geared if joint not in rig.wheels]
    if set(rig.wheels) & set(geared):
        estimates.append(_estimate(rig, BASE, moves, TURN, turn_per_rad(rig), turns))
    return estimates


def _estimate(
    rig: Description, part: str, moves: Sequence[Move], kind: str, lever: float, turns: Gauge | None
) -> Estimate:
    """`lever` is the travel of such a move for one rad of the gears."""
    share, share_error = (turns.share / turns.scale, turns.error) if turns else (1.0, 0.0)
    short = [move for move in moves if move.kind == kind and abs(move.counted) < LONGEST * lever]
    pairs = ((out, back) for out, back in pairwise(short) if back.follows(out) and back.way != out.way)
    reversals, _ = hold_out([found for pair in pairs if (found := _reversal(rig, *pair, share))])
    plays, early_plays, travels, speeds = np.array(reversals).reshape(-1, 4).T
    if len(reversals) < LEAST_REVERSALS or np.ptp(speeds) < speeds.mean() / 3:
        return Estimate(part, BACKLASH, note="no gyroscope shows its play alone")
    (_, play), covariance = np.polyfit(speeds, plays, 1, w=1 / speeds, cov=True)
    scale_error = SCALE_ERROR * travels.min()
    if np.average(plays - early_plays, weights=speeds**-2) > max(LATE_GROWTH * play, scale_error):
        return Estimate(part, BACKLASH, note="it does not come to the end of its play")
    error = math.hypot(math.sqrt(covariance[1, 1]), scale_error, 2 * share_error * travels.min())  # out, and back
    interval = Interval.around(play, error, len(reversals) - 2)
    if interval.low <= 0:  # a light link may be dragged along within its play, so that is no proof of none
        return Estimate(part, BACKLASH, note="the gyroscope sees no play")
    return Estimate(part, BACKLASH, interval.scaled(math.degrees(1) / lever))


def _reversal(rig: Description, first: Move, second: Move, share: float) -> Reversal | None:
    kind, recording, axes = first.kind, first.recording, turning_axes(rig, first.pose)
    if kind not in axes or any(abs(axes[kind] @ axis) > PARALLEL for other, axis in axes.items() if other != kind):
        return None
    if kind == TURN:
        counted = Series(recording.odometry.time, recording.odometry.values[:, 2])
    elif _hangs_to_one_side(rig, first):
        return None
    else:
        counted = Series(recording.time, recording.tracks[kind].position)
    if (felt := felt_turn(axes[kind], first, second)) is None:
        return None
    width = round(SMOOTHING / rig.period)
    motor = uniform_filter1d(np.interp(felt.time, *counted), width)
    trailing = share * motor - uniform_filter1d(felt.values, width)
    plays = np.zeros(2)
    for move in (first, second):
        during = (felt.time > move.before.end) & (felt.time < move.after.begin)
        early = during & ((motor - motor[during][0]) / move.counted < 0.5)
        plays += [np.max(move.way * trailing[part]) for part in (during, early)]
    speed = np.abs(np.diff(motor)).max() / rig.period
    return Reversal(float(plays[0]), float(plays[1]), min(abs(first.counted), abs(second.counted)), float(speed))


def _hangs_to_one_side(rig: Description, move: Move) -> bool:
    weight = Statics(rig.model, [move.kind]).at(move.pose).weights[move.kind]
    return abs(weight) > HELD_BY_WEIGHT * rig.model.joints[move.kind].max_effort
