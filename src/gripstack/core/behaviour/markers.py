"""Reads a behaviour's markers as the shapes that it drew. It needs no ROS."""

import math

import numpy as np

from gripstack.core.behaviour.shapes import Shape
from gripstack.core.boards.channels import Message
from gripstack.core.model.robot_model import Array

MARKERS = "visualization_msgs/msg/MarkerArray"
DRAWING_PERIOD = 0.1  # s
LIFETIME = 2  # s; the drawing of a node that has gone fades, and is not taken for the truth
ADD, DELETE = 0, 2  # a Marker's `action`s
ARROW, SPHERE, CYLINDER, TEXT, TRIANGLES = 0, 2, 3, 9, 11  # and its `type`s


def markers_topic(group: str) -> str:
    """Where a behaviour's node draws."""
    return f"{group}/markers"


def read_shapes(message: Message, prefix: str = "") -> list[Shape]:
    """One whole drawing, with `prefix` taken off its frames. Markers of a kind that no shape makes are left out."""
    shapes = (_shape(marker, prefix) for marker in message.markers if marker.action == ADD)
    return [shape for shape in shapes if shape]


def _shape(marker: Message, prefix: str) -> Shape | None:
    tint, place, scale = marker.color, _point(marker.pose.position), marker.scale
    label = marker.ns, marker.id, marker.header.frame_id.removeprefix(prefix), (tint.r, tint.g, tint.b, tint.a)
    if marker.type == SPHERE:
        return Shape("sphere", *label, scale.x, place)
    if marker.type == TEXT:
        return Shape("text", *label, scale.z, place, text=marker.text)
    if marker.type == ARROW and len(marker.points) == 2:
        return Shape("arrow", *label, scale.x, _point(marker.points[0]), _point(marker.points[1]))
    if marker.type == CYLINDER:
        half = _z_axis(marker.pose.orientation) * scale.z / 2
        return Shape("cylinder", *label, scale.x, place - half, place + half)
    if marker.type == TRIANGLES and len(marker.points) > 1:
        rim = marker.points[1]
        end = place + _z_axis(marker.pose.orientation) * rim.z
        return Shape("cone", *label, 2 * math.hypot(rim.x, rim.y), place, end)
    return None


def _point(point: Message) -> Array:
    return np.array([point.x, point.y, point.z])


def _z_axis(turn: Message) -> Array:
    x, y, z, w = turn.x, turn.y, turn.z, turn.w
    return np.array([2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)])
