"""The pin-array terrain gripper: heights, shape, grip and mapping."""
