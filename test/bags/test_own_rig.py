"""A bag's rig is told from its URDF and its topics."""

from pathlib import Path

import pytest

from gripstack.bags.own_rig import recorded_robot, rig_of
from gripstack.bags.reader import Bag
from gripstack.core.config.description import load_rig
from gripstack.core.model.robot_model import RobotModel
from gripstack.resources import URDF

STORED = Path(__file__).parents[1] / "stored/v1/bags"


@pytest.mark.parametrize(("name", "topic"), [("vacuum", "vacuum"), ("vacuum_arm", "vacuum"), ("terrain", "terrain")])
def test_rigs_that_share_a_gripper_or_a_stage_are_told_apart(name, topic):
    assert rig_of(load_rig(name).model.xml, ["joint_states", "rig/status", f"{topic}/status"]).name == name


@pytest.mark.parametrize(("bag", "name"), [("pick", "jinzu"), ("no_supply", "vacuum")])
def test_a_bag_of_the_first_release_is_known(bag, name):
    with Bag(STORED / bag) as opened:
        assert recorded_robot(opened).rig().name == name


def test_a_hand_with_fewer_pins_is_still_that_rig():
    assert rig_of(RobotModel.load(URDF / "vacuum_8.urdf.xacro").xml, []).name == "vacuum"


@pytest.mark.parametrize(
    "urdf",
    ['<robot name="vacuum"><link name="a"/></robot>', "<robot", "<html/>"],
    ids=["a namesake", "torn", "no URDF"],
)
def test_another_robot_is_none_of_them_whatever_its_topics(urdf):
    assert rig_of(urdf, ["vacuum/status"]) is None


def test_without_a_urdf_the_boards_decide():
    assert rig_of("", ["vacuum/status", "motor_waist/status"]).name == "vacuum_arm"
