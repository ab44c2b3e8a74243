"""Reads a bag for the console. It needs no ROS, and commands nothing."""
