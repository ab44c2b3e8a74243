"""Calibrates a pin board's pins on a flat plate."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.stats import median_abs_deviation

from gripstack.bringup.session import Control
from gripstack.core.behaviour.base import Steps
from gripstack.core.behaviour.direct import obey, observe
from gripstack.core.behaviour.waiting import wait
from gripstack.core.model.robot_model import Array
from gripstack.errors import GripstackError
from gripstack.terrain.board.driver import SHORTED, pin_height
from gripstack.terrain.board.pin_array import PinArray
from gripstack.terrain.board.spec import PinSensor
from gripstack.terrain.moves import SETTLE, PinMoves
from gripstack.terrain.settings import TerrainSettings

PRESSES = 16
DEPTHS = (0.3, 0.5, 0.7)  # shares of the range, at each of which a press stops to read
ABOVE_PLATE = 0.002  # m between presses
LEAST_RESPONSE = 0.02  # of a sensor's resistance, between the shallowest and the deepest reading
OUTLIER = 4.0  # robust sigmas
LEAST_NOISE = 0.05e-3  # m; about what the ADC resolves


class PlatePresses(PinMoves):
    """Goes by the mount's position alone, since the sensors are not yet to be trusted."""

    def look(self, control: Control) -> str:
        """Why the pins may hold something, or nothing. Nothing moves."""
        self._turn(control)
        return self.load.why if self.load.present else ""

    def let_go(self, control: Control) -> None:
        """Open the lock, whatever it holds."""
        self._do(control, partial(self.set_lock, False))

    def run(self, control: Control, plate_z: float, settings: TerrainSettings) -> tuple[Array, Array]:
        """The pins' true heights by press and depth, and their resistances by press, depth and pin."""
        stops = plate_z - self.array.low - np.array(DEPTHS) * (self.array.high - self.array.low)
        self._turn(control)
        self.check_reach([(*self.position_or_home[:2], z) for z in (plate_z + ABOVE_PLATE, stops[-1])], "the plate")
        taken: list[tuple[float, Array]] = []
        self._do(control, partial(self._presses, plate_z, stops, settings, taken))
        heights, ohms = (np.array(each) for each in zip(*taken, strict=True))
        return heights.reshape(PRESSES, -1), ohms.reshape(PRESSES, len(DEPTHS), -1)

    def _presses(self, plate_z: float, stops: Array, settings: TerrainSettings, taken: list) -> Steps:
        self.tool.cap(settings.press_force_n)
        yield from self.open_empty()
        yield from self.tool.set_upright()
        for _ in range(PRESSES):
            above = plate_z + ABOVE_PLATE
            yield from self.rise(above) if self.tool.z < above else self.lower(above, settings)
            for z in stops:
                yield from self.lower(z, settings)
                yield from wait(self, SETTLE / 2)
                position, _, ohms = yield from self.read()
                taken.append((plate_z - position[2], ohms))
        yield from self.rise(self.tool.nearest(max(settings.travel_z_m, plate_z + ABOVE_PLATE)))

    def _do(self, control: Control, procedure: Callable[[], Steps]) -> None:
        self._turn(control)
        self.start(procedure)
        while self.running:
            self._turn(control)
        if self.status.stage in ("failed", "cancelled"):
            raise GripstackError(self.status.reason)

    def _turn(self, control: Control) -> None:
        control.step()
        obey(control.rig, self.step(observe(control.rig, control.now)), control.now)


@dataclass(frozen=True)
class PinFit:
    """`bias` is how much too high the pin read with its former resistances, in m. A dead pin has a `fault`."""

    sensor: PinSensor
    bias: float = np.nan
    fault: str = ""


def fit_pin(heights: Array, ohms: Array, former: PinSensor, array: PinArray) -> PinFit:
    """Fit one pin's sensor to its readings, by press and depth.

    An error lasts for a whole press. So the slope comes from within the presses, and the noise from between them.
    """
    dead, typical = former.model_copy(update={"dead": True}), float(np.median(ohms))
    if typical < SHORTED or typical == np.inf:
        return PinFit(dead, fault="shorted" if typical < SHORTED else "open")
    whole = np.isfinite(ohms).all(axis=1)
    heights, ohms = heights[whole], ohms[whole]
    if whole.mean() < 0.5 or np.median(ohms[:, 0] - ohms[:, -1]) < LEAST_RESPONSE * typical:
        return PinFit(dead, fault="stuck, or cut off")
    slope = float(np.median((ohms[:, -1] - ohms[:, 0]) / (heights[:, -1] - heights[:, 0])))
    middles = (ohms - slope * (heights - array.middle)).mean(axis=1)
    spread = max(median_abs_deviation(middles, scale="normal"), -slope * LEAST_NOISE)
    middles = middles[np.abs(middles - np.median(middles)) <= OUTLIER * spread]
    middle, noise = float(middles.mean()), max(float(middles.std(ddof=1)) / -slope, LEAST_NOISE)
    half = -slope * (array.high - array.low) / 2
    if middle <= half or noise > array.high - array.low:
        return PinFit(dead, fault="not linear over the range")
    sensor = PinSensor(
        r_min_ohm=middle - half,
        r_max_ohm=middle + half,
        noise_mm=round(noise * 1e3, 3),
        bias_sigma_mm=round(noise * 1e3 / len(middles) ** 0.5, 3),
    )
    return PinFit(sensor, float(pin_height(middle, former.r_min_ohm, former.r_max_ohm, array)) - array.middle)
