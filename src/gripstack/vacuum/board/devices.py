"""What is wired to a virtual vacuum board: two valves, the air, and two transmitters."""

from collections.abc import Callable
from itertools import cycle

import numpy as np

from gripstack.core.boards.transducers import ADC_STEPS
from gripstack.core.config.description import Description
from gripstack.sim.bench import Wires
from gripstack.sim.devices import ADC_NOISE
from gripstack.sim.flaws import Flaws
from gripstack.sim.scene import Contact, Engine
from gripstack.vacuum.board.pneumatics import Pneumatics
from gripstack.vacuum.board.spec import VacuumBoardSpec

PRECISION = 0.002  # of full scale, in offset and in gain (the paper's Table 5)
NOISE_MS = 4999  # after which the noise repeats


class VacuumParts:
    """Add `inside` or `supply` to `cut` to break that transmitter's wire. `press` gets the suction each millisecond."""

    def __init__(
        self,
        board: VacuumBoardSpec,
        wires: Wires,
        rig: Description,
        engine: Engine,
        random: np.random.Generator,
        flaws: Flaws,
    ) -> None:
        self.air = Pneumatics(ratio=board.generator_ratio)
        self.cut: set[str] = set()
        self.press: Callable[[float], None] = lambda suction: None
        number = board.chip.number
        self._high, self._valves = wires.high, (number(board.vacuum_valve), number(board.vent_valve))
        self._noise = cycle(random.normal(0, ADC_NOISE, NOISE_MS).tolist())
        self._lines = []  # for each transmitter: its pin, counts at 0 Pa, counts per Pa, and counts when it is cut
        for part in (board.inside, board.supply):
            span = abs(part.range_kpa[1] - part.range_kpa[0]) * 1e3
            offset, gain = random.uniform(-PRECISION, PRECISION, 2)
            slope = (part.reading(1) - part.reading(0)) / 16 * (1 + gain)
            zero = part.reading(offset * span) / 16
            self._lines.append((wires.analog[number(part.pin)], zero, slope, (ADC_STEPS - 1) * part.pulled_up))
        self.tick()

    def update(self, time: float, contacts: list[Contact]) -> None:
        pass

    def tick(self) -> None:
        """Let the air flow for a millisecond, and set the transmitters' pins."""
        air, (vacuum, vent) = self.air, self._valves
        air.step(1e-3, bool(self._high[vacuum]), bool(self._high[vent]))
        self.press(air.suction)
        pressures = {"inside": -air.suction, "supply": air.at_valve}
        for (name, pressure), (pin, zero, slope, broken) in zip(pressures.items(), self._lines, strict=True):
            counts = broken if name in self.cut else zero + slope * pressure
            pin[0] = min(max(round(counts + next(self._noise)), 0), ADC_STEPS - 1)
