"""The force limits, against objects that do not move, by MuJoCo's contact forces."""

import math

import numpy as np
import pytest

from gripstack.sim.world import IDEAL, REAL
from support.picking import Picking, cylinder
from support.robots import make_late

DEAD_BAND = {"a201": 2.7}  # N; what the A201's manual allows


def heavy(name="bottle-a", **changes):
    return cylinder(name, mass_g=8000, distance_mm=60, **changes)


def watch_forces(robot):
    """The list gets each step's greatest force, as a share of its limit."""
    shares = []

    def note():
        shares.append(max((force / robot.limit(link) for link, force in robot.pad_forces().items()), default=0))

    robot.on_step = note
    return shares


@pytest.mark.slow
@pytest.mark.parametrize(
    ("strategy", "target", "world"),
    [
        ("adaptive", heavy(), REAL),
        ("adaptive", heavy(), IDEAL),  # rigid pads strike harder, and chatter
        ("paper", heavy(), IDEAL),
        ("paper", heavy("bucket", friction=0.8), REAL),
    ],
    ids=["adaptive", "adaptive without sponge", "paper's pinch", "paper's grasp"],
)
def test_eight_kilograms_are_not_claimed_and_the_limit_holds(jinzu, strategy, target, world):
    robot = Picking(jinzu, target, strategy=strategy, max_attempts=3, world=world)
    shares = watch_forces(robot)
    assert robot.pick().stage == "failed"
    assert "slipped" in robot.hand.status.reason
    assert not any(report.values["claimed"] for report in robot.reports)
    assert 0.25 < max(shares if world is REAL else np.convolve(shares, [1 / 3] * 3)) < 1  # a rigid blow: over 30 ms


@pytest.mark.slow
def test_the_cap_holds_the_limit_with_sensors_that_read_too_little_and_a_late_host(jinzu):
    robot = Picking(jinzu, cylinder(distance_mm=60, mass_g=300), strategy="adaptive", max_force_n=20)
    make_late(robot.loop, 8)
    touch = robot.rig.touch
    robot.rig.touch = lambda: ({name: min(force, 0.8) for name, force in touch()[0].items()}, touch()[1])
    shares = watch_forces(robot)
    assert robot.pick().stage == "holding"
    assert 0.5 < max(shares) < 1


@pytest.mark.slow
def test_the_squeeze_rises_until_sensors_with_a_dead_band_can_measure_it(jinzu):
    robot = Picking(jinzu, cylinder(distance_mm=60), strategy="adaptive")
    robot.break_sensors(DEAD_BAND)
    status = robot.pick()
    assert status.stage == "holding", status.reason
    too_much = (1 + REAL.force.gain_error) * (1 + REAL.force.hysteresis) * (1 + REAL.force.creep)
    assert 2.7 < status.values["force_n"] < too_much * max(robot.pad_forces().values())


@pytest.mark.slow
def test_a_squeeze_that_cannot_be_measured_says_so_and_lets_the_object_be(jinzu):
    robot = Picking(jinzu, cylinder(distance_mm=60), strategy="adaptive")
    robot.break_sensors({"a201": math.inf})
    shares = watch_forces(robot)
    status = robot.pick()
    assert status.stage == "failed" and "cannot be measured" in status.reason
    assert max(shares) < 1 and not robot.pad_forces()
    assert robot.clearance() == pytest.approx((0, 1), abs=0.001)
