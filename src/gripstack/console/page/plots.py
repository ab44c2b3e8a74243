"""Plots of any joint or sensor over the last seconds, one above the other, a chart for each unit."""

import math
from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import groupby
from typing import NamedTuple

from nicegui import ui
from nicegui.elements.mixins.text_element import TextElement

from gripstack.console.page.widgets import button, element, on_value, put, text
from gripstack.console.signals import FAMILIES, Signal, Signals
from gripstack.console.snapshot import Snapshot, Subject
from gripstack.core.behaviour.exchange import Observation

WINDOW = 20.0  # s
GAP = 1.0  # s without an observation, across which no line is drawn
LEARN_PERIOD = 2.0  # s of the rig's time between looks for new signals
COLOURS = ("#1f5fbf", "#c2570c", "#157a55", "#9333a8", "#b3123f", "#5b6472")  # one for each signal at a time
AXES = ("grid", "xAxis", "yAxis")  # ECharts' names for what each unit has of its own
ROW_HEIGHT = 56  # px that a unit's chart needs
OPEN_LIST = """(event) => {
  if (!/^(Arrow.*|Page.*|Home|End|\\S)$/.test(event.key) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  event.target.showPicker();
}"""  # in a list that is closed, each of these keys would choose at once

History = Callable[[float, float], Awaitable[list[tuple[float, Observation]]]]


class Line(NamedTuple):
    """A chosen signal. `chip` is its button in the legend."""

    signal: Signal
    colour: str
    chip: TextElement


class Plots:
    """`head` is where its chooser goes. Until the user chooses, it plots the robot's first sensor or joint."""

    def __init__(self, subject: Subject, history: History, head: ui.element) -> None:
        self._signals, self._history = Signals(subject), history
        self._chosen: dict[str, Line] = {}  # by name
        self._touched = False
        self._kept: deque[tuple[float, Observation | None]] = deque()
        self._time = self._learnt_at = -math.inf
        self._drawn = False
        with head:
            self._chooser = element("select", aria_label="Add a signal to the plot", value="")
        on_value(self._chooser, "change", self._choose)
        self._chooser.on("keydown", js_handler=OPEN_LIST)
        self._legend = element("div", "legend")
        with element("div", "charts") as self._body:
            self._chart = ui.echart({"animation": False}).classes("chart")
        self._list_signals()

    async def show(self, snapshot: Snapshot) -> None:
        """It asks only for the observations that it has not got."""
        now = snapshot.time
        if (abs(now - self._learnt_at) > LEARN_PERIOD or not self._signals.known) and snapshot.state.time:
            self._learnt_at = now
            if self._signals.learn(snapshot.state):
                self._list_signals()
        if now == self._time and self._drawn:
            return
        if not 0 <= now - self._time < WINDOW:
            self._kept.clear()
        self._time, self._drawn = now, True
        for at, state in await self._history(self._kept[-1][0] if self._kept else now - WINDOW, now):
            if self._kept and at - self._kept[-1][0] > GAP:
                self._kept.append((at, None))
            self._kept.append((at, state))
        while self._kept and self._kept[0][0] < now - WINDOW:
            self._kept.popleft()
        self._draw()

    def _list_signals(self) -> None:
        known = self._signals.known
        with self._chooser.clear():
            text("option", "Add a signal…", value="")
            for family, signals in groupby(
                sorted(known.values(), key=lambda each: each.family), lambda each: each.family
            ):
                with element("optgroup", label=family):
                    for signal in signals:
                        text("option", signal.name, value=signal.name)
        if known and not self._touched:
            quantities = (name for name, signal in known.items() if signal.unit and signal.family in FAMILIES)
            for name in list(self._chosen):
                self._remove(name)
            self._add(next(quantities, next(iter(known))))

    def _choose(self, name: str) -> None:
        self._touched = True
        if name in self._signals.known and name not in self._chosen:
            self._add(name)
        self._chooser.client.run_javascript(f"getHtmlElement({self._chooser.id}).value = ''")

    def _dismiss(self, name: str) -> None:
        self._touched = True
        self._remove(name)

    def _add(self, name: str) -> None:
        if len(self._chosen) == len(COLOURS):
            self._remove(next(iter(self._chosen)))
        taken = [line.colour for line in self._chosen.values()]
        colour = next(colour for colour in COLOURS if colour not in taken)
        with self._legend:
            chip = button(name, partial(self._dismiss, name), aria_label=f"Remove {name}", style=f"--line: {colour}")
        self._chosen[name], self._drawn = Line(self._signals.known[name], colour, chip), False

    def _remove(self, name: str) -> None:
        self._chosen.pop(name).chip.delete()
        self._drawn = False

    def _draw(self) -> None:
        """Times count back from now, since a real rig's own are the seconds since 1970."""
        units = list(dict.fromkeys(line.signal.unit for line in self._chosen.values()))
        series = []
        for name, (signal, colour, chip) in self._chosen.items():
            points = [(round(at - self._time, 3), signal.of(state) if state else None) for at, state in self._kept]
            chip.text = name if any(value is not None for _, value in points) else f"{name}: no reading"
            series.append(_series(points, colour, units.index(signal.unit)))
        rows = [_row(unit, row, len(units)) for row, unit in enumerate(units)]
        options = {part: [row[part] for row in rows] for part in AXES} | {"series": series}
        put(self._body, style=f"--needed: {ROW_HEIGHT * len(units)}px")
        self._chart.run_chart_method("setOption", options, {"replaceMerge": list(options)})


def _series(points: list[tuple[float, float | None]], colour: str, row: int) -> dict[str, object]:
    return {
        "type": "line",
        "xAxisIndex": row,
        "yAxisIndex": row,
        "showSymbol": False,
        "silent": True,
        "lineStyle": {"width": 1.5, "color": colour},
        "data": points,
    }


def _row(unit: str, row: int, rows: int) -> dict[str, object]:
    """The `AXES` of one unit. Only the lowest has the time written under it."""
    share = (88 if rows < 3 else 92) / rows  # per cent of the height
    bare = {"gridIndex": row, "axisLine": {"show": False}, "axisTick": {"show": False}}
    label = {"color": "#566070", "fontFamily": "Roboto", "fontSize": 11, "hideOverlap": True}
    times = {"formatter": "{value} s", "showMinLabel": False, "showMaxLabel": False, "show": row == rows - 1}
    span = {"min": -WINDOW, "max": 0, "interval": WINDOW / 4, "splitLine": {"show": False}}
    place = {
        "left": 70,
        "right": 6,
        "top": f"{min(5, share / 5) + row * share}%",
        "height": f"{share - min(9, share / 3)}%",
    }
    scale = {"scale": True, "splitNumber": 3 if rows == 1 else 1}
    return {
        "grid": {**place, "outerBoundsMode": "none"},
        "xAxis": {**bare, **span, "axisLabel": label | times},
        "yAxis": {**bare, **scale, "axisLabel": label | {"formatter": f"{{value}} {unit}"}},
    }
