"""The host's side of a servo board: a puppet that is read while its servos are limp, and that can be driven."""

import math
import struct
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gripstack.errors import InputError
from gripstack.link.connection import KEEPALIVE
from gripstack.link.messages import MAX_SERVOS, NO_PIN, ServoConfig, ServoSample, ServoWidths
from gripstack.link.schema import pack
from gripstack.robot import servo_config, topics
from gripstack.robot.boards import Board
from gripstack.robot.channels import Channel, Make
from gripstack.robot.description import Description
from gripstack.robot.potentiometer import COUNTS, Potentiometer
from gripstack.robot.trajectory import Curve, Point, Trajectory, check, check_names

SERVO_DELAY = 0.04  # s by which a hobby servo trails its pulses; assumed
BLOCKED, BLOCKED_TIME = 0.3, 0.5  # rad from its command for so many s: a stalled hobby servo burns out
_WORDS = struct.Struct(f"<{MAX_SERVOS}H")


class JointSample(NamedTuple):
    """The puppet's joints in rad, and when they were measured. An impossible reading is NaN."""

    stamp: float
    positions: Mapping[str, float]


def _write_joints(make: Make, header: Any, sample: JointSample) -> Any:
    name, position, none = list(sample.positions), np.array([*sample.positions.values()]), np.zeros(0)
    return make(PUPPET_JOINTS.type, header=header, name=name, position=position, velocity=none, effort=none)


def _read_joints(message: Any) -> JointSample:
    positions = dict(zip(message.name, message.position.tolist(), strict=False))
    return JointSample(topics.seconds(message.header.stamp), positions)


def _write_trajectory(make: Make, header: Any, trajectory: Trajectory) -> Any:
    points = []
    for time, positions, velocities in ((p.time, p.positions, p.velocities) for p in trajectory.points):
        whole, nanoseconds = divmod(round(time * 1e9), 10**9)
        rows = {"positions": positions, "velocities": velocities, "accelerations": (), "effort": ()}
        fields = {name: np.array(row, dtype=float) for name, row in rows.items()}
        after = make("builtin_interfaces/msg/Duration", sec=whole, nanosec=nanoseconds)
        points.append(make("trajectory_msgs/msg/JointTrajectoryPoint", time_from_start=after, **fields))
    return make(PUPPET_TRAJECTORY.type, header=header, joint_names=list(trajectory.joints), points=points)


def _read_trajectory(message: Any) -> Trajectory:
    points = [Point(topics.seconds(p.time_from_start), p.positions, p.velocities) for p in message.points]
    return Trajectory(message.joint_names, points, message.header.frame_id)


PUPPET_JOINTS = Channel("puppet/joint_states", "sensor_msgs/msg/JointState", _write_joints, _read_joints)
PUPPET_TRAJECTORY = Channel(
    "puppet/joint_trajectory", "trajectory_msgs/msg/JointTrajectory", _write_trajectory, _read_trajectory
)
PUPPET_DESCRIPTION = Channel(
    "puppet/robot_description",
    "std_msgs/msg/String",
    lambda make, header, xml: make("std_msgs/msg/String", data=xml),
    lambda message: message.data,
    latched=True,
)


class ServoBoard(Board):
    """A trajectory drives its joints, which then hold. One without points leaves its joints limp, or all of them."""

    sample_type = ServoSample
    spec: servo_config.ServoBoard

    def __init__(self, name: str, rig: Description) -> None:
        super().__init__(name, rig)
        self.model = rig.models[name]
        servos, pinout = self.spec.servos, self.spec.pinout
        self.joints = {joint: self.model.joints[joint] for joint in servos}
        self.pots = {joint: Potentiometer(self.joints[joint], s.counts, s.pulses_us) for joint, s in servos.items()}
        self.counts: dict[str, float] = {}  # the latest readings
        self.angles: dict[str, float] = {}
        self.clock = 0.0  # s, of the latest sample, on the clock that also times the pulses
        self._clock_us = 0
        self.widths: dict[str, float] = {}  # µs, of the servos that are driven
        self.reports = {PUPPET_JOINTS: None, PUPPET_DESCRIPTION: self.model.xml}
        self.commands = {PUPPET_TRAJECTORY: self.follow}
        self._half_period = rig.period / 2
        self._curves: list[Curve] = []
        self._targets: dict[str, float] = {}
        self._following_at = math.inf  # when all the driven joints were last near their targets
        self._gave_up = ""
        self._sent: ServoWidths | None = None
        self._sent_at = -math.inf
        signals, wipers = (
            bytes(pinout.number(pin) for pin in pins).ljust(MAX_SERVOS, bytes([NO_PIN]))
            for pins in zip(*((servo.signal, servo.wiper) for servo in servos.values()), strict=True)
        )
        self.config += pack(ServoConfig(pinout.adc_bits, signals, wipers))

    def take(self, stamp: float, sample: ServoSample) -> None:
        self.stamp = stamp - self._half_period  # each reading is the mean of a period
        self.clock += (sample.time_us - self._clock_us) % 2**32 / 1e6
        self._clock_us = sample.time_us
        words = _WORDS.unpack(sample.readings)
        self.counts = {name: word * COUNTS / 2**16 for name, word in zip(self.pots, words, strict=False)}
        self.angles = {name: pot.angle(self.counts[name]) for name, pot in self.pots.items()}
        self.reports[PUPPET_JOINTS] = JointSample(self.stamp, self.angles)

    def follow(self, trajectory: Trajectory, now: float) -> None:
        """Start a trajectory now, or raise InputError and leave all as it was."""
        names, curves = trajectory.joints or list(self.joints), []
        if trajectory.points:
            check(trajectory, self.joints)
            positions, velocities = zip(*(self._present(name, now) for name in names), strict=True)
            curves = [Curve(Point(now, positions, velocities), trajectory, now, self.joints, ())]
            self._following_at, self._gave_up = min(self._following_at, now) if self._targets else now, ""
        else:
            check_names(names, self.joints)
            self._targets = {name: target for name, target in self._targets.items() if name not in names}
            self.widths = {name: width for name, width in self.widths.items() if name not in names}
        self._curves = [curve for curve in self._curves if not set(names).intersection(curve.names)] + curves

    def messages(self, now: float) -> list[tuple]:
        for curve in self._curves:
            self._targets.update(zip(curve.names, curve.at(now + SERVO_DELAY).positions, strict=True))
        self._curves = [curve for curve in self._curves if now < curve.end]
        self.widths.update({name: self.pots[name].pulse(target) for name, target in self._targets.items()})
        behind = [name for name, target in self._targets.items() if not abs(self.angles[name] - target) < BLOCKED]
        if not behind:
            self._following_at = now
        elif now - self._following_at > BLOCKED_TIME:
            self.release()
            self._gave_up = f"{', '.join(behind)} did not follow, so the servos were switched off"
        words = [round(self.widths.get(name, 0)) for name in self.joints]
        message = ServoWidths(_WORDS.pack(*words, *[0] * (MAX_SERVOS - len(words))))
        if message == self._sent and now - self._sent_at < KEEPALIVE:
            return []
        self._sent, self._sent_at = message, now
        return [message]

    def release(self) -> None:
        """A halted board keeps its pulses, so nothing falls. The servos go limp when it resumes."""
        self._curves, self._targets, self.widths = [], {}, {}

    def forget(self) -> None:
        super().forget()
        self.release()
        self.counts, self.angles = {}, {}

    def warning(self) -> str:
        loose = [name for name, angle in self.angles.items() if math.isnan(angle)]
        rough = [name for name, servo in self.spec.servos.items() if not servo.calibrated]
        warnings = [
            self._gave_up,
            loose and f"{', '.join(loose)}: an impossible reading, from a loose wiper or a wrong calibration",
            rough and f"{', '.join(rough)}: not calibrated",
        ]
        return "; ".join(warning for warning in warnings if warning)

    def readings(self) -> dict[str, float]:
        return {
            **{f"{name}_counts": counts for name, counts in self.counts.items()},
            **{f"{name}_rad": angle for name, angle in self.angles.items() if math.isfinite(angle)},
        }

    def _present(self, name: str, now: float) -> tuple[float, float]:
        """Where a new trajectory takes a joint over, and at what speed."""
        if math.isnan(self.angles.get(name, math.nan)):
            raise InputError(f"the puppet's {name} gives no possible reading, so it cannot be driven")
        for curve in self._curves:
            if name in curve.names:
                point, index = curve.at(now), curve.names.index(name)
                return point.positions[index], point.velocities[index]
        return self._targets.get(name, self.angles[name]), 0.0
