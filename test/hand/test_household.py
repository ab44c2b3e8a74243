"""Picks and places in the world `real`: on a desk of the wrong height, of boxes, and among other objects."""

import math

import pytest

from gripstack.errors import GripstackError
from gripstack.hand.sim.pick import PickObject
from gripstack.hand.sim.watch import Watch
from gripstack.sim.world import IDEAL, REAL
from support.picking import Picking, cylinder

pytestmark = pytest.mark.slow


def bottle(offset_mm=0, **changes):
    return cylinder(**{"offset_mm": offset_mm, "distance_mm": 80, "mass_g": 100, **changes})


def among(rig, objects, **more):
    robot = Picking(rig, None, strategy="adaptive", objects=objects, **more)
    robot.watch = Watch(robot.hardware)
    robot.on_step = robot.watch.update
    return robot


@pytest.mark.parametrize(("world", "error", "distance_mm"), [(REAL, 0.05, 400), (REAL, -0.05, 80), (IDEAL, 0.05, 80)])
def test_a_desk_that_is_50_mm_off_is_found_with_a_gentle_touch(jinzu, world, error, distance_mm):
    """The high desk's edge is in the ranger's cone before the far bottle is."""
    robot = among(jinzu, {"bottle": bottle(distance_mm=distance_mm)}, world=world, desk_error=error)
    status = robot.pick("pinch")
    droop = 20 if world is REAL else 0  # mm that the encoders do not show
    assert -2 < status.values["desk_mm"] - (350 + 1e3 * error) < droop + 5
    assert status.values["radius_mm"] == pytest.approx(32.5, abs=3 * status.values["radius_sd_mm"])
    assert 0.5 < robot.watch.desk_force < 15


def test_a_bearing_chooses_the_object_and_it_is_placed_past_its_neighbours(jinzu):
    robot = among(jinzu, {"left": bottle(260), "middle": bottle(), "right": bottle(-260)})
    x, y, _ = robot.centre("left")
    assert robot.run("pick", bearing_deg=math.degrees(math.atan2(y, x))).stage == "holding", robot.hand.status.reason
    assert robot.watch.aloft_since(robot.hardware.time - 0.3) == ["left"]

    x, y, _ = robot.centre("middle")
    with pytest.raises(GripstackError, match="another object stands at that place"):
        robot.run("place", place_x_m=x, place_y_m=y + 0.03)
    with pytest.raises(GripstackError, match="needs the parameters place_x_m and place_y_m"):
        robot.run("place", place_x_m=x)
    with pytest.raises(GripstackError, match="over the limit"):
        robot.run("place", place_x_m=30.0, place_y_m=0.0)

    place = (x + 0.2, 0.2)
    status = robot.run("place", place_x_m=place[0], place_y_m=place[1])
    assert (status.stage, status.values["loaded"]) == ("done", False), status.reason
    assert math.dist(robot.centre("left")[:2], place) < 0.02
    assert robot.watch.fates["left"].standing and robot.watch.shoved(but="left") < 0.001
    assert robot.watch.desk_force < 15
    at = robot.hand.seen.odometry
    assert (at.x, at.y, at.yaw) == pytest.approx((0, 0, 0), abs=0.02)
    with pytest.raises(GripstackError, match="holds nothing"):
        robot.run("place", place_x_m=x, place_y_m=0.3)


def test_a_far_place_is_reached_by_the_arm_since_the_base_would_run_into_the_desk(jinzu):
    robot = among(jinzu, {"bucket": cylinder("bucket", radius_mm=100, height_mm=160, distance_mm=80)})
    x, y, _ = robot.centre()
    assert robot.pick().stage == "holding"
    assert robot.run("place", place_x_m=x + 0.6, place_y_m=y).cause == "out_of_reach"
    assert robot.run("place", place_x_m=x + 0.28, place_y_m=y).stage == "done", robot.hand.status.reason
    assert robot.centre()[0] == pytest.approx(x + 0.28, abs=0.025)
    assert robot.watch.fates["bucket"].standing and robot.watch.desk_force < 15


def test_a_place_on_the_desks_edge_keeps_the_grip(jinzu):
    robot = among(jinzu, {"bottle": bottle()}, max_height_m=0.05)
    assert robot.pick().stage == "holding"
    status = robot.run("place", place_x_m=robot.hardware.scene.desk.edge - 0.012, place_y_m=0.0)
    assert status.stage == "failed" and status.cause in ("edge", "no_support"), status.reason
    assert robot.gripped() and robot.clearance()[0] > 0.01


def test_two_bottles_with_a_gap_of_20_mm_are_not_taken_for_one(jinzu):
    robot = among(jinzu, {"one": bottle(42.5), "other": bottle(-42.5)})
    status = robot.pick()
    assert (status.stage, status.cause) == ("failed", "crowded") and "gap" in status.reason
    assert "close" not in robot.stages and robot.watch.shoved(but=None) < 0.012


def test_a_long_box_is_grasped_since_it_would_pivot_in_a_pinch(jinzu):
    size = {"length_mm": 164, "width_mm": 72, "height_mm": 213}
    robot = among(
        jinzu, {"box": PickObject(shape="box", **size, mass_g=411, friction=0.7, distance_mm=80, offset_mm=0)}
    )
    status = robot.pick()
    assert (status.stage, status.values["mode"], status.values["round"]) == ("holding", "grasp", False), status.reason
    assert status.values["width_mm"] == pytest.approx(72, abs=12)
    height, upright = robot.clearance()
    assert height > 0.05 and upright > math.cos(math.radians(15))


def test_an_object_that_is_moved_during_the_approach_is_searched_for_again(jinzu):
    robot = among(jinzu, {"bottle": bottle()})
    robot.pick("desk")
    engine = robot.hardware.engine
    engine.data.qpos[engine.model.jnt_qposadr[engine.model.body(robot.item.id).jntadr[0]]] += 0.12  # someone moves it
    status = robot.until("pinch")
    assert status.values["searches"] == 2
    assert status.values["radius_mm"] == pytest.approx(32.5, abs=4)
