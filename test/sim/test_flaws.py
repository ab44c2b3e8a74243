"""The robot's imperfections, measured back from its sensors and the truth, against the bounds of the world `real`."""

import math
from contextlib import closing

import numpy as np
import pytest
from pytest import approx

from gripstack.core.config.description import load_rig
from gripstack.sim.default_scene import default_hardware
from gripstack.sim.flaws import Flaws
from gripstack.sim.hardware import Hardware
from gripstack.sim.mujoco.engine import MujocoEngine
from gripstack.sim.objects import Box, Cylinder
from gripstack.sim.scene import Desk, Scene
from gripstack.sim.world import IDEAL, REAL
from support.gauge import LEVER_HEIGHT, only
from support.robots import Simulated


def lost_motion(gauge):
    """In degrees. The lever's weight takes up the play one way, and then the other."""
    leads = []
    for angle in (0.3, -0.3):
        encoder = gauge.move("lever", angle, 0.6).positions["lever"]
        leads.append(gauge.lever_pose()[1] - encoder)
    return math.degrees(leads[0] - leads[1])


def test_a_link_is_of_the_wrong_length_and_has_play_that_its_encoder_does_not_see(gauge, engine):
    real = gauge(REAL, 0, engine)
    error, play = real.lever_pose()[0] - LEVER_HEIGHT, lost_motion(real)
    assert 0.001 < abs(error) < 0.002 and error == approx(real.flaws.link_errors["lever"], abs=1e-5)
    assert 0.75 < play < 1.5 and play == approx(math.degrees(real.flaws.backlash["lever"]), abs=0.03)


def test_the_ideal_robot_is_true_tight_and_rigid(gauge, engine):
    ideal = gauge(IDEAL, 0, engine)
    assert ideal.lever_pose()[0] == approx(LEVER_HEIGHT, abs=1e-6)
    assert lost_motion(ideal) == approx(0, abs=0.03)
    ideal.rig.limit_efforts({"ram": 30})
    assert ideal.move("ram", -0.005, 0.6).positions["ram"] == approx(0, abs=5e-4)


def test_each_seed_has_another_length_and_play(gauge):
    robots = [gauge(REAL, seed) for seed in range(6)]
    errors = np.array([robot.lever_pose()[0] - LEVER_HEIGHT for robot in robots])
    plays = np.array([lost_motion(robot) for robot in robots])
    assert -0.002 < errors.min() < 0 < errors.max() < 0.002
    assert plays.min() > 0.72 and plays.max() < 1.53 and np.ptp(plays) > 0.3


def test_a_sponge_is_a_spring_until_its_travel_ends(gauge, engine):
    """2 N for each mm, for 6 mm."""
    press = gauge(only("sponge"), 0, engine)
    for depth in (0.002, 0.005):
        press.move("ram", -depth, 0.4)
        assert press.pad_force() == approx(2000 * depth, rel=0.05)
    press.rig.limit_efforts({"ram": 20})
    assert -0.007 < press.move("ram", -0.012, 0.4).positions["ram"] < -0.0059
    assert press.pad_force() > 20


@pytest.mark.parametrize("mass", [0.03, 0.15, 0.5])
def test_an_object_between_two_sponges_comes_to_rest(make_tongs, mass):
    """It is knocked sideways, on a desk with no friction to calm it."""
    desk = Desk(height=0.015, edge=-0.2, thickness=0.01, friction=1e-4)
    can = Cylinder(0.04, 0.12, mass=mass, friction=0.8, x=0.1, y=0.0)
    tongs = make_tongs(sponge=True)
    engine = MujocoEngine(tongs, Scene(desk, {"can": can}), Flaws(REAL, tongs, 0))
    engine.data.actuator("left").ctrl = -0.8
    engine.advance(3000, lambda: None)
    assert len({contact.link for contact in engine.contacts()}) == 2
    velocity, speeds = engine.data.qvel[-6:], []
    velocity[1] = 0.01
    engine.advance(600, lambda: speeds.append(abs(velocity[1])))
    assert max(speeds[400:]) < 0.002


def test_a_sagging_supply_turns_a_motor_more_slowly(gauge):
    """A seed's motor is equally strong in each world. This one has no friction, and a free speed of 3 rad/s."""

    def speed(world, seed):
        robot, speeds = gauge(world, seed), []
        for _ in range(80):
            robot.rig.jog("turret", 0.2, robot.hardware.time, open_loop=True)
            robot.step()
            speeds.append(robot.loop.observe().velocities["turret"])
        return np.mean(speeds[50:])

    ideal, real = (np.array([speed(world, seed) for seed in range(5)]) for world in (IDEAL, REAL))
    sags = 1 - real / ideal
    assert ideal == approx(0.2 * 3, rel=0.05)
    assert sags.min() > -0.005 and 0.05 < sags.max() < 0.105 and np.ptp(sags) > 0.03


def test_wheels_roll_less_far_than_they_turn(request):
    rover = load_rig(request.config.rootpath / "examples/rover/rover.yaml")

    def slip(world, seed):
        robot = Simulated(rover, Hardware(rover, Scene(), seed, world=world))
        places = []
        for _ in range(2):  # the second stretch is at a steady speed
            for _ in range(80):
                robot.rig.drive(0.2, 0.0, robot.hardware.time)
                robot.step()
            places.append((robot.hardware.engine.data.body("base_link").xpos[0], robot.rig.wheels.odometry.x))
        true, counted = np.diff(places, axis=0)[0]
        return 1 - true / counted

    slips = np.array([slip(only("wheel_slip"), seed) for seed in range(4)])
    assert slips.min() > -0.003 and 0.02 < slips.max() < 0.043 and np.ptp(slips) > 0.01
    assert slip(IDEAL, 0) == approx(0, abs=0.003)


@pytest.mark.slow
def test_the_desk_is_higher_or_lower_than_the_robot_is_told(jinzu):
    def error(world, seed):
        with closing(default_hardware(jinzu, seed, world=world)) as hardware:
            above = np.array([hardware.scene.desk.edge + 0.8, 0.4, 1.0])
            return 1.0 - hardware.engine.nearest("base_link", above, np.array([[0, 0, -1.0]])) - 0.35

    errors = np.array([error(REAL, seed) for seed in range(5)])
    assert -0.01 < errors.min() < -0.003 and 0.003 < errors.max() < 0.01
    assert error(IDEAL, 0) == approx(0, abs=1e-6)


def reading_by_truth(press, depth, seconds=0.3):
    return press.move("ram", -depth, seconds).forces["pad"] / press.pad_force()


def with_force(**errors):
    """The world `ideal` with a sponge to press on, and these errors of its force sensors."""
    return only("sponge").model_copy(update={"force": IDEAL.force.model_copy(update=errors)})


@pytest.mark.parametrize(("world", "least", "most"), [(REAL, 0.08, 0.15), (IDEAL, 0.03, 0.06)])
def test_force_sensors_differ_in_gain(gauge, world, least, most):
    world = with_force(gain_error=world.force.gain_error)
    errors = np.array([reading_by_truth(gauge(world, seed), 0.002) - 1 for seed in range(10)])
    assert -most - 0.01 < errors.min() < -least and least < errors.max() < most + 0.01


@pytest.mark.parametrize(("world", "more"), [(REAL, 0.1), (IDEAL, 0)])
def test_a_force_reads_higher_on_the_way_down(gauge, world, more):
    press = gauge(with_force(hysteresis=world.force.hysteresis))
    press.move("ram", -0.001, 0.3)  # so that the next move is too slow to overshoot
    rising, _, falling = (reading_by_truth(press, depth, 1.0) for depth in (0.003, 0.005, 0.003))
    assert falling / rising - 1 == approx(more, abs=0.02)


@pytest.mark.parametrize(("world", "more"), [(REAL, 0.1), (IDEAL, 0)])
def test_a_steady_force_reads_ever_higher(gauge, world, more):
    steady, creeping = (gauge(with_force(creep=creep)) for creep in (0, world.force.creep))
    early, late = (
        reading_by_truth(creeping, 0.002, wait) / reading_by_truth(steady, 0.002, wait) for wait in (0.3, 10)
    )
    assert early - 1 < 0.3 * more + 0.01
    assert late - 1 == approx(more, abs=0.015)


def test_one_seed_repeats_and_another_differs(gauge):
    wall = {"wall": Box(0.2, 1, 2, mass=20, friction=1, x=0.6, y=0)}

    def record(seed):
        robot = gauge(REAL, seed, objects=wall)
        robot.move("lever", 0.3, 0.6)
        return [*robot.lever_pose(), *robot.pings(0.5)[0][:6]]

    first, huge = record(1), record(2**70)
    assert record(1) == first
    assert sum(one == other for one, other in zip(first, huge, strict=True)) <= 1
