"""A world's `measured` values."""

import math
import statistics

import pytest

import gripstack
from gripstack import Flaws, InputError, World
from support.small_rigs import rover, turntable


def measuring(joint, **values):
    return World(measured={"joints": {joint: values}})


def test_every_seed_has_them_and_the_rest_is_drawn_as_without(jinzu):
    world = World(measured={"wheel_slip": 0.1, "joints": {"j1": {"backlash_deg": 3, "friction_nm": 2}}})
    j1 = next(axis for _, axis in jinzu.axes() if axis.joint == "j1")
    for seed in range(3):
        flaws, drawn = Flaws(world, jinzu, seed), Flaws(World(), jinzu, seed)
        assert (flaws.wheel_slip, flaws.mechanics(j1).friction) == (0.1, 2)
        assert flaws.backlash == drawn.backlash | {"j1": math.radians(3)}
    assert world.rougher(2).measured == world.measured and world in {world}


def test_a_wheel_has_its_free_speed_at_the_encoder_whatever_the_supply_and_the_slip(tmp_path):
    slow = {"free_speed_rad_s": 5.0, "stall_torque_nm": 0.8, "friction_nm": 0}
    joints = dict.fromkeys(["left_wheel", "right_wheel"], slow)
    world = World(supply_sag=0.5, measured={"wheel_slip": 0.3, "joints": joints})
    seen = []
    with gripstack.simulate(rover(tmp_path / "rig.yaml"), world=world, seed=3) as robot:
        robot.drive(0.3, seconds=1, until=seen.append)

    speed = statistics.mean(state.velocities["left_wheel"] for state in seen[50:100])
    duty = speed / 16 + statistics.mean(state.efforts["left_wheel"] for state in seen[50:100]) / 0.8  # by the rig file
    assert speed / duty == pytest.approx(5.0, rel=0.03)


def test_a_free_speed_alone_changes_the_stall_torque_as_a_supply_would(jinzu):
    j1 = next(axis for _, axis in jinzu.axes() if axis.joint == "j1")
    assert Flaws(measuring("j1", free_speed_rad_s=0.55), jinzu, 0).motor(j1).stall_torque_nm == pytest.approx(30)


def test_a_world_of_another_robot_is_refused(jinzu, tmp_path):
    with pytest.raises(InputError, match="it has measured 'pan', which jinzu does not drive"):
        Flaws(measuring("pan", friction_nm=1), jinzu, 0)
    with pytest.raises(InputError, match="measured a DC motor on pan, where rig has a stepper"):
        Flaws(measuring("pan", friction_nm=1), gripstack.load_rig(turntable(tmp_path / "rig.yaml", "stepper")), 0)
