"""What a bridge was told of its DC motors.

A bag has it, so that its efforts can be turned back into duties after the rig file has changed.
"""

from typing import Literal

from pydantic import PositiveFloat

from gripstack.core.config.description import Description
from gripstack.core.config.motor_spec import Motor
from gripstack.core.validation import Settings


class MotorSetup(Settings):
    """One joint's, as in the rig file. `coasts` is whether its driver does so between pulses."""

    motor: Motor
    travel_mm_per_turn: PositiveFloat | None
    coasts: bool


class MotorSetups(Settings):
    """Those of a robot, by joint."""

    version: Literal[1] = 1
    joints: dict[str, MotorSetup]


def motor_setups(rig: Description) -> MotorSetups:
    """Those of a rig file."""
    joints = {
        axis.joint: MotorSetup(
            motor=rig.file.motors[axis.motor], travel_mm_per_turn=axis.travel_mm_per_turn, coasts=axis.hookup.coasts
        )
        for _, axis in rig.axes()
    }
    return MotorSetups(joints=joints)
