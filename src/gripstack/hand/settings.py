"""The strategy's settings. Each is also a ROS parameter of the node `hand_strategy`."""

from typing import Literal

from pydantic import Field

from gripstack.validation import Settings

Strategy = Literal["paper"]


class HandSettings(Settings):
    """What the hand is told. Nothing here describes the object."""

    strategy: Strategy = Field("paper", description="How to pick: `paper` is the published procedure.")
    stand_off_m: float = Field(0.030, ge=0.025, le=0.120, description="The range at which the hand stops and closes.")
    max_contact_ratio: float = Field(0.6, gt=0, le=1, description="Pinch only within this part of the finger's length.")
    friction: float = Field(0.5, ge=0, le=3, description="The friction that is assumed between pad and object.")
    desk_height_m: float = Field(0.35, ge=0, le=2, description="The desk's top, above the floor.")
    max_height_m: float = Field(0.28, ge=0.05, le=1, description="The tallest object that may be grasped.")
    pinch_force_n: float = Field(18.0, gt=0, le=100, description="Each finger's force in a pinch.")
    grasp_force_n: float = Field(10.0, gt=0, le=100, description="Each finger's force in a grasp, at its tip.")
    lift_m: float = Field(0.05, ge=0.01, le=0.2, description="How far the object is lifted.")
