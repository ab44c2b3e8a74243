"""Reads one robot's `Recording` from a bag."""

import math
from array import array
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from gripstack.bags import messages
from gripstack.bags.commands import live_name
from gripstack.bags.own_rig import RecordedRobot, recorded_robot, same_robot
from gripstack.bags.reader import Bag
from gripstack.core.behaviour import topics
from gripstack.core.behaviour.catalog import behaviours_of, rig_observer
from gripstack.core.behaviour.exchange import Command, Status
from gripstack.core.behaviour.statuses import run_status
from gripstack.core.boards import imu
from gripstack.core.boards.channels import Channel, Message
from gripstack.core.config.description import Description
from gripstack.core.config.motor_setups import MotorSetups, motor_setups
from gripstack.core.control.trajectory import Point, Trajectory
from gripstack.core.link.messages import FULL_SCALE
from gripstack.core.model.robot_model import Array
from gripstack.errors import InputError
from gripstack.fit.exercise import touched
from gripstack.fit.recording import Recording, Series, tracks_on

MAX_DURATION = 2 * 3600  # s of all bags
LEAST_STATES = 100
CLOCK_TOLERANCE = 0.03  # the share by which the bag's time and the stamps may run apart
RATE_TOLERANCE = 0.1

Take = Callable[[float, Any], None]


def read_recordings(paths: Iterable[Path], rig: Description, namespace: str = "") -> list[Recording]:
    """Raises InputError for a bag that is damaged, empty or of another robot, and for bags that are too long."""
    recordings: list[Recording] = []
    for path in paths:
        before = sum(len(recording.time) for recording in recordings) * rig.period
        recording = _read(path, rig, namespace, before)
        for other in (other for other in recordings if _is_copy(recording, other)):
            raise InputError(f"{path} is the same recording as {other.path}: name it once")
        recordings.append(recording)
    return recordings


def _read(path: Path, rig: Description, namespace: str, before: float) -> Recording:
    with Bag(path) as bag:
        if not bag.counts.total():
            raise InputError(f"{path} is empty")
        if (total := before + bag.duration) > MAX_DURATION:
            raise InputError(f"with {path}, the bags last {total:,.0f} s, over the limit of {MAX_DURATION:,} s")
        robot = recorded_robot(bag, namespace)
        if robot.model and not same_robot(robot.model.urdf, rig.model.urdf):
            raise InputError(f"{path} is of another robot than {rig.name}: {_difference(robot, rig)}")
        reader, root = _Reader(rig), f"/{robot.namespace}/" if robot.namespace else "/"
        takers = {root + channel.topic + channel.type: (channel, take) for channel, take in reader.takers()}
        wanted = {
            name: takers[key] for name, each in bag.topics.items() if (key := live_name(each) + each.type) in takers
        }
        for record in bag.records():
            if record.topic in wanted:
                channel, take = wanted[record.topic]
                try:
                    take((record.time - bag.start) / 1e9, channel.read(messages.decode(channel.type, record.data)))
                except ValueError as error:
                    raise InputError(f"{path} has a message on {record.topic} that cannot be read: {error}") from None
        return reader.recording(path, bag.notes)


def _is_copy(one: Recording, other: Recording) -> bool:
    """The same data twice would narrow the intervals, and show what is held out to the fit."""
    pairs = [(track.position, other.tracks[name].position) for name, track in one.tracks.items()]
    return all(np.array_equal(*pair, equal_nan=True) for pair in (*pairs, (one.pings.values, other.pings.values)))


def _difference(robot: RecordedRobot, rig: Description) -> str:
    assert robot.model is not None
    if robot.model.name != rig.model.name:
        return f"its URDF is named {robot.model.name!r}, not {rig.model.name!r}"
    return f"only one of the two has the joint {min(robot.model.joints.keys() ^ rig.model.joints.keys())!r}"


class _Reader:
    """Collects rows of numbers, each of which begins with its time."""

    def __init__(self, rig: Description) -> None:
        self._rig, self._joints = rig, [drive.joint for _, drive in rig.drives()]
        self._states, self._pings, self._gyro, self._odometry, self._stamps = (array("d") for _ in range(5))
        self._loads: dict[str, array[float]] = {}  # whether there is one, by who says so
        self._commands: list[tuple[float, Command]] = []
        self._setups: MotorSetups | None = None
        self._conflict = False

    def takers(self) -> list[tuple[Channel, Take]]:
        """The channels that it reads, each with what takes its time and its value."""
        observer, command = rig_observer(self._rig), self._commands.append
        found: list[tuple[Channel | None, Take]] = [
            (replace(topics.JOINT_STATES, read=_stamped_states), self._take_states),
            (topics.MOTORS, self._take_setups),
            (topics.TRAJECTORY, lambda time, path: command((time, Command(trajectory=_with_lists(path))))),
            (topics.cmd_vel(False), lambda time, twist: command((time, Command(twist=twist)))),
            (topics.cmd_vel(True), lambda time, twist: command((time, Command(twist=twist)))),
            (observer.range, lambda time, ping: self._pings.extend((time, ping.distance))),
            (observer.odometry, lambda time, at: self._odometry.extend((time, at.x, at.y, at.yaw))),
            (observer.sensors.get(imu.TOPIC), lambda time, felt: self._gyro.extend((time, *felt.turn_rate))),
            (observer.touch, lambda time, touch: self._note_load("", time, bool(touched(*touch)))),
        ]
        found += [(run_status(each.group), partial(self._take_status, each.group)) for each in behaviours_of(self._rig)]
        return [(channel, take) for channel, take in found if channel]

    def recording(self, path: Path, notes: list[str]) -> Recording:
        """Of all that it has taken."""
        rows = _table(self._states, 1 + 3 * len(self._joints))
        times, states = rows[:, 0], rows[:, 1:].reshape(len(rows), len(self._joints), 3)
        if lacking := list(compress(self._joints, np.isfinite(states[..., 0]).sum(axis=0) == 0)):
            raise InputError(f"{path} lacks {', '.join(lacking)}: it is of another robot, or of one that was not homed")
        if len(rows) < LEAST_STATES:
            raise InputError(f"{path} is too short: it has {len(rows)} joint states, and {LEAST_STATES} are the least")
        if self._conflict:
            raise InputError(f"{path} was recorded with two different rig files: record each into a bag of its own")
        self._check_clock(path, times)
        grid = np.arange(times[0], times[-1], self._rig.period)
        laden = np.zeros(len(grid), dtype=bool)
        for changes in (_table(each, 2) for each in self._loads.values()):
            laden |= np.append(False, changes[:, 1] > 0)[np.searchsorted(changes[:, 0], grid, side="right")]
        setups = self._setups or self._assumed_setups(path, states[..., 2], notes)
        self._check_encoders(path, setups)
        tracks = tracks_on(grid, times, states, self._rig, setups)
        if not self._has_todays_rate(times):
            notes.append(f"{path} has joint states at another rate than rate_hz, and so shows no spread of latency")
            tracks = {name: each._replace(repeated=np.full_like(grid, np.nan)) for name, each in tracks.items()}
        pings, gyro, odometry = _table(self._pings, 2), _table(self._gyro, 4), _table(self._odometry, 4)
        odometry[:, 3] = np.unwrap(odometry[:, 3])
        sensors = Series(*pings.T), Series(gyro[:, 0], gyro[:, 1:]), Series(odometry[:, 0], odometry[:, 1:])
        return Recording(path, setups, grid, tracks, self._commands, laden, *sensors, notes)

    def _take_states(self, time: float, stamped: tuple[float, topics.JointStates]) -> None:
        stamp, states = stamped
        if self._joints and states.positions.keys().isdisjoint(self._joints):  # another node's joints
            return
        self._stamps.append(stamp)
        self._states.append(time)
        self._states.extend(column.get(name, math.nan) for name in self._joints for column in states)

    def _take_setups(self, _: float, setups: MotorSetups) -> None:
        self._conflict |= self._setups not in (None, setups)
        self._setups = setups

    def _take_status(self, group: str, time: float, status: Status) -> None:
        self._note_load(group, time, bool(status.values.get("loaded")))

    def _note_load(self, source: str, time: float, loaded: bool) -> None:
        self._loads.setdefault(source, array("d")).extend((time, loaded))

    def _check_clock(self, path: Path, times: Array) -> None:
        """A simulator's time runs at another pace than that of a recorder which does not use it."""
        steps = np.diff(self._stamps)
        unbroken = (steps >= 0) & (steps < 1)
        stamped, recorded = steps[unbroken].sum(), np.diff(times)[unbroken].sum()
        if not math.isclose(stamped, recorded, rel_tol=CLOCK_TOLERANCE, abs_tol=0.1):
            raise InputError(
                f"{path} took {recorded:.1f} s to record {stamped:.1f} s of the robot's time: "
                "record a simulation with --use-sim-time"
            )

    def _check_encoders(self, path: Path, setups: MotorSetups) -> None:
        for name, now in motor_setups(self._rig).joints.items():
            then = setups.joints.get(name, now)
            for key, old, new in (
                ("counts_per_turn", then.motor.counts_per_turn, now.motor.counts_per_turn),
                ("travel_mm_per_turn", then.travel_mm_per_turn, now.travel_mm_per_turn),
            ):
                if old != new:
                    raise InputError(f"{path} was recorded with {old} {key} for {name}, not {new}: record it again")

    def _has_todays_rate(self, times: Array) -> bool:
        steps = np.diff(times)
        return math.isclose(steps[steps < 1].mean(), self._rig.period, rel_tol=RATE_TOLERANCE)

    def _assumed_setups(self, path: Path, efforts: Array, notes: list[str]) -> MotorSetups:
        """Those of the rig file, for a bag without its own. An effort is a whole number of parts of its scale."""
        setups, levers = motor_setups(self._rig), {axis.joint: axis.lever for _, axis in self._rig.axes()}
        by_joint: Mapping[str, Array] = dict(zip(self._joints, efforts.T, strict=True))
        for name, setup in setups.joints.items():
            parts = by_joint[name] * levers[name] / setup.motor.stall_torque_nm * FULL_SCALE
            if (np.abs(parts - parts.round()) > 0.01).any():
                raise InputError(
                    f"{path} was recorded with another stall torque for {name} than {self._rig.path.name} has: "
                    "name the rig file as it was then"
                )
        if setups.joints:
            notes.append(
                f"{path} does not say what free speeds and gains its rig file had, so they are taken to be today's"
            )
        return setups


def _stamped_states(message: Message) -> Any:
    return topics.seconds(message.header.stamp), topics.JOINT_STATES.read(message)


def _with_lists(trajectory: Trajectory) -> Trajectory:
    """A bag gives numpy arrays, of which one that holds a single zero would count as empty."""
    points = [
        Point(each.time, [*map(float, each.positions)], [*map(float, each.velocities)]) for each in trajectory.points
    ]
    return replace(trajectory, points=points)


def _table(numbers: "array[float]", columns: int) -> Array:
    return np.array(numbers).reshape(-1, columns)
