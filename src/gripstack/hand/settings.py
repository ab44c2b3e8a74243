"""The strategy's settings. Each is also a ROS parameter of the node `hand_strategy`."""

from typing import Literal

from pydantic import Field

from gripstack.core.validation import Settings

Strategy = Literal["adaptive", "paper"]


class HandSettings(Settings):
    """The hand's parameters. None of them describes the object: the hand measures that."""

    strategy: Strategy = Field(
        default="adaptive", description="How to pick: `adaptive`, or `paper`, the published procedure."
    )
    stand_off_m: float = Field(
        default=0.030, ge=0.025, le=0.120, description="The range at which the hand first closes."
    )
    max_contact_ratio: float = Field(
        default=0.6, gt=0, le=1, description="Pinch only within this part of the finger's length."
    )
    friction: float = Field(default=0.5, ge=0, le=3, description="The friction that is assumed between pad and object.")
    table_height_m: float = Field(
        default=0.35, ge=0, le=2, description="The top of the desk, above the floor, to within 50 mm."
    )
    max_height_m: float = Field(default=0.28, ge=0.05, le=1, description="The tallest object that may be grasped.")
    pinch_force_n: float = Field(
        default=25.0, ge=6, le=100, description="`paper`: the most that a finger presses with in a pinch."
    )
    grasp_force_n: float = Field(
        default=10.0, ge=6, le=100, description="`paper`: the most that a finger presses with in a grasp."
    )
    lift_m: float = Field(default=0.05, ge=0.01, le=0.2, description="How far the object is lifted.")
    max_force_n: float = Field(
        default=30.0, ge=6, le=100, description="`adaptive`: the most that a finger may squeeze with."
    )
    max_attempts: int = Field(
        default=6, ge=1, le=20, description="`adaptive`: how often it may squeeze and try to lift."
    )
    search_deg: float = Field(
        default=10.0, ge=0, le=90, description="`adaptive`: how far it turns each way to find an object."
    )
    bearing_deg: float = Field(
        default=0.0, ge=-180, le=180, description="`adaptive`: where to look, to the left of the way the base faces."
    )
    place_x_m: float | None = Field(default=None, ge=-100, le=100, description="Where `place` puts it: x in `odom`.")
    place_y_m: float | None = Field(default=None, ge=-100, le=100, description="Where `place` puts it: y in `odom`.")
    wait_s: float = Field(default=20.0, ge=2, le=600, description="How long the palm waits to be loaded or unloaded.")
    carry_m: float = Field(default=0.3, ge=0, le=2, description="How far the palm carries its load, backwards.")
    rake_m: float = Field(default=0.05, ge=0.02, le=0.1, description="How far a book is drawn out of its row.")
