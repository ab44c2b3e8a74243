"""Scans in lock-step: the real firmware, and 21 sprung pins in MuJoCo."""

import math
from concurrent.futures import Future
from dataclasses import replace

import numpy as np
import pytest

from gripstack import Snapshot
from gripstack.core.behaviour.catalog import node_settings
from gripstack.core.control.trajectory import Point, Trajectory
from gripstack.errors import InputError
from gripstack.sim.lockstep import Lockstep
from gripstack.sim.world import IDEAL, REAL
from gripstack.terrain.area import scan_places
from gripstack.terrain.files import open_log, read_presses
from gripstack.terrain.gripper import Gripper
from gripstack.terrain.heights import State
from gripstack.terrain.settings import TerrainSettings
from gripstack.terrain.sim.task import TerrainReferee, default_hardware, set_up
from gripstack.terrain.sim.terrains import SIZE, Terrain
from gripstack.terrain.summary import read_pins, scan_progress
from support.mounts import on_stage
from support.pressing import ARRAY

X = np.linspace(-0.1, 0.1, 201)
RIDGE = 0.027 + 0.016 * np.exp(-((X / 0.02) ** 2))
ONE_PRESS = {"x_min_m": -0.042, "x_max_m": 0.042, "travel_z_m": 0.05}
DRAG = 0.3e-3  # m; the stage gives a little under a sideways push


class Table:
    """Exact pins over a terrain that is the same all across."""

    def __init__(self, rig, profile=RIDGE, world=IDEAL, **settings):
        self.settings = TerrainSettings(**ONE_PRESS | settings)
        self.hardware = set_up(rig, Terrain(np.tile(profile, (41, 1)), np.zeros(2), np.array(SIZE)), world=world)
        self.referee = TerrainReferee(self.hardware, self.settings)
        self.pins, self.loop = self.referee.pins, Lockstep(self.hardware)
        self.pins.error[:] = 0
        self.pins.errors.draw = lambda: np.zeros(len(self.pins.error))
        self.gripper = Gripper(rig, open_log if self.settings.presses_file else None)
        self.loop.bring_up()
        self.run(until=lambda: self.gripper.seen.reports)

    def scan(self, until=None):
        self.gripper.scan(self.settings)
        return self.run(until)

    def run(self, until=None):
        for _ in range(6000):
            self.loop.step_with(self.gripper)
            ended = self.referee.watch(self.gripper.status)
            if until() if until else ended:
                return self.gripper.status
        raise AssertionError(self.gripper.status)

    def wait(self, seconds):
        end = self.hardware.time + seconds
        self.run(until=lambda: self.hardware.time >= end)

    def pressed(self, count):
        return lambda: self.gripper.status.values.get("presses") == count

    def errors(self):
        """Of the heights that were measured, in m."""
        points = np.vstack([press.measured for press in self.gripper.presses])
        return np.abs(points[:, 2] - self.referee.terrain.heights(points[:, :2]))


def test_the_grid_is_the_papers_and_a_wider_one_goes_there_and_back():
    places = scan_places(ARRAY, TerrainSettings())
    assert len(places) == 12 and np.diff(places, axis=0) == pytest.approx(np.tile([0.01, 0], (11, 1)))
    wide = scan_places(ARRAY, TerrainSettings(y_max_m=0.05))
    assert wide[12:] == pytest.approx(places[::-1] + np.array([0, 0.026]))


def test_one_press_measures_more_relief_than_the_pins_range(load):
    slope = np.clip(0.061 + X / 3, 0.04, 0.075)  # 28 mm under the array
    table = Table(load(z=0.09), slope, travel_z_m=0.09)
    status = table.scan()
    assert (status.stage, status.values["presses"], status.values["stops"]) == ("done", 1, 2)
    assert len(table.errors()) == 21 and table.errors().max() < 0.4e-3


def test_a_force_limit_that_the_springs_reach_ends_the_press_and_not_the_scan(load):
    table = Table(load(), np.where(X > 0.035, 0.01, 0.04), press_force_n=11)
    status = table.scan()
    assert (status.stage, status.values["stops"], len(table.errors())) == ("done", 1, 18)
    assert table.referee.deepest < 0.043


def test_an_interrupted_scan_has_saved_each_press(load, tmp_path):
    table = Table(load(), x_max_m=0.09, pattern="grid", presses_file=str(tmp_path / "presses.csv"))
    table.scan(until=table.pressed(2))
    shown = scan_progress(Snapshot(0.0, table.gripper.seen, {"terrain": table.gripper.status}))
    places = len(scan_places(ARRAY, table.settings))
    assert shown == (f"2 of at most {places} presses", 2 / places)
    saved = read_presses(tmp_path / "presses.csv", ARRAY)
    assert len(saved) == 2 and saved.points[1] == pytest.approx(table.gripper.presses[1].points[0], abs=2e-5)
    assert saved.positions[:, 0] + 0.014 == pytest.approx([-0.042, -0.032], abs=0.2e-3)

    table.loop.obey(table.gripper.cancel())  # with the pins down
    table.wait(0.3)
    assert "exists" in table.scan().reason
    table.settings = TerrainSettings(**ONE_PRESS, presses_file=str(tmp_path / "more.csv"))
    assert table.scan().stage == "done" and table.referee.dragged < DRAG


def test_a_scan_waits_aloft_for_a_slow_plan_and_can_be_cancelled_meanwhile(load):
    table = Table(load(), x_max_m=0.09)
    gripper = table.gripper = Gripper(table.hardware.rig, mapper=lambda job: Future())
    step = gripper.step
    gripper.step = lambda seen: step(replace(seen, busy=gripper.busy))  # as its node does
    table.run(until=lambda: gripper.seen.reports)
    table.scan(until=table.pressed(1))
    table.wait(1.5)
    assert gripper.running and gripper.position == pytest.approx([-0.056, -0.0348, 0.05], abs=0.5e-3)
    table.loop.obey(gripper.cancel())
    assert gripper.status.stage == "cancelled"


def test_a_spike_under_one_column_never_drives_its_pins_to_their_stops(load):
    table = Table(load(), np.where(np.abs(X) < 0.004, 0.045, 0.002), world=REAL)
    table.pins.error[:] = -0.008  # all read low
    table.scan()
    assert 0.045 < table.referee.deepest < ARRAY.travel_mm / 1e3 - 0.001


def test_stuck_and_shorted_pins_are_named_in_the_air_and_left_out(load):
    table = Table(load())
    table.pins.broken = {0: 4000.0, 20: 0.0}
    status = table.scan()
    assert status.values["faulty_pins"] == "c1r1 c7r3" and "c1r1 (stuck" in status.reason
    assert list(np.flatnonzero(table.gripper.presses[0].states[0] == State.dead)) == [0, 20]
    assert table.loop.rig.boards["pin_array"].health() == ("warning", "short circuit at c7r3")
    outputs = {channel.topic: value() for channel, value in table.gripper.outputs().items()}
    for known in ({"outputs": outputs}, {"statuses": {"terrain": status}}):  # the console learns it from either
        shown = read_pins(Snapshot(0.0, table.gripper.seen, **known), ARRAY)
        assert list(np.flatnonzero(shown.states == State.dead)) == [0, 20]


def test_with_no_sensor_answering_the_press_ends_at_its_force_limit(load):
    table = Table(load(), world=REAL)
    table.pins.broken = dict.fromkeys(range(21), math.inf)
    assert table.scan().stage == "failed"
    assert abs(table.hardware.engine.data.actuator("stage_z").ctrl[0]) < 1.1 * table.settings.press_force_n


@pytest.mark.parametrize(
    ("profile", "message"),
    [
        (np.full(201, 0.060), "terrain reaches 60 mm"),
        pytest.param(np.full(201, 0.070), "not free at travel_z_m", marks=pytest.mark.slow),
        pytest.param(np.where(np.abs(X) < 0.004, 0.07, 0.03), "c4r1, c4r2, c4r3 are not free", marks=pytest.mark.slow),
    ],
)
def test_terrain_above_the_travel_height_ends_the_scan_before_a_pin_is_dragged(load, profile, message):
    table = Table(load(z=0.075), profile, x_max_m=0.06)
    table.loop.rig.follow(Trajectory(["stage_z"], [Point(1.0, [-0.04], [0])]), table.hardware.time)
    table.wait(1.2)
    status = table.scan()
    assert status.stage == "failed" and message in status.reason and table.referee.dragged < DRAG


@pytest.mark.slow
def test_pins_on_an_obstacle_with_the_stage_at_its_top_are_not_taken_for_stuck(load):
    table = Table(load(z=0.09), np.where(np.abs(X) < 0.004, 0.112, 0.03), travel_z_m=0.09, x_min_m=-0.06)
    table.hardware.engine.data.qpos[[table.hardware.engine.model.joint(f"c4r{row}").qposadr[0] for row in "123"]] = (
        0.022
    )
    table.wait(0.2)
    table.gripper.let_go(table.settings)
    table.run()
    assert "c4r1, c4r2, c4r3 are not free" in table.scan().reason


@pytest.mark.slow
def test_pins_that_stick_are_waited_for_or_left_out_until_they_come_free(load):
    table = Table(load(), x_max_m=0.072, pattern="grid")
    table.scan(until=table.pressed(1))
    table.pins.broken = dict.fromkeys(range(8), 8000.0)  # too many to leave out
    table.wait(2.5)
    assert table.gripper.position[0] == pytest.approx(-0.056, abs=0.2e-3)
    table.pins.broken = {1: 8000.0, 9: 8000.0}
    table.run(until=table.pressed(2))
    table.pins.broken = {9: 8000.0}
    status = table.run()
    assert status.stage == "done" and "c3r2 (stuck" in status.reason and status.values["faulty_pins"] == "c3r2"
    dead = [list(np.flatnonzero(press.states[0] == State.dead)) for press in table.gripper.presses]
    assert dead == [[], [1, 9], [9], [9]] and table.referee.dragged < DRAG


def test_another_size_and_pitch_is_only_a_setting(load):
    rig = load(("columns: 7, rows: 3, x_pitch_mm: 14", "columns: 4, rows: 2, x_pitch_mm: 10"), ("A0, A1", "A0"))
    table = Table(rig, x_min_m=-0.02, x_max_m=0.01)
    assert table.scan().stage == "done" and len(table.errors()) == 8 and table.errors().max() < 0.4e-3


@pytest.mark.parametrize(("axes", "most", "overhang"), [("xyz", 24, 0.018), ("xz", 12, 0), ("z", 1, 0)])
def test_a_scan_plans_only_for_what_its_mount_reaches(tmp_path, axes, most, overhang):
    area = Gripper(on_stage("terrain", axes, tmp_path)).plan(TerrainSettings(y_max_m=0.045, overhang_m=0.018))
    assert (area.most_presses, area.overhang) == (most, (overhang, overhang))


def test_the_built_in_rig_presses_only_within_the_area(load):
    rig = load()
    assert Gripper(rig).plan(node_settings(rig, "terrain_gripper", TerrainSettings)).overhang == (0, 0)


@pytest.mark.parametrize(("line", "top"), [("", 0.045), ("travel_z_m: 0.09", 0.045), ("travel_z_m: 0.03", 0.025)])
def test_the_simulators_own_terrain_is_below_the_travel_height(load, line, top):
    hardware = default_hardware(load(("travel_z_m: 0.09", line)), 0, "mujoco")
    z = TerrainReferee(hardware, TerrainSettings()).terrain.z
    assert z.max() == pytest.approx(top) and 0 < z.min() < 0.006


def test_a_scan_does_not_overhang_past_the_end_of_a_slide(load):
    area = Gripper(load()).plan(TerrainSettings(y_min_m=0.035, y_max_m=0.07, overhang_m=0.018))
    assert area.overhang == (0.018, 0)


@pytest.mark.slow
def test_an_x_z_stage_scans_its_own_line_and_says_what_it_could_not_reach(tmp_path):
    table = Table(on_stage("terrain", "xz", tmp_path), x_max_m=0.062, y_max_m=0.05, overhang_m=0.018)
    status = table.scan()
    assert status.stage == "done" and "no joint moves it along y" in status.reason
    assert 1 < status.values["presses"] <= 3 and table.errors().max() < 0.4e-3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"x_max_m": 0.4}, "would take stage_x .* beyond its range"),
        ({"travel_z_m": 0.5}, "would take stage_z .* beyond its range"),
        ({"y_min_m": 0.1}, "must not be less"),
        ({"x_max_m": 1e9}, "over the limit"),
    ],
)
def test_a_scan_that_cannot_be_done_is_refused(load, settings, message):
    with pytest.raises(InputError, match=message):
        Gripper(load()).plan(TerrainSettings(**settings))
