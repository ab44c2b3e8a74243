"""Kinematics from a URDF."""

import pytest
from scipy.spatial.transform import Rotation

from gripstack.robot.model import RobotModel

ARM = """<robot name="arm"><link name="base"/><link name="arm"/><link name="tip"/>
<joint name="turn" type="continuous"><parent link="base"/><child link="arm"/>
  <origin xyz="1 2 3" rpy="0.3 -1.1 2.0"/><axis xyz="0 3 4"/></joint>
<joint name="slide" type="prismatic"><parent link="arm"/><child link="tip"/><axis xyz="1 0 0"/>
  <limit lower="0" upper="1" effort="1" velocity="1"/><mimic joint="turn" multiplier="0.5" offset="0.1"/></joint>
</robot>"""


def test_a_pose_follows_rpy_a_slanted_axis_and_a_mimic():
    pose = RobotModel(ARM).chain("tip").pose({"turn": 0.7})
    turned = Rotation.from_euler("xyz", (0.3, -1.1, 2.0)) * Rotation.from_rotvec((0, 0.6 * 0.7, 0.8 * 0.7))
    assert pose[:3, :3] == pytest.approx(turned.as_matrix())
    assert pose[:3, 3] == pytest.approx(turned.apply((0.45, 0, 0)) + (1, 2, 3))  # noqa: RUF005
