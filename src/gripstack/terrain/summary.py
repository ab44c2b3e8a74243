"""What the terrain gripper's panel shows: its pins, its lock, the scan's progress, and the map's colours."""

import math
from typing import NamedTuple

import numpy as np

from gripstack.console.snapshot import Snapshot
from gripstack.console.values import number
from gripstack.core.behaviour.exchange import ENDINGS, Status
from gripstack.core.model.robot_model import Array
from gripstack.terrain.board.driver import SENSORS, PinReading
from gripstack.terrain.board.pin_array import PinArray
from gripstack.terrain.board.records import Lock
from gripstack.terrain.heights import State, States, bounded

GROUP, PINS, MAP = "terrain", "terrain/pins", "terrain/map"
SAME_PLACE = 1e-4  # m between a pin and its point
LEAST_SPAN = 0.002  # m over which the colours are spread, so that a flat table's noise does not look like hills
VIRIDIS = (  # nine even steps of the colour map by van der Walt and Smith, which is perceptually even
    np.array(
        [
            (68, 1, 84),
            (71, 45, 123),
            (59, 82, 139),
            (44, 114, 142),
            (33, 145, 140),
            (40, 174, 128),
            (94, 201, 98),
            (173, 220, 48),
            (253, 231, 37),
        ]
    )
    / 255
)
_MOVES = {Lock.OPEN: "opening", Lock.LOCKED: "closing", Lock.LIMP: "not known"}
_LOCKS = {Lock.OPEN: "open", Lock.LOCKED: "closed", Lock.LIMP: "not known"}


class Pins(NamedTuple):
    """By pin: its height in m, which is clipped to the sensors' range, and its state."""

    heights: Array
    states: States


class Scan(NamedTuple):
    """How far a scan has come. `share` is from 0 to 1, or NaN if none is under way or its length is not known."""

    words: str
    share: float = math.nan


class Relief(NamedTuple):
    """A map's points and their colours. The colours run from `low` to `high`, and `sigma` is the median, all in m."""

    points: Array
    colours: Array
    low: float
    high: float
    sigma: float


def read_pins(snapshot: Snapshot, array: PinArray) -> Pins | None:
    """The board's readings, if there are any. A pin that the behaviour has found faulty counts as dead."""
    reading: PinReading | None = snapshot.state.reports.get(SENSORS.topic)
    if reading is None or len(reading.heights) != array.size:
        return None
    heights, states = bounded(reading.heights, array)
    if faulty := str(snapshot.statuses.get(GROUP, Status()).values.get("faulty_pins", "")).split():
        states[np.isin(array.names, faulty)] = State.dead
    if (tips := snapshot.outputs.get(PINS)) is not None:
        working = tips[:, :2]  # it has no point for a pin that is left out
        is_at = np.abs((array.offsets - array.centre)[:, None] - working).max(axis=2) < SAME_PLACE  # by pin and point
        if is_at.any(axis=0).all():  # or else the points are those of another array
            states[~is_at.any(axis=1)] = State.dead
    return Pins(heights, states)


def lock_words(snapshot: Snapshot) -> str:
    """Where the lock's servo has been sent."""
    if (reading := snapshot.state.reports.get(SENSORS.topic)) is None:
        return "–"
    return (_MOVES if reading.moving else _LOCKS)[reading.lock]


def scan_progress(snapshot: Snapshot) -> Scan:
    """That of the latest run. An adaptive scan may end before `most_presses`."""
    status = snapshot.statuses.get(GROUP, Status())
    made, most = number(status.values, "presses"), number(status.values, "most_presses")
    if math.isnan(made):
        return Scan("none under way")
    presses = f"{made:g} press{'' if made == 1 else 'es'}"
    if status.stage in ENDINGS:
        return Scan(f"{status.stage}, after {presses}")
    if status.stage == "map":
        return Scan(f"maps its {presses}", 1.0)
    return Scan(f"{made:g} of at most {most:g} presses", made / most) if most > 0 else Scan(f"{presses} so far")


def relief(cells: Array) -> Relief | None:
    """Colour a map's rows of x, y, z and sigma by their height. None if it has no cell."""
    cells = cells[np.isfinite(cells[:, :4]).all(axis=1)]
    if not len(cells):
        return None
    heights = cells[:, 2]
    low = float(heights.min())
    high = max(float(heights.max()), low + LEAST_SPAN)
    steps = np.linspace(low, high, len(VIRIDIS))
    colours = np.column_stack([np.interp(heights, steps, channel) for channel in VIRIDIS.T])
    return Relief(cells[:, :3], colours, low, high, float(np.median(cells[:, 3])))
