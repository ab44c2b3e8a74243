"""Starts the vacuum pin hand. `ros2 launch gripstack vacuum.launch.py --show-args` lists the arguments."""

from gripstack.launch import rig_launch

generate_launch_description = rig_launch("vacuum")
