"""The puppet's card in the console."""

import math
from pathlib import Path

from nicegui import ui

from gripstack.console.page.widgets import element, put, text
from gripstack.console.panel import Panel
from gripstack.console.snapshot import Snapshot
from gripstack.core.config.description import Description
from gripstack.puppet.summary import Row, compare, mode

STYLE = Path(__file__).with_suffix(".css")


class PuppetPanel(Panel):
    """A row for each joint, on whose scale a ring is the puppet and a dot the follower."""

    title = "Puppet and follower"

    def __init__(self, rig: Description) -> None:
        super().__init__(rig)
        self._lines: list[_Line] = []
        ui.add_css(STYLE)
        with element("div", "mirror"):
            self._title, self._words = text("span", classes="pill"), text("p")
        with element("table", "pairs"):
            with element("thead"), element("tr"):
                for heading in ("Joint", "", "Puppet", "Follower", "Difference"):
                    text("th", heading, scope="col")
            self._body = element("tbody")

    def show(self, snapshot: Snapshot) -> None:
        rows = compare(snapshot, self.rig)
        self._title.text, tone, self._words.text = mode(snapshot, rows)
        put(self._title, data_tone=tone)
        if len(rows) != len(self._lines):
            with self._body.clear():
                self._lines = [_Line() for _ in rows]
        for line, row in zip(self._lines, rows, strict=True):
            line.show(row)


class _Line:
    def __init__(self) -> None:
        with element("tr") as self._whole:
            self._name = text("th", scope="row")
            with element("td"):
                self._scale = element("div", "pair-scale")
            self._wanted, self._position, self._difference = text("td"), text("td"), text("td")

    def show(self, row: Row) -> None:
        slides = row.pair.slides
        self._name.text = row.pair.follower
        self._wanted.text = "no signal" if row.is_broken else _travel(row.wanted, slides)
        self._position.text = _travel(row.position, slides)
        self._difference.text = _travel(row.difference, slides, decimals=1)
        put(self._whole, data_tone="error" if row.is_broken else "ok")
        marks = {"puppet": row.wanted, "follower": row.position}
        styles = (
            f"--has-{name}: none" if math.isnan(at) else f"--has-{name}: block; --{name}: {row.share(at):.0%}"
            for name, at in marks.items()
        )
        put(self._scale, style="; ".join(styles))


def _travel(value: float, slides: bool, decimals: int = 0) -> str:
    if math.isnan(value):
        return "–"
    shown, unit = (value * 1e3, " mm") if slides else (math.degrees(value), "°")
    return f"{round(shown, decimals) + 0.0:.{decimals}f}{unit}"
