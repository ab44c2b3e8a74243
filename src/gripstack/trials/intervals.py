"""95% confidence intervals for a success rate, and for the difference between two on the same seeds."""

import math
from collections.abc import Sequence
from typing import NamedTuple

Z = 1.96


class Interval(NamedTuple):
    """The two ends of a confidence interval."""

    low: float
    high: float


def wilson_interval(successes: int, trials: int) -> Interval:
    """Wilson's interval of a success rate, from 0 to 1."""
    z2 = Z**2
    middle = (successes + z2 / 2) / (trials + z2)
    half = math.sqrt(z2 * (successes * (trials - successes) / trials + z2 / 4)) / (trials + z2)
    return Interval(max(0.0, middle - half), min(1.0, middle + half))


def paired_interval(pairs: Sequence[tuple[bool, bool]]) -> Interval:
    """For the rate of the pairs' second members, less that of their first.

    It is Newcombe's (1998): Wilson's two intervals, joined by the pairs' correlation with a continuity correction.
    """
    count = len(pairs)
    first, second = (sum(side) for side in zip(*pairs, strict=True))
    both = sum(one and other for one, other in pairs)
    neither = count - first - second + both
    agreement: float = both * neither - (first - both) * (second - both)
    if agreement > 0:
        agreement = max(agreement - count / 2, 0)
    margins = first * (count - first) * second * (count - second)
    correlation = agreement / math.sqrt(margins) if margins else 0.0

    def joined(one: float, other: float) -> float:
        return math.sqrt(max(one**2 - 2 * correlation * one * other + other**2, 0))

    before, after = first / count, second / count
    around_before, around_after = wilson_interval(first, count), wilson_interval(second, count)
    return Interval(
        after - before - joined(after - around_after.low, around_before.high - before),
        after - before + joined(around_after.high - after, before - around_before.low),
    )
