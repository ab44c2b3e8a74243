"""What the hand's panel shows, from made-up snapshots."""

import math

import numpy as np
import pytest

from gripstack import Observation, Snapshot, Status
from gripstack.console.snapshot import Stage
from gripstack.core.behaviour.exchange import UNHEARD
from gripstack.core.boards.sensing_board import Range
from gripstack.hand import pinch
from gripstack.hand.anatomy import Anatomy
from gripstack.hand.region import Region
from gripstack.hand.settings import HandSettings
from gripstack.hand.summary import senses, verdict

BLANK = Observation(0.0, UNHEARD, {}, {})
BOTTLE = {"angle_deg": 5.23, "range_mm": 30, "contact_ratio": 0.426, "min_friction": 0.091}  # docs/pinch.md
LIMITS = {"friction": 0.3, "max_contact_ratio": 0.7}


def shown(values, decided=None):
    stages = [Stage(1.0, "hand", Status(1, "decide", "its own words", {"mode": decided}))] if decided else []
    snapshot = Snapshot(2.0, BLANK, {"hand": Status(1, "lift", values=values)}, {"hand": stages})
    return verdict(snapshot, HandSettings(), pinch.JINZU)


@pytest.mark.parametrize(("friction", "ratio"), [(0.5, 0.6), (0.7, 1.0), (0.0, 0.6), (3.0, 0.4), (0.5, 0.1)])
def test_the_region_is_where_the_equations_allow_a_pinch(friction, ratio):
    top = Region(friction, ratio, pinch.JINZU).top()
    random = np.random.default_rng(0)
    angles, ranges = np.radians(random.uniform(-15, 55, 4000)), random.uniform(0, 0.2, 4000)
    limit = np.interp(angles, *top.T, left=0, right=0) if len(top) else 0
    differing = ((ranges >= 0.020) & (ranges <= limit)) != pinch.feasible(angles, ranges, friction, max_ratio=ratio)
    assert differing.sum() <= 1  # the outline is a polygon


def test_each_boundary_is_where_its_equation_is_just_met():
    region = Region(0.7, 0.6, pinch.JINZU)
    assert pinch.contact_distance(*region.reach().T) == pytest.approx(0.6 * 0.164)
    assert math.degrees(region.widest) == pytest.approx(35.0, abs=0.01)


def test_a_decision_is_shown_on_the_region_of_its_own_run():
    pinched = shown(BOTTLE | LIMITS | {"mode": "pinch"}, "pinch")
    assert (pinched.region.friction, pinched.region.max_ratio, pinched.point) == (0.3, 0.7, (5.23, 30))
    assert (pinched.title, pinched.why, pinched.account) == ("Pinch", "Both equations hold.", "Its own words.")
    assert pinched.conditions == (
        ("Eq. 6", True, "contact at 0.43 of the finger, within 0.7"),
        ("Eq. 12", True, "needs a friction of 0.09, within 0.3"),
    )


def test_limits_that_an_old_bag_lacks_are_called_assumed():
    reach, grip = shown(BOTTLE | {"mode": "pinch"}).conditions
    assert reach.words.endswith("within an assumed 0.6") and grip.words.endswith("within an assumed 0.5")


@pytest.mark.parametrize(
    ("values", "decided", "title", "why"),
    [
        ({"mode": "grasp", "min_friction": 0.31}, "grasp", "Switch to grasp", "push it away"),
        ({"mode": "grasp", "contact_ratio": 0.71}, "grasp", "Switch to grasp", "too near the fingertips"),
        ({"mode": "grasp", "round": False}, "grasp", "Switch to grasp", "not seem round"),
        ({"mode": "grasp"}, "pinch", "Switch to grasp", "did not hold"),
        ({"mode": "grasp"}, None, "Switch to grasp", "sure enough"),
        ({"mode": "pinch", "min_friction": 0.31}, "pinch", "Pinch", "another range"),
        ({"mode": "none", "min_friction": 0.9}, "grasp", "Neither", "too large"),
    ],
)
def test_it_says_why(values, decided, title, why):
    result = shown(BOTTLE | LIMITS | values, decided)
    assert result.title == title and why in result.why


@pytest.mark.parametrize("values", [{}, BOTTLE | {"angle_deg": 1e30}, BOTTLE | {"range_mm": "", "friction": -1}])
def test_without_a_measurement_there_is_a_region_and_no_point(values):
    result = shown(values)
    assert (result.title, result.point, result.region.friction) == ("Nothing measured", None, 0.5)


def test_a_fingers_force_is_that_on_one_face_and_a_missing_reading_is_no_zero(jinzu):
    body = Anatomy(jinzu)
    forces = {name: 0.0 for name in body.sensors if name not in body.switches}
    forces |= {"left_post_1": 3.0, "left_post_2": 4.0, "left_back_1": 2.0, "right_back_2": math.nan}
    switches = {name: name == "left_pad" for name in body.switches}
    state = Observation(0.0, UNHEARD, {}, {}, range=Range(0.0, 0.0314), forces=forces, switches=switches)
    assert list(senses(state, body).values()) == ["31 mm", "7.0 N, pad pressed", "–, switches open"]
    assert set(senses(BLANK, body).values()) == {"–"}
    assert senses(Observation(0.0, UNHEARD, {}, {}, range=Range(0.0, math.inf)), body)["Range"] == "no echo"
