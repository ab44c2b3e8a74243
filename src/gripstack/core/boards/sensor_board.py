"""The host's side of a sensor board."""

import struct
from functools import cache

from gripstack.core.boards.sensing_board import SensingBoard
from gripstack.core.boards.transducers import ADC_STEPS, force_from_counts
from gripstack.core.config.description import Description
from gripstack.core.config.sensor_spec import Force, SensorBoardSpec
from gripstack.core.link.messages import (
    MAX_ANALOGS,
    MAX_SWITCHES,
    NO_PIN,
    SELECT_LINES,
    ImuSample,
    SensorConfig,
    SensorSample,
)
from gripstack.core.link.schema import pack


@cache
def _force_table(sensor: Force) -> list[float]:
    return [force_from_counts(sensor, counts) for counts in range(ADC_STEPS)]


def _pins(numbers: list[int], length: int) -> bytes:
    return bytes(numbers).ljust(length, bytes([NO_PIN]))


class SensorBoard(SensingBoard):
    """Force sensors, switches, and perhaps the ranger and the IMU."""

    sample_type = (SensorSample, ImuSample)

    def __init__(self, name: str, rig: Description) -> None:
        super().__init__(name, rig)
        spec = self.spec
        assert isinstance(spec, SensorBoardSpec)
        self.forces: dict[str, float] = {}  # N
        self.switches: dict[str, bool] = {}
        self._switch_names = list(spec.switches)
        self._tables = {
            sensor: _force_table(force.model_copy(update={"pin": 0})) for sensor, force in spec.forces.items()
        }
        self._counts: tuple[int, ...] = ()
        self._analogs = struct.Struct(f"<{len(spec.forces)}H")
        number = spec.chip.number
        self.config += pack(
            SensorConfig(
                debounce_ms=spec.debounce_ms,
                select_pins=_pins([number(pin) for pin in spec.select], SELECT_LINES),
                switch_pins=_pins([number(switch.pin) for switch in spec.switches.values()], MAX_SWITCHES),
                analog_pins=_pins([number(force.pin) for force in spec.forces.values()], MAX_ANALOGS),
                analog_channels=_pins(
                    [NO_PIN if force.channel is None else force.channel for force in spec.forces.values()], MAX_ANALOGS
                ),
            )
        )

    @property
    def counts(self) -> dict[str, int]:
        """What the ADC last read of each force sensor."""
        return {name: count % ADC_STEPS for name, count in zip(self._tables, self._counts, strict=False)}

    def take(self, stamp: float, sample: SensorSample | ImuSample) -> None:
        if isinstance(sample, ImuSample):
            self.take_motion(stamp, sample)
            return
        self._counts = counts = self._analogs.unpack_from(sample.analogs)
        self.forces = {
            name: table[count % ADC_STEPS] for (name, table), count in zip(self._tables.items(), counts, strict=True)
        }
        self.switches = {name: bool(sample.switches >> bit & 1) for bit, name in enumerate(self._switch_names)}
        self.take_range(stamp, sample)

    def forget(self) -> None:
        super().forget()
        self.forces, self.switches = {}, {}

    def readings(self) -> dict[str, float]:
        return {
            **super().readings(),
            **{f"{name}_n": force for name, force in self.forces.items()},
            **{f"{name}_closed": float(closed) for name, closed in self.switches.items()},
        }
