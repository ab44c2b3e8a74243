"""The grasp cycle, through the firmware. Most tests leave the pins and the block out, which makes them quick."""

from dataclasses import replace
from itertools import groupby

import pytest
from bringup.workshop import axis, rig_file
from pytest import approx

from gripstack.core.config.description import load_rig
from gripstack.errors import GripstackError, InputError
from gripstack.resources import CONFIG
from gripstack.sim.world import IDEAL
from gripstack.vacuum.markers import shapes
from gripstack.vacuum.settings import VacuumSettings
from gripstack.vacuum.sim.pins import Block
from gripstack.vacuum.sim.referee import run_trial
from gripstack.vacuum.sim.task import FAULTS, Trial
from support.checkups import Patient
from support.stage_ordeal import STAGE, lowered
from support.vacuum_rigs import TABLE, VacuumRig

CARRY = VacuumSettings(payload_kg=0.05, carry_x_m=0.03)


@pytest.fixture(scope="module")
def rig():
    return load_rig("vacuum")


class Cycle(VacuumRig):
    @property
    def hand(self):
        return self.gripper

    @property
    def place(self):
        return {name: float(self.data.joint(name).qpos[0]) for name in STAGE}

    @property
    def stages(self):
        return [stage for stage, _ in groupby(status.stage for status in self.hand.events if status.run)][1:]

    def reach(self, *stages):
        return self.until(lambda: self.status.stage in (*stages, "failed", "done", "cancelled"))


@pytest.fixture(scope="module")
def low_rig(tmp_path_factory):
    return lowered("vacuum", -34, tmp_path_factory.mktemp("vacuum"))


@pytest.fixture
def cycle(low_rig):
    """test_load.py has the rules of a load in the real world."""
    return Cycle(low_rig, world=IDEAL)


def test_it_adapts_closes_lifts_carries_sets_down_and_vents_in_that_order(cycle):
    patient = Patient(cycle.loop)
    cycle.hand.pick(CARRY)
    cycle.reach("close")
    assert (cycle.z, cycle.air.suction) == approx((TABLE, 0), abs=5e-4)
    assert cycle.reach("holding").values["loaded"]
    assert cycle.z == approx(TABLE + 0.02, abs=6e-4)
    assert "-4" in shapes(cycle.hand)[1].text
    cycle.weakest_aloft = 1e9
    cycle.hand.release(CARRY)
    cycle.reach("vent")
    assert cycle.place == approx({"stage_x": 0.03, "stage_y": 0, "stage_z": TABLE}, abs=6e-4)
    assert cycle.weakest_aloft > 40e3
    assert not cycle.reach().values["loaded"]
    assert cycle.stages[:4] == ["adapt", "close", "lift", "holding"]
    assert cycle.stages[4:] == ["start", "carry", "set_down", "vent", "retreat", "done"]
    assert patient.was_sound


@pytest.mark.parametrize(
    ("fault", "payload", "failure", "evidence"),
    [
        ("no-supply", 0.005, "low_supply", "the supply is"),
        ("leak", 0.1, "leak", "kPa/s"),
        ("torn-membrane", 0.005, "torn_membrane", "air flows"),
        ("valve-stuck-shut", 0.005, "stuck_valve", "stuck shut"),
        ("valve-stuck-open", 0.1, "stuck_valve", "stuck open"),
        ("vent-stuck-open", 0.1, "leak", "vent valve that is stuck open"),
        ("broken-wire", 0.1, "broken_wire", "inside transmitter"),
    ],
)
def test_a_fault_on_the_table_is_named_and_nothing_is_lifted(cycle, fault, failure, evidence, payload):
    cycle.hand.pick(VacuumSettings(payload_kg=payload))
    cycle.reach("close")
    FAULTS[fault](cycle.parts)
    status = cycle.reach("holding")
    assert (status.stage, status.values["failure"], status.values["claimed"]) == ("failed", failure, False)
    assert evidence in status.reason and "nothing was lifted" in status.reason
    assert "lift" not in cycle.stages


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "failure", "stage"),
    [
        ("no-supply", "low_supply", "carry"),
        ("leak", "leak", "holding"),
        ("valve-stuck-shut", "stuck_valve", "carry"),
        ("valve-stuck-open", "stuck_valve", "holding"),
        ("broken-wire", "broken_wire", "carry"),
    ],
)
def test_a_fault_aloft_brings_the_load_down_before_the_vacuum_is_lost(low_rig, fault, failure, stage):
    cycle = Cycle(low_rig)
    cycle.air.leak_l_min = 0.5
    cycle.hold()
    if stage == "carry":
        cycle.hand.release(VacuumSettings(carry_x_m=0.15))
        cycle.wait(0.4)
    FAULTS[fault](cycle.parts)
    cycle.reach("vent")
    assert cycle.z == approx(TABLE, abs=6e-4) and cycle.place["stage_x"] < 0.1
    assert cycle.weakest_aloft > cycle.hand.need(CARRY).least
    status = cycle.reach()
    assert status.values["failure"] == failure
    assert ("not measured" if fault == "broken-wire" else "while the vacuum still held") in status.reason
    assert (cycle.z > TABLE + 0.02) == (fault not in ("valve-stuck-open", "broken-wire"))  # only an open hand leaves


def test_after_a_tear_aloft_it_admits_that_the_object_may_have_fallen(cycle):
    cycle.hold()
    cycle.hand.release(VacuumSettings())
    cycle.reach("set_down")
    FAULTS["torn-membrane"](cycle.parts)
    status = cycle.reach()
    assert status.values["failure"] == "torn_membrane" and "may have fallen" in status.reason


def test_a_hand_that_will_not_vent_stays_down_until_it_does(cycle):
    cycle.hold()
    cycle.air.vent_valve.stuck = False
    for _ in range(2):
        cycle.hand.release(VacuumSettings())
        assert "the vent valve is stuck shut" in cycle.reach().reason
    assert cycle.z == approx(TABLE, abs=6e-4)
    with pytest.raises(GripstackError, match="release it first"):
        cycle.hand.pick(CARRY)
    cycle.air.vent_valve.stuck = None
    cycle.hand.release(VacuumSettings(payload_kg=0.3))  # too much, but meant for the next object
    assert cycle.reach().stage == "done"


def test_nothing_moves_for_a_low_supply_too_heavy_a_payload_or_a_place_out_of_reach(cycle):
    with pytest.raises(InputError, match="beyond the hand's strength"):
        cycle.hand.pick(VacuumSettings(payload_kg=0.3))
    with pytest.raises(InputError, match="carry_y_m would take stage_y"):
        cycle.hand.release(VacuumSettings(carry_y_m=0.1))
    cycle.air.supply = 220e3
    cycle.wait(0.1)
    cycle.hand.pick(CARRY)
    cycle.wait(0.5)
    assert cycle.z == approx(-0.034, abs=1e-4) and cycle.air.air_used == 0
    assert cycle.hand.status.values["failure"] == "low_supply"
    cycle.hand.pick(VacuumSettings(payload_kg=0.01))  # which needs less
    cycle.until(lambda: cycle.z < -0.035)


def test_a_users_own_weak_vacuum_is_released_without_an_alarm(cycle):
    cycle.air.leak_l_min = 0.5
    cycle.set_suction(26e3)  # its band spans the least for 50 g
    cycle.wait(0.3)
    assert cycle.air.suction > cycle.hand.need(CARRY).least
    cycle.hand.release(VacuumSettings())
    assert cycle.reach().stage == "done"


@pytest.mark.slow
def test_a_real_block_falls_when_the_vacuum_vanishes_and_the_status_says_so(tmp_path):
    result = run_trial(lowered("vacuum", -28, tmp_path), Trial(Block(), CARRY, 0, "torn-membrane", "carry"))
    assert (result["lifted"], result["dropped"], "may have fallen" in result["reason"]) == (True, True, True)


@pytest.mark.slow
def test_what_is_taller_than_max_height_and_the_tables_error_is_not_gripped(rig):
    settings = VacuumSettings(max_height_m=0.02, table_error_m=0.002)
    result = run_trial(rig, Trial(Block(width_mm=40, height_mm=32, mass_g=100), settings), IDEAL)
    assert (result["failure"], result["setpoint_kpa"], result["lifted"]) == ("blocked", -55, False)


def test_a_pick_that_feels_no_table_closes_on_nothing(cycle):
    cycle.put_surface(-0.025)
    cycle.settings = VacuumSettings(table_error_m=0, max_height_m=0.005)
    assert cycle.call("pick").values["failure"] == "no_support" and "close" not in cycle.stages


def test_a_stage_with_too_little_travel_to_feel_the_pins_closes_at_the_tables_height(tmp_path):
    def shorten(rig):
        axis(rig, "stage_z")["home_mm"] = -36
        rig["limits"] = {"stage_z": {"lower": TABLE - 0.003}}

    cycle = Cycle(load_rig(rig_file(tmp_path / "rig.yaml", shorten, CONFIG / "vacuum.yaml")), world=IDEAL)
    cycle.put_surface(-0.02)  # soft pins show nothing within so short a way
    cycle.hand.pick(CARRY)
    assert (cycle.reach("close").stage, cycle.z) == ("close", approx(TABLE, abs=5e-4))
    cycle.put_surface(0)
    cycle.reach("holding")
    cycle.hand.release(VacuumSettings())
    assert (cycle.reach("vent").stage, cycle.z) == ("vent", approx(TABLE, abs=6e-4))


def test_a_stage_that_shakes_on_an_obstacle_is_not_waited_for_without_end(cycle):
    hand = cycle.hand
    hand.pick(CARRY)
    cycle.until(lambda: hand.tool.velocity < -0.002)
    seen = hand.seen
    shaking = replace(
        seen, positions={**seen.positions, "stage_z": TABLE + 0.015}, velocities=dict.fromkeys(STAGE, 0.01)
    )
    for step in range(1, 900):
        hand.step(replace(shaking, time=seen.time + 0.05 * step))
    assert cycle.stages[:2] == ["adapt", "retreat"]
