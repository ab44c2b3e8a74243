"""The adaptive strategy, through the firmware, in physics."""

import math

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from gripstack import Snapshot
from gripstack.errors import GripstackError
from gripstack.hand.settings import HandSettings
from gripstack.hand.summary import verdict
from gripstack.sim.mujoco.objects import body_name
from gripstack.sim.world import REAL
from support.gaps import Gaps
from support.picking import BRISK, Picking, cylinder

ON_DESK = pytest.approx((0, 1), abs=0.001)
LIFTED = pytest.approx((0.05, 1), abs=0.01)


def near(name="bottle-a", **changes):
    return cylinder(name, **{"distance_mm": 60, **changes})


def adaptive(rig, target, **more):
    return Picking(rig, target, strategy="adaptive", **more)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def decisions(robot):
    return [status.values for status in robot.reports if status.stage == "decide"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "mode", "world"),
    [
        (cylinder(offset_mm=-150), "pinch", REAL),
        (cylinder("bucket", offset_mm=150), "grasp", REAL),
        (cylinder(radius_mm=20, height_mm=120, distance_mm=400, offset_mm=150), "pinch", REAL.rougher(1.5)),
    ],
)
def test_an_object_off_to_one_side_is_found_lifted_gently_and_put_back(jinzu, target, mode, world):
    """No link passes through the desk, the object or another link meanwhile."""
    robot = adaptive(jinzu, target, world=world)
    gaps = Gaps(robot.hardware)
    robot.on_step = gaps.measure
    x, y, _ = robot.centre()
    status = robot.pick()
    assert (status.stage, status.values["mode"], status.values["claimed"]) == ("holding", mode, True), status.reason
    assert status.values["turn_deg"] == pytest.approx(math.degrees(math.atan2(y, x)), abs=world.backlash_deg)
    assert status.values["force_n"] < 13
    robot.wait(1)
    assert (robot.hand.status.stage, robot.clearance()) == ("holding", LIFTED)
    assert robot.release().stage == "done"
    assert robot.clearance() == ON_DESK
    assert gaps.nearest["left_f_link_sponge" if mode == "grasp" else "left_u_link_sponge", body_name("cylinder")] < 1e-4
    assert gaps.overlaps() == {}


@pytest.mark.slow
def test_it_pinches_again_where_the_margin_is_best_and_harder_after_a_slip(jinzu):
    robot = adaptive(jinzu, near("trash-box", mass_g=400))
    status = robot.pick()
    first, second, *_ = decisions(robot)
    assert second["range_mm"] > first["range_mm"] + 7
    assert second["min_friction"] < first["min_friction"] - 0.03
    assert "slip" in robot.stages and status.values["attempt"] > 1
    assert (status.stage, status.values["mode"], robot.clearance()) == ("holding", "pinch", LIFTED)
    assert status.values["force_n"] > 10


@pytest.mark.slow
def test_push_away_bounds_the_friction_and_turns_the_pinch_into_a_grasp(jinzu):
    robot = adaptive(jinzu, near("trash-box", friction=0.2, mass_g=40), **BRISK)
    status = robot.pick()
    assert 0.2 < status.values["friction"] < 0.40  # above the true one, and under tan φ at the first stand-off
    assert (status.stage, status.values["mode"]) == ("holding", "grasp") and robot.clearance()[0] > 0.04
    shown = verdict(Snapshot(0.0, robot.hand.seen, {"hand": status}), HandSettings(), robot.hand.body.geometry)
    assert (shown.title, shown.region.friction) == ("Switch to grasp", status.values["friction"])


@pytest.mark.slow
def test_an_object_up_which_the_pads_slide_is_never_claimed(jinzu):
    """At a radius of 26 mm the pads are parallel, and sliding changes neither the range nor their angle."""
    robot = adaptive(jinzu, near(mass_g=2500, radius_mm=26, friction=0.5), max_attempts=2)
    status = robot.pick()
    assert status.stage == "failed" and "too heavy" in status.reason, status.reason
    assert robot.stages.count("slip") == 2
    assert not any(report.values["claimed"] for report in robot.reports)
    assert robot.clearance() == ON_DESK
    assert not robot.hardware.engine.contacts()
    with pytest.raises(GripstackError, match="holds nothing"):
        robot.release()


@pytest.mark.slow
@pytest.mark.parametrize("target", [near(mass_g=150), near("bucket")])
def test_a_fragile_object_is_never_squeezed_over_the_limit(jinzu, target):
    """By the simulator's contact forces, over any 30 ms, from the first touch until the hand has let go."""
    robot, forces = adaptive(jinzu, target, max_force_n=8), []
    robot.on_step = lambda: forces.append(max(robot.pad_forces().values(), default=0))
    assert (robot.pick().stage, robot.clearance()) == ("holding", LIFTED), robot.hand.status.reason
    assert robot.release().stage == "done"
    assert 3 < np.mean(sliding_window_view(forces, 3), axis=1).max() < 8


@pytest.mark.slow
def test_the_claim_is_taken_back_when_the_object_falls_later(jinzu):
    robot = adaptive(jinzu, near(), **BRISK)
    assert robot.pick().stage == "holding"
    robot.item.xfrc_applied[0] = 30.0  # N: someone takes it
    robot.wait(0.05)
    robot.item.xfrc_applied[0] = 0.0
    robot.wait(1)
    assert (robot.hand.status.stage, robot.hand.status.values["claimed"]) == ("failed", False)
    assert robot.release().stage == "done"


@pytest.mark.slow
def test_a_base_with_stiff_gears_yields_to_an_object_that_will_not_slide(jinzu):
    robot = adaptive(jinzu, near(mass_g=4000), **BRISK)
    robot.pick("close")
    engine = robot.hardware.engine
    for wheel in ("left_wheel", "right_wheel"):
        engine.model.dof_frictionloss[engine.model.joint(wheel).dofadr] = 0.9
    engine.data.qpos[engine.model.jnt_qposadr[engine.model.body(robot.item.id).jntadr[0]] + 1] += 0.008  # a poor aim
    assert robot.until("pinch").values["radius_mm"] == pytest.approx(32.5, abs=4.5)


@pytest.mark.slow
def test_with_nothing_to_find_it_turns_back_and_says_so(jinzu):
    robot = adaptive(jinzu, near(), fault="no-object")
    status = robot.pick()
    assert (status.stage, status.values["claimed"]) == ("failed", False)
    assert "nothing in front of the hand" in status.reason
    assert robot.hand.seen.odometry.yaw == pytest.approx(0, abs=0.005)
    assert robot.drift() < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("stage", ["search", "try"])
def test_cancel_stops_the_search_and_the_trial_lift(jinzu, stage):
    robot = adaptive(jinzu, near(), **BRISK)
    robot.pick(stage)
    robot.wait(1.3)
    assert robot.hand.status.stage == stage
    robot.loop.obey(robot.hand.cancel())
    robot.wait(0.4)
    assert robot.drift() < 0.01
    if stage == "try":
        assert robot.clearance()[0] > 0.005
        assert robot.release().stage == "done"
        assert robot.clearance() == ON_DESK
