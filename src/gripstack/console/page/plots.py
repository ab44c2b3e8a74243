"""Plots of any joint or sensor over the last seconds, one above the other, a chart for each unit."""

import math
from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import groupby

from nicegui import ui

from gripstack.console.page.widgets import button, element, on_value, text
from gripstack.console.signals import FAMILIES, Signal, Signals
from gripstack.console.snapshot import Snapshot, Subject
from gripstack.core.behaviour.exchange import Observation

WINDOW = 20.0  # s
GAP = 1.0  # s without an observation, across which no line is drawn
LEARN_PERIOD = 2.0  # s of the rig's time between looks for new signals
COLOURS = ("#1f5fbf", "#c2570c", "#157a55", "#9333a8", "#b3123f", "#5b6472")  # one for each signal at a time
AXES = ("grid", "xAxis", "yAxis")  # ECharts' names for what each unit has of its own

History = Callable[[float, float], Awaitable[list[tuple[float, Observation]]]]


class Plots:
    """`head` is where its chooser goes. Until the user chooses, it plots the robot's first sensor or joint."""

    def __init__(self, subject: Subject, history: History, head: ui.element) -> None:
        self._signals, self._history = Signals(subject), history
        self._chosen: dict[str, str] = {}  # each signal's colour, by its name
        self._touched = False
        self._kept: deque[tuple[float, Observation | None]] = deque()
        self._time = self._learnt_at = -math.inf
        self._drawn = False
        with head:
            self._chooser = element("select", aria_label="Add a signal to the plot", value="")
        on_value(self._chooser, "change", self._add)
        self._legend = element("div", "legend")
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
        self._chart.run_chart_method("setOption", self._options(), {"replaceMerge": [*AXES, "series"]})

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
            self._chosen = {next(quantities, next(iter(known))): COLOURS[0]}
            self._list_chosen()

    def _add(self, name: str) -> None:
        if name in self._signals.known and name not in self._chosen:
            if len(self._chosen) == len(COLOURS):
                del self._chosen[next(iter(self._chosen))]
            self._chosen[name] = next(colour for colour in COLOURS if colour not in self._chosen.values())
        self._touched = True
        self._list_chosen()

    def _remove(self, name: str) -> None:
        self._chosen.pop(name, None)
        self._touched = True
        self._list_chosen()

    def _list_chosen(self) -> None:
        self._drawn = False
        with self._legend.clear():
            for name, colour in self._chosen.items():
                button(name, partial(self._remove, name), aria_label=f"Remove {name}", style=f"--line: {colour}")

    def _options(self) -> dict[str, object]:
        signals = [self._signals.known[name] for name in self._chosen]
        units = list(dict.fromkeys(signal.unit for signal in signals))
        rows = [_row(unit, row, len(units), self._time) for row, unit in enumerate(units)]
        axes = {part: [row[part] for row in rows] for part in AXES}
        return {**axes, "series": [self._line(signal, units.index(signal.unit)) for signal in signals]}

    def _line(self, signal: Signal, row: int) -> dict[str, object]:
        return {
            "type": "line",
            "xAxisIndex": row,
            "yAxisIndex": row,
            "showSymbol": False,
            "silent": True,
            "lineStyle": {"width": 1.5, "color": self._chosen[signal.name]},
            "data": [(round(at, 3), state and signal.of(state)) for at, state in self._kept],
        }


def _row(unit: str, row: int, rows: int, now: float) -> dict[str, object]:
    """The `AXES` of one unit. Only the lowest has the time written under it."""
    share = 88 / rows  # per cent of the height
    bare = {"gridIndex": row, "axisLine": {"show": False}, "axisTick": {"show": False}}
    label = {"color": "#566070", "fontFamily": "Roboto", "fontSize": 11, "hideOverlap": True}
    times = {"formatter": "{value} s", "showMinLabel": False, "showMaxLabel": False, "show": row == rows - 1}
    span = {"min": round(now - WINDOW, 3), "max": round(now, 3), "splitLine": {"show": False}}
    place = {"left": 70, "right": 6, "top": f"{5 + row * share}%", "height": f"{share - 9}%"}
    scale = {"scale": True, "splitNumber": 3 if rows == 1 else 1}
    return {
        "grid": {**place, "outerBoundsMode": "none"},
        "xAxis": {**bare, **span, "axisLabel": label | times},
        "yAxis": {**bare, **scale, "axisLabel": label | {"formatter": f"{{value}} {unit}"}},
    }
