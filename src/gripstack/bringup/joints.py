"""Finds joints in a rig, and says in words which way they turn."""

import math
from collections.abc import Iterable

import numpy as np

from gripstack.errors import InputError
from gripstack.robot.description import Description
from gripstack.validation import hint

_SIDES = ("the front", "the robot's left", "above")


def boards_of(rig: Description, joints: Iterable[str]) -> Description:
    """The part of the rig that drives these joints. The other boards need not be plugged in."""
    boards = {axis.joint: board for board, axis in rig.axes()}
    for joint in joints:
        if joint not in boards:
            raise InputError(f"{rig.name} drives no joint {joint!r}; {hint(joint, list(boards))}")
    return rig.only(dict.fromkeys(boards[joint] for joint in joints))


def home_pose(rig: Description) -> dict[str, float]:
    """Each driven joint's home position in rad."""
    return {axis.joint: math.radians(axis.home_deg) for _, axis in rig.axes()}


def positive_sense(rig: Description, joint: str) -> str:
    """How a joint's positive direction looks, with the robot in its home pose."""
    moving = rig.model.joints[joint]
    axis = rig.model.chain(moving.child).pose(home_pose(rig))[:3, :3] @ moving.axis
    nearest = int(np.argmax(np.abs(axis)))
    sense = "anticlockwise" if axis[nearest] > 0 else "clockwise"
    return f"{sense}, seen from {_SIDES[nearest]}"
