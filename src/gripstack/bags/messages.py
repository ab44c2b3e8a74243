"""Standard ROS 2 messages to and from bytes, without ROS."""

import struct
from functools import cache
from typing import Any

from gripstack.bags.topic import Offer, Topic
from gripstack.errors import require

STATUS = "diagnostic_msgs/msg/DiagnosticArray"
JOINT_STATE = "sensor_msgs/msg/JointState"
ODOMETRY = "nav_msgs/msg/Odometry"
RANGE = "sensor_msgs/msg/Range"
STRING = "std_msgs/msg/String"


@cache
def _store() -> Any:
    types = require("rosbags.typesys", "demo")
    return types.get_typestore(types.Stores.ROS2_JAZZY)


def make(kind: str, *values: Any, **fields: Any) -> Any:
    """A message of the type `package/msg/Type`. Every field must be given."""
    return _store().types[kind](*values, **fields)


def describe(name: str, kind: str, latched: bool = False) -> Topic:
    """A topic of one of Jazzy's types."""
    definition, _ = _store().generate_msgdef(kind, ros_version=2)
    return Topic(name, kind, (Offer(latched=latched),), definition, _store().hash_rihs01(kind))


def encode(message: Any) -> bytes:
    """As CDR."""
    return bytes(_store().serialize_cdr(message, message.__msgtype__))


def decode(kind: str, data: bytes) -> Any:
    """The reverse of `encode`, or ValueError."""
    from rosbags.serde import SerdeError

    try:
        return _store().deserialize_cdr(data, kind)
    except (SerdeError, struct.error, ValueError, IndexError, AssertionError):
        raise ValueError(f"it is not a {kind} as Jazzy defines it") from None
