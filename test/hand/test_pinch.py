import math
from math import degrees, radians

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import brentq

from gripstack.errors import InputError
from gripstack.hand import pinch, pinch_plot
from gripstack.hand.pinch import JINZU, Geometry

quick = settings(max_examples=60, derandomize=True, database=None, deadline=None)
angles = st.floats(JINZU.min_angle, JINZU.max_angle)
distances = st.floats(0.020, 0.120)
radii = st.floats(0.010, 0.200)
geometries = st.builds(
    Geometry,
    half_spacing=st.floats(0.010, 0.040),
    pad_offset=st.floats(-0.004, 0.004),
    ranger_offset=st.floats(0, 0.02),
)
BUCKET = 0.1225


@pytest.mark.parametrize(
    ("radius_mm", "friction", "angle_deg", "contact_mm", "ratio", "mode"),
    [
        pytest.param(32.5, 0.72, 5.226, 69.92, 0.426, "pinch", id="bottle-a"),
        pytest.param(42.5, 0.72, 11.919, 75.56, 0.461, "pinch", id="bottle-b"),
        pytest.param(50.0, 0.71, 16.116, 79.52, 0.485, "pinch", id="bottle-c"),
        pytest.param(55.0, 0.50, 18.603, 82.06, 0.500, "pinch", id="plant-pot"),
        pytest.param(62.5, 0.68, 21.949, 85.73, 0.523, "pinch", id="trash-box"),
        pytest.param(122.5, 0.70, 38.900, 110.77, 0.675, "grasp", id="bucket"),
    ],
)
def test_the_papers_objects_give_the_reference_values(radius_mm, friction, angle_deg, contact_mm, ratio, mode):
    decision = pinch.decide(pinch.angle_for_range(radius_mm / 1e3, 0.030), 0.030, friction)
    assert degrees(decision.angle) == approx(angle_deg, abs=5e-4)
    assert decision.radius * 1e3 == approx(radius_mm)
    assert decision.contact * 1e3 == approx(contact_mm, abs=5e-3)
    assert decision.contact_ratio == approx(ratio, abs=5e-4)
    assert (decision.min_friction <= friction) == (mode == "pinch")
    assert decision.mode == mode


@pytest.mark.parametrize("distance", [0.025, 0.030, 0.040])
def test_only_the_bucket_is_grasped_at_any_usual_stand_off(distance):
    touching = pinch.angle_for_range([0.0325, 0.0425, 0.050, 0.055, 0.0625, BUCKET], distance)
    assert [pinch.decide(angle, distance).mode for angle in touching] == ["pinch"] * 5 + ["grasp"]


@pytest.mark.parametrize(("finger_length", "published"), [(0.150, 35.45), (0.164, 33.31)])
def test_eq_13_gives_both_published_bucket_angles(finger_length, published):
    assert degrees(pinch.angle_for_contact(BUCKET, 0.85 * finger_length)) == approx(published, abs=0.01)


def test_the_buckets_angle_falls_as_the_contact_moves_out():
    contacts = np.array([0.55, 0.65, 0.75, 0.85, 0.95]) * JINZU.finger_length
    assert np.degrees(pinch.angle_for_contact(BUCKET, contacts)) == approx([43.9, 39.8, 36.3, 33.3, 30.7], abs=0.05)


def test_eq_13_is_negative_for_an_object_narrower_than_the_gap():
    assert degrees(pinch.angle_for_contact(0.015, 0.060)) == approx(-10.805, abs=5e-4)


@quick
@given(radii, st.floats(0.050, 0.164))
def test_the_signed_eq_13_has_the_printed_cosine(radius, l1):
    r, x = radius - JINZU.pad_offset, JINZU.half_spacing
    printed = (x * r + l1 * math.sqrt(r**2 - x**2 + l1**2)) / (r**2 + l1**2)
    assert math.cos(pinch.angle_for_contact(radius, l1)) == approx(printed)


@quick
@given(radii, distances, geometries)
def test_the_equations_match_a_finger_swung_until_it_touches_a_circle(radius, distance, hand):
    # Points are complex numbers: real to the right, imaginary ahead, 0 between the fingers' axes.
    centre = 1j * (hand.ranger_offset + distance + radius)

    def nearest_on_pad(angle):
        along = 1j * np.exp(-1j * angle)
        root = hand.half_spacing + hand.pad_offset * along / 1j
        run = ((centre - root) / along).real
        return run, root + run * along

    aimed_at_centre = -math.atan2(hand.half_spacing, centre.imag)
    angle = brentq(lambda a: abs(nearest_on_pad(a)[1] - centre) - radius, aimed_at_centre, 1.4)
    run, point = nearest_on_pad(angle)
    push = centre - point  # friction must cancel its forward part

    assert pinch.angle_for_range(radius, distance, hand) == approx(angle, abs=1e-9)
    assert pinch.angle_for_contact(radius, run, hand) == approx(angle, abs=1e-9)
    assert pinch.radius(angle, distance, hand) == approx(radius)
    assert pinch.contact_from_radius(angle, distance, radius, hand) == approx(run)
    assert pinch.contact_distance(angle, distance, hand) == approx(run)
    assert pinch.min_friction(angle) == approx(max(push.imag / -push.real, 0), abs=1e-9)


@quick
@given(angles, distances, geometries)
def test_eq_12_is_eq_10(angle, distance, hand):
    contact = pinch.contact_distance(angle, distance, hand)
    assert pinch.min_friction_at_contact(angle, distance, contact, hand) == approx(pinch.min_friction(angle), abs=1e-12)


@quick
@given(angles.filter(lambda angle: abs(angle) > 1e-4), distances)
def test_range_for_angle_undoes_radius(angle, distance):
    assert pinch.range_for_angle(pinch.radius(angle, distance), angle) == approx(distance)


@quick
@given(angles, st.floats(0.020, 0.200), st.floats(0, 1.5), st.floats(0, 1))
def test_decide_pinches_exactly_in_the_feasible_region(angle, distance, friction, max_ratio):
    pinches = pinch.decide(angle, distance, friction, max_ratio).mode == "pinch"
    assert pinches == pinch.feasible(angle, distance, friction, max_ratio=max_ratio)


@pytest.mark.parametrize(
    ("angle_deg", "distance", "friction", "expected"),
    [
        pytest.param(34.9, 0.030, 0.7, True, id="inside the friction cone"),
        pytest.param(35.1, 0.030, 0.7, False, id="pushed away"),
        pytest.param(0, 0.127, 0.7, True, id="at the tip"),
        pytest.param(0, 0.129, 0.7, False, id="past the tip"),
        pytest.param(10, 0.019, 0.7, False, id="too near to measure"),
        pytest.param(51, 0.020, 2.0, False, id="too wide"),
        pytest.param(-11, 0.030, 0.7, False, id="too narrow"),
        pytest.param(-10, 0.145, 0.7, False, id="pads already met"),
    ],
)
def test_the_feasible_region_ends_at_each_limit(angle_deg, distance, friction, expected):
    assert pinch.feasible(radians(angle_deg), distance, friction) is expected


@pytest.mark.parametrize(
    "function", [pinch.radius, pinch.contact_distance, pinch.angle_for_contact, pinch.angle_for_range]
)
def test_scalars_give_a_float_and_arrays_broadcast(function):
    assert type(function(0.1, 0.03)) is float
    grid = function([[0.05], [0.1]], [0.03, 0.04, 0.05])
    assert grid.shape == (2, 3)
    assert grid[1, 0] == approx(function(0.1, 0.03))


def test_a_grasp_says_where_a_pinch_would_touch_and_whether_it_would_hold():
    bucket = pinch.decide(pinch.angle_for_range(BUCKET, 0.030), 0.030)
    assert pinch.contact_distance(bucket.pinch_angle, pinch.range_for_angle(BUCKET, bucket.pinch_angle)) == approx(
        0.6 * JINZU.finger_length
    )
    assert all(words in bucket.reason for words in ("0.675", "0.807", "41.8°", "would not allow a pinch"))
    far_bottle = pinch.decide(pinch.angle_for_range(0.0325, 0.090), 0.090)
    assert far_bottle.mode == "grasp"
    assert "would allow a pinch" in far_bottle.reason


def test_a_grasp_says_when_the_pinch_would_be_too_near_to_measure():
    assert "least range of 20 mm" in pinch.decide(pinch.angle_for_range(0.140, 0.030), 0.030).reason


@pytest.mark.parametrize(("angle_deg", "distance"), [(-11, 0.030), (51, 0.018), (10, 0.018)])
def test_decide_believes_a_measurement_just_out_of_range(angle_deg, distance):
    assert pinch.decide(radians(angle_deg), distance, friction=2, max_ratio=1).mode == "pinch"


@pytest.mark.parametrize("angle_deg", [-20, 60])
def test_an_angle_far_out_of_range_is_a_grasp(angle_deg):
    decision = pinch.decide(radians(angle_deg), 0.020, friction=2, max_ratio=1)
    assert decision.mode == "grasp"
    assert "outside the fingers' range of -10° to 50°" in decision.reason


def test_fingers_that_closed_on_nothing_are_no_pinch():
    decision = pinch.decide(radians(-11), 0.130, max_ratio=1)
    assert (decision.mode, decision.radius) == ("grasp", 0)
    assert "no cylinder fits" in decision.reason


def test_a_ratio_that_no_contact_reaches_has_no_pinch_angle():
    narrow = pinch.decide(radians(-8), 0.030, max_ratio=0.05)
    assert narrow.mode == "grasp"
    assert math.isnan(narrow.pinch_angle)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pinch.radius(math.nan, 0.03), "angle .* not nan"),
        (lambda: pinch.radius(radians(90), 0.03), "angle .* not 90°"),
        (lambda: pinch.min_friction([0.1, 30]), r"angle .* \(30 rad\)"),
        (lambda: pinch.contact_distance(0.1, math.inf), "distance .* not inf"),
        (lambda: pinch.contact_distance(0.1, "near"), "distance .* not 'near'"),
        (lambda: pinch.angle_for_range([0.03, -0.02], 0.03), "radius .* not -0.02 m"),
        (lambda: pinch.angle_for_contact(0.01, 0.01), "at no angle .* 0.01 m"),
        (lambda: pinch.range_for_angle(0.03, 0), "angle of 0"),
        (lambda: pinch.min_friction_at_contact(0.1, 0.03, 0.025), "contact .* not 0.025 m"),
        (lambda: pinch.feasible(0.1, 0.03, -0.5), "friction .* not -0.5"),
        (lambda: pinch.decide(0.1, 0.03, friction=math.nan), "friction .* not nan"),
        (lambda: pinch.decide(0.1, 0.03, max_ratio=60), "max_ratio .* not 60"),
        (lambda: Geometry(finger_length=0), "finger_length"),
        (lambda: Geometry(min_angle=1.0), "min_angle"),
    ],
)
def test_impossible_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_plot_shades_each_condition_and_marks_the_case():
    panels = pinch_plot.draw(radians(20), 0.035, friction=0.7, max_ratio=1.0).axes

    def shaded(point):
        return [any(path.contains_point(point) for path in axes.collections[0].get_paths()) for axes in panels]

    assert shaded((20, 35)) == [True, True, True]
    assert shaded((40, 30)) == [True, False, False]
    assert shaded((20, 150)) == [False, True, False]
    assert [axes.lines[0].get_xydata()[0].tolist() for axes in panels] == [approx([20, 35])] * 3
