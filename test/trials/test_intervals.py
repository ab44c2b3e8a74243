"""The intervals, and the figures of a sweep."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import multinomial

from gripstack.sim.world import REAL
from gripstack.trials.intervals import paired_interval, wilson_interval
from gripstack.trials.summary import summarise
from gripstack.trials.trial import Cell, Outcome


def pairs(both, gained, lost, neither):
    return [(True, True)] * both + [(False, True)] * gained + [(True, False)] * lost + [(False, False)] * neither


def test_the_interval_is_wilsons():
    """By the roots of (p - 0.9)² = 1.96² p (1 - p) / 20."""
    k = 1.96**2 / 20
    assert wilson_interval(18, 20) == pytest.approx(sorted(np.roots([1 + k, -1.8 - k, 0.81])))


@pytest.mark.parametrize(
    "chances", [(0.7, 0.15, 0.05, 0.1), (0.25,) * 4, (0.85, 0.02, 0.1, 0.03), (0.1, 0.6, 0.1, 0.2)]
)
def test_the_interval_of_a_difference_covers_the_truth_about_as_often_as_it_says(chances):
    """Exactly, over every way in which 20 pairs can end."""
    tables = [(*three, 20 - sum(three)) for three in product(range(21), repeat=3) if sum(three) <= 20]
    intervals = [paired_interval(pairs(*table)) for table in tables]
    covers = [low <= chances[1] - chances[2] <= high for low, high in intervals]
    assert 0.94 < multinomial.pmf(tables, 20, chances) @ covers < 0.995


def test_the_same_seeds_show_a_difference_that_two_rates_would_not():
    assert wilson_interval(58, 100).low < wilson_interval(50, 100).high
    assert paired_interval(pairs(50, 8, 0, 42)).low > 0 > paired_interval(pairs(29, 29, 21, 21)).low


def test_a_crash_is_in_no_rate_and_takes_its_seed_out_of_the_difference():
    good, bad, crash = Outcome({"success": True}), Outcome({"success": False, "cause": "lost"}), Outcome(None, "bug")
    first, second = summarise([Cell(REAL, {}, [])] * 2, [[good, bad, good, bad], [crash, good, good, bad]])
    assert (first["success_rate"], first["difference"], first["failures"]) == (0.5, None, {"lost": 2})
    assert (second["trials"], second["crashed"], second["success_rate"]) == (3, 1, 2 / 3)
    assert (second["gained"], second["lost"], second["difference"]) == (1, 0, 1 / 3)
