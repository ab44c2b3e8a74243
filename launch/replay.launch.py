"""Shows a recording in RViz: `ros2 launch gripstack replay.launch.py bag:=DIR`."""

from gripstack.launch import replay_launch

generate_launch_description = replay_launch()
