"""A robot's readings in a bag, as observations: by its rig's channels, or without a rig by the messages' types."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from gripstack.bags.messages import RANGE
from gripstack.bags.robots import RobotTopics
from gripstack.bags.track import SharedTrack, Track, latest
from gripstack.core.behaviour import topics
from gripstack.core.behaviour.catalog import rig_observer
from gripstack.core.behaviour.exchange import Observation
from gripstack.core.behaviour.observer import JOINTS, OLD_IMU
from gripstack.core.behaviour.topics import JOINT_STATE, JOINT_STATES, JointStates, Touch
from gripstack.core.boards.channels import Channel, Message
from gripstack.core.boards.imu import ImuReading, Vector
from gripstack.core.boards.sensing_board import Range
from gripstack.core.config.description import Description
from gripstack.core.control.rig import RigStatus
from gripstack.core.control.wheels import Odometry
from gripstack.errors import InputError

V = TypeVar("V")

MAX_SENSORS = 32  # topics, in a bag without a rig
JOINTS_WINDOW = 0.2  # s in which each of several publishers of joint states is heard
TOUCH_SAMPLES = 50  # that are looked at, to tell switches from force sensors
ODOMETRY = topics.odometry()


class Wrench(NamedTuple):
    """In N and N·m."""

    force: Vector
    torque: Vector


class Sensors:
    """`joints`, `odometry`, `touch` and `range` are None where the bag lacks them. `reports` are the other topics."""

    def __init__(self, robot: RobotTopics, rig: Description | None) -> None:
        self._robot = robot
        self.joints = _joints(robot)
        self.odometry, self.touch, self.range, self.reports = _by_rig(robot, rig) if rig else _by_type(robot)

    def observe(
        self, time: int, rig: RigStatus, on_damage: Callable[[InputError], None], max_age: float = math.inf
    ) -> Observation:
        """The latest readings at a time of the bag in ns, but none that is over `max_age` s old.

        A joint, a force or a pose that is not finite is left out.
        """
        now = (time - self._robot.bag.start) / 1e9

        def recent(track: Track[V] | None) -> tuple[float, V] | None:
            reading = latest(track, time, on_damage)
            return reading if reading and now - reading[0] <= max_age else None

        fields: dict[str, Any] = {"positions": {}, "velocities": {}, "reports": {}}
        if joints := recent(self.joints):
            fields |= zip(JointStates._fields, map(_finite, joints[1]), strict=True)
        if (odometry := recent(self.odometry)) and all(map(math.isfinite, astuple(odometry[1]))):
            fields["odometry"] = odometry[1]
        if touch := recent(self.touch):
            fields |= {"forces": _finite(touch[1].forces), "switches": touch[1].switches}
        if ping := recent(self.range):
            fields["range"] = Range(ping[0], ping[1].distance)
        for name, track in self.reports.items():
            if (report := recent(track)) and not (isinstance(report[1], ImuReading) and now - report[0] > OLD_IMU):
                fields["reports"][name] = report[1]
        return Observation(now, rig, **fields)


class _Tracks(NamedTuple):
    odometry: Track[Odometry] | None
    touch: Track[Touch] | None
    range: Track[Range] | None
    reports: Mapping[str, Track]


def _by_rig(robot: RobotTopics, rig: Description) -> _Tracks:
    observer = rig_observer(rig)
    own: list[Channel | None] = [observer.odometry, observer.touch, observer.range]
    odometry, touch, ranges = (robot.follow(channel) if channel else None for channel in own)
    others = (channel for channel in observer.sensors.values() if channel not in (JOINT_STATES, *own))
    return _Tracks(odometry, touch, ranges, {each.topic: track for each in others if (track := robot.follow(each))})


def _by_type(robot: RobotTopics) -> _Tracks:
    kinds = {
        name: topic.type
        for name, topic in robot.topics.items()
        if topic.type in _READS and name != JOINTS and not name.endswith(topics.FINITE)
    }

    def take(kind: str, read: Callable[[Message], V], ending: str = "") -> Track[V] | None:
        """The topic of that type with the shortest name, which is the likeliest to be the robot's own."""
        names = [name for name in kinds if kinds[name] == kind and f"/{name}".endswith(ending)]
        name = min(names, key=len, default=None)
        return None if name is None else robot.track(name, kinds.pop(name), read)

    odometry = take(ODOMETRY.type, ODOMETRY.read)
    touch = take(JOINT_STATE, JOINT_STATES.read, ending="/touch")
    ranges = take(RANGE, lambda message: Range(topics.seconds(message.header.stamp), message.range))
    if len(kinds) > MAX_SENSORS:
        robot.note(f"of {len(kinds)} further sensors' topics, only the first {MAX_SENSORS} are shown")
    shown = islice(kinds.items(), MAX_SENSORS)
    reports = {name: track for name, kind in shown if (track := robot.track(name, kind, _READS[kind]))}
    return _Tracks(odometry, _touch(robot, touch) if touch else None, ranges, reports)


def _joints(robot: RobotTopics) -> Track[JointStates] | None:
    topic = robot.find(JOINTS, JOINT_STATE)
    if topic and len(topic.offers) > 1:
        return SharedTrack(robot.bag, topic, JOINT_STATES.read, _joined, JOINTS_WINDOW)
    return robot.follow(JOINT_STATES)


def _joined(parts: Sequence[JointStates]) -> JointStates:
    columns = zip(*parts, strict=True)
    return JointStates(*({name: value for part in column for name, value in part.items()} for column in columns))


def _touch(robot: RobotTopics, states: Track[JointStates]) -> Track[Touch]:
    """An open switch reads as a force of 0 does. So a sensor that was never seen pressed is shown as both."""
    bag, switches, forces = robot.bag, set[str](), set[str]()
    for step in range(1, TOUCH_SAMPLES + 1):
        with suppress(InputError):  # it is named when that time is shown
            if sample := states.at(bag.start + (bag.end - bag.start) * step // TOUCH_SAMPLES):
                switches.update(name for name, closed in sample[1].positions.items() if closed > 0)
                forces.update(name for name, force in sample[1].efforts.items() if force)

    def read(message: Message) -> Touch:
        positions, _, efforts = JOINT_STATES.read(message)
        return Touch(
            {name: force for name, force in efforts.items() if name not in switches},
            {name: closed > 0 for name, closed in positions.items() if name not in forces},
        )

    return Track(bag, states.topic, read)


def _finite(values: Mapping[str, float]) -> dict[str, float]:
    return {name: value for name, value in values.items() if math.isfinite(value)}


def _vector(vector: Message) -> Vector:
    return vector.x, vector.y, vector.z


_READS: dict[str, Callable[[Message], object]] = {
    JOINT_STATE: JOINT_STATES.read,
    ODOMETRY.type: ODOMETRY.read,
    RANGE: lambda message: message.range,
    "sensor_msgs/msg/Imu": lambda m: ImuReading(_vector(m.linear_acceleration), _vector(m.angular_velocity)),
    "sensor_msgs/msg/FluidPressure": lambda message: message.fluid_pressure,
    "geometry_msgs/msg/WrenchStamped": lambda m: Wrench(_vector(m.wrench.force), _vector(m.wrench.torque)),
}
