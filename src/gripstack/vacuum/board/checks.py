"""A vacuum board's rows in the doctor's table."""

import math
from collections.abc import Iterator, Mapping
from statistics import fmean

from gripstack.core.boards.findings import Finding
from gripstack.vacuum.board.driver import SURE_VACUUM, VacuumBoard
from gripstack.vacuum.board.load_checks import check_load_cell, check_switch
from gripstack.vacuum.board.spec import TRANSMITTERS
from gripstack.vacuum.board.zero import OPEN
from gripstack.vacuum.strength import STABLE_SUCTION


def check(board: VacuumBoard, readings: Mapping[str, list[float]]) -> Iterator[Finding]:
    """Each sensor's state. No valve is driven."""
    spec, held = board.spec, readings["setpoint_kpa"][-1]
    for name in TRANSMITTERS:
        values, part = readings[f"{name}_kpa"], getattr(spec, name)
        if any(map(math.isnan, values)):
            message = "has no signal" if all(map(math.isnan, values)) else "does not always have a signal"
            yield Finding(
                name, "error", message, f"Check its 24 V and its wire to {part.pin}: {part.lead(name).goes_to}."
            )
            continue
        mean, message = fmean(values), f"{min(values):.1f} to {max(values):.1f} kPa"
        if name == "inside" and held:
            yield Finding(name, "ok", f"{message}; the board is holding {held:.1f} kPa")
        elif name == "inside" and mean * 1e3 < -SURE_VACUUM:
            advice = "Hold what may be in the hand. The bridge keeps the vacuum up; if it returns, check the valve."
            yield Finding(name, "warning", f"{message}: the hand is closed, though no vacuum is set", advice)
        elif name == "inside" and abs(mean) * 1e3 > OPEN / 2:
            advice = "Check `range_kpa`'s order and the vacuum valve, then run `gripstack calibrate RIG`."
            yield Finding(name, "warning", f"{message}, though no vacuum is set", advice)
        elif name == "supply" and (mean * spec.generator_ratio - spec.band_kpa) * 1e3 < STABLE_SUCTION:
            advice = "Open the supply, or turn it up."
            yield Finding(name, "warning", f"{message}, too little for any grasp", advice, in_use=True)
        else:
            yield Finding(name, "ok", message)
    if spec.load_cell:
        yield check_load_cell(spec.load_cell, readings["pull_n"])
    if spec.switch:
        is_open = not held and abs(readings["inside_kpa"][-1] - readings["inside_zero_kpa"][-1]) * 1e3 < OPEN
        yield check_switch(spec.switch, readings["switch"], loaded=not is_open)
