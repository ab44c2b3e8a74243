"""`gripstack up`: how it starts, how it ends, and two robots side by side."""

import os
import resource
import signal
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gripstack.bags.messages import decode
from gripstack.bags.reader import Bag
from gripstack.cli.main import build_app
from gripstack.core.behaviour.statuses import STATUS
from gripstack.core.behaviour.topics import seconds
from gripstack.core.control.trajectory import Point, Trajectory
from gripstack.errors import InputError
from support.programs import alive, ending, wait_for


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--sim", "bullet"], "unknown engine 'bullet'"),
        (["--sim", "--only", "bridge", "planner"], "jinzu has no node 'planner'"),
        (["--sim", "--ports", "nowhere/*"], "sim or ports, not both"),
        (["--ports", "nowhere/*", "--view"], "needs --sim"),
        (["--ports", "nowhere/*", "stray"], "what is 'stray' for"),
        (["--sim", "--record", __file__], "exists already"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(words, message):
    with pytest.raises(InputError, match=message):
        CliRunner().invoke(build_app(), ["up", "jinzu", *words], catch_exceptions=False)


def test_without_its_boards_the_bridge_fails_and_never_simulates(probe, programs, tmp_path):
    parameters = ["-p", f"ports:={tmp_path}/*", "-p", "connect_timeout_s:=0.2"]
    bridge = programs.start(sys.executable, "-m", "gripstack.ros", "bridge", "--ros-args", *parameters)

    assert bridge.wait() == 1
    assert f"no board of jinzu has answered. No port matches {tmp_path}/*." in bridge.stderr
    assert "Traceback" not in bridge.stderr


def test_a_node_refuses_a_malformed_ros_argument(probe, programs):
    node = programs.start(sys.executable, "-m", "gripstack.ros", "hand_strategy", "--ros-args", "-p", "friction=1")

    assert node.wait() == 2
    assert "friction=1" in node.stderr
    assert "Traceback" not in node.stderr


def test_when_one_node_dies_all_end(probe, programs, tmp_path):
    up = programs("up", "jinzu", "--ports", f"{tmp_path}/*")
    bridge, strategy = wait_for(lambda: len(found := up.children) == 2 and found, "both nodes")
    os.kill(strategy, 9)

    assert up.wait() == 1
    assert "gripstack: hand_strategy ended with status -9" in up.stderr
    assert not alive(bridge)


@pytest.mark.slow
def test_a_killed_command_leaves_nothing_alive(probe, programs):
    up = programs("up", "jinzu", "--sim", "--only", "bridge")
    up.says("ready")
    started = up.children
    assert len(started) == 2
    with ending(started):
        up.process.kill()


class Robot:
    def __init__(self, probe, programs, namespace, *flags):
        from sensor_msgs.msg import JointState

        def read(message):
            return {"time": seconds(message.header.stamp), **dict(zip(message.name, message.position, strict=True))}

        self.joints = probe.listen(JointState, f"{namespace}/joint_states", read=read)
        self.states = probe.statuses(f"{namespace}/rig/status")
        self.program = programs("up", "jinzu", "--sim", "--only", "bridge", "--namespace", namespace, *flags)
        wait_for(lambda: self.joints and "j1" in self.joints[-1] and self.state == "ready", f"{namespace} to be homed")

    @property
    def state(self):
        return self.states[-1][0] if self.states else None


@pytest.mark.slow
def test_two_robots_in_different_namespaces_do_not_disturb_each_other(probe, programs, tmp_path):
    from diagnostic_msgs.msg import DiagnosticArray

    from support.probe import trajectory_message

    left = Robot(probe, programs, "left", "--record", tmp_path / "bag")
    right = Robot(probe, programs, "right")  # its simulated time is well behind
    names = probe.listen(DiagnosticArray, "/diagnostics", read=lambda message: message.status[0].name)
    left.program.says("Recording")

    assert probe.call("right/stop").success
    wait_for(lambda: right.state == "stopped", "the stop")
    wait_for(lambda: probe.node.count_subscribers("left/joint_trajectory"), "the bridge")
    move = trajectory_message(Trajectory(["j1"], [Point(0.8, [0.3])]))
    probe.publish("left/joint_trajectory", move, listeners=2)  # the bridge and the recorder
    wait_for(lambda: left.joints[-1]["j1"] > 0.29, "the left robot to move")
    wait_for(lambda: {name.split("/")[0] for name in names} == {"left", "right"}, "both robots' diagnostics")

    assert abs(right.joints[-1]["j1"]) < 0.01
    assert "stopped" not in [state for state, _ in left.states]
    for robot in (left, right):
        times = [each["time"] for each in robot.joints]
        assert times == sorted(times)
    assert right.program.ctrl_c() == 0
    count = len(left.joints)
    wait_for(lambda: len(left.joints) > count + 50, "the left robot to go on")
    assert left.state == "ready"

    assert left.program.ctrl_c() == 0
    assert "stopped" not in left.program.stderr
    assert "another bridge" not in left.program.stderr
    with Bag(tmp_path / "bag") as bag:
        assert bag.counts["/left/joint_trajectory/recorded"] == 1
        assert bag.counts["/left/joint_states"] > 50


@pytest.mark.slow
def test_a_rig_waits_for_its_recorder_and_goes_on_when_the_disk_fills(probe, programs, tmp_path):
    from diagnostic_msgs.msg import DiagnosticArray
    from std_msgs.msg import String

    rig, hand = probe.statuses("rig/status"), probe.statuses("vacuum/status")
    errors = probe.listen(DiagnosticArray, "/diagnostics", read=lambda message: message.status[0])
    up = programs("up", "vacuum", "--sim", "--record", tmp_path / "bag")
    recorder = wait_for(lambda: len(found := up.children) == 4 and found)[1]
    os.kill(recorder, signal.SIGSTOP)
    try:
        waiting = {"reason": "the recorder does not hear the rig yet", "cause": "objection", "joints": ""}
        wait_for(lambda: rig and rig[-1] == ("connecting", waiting))
    finally:
        os.kill(recorder, signal.SIGCONT)
    wait_for(lambda: probe.call("vacuum/pick").success, "the pick to start")
    wait_for(lambda: hand[-1][0] in ("holding", "failed"), lambda: hand)
    resource.prlimit(recorder, resource.RLIMIT_FSIZE, (20_000, 20_000))
    up.says("the recorder has ended")

    steps = probe.listen(String, "vacuum/steps")
    wait_for(lambda: len(steps) > 100, "the hand to go on watching its load")
    assert (rig[-1][0], hand[-1][0], hand[-1][1]["loaded"]) == ("ready", "holding", "true"), hand[-1]
    wait_for(lambda: any(each.name == "bag_recorder" and "cannot write" in each.message for each in errors))
    assert up.ctrl_c() == 1 and "the recording is not whole" in up.stderr
    with Bag(tmp_path / "bag") as bag:
        states = [decode(STATUS, data).status[0].message for name, _, data in bag.records() if name == "/rig/status"]
        assert states[0] == "connecting" and "homing" in states and bag.counts["/vacuum/setpoint/recorded"]
        assert bag.counts["/rig/health"]
        assert not any(str(Path.home()).encode() in data for _, _, data in bag.records())


@pytest.mark.slow
def test_no_topic_of_our_bag_reaches_a_robot_but_by_commands(probe, programs, tmp_path):
    """`ros2 bag play` publishes each topic under its stored name."""
    demo = programs("demo", "pick", "--no-ros", "--distance-mm", 60, "--record", tmp_path / "bag")
    robot = Robot(probe, programs, "")
    assert demo.wait() == 0
    wait_for(lambda: probe.node.count_subscribers("cmd_vel") and probe.node.count_subscribers("joint_effort_limits"))
    with Bag(tmp_path / "bag") as bag:
        assert {f"/{name}/recorded" for name in ("cmd_vel", "joint_trajectory", "joint_effort_limits")} < {*bag.counts}
        heard = {name for name in bag.topics if probe.node.count_subscribers(name)}
    assert heard == {"/joint_states", "/rig/status"}  # by this test

    programs("bag", "play", tmp_path / "bag", "--commands")
    wait_for(lambda: abs(robot.joints[-1]["j8"]) > 0.2, "the fingers to fold")
    assert robot.state == "ready"
