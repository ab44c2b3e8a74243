"""Starts the puppet and its follower. `ros2 launch gripstack puppet.launch.py --show-args` lists the arguments."""

from gripstack.launch import rig_launch

generate_launch_description = rig_launch(
    "puppet",
    follower_urdf=("", "Another follower's URDF, for puppet_mirror. Empty: the rig's own arm."),
    joint_map=("", "Its joint map file. Empty: joints of equal names are paired."),
    trajectory_topic=("", "Where its controller takes trajectories. Empty: joint_trajectory."),
)
