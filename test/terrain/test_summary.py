"""What the terrain gripper's panel shows, from made-up snapshots. test_scan.py has those of real scans."""

import math

import numpy as np
import pytest

from gripstack import Cloud, Observation, Snapshot, Status, load_rig
from gripstack.core.behaviour.exchange import UNHEARD
from gripstack.terrain.board.driver import PinReading
from gripstack.terrain.board.pin_array import PinArray
from gripstack.terrain.board.records import Lock
from gripstack.terrain.heights import State
from gripstack.terrain.panel import TerrainPanel
from gripstack.terrain.summary import lock_words, read_pins, relief, scan_progress
from support.blank_page import blank_page

ARRAY = PinArray(columns=4, rows=1)  # it reads from 16 to 36 mm
BLANK = Observation(0.0, UNHEARD, {}, {})


def snapshot(lock=Lock.OPEN, moving=False, **outputs):
    reading = PinReading(ARRAY.names, np.array([0.02, -math.inf, 0.04, math.nan]), np.zeros(4), lock, moving)
    state = Observation(0.0, UNHEARD, {}, {}, reports={"terrain/sensors": reading})
    return Snapshot(0.0, state, outputs={f"terrain/{name}": value for name, value in outputs.items()})


def test_a_reading_outside_the_range_is_no_height():
    pins = read_pins(snapshot(), ARRAY)
    assert list(pins.states) == [State.ok, State.below, State.above, State.dead]
    assert pins.heights[:3] == pytest.approx([0.02, 0.016, 0.036])


def test_the_readings_or_points_of_another_array_are_not_taken_for_its_own():
    assert read_pins(snapshot(), PinArray()) is None and read_pins(Snapshot(0.0, BLANK), ARRAY) is None
    assert read_pins(snapshot(pins=np.array([[0.1, 0.1, 0.02, 0]])), ARRAY).states[0] == State.ok


def test_a_lock_that_has_had_no_order_is_not_called_open():
    cases = snapshot(Lock.LIMP), snapshot(Lock.LOCKED, moving=True), snapshot(Lock.LOCKED), Snapshot(0.0, BLANK)
    assert [lock_words(each) for each in cases] == ["not known", "closing", "closed", "–"]


@pytest.mark.parametrize(
    ("stage", "values", "words"),
    [
        ("holding", {}, "none under way"),
        ("press", {"presses": 1}, "1 press so far"),
        ("failed", {"presses": 3, "most_presses": 12}, "failed, after 3 presses"),
    ],
)
def test_a_scan_has_no_bar_unless_it_is_under_way_and_of_known_length(stage, values, words):
    scan = scan_progress(Snapshot(0.0, BLANK, {"terrain": Status(1, stage, values=values)}))
    assert scan.words == words and math.isnan(scan.share)


def test_the_maps_colours_grow_evenly_lighter_with_its_height():
    heights = np.linspace(0.01, 0.05, 9)
    cells = np.column_stack([heights, heights, heights, np.arange(9) / 1e3])
    shown = relief(np.vstack([cells, [0, 0, math.nan, 1]]))
    assert (len(shown.points), shown.low, shown.high, shown.sigma) == pytest.approx((9, 0.01, 0.05, 0.004))
    luminance = ((shown.colours + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722]  # from sRGB
    steps = np.diff(116 * np.cbrt(luminance))  # of CIE's L*
    assert steps.min() > 0.8 * steps.max()


def test_a_flat_map_has_one_colour_and_an_empty_one_is_none():
    assert np.ptp(relief(np.array([[0, 0, 0.03, 0], [1, 0, 0.03001, 0]])).colours, axis=0).max() < 0.01
    assert relief(np.empty((0, 4))) is None


def test_the_map_is_drawn_anew_only_when_it_is_another_and_goes_when_time_goes_back():
    rig, cells = load_rig("terrain"), np.array([[0.1, 0.2, 0.03, 0.001]])
    with blank_page():
        panel = TerrainPanel(rig)

        def drawn(seen):
            panel.show(seen)
            return list(panel.draw(seen))

        [first] = drawn(snapshot(map=cells))
        assert isinstance(first, Cloud) and first.frame == rig.model.root and first.opacity < 1
        assert drawn(snapshot(map=cells))[0] is first
        assert drawn(snapshot(map=2 * cells))[0].points.tolist() == [[0.2, 0.4, 0.06]]
        assert drawn(snapshot()) == []
