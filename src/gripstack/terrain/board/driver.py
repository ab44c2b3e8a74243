"""The host's side of a pin board, and its topics."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gripstack.core.boards.channels import Channel, Make, Message
from gripstack.core.boards.drivers import Board
from gripstack.core.boards.transducers import ADC_STEPS
from gripstack.core.config.description import Description
from gripstack.core.link.connection import ROUND_TRIP
from gripstack.core.link.messages import NO_PIN
from gripstack.core.link.schema import pack
from gripstack.core.model.robot_model import Array
from gripstack.errors import InputError
from gripstack.terrain.board.pin_array import PinArray
from gripstack.terrain.board.records import MAX_MUXES, Lock, LockOrder, PinConfig, PinSample
from gripstack.terrain.board.spec import PinBoardSpec

READING_BITS = 10
SHORTED = 100.0  # Ω; no sensor gets this low


class PinReading(NamedTuple):
    """By pin: Eq. 4's height in m, which outside the range is no height, and NaN if the pin is dead; and the Ω."""

    names: list[str]
    heights: Array
    resistances: Array
    lock: Lock
    moving: bool


def pin_height(resistance: ArrayLike, r_min: ArrayLike, r_max: ArrayLike, array: PinArray) -> Array:
    """Eq. 4, corrected: `h = L (r − R_max) / (R_min − R_max) + H_offset`, in m. The paper prints `+ L` for `× L`."""
    share = np.subtract(resistance, r_max) / np.subtract(r_min, r_max)
    return (array.high - array.low) * share + array.low


def _locked(lock: Lock) -> float:
    return math.nan if lock == Lock.LIMP else float(lock == Lock.LOCKED)


def _write(make: Make, header: Message, reading: PinReading) -> Message:
    return make(
        "sensor_msgs/msg/JointState",
        header=header,
        name=[*reading.names, "lock"],
        position=np.append(reading.heights, _locked(reading.lock)),
        velocity=np.append(np.zeros(len(reading.names)), float(reading.moving)),
        effort=np.append(reading.resistances, 0.0),
    )


def _read(message: Message) -> PinReading:
    position, effort = np.array(message.position), np.array(message.effort)
    lock = Lock.LIMP if math.isnan(position[-1]) else Lock.LOCKED if position[-1] else Lock.OPEN
    return PinReading(list(message.name[:-1]), position[:-1], effort[:-1], lock, bool(message.velocity[-1]))


SENSORS = Channel("terrain/sensors", "sensor_msgs/msg/JointState", _write, _read)
LOCK: Channel[bool] = Channel(
    "terrain/lock/command",
    "std_msgs/msg/Bool",
    lambda make, header, locked: make("std_msgs/msg/Bool", data=bool(locked)),
    lambda message: bool(message.data),
)


def pin_board(rig: Description) -> PinBoardSpec:
    """The rig's one pin board."""
    boards = [board for board in rig.file.boards.values() if isinstance(board, PinBoardSpec)]
    if len(boards) != 1:
        raise InputError(f"this needs a rig with one board of kind `pin`, and {rig.name} has {len(boards)}")
    return boards[0]


class PinBoard(Board):
    """The pins' sensors, and the lock."""

    sample_type = PinSample

    def __init__(self, name: str, rig: Description) -> None:
        super().__init__(name, rig)
        self.keys = keys = pin_board(rig)
        self.reports[SENSORS] = None
        self.commands[LOCK] = self._order
        self._wanted: Lock | None = None
        self._ordered_at = -math.inf
        self._names, sensors, number = keys.array.names, keys.sensors, keys.chip.number
        self._r_min = np.array([math.nan if sensor.dead else sensor.r_min_ohm for sensor in sensors])
        self._r_max = np.array([sensor.r_max_ohm for sensor in sensors])
        self._ohms = np.append(math.inf, keys.resistor_ohm * ((ADC_STEPS - 1) / np.arange(1, ADC_STEPS) - 1))
        self.config += pack(
            PinConfig(
                sensors=keys.array.size,
                mux_pins=bytes(map(number, keys.multiplexers)).ljust(MAX_MUXES, bytes([NO_PIN])),
                select_pins=bytes(map(number, keys.select)),
                servo_pin=number(keys.lock.pin),
                open_us=keys.lock.open_us,
                locked_us=keys.lock.locked_us,
                move_ms=keys.lock.move_ms,
            )
        )

    def take(self, stamp: float, sample: PinSample) -> None:
        bits = int.from_bytes(sample.readings, "little")
        ohms = self._ohms[[(bits >> READING_BITS * pin) % ADC_STEPS for pin in range(len(self._names))]]
        heights = np.where(ohms < SHORTED, math.nan, pin_height(ohms, self._r_min, self._r_max, self.keys.array))
        lock = Lock(sample.lock) if sample.lock <= Lock.LOCKED else Lock.LIMP
        self.reports[SENSORS] = PinReading(self._names, heights, ohms, lock, bool(sample.moving))
        if lock == self._wanted and stamp > self._ordered_at + ROUND_TRIP:  # an older order may still be on its way
            self._wanted = None

    def messages(self, now: float) -> list[tuple]:
        return [] if self._wanted is None else [LockOrder(self._wanted)]

    def release(self) -> None:
        self._wanted = None

    def forget(self) -> None:
        super().forget()
        self._wanted = None

    def warning(self) -> str:
        reading = self.reports[SENSORS]
        shorted = [self._names[pin] for pin in np.flatnonzero(reading.resistances < SHORTED)] if reading else []
        return f"short circuit at {', '.join(shorted)}" if shorted else ""

    def readings(self) -> dict[str, float]:
        if not (reading := self.reports[SENSORS]):
            return {}
        ohms = {f"{name}_ohm": float(value) for name, value in zip(self._names, reading.resistances, strict=True)}
        return {**ohms, "locked": _locked(reading.lock)}

    def _order(self, locked: bool, now: float) -> None:
        self._wanted, self._ordered_at = Lock.LOCKED if locked else Lock.OPEN, now
