"""The vacuum hand's card in the console."""

import math
from pathlib import Path

from nicegui import ui

from gripstack.console.page.widgets import Readout, element, put, text
from gripstack.console.panel import Panel
from gripstack.console.snapshot import Snapshot
from gripstack.core.config.description import Description
from gripstack.vacuum.board.driver import vacuum_boards
from gripstack.vacuum.summary import Gauge, belief, gauges, parts

STYLE = Path(__file__).with_suffix(".css")


class VacuumPanel(Panel):
    """What it believes of its load, two pressures, and the valves and load sensors."""

    title = "Vacuum hand"

    def __init__(self, rig: Description) -> None:
        super().__init__(rig)
        self._board = next(iter(vacuum_boards(rig).values()))
        ui.add_css(STYLE)
        with element("div", "belief"):
            self._title, self._why = text("span", classes="pill"), text("p")
        self._gauges = element("div", "pressures")
        self._bars: dict[str, _Bar] = {}
        self._parts = Readout()

    def show(self, snapshot: Snapshot) -> None:
        self._title.text, tone, self._why.text = belief(snapshot)
        put(self._title, data_tone=tone)
        for name, gauge in gauges(snapshot.state, self._board).items():
            if name not in self._bars:
                with self._gauges:
                    self._bars[name] = _Bar(name, gauge.end)
            self._bars[name].show(gauge)
        self._parts.show(parts(snapshot.state, self._board))


class _Bar:
    def __init__(self, name: str, end: float) -> None:
        with element("div", "pressure") as self._whole:
            text("span", name)
            self._reading, self._note = text("strong"), text("span", classes="hint")
            self._bar = element("div", "pressure-bar")
            with element("small", aria_hidden=True):
                text("span", "0")
                text("span", f"{end:g} kPa")

    def show(self, gauge: Gauge) -> None:
        self._reading.text, self._note.text = gauge.reading, gauge.note
        put(self._whole, data_tone=gauge.tone)
        value, mark, marked = gauge.share(gauge.value), gauge.share(gauge.mark), not math.isnan(gauge.mark)
        put(self._bar, style=f"--value: {value:.0%}; --mark: {mark:.0%}; --marked: {'block' if marked else 'none'}")
