"""The host's side of each kind of board: the configuration that it is sent, and what its samples mean."""

import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from gripstack.core.boards.channels import Channel
from gripstack.core.boards.dc_axis import DcAxis
from gripstack.core.boards.transducers import ADC_STEPS, RANGER_TYPES, force_from_counts, range_from_echo
from gripstack.core.config.description import Description
from gripstack.core.config.kinds import board_kind
from gripstack.core.config.specs import Force, MotorBoardSpec, SensorBoardSpec
from gripstack.core.link.connection import Connection
from gripstack.core.link.messages import (
    FROM_BOARD,
    MAX_ANALOGS,
    MAX_SWITCHES,
    NO_PIN,
    SELECT_LINES,
    STUCK_ECHO,
    Halt,
    Hello,
    MotorSample,
    SensorConfig,
    SensorSample,
    Stop,
    Trait,
)
from gripstack.core.link.schema import from_board, pack
from gripstack.errors import GripstackError

SILENT = "fell silent"
STUCK_RANGER = "the ranger holds its Echo high, as some copies of the HC-SR04 do after a missed echo"


@dataclass(frozen=True)
class Range:
    """One ping, in m as in REP 117, and when it was measured."""

    stamp: float
    distance: float


class Board:
    """What the host knows of one board of the rig file, whether or not it is plugged in.

    A kind of board adds its records to `config`, reads each sample in `take`, and puts its topics' values in `reports`.

    >>> class Thermometer(gripstack.Board):
    ...     celsius = 0.0
    ...     def take(self, stamp, sample):
    ...         self.celsius = sample.counts / 10
    ...     def readings(self):
    ...         return {"celsius": self.celsius}
    """

    sample_type: Any  # the record of its samples

    def __init__(self, name: str, rig: Description) -> None:
        self.name = name
        self.spec = rig.file.boards[name]
        self.records = FROM_BOARD | from_board(
            vars(board_kind(self.spec.kind).records)
        )  # that it sends, by their codes
        if getattr(self, "sample_type", None) not in self.records.values():
            origin = board_kind(self.spec.kind).origin
            raise GripstackError(f"{origin} is broken: the `sample_type` of {type(self).__name__} is no record")
        self.axes: list[DcAxis] = []
        self.reports: dict[Channel, Any] = {}  # its own topics, each with its latest value or None
        self.commands: dict[Channel, Callable[[Any, float], None]] = {}  # each takes a value and the time
        self.config = bytes([round(rig.period * 1e3)])
        self.port: str | None = None
        self.connection: Connection | None = None
        self.boot: int | None = None
        self.problem = "not found on any port"  # why it cannot be used, or nothing
        self.stamp = self.heard_at = -math.inf  # of the latest sample: when it was measured, and when it came
        self.halt: int = Halt.BOOT
        self.epoch = 0

    @property
    def fault(self) -> str:
        """Why the board halted by itself, or nothing."""
        if self.halt == Halt.FAULT:
            return "; ".join(axis.fault for axis in self.axes if axis.fault) or f"{self.name} has a fault"
        if self.halt in (Halt.NO_HOST, Halt.BOOT):
            return f"{self.name} halted, as it stopped hearing the host: its link is broken, or the host is too busy"
        return ""

    @property
    def hello(self) -> Hello | None:
        """What it last said of itself, if it is on a port."""
        hello = self.connection and self.connection.hello
        return hello if isinstance(hello, Hello) else None

    def health(self) -> tuple[str, str]:
        """A level (`ok`, `warning`, `error` or `stale`) and a message."""
        if self.problem:
            return "stale" if self.problem == SILENT else "error", self.problem
        if self.halt == Halt.FAULT:
            return "error", self.fault
        warning = self.warning() or ("halted" if self.halt else "")
        return ("warning", warning) if warning else ("ok", "ok")

    def link_facts(self) -> dict[str, float | str]:
        """Its port, and how well its link and its loop are doing."""
        if self.connection is None or not (hello := self.hello):
            return {"id": self.spec.id}
        return {
            "id": self.spec.id,
            "port": self.port or "",
            "serial": str(hello.serial),
            "simulated": bool(hello.traits & Trait.SIMULATED),
            "boot": hello.boot,
            "lost_frames": self.connection.decoder.lost,
            "damaged_frames": self.connection.decoder.damaged,
            "damaged_frames_at_board": hello.bad_frames,
            "worst_loop_us": hello.worst_loop_us,
        }

    def refit(self, rig: Description) -> None:
        """Start afresh if its part of the rig has another calibration. Others keep references to it."""
        if rig.file.boards[self.name] != self.spec:
            type(self).__init__(self, self.name, rig)

    def take(self, stamp: float, sample: Any) -> None:
        """Read one of its samples, which was measured at `stamp` s on the host's clock."""
        raise NotImplementedError

    def messages(self, now: float) -> list[tuple]:
        """The records to send it in this period."""
        return [message for axis in self.axes for message in axis.messages(now)]

    def release(self) -> None:
        """Drop the commands that are in force: the rig has stopped, and must not take them up again."""
        for axis in self.axes:
            axis.release()

    def doubt(self) -> None:
        """Those of its joints that are not homed have lost their zero, and may be anywhere."""
        for axis in self.axes:
            axis.misplaced = not axis.homed

    def stop_order(self) -> Stop:
        """Its `Stop`. What this host knows of a lost zero, the next will learn from the board."""
        return Stop(leaving=False, misplaced=any(axis.misplaced for axis in self.axes))

    @property
    def knows_of_stop(self) -> bool:
        """Whether it has confirmed all that `stop_order` says."""
        told = not self.stop_order().misplaced or bool(self.hello and self.hello.traits & Trait.MISPLACED)
        return told and self.halt in (Halt.STOP, Halt.FAULT)

    def halt_motion(self, now: float) -> None:
        """Bring to rest whatever it moves by commands of its own kind."""

    def forget(self) -> None:
        """Drop all that was measured: the board was reset, or is gone."""
        self.stamp = self.heard_at = -math.inf
        self.reports.update({channel: None for channel in self.reports if not channel.latched})
        for axis in self.axes:
            axis.forget()

    def warning(self) -> str:
        """What is amiss without stopping the rig, or nothing."""
        return ""

    def readings(self) -> dict[str, float]:
        """Its latest readings, each with its unit in its name."""
        return {}


class MotorBoard(Board):
    """One or two axes."""

    sample_type = MotorSample

    def __init__(self, name: str, rig: Description) -> None:
        super().__init__(name, rig)
        assert isinstance(self.spec, MotorBoardSpec)
        for index, spec in enumerate(self.spec.axes):
            self.axes.append(DcAxis(index, spec, rig.motor(spec), rig.model.joints[spec.joint]))
            self.config += pack(self.axes[-1].config(self.spec.chip))

    def take(self, stamp: float, sample: MotorSample) -> None:
        if sample.axis < len(self.axes):
            self.axes[sample.axis].take(stamp, sample)

    def warning(self) -> str:
        unhomed = [f"{axis.name} is not homed" for axis in self.axes if not axis.homed]
        hot = [f"{axis.name} is hot, so its torque is cut back" for axis in self.axes if axis.hot]
        return "; ".join(unhomed + hot)

    def readings(self) -> dict[str, float]:
        return {
            f"{axis.name}_{key}": value
            for axis in self.axes
            for key, value in zip(
                ("m", "m_s", "n") if axis.joint.prismatic else ("rad", "rad_s", "nm"),
                (axis.position, axis.velocity, axis.effort),
                strict=True,
            )
        }


@cache
def _force_table(sensor: Force) -> list[float]:
    return [force_from_counts(sensor, counts) for counts in range(ADC_STEPS)]


def _pins(numbers: list[int], length: int) -> bytes:
    return bytes(numbers).ljust(length, bytes([NO_PIN]))


class SensorBoard(Board):
    """Force sensors, switches, and perhaps the ranger."""

    sample_type = SensorSample

    def __init__(self, name: str, rig: Description) -> None:
        super().__init__(name, rig)
        spec = self.spec
        assert isinstance(spec, SensorBoardSpec)
        self.ranger = ranger = spec.ranger
        self.range: Range | None = None
        self.forces: dict[str, float] = {}  # N
        self.switches: dict[str, bool] = {}
        self.ranger_stuck = False
        self.samples_per_ping = math.ceil(RANGER_TYPES[ranger.type].ping_ms / 1e3 / rig.period) if ranger else 1
        self._ping = 0
        self._switch_names = list(spec.switches)
        self._tables = {
            sensor: _force_table(force.model_copy(update={"pin": 0})) for sensor, force in spec.forces.items()
        }
        self._analogs = struct.Struct(f"<{len(spec.forces)}H")
        number = spec.chip.number
        self.config += pack(
            SensorConfig(
                trigger_pin=number(ranger.trigger) if ranger else NO_PIN,
                echo_pin=number(ranger.trigger if ranger.echo is None else ranger.echo) if ranger else NO_PIN,
                ping_ms=RANGER_TYPES[ranger.type].ping_ms if ranger else 255,
                debounce_ms=spec.debounce_ms,
                select_pins=_pins([number(pin) for pin in spec.select], SELECT_LINES),
                switch_pins=_pins([number(switch.pin) for switch in spec.switches.values()], MAX_SWITCHES),
                analog_pins=_pins([number(force.pin) for force in spec.forces.values()], MAX_ANALOGS),
                analog_channels=_pins(
                    [NO_PIN if force.channel is None else force.channel for force in spec.forces.values()], MAX_ANALOGS
                ),
            )
        )

    def take(self, stamp: float, sample: SensorSample) -> None:
        counts = self._analogs.unpack_from(sample.analogs)
        self.forces = {
            name: table[count % ADC_STEPS] for (name, table), count in zip(self._tables.items(), counts, strict=True)
        }
        self.switches = {name: bool(sample.switches >> bit & 1) for bit, name in enumerate(self._switch_names)}
        if self.ranger and sample.ping not in (0, self._ping):
            self.range = Range(stamp - sample.echo_age_ms * 1e-3, range_from_echo(self.ranger, sample.echo_us))
        self._ping, self.ranger_stuck = sample.ping, sample.echo_us == STUCK_ECHO

    def forget(self) -> None:
        super().forget()
        self.range, self.forces, self.switches, self._ping = None, {}, {}, 0

    def warning(self) -> str:
        if self.ranger_stuck:
            return f"{STUCK_RANGER}: switch its power off and on"
        return "the ranger does not answer" if self.range and math.isnan(self.range.distance) else ""

    def readings(self) -> dict[str, float]:
        return {
            **({"range_m": self.range.distance} if self.range else {}),
            **{f"{name}_n": force for name, force in self.forces.items()},
            **{f"{name}_closed": float(closed) for name, closed in self.switches.items()},
        }


def make_boards(rig: Description) -> dict[str, Board]:
    """The drivers of a rig's boards by name, none of them connected."""
    return {name: board_kind(spec.kind).driver(name, rig) for name, spec in rig.file.boards.items()}
