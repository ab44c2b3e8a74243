"""Starts JINZU. `ros2 launch gripstack jinzu.launch.py --show-args` lists the arguments."""

from gripstack.launch import rig_launch

generate_launch_description = rig_launch("jinzu")
