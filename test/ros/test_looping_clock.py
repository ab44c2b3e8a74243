"""Nodes on simulated time, when a looping bag takes the clock back."""

from itertools import pairwise

import pytest

from gripstack.cli.live import lockstep_tap
from gripstack.hand.settings import HandSettings
from gripstack.hand.strategy import Hand
from gripstack.ros.launching.processes import node_command, ros_arguments
from gripstack.sim.hardware import Hardware
from gripstack.sim.lockstep import Lockstep
from gripstack.sim.scene import Scene
from gripstack.sim.tasks import Job
from gripstack.sim.terminals import Terminals
from gripstack.sim.world import IDEAL
from support.programs import wait_for

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist, Vector3
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from gripstack.core.behaviour import topics
from gripstack.ros import convert

SPEED = 0.1  # m/s


def node(programs, name, **parameters):
    return programs.start(*node_command(name, ros_arguments({"use_sim_time": True, **parameters})))


def test_odometry_resumes_with_no_spike_in_speed(probe, programs, jinzu, tmp_path):
    """The clock goes from over 30 s back to 0 while the wheels turn."""

    class Looping:
        origin = -30.0

        def publish(self, now):
            clock.publish(Clock(clock=convert.stamp(now - self.origin)))

        def must_wait(self, now):
            return False

    def drive():
        for _ in range(20):
            terminals.step()
            cmd_vel.publish(Twist(linear=Vector3(x=SPEED)))
        return list(heard)

    clock, cmd_vel = (probe.node.create_publisher(*each, 1) for each in ((Clock, "/clock"), (Twist, "cmd_vel")))
    heard = probe.listen(Odometry, "odom", 1000, lambda m: (topics.seconds(m.header.stamp), topics.odometry().read(m)))
    hardware, looping = Hardware(jinzu, Scene()), Looping()
    with Terminals(hardware, tmp_path, looping) as terminals:
        node(programs, "bridge", ports=f"{tmp_path}/*", connect_timeout_s=1e6, home_on_start=True)
        wait_for(lambda: any(odometry.x > 0.05 for _, odometry in drive()), "the robot to drive")
        looping.origin, before = hardware.time, heard[-1][1].x
        wait_for(lambda: any(time < 30 and odometry.x > before + 0.05 for time, odometry in drive()), "it to go on")
    assert max(abs(odometry.speed) for _, odometry in heard) < 1.5 * SPEED
    assert max(abs(new.x - old.x) for (_, old), (_, new) in pairwise(heard)) < 0.03


@pytest.fixture
def strategy(probe, programs, jinzu, tmp_path):
    """The strategy's node, on a looping second of a robot at rest."""
    with lockstep_tap(jinzu, Job("hand_strategy", "hand", ["pick"], Hand, HandSettings()), tmp_path / "bag") as tap:
        loop, hand = Lockstep(Hardware(jinzu, Scene(), world=IDEAL), tap), Hand(jinzu)
        loop.bring_up()
        for _ in range(100):
            loop.step_with(hand)
    programs("bag", "play", tmp_path / "bag", "--loop", "--clock")
    node(programs, "hand_strategy")


@pytest.mark.slow
def test_a_recorder_is_not_taken_for_the_bridge(probe, strategy, programs, tmp_path):
    programs("bag", "record", tmp_path / "again")
    wait_for(lambda: all(map(probe.node.count_subscribers, ("joint_trajectory", "joint_effort_limits"))))
    wait_for(lambda: probe.call("hand/pick").message == "the bridge is not listening")


@pytest.mark.slow
def test_a_run_is_stopped_and_the_strategys_output_resumes(probe, strategy):
    statuses, twists = probe.statuses("hand/status"), probe.listen(Twist, "cmd_vel")
    markers = probe.listen(MarkerArray, "hand/markers")
    probe.listen(JointTrajectory, "joint_trajectory")  # in the bridge's place
    probe.listen(JointState, "joint_effort_limits")

    def jumped():
        probe.call("hand/pick")
        return [values["run"] for _, values in statuses if values["reason"] == "the clock jumped back"]

    wait_for(lambda: len(jumped()) >= 2, lambda: f"two runs to meet the jump in {statuses}")
    drawn = len(markers)
    wait_for(lambda: len(markers) > drawn + 15, "markers for more than a lap")
    wait_for(lambda: twists and twists[-1] == Twist(), "a stop to be the last word")
