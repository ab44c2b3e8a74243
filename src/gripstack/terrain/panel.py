"""The terrain gripper's card in the console, and its pins and map in the 3D view."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from nicegui import ui
from nicegui.elements.mixins.text_element import TextElement

from gripstack.console.page.widgets import Readout, element, put, text
from gripstack.console.panel import Cloud, Panel
from gripstack.console.snapshot import Snapshot
from gripstack.core.behaviour.shapes import Shape
from gripstack.core.config.description import Description
from gripstack.core.model.robot_model import Array
from gripstack.terrain.board.driver import pin_board
from gripstack.terrain.heights import State
from gripstack.terrain.summary import MAP, VIRIDIS, Pins, lock_words, read_pins, relief, scan_progress

NOISE = 0.0005  # m by which a pin must move to be drawn anew
PIN_WIDTH, CELL_WIDTH = 0.006, 0.011  # m
MAP_OPACITY = 0.6
COLOURS = {  # green, yellow and red mean what they do in RViz
    State.ok: (0.1, 0.7, 0.3, 1.0),
    State.below: (0.85, 0.75, 0.3, 1.0),
    State.above: (0.9, 0.1, 0.1, 1.0),
    State.dead: (0.1, 0.1, 0.15, 1.0),
}
TONES = {State.ok: "ok", State.below: "untouched", State.above: "error", State.dead: "dead"}
MEANINGS = {State.ok: "height", State.below: "untouched", State.above: "over range", State.dead: "faulty"}
STYLE = Path(__file__).with_suffix(".css")


class TerrainPanel(Panel):
    """The pins are laid out as from above, with x to the right and y upwards."""

    title = "Pins and map"

    def __init__(self, rig: Description) -> None:
        super().__init__(rig)
        board = pin_board(rig)
        self._array, self._frame = board.array, board.frame
        self._pins: Pins | None = None
        self._cells: Array | None = None
        self._rods: list[Shape] = []
        self._map: list[Cloud] = []
        self._signs = {State.below: "–", State.above: f">{self._array.high * 1e3:.0f}", State.dead: "✕"}
        ui.add_css(STYLE)
        self._squares = self._add_grid()
        with element("div", "scan"):
            self._readout = Readout()
            self._progress = element("progress", aria_label="The scan's progress")
        self._no_map = text("p", "A scan draws its map in the 3D view, coloured by height.", "hint")
        with element("div", "relief hint") as self._legend:
            self._low = text("span")
            stops = ", ".join("rgb({:.0f} {:.0f} {:.0f})".format(*colour) for colour in VIRIDIS * 255)
            element("i", style=f"background: linear-gradient(to right, {stops})")
            self._high = text("span")
        self._legend.visible = False

    def show(self, snapshot: Snapshot) -> None:
        pins = read_pins(snapshot, self._array)
        if not _look_alike(pins, self._pins):
            self._show_pins(pins)
        scan = scan_progress(snapshot)
        self._readout.show({"Lock": lock_words(snapshot), "Scan": scan.words})
        self._progress.visible = is_known = not math.isnan(scan.share)
        put(self._progress, value=scan.share if is_known else 0)
        if (cells := snapshot.outputs.get(MAP)) is not self._cells:
            self._show_map(cells)

    def draw(self, snapshot: Snapshot) -> Iterable[Shape | Cloud]:
        """The pins are shapes, since a cloud that changed with them would have the map sent again too."""
        return [*self._rods, *self._map]

    def _add_grid(self) -> list[TextElement]:
        array, squares = self._array, []
        with element("div", "pins", role="group", aria_label="Each pin's height in mm"):
            for pin, name in enumerate(array.names):
                row, column = divmod(pin, array.columns)
                place = f"grid-area: {array.rows - row} / {column + 1}"
                squares.append(text("span", title=name, style=place, data_tone="stale"))
        with element("ul", "pin-key"):
            for state, meaning in MEANINGS.items():
                with element("li"):
                    text("b", self._signs.get(state, "mm"), data_tone=TONES[state])
                    text("span", meaning)
        return squares

    def _show_pins(self, pins: Pins | None) -> None:
        self._pins, self._rods = pins, []
        if pins is None:
            for square in self._squares:
                square.text = ""
                put(square, data_tone="stale")
            return
        tips = np.column_stack([self._array.offsets - self._array.centre, pins.heights])
        tops = tips + np.array([0.0, 0.0, self._array.travel_mm / 1e3])
        for pin, (square, state) in enumerate(zip(self._squares, pins.states.tolist(), strict=True)):
            square.text = self._signs.get(state) or f"{pins.heights[pin] * 1e3:.0f}"
            put(square, data_tone=TONES[state])
            self._rods.append(
                Shape("cylinder", "pins", pin, self._frame, COLOURS[state], PIN_WIDTH, tips[pin], tops[pin])
            )

    def _show_map(self, cells: Array | None) -> None:
        self._cells, self._map = cells, []
        shown = None if cells is None else relief(cells)
        self._legend.visible, self._no_map.visible = shown is not None, shown is None
        if shown:
            self._map = [Cloud(self.rig.model.root, shown.points, shown.colours, CELL_WIDTH, MAP_OPACITY)]
            self._low.text = f"Map: {round(shown.low * 1e3)} mm"
            self._high.text = f"{round(shown.high * 1e3)} mm, typically ± {shown.sigma * 1e3:.1f} mm"


def _look_alike(pins: Pins | None, before: Pins | None) -> bool:
    if pins is None or before is None:
        return pins is before
    return bool((pins.states == before.states).all() and np.abs(pins.heights - before.heights).max() < NOISE)
