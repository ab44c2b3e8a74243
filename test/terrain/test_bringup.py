"""`doctor` and `calibrate` on a simulated pin array."""

import math
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from bringup.workshop import Workshop

from gripstack.core.config.description import load_rig
from gripstack.sim.scene import Scene
from gripstack.terrain.board.driver import pin_board
from gripstack.terrain.board.plate import PRESSES, fit_pin
from gripstack.terrain.board.spec import PinSensor
from gripstack.terrain.sim.pin_gripper import PinWorld
from gripstack.terrain.sim.terrains import make_terrain
from support.pressing import ARRAY

HEIGHTS = np.tile([0.022, 0.026, 0.030], (PRESSES, 1))


@pytest.fixture
def shop(tmp_path, monkeypatch, capsys):
    """The gripper starts over the bare table."""
    scene = Scene(props=(PinWorld(load_rig("terrain"), replace(make_terrain("paper"), corner=np.array([-0.1, 0.1]))),))
    with closing(Workshop("terrain", tmp_path / "ports", monkeypatch, capsys, scene)) as made:
        yield made


def test_a_fit_finds_both_resistances_the_bias_and_the_noise_despite_an_outlier():
    errors = np.random.default_rng(0).normal(0, 0.001, (PRESSES, 1))
    errors[3] = 0.015
    fit = fit_pin(HEIGHTS, 10_000 - 300e3 * (HEIGHTS + errors - 0.016), PinSensor(), ARRAY)
    assert (fit.sensor.r_min_ohm, fit.sensor.r_max_ohm) == pytest.approx((4000, 10_000), abs=200)
    assert fit.bias == pytest.approx((8500 - 7000) / 350e3, abs=0.5e-3)
    assert fit.sensor.noise_mm == pytest.approx(1, rel=0.3)


@pytest.mark.parametrize(("ohms", "fault"), [(math.inf, "open"), (0.0, "shorted"), (7000.0, "stuck")])
def test_a_pin_that_does_not_follow_the_plate_is_dead(ohms, fault):
    fit = fit_pin(HEIGHTS, np.full(HEIGHTS.shape, ohms), PinSensor(), ARRAY)
    assert fit.sensor.dead and fault in fit.fault


def test_the_doctor_names_a_stuck_and_a_shorted_pin(shop):
    shop.hardware.devices["pin_array"].broken = {1: 7000.0, 8: 0.0}
    rows = shop.run("doctor", "terrain", "--json").findings
    assert [rows[part]["level"] for part in ("c2r1", "c2r2", "lock")] == ["warning", "error", "ok"]
    assert rows["pins"]["message"] == "19 of 21 are free" and "pins (21 of 21)" in rows["calibration"]["message"]


def test_calibration_moves_nothing_before_the_stage_is_homed_or_for_a_plate_out_of_reach(shop):
    assert "home the rig" in shop.run("calibrate", "terrain", answers=["0", ""]).err
    assert "beyond its range" in shop.run("calibrate", "terrain", answers=["500", ""]).err
    assert shop.hardware.engine.data.joint("stage_z").qpos[0] > -0.001


def test_calibration_opens_a_lock_that_may_be_loaded_only_when_told_to_let_go(shop):
    pins = shop.hardware.devices["pin_array"]
    pins.closed, pins.broken = 1.0, dict.fromkeys(range(21), 8000.0)  # as a reset during a grip leaves them
    assert shop.run("home", "terrain", "--yes").status == 0
    result = shop.run("calibrate", "terrain", answers=["0", "", ""])
    assert result.status == 1 and "so it stays closed" in result.err and pins.locked
    shop.run("calibrate", "terrain", answers=["0", "let go", "no"])
    assert not pins.locked and shop.hardware.engine.data.joint("stage_z").qpos[0] > -0.001


@pytest.mark.slow
def test_presses_on_the_table_give_each_pins_resistances_and_noise(shop):
    pins = shop.hardware.devices["pin_array"]
    pins.r_max[4], pins.broken[7] = 13_500, math.inf
    assert shop.run("home", "terrain", "--yes").status == 0
    result = shop.run("calibrate", "terrain", answers=["0", ""])
    assert result.status == 0 and "left out: open" in result.out

    sensors = pin_board(shop.calibrated("terrain")).sensors
    assert [pin for pin, sensor in enumerate(sensors) if sensor.dead] == [7]
    alive = np.arange(21) != 7
    r_min, r_max, noise, doubt = np.array(
        [(s.r_min_ohm, s.r_max_ohm, s.noise_mm, s.bias_sigma_mm) for s in sensors if not s.dead]
    ).T
    span = (pins.r_max - pins.r_min)[alive]
    assert r_max - r_min == pytest.approx(span, rel=0.05)
    bias_mm = ((pins.r_max + pins.r_min)[alive] - r_max - r_min) / 2 / span * 20
    errors = bias_mm - pins.errors.bias[alive] * 1e3
    shared = np.median(errors)  # the stage's sag and its links' errors put all the pins off alike
    assert abs(shared) < 2 and np.mean(np.abs(errors - shared) < 2.5 * doubt + 0.1) >= 0.85
    assert np.median(np.abs(np.log(noise / pins.errors.noise[alive] / 1e3))) < 0.25
