"""Starts the terrain gripper. `ros2 launch gripstack terrain.launch.py --show-args` lists the arguments."""

from gripstack.launch import rig_launch

generate_launch_description = rig_launch("terrain")
