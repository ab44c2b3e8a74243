"""The doctor's findings on motor and sensor boards."""

import math
from collections.abc import Iterator
from statistics import median_low

from gripstack.bringup.findings import Finding, Readings
from gripstack.core.boards.drivers import STUCK_RANGER, MotorBoard, SensorBoard
from gripstack.core.boards.transducers import ADC_STEPS, force_from_counts
from gripstack.core.config.specs import SensorBoardSpec

RESTING_FORCE = 2.0  # N; more than noise and a pad's weight
VOTING_PINGS = 5  # in a row, of which two may be lost or stray echoes
MAX_EDGE_RATES = {1: 42_000, 2: 12_000}  # a second, by the number of axes: the least in docs/results.md


def check_joints(board: MotorBoard, readings: Readings) -> Iterator[Finding]:
    """Each axis's faults, heat, encoder rate and zero."""
    most = MAX_EDGE_RATES[len(board.axes)]
    for axis in board.axes:
        edges = axis.joint.max_speed / axis.resolution
        angle = axis.joint.show(axis.position).replace("-0.0", "0.0")
        if axis.fault:
            yield Finding(axis.name, "error", axis.fault, "Free it, then run `gripstack doctor RIG --leads --resume`.")
        elif axis.hot:
            yield Finding(axis.name, "warning", "hot, so its torque is cut back", "Take the load off it.")
        elif edges > most:
            message = f"{edges:,.0f} encoder edges/s at full speed, and its board keeps up with {most:,}"
            yield Finding(axis.name, "warning", message, "Lower its speed limit, or give it a board of its own.")
        elif axis.homed:
            yield Finding(axis.name, "ok", f"at {angle}")
        else:
            yield Finding(axis.name, "warning", f"not homed; it counts {angle}", "Run `gripstack home RIG`.")


def check_sensors(board: SensorBoard, readings: Readings) -> Iterator[Finding]:
    """The ranger, the force sensors and the switches."""
    spec = board.spec
    assert isinstance(spec, SensorBoardSpec)
    if spec.ranger and board.ranger_stuck:
        yield Finding(spec.ranger.frame, "error", STUCK_RANGER, "Switch its power off and on, or fit another.")
    elif spec.ranger:
        yield _ranger(spec.ranger.frame, readings.get("range_m") or [math.nan], board.samples_per_ping)
    for name, sensor in spec.forces.items():
        least, most = min(readings[f"{name}_n"]), max(readings[f"{name}_n"])
        message = f"{least:.1f} to {most:.1f} N"
        if least >= force_from_counts(sensor, ADC_STEPS - 8):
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
