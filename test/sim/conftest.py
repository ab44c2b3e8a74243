import math
from contextlib import ExitStack, closing

import pytest
import yaml

from gripstack.core.config.description import load_rig
from gripstack.errors import GripstackError
from gripstack.sim.gazebo.install import prefixes
from support.gauge import Gauge, gauge_rig
from support.tools import lacking

MASS = """<inertial><origin xyz="{x} 0 0"/><mass value="0.3"/>
  <inertia ixx="2e-4" iyy="1e-3" izz="1e-3" ixy="0" ixz="0" iyz="0"/></inertial>"""
JAW = """<link name="{side}_jaw">{mass}
    <collision><origin xyz="0.1 {back} 0"/><geometry><box size="0.2 0.01 0.08"/></geometry></collision></link>
  <joint name="{side}" type="revolute"><parent link="{root}"/><child link="{side}_jaw"/>
    <origin xyz="0 {y} 0.06"/><axis xyz="0 0 1"/><limit lower="-1" upper="1" effort="5" velocity="2"/>{mimic}</joint>"""
FILM = """<link name="{side}_film"/><joint name="{side}_glue" type="fixed"><parent link="{side}_jaw"/>
  <child link="{side}_film"/><origin xyz="0.1 0 0" rpy="{roll} 0 0"/></joint>"""


@pytest.fixture(scope="session")
def has_gazebo():
    try:
        prefixes()
    except GripstackError as error:
        lacking(str(error))


@pytest.fixture(params=["mujoco", pytest.param("gazebo", marks=pytest.mark.slow)])
def engine(request):
    """Each engine's name in turn."""
    if request.param == "gazebo":
        request.getfixturevalue("has_gazebo")
    return request.param


@pytest.fixture(scope="session")
def rig_of_gauges(tmp_path_factory):
    return gauge_rig(tmp_path_factory.mktemp("gauge"))


@pytest.fixture
def gauge(rig_of_gauges):
    """Makes a `Gauge`, and closes it after the test."""
    with ExitStack() as stack:

        def make(*arguments, **options):
            made = Gauge(rig_of_gauges, *arguments, **options)
            stack.enter_context(closing(made.hardware))
            return made

        yield make


@pytest.fixture
def make_tongs(tmp_path):
    """Two upright jaws on a fixed base, open by 25° each. Their faces pass through their hinges, 40 mm apart."""

    def make(root="stand", extra="", sensors=True, sponge=False):
        mass, mimic = MASS.format(x=0.1), '<mimic joint="left" multiplier="-1"/>'
        left = JAW.format(side="left", mass=mass, back=0.005, y=0.02, root=root, mimic="")
        right = JAW.format(side="right", mass=mass, back=-0.005, y=-0.02, root=root, mimic=mimic)
        if sponge:
            extra += FILM.format(side="left", roll=math.pi / 2) + FILM.format(side="right", roll=-math.pi / 2)
        (tmp_path / "tongs.urdf").write_text(f'<robot name="tongs"><link name="{root}"/>{left}{right}{extra}</robot>')
        motor = {"counts_per_turn": 100_000, "stall_torque_nm": 10, "hold_torque_nm": 4, "free_speed_rad_s": 2}
        motor |= {"inertia_kg_m2": 0.2, "friction_nm": 0.1, "gains": {"kp": 60, "ki": 400, "kd": 0.8}}
        axis = {"joint": "left", "motor": "gear", "pwm": 9, "direction": 8, "encoder": [2, 3], "home_deg": 25}
        boards = {"motors": {"kind": "motor", "id": 1, "axes": [axis]}}
        if sensors:
            boards["pads"] = {"kind": "sensor", "id": 2, "switches": {"left_jaw": {"pin": 4}, "right_jaw": {"pin": 5}}}
        if sponge:
            films = {"left_film": {"type": "fsr406", "pin": "A0"}, "right_film": {"type": "fsr406", "pin": "A1"}}
            boards["pads"]["forces"] = films
        rig = {"version": 1, "urdf": "tongs.urdf", "motors": {"gear": motor}, "boards": boards}
        (tmp_path / "tongs.yaml").write_text(yaml.safe_dump(rig))
        return load_rig(tmp_path / "tongs.yaml")

    return make
