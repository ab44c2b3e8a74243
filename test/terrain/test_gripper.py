"""Scan, grip and release in lock-step: the real firmware, and 21 sprung pins in MuJoCo."""

import numpy as np
import pytest

from gripstack.errors import GripstackError, InputError
from gripstack.sim.lockstep import Lockstep
from gripstack.sim.world import IDEAL, REAL
from gripstack.terrain.board.driver import LOCK, SENSORS
from gripstack.terrain.board.records import Lock
from gripstack.terrain.files import open_log
from gripstack.terrain.gripper import Gripper
from gripstack.terrain.heights import State
from gripstack.terrain.settings import TerrainSettings
from gripstack.terrain.sim.task import MAX_DRAG, TerrainReferee, set_up
from gripstack.terrain.sim.terrains import SIZE, Terrain
from support.checkups import Patient
from terrain.rigs import CREST

MIDDLE = {"x_min_m": -0.042, "x_max_m": 0.042, "travel_z_m": 0.05}  # one press


class Table:
    def __init__(self, rig, profile=CREST, exact=True, world=REAL, **settings):
        self.settings = TerrainSettings(**{**MIDDLE, **settings})
        self.hardware = set_up(rig, Terrain(np.tile(profile, (41, 1)), np.zeros(2), np.array(SIZE)), world=world)
        self.referee = TerrainReferee(self.hardware, self.settings)
        self.pins, self.loop = self.referee.pins, Lockstep(self.hardware)
        if exact:
            self.pins.error[:] = 0
            self.pins.errors.draw = lambda: np.zeros(len(self.pins.error))
        self.gripper = Gripper(rig, open_log if self.settings.presses_file else None)
        self.loop.bring_up()
        self.run(until=lambda: self.gripper.seen.reports)

    def run(self, task=None, until=None):
        if task:
            getattr(self.gripper, task)(self.settings)
        for _ in range(6000):
            self.loop.step_with(self.gripper)
            status = self.gripper.status
            ended = status.stage == "holding" or self.referee.watch(status)  # which would pull a grip off
            if until() if until else ended:
                return self.gripper.status
        raise AssertionError(self.gripper.status)

    def wait(self, seconds):
        end = self.hardware.time + seconds
        self.run(until=lambda: self.hardware.time >= end)


@pytest.mark.slow
def test_exact_pins_measure_the_terrain_and_then_grip_and_release_it(load):
    table = Table(load(), world=IDEAL, x_max_m=0.052)
    patient = Patient(table.loop)
    assert table.run("scan").stage == "done"
    for press in table.gripper.presses:
        points = press.points[press.states == State.ok]
        assert len(points) >= 15
        assert points[:, 2] == pytest.approx(table.referee.terrain.heights(points[:, :2]), abs=0.4e-3)

    status = table.run("grip")
    assert (status.stage, status.values["shape"], table.pins.locked) == ("holding", "convex", True)
    assert status.values["holding_force_n"] > 0.5
    with pytest.raises(GripstackError, match="terrain/release"):
        table.gripper.scan(table.settings)
    assert table.run("release").stage == "done"
    assert not table.pins.locked and table.pins.travel.max() < 1e-4 and table.referee.dragged < MAX_DRAG
    assert patient.was_sound and len(patient.history) == 1  # pressed pins add no rows


@pytest.mark.slow
def test_the_lock_holds_through_a_lost_host_and_a_new_one_and_obeys_no_stopped_rig(load):
    table = Table(load())
    assert table.run("grip").stage == "holding"  # without a map, where it stands
    table.hardware.step(1000)
    assert table.pins.locked
    host = Lockstep(table.hardware)
    host.run_until(lambda: host.rig.reports().get(SENSORS.topic), 3)
    assert host.rig.reports()[SENSORS.topic].lock == Lock.LOCKED
    host.rig.stop("a test")
    with pytest.raises(GripstackError):
        host.rig.send(LOCK, False, table.hardware.time)
    assert table.hardware.boards["pin_array"].wires.pulse_us[9] == 1900


def test_flat_ground_has_no_place_to_grip(load):
    table = Table(load(), np.full(201, 0.03))
    table.run("scan")
    assert "no place to grip" in table.run("grip").reason and not table.pins.locked


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("A0, A1", "A0"), "need 2 multiplexers"),
        (("rows: 3", "rows: 5"), "at most 32"),
        (("pin: 9, open", "pin: 4, open"), "both on pin"),
        (("    resistor_ohm", "    pins: {c8r1: {dead: true}}\n    resistor_ohm"), "no pin 'c8r1'"),
        (("r_min_ohm: 5000", "r_min_ohm: 50000"), "less than r_max_ohm"),
    ],
)
def test_a_wrong_pin_board_is_refused(load, change, message):
    with pytest.raises(InputError, match=message):
        load(change)
