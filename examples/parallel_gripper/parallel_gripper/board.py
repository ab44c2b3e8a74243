"""The board kind `load_cell`: its records, its keys in a rig file, its driver and its check."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gripstack import I32, U8, U32, Board, BoardSpec, Channel, Description, Finding, Lead, Pin, pack, record

FORCE = Channel.number("gripper/force", "geometry_msgs/msg/WrenchStamped", "wrench.force.z")  # N, or NaN
FULL_SCALE = 2**23 - 1  # counts, at which an HX711 saturates


@record(0x10)
class CellSample(NamedTuple):
    """The latest conversion. It is `fresh` for 250 ms: an HX711 makes 10 or 80 a second."""

    time_us: U32
    halt: U8
    epoch: U8
    fresh: U8
    counts: I32


class CellConfig(NamedTuple):
    data_pin: U8
    clock_pin: U8


class LoadCellSpec(BoardSpec):
    """A load cell behind the link `frame`."""

    frame: str
    data: Pin
    clock: Pin
    counts_per_n: float

    def wiring(self) -> Iterator[Lead]:
        yield Lead("load cell data", self.data, "usable", "HX711 DOUT")
        yield Lead("load cell clock", self.clock, "usable", "HX711 PD_SCK")

    def touch_frames(self) -> list[str]:
        return [self.frame]


class LoadCell(Board):
    """Turns counts into newtons. A reading that is old or saturated is NaN."""

    spec: LoadCellSpec
    sample_type = CellSample

    def __init__(self, name: str, rig: Description) -> None:
        super().__init__(name, rig)
        self.config += pack(CellConfig(self.spec.chip.number(self.spec.data), self.spec.chip.number(self.spec.clock)))
        self.reports = {FORCE: None}

    def take(self, stamp: float, sample: CellSample) -> None:
        valid = sample.fresh and abs(sample.counts) < FULL_SCALE
        self.reports[FORCE] = sample.counts / self.spec.counts_per_n if valid else math.nan

    def readings(self) -> dict[str, float]:
        return {"force_n": self.reports[FORCE]}


def check(board: LoadCell, readings: Mapping[str, list[float]]) -> Iterator[Finding]:
    """Its row in the table of `gripstack doctor`, from all that it read while the doctor listened."""
    forces = readings["force_n"]
    if math.isnan(forces[-1]):
        yield Finding("load cell", "error", "is silent or saturated", "Check the HX711's wires, and the cell's.")
    else:
        yield Finding("load cell", "ok", f"{forces[-1]:.1f} N")
