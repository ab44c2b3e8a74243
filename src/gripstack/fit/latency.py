"""The link's latency: its spread from the samples that came too late for their period, and its mean from a replay."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.ndimage import maximum_filter1d

from gripstack.core.config.description import Description
from gripstack.core.model.robot_model import Array
from gripstack.fit.estimates import LINK, Estimate, Interval, without_each
from gripstack.fit.recording import Mask, Recording, stretches
from gripstack.fit.replay import Replay, comparable

MEAN, SPREAD = "latency_ms", "latency_spread_ms"
GROUP_TIME = 1.0  # s; what happens within it may have one cause, and so counts as one finding
LEAST_GROUPS = 6
BRISK = 2  # counts in a period, from which two samples of a joint cannot be the same
MARGIN = 0.1  # s before a move and after it
LEAST_TRAVEL = 0.04  # rad; a joint that goes less far may only be shaken by another, as late as their play allows
SAME_TRAVEL = 0.25  # the share by which a move and its replay may differ
TRIMMED = 0.1  # of the delays, at each end
MEAN_ERROR, SPREAD_ERROR = 0.0003, 0.0003  # s; standard errors that no amount of data lessens
SPREADS = np.linspace(0, 4, 81) ** 2  # in periods
PACKETS = (0.7, 1, 1.5, 2, 3, 5, 8)  # that a board sends in a period, in effect


class Comparison(NamedTuple):
    """A recording, its replay, and for each joint the samples that are held out."""

    recording: Recording
    replayed: Replay
    held_out: Mapping[str, Mask]


def fit_latency(rig: Description, each: Sequence[Comparison], replayed_ms: tuple[float, float]) -> list[Estimate]:
    """The `MEAN` each way, and the `SPREAD` from the least to the most, in ms. The replays had this least and most."""
    spread = _fit_spread(rig, each, replayed_ms)
    return [_fit_mean(rig, each, replayed_ms, "" if spread.interval else "if its spread is the world's"), spread]


def _fit_spread(rig: Description, each: Sequence[Comparison], replayed_ms: tuple[float, float]) -> Estimate:
    counts = np.array([row for comparison in each for row in _repeats(rig, *comparison)])
    if len(counts) < LEAST_GROUPS:
        return Estimate(LINK, SPREAD, note="too few fast moves of a DC motor follow a recorded command")
    known = (replayed_ms[1] - replayed_ms[0]) / 1e3 / rig.period
    spreads = (
        np.array([_spread(real / total, twin / total, known) for real, twin, total in without_each(counts)])
        * rig.period
    )
    return Estimate(LINK, SPREAD, Interval.of_jackknife(spreads, SPREAD_ERROR).scaled(1e3))


def _repeats(rig: Description, recording: Recording, replayed: Replay, held_out: Mapping[str, Mask]) -> Array:
    """For each group of time: the repeated samples of joints that moved briskly, those of the replay, and all."""
    groups = (recording.time / GROUP_TIME).astype(int)
    counts = np.zeros((groups[-1] + 1, 3))
    for _, axis in rig.axes():  # another drive may repeat a position by itself
        tracks = recording.tracks[axis.joint], replayed[axis.joint]
        count = math.tau * axis.lever / rig.motor(axis).counts_per_turn
        brisk = np.all([np.abs(track.speed) * rig.period > BRISK * count for track in tracks], axis=0)
        brisk &= ~held_out[axis.joint] & np.isfinite(tracks[0].repeated)
        rows = np.column_stack([*(track.repeated for track in tracks), np.ones(len(groups))])
        np.add.at(counts, groups[brisk], rows[brisk])
    return counts[counts[:, 2] > 0]


def _spread(share: float, replayed_share: float, replayed_spread: float) -> float:
    """In periods, from the share of repeated samples. The replay tells how many packets the boards send."""
    curves = _repeated_shares()
    at_replayed = [np.interp(replayed_spread, SPREADS, curve) for curve in curves]  # fewer, the more packets there are
    spreads = [np.interp(share, curve, SPREADS) for curve in curves]
    return float(np.interp(replayed_share, at_replayed[::-1], spreads[::-1]))


@cache
def _repeated_shares() -> list[Array]:
    """For each of `PACKETS` and of `SPREADS`, the share of the periods in which no new sample arrives."""
    random, count = np.random.default_rng(0), 20_000
    sent = np.arange(count) * (1 + 1e-3)  # the two clocks drift through every phase
    curves = []
    for packets in PACKETS:
        luck = random.random(count) ** (1 / packets)  # none overtakes another, so a sample waits for the slowest
        arrivals = (np.maximum.accumulate(sent + spread * luck).astype(int) for spread in SPREADS)
        curves.append(np.maximum.accumulate([np.mean(np.diff(periods) == 0) for periods in arrivals]))
    return curves


def delays(rig: Description, comparison: Comparison, *, held_out: bool = False) -> list[float]:
    """By how many s the recorded moves were later than the replayed ones, for each group of time that has any."""
    recording, replayed, held = comparison
    found, alike = defaultdict(list), comparable(rig, recording, replayed)
    for name, track in recording.tracks.items():
        twin = replayed[name]
        for way in (1, -1):
            moving = (track.direction == way) | (twin.direction == way)
            for move in stretches(maximum_filter1d(moving, 2 * round(MARGIN / rig.period) + 1) & alike):
                cut_short = moving[move.start] or moving[move.stop - 1]
                if cut_short or held[name][move].any() != held_out:
                    continue
                real, simulated = ((np.diff(each.position[move]) * way).clip(0) for each in (track, twin))
                is_shaken = real.sum() < LEAST_TRAVEL * rig.model.joints[name].radian
                if not is_shaken and abs(real.sum() - simulated.sum()) < SAME_TRAVEL * real.sum():
                    late = _middle(real) - _middle(simulated)
                    found[int(recording.time[move.start] / GROUP_TIME)].append(late * rig.period)
    return [float(np.median(each)) for each in found.values()]


def _middle(steps: Array) -> float:
    """The mean time of a move's travel, in samples."""
    return float(np.arange(len(steps)) @ steps / steps.sum())


def _fit_mean(rig: Description, each: Sequence[Comparison], replayed_ms: tuple[float, float], given: str) -> Estimate:
    late = np.array([delay for comparison in each for delay in delays(rig, comparison)])
    if len(late) < LEAST_GROUPS:
        return Estimate(LINK, MEAN, note="too few moves follow a recorded command")
    error = float(stats.mstats.trimmed_stde(late, (TRIMMED, TRIMMED)))
    mean = sum(replayed_ms) / 2e3 + float(stats.trim_mean(late, TRIMMED)) / 2  # a command goes out, and a sample back
    interval = Interval.around(mean, math.hypot(error / 2, MEAN_ERROR), len(late) - 1)
    return Estimate(LINK, MEAN, interval.from_zero().scaled(1e3), given)
