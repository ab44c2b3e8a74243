"""Standard ROS 2 messages to and from bytes, without ROS."""

import struct
from array import array
from functools import cache
from typing import Any

import numpy as np

from gripstack.bags.topic import Offer, Topic
from gripstack.core.boards.channels import Message
from gripstack.errors import GripstackError, require

RANGE = "sensor_msgs/msg/Range"


@cache
def standard_types() -> Any:
    """rosbags' store of Jazzy's types."""
    types = require("rosbags.typesys", "demo")
    return types.get_typestore(types.Stores.ROS2_JAZZY)


def make(kind: str, **fields: object) -> Message:
    """A channel's `Make`, for bags: a message of the type `package/msg/Type`."""
    if kind not in standard_types().fielddefs:
        raise GripstackError(f"a bag cannot be written with the type {kind}, which is no standard message of Jazzy")
    for name, value in fields.items():
        if isinstance(value, array):
            fields[name] = np.array(value)
        elif isinstance(value, bytes):
            (fields[name],) = value
    _, members = standard_types().fielddefs[kind]
    blanks = {name: _blank(*member) for name, member in members if name not in fields}
    return standard_types().types[kind](**fields, **blanks)


def _blank(node: Any, detail: Any) -> object:
    """The zero or empty value of a field, as rosbags describes one."""
    if node.name == "NAME":
        return make(detail)
    if node.name == "BASE":
        primitive = detail[0]
        return {"string": "", "bool": False, "float32": 0.0, "float64": 0.0}.get(primitive, 0)
    (inner_node, inner_detail), size = detail
    length = size if node.name == "ARRAY" else 0
    if inner_node.name == "BASE" and inner_detail[0] != "string":
        return np.zeros(length, {"byte": "uint8", "char": "uint8"}.get(inner_detail[0], inner_detail[0]))
    return [_blank(inner_node, inner_detail) for _ in range(length)]


def describe(name: str, kind: str, latched: bool = False) -> Topic:
    """A topic of one of Jazzy's types."""
    definition, _ = standard_types().generate_msgdef(kind, ros_version=2)
    return Topic(name, kind, (Offer(latched=latched),), definition, standard_types().hash_rihs01(kind))


def encode(message: Message) -> bytes:
    """As CDR."""
    return bytes(standard_types().serialize_cdr(message, message.__msgtype__))


def decode(kind: str, data: bytes) -> Message:
    """The reverse of `encode`, or ValueError."""
    from rosbags.serde import SerdeError

    try:
        return standard_types().deserialize_cdr(data, kind)
    except (SerdeError, struct.error, ValueError, IndexError, AssertionError):
        raise ValueError(f"it is not a {kind} as Jazzy defines it") from None


def decode_any_release(kind: str, data: bytes) -> Message:
    """As `decode`, but it also takes Humble's Range, which lacks the last field, `variance`."""
    try:
        return decode(kind, data)
    except ValueError:
        if kind != RANGE:
            raise
        return decode(kind, data + bytes(4))
