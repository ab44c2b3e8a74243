"""Ranges that can be trusted, from pings that cannot: any one may be noisy, lost, or a ghost. Lengths are in m."""

import math
import statistics
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from gripstack.core.behaviour.exchange import Observation

STRAY = 0.02  # m from the median, beyond which a ping is left out of a mean
LEAST_NOISE = 0.001  # m, one sigma: an HC-SR04 is sold as good to 3 mm
QUORUM = 0.4  # of the pings, that must agree on an echo
WINDOW, LEAST_PINGS = 7, 3  # pings in the running median: all, and the fewest that can outvote a ghost
STALE_PING = 0.6  # s after which a ping is no evidence


class Reading(NamedTuple):
    """A range, one ping's standard deviation, and how many pings agreed. The range is infinite as in REP 117."""

    distance: float
    noise: float = LEAST_NOISE
    pings: int = 1

    @property
    def doubt(self) -> float:
        """The standard deviation of `distance`."""
        return self.noise / math.sqrt(self.pings)


def consensus(pings: Sequence[float]) -> Reading:
    """The mean of the pings that agree. If too few do, there is no echo, or one that is too near to be measured."""
    echoes = sorted(ping for ping in pings if math.isfinite(ping))
    if pings.count(-math.inf) > len(echoes):
        return Reading(-math.inf)
    groups = ([other for other in echoes if abs(other - ping) < STRAY] for ping in echoes)
    largest: list[float] = max(groups, key=len, default=[])
    if len(largest) < max(QUORUM * len(pings), 2 if len(pings) > 1 else 1):
        return Reading(math.inf)
    middle = statistics.median_low(largest)
    agreed = [ping for ping in echoes if abs(ping - middle) < STRAY]
    noise = statistics.stdev(agreed) if len(agreed) > 1 else 0.0
    return Reading(statistics.fmean(agreed), max(noise, LEAST_NOISE), len(agreed))


class RunningRange:
    """The median of the latest pings. Call `update` at each step."""

    def __init__(self) -> None:
        self._pings: deque[float] = deque(maxlen=WINDOW)
        self._stamp: float | None = None

    def update(self, seen: Observation) -> float:
        """The range: NaN if the ranger is silent, and infinite until enough pings have come."""
        ping = seen.range
        if not ping or abs(seen.time - ping.stamp) > STALE_PING or math.isnan(ping.distance):
            self._pings.clear()
            return math.nan
        if ping.stamp != self._stamp:
            self._stamp = ping.stamp
            self._pings.append(ping.distance)
        return statistics.median_high(self._pings) if len(self._pings) >= LEAST_PINGS else math.inf
