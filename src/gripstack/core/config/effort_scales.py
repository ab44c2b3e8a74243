"""The constants by which a bridge turns its DC motors' duties into efforts.

A bag has them, so that its efforts can be turned back into duties after the rig file has changed.
"""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from gripstack.core.config.description import Description
from gripstack.core.validation import Settings


class EffortScale(Settings):
    """One motor's, as in the rig file. `coasts` is whether its driver does so between pulses."""

    counts_per_turn: PositiveInt
    stall_torque_nm: PositiveFloat
    free_speed_rad_s: PositiveFloat
    coasts: bool


class EffortScales(Settings):
    """Those of a robot, by joint."""

    version: Literal[1] = 1
    joints: dict[str, EffortScale]


def effort_scales(rig: Description) -> EffortScales:
    """What a rig's bridge uses."""
    joints = {}
    for _, axis in rig.axes():
        constants = rig.file.motors[axis.motor].model_dump(include=set(EffortScale.model_fields))
        joints[axis.joint] = EffortScale(**constants, coasts=axis.hookup.coasts)
    return EffortScales(joints=joints)
