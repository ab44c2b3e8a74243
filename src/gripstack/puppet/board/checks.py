"""A puppet's rows in the doctor's table."""

import math
import statistics
from collections.abc import Iterator, Mapping
from itertools import pairwise

from gripstack.core.boards.findings import Finding
from gripstack.puppet.board.driver import ServoBoard
from gripstack.puppet.board.potentiometer import COUNTS, RAIL, unwrapped

NOISY = 25.0  # counts from one sample to the next, at the median: more than a degree


def check_servos(board: ServoBoard, readings: Mapping[str, list[float]]) -> Iterator[Finding]:
    """Each wiper, from all that it read while the doctor listened."""
    if board.gave_up:
        yield Finding(f"{board.name}/servos", "warning", board.gave_up, "Clear the puppet's way.", in_use=True)
    for name, servo in board.spec.servos.items():
        counts, angles = readings[f"{name}_counts"], readings.get(f"{name}_rad", [])
        part = f"{board.name}/{name}"  # the follower has a joint of that name too
        series = unwrapped(counts)
        noise = statistics.median([abs(b - a) for a, b in pairwise(series)] or [0.0])
        possible = len(angles) == len(counts)
        glitches = int(readings[f"{name}_glitches"][-1] - readings[f"{name}_glitches"][0])
        if not possible and min(counts) < RAIL:
            often = "stays at" if max(counts) < RAIL else "drops to"
            yield Finding(part, "error", f"its wiper {often} 0 V", "Check the wiper's wire, and the servos' supply.")
        elif not possible and max(counts) > COUNTS - RAIL:
            yield Finding(part, "error", "its wiper is at full scale", "Check its ground, and the wiper's voltage.")
        elif noise > NOISY and _is_jagged([sample.raw[name] for sample in board.recent]):
            advice = "If nothing moved it, check the wiper's wire, and that the board and the servos share a ground."
            yield Finding(part, "warning", f"its wiper wanders by {noise:.0f} counts a sample", advice, in_use=True)
        elif not possible:
            message = f"it reads {counts[-1]:.0f} counts, which is beyond its stops"
            yield Finding(part, "error", message, "Run `gripstack calibrate RIG`.")
        elif glitches and servo.calibrated:
            message = f"at {math.degrees(angles[-1]):.1f}°; glitches of its wiper that were bridged: {glitches}"
            yield Finding(
                part, "warning", message, "If it stood still, check the wiper's wire. If not, its track is worn."
            )
        elif servo.calibrated:
            yield Finding(part, "ok", f"at {math.degrees(angles[-1]):.1f}°")
        else:
            message = f"not calibrated; it reads {counts[-1]:.0f} counts"
            yield Finding(part, "warning", message, "Run `gripstack calibrate RIG`.")


def _is_jagged(counts: list[float]) -> bool:
    """Whether readings in a row jump to and fro. The steps of a joint that is being moved are much alike."""
    steps = [b - a for a, b in pairwise(unwrapped(counts))]
    return statistics.median([abs(b - a) for a, b in pairwise(steps)] or [0.0]) > NOISY
