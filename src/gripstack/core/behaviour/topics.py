"""The bridge's readings and commands, each as one Channel, for ROS and for bags alike. It needs no ROS.

Every number goes through `float()` or an `array`: rclpy silently corrupts an int or a numpy float32 in a float field.
"""

import math
from array import array
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from gripstack.core.boards.channels import Channel, Make, Message
from gripstack.core.boards.sensing_board import Range
from gripstack.core.boards.transducers import RANGER_TYPES
from gripstack.core.config.calibration import CALIBRATION, Calibration
from gripstack.core.config.description import Description
from gripstack.core.config.motor_setups import MotorSetups
from gripstack.core.config.sensor_spec import Ranger
from gripstack.core.control.trajectory import MAX_POINTS, Point, Trajectory, reported_position
from gripstack.core.control.wheels import Odometry
from gripstack.core.model.robot_model import Joint
from gripstack.errors import InputError

HEADER = "std_msgs/msg/Header"
JOINT_STATE = "sensor_msgs/msg/JointState"
JOINT_TRAJECTORY = "trajectory_msgs/msg/JointTrajectory"
STRING = "std_msgs/msg/String"
FLOAT = "std_msgs/msg/Float64"

CMD_VEL = "cmd_vel"
FINITE = "/finite"  # after a ranger's topic, for the same pings within its limits
ULTRASOUND = 0  # a Range's `radiation_type`
# Assumed variances of x, y, z, roll, pitch and yaw, and of their rates, for filters that need some.
COVARIANCE = np.diag([1e-3, 1e-3, 1e6, 1e6, 1e6, 1e-2]).ravel()


def seconds(time: Message) -> float:
    """A stamp or a duration in s."""
    return nanoseconds(time) / 10**9


def nanoseconds(time: Message) -> int:
    """A stamp in ns, exactly."""
    return int(time.sec) * 10**9 + int(time.nanosec)


def split_time(time: float) -> tuple[int, int]:
    """A time in s as whole seconds and the ns beyond them. One before zero becomes zero."""
    return divmod(max(0, round(time * 1e9)), 10**9)


def write_time(make: Make, time: float, kind: str = "Time") -> Message:
    """A time in s as a `Time` or a `Duration`."""
    whole, rest = split_time(time)
    return make(f"builtin_interfaces/msg/{kind}", sec=whole, nanosec=rest)


class JointStates(NamedTuple):
    """By joint, in rad or m, per s, and in N·m or N. To be written, all three need the same joints in one order."""

    positions: dict[str, float]
    velocities: dict[str, float]
    efforts: dict[str, float]

    def add_mimics(self, joints: Iterable[Joint]) -> None:
        """Add those of these joints that mimic one that is here."""
        for joint in joints:
            if joint.mimic and joint.mimic.joint in self.positions:
                leader, multiplier, offset = joint.mimic
                self.positions[joint.name] = reported_position(joint, multiplier * self.positions[leader] + offset)
                self.velocities[joint.name] = multiplier * self.velocities[leader]
                self.efforts[joint.name] = 0.0


def _write_joint_states(make: Make, header: Message, states: JointStates) -> Message:
    return make(
        JOINT_STATE,
        header=header,
        name=list(states.positions),
        position=array("d", [*states.positions.values()]),
        velocity=array("d", [*states.velocities.values()]),
        effort=array("d", [*states.efforts.values()]),
    )


def _read_joint_states(message: Message) -> JointStates:
    """A column that has not one value for each name counts as empty."""
    names, columns = message.name, (message.position, message.velocity, message.effort)
    return JointStates(
        *(dict(zip(names, column.tolist(), strict=True)) if len(column) == len(names) else {} for column in columns)
    )


JOINT_STATES = Channel("joint_states", JOINT_STATE, _write_joint_states, _read_joint_states)


class Touch(NamedTuple):
    """The force sensors in N, and whether each switch is closed."""

    forces: Mapping[str, float]
    switches: Mapping[str, bool]


def _touch(topic: str, switch_names: Collection[str]) -> Channel[Touch]:
    """A force is an `effort`, and a closed switch has the `position` 1."""

    def write(make: Make, header: Message, value: Touch) -> Message:
        forces, switches = value
        position = array("d", [*[0.0] * len(forces), *switches.values()])
        effort = array("d", [*forces.values(), *[0.0] * len(switches)])
        return make(JOINT_STATE, header=header, name=[*forces, *switches], position=position, effort=effort)

    def read(message: Message) -> Touch:
        positions, _, efforts = _read_joint_states(message)
        return Touch(
            {name: force for name, force in efforts.items() if name not in switch_names},
            {name: closed > 0 for name, closed in positions.items() if name in switch_names},
        )

    return Channel(topic, JOINT_STATE, write, read)


def _ranges(topic: str, ranger: Ranger) -> Channel[Range]:
    """A ranger's pings, with its data sheet's limits. Give each the stamp of its ping."""
    kind, sheet = "sensor_msgs/msg/Range", RANGER_TYPES[ranger.type]

    def write(make: Make, header: Message, ping: Range) -> Message:
        return make(
            kind,
            header=header,
            radiation_type=ULTRASOUND,
            field_of_view=sheet.field_of_view,
            min_range=sheet.min_range,
            max_range=sheet.max_range,
            range=float(ping.distance),
        )

    def read(message: Message) -> Range:
        return Range(seconds(message.header.stamp), float(message.range))

    return Channel(topic, kind, write, read, ranger.frame)


def sensor_channels(
    rig: Description, touch_topic: str, range_topic: str
) -> tuple[Channel[Touch] | None, Channel[Range] | None]:
    """Those of a rig's touch sensors and of its ranger. Each is None if it has none."""
    specs = rig.sensor_boards().values()
    switches = {name for spec in specs for name in spec.switches}
    touch = _touch(touch_topic, switches) if switches or any(spec.forces for spec in specs) else None
    return touch, next((_ranges(range_topic, ranger) for ranger in rig.rangers().values()), None)


def odometry(base_frame: str = "") -> Channel[Odometry]:
    """The base's motion in the plane, in the frame `odom`."""
    kind = "nav_msgs/msg/Odometry"

    def write(make: Make, header: Message, value: Odometry) -> Message:
        message = make(kind, header=header, child_frame_id=base_frame)
        pose, twist = message.pose, message.twist
        position, turn = pose.pose.position, pose.pose.orientation
        position.x, position.y = float(value.x), float(value.y)
        turn.z, turn.w = math.sin(value.yaw / 2), math.cos(value.yaw / 2)
        linear, angular = twist.twist.linear, twist.twist.angular
        linear.x, linear.y, angular.z = float(value.speed), float(value.sideways_speed), float(value.turn_rate)
        if not pose.covariance[0]:  # a message that is filled again has them
            pose.covariance[:] = twist.covariance[:] = COVARIANCE
        return message

    def read(message: Message) -> Odometry:
        position, turn, twist = message.pose.pose.position, message.pose.pose.orientation, message.twist.twist
        yaw = 2 * math.atan2(turn.z, turn.w)
        return Odometry(position.x, position.y, yaw, twist.linear.x, twist.angular.z, twist.linear.y)

    return Channel("odom", kind, write, read, "odom")


def cmd_vel(stamped: bool) -> Channel[tuple[float, float]]:
    """The base's speed in m/s and its turn rate in rad/s, as a Twist or a TwistStamped."""
    kind = "geometry_msgs/msg/TwistStamped" if stamped else "geometry_msgs/msg/Twist"

    def write(make: Make, header: Message, value: tuple[float, float]) -> Message:
        message = make(kind, header=header) if stamped else make(kind)
        twist = message.twist if stamped else message
        twist.linear.x, twist.angular.z = map(float, value)
        return message

    def read(message: Message) -> tuple[float, float]:
        twist = message.twist if stamped else message
        return twist.linear.x, twist.angular.z

    return Channel(CMD_VEL, kind, write, read)


def write_point(make: Make, point: Point) -> Message:
    """One point of a trajectory."""
    return make(
        "trajectory_msgs/msg/JointTrajectoryPoint",
        positions=array("d", point.positions),
        velocities=array("d", point.velocities),
        time_from_start=write_time(make, point.time, "Duration"),
    )


def _write_trajectory(make: Make, header: Message, trajectory: Trajectory) -> Message:
    labelled = make(HEADER, stamp=header.stamp, frame_id=trajectory.source)
    points = [write_point(make, point) for point in trajectory.points]
    return make(JOINT_TRAJECTORY, header=labelled, joint_names=list(trajectory.joints), points=points)


def _read_trajectory(message: Message) -> Trajectory:
    points = [Point(seconds(p.time_from_start), p.positions, p.velocities) for p in message.points[: MAX_POINTS + 1]]
    return Trajectory(message.joint_names, points, message.header.frame_id)


def trajectories(topic: str) -> Channel[Trajectory]:
    """`header.frame_id` is the sender's label. Without a stamp one starts on arrival, whatever two hosts' clocks say.

    Accelerations and efforts are not read. Of too many points, the first one over the limit is the last to be read.
    """
    return Channel(topic, JOINT_TRAJECTORY, _write_trajectory, _read_trajectory)


TRAJECTORY = trajectories("joint_trajectory")


class EffortLimits(NamedTuple):
    """Caps in N·m or N, by joint, and the label of the run that fails if they are refused."""

    limits: Mapping[str, float]
    source: str = ""


def _write_limits(make: Make, header: Message, value: EffortLimits) -> Message:
    labelled = make(HEADER, stamp=header.stamp, frame_id=value.source)
    return make(JOINT_STATE, header=labelled, name=list(value.limits), effort=array("d", value.limits.values()))


def _read_limits(message: Message) -> EffortLimits:
    if len(message.name) != len(message.effort):
        raise InputError(f"{len(message.name)} names came with {len(message.effort)} efforts")
    return EffortLimits(dict(zip(message.name, message.effort.tolist(), strict=True)), message.header.frame_id)


EFFORT_LIMITS = Channel("joint_effort_limits", JOINT_STATE, _write_limits, _read_limits)


def description(topic: str) -> Channel[str]:
    """A robot's URDF."""
    return Channel(topic, STRING, lambda make, _, xml: make(STRING, data=xml), lambda m: str(m.data), latched=True)


DESCRIPTION = description("robot_description")
MOTORS: Channel[MotorSetups] = Channel(
    "rig/motors",
    STRING,
    lambda make, _, setups: make(STRING, data=setups.model_dump_json()),
    lambda message: MotorSetups.model_validate_json(message.data),
    latched=True,
)
BASE_TIMEOUT: Channel[float] = Channel(
    "rig/base_timeout_s",  # no `cmd_…`, which a bag would take for a command
    FLOAT,
    lambda make, _, timeout: make(FLOAT, data=float(timeout)),
    lambda message: float(message.data),
    latched=True,
)
FITS: Channel[Calibration] = Channel(
    CALIBRATION,
    STRING,
    lambda make, _, fits: make(STRING, data=fits.model_dump_json(exclude_defaults=True)),
    lambda message: Calibration.model_validate_json(message.data),
    latched=True,
)
