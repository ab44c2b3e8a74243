"""`gripstack bag`: rosbag2 without the ROS tools."""

import typer

app = typer.Typer(help="Record, play, list and check rosbag2 bags.", no_args_is_help=True)
