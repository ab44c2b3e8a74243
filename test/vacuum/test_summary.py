"""What the vacuum hand's panel shows, from made-up snapshots."""

import math

import pytest

from gripstack import Observation, Snapshot, Status, load_rig
from gripstack.core.behaviour.exchange import UNHEARD
from gripstack.vacuum.board.driver import Valves, vacuum_boards
from gripstack.vacuum.board.load_spec import LoadCell, ObjectSwitch
from gripstack.vacuum.summary import belief, gauges, parts

AMBIENT = 90e3  # Pa, on a hill


@pytest.fixture(scope="module")
def board():
    [built_in] = vacuum_boards(load_rig("vacuum")).values()
    return built_in.model_copy(update={"ambient_kpa": 90.0, "band_kpa": 3.0, "generator_ratio": 0.2})


def reading(**reports):
    return Observation(0.0, UNHEARD, {}, {}, reports={f"vacuum/{name}": value for name, value in reports.items()})


def holding(inside, supply):
    return reading(pressure=AMBIENT + inside, supply=AMBIENT + supply, valves=Valves(True, False, AMBIENT - 40e3))


def test_pressures_are_shown_from_the_ambient_against_the_setpoint_and_the_supply_that_it_needs(board):
    vacuum, supply = gauges(holding(-42e3, 400e3), board).values()
    assert (vacuum.reading, vacuum.note, vacuum.tone) == ("-42.0 kPa", "setpoint -40.0 kPa", "busy")
    assert (supply.reading, supply.note) == ("400 kPa", "needs 215 kPa")  # (40 + 3) / 0.2
    assert [vacuum.share(each) for each in (vacuum.value, 1, -99)] == pytest.approx([42 / 60, 0, 1])


def test_a_weak_vacuum_or_supply_is_named(board):
    for gauge in gauges(holding(-30e3, 210e3), board).values():
        assert gauge.note.startswith("too weak") and gauge.tone == "warning"


def test_a_broken_wire_differs_from_a_topic_that_is_not_heard(board):
    vacuum, supply = gauges(reading(pressure=math.nan), board).values()
    assert (vacuum.reading, vacuum.tone, vacuum.share(vacuum.value)) == ("no signal", "error", 0)
    assert (supply.reading, supply.note) == ("–", "")


def test_only_the_load_sensors_that_the_rig_has_are_listed(board):
    bare = board.model_copy(update={"load_cell": None, "switch": None})
    assert parts(holding(0, 0), bare) == {"Vacuum valve": "open", "Vent valve": "shut"}
    full = board.model_copy(update={"load_cell": LoadCell.model_construct(), "switch": ObjectSwitch.model_construct()})
    assert list(parts(reading(pull=0.5, switch=1.0), full).values()) == ["–", "–", "0.50 N", "pressed"]
    assert list(parts(reading(pull=math.nan, switch=math.nan), full).values())[2:] == ["no signal"] * 2


@pytest.mark.parametrize(
    ("values", "title", "why"),
    [
        ({}, "Load not known", "will show here"),
        ({"loaded": False, "object": "none"}, "Empty", "is open"),
        ({"loaded": True}, "May hold an object", "No sensor can tell"),
        ({"loaded": True, "object": "none", "evidence": ""}, "May hold an object", "No sensor can tell"),
        ({"loaded": True, "object": "none", "evidence": "load_cell"}, "Closed on nothing", "The load cell"),
        ({"loaded": True, "object": "lost", "evidence": "switch"}, "Lost its object", "The switch"),
        ({"loaded": True, "object": "held", "weight_g": 50, "weight_doubt_g": 3}, "Holds an object", "50 ± 3 g"),
    ],
)
def test_it_claims_no_more_of_the_load_than_the_status_does(values, title, why):
    shown = belief(Snapshot(0.0, reading(), {"vacuum": Status(1, "holding", values=values)}))
    assert shown.title == title and why in shown.why
