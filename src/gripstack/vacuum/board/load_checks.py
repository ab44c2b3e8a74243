"""A vacuum board's load cell and switch in bring-up: the doctor's findings, and the cell's calibration."""

import math
from collections.abc import Sequence
from statistics import fmean, pstdev

from gripstack.core.boards.findings import Finding
from gripstack.core.constants import GRAVITY
from gripstack.errors import GripstackError
from gripstack.vacuum.board.load_spec import LoadCell, LoadCellFit, ObjectSwitch

RATED = 2.0  # the factor by which a cell's true output may differ from its rig file's


def check_load_cell(cell: LoadCell, pulls: Sequence[float]) -> Finding:
    """Whether the HX711 converts, and is steady enough to show `least_g`. `pulls` are its readings in N."""
    valid = [pull for pull in pulls if not math.isnan(pull)]
    if math.isnan(pulls[-1]):
        advice = f"Check the HX711's 5 V, its wires to {cell.data} and {cell.clock}, and the cell's four wires."
        return Finding("load_cell", "error", "is silent or saturated", advice)
    message = f"{_grams(min(valid)):.1f} to {_grams(max(valid)):.1f} g, with no tare"
    if _grams(max(valid) - min(valid)) > cell.least_g:
        advice = "Let the hand rest. Check the cell's four wires and the hose's slack, or raise `least_g`."
        return Finding("load_cell", "warning", f"{message}: it varies by more than `least_g`", advice)
    return Finding("load_cell", "ok", message)


def check_switch(switch: ObjectSwitch, positions: Sequence[float], *, loaded: bool) -> Finding:
    """Whether just one of its contacts is closed, and that of an open hand is released."""
    if any(map(math.isnan, positions)):
        advice = f"Check that its COM is on ground, its NO on {switch.pressed} and its NC on {switch.released}."
        return Finding("switch", "error", "has both contacts open, or both closed", advice)
    if positions[-1] and not loaded:
        advice = "Clear the hand. If nothing presses it, swap `pressed` and `released`."
        return Finding("switch", "warning", "is pressed, though the hand is open", advice)
    return Finding("switch", "ok", "pressed" if positions[-1] else "released")


def fit_load_cell(cell: LoadCell, empty: Sequence[float], laden: Sequence[float], grams: float) -> LoadCellFit:
    """The cell's output and sign, from its readings in N without and with so many grams."""
    if any(map(math.isnan, (*empty, *laden))):
        raise GripstackError("the load cell is silent or saturated: `gripstack doctor` says more")
    if _grams(max(pstdev(empty), pstdev(laden))) > cell.least_g:
        raise GripstackError("the load cell is not steady: let the weight come to rest")
    read = _grams(fmean(laden) - fmean(empty))
    mv_per_v = round(cell.mv_per_v * abs(read) / grams, 4)
    if not (1 / RATED <= abs(read) / grams <= RATED and 0.1 <= mv_per_v <= 5):
        raise GripstackError(
            f"{grams:g} g read as {abs(read):.0f} g: check that it hangs from the hand, `capacity_kg` and `mv_per_v`"
        )
    return LoadCellFit(mv_per_v=mv_per_v, reverse=cell.reverse != (read < 0))


def _grams(newtons: float) -> float:
    return newtons / GRAVITY * 1e3
