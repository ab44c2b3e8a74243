"""A pin board's rows in the doctor's table."""

import math
from collections.abc import Iterator
from statistics import median

from gripstack.core.boards.findings import Finding, Readings
from gripstack.terrain.board.driver import SHORTED, PinBoard


def check_pins(board: PinBoard, readings: Readings) -> Iterator[Finding]:
    """A cut wire looks like a free pin, so only a press can find it."""
    keys, free = board.keys, 0
    for name, sensor in zip(keys.array.names, keys.sensors, strict=True):
        ohms = median(readings[f"{name}_ohm"])
        if ohms < SHORTED:
            yield Finding(name, "error", "is shorted", "Check its wires, and its multiplexer's resistor to ground.")
        elif sensor.dead:
            advice = "Mend it, then run `gripstack calibrate RIG`."
            yield Finding(name, "warning", "is left out as dead", advice, in_use=True)
        elif ohms < sensor.r_max_ohm:
            yield Finding(name, "warning", f"is pushed in ({ohms:,.0f} Ω)", "If nothing touches it, it is stuck.")
        else:
            free += 1
    yield Finding("pins", "ok" if free == keys.array.size else "warning", f"{free} of {keys.array.size} are free")
    locked = readings["locked"][-1]
    yield Finding(
        "lock", "ok", "no order since the start" if math.isnan(locked) else "locked" if locked else "not locked"
    )
