"""A DC motor's constants from its step responses, and the gains that suit them. For a slide, read m for rad."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from gripstack.core.boards.dc_axis import LEAST_DUTY
from gripstack.core.config.motor_spec import Gains
from gripstack.core.model.robot_model import Array
from gripstack.errors import GripstackError

# The firmware's loop: its step in s, and the share of each step's count in its speed estimate.
TICK, SPEED_FILTER = 0.001, 0.125
MAX_SENSITIVITY = 1.4  # keeps a gain margin of 3.5 and a phase margin of 42°
LOAD_RANGE = (0.7, 1.0, 2.0)  # multiples of the measured inertia at which that must hold
INTEGRAL_RATIO = 6.0  # the loop's bandwidth over the integrator's corner
DUTY_PER_COUNT = 0.05  # the most that one encoder count may change the duty, through kp or kd
MIN_TIME_CONSTANT = 0.002  # s
MIN_DAMPING = 0.01  # of a shorted motor's, while it coasts


@dataclass(frozen=True)
class Trace:
    """A joint's samples: the board's time in s, position and reference in rad, and the duty."""

    time: Array
    position: Array
    reference: Array
    duty: Array
    closed: Array | None = None  # the share of the time for which the driver drives or brakes, if it may coast


@dataclass(frozen=True)
class MotorModel:
    """`time_constant * acceleration + speed = free_speed * (duty - load - friction * sign(speed))`, in SI units."""

    free_speed: float
    time_constant: float
    friction: float
    load: float  # gravity's, where the trace begins
    load_per_rad: float = 0.0
    first_speed: float = 0.0  # where the trace begins; a heavy joint may be sinking

    def positions(self, time: Array, duty: Array, closed: Array | None = None) -> Array:
        """Where a shaft that starts at zero is at these times. A new duty is taken to begin midway between two."""
        position, speed = 0.0, self.first_speed
        found = [0.0]
        dampings = np.ones_like(duty) if closed is None else np.maximum(closed, MIN_DAMPING)
        drives = list(zip(duty.tolist(), dampings.tolist(), strict=True))
        for span, before, after in zip(np.diff(time).tolist(), drives[:-1], drives[1:], strict=True):
            for drive, damping in (before, after):
                net = drive - self.load - self.load_per_rad * position
                travel, speed = self._advance(speed, net, damping, span / 2)
                position += travel
            found.append(position)
        return np.array(found)

    def _advance(self, speed: float, drive: float, damping: float, span: float) -> tuple[float, float]:
        if speed == 0 and abs(drive) <= self.friction:
            return 0.0, 0.0
        final = self.free_speed * (drive - math.copysign(self.friction, speed or drive)) / damping
        lag = self.time_constant / damping
        if speed * final < 0 and (stop := lag * math.log(1 - speed / final)) < span:
            travel, after = self._advance(0.0, drive, damping, span - stop)
            return final * stop + speed * lag + travel, after
        after = final + (speed - final) * math.exp(-span / lag)
        return final * span + (speed - after) * lag, after


def drive_behind(torque: Array, back_emf: Array, coasts: bool) -> tuple[Array, Array]:
    """The duty behind a board's estimate of the torque, and the share of the time that the motor does not coast.

    The torque is a share of the stall torque, and the back-EMF one of the free speed, as the board was told them.
    """
    braking = torque + back_emf  # the duty of a driver that brakes between pulses
    pulses = torque / np.maximum(0.1, 1 - np.sign(torque) * back_emf)
    pulsed = coasts & (np.abs(braking) >= 2 * LEAST_DUTY)  # less than that is its brake
    return np.where(pulsed, pulses, braking), np.where(pulsed, np.abs(pulses), 1.0)


def fit_motor(trace: Trace, count: float) -> tuple[MotorModel, float]:
    """The model that best follows an open-loop trace, and the share of the motion that it leaves unexplained.

    What an encoder of `count` rad adds by rounding is not counted against it.
    """
    # Travel over short spans is compared, so that an early miss does not weigh on all that follows.
    span = max(1, round(0.04 / float(np.median(np.diff(trace.time)))))
    moved = trace.position[span:] - trace.position[:-span]
    size = float(np.sqrt(np.mean(moved**2)))

    def model(values: Array) -> MotorModel:
        return MotorModel(math.exp(values[0]), math.exp(values[1]), *values[2:].tolist())

    def misses(values: Array) -> Array:
        position = model(values).positions(trace.time, trace.duty, trace.closed)
        return (position[span:] - position[:-span] - moved) / size

    speed = size / 0.04 / float(np.sqrt(np.mean(trace.duty**2)))
    bounds = (
        [math.log(speed / 20), math.log(MIN_TIME_CONSTANT), 0, -1, -1, -speed],
        [math.log(speed * 50), math.log(5), 1, 1, 1, speed],
    )
    starts = ([math.log(speed), math.log(lag), 0.01, 0, 0, 0] for lag in (0.02, 0.2))
    scales = (1, 1, 0.1, 0.1, 0.1, 0.1 * speed)
    best = min((least_squares(misses, x, bounds=bounds, x_scale=scales) for x in starts), key=lambda fit: fit.cost)
    return model(best.x), math.sqrt(max(0.0, float(np.mean(best.fun**2)) - (count / size) ** 2 / 6))


def propose_gains(motor: MotorModel, count: float, bandwidth: float) -> Gains:
    """The stiffest gains that keep the margins, the `bandwidth` in rad/s, and the noise of a `count` rad encoder."""
    s = 1j * np.geomspace(0.02, 2000, 240)
    delay = np.exp(-s * TICK)
    derivative = SPEED_FILTER * (1 - delay) / TICK / (1 - (1 - SPEED_FILTER) * delay)
    plants = [motor.free_speed * delay / (s * (load * motor.time_constant * s + 1)) for load in LOAD_RANGE]
    most_kd = DUTY_PER_COUNT * TICK / (SPEED_FILTER * count)
    kd = np.concatenate(([0.0], np.geomspace(0.05, 100, 50) / motor.free_speed))
    kd = kd[kd <= most_kd, None]
    kp = min(DUTY_PER_COUNT / count, 50 * bandwidth / motor.free_speed)
    for _ in range(200):
        corner = motor.free_speed * kp / (1 + motor.free_speed * kd)  # the closed loop's slow pole
        ki = kp * corner / INTEGRAL_RATIO
        loops = np.array([(kp + ki / s + kd * derivative) * plant for plant in plants])
        sensitivity = (1 / np.abs(1 + loops)).max(axis=(0, 2))
        phases = np.unwrap(np.angle(1 + loops))
        stable = (np.abs(phases[..., -1] - phases[..., 0] - math.pi) < 0.9 * math.pi).all(axis=0)  # Nyquist
        slow_enough = (np.abs(loops[LOAD_RANGE.index(1.0)][:, s.imag >= bandwidth]) < 1).all(axis=1)
        good = np.flatnonzero(stable & slow_enough & (sensitivity <= MAX_SENSITIVITY))
        if good.size:
            return Gains(kp=kp, ki=ki[good[0], 0], kd=kd[good[0], 0])
        kp *= 0.95
    raise GripstackError("no gains suit this joint: its encoder is too coarse for its inertia")


def rounded(value: float) -> float:
    """The value to three significant digits, for a rig file."""
    return float(f"{value:.3g}")
