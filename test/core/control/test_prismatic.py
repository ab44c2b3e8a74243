"""Motor boards on lead screws."""

import pytest

from gripstack.core.config.description import load_rig
from gripstack.core.control.trajectory import Point
from gripstack.errors import InputError
from gripstack.resources import CONFIG
from gripstack.sim.world import REAL
from support.robots import Simulated

URDF = f"""<robot name="stage" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="{CONFIG}/../urdf/parts.xacro"/>
  <xacro:include filename="{CONFIG}/../urdf/stage.xacro"/>
  <xacro:stage height="0.15"/>
</robot>"""
RIG = """
version: 1
urdf: stage.xacro
motors:
  screw:
    counts_per_turn: 1600
    stall_torque_nm: 0.25
    hold_torque_nm: 0.08
    free_speed_rad_s: 80
    max_acceleration_rad_s2: 400
    gains: {kp: 1.5, ki: 12, kd: 0.004}
    inertia_kg_m2: 0.00002
    friction_nm: 0.004
boards:
  motor_x:
    kind: motor
    id: 1
    axes: [{joint: stage_x, motor: screw, travel_mm_per_turn: 8, pwm: 9, direction: 8, encoder: [2, 3], home_mm: 20}]
  motor_y:
    kind: motor
    id: 2
    axes: [{joint: stage_y, motor: screw, travel_mm_per_turn: 8, pwm: 9, direction: 8, encoder: [2, 3]}]
  motor_z:
    kind: motor
    id: 3
    axes: [{joint: stage_z, motor: screw, travel_mm_per_turn: 8, pwm: 9, direction: 8, encoder: [2, 3]}]
"""


@pytest.fixture
def stage(tmp_path):
    def load(old="", new=""):
        (tmp_path / "stage.xacro").write_text(URDF)
        (tmp_path / "stage.yaml").write_text(RIG.replace(old, new, 1))
        return load_rig(tmp_path / "stage.yaml")

    return load


def test_slides_go_to_their_points_in_metres(stage):
    robot = Simulated(stage())
    assert robot.rig.axes["stage_x"].position == pytest.approx(0.02, abs=1e-4)
    robot.follow(["stage_x", "stage_z"], Point(2, [-0.04, -0.05], [0, 0]))
    assert robot.endings(2.5) == ["done"]
    assert robot.angles() == pytest.approx({"stage_x": -0.04, "stage_y": 0, "stage_z": -0.05}, abs=5e-5)
    assert "0.2 m, past its limits" in robot.follow(["stage_x"], Point(9, [0.2])).reason
    assert "its limit is 0.06 m/s" in robot.follow(["stage_x"], Point(0.1, [-0.03])).reason


def test_an_effort_limit_is_in_newtons(stage):
    robot = Simulated(stage())
    robot.rig.limit_efforts({"stage_z": 30})
    robot.follow(["stage_z"], Point(2, [-0.02]))
    robot.wait(1)
    robot.hardware.engine.model.joint("stage_z").range[0] = -0.012  # something in the way
    assert robot.endings(3) == ["holding"]
    assert robot.hardware.engine.data.actuator("stage_z").ctrl[0] == pytest.approx(-30, rel=0.06)


def test_a_slide_homes_against_its_stop(stage):
    robot = Simulated(stage("joint: stage_y,", "joint: stage_y, homing: upper_stop, home_mm: 50,"), world=REAL)
    assert robot.rig.axes["stage_y"].position == pytest.approx(robot.angles()["stage_y"], abs=2e-4)
    assert robot.angles()["stage_y"] == pytest.approx(0.05, abs=5e-4)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (" travel_mm_per_turn: 8,", "", "needs travel_mm_per_turn"),
        ("home_mm: 20", "home_deg: 20", "home_mm in place of home_deg"),
        ("home_mm: 20", "home_mm: 200", "-170.0 mm to 170.0 mm"),
    ],
)
def test_a_slide_that_is_described_as_a_hinge_is_refused(stage, old, new, message):
    with pytest.raises(InputError, match=message):
        stage(old, new)
