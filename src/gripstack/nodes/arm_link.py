"""An arm on ROS, as the puppet's behaviours see it: any trajectory controller, with or without gripstack's bridge."""

import uuid
from collections.abc import Iterator
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from gripstack.nodes import convert
from gripstack.robot.behaviour import Behaviour, Command, Observation
from gripstack.robot.motions import MotionStatus
from gripstack.robot.observer import RIG
from gripstack.robot.rig import RigStatus

STALE = 0.5  # s after which a joint's position is no longer known
ONLOOKERS = ("recorder", "puppet_mirror", "puppet_play")  # nodes that hear trajectories and follow none


def recent(depth: int) -> QoSProfile:
    """Takes from any publisher, and keeps the latest few."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


def take_all(subscription: Any) -> Iterator[Any]:
    """The messages that are waiting."""
    with subscription.handle:
        for _ in range(subscription.qos_profile.depth):
            taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
            if taken is None:
                return
            yield taken[0]


class _Polled(CallbackGroup):
    """Keeps subscriptions out of the executor, where each message would cost more than the mirror's own work."""

    def can_execute(self, entity: Any) -> bool:
        return False

    def beginning_execution(self, entity: Any) -> bool:
        return False

    def ending_execution(self, entity: Any) -> None:
        pass


class ArmLink:
    """One behaviour's link. The topics are read only when `observe` is called."""

    def __init__(self, node: Node, behaviour: Behaviour, states_topic: str, trajectory_topic: str) -> None:
        behaviour.name += f"_{uuid.uuid4().hex[:8]}"  # or two of a kind would take each other's commands for their own
        self.stamp = 0.0  # of the latest joint states
        self._node, self._label, self._group = node, f"{behaviour.name}/".encode(), _Polled()
        self._publisher = node.create_publisher(JointTrajectory, trajectory_topic, 1)
        self._states = self._subscribe(JointState, states_topic, recent(4))
        self._rig_status = self._subscribe(DiagnosticArray, RIG, convert.LATCHED)
        self._trajectories = self._subscribe(JointTrajectory, trajectory_topic, recent(20), raw=True)
        self._motions = self._subscribe(DiagnosticArray, f"{trajectory_topic}/status", recent(20), raw=True)
        self._rig = RigStatus("ready")  # another maker's arm has no such status
        self._joints: dict[str, tuple[float, float, float]] = {}  # position, velocity, and when they came

    def unheard(self) -> str:
        """Why a trajectory would go nowhere, or nothing."""
        topic = self._publisher.topic_name
        onlookers = sum(
            each.node_name.endswith(ONLOOKERS) for each in self._node.get_subscriptions_info_by_topic(topic)
        )
        return "" if self._publisher.get_subscription_count() > onlookers else f"no controller listens on {topic}"

    def observe(self, now: float) -> Observation:
        """All that has come since the last call."""
        for message in take_all(self._states):
            self.stamp = convert.seconds(message.header.stamp)
            velocities = message.velocity if len(message.velocity) == len(message.name) else [0.0] * len(message.name)
            for name, position, velocity in zip(message.name, message.position, velocities, strict=False):
                self._joints[name] = position, velocity, now
        for message in take_all(self._rig_status):
            state: Any
            state, values = convert.read_status(message)
            self._rig = RigStatus(state, values.get("reason", ""))
        motions = [MotionStatus(0, "", "moving") for data in take_all(self._trajectories) if self._label not in data]
        for data in take_all(self._motions):
            if self._label not in data or b"failed" in data:  # most are about our own, and need no reading
                state, values = convert.read_status(deserialize_message(data, DiagnosticArray))
                motions.append(MotionStatus(0, values.get("source", ""), state, values.get("reason", "")))
        fresh = {name: joint for name, joint in self._joints.items() if abs(now - joint[2]) <= STALE}
        positions, velocities = ({name: joint[i] for name, joint in fresh.items()} for i in (0, 1))
        return Observation(now, self._rig, positions, velocities, motions=motions)

    def send(self, command: Command) -> None:
        """Publish a command's trajectory, if it has one."""
        if command.trajectory:
            self._publisher.publish(convert.trajectory_message(command.trajectory))

    def _subscribe(self, kind: type, topic: str, qos: QoSProfile, raw: bool = False) -> Any:
        return self._node.create_subscription(kind, topic, lambda _: None, qos, callback_group=self._group, raw=raw)
