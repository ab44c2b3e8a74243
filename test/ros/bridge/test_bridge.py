"""JINZU's nodes on simulated hardware, as a user's own node meets them."""

import math

import pytest

from gripstack.core.behaviour.health import HEALTH
from gripstack.core.control.trajectory import Point, Trajectory
from support.programs import wait_for

JOINTS = {"left_wheel", "right_wheel", "j6_mirror", *(f"j{number}" for number in range(1, 11))}


class Robot:
    def __init__(self, probe, programs):
        from sensor_msgs.msg import JointState

        self.probe = probe
        self.rig, self.motions, self.hand = map(
            probe.statuses, ("rig/status", "joint_trajectory/status", "hand/status")
        )
        self.joints = probe.listen(
            JointState, "joint_states", read=lambda m: dict(zip(m.name, m.position, strict=True))
        )
        self.program = programs("up", "jinzu", "--sim")
        wait_for(lambda: self.joints and "j1" in self.joints[-1], "homed joints")
        self.becomes("ready")

    def becomes(self, state):
        wait_for(lambda: self.rig and self.rig[-1][0] == state, lambda: f"{state} in {self.rig}")

    def follow(self, joints, *points):
        """How a trajectory ended, and why."""
        from support.probe import trajectory_message

        label = f"test {len(self.motions)}"
        self.probe.publish("joint_trajectory", trajectory_message(Trajectory(joints, points, label)))
        ended = lambda: [(s, v["reason"]) for s, v in self.motions if v["source"] == label and s != "moving"]  # noqa: E731
        return wait_for(ended, "the trajectory's end")[0]

    def drift(self, skip=40, samples=50):
        """How far any joint moves over some samples to come."""
        first = len(self.joints) + skip
        wait_for(lambda: len(self.joints) > first + samples, "joint states")
        return max(abs(self.joints[first + samples][name] - at) for name, at in self.joints[first].items())


@pytest.fixture
def robot(probe, programs):
    return Robot(probe, programs)


def test_the_bridge_publishes_the_whole_robot(robot, probe, jinzu):
    from diagnostic_msgs.msg import DiagnosticArray
    from nav_msgs.msg import Odometry
    from sensor_msgs.msg import JointState, Range
    from std_msgs.msg import String

    from gripstack.core.behaviour.statuses import OK
    from gripstack.ros.convert import LATCHED

    topics = {"hand/range": Range, "hand/touch": JointState, "odom": Odometry, "motor_j2/samples": JointState}
    heard = [probe.listen(kind, topic) for topic, kind in {**topics, "/diagnostics": DiagnosticArray}.items()]
    heard.append(probe.listen(String, "robot_description", LATCHED))
    wait_for(lambda: all(heard), "every topic")
    ping, touch, odom, samples, diagnostics, description = (messages[-1] for messages in heard)

    assert set(robot.joints[-1]) == JOINTS
    assert robot.joints[-1]["j3"] == pytest.approx(math.radians(20), abs=0.01)
    assert (ping.header.frame_id, ping.min_range) == ("ranger", pytest.approx(0.02))
    assert ping.range > ping.min_range
    assert len(touch.name) == len(touch.effort) == len(touch.position) == 26
    assert not any(touch.position) and max(touch.effort) < 1
    assert (odom.header.frame_id, odom.child_frame_id) == ("odom", "base_link")
    assert any(name.startswith("j2") for name in samples.name)
    assert {status.name: status.level for status in diagnostics.status} == dict.fromkeys(jinzu.file.boards, OK)
    health = probe.listen(DiagnosticArray, HEALTH.topic, LATCHED, read=HEALTH.read)
    wait_for(lambda: health and all(finding.level == "ok" for finding in health[-1]), lambda: f"no fault in {health}")
    parts = [part for name, board in jinzu.file.boards.items() for part in (name, *board.parts())]
    assert [finding.part for finding in health[-1]] == parts
    assert description.data == jinzu.model.xml
    wait_for(lambda: set(jinzu.file.boards) < set(probe.node.get_node_names()), "a node for each board")


@pytest.mark.slow
def test_trajectories_are_followed_or_refused_and_stop_latches(robot, probe):
    for joint, position, reason in (("jaw", 0.1, "unknown joint"), ("j1", math.nan, "nan"), ("j1", 2, "its limits")):
        state, why = robot.follow([joint], Point(5, [position]))
        assert state == "failed" and reason in why
    assert "would hit base_link" in robot.follow(["j2", "j3"], Point(4, [0.94, 0.17]))[1]
    assert "more than 2,000 points" in robot.follow(["j1"], *(Point(1 + n, [0]) for n in range(2001)))[1]
    assert "more values than the rig has joints" in robot.follow(["j1"], Point(1, [0] * 100_000))[1]
    assert robot.drift() < 0.01
    assert robot.follow(["j7", "j1"], Point(1, [0.5, -0.3])) == ("done", "")
    wait_for(lambda: abs(robot.joints[-1]["j1"] + 0.3) < 0.02, "j1 at its goal")

    assert probe.call("stop").success
    robot.becomes("stopped")
    assert "the rig is stopped" in robot.follow(["j1"], Point(1, [0]))[1]
    assert "the rig is stopped" in probe.call("home").message
    assert robot.drift() < 0.01
    assert probe.call("resume").success
    assert robot.drift() < 0.01
    assert robot.follow(["j1"], Point(1, [0])) == ("done", "")
    assert probe.call("home").success


@pytest.mark.slow
def test_a_pick_whose_effort_limit_is_refused_stops(robot, probe):
    from sensor_msgs.msg import JointState

    sent = probe.listen(JointState, "joint_effort_limits")
    wait_for(lambda: probe.call("hand/pick").success, "the pick to start")
    own = wait_for(lambda: sent, "the pick's own limits")[0]
    probe.publish("joint_effort_limits", JointState(header=own.header, name=["j2"], effort=[-1.0]), listeners=2)

    wait_for(lambda: robot.hand[-1][0] == "failed", "the pick to fail")
    assert "the effort limit of j2 must be 0 or more" in robot.hand[-1][1]["reason"]
    assert robot.drift(skip=80) < 0.01


@pytest.mark.slow
def test_a_pick_can_be_cancelled_stopped_or_overridden(robot, probe):
    from geometry_msgs.msg import Twist, TwistStamped

    from gripstack.ros.plain import plain_node

    def start():
        run = wait_for(lambda: (answer := probe.call("hand/pick")).success and answer.message, "the pick to start")
        wait_for(lambda: robot.drift(skip=0, samples=10) > 0.02, "the run to move")
        return lambda: [(stage, v["reason"]) for stage, v in robot.hand if v["run"] == run][-1]

    def ends(latest, stage, reason):
        wait_for(lambda: latest()[0] == stage, latest)
        assert reason in latest()[1]
        assert robot.drift(skip=80) < 0.01

    wait_for(lambda: "holds nothing" in probe.call("hand/release").message, "the strategy to hear the rig")
    run = start()
    assert "still in its stage" in probe.call("hand/pick").message
    assert probe.call("hand/cancel").success
    ends(run, "cancelled", "cancel was requested")

    run, twist = start(), Twist()
    twist.linear.y = -0.0  # as from a joystick whose axis is negated
    # It is best effort, so one message is lost if the node has not yet heard of the publisher.
    wait_for(lambda: probe.publish("cmd_vel", twist, listeners=2) or run()[0] == "cancelled", run)
    ends(run, "cancelled", "another node sent cmd_vel")

    with plain_node("joystick") as joystick:  # within one participant, a topic has one type
        stamped = joystick.create_publisher(TwistStamped, "cmd_vel", 1)
        wait_for(stamped.get_subscription_count, "the bridge to subscribe to the other type")
        run = start()
        wait_for(lambda: stamped.publish(TwistStamped()) or run()[0] == "cancelled", run)
        ends(run, "cancelled", "another node sent cmd_vel")

    run = start()
    assert robot.follow([])[0] == "done"
    ends(run, "cancelled", "another node stopped the joints")

    run = start()
    probe.call("stop")
    ends(run, "failed", "stop was requested")
