"""The vacuum board's firmware and its host, on simulated air."""

import math

import pytest
from bringup.workshop import rig_file
from pytest import approx

from gripstack.core.config.description import load_rig
from gripstack.errors import InputError
from gripstack.resources import CONFIG
from gripstack.sim.lockstep import Lockstep
from gripstack.sim.world import IDEAL, World
from gripstack.vacuum.anatomy import Anatomy
from gripstack.vacuum.board.driver import PRESSURE, SETPOINT, SUPPLY
from gripstack.vacuum.board.pneumatics import Pneumatics
from gripstack.vacuum.board.spec import VOLT, Transmitter
from gripstack.vacuum.sim.task import parts_of
from support.robots import Simulated

AMBIENT = 101_325


class Board(Simulated):
    def __init__(self, rig, world=IDEAL):
        super().__init__(rig.only(["vacuum_board"]), world=world)
        self.parts, self.host = parts_of(self.hardware), self.rig.boards["vacuum_board"]
        self.air = self.parts.air

    def set(self, absolute, wait=1.0):
        self.rig.send(SETPOINT, absolute, self.hardware.time)
        self.wait(wait)

    def suctions(self, seconds, step=None):
        return [((step or self.step)(), self.air.suction)[1] for _ in range(round(seconds * 100))]


@pytest.fixture
def changed(tmp_path):
    def load(urdf=None, **keys):
        def change(rig):
            rig["boards"]["vacuum_board"].update(keys)
            rig["urdf"] = urdf or rig["urdf"]

        return load_rig(rig_file(tmp_path / "rig.yaml", change, CONFIG / "vacuum.yaml"))

    return load


@pytest.fixture
def board():
    return Board(load_rig("vacuum"))


def test_the_generator_is_linear_in_its_supply_and_a_leak_decays_as_a_volume_does():
    for supply in (1e5, 2e5, 4e5):
        air = Pneumatics(supply, leak_l_min=0, droop=0)
        air.step(5, True, False)
        assert air.suction == approx(0.18 * supply, rel=1e-3)
    air = Pneumatics(leak_l_min=0.6, suction=50e3)
    air.step(1e-3, False, False)
    assert (50e3 - air.suction) / AMBIENT * air.volume == approx(0.6e-3 / 60 * 1e-3, rel=1e-3)  # the air that came in


def test_a_current_loop_reads_as_its_data_sheet_says():
    loop = Transmitter(pin="A0", signal="4-20mA", range_kpa=(0, 1000), shunt_ohm=250)
    assert [loop.pressure(volts * VOLT) for volts in (1, 3, 5)] == approx([0, 5e5, 1e6], abs=1e-3)


@pytest.mark.parametrize("signal", ["4-20mA", "0.5-4.5V", "1-5V", "0-5V"])
@pytest.mark.parametrize("span", [[-100, 0], [0, -100]])
def test_each_signal_is_regulated_and_its_broken_wire_is_no_pressure(changed, signal, span):
    supply = {"pin": "A1", "signal": signal, "range_kpa": [0, 1000]}
    board = Board(changed(inside={"pin": "A0", "signal": signal, "range_kpa": span}, supply=supply))
    assert board.rig.reports()[PRESSURE.topic] == approx(AMBIENT, abs=600)
    assert board.rig.reports()[SUPPLY.topic] == approx(AMBIENT + 400e3, abs=6e3)
    board.set(AMBIENT - 30e3)
    assert 29.5e3 < board.air.suction < 36e3
    assert board.rig.reports()[PRESSURE.topic] == approx(AMBIENT - board.air.suction, abs=600)
    board.parts.cut |= {"inside", "supply"}
    board.wait(0.03)
    assert all(math.isnan(board.rig.reports()[channel.topic]) for channel in (PRESSURE, SUPPLY))
    assert board.host.health()[0] == "error" and "wire is broken" in board.host.health()[1]
    assert board.rig.status.state == "ready"  # the stage must still be able to set its load down


def test_it_holds_against_a_leak_on_under_half_the_air_of_an_open_valve(board):
    board.air.leak_l_min = 0.5
    board.set(AMBIENT - 40e3)
    before, suctions, open_valve = board.air.air_used, board.suctions(10), Pneumatics()
    open_valve.step(10, True, False)
    assert 39.3e3 < min(suctions) < max(suctions) < 45e3
    assert 0 < board.air.air_used - before < open_valve.air_used / 2


@pytest.mark.parametrize("how", ["the host dies", "stop", "another configuration"])
def test_it_keeps_regulating(board, changed, how):
    board.air.leak_l_min = 1.0
    board.set(AMBIENT - 40e3)
    if how == "stop":
        board.rig.stop()
    if how == "another configuration":
        rig = changed(supply={"pin": "A1", "signal": "1-5V", "range_kpa": [0, 1000]}).only(["vacuum_board"])
        board.loop.rig = type(board.rig)(rig)
    assert min(board.suctions(3, board.hardware.step if how == "the host dies" else None)) > 39e3
    if how == "another configuration":
        assert board.loop.rig.status.state == "ready"
        assert board.loop.rig.boards["vacuum_board"].readings()["setpoint_kpa"] == approx(-40, abs=0.05)


def test_a_vent_that_was_on_its_way_at_a_stop_is_never_carried_out(board):
    board.set(AMBIENT - 40e3)
    board.set(AMBIENT, wait=0)
    (late,) = board.host.messages(0)
    board.rig.stop()
    board.host.connection.send(late)
    board.wait(0.3)
    board.rig.resume()
    assert min(board.suctions(1)) > 39e3
    board.set(AMBIENT)
    assert board.air.suction < 100


def test_a_setpoint_that_takes_back_a_vent_still_on_its_way_is_carried_out():
    board = Board(load_rig("vacuum"), World(latency_ms=(20, 20)))
    board.set(AMBIENT - 40e3)
    board.set(AMBIENT, wait=0.02)
    board.set(AMBIENT - 40e3)
    assert board.air.suction > 39e3


def test_a_lost_setpoint_is_sent_again(board):
    board.set(AMBIENT - 20e3, wait=0.01)
    assert board.rig.drain(board.hardware.time)  # and thrown away
    board.wait(0.5)
    assert board.air.suction > 20e3


def test_without_its_transmitter_it_pumps_and_with_it_back_it_regulates(board):
    board.set(AMBIENT - 20e3)
    board.parts.cut.add("inside")
    assert board.suctions(2)[-1] > 60e3
    board.parts.cut.clear()
    board.air.leak_l_min = 3
    assert 19e3 < board.suctions(3)[-1] < 25e3


def test_a_spike_on_the_wire_is_neither_a_fault_nor_a_pressure(board):
    board.set(AMBIENT - 20e3)
    used = board.air.air_used
    for _ in range(10):
        board.parts.cut.add("inside")
        board.hardware.step(2)
        board.parts.cut.clear()
        board.step()
        assert board.host.inside == approx(-board.air.suction, abs=600)
    assert board.air.air_used == used


@pytest.mark.parametrize("host", ["the same", "a new one"])
def test_a_board_that_is_reset_holds_its_vacuum_again_though_the_rig_is_stopped(board, host):
    board.air.leak_l_min = 0.5  # which loses 6 kPa/s
    board.set(AMBIENT - 40e3)
    board.hardware.boards["vacuum_board"].power(True)
    if host == "a new one":
        board.loop = Lockstep(board.hardware)
        board.loop.rig.stop()
    assert min(board.suctions(3)) > 37e3
    assert board.loop.rig.status.state == "stopped"


def test_a_hand_that_has_opened_during_a_reset_is_not_closed_again(board):
    board.set(AMBIENT - 40e3)
    board.hardware.boards["vacuum_board"].power(True)
    board.air.suction, used = 6e3, board.air.air_used
    board.wait(1)
    assert board.air.air_used == used


@pytest.mark.parametrize("absolute", [AMBIENT + 15e3, -15e3, 0.0, 20e3, math.nan, math.inf])
def test_a_setpoint_that_is_no_absolute_vacuum_within_reach_is_refused(board, absolute):
    with pytest.raises(InputError, match="absolute pressure, from 46325 Pa"):
        board.set(absolute)
    assert board.host.messages(0) == []


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"max_vacuum_kpa": 55}, "max_vacuum_kpa"),
        ({"vent_valve": 7}, "both on pin"),
        ({"inside": {"pin": 2, "signal": "1-5V", "range_kpa": [-100, 0]}}, "analog pins"),
        ({"inside": {"pin": "A0", "signal": "1-5V", "range_kpa": [0, 100]}}, "beyond the inside transmitter's range"),
        ({"inside": {"pin": "A0", "signal": "1-5V", "range_kpa": [1, 101]}}, "gauge pressure"),
        ({"supply": {"pin": "A1", "signal": "4-20mA", "range_kpa": [0, 1000], "shunt_ohm": 500}}, "shunt_ohm"),
    ],
)
def test_a_wrong_rig_file_is_refused(changed, keys, cause):
    with pytest.raises(InputError, match=cause):
        changed(**keys)


@pytest.mark.parametrize("pins", [8, 10, 12])
def test_the_urdf_has_the_papers_dimensions(changed, pins):
    hand = Anatomy(changed(f"../urdf/vacuum_{pins}.urdf.xacro")).hand
    assert (hand.pins, hand.length, hand.radius, hand.pin_radius) == approx((pins, 0.03, 0.0125, 0.0015))


def test_a_urdf_with_no_pins_is_refused(changed, tmp_path):
    source = (CONFIG / "../urdf/vacuum_8.urdf.xacro").read_text().replace('pins="8"', 'pins="0"')
    (tmp_path / "none.xacro").write_text(source.replace("vacuum_hand.xacro", f"{CONFIG}/../urdf/vacuum_hand.xacro"))
    with pytest.raises(InputError, match="8, 10 or 12 pins"):
        changed("none.xacro")
