"""The ranger's intervals, on pings that are drawn here."""

import math

import numpy as np
import pytest

from gripstack.core.boards.transducers import RANGER_TYPES
from gripstack.fit.echoes import KEYS, STEP, Pings, fit_ranger

SHEET = RANGER_TYPES["hc-sr04"]


def rest(random, count, target, noise_mm, dropouts, ghosts):
    luck = random.random(count)
    ranges = np.round(random.normal(target, noise_mm / 1e3, count) / STEP) * STEP
    ranges = np.where(luck < dropouts + ghosts, 0.02 * 200 ** random.random(count), ranges)
    return Pings(np.where(luck < dropouts, math.inf, ranges), target)


def test_the_intervals_hold_the_truth_about_as_often_as_they_say():
    random, truth, held = np.random.default_rng(0), (3.0, 0.08, 0.05), []
    for _ in range(200):
        found = fit_ranger(SHEET, [rest(random, 100, target, *truth) for target in (0.1, 0.5, 0.9)])
        held.append([each.interval.low <= true <= each.interval.high for each, true in zip(found, truth, strict=True)])

    assert np.mean(held, axis=0) == pytest.approx([0.95] * 3, abs=0.04)


def test_a_target_at_the_cones_edge_is_not_taken_for_a_known_share_of_dropouts():
    random = np.random.default_rng(0)
    rests = [rest(random, 500, 0.5, 3, dropouts, 0) for dropouts in (0.03, 0.03, 0.03, 0.6)]
    _, dropouts, _ = fit_ranger(SHEET, rests)

    assert dropouts.grade == "rough" and dropouts.interval.low < 0.06


def test_a_few_pings_show_nothing():
    found = fit_ranger(SHEET, [rest(np.random.default_rng(0), 30, 0.5, 3, 0, 0)])

    assert [(each.key, each.grade) for each in found] == [(key, "unknown") for key in KEYS]
