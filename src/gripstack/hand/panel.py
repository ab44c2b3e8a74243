"""The hand's card in the console: a pick's decision on the region of Eqs. 6 and 12, and what the fingers feel."""

import math
from pathlib import Path

import numpy as np
from nicegui import ui

from gripstack.console.page.widgets import Readout, element, put, text
from gripstack.console.panel import Panel
from gripstack.console.snapshot import Snapshot
from gripstack.core.behaviour.catalog import node_settings
from gripstack.core.config.description import Description
from gripstack.core.model.robot_model import Array
from gripstack.hand.anatomy import Anatomy
from gripstack.hand.region import Region
from gripstack.hand.settings import HandSettings
from gripstack.hand.summary import Verdict, senses, verdict

INK, SOFT, BLUE, ORANGE, GREEN, SHADE = "#1c2330", "#566070", "#1f5fbf", "#a8480a", "#136a49", "#d5eddf"
HEADROOM = 1.5  # times the highest range that is drawn, which leaves room for the boundaries' names
STYLE = Path(__file__).with_suffix(".css")


class HandPanel(Panel):
    """The chart is sent only when the decision changes."""

    title = "Pinch or grasp"

    def __init__(self, rig: Description) -> None:
        super().__init__(rig)
        self._body, self._usual = Anatomy(rig), node_settings(rig, "hand_strategy", HandSettings)
        self._shown: Verdict | None = None
        ui.add_css(STYLE)
        with element("div", "decision"):
            self._chart = ui.echart({}, renderer="svg").classes("chart")
            put(self._chart, role="img", aria_label="The finger angles and ranges at which a pinch works")
            with element("div", "verdict"):
                self._title, self._why, self._conditions = text("span", classes="pill"), text("p"), element("ul")
        with element("div", "senses"):
            self._senses = Readout()

    def show(self, snapshot: Snapshot) -> None:
        self._senses.show(senses(snapshot.state, self._body))
        if (latest := verdict(snapshot, self._usual, self._body.geometry)) == self._shown:
            return
        self._shown = latest
        self._title.text, self._why.text = latest.title, latest.why
        put(self._title, data_tone=latest.tone)
        put(self._why, title=latest.account)
        with self._conditions.clear():
            for name, holds, words in latest.conditions:
                with element("li", data_tone="ok" if holds else "warning"):
                    text("span", "✓" if holds else "✕", "sign", aria_hidden=True)
                    text("b", f"{name}:")
                    text("span", f" {words}")
        put(self._chart, options=_chart(latest.region, latest.point))


def _chart(region: Region, point: tuple[float, float] | None) -> dict[str, object]:
    """ECharts' options, in degrees and mm. They always have the same series, since each is merged into the last."""
    geometry, reach, top = region.geometry, _as_shown(region.reach()), _as_shown(region.top())
    points, widest, least = [point] if point else [], math.degrees(region.widest), geometry.min_range * 1e3
    angles = [angle for angle, _ in (*reach, *points)]
    left, right = 10 * math.floor(min(angles) / 10), 10 * math.ceil(max(angles) / 10)
    ceiling = 40 * math.ceil(HEADROOM * max(least, *(distance for _, distance in (*reach, *points))) / 40)
    has_room = widest < left + 0.65 * (right - left)  # for a name on the right of Eq. 12's line
    names = [
        _name("Eq. 6: too near\nthe fingertips", BLUE, (left, max(reach[0][1], least)), "left", "bottom"),
        _name("Eq. 12:\npushed away", ORANGE, (widest, ceiling), "left" if has_room else "right", "top"),
        _name("too near to measure", SOFT, (left, least / 2), "left", "middle"),
    ]
    if widest > right:
        names[1] = _name("Eq. 12 holds\neverywhere", ORANGE, (right, ceiling), "right", "top")
    side = "left" if point and point[0] > left + 0.8 * (right - left) else "right"  # of the point, for its name
    line = {"type": "line", "showSymbol": False, "silent": True}
    dots = {"type": "scatter", "silent": True, "z": 5}
    return {
        "animation": False,
        "textStyle": {"fontFamily": "Roboto, system-ui, sans-serif"},
        "grid": {"left": 42, "right": 8, "top": 6, "bottom": 34, "outerBoundsMode": "none"},
        "xAxis": {**_axis("finger angle φ (°)", 20), "min": left, "max": right, "interval": 10},
        "yAxis": {**_axis("range (mm)", 29), "min": 0, "max": ceiling, "interval": ceiling / 4},
        "series": [
            {
                **line,
                "data": top,
                "lineStyle": {"width": 0},
                "areaStyle": {"color": SHADE, "opacity": 1, "origin": least},
            },
            {**line, "data": [(left, least), (right, least)], "lineStyle": {"color": SOFT, "width": 0.5}},
            {**line, "data": reach, "lineStyle": {"color": BLUE}},
            {**line, "data": [(widest, 0), (widest, ceiling)], "lineStyle": {"color": ORANGE, "type": "dashed"}},
            {**dots, "data": names, "symbolSize": 1, "itemStyle": {"color": "#fff", "opacity": 1}},
            {
                **dots,
                "data": points,
                "symbolSize": 11,
                "itemStyle": {"color": INK, "borderColor": "#fff", "borderWidth": 1.5, "opacity": 1},
                "label": {"show": True, "formatter": "object", "position": side, "distance": 3, **_font(INK)},
            },
        ],
    }


def _as_shown(rows: Array) -> list[tuple[float, float]]:
    return list(map(tuple, (rows * np.array([math.degrees(1), 1e3])).round(2).tolist()))


def _font(colour: str) -> dict[str, object]:
    return {"color": colour, "fontSize": 11, "lineHeight": 13}


def _name(words: str, colour: str, at: tuple[float, float], align: str, vertical: str) -> dict[str, object]:
    place = {"position": [4 if align == "left" else -4, 0], "align": align, "verticalAlign": vertical}
    halo = {"textBorderColor": "#fff", "textBorderWidth": 3}
    return {"value": at, "label": {"show": True, "formatter": words, **place, **halo, **_font(colour)}}


def _axis(name: str, gap: int) -> dict[str, object]:
    return {
        "name": name,
        "nameLocation": "middle",
        "nameGap": gap,
        "nameMoveOverlap": False,
        "nameTextStyle": _font(SOFT),
        "axisLabel": {**_font(SOFT), "margin": 5},
        "axisLine": {"onZero": False, "lineStyle": {"color": "#c3c9d3"}},
        "axisTick": {"show": False},
        "splitLine": {"show": False},
    }
