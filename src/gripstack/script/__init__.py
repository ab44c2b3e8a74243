"""Scripts: one `Robot`, in a lock-step simulation or over ROS."""

from gripstack.script.opening import connect, running_rig, simulate
from gripstack.script.robot import Robot

__all__ = ["Robot", "connect", "running_rig", "simulate"]
