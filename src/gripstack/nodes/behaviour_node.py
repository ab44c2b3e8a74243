"""Puts a behaviour on ROS: topics become its observations, and its commands go out as any client's would."""

from array import array
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState, Range
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from gripstack.errors import GripstackError
from gripstack.nodes import convert
from gripstack.nodes.base import RigNode, S
from gripstack.nodes.catalog import BridgeSettings, node_settings
from gripstack.nodes.sim_clock import PROGRESS_PERIOD, PROGRESS_TOPIC
from gripstack.robot import boards
from gripstack.robot.behaviour import Behaviour, Command
from gripstack.robot.description import Description
from gripstack.robot.motions import MotionStatus
from gripstack.robot.rig import RigStatus

SILENCE = 0.5  # s without a topic that the run depends on


class BehaviourNode(RigNode[S]):
    """Steps on each `joint_states`. It has `<group>/status`, `<group>/cancel`, and the services given to `offer`."""

    def __init__(self, name: str, model: type[S], group: str, make: Callable[[Description], Behaviour]) -> None:
        super().__init__(name, model)
        self.behaviour = make(self.description)
        self._group = group
        bridge = node_settings(self.description, "bridge", BridgeSettings)
        sensors = self.description.sensor_boards().values()
        self._switches = {name for board in sensors for name in board.switches}
        self._latest: dict[str, Any] = {}  # the observation's fields, as they come in
        self._motions: list[MotionStatus] = []
        self._heard_at: dict[str, float] = {}
        self._sent_twists: deque[tuple[float, float]] = deque(maxlen=200)

        self._status = self.create_publisher(DiagnosticArray, f"{group}/status", convert.LATCHED)
        self._trajectory = self.create_publisher(JointTrajectory, "joint_trajectory", 10)
        self._efforts = self.create_publisher(JointState, "joint_effort_limits", 10)
        self._progress = self.create_publisher(Header, PROGRESS_TOPIC, 10)
        self.create_subscription(DiagnosticArray, "rig/status", self._on_rig, convert.LATCHED)
        self.create_subscription(DiagnosticArray, "joint_trajectory/status", self._on_motion, 50)
        self.create_subscription(Range, bridge.range_topic, self._on_range, convert.NEWEST)
        if any(board.forces or board.switches for board in sensors):
            self._depend_on(JointState, bridge.touch_topic, self._on_touch)
        self._twist_type = TwistStamped if bridge.stamped_cmd_vel else Twist
        self._cmd_vel = None
        if self.description.file.base:
            self._cmd_vel = self.create_publisher(self._twist_type, "cmd_vel", 1)
            self.create_subscription(self._twist_type, "cmd_vel", self._on_twist, convert.NEWEST)
            self._depend_on(
                Odometry, "odom", lambda message: self._latest.update(odometry=convert.read_odometry(message))
            )
        self._depend_on(JointState, "joint_states", self._on_joints)
        self.create_service(Trigger, f"{group}/cancel", self._on_cancel)
        self._timer = self.create_timer(PROGRESS_PERIOD, self._on_timer, autostart=False)
        self.behaviour.events.append(self.behaviour.status)
        self._publish(Command())

    def offer(self, service: str, start: Callable[[S], int]) -> None:
        """A Trigger that starts a run with the present parameters. It answers with the run's id, or with why not."""

        def on_request(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            try:
                silent = self._silent()
                if silent and self.behaviour.seen.rig.state == "ready":
                    raise GripstackError(silent)
                if not all(p.get_subscription_count() for p in (self._trajectory, self._efforts)):
                    raise GripstackError("the bridge is not listening")
                response.success, response.message = True, str(start(self.settings()))
            except GripstackError as error:
                response.success, response.message = False, str(error)
            else:
                self._timer.reset()
                self._on_timer()
            return response

        self.create_service(Trigger, f"{self._group}/{service}", on_request)

    def close(self) -> None:
        self._publish(self.behaviour.cancel("the node is shutting down"))

    def _now(self) -> float:
        return float(self.get_clock().now().nanoseconds / 1e9)

    def _depend_on(self, kind: type, topic: str, callback: Callable[[Any], None]) -> None:
        def on_message(message: Any) -> None:
            self._heard_at[topic] = self._now()
            callback(message)

        self._heard_at[topic] = float("-inf")
        self.create_subscription(kind, topic, on_message, convert.NEWEST)

    def _silent(self) -> str:
        now = self._now()
        topics = [topic for topic, heard in self._heard_at.items() if now - heard > SILENCE]
        return f"nothing is coming on {', '.join(topics)}: is the bridge running?" if topics else ""

    def _on_rig(self, message: DiagnosticArray) -> None:
        state, values = convert.read_status(message)
        self._latest["rig"] = rig = RigStatus(state, values.get("reason", ""))  # type: ignore[arg-type]
        if state != "ready":  # joint states may have ended with it
            self._publish(self.behaviour.step(replace(self.behaviour.seen, rig=rig, motions=())))

    def _on_motion(self, message: DiagnosticArray) -> None:
        state, values = convert.read_status(message)
        if self.behaviour.running:
            self._motions.append(MotionStatus(0, values.get("source", ""), state, values.get("reason", "")))  # type: ignore[arg-type]

    def _on_range(self, message: Range) -> None:
        self._latest["range"] = boards.Range(convert.seconds(message.header.stamp), message.range)

    def _on_touch(self, message: JointState) -> None:
        readings = list(zip(message.name, message.position, message.effort, strict=False))
        self._latest["forces"] = {name: force for name, _, force in readings if name not in self._switches}
        self._latest["switches"] = {name: closed > 0 for name, closed, _ in readings if name in self._switches}

    def _on_twist(self, message: Twist | TwistStamped) -> None:
        """A Twist does not name its sender, so one that this node did not send is known by its numbers."""
        twist = getattr(message, "twist", message)
        if self.behaviour.running and (twist.linear.x, twist.angular.z) not in self._sent_twists:
            self._publish(self.behaviour.cancel("another node sent cmd_vel", base=False))

    def _on_joints(self, message: JointState) -> None:
        motions, self._motions = self._motions, []
        seen = replace(
            self.behaviour.seen,
            time=convert.seconds(message.header.stamp),
            positions=dict(zip(message.name, message.position, strict=False)),
            velocities=dict(zip(message.name, message.velocity, strict=False)),
            motions=motions,
            **self._latest,
        )
        self._publish(self.behaviour.step(seen))

    def _on_cancel(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success = True
        response.message = (
            f"cancelled run {self.behaviour.status.run}" if self.behaviour.running else "nothing was running"
        )
        self._publish(self.behaviour.cancel())
        return response

    def _on_timer(self) -> None:
        """Runs only during a run: it ends one that has gone blind, and lets a simulator wait for this node."""
        self._publish(self.behaviour.fail(silent) if (silent := self._silent()) else Command())
        if not self.behaviour.running:
            self._timer.cancel()
        if self.get_clock().ros_time_is_active:
            at = convert.stamp(self._now() if self.behaviour.running else 0.0)
            self._progress.publish(Header(stamp=at, frame_id=self.get_fully_qualified_name()))

    def _publish(self, command: Command) -> None:
        if command.effort_limits:
            limits = command.effort_limits
            self._efforts.publish(JointState(name=list(limits), effort=array("d", limits.values())))
        if command.trajectory:
            self._trajectory.publish(convert.trajectory_message(command.trajectory))
        if command.twist and self._cmd_vel:
            message = self._twist_type()
            twist = getattr(message, "twist", message)
            twist.linear.x, twist.angular.z = map(float, command.twist)
            if twist is not message:
                message.header.stamp = convert.stamp(self._now())
            self._sent_twists.append((twist.linear.x, twist.angular.z))
            self._cmd_vel.publish(message)
        while self.behaviour.events:
            status = self.behaviour.events.pop(0)
            values = {"run": status.run, "reason": status.reason, **status.values}
            at = convert.stamp(self._now())
            self._status.publish(convert.status_message(at, self.prefix + self._group, status.stage, values))
            self.get_logger().info(f"run {status.run}: {status.stage} {status.reason}")
