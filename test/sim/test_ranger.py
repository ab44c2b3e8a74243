"""A ranger's bad echoes, as the host gets them from the firmware."""

import math

import numpy as np
import pytest
from pytest import approx

from gripstack.core.control.trajectory import Point
from gripstack.sim.objects import Box, Cylinder
from gripstack.sim.world import IDEAL, REAL
from support.gauge import only

RANGE = 0.5  # m


def wall(yaw_deg=0.0):
    """Its face passes through the point that is RANGE ahead."""
    yaw = math.radians(yaw_deg)
    x, y = RANGE + 0.1 * math.cos(yaw), 0.1 * math.sin(yaw)
    return {"wall": Box(0.2, 1, 2, mass=20, friction=1, x=x, y=y, yaw=yaw)}


def without_outliers(world):
    return only("sponge").model_copy(update={"ranger": world.ranger.model_copy(update={"dropouts": 0, "ghosts": 0})})


@pytest.mark.slow
def test_some_pings_are_lost_and_some_are_ghosts_at_any_distance(gauge):
    ranges, _ = gauge(REAL, objects=wall()).pings(120)
    ghosts = ranges[np.isfinite(ranges) & (np.abs(ranges - np.median(ranges)) > 0.02)]
    assert len(ranges) == approx(2000, abs=10)
    assert np.isposinf(ranges).mean() == approx(0.03, abs=0.01)
    assert len(ghosts) / len(ranges) == approx(0.02, abs=0.008)
    assert ghosts.min() < 0.05 and ghosts.max() > 2
    assert 0.1 < np.median(ghosts) < 0.8  # 0.28 m if each decade has as many, and 2 m if each metre has


@pytest.mark.parametrize(("world", "noise"), [(without_outliers(REAL), 0.004), (IDEAL, 0.001)])
def test_ranges_scatter(gauge, world, noise):
    ranges, _ = gauge(world, objects=wall()).pings(12)
    assert ranges.std() == approx(noise, rel=0.15)


def test_each_seed_has_another_speed_of_sound(gauge):
    def error(world, seed):
        return np.median(gauge(world, seed, objects=wall()).pings(1.2)[0]) / RANGE - 1

    errors = np.array([error(REAL, seed) for seed in range(8)])
    assert -0.036 < errors.min() < -0.012 and 0.012 < errors.max() < 0.036
    assert error(IDEAL, 0) == approx(0, abs=0.004)


@pytest.mark.parametrize(
    ("world", "yaw_deg", "heard"),
    [(without_outliers(REAL), 40, True), (without_outliers(REAL), 60, False), (IDEAL, 60, True)],
)
def test_a_wall_that_every_ray_meets_too_steeply_gives_no_echo(gauge, world, yaw_deg, heard):
    """The cone's edge is 10° to 20° off its axis, and an echo is lost beyond 35°."""
    ranges, _ = gauge(world, objects=wall(yaw_deg)).pings(0.5)
    assert set(ranges < RANGE * 1.04) == {heard}


def test_it_does_not_hear_the_sponge_of_its_own_link(gauge, engine):
    ranges, _ = gauge(only("sponge"), 0, engine, wall()).pings(0.3)
    assert ranges == approx(RANGE, abs=0.005)


def cone(gauge, world, seed):
    """Sweeps past a pole. Gives the bearing of the cone's middle, and the width of its ragged edges, in degrees."""
    pole = Cylinder(0.03, 1.7, mass=5, friction=1, x=RANGE, y=0)
    robot = gauge(world, seed, objects={"pole": pole})
    robot.move("turret", -0.45, 0.5)
    robot.follow(
        ("turret",), Point(0.1, (-0.448,), (0.03,)), Point(30, (0.449,), (0.03,)), Point(30.1, (0.45,), (0.0,))
    )
    ranges, angles = robot.pings(30)
    bearings, heard = -np.degrees(angles), ranges < 1
    edges, widths = [], []
    for side in (-1, 1):
        out, hits = side * bearings[side * bearings > 0], heard[side * bearings > 0]
        edges.append(side * out.max() * hits.mean())
        widths.append(out[hits].max() - out[~hits].min())
    return np.mean(edges), np.mean(widths)


@pytest.mark.slow
def test_the_cone_is_lopsided_and_has_a_soft_edge(gauge):
    middles, widths = np.array([cone(gauge, without_outliers(REAL), seed) for seed in (2, 3)]).T
    assert np.abs(middles).max() < 2.5 and np.ptp(middles) > 1.5
    assert widths.min() > 3 and widths.max() < 6.5
    assert cone(gauge, IDEAL, 0) == approx((0, 0), abs=0.3)
