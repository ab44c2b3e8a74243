"""What the vacuum hand's panel says: its pressures, its valves and load sensors, and what it believes of its load."""

import math
from typing import NamedTuple

from gripstack.console.headline import Tone
from gripstack.console.snapshot import Snapshot
from gripstack.console.values import number
from gripstack.core.behaviour.exchange import Observation, Status
from gripstack.vacuum.board.driver import PRESSURE, PULL, SUPPLY, SWITCH, VALVES, Valves
from gripstack.vacuum.board.spec import VacuumBoardSpec

BROKEN = "no signal"
HEADROOM = 1.5  # times the supply that the deepest vacuum needs, at which its gauge ends
_WITNESSES = {"load_cell": "The load cell", "switch": "The switch", "effort": "The lift's effort"}


class Gauge(NamedTuple):
    """A bar from 0 to `end`, with a `mark` on it. All are gauge pressures in kPa, and NaN if they are not known."""

    value: float
    mark: float
    end: float
    reading: str
    note: str
    tone: Tone

    def share(self, pressure: float) -> float:
        """How far along the bar that lies, from 0 to 1."""
        return 0.0 if math.isnan(pressure) else min(max(pressure / self.end, 0.0), 1.0)


class Belief(NamedTuple):
    """What the behaviour believes of its load, and why."""

    title: str
    tone: Tone
    why: str


def gauges(state: Observation, board: VacuumBoardSpec) -> dict[str, Gauge]:
    """The vacuum against the board's setpoint, and the supply against what that setpoint needs."""
    absolute = (
        state.reports.get(PRESSURE.topic, math.nan),
        state.reports.get(SUPPLY.topic, math.nan),
        state.reports.get(VALVES.topic, Valves()).setpoint,
    )
    inside, supply, setpoint = (
        each / 1e3 - board.ambient_kpa if math.isfinite(each) else math.nan for each in absolute
    )
    deepest = board.max_vacuum_kpa - board.band_kpa
    needed, most_needed = (board.band_kpa - setpoint) / board.generator_ratio, -deepest / board.generator_ratio
    if math.isnan(setpoint):
        inside_note, supply_note = "no setpoint" if VALVES.topic in state.reports else "", ""
    else:
        inside_note = f"{'short of its ' if inside > setpoint + board.band_kpa else ''}setpoint {_kpa(setpoint, 1)}"
        supply_note = f"{'too low: ' if supply < needed else ''}needs {_kpa(needed, 0)}"

    def gauge(topic: str, value: float, mark: float, end: float, decimals: int, note: str, is_short: bool) -> Gauge:
        if math.isnan(value):
            is_heard = topic in state.reports
            return Gauge(value, mark, end, BROKEN if is_heard else "–", note, "error" if is_heard else "stale")
        return Gauge(value, mark, end, _kpa(value, decimals), note, "warning" if is_short else "busy")

    is_weak = inside > setpoint + board.band_kpa
    return {
        "Vacuum": gauge(PRESSURE.topic, inside, setpoint, 10 * math.floor(deepest / 10), 1, inside_note, is_weak),
        "Supply": gauge(
            SUPPLY.topic, supply, needed, 100 * math.ceil(HEADROOM * most_needed / 100), 0, supply_note, supply < needed
        ),
    }


def parts(state: Observation, board: VacuumBoardSpec) -> dict[str, str]:
    """The valves as the board drives them, since nothing senses one, and any load cell and switch."""
    rows = {"Vacuum valve": "–", "Vent valve": "–"}
    if valves := state.reports.get(VALVES.topic):
        driven = valves.vacuum_valve, valves.vent_valve
        rows = {name: "open" if is_driven else "shut" for name, is_driven in zip(rows, driven, strict=True)}
    if board.load_cell:
        pull = state.reports.get(PULL.topic)
        rows["Load cell"] = "–" if pull is None else f"{round(pull, 2) + 0.0:.2f} N" if math.isfinite(pull) else BROKEN
    if board.switch:
        rows["Switch"] = {None: "–", 0.0: "released", 1.0: "pressed"}.get(state.reports.get(SWITCH.topic), BROKEN)
    return rows


def belief(snapshot: Snapshot) -> Belief:
    """A closed hand is never called empty or full unless a sensor shows that."""
    values = snapshot.statuses.get("vacuum", Status()).values
    if "loaded" not in values:
        return Belief("Load not known", "stale", "What the hand believes of its load will show here.")
    witness, shown = _WITNESSES.get(str(values.get("evidence")), "A sensor"), values.get("object")
    weight, doubt = number(values, "weight_g"), number(values, "weight_doubt_g")
    weighed = f" It weighed {weight:g} ± {doubt:g} g." if math.isfinite(weight + doubt) else ""
    if not values["loaded"]:
        return Belief("Empty", "stale", "The hand is open. A pick closes it with a vacuum.")
    if shown == "held":
        return Belief("Holds an object", "ok", f"{witness} shows it.{weighed}")
    if shown == "lost":
        return Belief("Lost its object", "error", f"{witness} no longer shows it.")
    if shown == "none" and values.get("evidence"):
        return Belief("Closed on nothing", "warning", f"{witness} shows no object.")
    return Belief("May hold an object", "warning", f"No sensor can tell.{weighed}")


def _kpa(pressure: float, decimals: int) -> str:
    return f"{round(pressure, decimals) + 0.0:.{decimals}f} kPa"
