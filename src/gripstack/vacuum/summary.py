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
    tone: Tone = "busy"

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
    reports, band = state.reports, board.band_kpa

    def above_ambient(absolute: float) -> float:
        return absolute / 1e3 - board.ambient_kpa if math.isfinite(absolute) else math.nan

    inside, supply = (above_ambient(reports.get(channel.topic, math.nan)) for channel in (PRESSURE, SUPPLY))
    setpoint, deepest = above_ambient(reports.get(VALVES.topic, Valves()).setpoint), board.max_vacuum_kpa - band
    needed, most_needed = (band - setpoint) / board.generator_ratio, -deepest / board.generator_ratio
    vacuum_end, supply_end = 10 * math.floor(deepest / 10), 100 * math.ceil(HEADROOM * most_needed / 100)
    vacuum_gauge = Gauge(inside, setpoint, vacuum_end, _kpa(inside, 1), _kpa(setpoint, 1, "setpoint "))
    supply_gauge = Gauge(supply, needed, supply_end, _kpa(supply, 0), _kpa(needed, 0, "needs "))
    return {
        "Vacuum": _judged(vacuum_gauge, PRESSURE.topic in reports, is_short=inside > setpoint + band),
        "Supply": _judged(supply_gauge, SUPPLY.topic in reports, is_short=supply < needed),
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


def _judged(gauge: Gauge, is_heard: bool, is_short: bool) -> Gauge:
    if not is_heard:
        return gauge._replace(reading="–", tone="stale")
    if math.isnan(gauge.value):
        return gauge._replace(reading=BROKEN, tone="error")
    return gauge._replace(note=f"too weak: {gauge.note}", tone="warning") if is_short else gauge


def _kpa(pressure: float, decimals: int, before: str = "") -> str:
    return "" if math.isnan(pressure) else f"{before}{round(pressure, decimals) + 0.0:.{decimals}f} kPa"
