"""Sponge pads and backlash on robots that are unlike JINZU."""

import ctypes
from contextlib import closing

import pytest
import yaml

from gripstack.core.config.description import load_rig
from gripstack.sim.as_built import pads
from gripstack.sim.flaws import Flaws
from gripstack.sim.gazebo.surfaces import collision_masks
from gripstack.sim.hardware import open_engine
from gripstack.sim.scene import Scene
from gripstack.sim.world import IDEAL, REAL

CUBE = '<collision><geometry><box size="0.1 0.1 0.1"/></geometry></collision>'
MASS = '<inertial><mass value="{0}"/><inertia ixx="{1}" iyy="{1}" izz="{1}" ixy="0" ixz="0" iyz="0"/></inertial>'
# Each link overlaps its neighbour, and one has the name that a sponge would get.
URDF = """<robot name="stack"><link name="{root}">{cube}</link><link name="arm">{mass}{cube}</link>
  <link name="tip">{mass}{cube}</link><link name="arm_sponge"/><link name="thumb">{mass}{cube}</link>
  <joint name="drive" type="{kind}"><parent link="{root}"/><child link="arm"/><origin xyz="0 0 0.3"/>
    <axis xyz="0 0 1"/><limit lower="-1" upper="1" effort="5" velocity="2"/></joint>
  <joint name="follower" type="{kind}"><parent link="tip"/><child link="thumb"/><origin xyz="0 0.02 0"/>
    <axis xyz="0 0 1"/><limit lower="-1" upper="1" effort="5" velocity="2"/>
    <mimic joint="drive" multiplier="-0.5"/></joint>
  <joint name="mount" type="fixed"><parent link="arm"/><child link="tip"/>
    <origin xyz="0.08 0 0" rpy="0 1.5707963267948966 0"/></joint>
  <joint name="glue" type="fixed"><parent link="arm"/><child link="arm_sponge"/></joint></robot>"""


def stack(folder, root, kind, kg, sensor):
    mass = MASS.format(kg, kg * 1e-3) if kg else ""
    (folder / "stack.urdf").write_text(URDF.format(root=root, kind=kind, mass=mass, cube=CUBE))
    motor = {"counts_per_turn": 100_000, "stall_torque_nm": 10, "hold_torque_nm": 4, "free_speed_rad_s": 2}
    motor |= {"inertia_kg_m2": 0.2, "gains": {"kp": 60, "ki": 400, "kd": 0.8}}
    axis = {"joint": "drive", "motor": "gear", "pwm": 9, "direction": 8, "encoder": [2, 3]}
    if kind == "prismatic":
        axis["travel_mm_per_turn"] = 100
    boards = {
        "motors": {"kind": "motor", "id": 1, "axes": [axis]},
        "films": {"kind": "sensor", "id": 2, "forces": {sensor: {"type": "fsr406", "pin": "A0"}}},
    }
    rig = {"version": 1, "urdf": "stack.urdf", "motors": {"gear": motor}, "boards": boards}
    (folder / "stack.yaml").write_text(yaml.safe_dump(rig))
    return load_rig(folder / "stack.yaml")


def turned(rig, engine, world):
    """How far the motor turns in 0.3 s under 2 N·m, in rad."""
    lever = next(axis.lever for _, axis in rig.axes())
    with closing(open_engine(engine, rig, Scene(), Flaws(world, rig, 3))) as physics:
        position, torque = map(ctypes.c_double.from_address, physics.joint_memory("drive"))
        torque.value = 2 / lever
        physics.advance(300, lambda: None)
        return position.value / lever


@pytest.mark.parametrize(
    ("root", "kind", "kg", "sensor"),
    [
        ("world", "revolute", 0.3, "arm"),
        ("world", "revolute", 0.3, "world"),
        ("stand", "revolute", 0.3, "stand"),
        ("stand", "revolute", None, "tip"),  # MuJoCo weighs its links by their shapes
        ("stand", "revolute", 1e-4, "tip"),
        ("stand", "prismatic", 0.3, "tip"),
    ],
)
def test_a_padded_robot_moves_as_freely_as_a_rigid_one(tmp_path, root, kind, kg, sensor):
    rig = stack(tmp_path, root, kind, kg, sensor)
    assert len(pads(rig, Flaws(REAL, rig, 3))) == 1
    assert turned(rig, "mujoco", REAL) == pytest.approx(turned(rig, "mujoco", IDEAL), rel=0.01)


def test_a_drive_with_a_mimic_and_a_pad_follows_the_dc_motors_step_response(tmp_path, engine):
    """Its damping is 5 N·m·s, and its inertia of 0.2 kg·m² makes it lag by 0.04 s."""
    rig = stack(tmp_path, "stand", "revolute", 0.01, "tip")
    assert turned(rig, engine, REAL) == pytest.approx(2 / 5 * (0.3 - 0.04), rel=0.01)


def test_in_gazebo_a_pad_collides_with_all_but_its_links_neighbours(jinzu):
    masks = collision_masks(jinzu.model, pads(jinzu, Flaws(REAL, jinzu, 0)))
    apart = {frozenset((one, other)) for one in masks for other in masks if not masks[one] & masks[other]}
    assert apart == {frozenset((f"{side}_u_link_sponge", f"{side}_f_link_sponge")) for side in ("left", "right")}
