"""The paper's strategy, through the firmware, in physics."""

import math

import pytest

from gripstack.core.control.trajectory import Point
from gripstack.errors import GripstackError
from gripstack.hand import pinch
from gripstack.hand.anatomy import Anatomy
from gripstack.hand.sim.pick import OBJECTS
from gripstack.sim.world import IDEAL
from support.checkups import Patient
from support.picking import BRISK, Picking, cylinder

STILL = 0.01  # rad; two counts of the coarsest encoder
PINCH = ["start", "fold", "desk", "approach", "close", "decide", "pinch", "lift", "holding"]
GRASP = ["start", "fold", "desk", "approach", "close", "decide", "retreat", "rise", "feel", "grasp", "lift", "holding"]


def test_the_urdf_has_the_geometry_of_the_equations(jinzu):
    assert vars(Anatomy(jinzu).geometry) == pytest.approx(vars(pinch.JINZU))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bottle-a", "bucket", "plant-pot", "trash-box"])
def test_the_papers_objects_are_measured_lifted_and_put_back(jinzu, name):
    robot, radius = Picking(jinzu, OBJECTS[name], seed=7), OBJECTS[name].radius_mm
    patient = Patient(robot.loop)
    status = robot.pick()
    assert robot.stages == (GRASP if name == "bucket" else PINCH), status.reason
    assert status.values["claimed"] is True
    assert status.values["radius_mm"] == pytest.approx(radius, rel=0.05, abs=3)
    robot.wait(3)
    assert robot.clearance() == pytest.approx((0.05, 1), abs=0.01)

    status = robot.release()
    assert (status.stage, status.values["claimed"]) == ("done", False), status.reason
    assert robot.clearance() == pytest.approx((0, 1), abs=0.001)
    assert not robot.hardware.engine.contacts()
    assert patient.was_sound


@pytest.mark.slow
def test_a_grasp_reports_the_angle_at_which_a_pinch_would_do(jinzu):
    """Eq. 13. With so little friction assumed, the trash box is grasped."""
    status = Picking(jinzu, OBJECTS["trash-box"], friction=0.1, max_contact_ratio=0.7, **BRISK).pick("retreat")
    assert (status.values["friction"], status.values["max_contact_ratio"]) == (0.1, 0.7)
    assert status.values["mode"] == "grasp"
    assert status.values["min_friction"] == pytest.approx(math.tan(math.radians(status.values["angle_deg"])))
    assert status.values["pinch_angle_deg"] < status.values["angle_deg"]


@pytest.mark.slow
def test_it_picks_again_after_a_release(jinzu):
    robot = Picking(jinzu, OBJECTS["bottle-b"], world=IDEAL, **BRISK)
    for _ in range(2):
        assert robot.pick().stage == "holding", robot.hand.status.reason
        assert robot.clearance()[0] > 0.04
        assert robot.release().stage == "done", robot.hand.status.reason


@pytest.mark.slow
def test_a_release_sets_the_object_down_where_the_arm_has_carried_it(jinzu):
    robot = Picking(jinzu, cylinder(), **BRISK)
    robot.pick()
    robot.follow(["j1"], Point(1.5, [0.25]))
    robot.wait(2)
    carried = robot.centre()
    assert carried[1] > 0.15
    assert robot.release().stage == "done", robot.hand.status.reason
    assert robot.centre()[:2] == pytest.approx(carried[:2], abs=0.02)  # the arm's sideways play
    assert robot.clearance() == pytest.approx((0, 1), abs=0.001)


@pytest.mark.slow
def test_a_thin_object_is_felt_with_one_finger_and_grasped(jinzu):
    robot = Picking(jinzu, cylinder(radius_mm=26), max_contact_ratio=0.1, **BRISK)
    status = robot.pick()
    assert robot.stages == GRASP, status.reason
    assert status.values["height_mm"] == pytest.approx(210, abs=5)
    assert robot.clearance()[0] > 0.04


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "fault", "reason"),
    [
        (cylinder(), "no-object", "nothing in front of the hand"),
        (cylinder("bucket", radius_mm=150), None, "too large to take"),
        (cylinder("bucket", radius_mm=300, mass_g=2000), None, "too large to take"),
        (cylinder("bucket", height_mm=400), None, "too tall"),
        (cylinder("trash-box", friction=0.1), None, "slipped"),
        (cylinder(), "silent-ranger", "the ranger is silent"),
        (cylinder(), "jammed-finger", "j8 stalled"),
    ],
)
def test_a_failure_has_its_reason_claims_nothing_and_leaves_the_robot_still(jinzu, target, fault, reason):
    robot = Picking(jinzu, target, fault=fault, **BRISK)
    status = robot.pick()
    assert (status.stage, status.values["claimed"]) == ("failed", False)
    assert reason in status.reason
    robot.wait(0.5)
    assert robot.drift() < STILL


@pytest.mark.slow
def test_a_ranger_that_falls_silent_during_the_approach_stops_the_base(jinzu):
    robot = Picking(jinzu, cylinder(distance_mm=400))
    robot.pick("desk")
    robot.wait(0.5)
    assert robot.hand.seen.odometry.speed > 0.15
    robot.hardware.devices["sensors_left"].silent = True
    assert "the ranger is silent" in robot.until().reason
    assert robot.hand.seen.odometry.x < 0.3
    robot.wait(0.5)
    assert robot.drift() < STILL
    assert not robot.hardware.engine.contacts()


@pytest.mark.slow
def test_scissors_that_jam_as_they_close_are_not_taken_for_a_touch(jinzu):
    robot = Picking(jinzu, cylinder())
    robot.pick("close")
    robot.wait(0.5)
    robot.hardware.engine.jam("j6")
    status = robot.until()
    assert (status.stage, status.values["claimed"]) == ("failed", False)
    assert "j6" in status.reason and "jammed" in status.reason


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "stage"),
    [
        *(("bottle-a", stage) for stage in ("fold", "approach", "close", "pinch", "lift")),
        *(("bucket", stage) for stage in ("retreat", "rise", "feel", "grasp", "lift")),
    ],
)
def test_cancel_stops_at_any_stage_and_drops_nothing(jinzu, name, stage):
    robot = Picking(jinzu, OBJECTS[name], **BRISK)
    robot.pick(stage)
    robot.wait(1.1 if stage == "lift" else 0.4)
    assert robot.hand.status.stage == stage
    robot.loop.obey(robot.hand.cancel())
    robot.wait(0.3)
    assert (robot.hand.status.stage, robot.hand.status.values["claimed"]) == ("cancelled", False)
    assert robot.drift() < STILL
    if stage == "lift":
        assert robot.clearance()[0] > 0.003
    if stage in ("close", "pinch", "lift", "feel", "grasp"):
        with pytest.raises(GripstackError, match="release it first"):
            robot.pick()
        assert robot.release().stage == "done", robot.hand.status.reason
        assert robot.clearance() == pytest.approx((0, 1), abs=0.001)


def test_a_trajectory_from_outside_cancels_the_run_and_is_carried_out(jinzu):
    robot = Picking(jinzu, cylinder())
    robot.pick("fold")
    robot.wait(1)
    robot.follow(["j1"], Point(1.0, [0.3]))
    assert robot.until().stage == "cancelled"
    robot.wait(1.2)
    assert robot.angles()["j1"] == pytest.approx(0.3, abs=0.01)
    assert robot.drift() < STILL


def test_a_strategy_that_dies_mid_move_leaves_the_robot_to_stop_by_itself(jinzu):
    robot = Picking(jinzu, cylinder())
    robot.pick("fold")
    robot.wait(2)
    assert robot.drift(0.1) > STILL
    robot.step = robot.loop.step
    robot.wait(0.7)
    assert robot.drift() < STILL


def test_requests_that_make_no_sense_now_are_refused_with_a_reason(jinzu):
    robot = Picking(jinzu, cylinder())
    with pytest.raises(GripstackError, match="holds nothing"):
        robot.release()
    robot.pick("fold")
    with pytest.raises(GripstackError, match="run 1 is still in its stage fold"):
        robot.pick()
    robot.rig.stop()
    assert "stop was requested" in robot.until().reason
    with pytest.raises(GripstackError, match="the rig is stopped"):
        robot.pick()
