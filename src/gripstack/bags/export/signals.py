"""Follows a robot through its bag: its state, its other sensors and its commands, each as named numbers."""

import math
from collections import deque
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple, TypeVar

from gripstack.bags.commands import is_command, is_hidden
from gripstack.bags.export import units
from gripstack.bags.export.commanded import Paths
from gripstack.bags.export.rows import Rows
from gripstack.bags.export.schemas import schema_of
from gripstack.bags.export.source import TWIST_TIMEOUT, Source, within
from gripstack.bags.messages import RANGE
from gripstack.bags.topic import Record, Topic
from gripstack.core.behaviour import topics
from gripstack.core.behaviour.statuses import MOTION_STATUS, RIG_STATUS, STATUS
from gripstack.core.boards.channels import Message
from gripstack.errors import InputError

T = TypeVar("T")

ATMOSPHERE = 101_325.0  # Pa
MAX_EARLY = 100  # trajectories from before the first joint state
BASE = ("base.speed_m_s", "base.turn_rate_rad_s", "base.sideways_speed_m_s")
_TWISTS = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")
_PRESSURE = "sensor_msgs/msg/FluidPressure"
_SENSORS = (RANGE, _PRESSURE, topics.JOINT_STATE, "sensor_msgs/msg/Imu", "geometry_msgs/msg/WrenchStamped")
_NO_READINGS = ("header.", "orientation", "radiation_type", "field_of_view", "min_range", "max_range")


class Observed(NamedTuple):
    """`state` has the joints' positions and the base's speeds, without any that is too old.

    `sensors` has each other sensor's last usable value, and `known` is 1 where that is a present reading, or else 0.
    """

    state: dict[str, float]
    sensors: dict[str, float]
    known: dict[str, float]


class Signals:
    """Give it a bag's messages in order. Times are in s from the bag's start.

    `at_rest` has what each command counts as before its first message. `left_out` are the topics of commands and
    sensors that it does not follow. `guessed_stop` says whether a moving base counted as stopped by a time-out that
    neither the caller nor the bag has told.
    """

    def __init__(self, source: Source, max_age: float | None, twist_timeout: float | None) -> None:
        self._source, self._max_age = source, max_age
        (self._robot,) = source.robots
        self._twist_timeout = twist_timeout or self._robot.twist_timeout
        self._joints = self._robot.joints()
        self.paths = Paths(self._joints)
        self.at_rest: dict[str, float] = {}
        self.left_out: list[str] = []
        self.guessed_stop = False
        self.joint_columns: dict[str, str] = {}  # of those that have been heard, by their names
        self._measured: dict[str, float] = {}
        self._state: dict[str, tuple[float, float]] = {}  # each value, and until when it counts
        self._sensors: dict[str, tuple[float, float]] = {}  # each last usable value, and until when it is a reading
        self._early: deque[tuple[float, Message]] = deque(maxlen=MAX_EARLY)
        self._orders: dict[str, float] = {}
        self._twist: tuple[float, dict[str, float]] = -math.inf, {}
        self._clock_offset = 0.0  # from the bag's time to the robot's
        self._sampled: set[str] = set()  # topics of which only the last message before each frame counts
        self._unread: dict[str, Record] = {}
        self._names = {within(self._robot, topic): topic for topic in source.topics.values() if self._is_own(topic)}
        self._takers = {topic.name: taker for name, topic in self._names.items() if (taker := self._taker(name, topic))}

    def take(self, record: Record) -> None:
        """Raises InputError for a message that is needed, and cannot be read."""
        if record.topic in self._sampled:
            self._unread[record.topic] = record
        elif record.topic in self._takers:
            self._read(record)

    def observe(self, now: float) -> Observed:
        """Raises InputError as `take` does."""
        for record in self._unread.values():
            self._read(record)
        self._unread.clear()
        return Observed(
            {name: value for name, (value, until) in self._state.items() if now <= until},
            {name: value for name, (value, _) in self._sensors.items()},
            {name: float(now <= until) for name, (_, until) in self._sensors.items()},
        )

    def action(self, now: float) -> dict[str, float]:
        """All that has been commanded so far, as it stands at this time."""
        action = {self.joint_columns[name]: position for name, position in self.paths.at(now).items()}
        sent_at, twist = self._twist
        if now - sent_at > (self._twist_timeout or TWIST_TIMEOUT):
            self.guessed_stop |= self._twist_timeout is None and any(twist.values())
            twist = dict.fromkeys(twist, 0.0)
        return action | twist | self._orders

    def is_dependent(self, name: str) -> bool:
        """Whether a joint mimics another, or is a wheel, whose angle only grows as the base drives."""
        joint = self._joints.get(name)
        return bool(joint and (joint.mimic or (joint.continuous and BASE[0] in self._state)))

    def _read(self, record: Record) -> None:
        now = (record.time - self._source.start) / 1e9
        try:
            self._takers[record.topic](now, record.data)
        except (ValueError, AttributeError, TypeError) as error:
            raise InputError(f"{self._source.path}: cannot read {record.topic} at {now:.2f} s: {error}") from None

    def _life(self, topic: Topic) -> float:
        """How long its readings count, in s. One ns more keeps rounding from deciding a tie."""
        return self._source.max_age(topic.name, self._max_age) + 1e-9

    def _is_own(self, topic: Topic) -> bool:
        return self._robot.owns(topic.name.lstrip("/")) and not is_hidden(topic.name)

    def _taker(self, name: str, topic: Topic) -> Callable[[float, bytes], None] | None:
        """What to do with a topic's messages. A part with its own joint states, such as a puppet, is not followed."""
        folder, _, last = name.rpartition("/")
        if folder and f"{folder}/{topics.JOINT_STATES.topic}" in self._names:
            return None
        if reader := self._reader(name, topic):
            decode = self._readable(topic, lambda: schema_of(topic.type, topic.definition)).decode
            return lambda now, data: reader(now, decode(data))
        is_number = topic.type == _PRESSURE or (topic.type.startswith("std_msgs/") and topic.type != topics.STRING)
        is_other_sensor = topic.type.startswith("sensor_msgs/") and topic.type not in _SENSORS
        if is_other_sensor or (is_command(topic) and not is_number):
            self.left_out.append(topic.name)
        elif is_command(topic) or (topic.type in _SENSORS and last not in ("samples", topics.FINITE[1:])):
            rows = self._readable(topic, lambda: Rows(topic, {}))
            if is_command(topic):
                return partial(self._take_order, name.replace("/", "."), rows)
            self._sampled.add(topic.name)
            return partial(self._take_sensor, name.replace("/", "."), rows, self._life(topic))
        return None

    def _reader(self, name: str, topic: Topic) -> Callable[[float, Message], None] | None:
        if (name, topic.type) == (topics.JOINT_STATES.topic, topics.JOINT_STATE):
            return partial(self._take_joints, self._life(topic))
        if (name, topic.type) == (topics.EFFORT_LIMITS.topic, topics.JOINT_STATE) and self._joints:
            return self._take_limits
        if topic.type == "nav_msgs/msg/Odometry" and name.rpartition("/")[2] == "odom":
            self._sampled.add(topic.name)
            return partial(self._take_odometry, self._life(topic))
        if topic.type == topics.JOINT_TRAJECTORY:
            return self._take_trajectory
        if topic.type == STATUS and name.endswith(MOTION_STATUS.topic):
            return lambda now, message: self.paths.hear(MOTION_STATUS.read(message), now, self._measured)
        if (name, topic.type) == (RIG_STATUS.topic, STATUS):
            return self._take_rig_status
        if topic.type in _TWISTS and name == self._twist_topic():
            return self._take_twist
        return None

    def _twist_topic(self) -> str:
        """`cmd_vel`, or the shortest name that is like it. Others are taken to feed it, as through a multiplexer."""
        names = [name for name, topic in self._names.items() if topic.type in _TWISTS and topics.CMD_VEL in name]
        return min(names, key=len, default="")

    def _readable(self, topic: Topic, make: Callable[[], T]) -> T:
        try:
            return make()
        except ValueError as error:
            raise InputError(f"{self._source.path}: cannot read {topic.name}, since {error}") from None

    def _take_joints(self, life: float, now: float, message: Message) -> None:
        if stamp := topics.seconds(message.header.stamp):
            self._clock_offset = stamp - now
        for name, position in topics.JOINT_STATES.read(message).positions.items():
            if name not in self.joint_columns:
                self.joint_columns[name] = units.joint_column(name, "position", self._joints.get(name))
            if math.isfinite(position):
                self._measured[name] = position
                self._state[self.joint_columns[name]] = position, now + life
        self.paths.notice(self._measured)
        while self._early and self._measured:
            self._take_trajectory(*self._early.popleft())

    def _take_odometry(self, life: float, now: float, message: Message) -> None:
        twist = message.twist.twist
        for name, value in zip(BASE, _speeds(twist), strict=True):
            if math.isfinite(value):
                self._state[name] = value, now + life

    def _take_trajectory(self, now: float, message: Message) -> None:
        if not self._measured:  # its way to its first point begins where the joints are
            self._early.append((now, message))
            return
        stamp = topics.seconds(message.header.stamp)
        start = stamp - self._clock_offset if stamp else now
        trajectory = topics.TRAJECTORY.read(message)
        self.paths.follow(trajectory, now, start, self._measured)
        if not trajectory.points and not trajectory.joints:
            self._stop_base()

    def _take_rig_status(self, now: float, message: Message) -> None:
        state = RIG_STATUS.read(message).state
        if state != "ready":
            self._stop_base()
            self.paths.lose_track(now, self._measured, is_homing=state == "homing")

    def _stop_base(self) -> None:
        sent_at, twist = self._twist
        self._twist = sent_at, dict.fromkeys(twist, 0.0)

    def _take_twist(self, now: float, message: Message) -> None:
        twist = message.twist if hasattr(message, "twist") else message
        values = dict(zip(BASE, _speeds(twist), strict=True))
        if all(map(math.isfinite, values.values())):
            if not values[BASE[2]] and BASE[2] not in self.at_rest:  # few bases can
                del values[BASE[2]]
            self.at_rest.update(dict.fromkeys(values, 0.0))
            self._twist = now, values

    def _take_limits(self, now: float, message: Message) -> None:
        """A joint without a cap has the URDF's limit."""
        for name, limit in topics.JOINT_STATES.read(message).efforts.items():
            if (joint := self._joints.get(name)) and math.isfinite(joint.max_effort) and limit >= 0:
                column = units.joint_column(name, "effort", joint).replace(".effort_", ".effort_limit_")
                self._orders[column], self.at_rest[column] = min(limit, joint.max_effort), joint.max_effort

    def _take_order(self, stem: str, rows: Rows, now: float, data: bytes) -> None:
        for name, value in _numbers(rows, data).items():
            if _is_reading(name) and math.isfinite(value):
                self._orders[f"{stem}.{name}"] = value
                self.at_rest[f"{stem}.{name}"] = ATMOSPHERE if name == "fluid_pressure_pa" else 0.0

    def _take_sensor(self, stem: str, rows: Rows, life: float, now: float, data: bytes) -> None:
        """A network cannot learn from NaN or infinity. An echo that is out of range counts as that limit."""
        numbers = _numbers(rows, data)
        for name, value in numbers.items():
            if not _is_reading(name):
                continue
            column = f"{stem}.{name}"
            if math.isfinite(value):
                self._sensors[column] = value, now + life
                continue
            limit = {math.inf: "max_range_m", -math.inf: "min_range_m"}.get(value, "")
            stand_in = numbers.get(limit, math.nan)
            last, _ = self._sensors.get(column, (0.0, 0.0))
            self._sensors[column] = stand_in if math.isfinite(stand_in) else last, -math.inf


def _speeds(twist: Message) -> tuple[float, float, float]:
    """In the order of `BASE`."""
    return twist.linear.x, twist.angular.z, twist.linear.y


def _numbers(rows: Rows, data: bytes) -> dict[str, float]:
    layout, values = rows.of(data)[0]
    return {name: float(value) for name, value in zip(layout.types, values, strict=True) if not isinstance(value, str)}


@lru_cache(4096)
def _is_reading(column: str) -> bool:
    return not (column.startswith((*_NO_READINGS, "layout.", "variance")) or "_covariance." in column)
