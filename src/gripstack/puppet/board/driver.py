"""The host's side of a servo board: a puppet that is read while its servos are limp, and that can be driven."""

import math
import struct
from collections import deque
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from gripstack.core.behaviour import topics
from gripstack.core.boards.channels import Channel, Make, Message
from gripstack.core.boards.drivers import Board
from gripstack.core.config.description import Description
from gripstack.core.control.foresight import Foresight
from gripstack.core.control.motions import HALTED, Motions
from gripstack.core.control.trajectory import Trajectory, check_names
from gripstack.core.link.connection import KEEPALIVE
from gripstack.core.link.messages import MAX_SERVOS, NO_PIN
from gripstack.core.link.schema import pack
from gripstack.core.model.collision.guard import bare_guard
from gripstack.errors import InputError
from gripstack.puppet.board.actuator import ServoActuator
from gripstack.puppet.board.potentiometer import COUNTS, Potentiometer
from gripstack.puppet.board.records import ServoConfig, ServoSample, ServoWidths
from gripstack.puppet.board.spec import ServoBoardSpec
from gripstack.puppet.board.wiper import Wiper

SERVO_DELAY = 0.04  # s by which a hobby servo trails its pulses; assumed
BLOCKED_TIME = 0.5  # s for which a servo may be behind: a stalled hobby servo burns out
HORIZON = 5.0  # s of a path that are checked for collisions before it starts: a stop cannot wait for more
RECENT = 16  # samples that are kept, since several may arrive together
_WORDS = struct.Struct(f"<{MAX_SERVOS}H")


class JointSample(NamedTuple):
    """The puppet's joints in rad, and when they were measured. An impossible reading is NaN."""

    stamp: float
    positions: Mapping[str, float]


def _write_joints(make: Make, header: Message, sample: JointSample) -> Message:
    name, position, none = list(sample.positions), np.array([*sample.positions.values()]), np.zeros(0)
    return make(PUPPET_JOINTS.type, header=header, name=name, position=position, velocity=none, effort=none)


def _read_joints(message: Message) -> JointSample:
    positions = dict(zip(message.name, message.position.tolist(), strict=False))
    return JointSample(topics.seconds(message.header.stamp), positions)


PUPPET_JOINTS = Channel("puppet/joint_states", "sensor_msgs/msg/JointState", _write_joints, _read_joints)
PUPPET_TRAJECTORY = topics.trajectories("puppet/joint_trajectory")
PUPPET_DESCRIPTION = topics.description("puppet/robot_description")


class Counts(NamedTuple):
    """One sample's time in s on the board's clock, and its readings in ADC counts: with glitches bridged, and raw."""

    clock: float
    bridged: Mapping[str, float]
    raw: Mapping[str, float]


class ServoBoard(Board):
    """A trajectory drives its joints, which then hold. One without points leaves its joints limp, or all of them."""

    sample_type = ServoSample
    spec: ServoBoardSpec

    def __init__(self, name: str, rig: Description) -> None:
        super().__init__(name, rig)
        self.model = rig.models[name]
        servos, chip = self.spec.servos, self.spec.chip
        self.joints = {joint: self.model.joints[joint] for joint in servos}
        self.pots = {joint: Potentiometer(self.joints[joint], s.counts, s.pulses_us) for joint, s in servos.items()}
        self.wipers = {joint: Wiper(pot.scale) for joint, pot in self.pots.items()}
        self.counts: dict[str, float] = {}  # the latest readings, as they came
        self.angles: dict[str, float] = {}  # with any glitch bridged
        self.recent: deque[Counts] = deque(maxlen=RECENT)
        self.clock = 0.0  # s, of the latest sample, on the clock that also times the pulses
        self._clock_us = 0
        self.widths: dict[str, float] = {}  # µs, of the servos that are driven
        self.reports = {PUPPET_JOINTS: None, PUPPET_DESCRIPTION: self.model.xml}
        self.commands = {PUPPET_TRAJECTORY: self.follow}
        self.guard = bare_guard(self.model)
        self._period = rig.period
        self._servos = {name: ServoActuator(joint) for name, joint in self.joints.items()}
        self._motions = Motions(self._servos, SERVO_DELAY, Foresight(self.guard, self._servos), HORIZON)
        self._following_at = -math.inf  # when all the driven joints were last near their targets
        self.gave_up = ""  # why the last trajectory was ended, until the next begins
        self._sent: ServoWidths | None = None
        self._sent_at = -math.inf
        signals, wipers = (
            bytes(chip.number(pin) for pin in pins).ljust(MAX_SERVOS, bytes([NO_PIN]))
            for pins in zip(*((servo.signal, servo.wiper) for servo in servos.values()), strict=True)
        )
        self.config += pack(ServoConfig(chip.adc_bits, signals, wipers))

    def take(self, stamp: float, sample: ServoSample) -> None:
        self.stamp = stamp - self._period / 2  # each reading is the mean of a period
        self.clock += (sample.time_us - self._clock_us) % 2**32 / 1e6
        self._clock_us = sample.time_us
        words = _WORDS.unpack(sample.readings)
        self.counts = {name: word * COUNTS / 2**16 for name, word in zip(self.pots, words, strict=False)}
        for name, wiper in self.wipers.items():
            wiper.take(self.clock, self.counts[name])
        self.recent.append(Counts(self.clock, {name: wiper.counts for name, wiper in self.wipers.items()}, self.counts))
        self.angles = {name: self._angle(name) for name in self.pots}
        for name, angle in self.angles.items():
            self._servos[name].position = angle
        self.reports[PUPPET_JOINTS] = JointSample(self.stamp, self.angles)

    def follow(self, trajectory: Trajectory, now: float) -> None:
        """Start a trajectory now, or raise InputError and leave all as it was."""
        if not trajectory.points:
            check_names(trajectory.joints, self.joints)
            names = trajectory.joints or list(self.joints)
            self._halt(names, trajectory.source, now)
            self._switch_off(names)
            return
        self._motions.check(trajectory)
        self._require_readings(trajectory.joints)
        self._motions.follow(trajectory, now, now)
        self.gave_up = ""
        if all(servo.target is None for servo in self._servos.values()):
            self._following_at = now

    def halt_motion(self, now: float) -> None:
        """The servos hold their last pulses."""
        self._halt(self.joints, "", now)

    def messages(self, now: float) -> list[tuple]:
        self._motions.update(now)
        while self._motions.events:
            if (event := self._motions.events.pop()).cause == "collision":
                self.gave_up = f"the servos {event.reason}"
        driven = {name: servo.target for name, servo in self._servos.items() if servo.target is not None}
        self.widths.update({name: self.pots[name].pulse(target) for name, target in driven.items()})
        behind = [name for name in driven if self._servos[name].behind]
        if not behind:
            self._following_at = now
        elif now - self._following_at > BLOCKED_TIME:
            self.release()
            self.gave_up = f"{', '.join(behind)} did not follow, so the servos were switched off"
        words = [round(self.widths.get(name, 0)) for name in self.joints]
        message = ServoWidths(_WORDS.pack(*words, *[0] * (MAX_SERVOS - len(words))))
        if message == self._sent and now - self._sent_at < KEEPALIVE:
            return []
        self._sent, self._sent_at = message, now
        return [message]

    def release(self) -> None:
        """A halted board keeps its pulses, so nothing falls. The servos go limp when it resumes."""
        self._motions.cancel(self.joints, "the servos were released", "rig_stopped")
        self._switch_off(self.joints)

    def forget(self) -> None:
        super().forget()
        self.release()
        self.counts, self.angles = {}, {}
        self.wipers = {joint: Wiper(pot.scale) for joint, pot in self.pots.items()}
        for servo in self._servos.values():
            servo.position = math.nan

    def warning(self) -> str:
        loose = [name for name, angle in self.angles.items() if math.isnan(angle)]
        rough = [name for name, servo in self.spec.servos.items() if not servo.calibrated]
        warnings = [
            self.gave_up,
            loose and f"{', '.join(loose)}: an impossible reading, from a loose wiper or a wrong calibration",
            rough and f"{', '.join(rough)}: not calibrated",
        ]
        return "; ".join(warning for warning in warnings if warning)

    def readings(self) -> dict[str, float]:
        return {
            **{f"{name}_counts": counts for name, counts in self.counts.items()},
            **{f"{name}_glitches": self.wipers[name].glitches for name in self.counts},
            **{f"{name}_rad": angle for name, angle in self.angles.items() if math.isfinite(angle)},
        }

    def _angle(self, name: str) -> float:
        """A joint that is taken to coast stays where its angles end."""
        wiper = self.wipers[name]
        angle = self.pots[name].angle(wiper.counts)
        return self.angles[name] if wiper.bridging and math.isnan(angle) else angle

    def _halt(self, joints: Collection[str], source: str, now: float) -> None:
        """A run's next piece may be on its way already, and must not start the servos again."""
        self._motions.oust(joints, source, now)
        self._motions.cancel(joints, HALTED, "halted")

    def _switch_off(self, joints: Collection[str]) -> None:
        for name in joints:
            self._servos[name].release()
            self.widths.pop(name, None)

    def _require_readings(self, moving: Collection[str]) -> None:
        """Refuse to drive a joint whose angle is not known, or one that might collide because of such a joint."""
        loose = [name for name, servo in self._servos.items() if not servo.homed]
        if driven := [name for name in loose if name in moving]:
            raise InputError(f"the puppet's {driven[0]} gives no possible reading, so it cannot be driven")
        if loose and (needed := self.guard.bear_on(loose, moving)):
            raise InputError(f"the puppet's {needed[0]} gives no possible reading, so collisions cannot be checked")
