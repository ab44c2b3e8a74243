"""The ranger's noise, dropouts and ghosts, from the pings of a robot that stands still before something."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from gripstack.core.boards.transducers import SPEED_OF_SOUND, RangerType
from gripstack.core.model.robot_model import Array
from gripstack.fit.estimates import CONFIDENCE, RANGER, Estimate, Interval, is_held_out
from gripstack.fit.recording import Recording, Rest

KEYS = ("noise_mm", "dropouts", "ghosts")
CHUNK = 16  # pings that are held out together
LEAST_ECHOES, LEAST_PINGS = 6, 60  # of one rest, and of all
TARGET = 0.3  # the share of a rest's pings that must agree, for something to stand there
WIDEST = 0.05  # m within which they agree, before the noise is known
GHOSTLY = 4.0  # standard deviations from the target
STEP = 4e-6 * SPEED_OF_SOUND / 2  # m; a board times an echo in steps of 4 µs
NOISE_ERROR = 0.005  # a share, which no amount of data lessens


@dataclass(frozen=True)
class Pings:
    """Those of one rest, in m, and the distance of what stood there."""

    ranges: Array
    target: float


def pings_in(recording: Recording, rest: Rest) -> Pings | None:
    """None if the ranger heard nothing steadily."""
    ranges = recording.pings.during(rest).values
    ranges = ranges[~np.isnan(ranges)]  # a ranger that does not answer is broken, not rough
    echoes = np.sort(ranges[np.isfinite(ranges)])
    if len(echoes) < LEAST_ECHOES:
        return None
    near = echoes[np.abs(echoes - np.median(echoes)) < WIDEST]
    if len(near) < max(LEAST_ECHOES, TARGET * len(ranges), len(echoes) / 2):
        return None
    width = GHOSTLY * max(float(stats.median_abs_deviation(near, scale="normal")), STEP)
    return Pings(ranges, float(near[np.abs(near - np.median(near)) <= width].mean()))


def split_pings(recordings: Sequence[Recording]) -> tuple[list[Pings], list[Pings]]:
    """Those to fit, and those that are held out."""
    fitted, held, count = [], [], 0
    for recording in recordings:
        for pings in filter(None, (pings_in(recording, rest) for rest in recording.rests)):
            out = is_held_out((count + np.arange(len(pings.ranges))) // CHUNK)
            count += len(pings.ranges)
            fitted.append(Pings(pings.ranges[~out], pings.target))
            held.append(Pings(pings.ranges[out], pings.target))
    return [each for each in fitted if len(each.ranges) >= LEAST_ECHOES], [each for each in held if len(each.ranges)]


def fit_ranger(sheet: RangerType, rests: Sequence[Pings]) -> list[Estimate]:
    """An estimate for each of `KEYS`."""
    counts = np.array([len(rest.ranges) for rest in rests])
    if counts.sum() < LEAST_PINGS:
        return [Estimate(RANGER, key, note="the robot hardly stands still before anything") for key in KEYS]
    errors = [rest.ranges - rest.target for rest in rests]
    pooled = np.concatenate(errors)
    sigma = max(float(stats.median_abs_deviation(pooled[np.isfinite(pooled)], scale="normal")), STEP)
    for _ in range(3):
        true_echoes = [each[np.abs(each) < GHOSTLY * sigma] for each in errors]
        squares = np.array([np.sum(np.diff(each) ** 2) / 2 for each in true_echoes])  # a robot at rest may still drift
        freedoms = np.array([max(len(each) - 1, 0) for each in true_echoes])
        sigma = max(math.sqrt(squares.sum() / freedoms.sum()), STEP / 2)

    dropouts = np.array([np.sum(rest.ranges == math.inf) for rest in rests])
    ghosts = counts - dropouts - [len(each) for each in true_echoes]
    # A ghost that falls near the target passes for its echo.
    spans = [
        math.log((rest.target + GHOSTLY * sigma) / max(rest.target - GHOSTLY * sigma, sheet.min_range))
        for rest in rests
    ]
    hidden = np.average(spans, weights=counts) / math.log(sheet.max_range / sheet.min_range)
    found = _noise(squares, freedoms), _share(dropouts, counts), _share(ghosts, counts).scaled(1 / (1 - hidden))
    return [Estimate(RANGER, key, interval) for key, interval in zip(KEYS, found, strict=True)]


def _noise(squares: Array, freedoms: Array) -> Interval:
    """In mm, without what the board's timer adds. Neighbouring differences share a ping, hence the 3 for a 2."""
    variance = squares.sum() / freedoms.sum()
    some = freedoms > 0
    unlike = _overdispersion((squares - variance * freedoms)[some] ** 2, 3 * variance**2 * freedoms[some])
    error = math.hypot(math.sqrt(3 * unlike / freedoms.sum()), 2 * NOISE_ERROR) * variance
    return Interval(*(1e3 * math.sqrt(max(0.0, each - STEP**2 / 12)) for each in Interval.around(variance, error)))


def _share(events: Array, counts: Array) -> Interval:
    share = events.sum() / counts.sum()
    unlike = _overdispersion((events - share * counts) ** 2, share * (1 - share) * counts)
    worth = max(1, round(counts.sum() / unlike))
    return Interval(share, *stats.binomtest(round(share * worth), worth).proportion_ci(CONFIDENCE, "wilson"))


def _overdispersion(squared_misses: Array, expected: Array) -> float:
    """How many pings are worth one. That is more than 1 if the rests differ by more than chance, as targets may."""
    if len(expected) < 2 or not expected.all():
        return 1.0
    total, freedom = float(np.sum(squared_misses / expected)), len(expected) - 1
    return total / freedom if total > stats.chi2.ppf(0.99, freedom) else 1.0
