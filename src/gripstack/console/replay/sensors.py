"""A robot's readings in a bag, as observations: by its rig's channels, or without a rig by the messages' types."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple
from typing import Any, NamedTuple

from gripstack.console.replay.robots import RobotTopics
from gripstack.console.replay.track import RANGE, SharedTrack, Track
from gripstack.core.behaviour import topics
from gripstack.core.behaviour.catalog import rig_observer
from gripstack.core.behaviour.exchange import Observation
from gripstack.core.behaviour.observer import JOINTS, OLD_IMU
from gripstack.core.behaviour.topics import JOINT_STATE, JOINT_STATES, JointStates, Touch
from gripstack.core.boards.channels import Message
from gripstack.core.boards.imu import ImuReading, Vector
from gripstack.core.boards.sensing_board import Range
from gripstack.core.config.description import Description
from gripstack.core.control.rig import RigStatus
from gripstack.errors import InputError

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
        if rig:
            observer = rig_observer(rig)
            own = observer.odometry, observer.touch, observer.range
            self.odometry, self.touch, self.range = (robot.follow(channel) if channel else None for channel in own)
            others = (channel for channel in observer.sensors.values() if channel not in (JOINT_STATES, *own))
            self.reports = {channel.topic: track for channel in others if (track := robot.follow(channel))}
            return
        names = [name for name in robot.topics if name != JOINTS and not name.endswith(topics.FINITE)]
        tracks = {
            name: Track(robot.bag, topic, read)
            for name in names
            if (read := _READS.get((topic := robot.topics[name]).type))
        }
        self.odometry = self._take(tracks, ODOMETRY.type, ODOMETRY.read)
        self.range = self._take(tracks, RANGE, lambda message: Range(0.0, message.range))
        touch = self._take(tracks, JOINT_STATE, JOINT_STATES.read, ending="/touch")
        self.touch = _touch(robot, touch) if touch else None
        if len(tracks) > MAX_SENSORS:
            robot.note(f"of {len(tracks)} further sensors' topics, only the first {MAX_SENSORS} are shown")
        self.reports = dict(list(tracks.items())[:MAX_SENSORS])

    def observe(
        self, time: int, rig: RigStatus, on_damage: Callable[[InputError], None], max_age: float = math.inf
    ) -> Observation:
        """The latest readings at a time of the bag in ns, but none that is over `max_age` s old.

        A joint, a force or a pose that is not finite is left out.
        """
        now = (time - self._robot.bag.start) / 1e9

        def latest(track: Track | None) -> tuple[float, Any] | None:
            try:
                reading = track.at(time) if track else None
            except InputError as error:
                on_damage(error)
                return None
            return reading if reading and now - reading[0] <= max_age else None

        fields: dict[str, Any] = {"positions": {}, "velocities": {}, "reports": {}}
        if joints := latest(self.joints):
            fields |= zip(JointStates._fields, map(_finite, joints[1]), strict=True)
        if (odometry := latest(self.odometry)) and all(map(math.isfinite, astuple(odometry[1]))):
            fields["odometry"] = odometry[1]
        if touch := latest(self.touch):
            fields |= {"forces": _finite(touch[1].forces), "switches": touch[1].switches}
        if ping := latest(self.range):
            fields["range"] = Range(ping[0], ping[1].distance)
        for name, track in self.reports.items():
            if (report := latest(track)) and not (isinstance(report[1], ImuReading) and now - report[0] > OLD_IMU):
                fields["reports"][name] = report[1]
        return Observation(now, rig, **fields)

    def _take(
        self, tracks: dict[str, Track], kind: str, read: Callable[[Message], Any], ending: str = ""
    ) -> Track | None:
        """Take out the topic of that type with the shortest name, which is the likeliest to be the robot's own."""
        names = [name for name, track in tracks.items() if track.topic.type == kind and f"/{name}".endswith(ending)]
        return Track(self._robot.bag, tracks.pop(min(names, key=len)).topic, read) if names else None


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
