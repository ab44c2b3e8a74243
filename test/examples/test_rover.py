"""The example rover: a URDF and a rig file, and no code."""

import math
from pathlib import Path

import pytest

from gripstack.core.config.description import load_rig
from support.checkups import Patient
from support.programs import wait_for
from support.robots import Simulated

ROOT = Path(__file__).parents[2]
ROVER = ROOT / "examples/rover/rover.yaml"


def test_the_rover_truly_drives_the_arc_that_it_is_told():
    robot = Simulated(load_rig(ROVER))
    patient = Patient(robot.loop)
    for _ in range(30):
        robot.rig.drive(0.2, 0.5, robot.hardware.time)
        robot.wait(0.1)
    base, odometry = robot.hardware.engine.data.body("base_link"), robot.rig.wheels.odometry
    assert math.dist(base.xpos[:2], (0, 0.4)) == pytest.approx(0.4, abs=0.03)
    assert base.xpos[1] > 0.3
    assert (odometry.x, odometry.y) == pytest.approx(base.xpos[:2], abs=0.015)
    assert patient.was_sound


@pytest.mark.slow
def test_the_rover_follows_cmd_vel_over_ros_and_stops_when_that_ends(probe, programs):
    from geometry_msgs.msg import Twist, Vector3
    from nav_msgs.msg import Odometry

    odom = probe.listen(Odometry, "odom", read=lambda m: (m.pose.pose.position.x, m.twist.twist.linear.x))
    robot = programs("up", ROVER, "--sim")

    def far():
        probe.publish("cmd_vel", Twist(linear=Vector3(x=0.2)))
        return odom and odom[-1][0] > 0.3

    wait_for(far, "the rover to drive 0.3 m")
    assert max(speed for _, speed in odom) == pytest.approx(0.2, abs=0.05)
    wait_for(lambda: {speed for _, speed in odom[-20:]} == {0}, "the rover to stop")
    assert robot.ctrl_c() == 0
