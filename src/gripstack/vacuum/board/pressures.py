"""The measurements that calibrate a vacuum board's transmitters."""

import math
from collections.abc import Mapping
from statistics import fmean, pstdev
from typing import NamedTuple

from gripstack.bringup.session import Session
from gripstack.core.config.description import Description
from gripstack.core.validation import validated
from gripstack.errors import GripstackError, InputError
from gripstack.vacuum.board.driver import SETPOINT, VALVES, VacuumBoard, vacuum_boards
from gripstack.vacuum.board.spec import TRANSMITTERS, VacuumBoardSpec, VacuumFit
from gripstack.vacuum.board.zero import OPEN

SETTLE_TIME, READ_TIME = 2.0, 0.5  # s
STEADY = 0.01  # the standard deviation of a pressure at rest, as a part of its transmitter's range
LEAST_SUCTION = 10.0  # kPa, for a slope that is worth having


def possible_load(readings: Mapping[str, float]) -> str:
    """Why the hand may hold something, by its board's readings, or nothing."""
    inside = readings["inside_kpa"]
    if math.isnan(inside):
        return "the inside transmitter has no signal, so the hand may hold something"
    if readings["setpoint_kpa"] or inside * 1e3 <= -OPEN:
        return f"the hand reads {inside:.1f} kPa, and may hold something"
    return ""


class Pressures(NamedTuple):
    """Gauge pressures in kPa by the transmitters' data sheets, and whether the pump ran all the while."""

    inside: float
    supply: float
    pumping: bool


def read_pressures(session: Session, rig: Description, *, pump: bool) -> Pressures:
    """Vent the hand, or pump it as far as is allowed, and read both transmitters. The valves stay so afterwards."""
    ((name, spec),) = vacuum_boards(rig).items()
    with session.control(rig.only([name])) as control:
        board = control.rig.boards[name]
        assert isinstance(board, VacuumBoard)
        control.rig.send(SETPOINT, (spec.ambient_kpa + spec.max_vacuum_kpa * pump) * 1e3, control.now)
        control.pause(SETTLE_TIME)
        rows = [(board.inside, board.supply, board.reports[VALVES].vacuum_valve) for _ in control.during(READ_TIME)]
    *columns, pumping = zip(*rows, strict=True)
    means = []
    for label, part, column in zip(TRANSMITTERS, (spec.inside, spec.supply), columns, strict=True):
        if any(map(math.isnan, column)):
            raise GripstackError(f"the {label} transmitter has no signal: `gripstack doctor` says more")
        if all(pumping) == pump and pstdev(column) / 1e3 > STEADY * abs(part.range_kpa[1] - part.range_kpa[0]):
            raise GripstackError(f"the {label} pressure is not steady")
        means.append((fmean(column) / 1e3 - part.offset_kpa) / part.scale)
    return Pressures(means[0], means[1], all(pumping))


def fit_pressures(
    board: VacuumBoardSpec,
    zero: Pressures,
    pumped: Pressures | None = None,
    true_inside: float | None = None,
    true_supply: float | None = None,
) -> VacuumFit:
    """Lines through the zeros and, where they were read, the reference gauges in kPa. What is not measured is kept."""
    inside, supply, ratio = board.inside.scale, board.supply.scale, board.generator_ratio
    if pumped:
        fall, rise = pumped.inside - zero.inside, pumped.supply - zero.supply
        if fall > -LEAST_SUCTION or rise < LEAST_SUCTION:
            raise GripstackError(f"the hand reached only {fall:.1f} kPa on a supply of {rise:.0f} kPa")
        inside, supply = true_inside / fall if true_inside else inside, true_supply / rise if true_supply else supply
        ratio = -inside * fall / (supply * rise)
    values = {
        "inside_scale": inside,
        "inside_offset_kpa": -inside * zero.inside,
        "supply_scale": supply,
        "supply_offset_kpa": -supply * zero.supply,
        "generator_ratio": ratio,
    }
    try:
        return validated(VacuumFit, {key: round(value, 4) + 0.0 for key, value in values.items()})
    except InputError as error:
        raise GripstackError(
            f"that cannot be right ({error}). Check for air that was left, the gauges, `signal` and `range_kpa`"
        ) from None
