"""Which topics move a robot. A replay holds these back."""

from gripstack.bags.topic import Topic

# By type as well as by name, since a robot's topics may be remapped.
_TYPES = {
    "geometry_msgs/msg/Twist",
    "geometry_msgs/msg/TwistStamped",
    "trajectory_msgs/msg/JointTrajectory",
    "trajectory_msgs/msg/MultiDOFJointTrajectory",
    "control_msgs/msg/JointJog",
    "sensor_msgs/msg/Joy",
}
_NAMES = {"joint_trajectory", "joint_effort_limits", "setpoint", "command", "commands", "goal_pose"}


def is_command(topic: Topic) -> bool:
    """Whether it is one of gripstack's command topics, or a common one of other stacks, in any namespace."""
    name = topic.name.rpartition("/")[2]
    return topic.type in _TYPES or name in _NAMES or name.startswith("cmd_")


def is_hidden(name: str) -> bool:
    """Whether it is a part of a service or an action."""
    return "/_" in name
