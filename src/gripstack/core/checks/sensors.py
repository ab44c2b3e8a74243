"""The doctor's findings on sensors."""

import math
from collections.abc import Iterator
from statistics import fmean, median_low, pstdev

from gripstack.core.boards.findings import Finding, Readings
from gripstack.core.boards.sensing_board import STUCK_RANGER, SensingBoard
from gripstack.core.boards.sensor_board import SensorBoard
from gripstack.core.boards.transducers import ADC_STEPS, force_from_counts
from gripstack.core.config.sensor_spec import Imu, SensorBoardSpec
from gripstack.core.constants import STANDARD_GRAVITY

RESTING_FORCE = 2.0  # N; more than noise and a pad's weight
RAIL = ADC_STEPS - 8  # counts; a film that is pressed beyond its range stays well below, and only a fault gets here
VOTING_PINGS = 5  # in a row, of which two may be lost or stray echoes
GRAVITY_SLACK = 0.15  # of gravity; an MPU6050's offsets and scale error stay within it
STILL = 0.01  # rad/s, one sigma, of a gyroscope at rest
DRIFT = 0.002  # rad/s; 7° a minute


def check_senses(board: SensingBoard, readings: Readings) -> Iterator[Finding]:
    """The ranger and the IMU."""
    if board.ranger and board.ranger_stuck:
        yield Finding(board.ranger.frame, "error", STUCK_RANGER, "Switch its power off and on, or fit another.")
    elif board.ranger:
        yield _ranger(board.ranger.frame, readings.get("range_m") or [math.nan], board.samples_per_ping)
    if board.imu:
        yield _imu(board.imu, board.imu_trouble, readings)


def check_sensors(board: SensorBoard, readings: Readings) -> Iterator[Finding]:
    """The ranger, the IMU, the force sensors and the switches."""
    spec = board.spec
    assert isinstance(spec, SensorBoardSpec)
    yield from check_senses(board, readings)
    for name, sensor in spec.forces.items():
        least, most = min(readings[f"{name}_n"]), max(readings[f"{name}_n"])
        message = f"{least:.1f} to {most:.1f} N"
        if board.counts[name] >= RAIL and least >= force_from_counts(sensor, RAIL):
            yield Finding(name, "error", "stays at full scale", "Check its resistor to ground, and for a short to 5 V.")
        elif least > RESTING_FORCE:
            yield Finding(name, "warning", message, "If nothing presses on it, check its resistor, or calibrate it.")
        else:
            yield Finding(name, "ok", message)
    for name in spec.switches:
        closed = readings[f"{name}_closed"]
        if all(closed):
            yield Finding(name, "warning", "stays closed", "If nothing presses on it, use its NO contact, not NC.")
        else:
            yield Finding(name, "ok", "open and closed" if any(closed) else "open")


def _imu(imu: Imu, trouble: str, readings: Readings) -> Finding:
    """A robot that stands still feels gravity, and no turn."""
    if trouble or not readings.get("imu_x_m_s2"):
        advice = "Check its supply, SDA and SCL, and that `ad0_high` matches its AD0 pin."
        return Finding(imu.frame, "error", trouble or "the IMU gave no reading", advice)
    felt = [fmean(readings[f"imu_{axis}_m_s2"]) for axis in "xyz"]
    rates = [readings[f"imu_{axis}_rad_s"] for axis in "xyz"]
    up = max(range(3), key=lambda axis: abs(felt[axis]))
    message = f"{math.hypot(*felt):.1f} m/s², with {'+' if felt[up] > 0 else '-'}{'xyz'[up]} up"
    if abs(math.hypot(*felt) / STANDARD_GRAVITY - 1) > GRAVITY_SLACK or max(map(pstdev, rates)) > STILL:
        return Finding(imu.frame, "warning", f"{message}; it is not at rest", "If the robot is, fit another IMU.")
    drifts = [fmean(rate) for rate in rates]
    if max(map(abs, drifts)) > DRIFT:
        offsets = ", ".join(f"{old + new:.4f}" for old, new in zip(imu.gyro_offset_rad_s, drifts, strict=True))
        message += f"; it drifts by {math.degrees(math.hypot(*drifts)):.1f}°/s"
        return Finding(imu.frame, "warning", message, f"Set gyro_offset_rad_s: [{offsets}] in its entry.")
    return Finding(imu.frame, "ok", message)


def _ranger(name: str, ranges: list[float], samples_per_ping: int) -> Finding:
    """What several pings in a row agree on."""
    if any(map(math.isnan, ranges)):
        message = "does not answer" if all(map(math.isnan, ranges)) else "does not always answer"
        return Finding(name, "error", message, "Check its 5 V, ground, trigger and echo wires.")
    pings = ranges[::samples_per_ping]
    agreed = [median_low(pings[at : at + VOTING_PINGS]) for at in range(max(len(pings) - VOTING_PINGS, 0) + 1)]
    if seen := [distance for distance in agreed if math.isfinite(distance)]:
        return Finding(name, "ok", f"{min(seen) * 1e3:.0f} to {max(seen) * 1e3:.0f} mm")
    if agreed[-1] < 0:
        return Finding(name, "warning", "something is too near", "Uncover it.")
    return Finding(name, "ok", "nothing in range")
