"""A puppet's hobby servos, on a virtual board's pins. Every number here is assumed."""

import math
from collections.abc import Callable
from itertools import cycle

import numpy as np

from gripstack.core.config.description import Description
from gripstack.core.model.robot_model import Array, Joint
from gripstack.puppet.board.potentiometer import COUNTS
from gripstack.puppet.board.spec import HobbyServoSpec, ServoBoardSpec
from gripstack.puppet.clearance import Clearance
from gripstack.puppet.sim.hand import HandMotion
from gripstack.sim.bench import Wires
from gripstack.sim.flaws import Flaws
from gripstack.sim.scene import Contact, Engine

NONLINEARITY = 0.015  # of the travel: how far a potentiometer strays from the line between its ends
WAVES = (0.5, 2.0)  # over the travel, in that error
MOUNTING, GAIN_SPREAD = math.radians(3), 0.02  # how far a servo differs from the rig file
NOISE = 4.0  # counts of 4096, one sigma, in each conversion: one step of an AVR's ADC
FREE_SPEED, SPEED_SPREAD = 5.0, 0.1  # rad/s
LAG = 0.025  # s for the motor to gain speed
BAND_US, DEAD_BAND_US = 90.0, 3.0  # the error at which the motor has full power, and none
SAG = 0.15  # of the free speed, which gravity adds or takes at most
FRAME = 0.02  # s between pulses
DECODING = 0.002  # s that a servo takes at most, and at random, to act on a pulse
SUBSTEP = 0.002  # s
HAND_SPEED = 6.0  # rad/s at which a hand takes up a joint that is not where it wants it
HEADROOM = 0.06  # m that the hand keeps the follower's links above the table
INSIDE = 0.12  # rad that it keeps from the puppet's stops
IDLE_REST = 8.0  # s; long enough for a mirror to catch up


class HobbyServo:
    """It closes its loop on its own potentiometer, so it stops where the reading, not the angle, matches the pulse.

    `supply` is its voltage, as a share of the rated one.
    """

    def __init__(self, joint: Joint, spec: HobbyServoSpec, random: np.random.Generator, supply: float) -> None:
        self.joint, self.angle = joint, math.radians(spec.park_deg)
        self.nonlinearity = NONLINEARITY
        self.loose = self.blocked = False  # a loose wiper's input is pulled to ground
        self._speed = self._pulse = 0.0
        self._travel = joint.upper - joint.lower
        self._first, self._span = spec.counts[0], spec.counts[-1] - spec.counts[0]
        self._pulses = spec.pulses_us[0], spec.pulses_us[-1] - spec.pulses_us[0]
        self._shift = random.uniform(-MOUNTING, MOUNTING) / self._travel
        self._gain, self._drive_gain = 1 + random.uniform(-GAIN_SPREAD, GAIN_SPREAD, 2)
        self._free_speed = FREE_SPEED * supply * (1 + random.uniform(-SPEED_SPREAD, SPEED_SPREAD))
        self._sag, self._sag_phase = SAG * random.uniform(), random.uniform(0, math.tau)
        self._grid = np.linspace(0, 1, 201)
        cycles, phases = random.uniform(*WAVES, (3, 1)), random.uniform(size=(3, 1))
        waves = np.sum(np.sin(math.tau * (cycles * self._grid + phases)) / cycles, axis=0)
        waves = waves - np.linspace(waves[0], waves[-1], len(self._grid))
        self._error = waves / np.abs(waves).max()

    @property
    def counts(self) -> float:
        """The wiper's true voltage, in ADC counts."""
        return 0.0 if self.loose else (self._first + self._span * self._wiper()) % COUNTS

    def push(self, angle: float, seconds: float) -> None:
        """A hand moves it while it is limp."""
        self._speed = self._pulse = 0.0
        self._move(min(max(angle - self.angle, -HAND_SPEED * seconds), HAND_SPEED * seconds))

    def drive(self, pulse: float, read_after: float, seconds: float) -> None:
        """Run its motor for `seconds`, within which it may have read the next pulse."""
        if pulse != self._pulse and read_after < seconds:
            self._run(read_after)
            self._pulse, seconds = pulse, seconds - read_after
        self._run(seconds)

    def _run(self, seconds: float) -> None:
        count = math.ceil(seconds / SUBSTEP - 1e-6) if self._pulse else 0
        for step in [seconds / max(count, 1)] * count:
            first, span = self._pulses
            error = (self._pulse - first - span * (0.5 + (self._wiper() - 0.5) * self._drive_gain)) * math.copysign(
                1, span
            )
            duty = min(max(error / BAND_US, -1), 1) if abs(error) > DEAD_BAND_US else 0.0
            sag = self._sag * math.sin(self.angle + self._sag_phase) * abs(duty)  # at rest the gears hold it
            gained = (self._free_speed * (duty + sag) - self._speed) * -math.expm1(-step / LAG)
            self._move((self._speed + gained / 2) * step)
            self._speed += gained

    def _wiper(self) -> float:
        """As a part of the rig file's span."""
        part = (self.angle - self.joint.lower) / self._travel
        part += self.nonlinearity * float(np.interp(part, self._grid, self._error))
        return float(0.5 + (part - 0.5) * self._gain + self._shift)

    def _move(self, turn: float) -> None:
        if not self.blocked:
            self.angle = min(max(self.angle + turn, self.joint.lower), self.joint.upper)


class HobbyServos:
    """`hand` gives the pose that a hand wants at each time. It lets go while any servo is driven."""

    def __init__(
        self,
        board: ServoBoardSpec,
        wires: Wires,
        rig: Description,
        engine: Engine | None,
        random: np.random.Generator,
        flaws: Flaws,
    ) -> None:
        self.model = next(rig.models[name] for name, spec in rig.file.boards.items() if spec is board)
        joints, supply = self.model.joints, 1 - flaws.supply_sag
        self.servos = {name: HobbyServo(joints[name], spec, random, supply) for name, spec in board.servos.items()}
        self._rig, self._wires, self._random = rig, wires, np.random.default_rng(random.integers(2**63))
        self._signals = [board.chip.number(servo.signal) for servo in board.servos.values()]
        self._wipers = np.array([board.chip.number(servo.wiper) for servo in board.servos.values()])
        self._analog = np.ctypeslib.as_array(wires.analog)[:, 0]
        self._shape = max(round(rig.period * 1e3), 10), len(self.servos)
        self.noise = NOISE
        self._steps = 1 << board.chip.adc_bits
        self._time = 0.0
        self._pulses: list[int] = []
        self._decoding = np.zeros(0)
        self.hand: Callable[[float], Array] | None = self.hand_motion(int(random.integers(2**63)), IDLE_REST).at

    @property
    def angles(self) -> Array:
        """The true angles, for scoring."""
        return np.array([servo.angle for servo in self.servos.values()])

    def hand_motion(self, seed: int, rest: float) -> HandMotion:
        """Seeded motion from the present pose, which keeps a follower with the same joints above its table."""
        names, joints = list(self.servos), [servo.joint for servo in self.servos.values()]
        twin = Clearance(self._rig.model, names, 0.0) if set(names) <= set(self._rig.model.joints) else None
        floor = np.minimum(HEADROOM, twin.heights(self.angles[None], {}) - 1e-9 if twin else 0.0)
        return HandMotion(
            self.angles,
            np.array([joint.lower + INSIDE for joint in joints]),
            np.array([joint.upper - INSIDE for joint in joints]),
            lambda poses: twin is None or bool((twin.heights(poses, {}) >= floor).all()),
            np.random.default_rng(seed),
            rest,
        )

    def update(self, time: float, contacts: list[Contact]) -> None:
        """The angles stand still during a step, so they are those of its middle."""
        before, self._time = self._time, time + self._rig.period / 2
        pulses, seconds = [self._wires.pulse_us[pin] for pin in self._signals], self._time - before
        wanted = self.hand(self._time) if self.hand and not any(pulses) else self.angles
        if pulses != self._pulses:
            self._pulses, self._decoding = pulses, self._random.uniform(0, DECODING, len(pulses))
        for index, servo in enumerate(self.servos.values()):
            if pulses[index]:
                ends = pulses[index] * 1e-6 + index * FRAME / len(pulses) + self._decoding[index]
                servo.drive(pulses[index], (ends - before * self._wires.clock_rate) % FRAME, seconds)
            else:
                servo.push(float(wanted[index]), seconds)
        counts = self._random.normal([servo.counts for servo in self.servos.values()], self.noise, self._shape)
        self._readings = cycle(np.clip(np.rint(counts * (self._steps / COUNTS)), 0, self._steps - 1).astype(np.uint16))
        self.tick()

    def tick(self) -> None:
        """Run the servos for a millisecond, and set their wipers' pins with fresh noise."""
        self._analog[self._wipers] = next(self._readings)
