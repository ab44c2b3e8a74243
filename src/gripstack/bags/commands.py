"""Which topics move a robot. A bag of ours stores them under other names, since any player may play it."""

from dataclasses import replace

from gripstack.bags.topic import Topic
from gripstack.core.config.calibration import CALIBRATION
from gripstack.core.registry import registry

STORED = "/recorded"  # an ending, since a robot in a namespace of that name would obey a beginning

# By type as well as by name, since a robot's topics may be remapped.
_TYPES = {
    "geometry_msgs/msg/Twist",
    "geometry_msgs/msg/TwistStamped",
    "trajectory_msgs/msg/JointTrajectory",
    "trajectory_msgs/msg/MultiDOFJointTrajectory",
    "control_msgs/msg/JointJog",
    "sensor_msgs/msg/Joy",
}
_RATES = ("Twist", "TwistStamped", "JointJog", "Joy")
_NAMES = {"joint_trajectory", "joint_effort_limits", "setpoint", "command", "commands", "goal_pose"}


def is_command(topic: Topic) -> bool:
    """Whether it is one of gripstack's command topics, or a common one of other stacks, in any namespace."""
    name = topic.name.removesuffix(STORED).rpartition("/")[2]
    return topic.type in _TYPES or name in _NAMES or name.startswith("cmd_")


def is_standing_order(topic: Topic) -> bool:
    """Whether it is a command that holds until the next, such as a set point. A speed times out."""
    return is_command(topic) and topic.type.rpartition("/")[2] not in _RATES


def _is_obeyed(topic: Topic) -> bool:
    """Whether it is a command, the calibration, or a reading that one of the plug-ins' behaviours follows."""
    readings = [name for plugin in registry().plugins for name in plugin.value.obeyed_topics]
    endings = tuple(f"/{name}" for name in (CALIBRATION, *readings))
    return is_command(topic) or topic.name.removesuffix(STORED).endswith(endings)


def as_stored(topic: Topic) -> Topic:
    """The topic as it goes into a bag: `/cmd_vel` becomes `/cmd_vel/recorded`."""
    return replace(topic, name=topic.name + STORED) if _is_obeyed(topic) else topic


def live_name(topic: Topic) -> str:
    """The name that a bag's topic had on the robot. Older bags, and those of other recorders, store that name."""
    return topic.name.removesuffix(STORED) if _is_obeyed(topic) else topic.name


def is_hidden(name: str) -> bool:
    """Whether ROS hides it, as it does the parts of a service or an action."""
    return "/_" in name
