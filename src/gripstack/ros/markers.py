"""A behaviour's shapes as markers for RViz."""

import math
from collections.abc import Iterable
from functools import partial

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Quaternion, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from gripstack.core.behaviour.markers import (
    ARROW,
    CYLINDER,
    DELETE,
    LIFETIME,
    MARKERS,
    SPHERE,
    TEXT,
    TRIANGLES,
    read_shapes,
)
from gripstack.core.behaviour.shapes import Shape
from gripstack.core.boards.channels import Channel, Make, Message
from gripstack.core.model.robot_model import Array

CONE_FACETS = 16


def markers(topic: str, prefix: str) -> Channel[Iterable[Shape]]:
    """Each drawing also deletes what the one before had and it lacks. `prefix` begins the frames' names."""
    shown: set[tuple[str, int]] = set()

    def write(make: Make, header: Message, shapes: Iterable[Shape]) -> MarkerArray:
        nonlocal shown
        drawn = [marker(shape, prefix) for shape in shapes]
        before, shown = shown, {(each.ns, each.id) for each in drawn}
        gone = [Marker(ns=group, id=number, action=DELETE) for group, number in sorted(before - shown)]
        return MarkerArray(markers=drawn + gone)

    return Channel(topic, MARKERS, write, partial(read_shapes, prefix=prefix))


def marker(shape: Shape, prefix: str = "") -> Marker:
    """It has no stamp, so RViz uses its frame's latest pose, whatever this computer's clock says."""
    red, green, blue, opacity = map(float, shape.colour)
    message = Marker(ns=shape.group, id=shape.number, frame_locked=True, lifetime=Duration(sec=LIFETIME))
    message.header.frame_id, message.color = prefix + shape.frame, ColorRGBA(r=red, g=green, b=blue, a=opacity)
    width = float(shape.width)
    end = shape.start if shape.end is None else shape.end
    length = float(np.linalg.norm(end - shape.start))
    if shape.kind == "sphere":
        message.type, message.pose.position = SPHERE, _point(shape.start)
        message.scale = Vector3(x=width, y=width, z=width)
    elif shape.kind == "text":
        message.type, message.pose.position = TEXT, _point(shape.start)
        # x is twice the width of a space. Left at zero, RViz takes that of letters a metre high.
        message.scale, message.text = Vector3(x=width / 2, z=width), shape.text
    elif shape.kind == "arrow":
        message.type, message.points = ARROW, [_point(shape.start), _point(end)]
        message.scale = Vector3(x=width, y=2 * width, z=min(2 * width, length / 2))
    elif shape.kind == "cylinder":
        message.type, message.scale = CYLINDER, Vector3(x=width, y=width, z=length)
        message.pose.position, message.pose.orientation = _point((shape.start + end) / 2), _along(end - shape.start)
    else:
        message.type, message.scale = TRIANGLES, Vector3(x=1.0, y=1.0, z=1.0)
        message.pose.position, message.pose.orientation = _point(shape.start), _along(end - shape.start)
        turns = np.linspace(0, math.tau, CONE_FACETS + 1)
        rim = [Point(x=width / 2 * math.cos(turn), y=width / 2 * math.sin(turn), z=length) for turn in turns]
        message.points = [corner for n in range(CONE_FACETS) for corner in (Point(), rim[n + 1], rim[n])]
    return message


def _point(at: Array) -> Point:
    x, y, z = map(float, at)
    return Point(x=x, y=y, z=z)


def _along(axis: Array) -> Quaternion:
    """A turn that takes z to this axis: a tilt about y, and then a heading about z."""
    tilt, heading = math.atan2(math.hypot(axis[0], axis[1]), axis[2]), math.atan2(axis[1], axis[0])
    across, along = math.sin(tilt / 2), math.cos(tilt / 2)
    sine, cosine = math.sin(heading / 2), math.cos(heading / 2)
    return Quaternion(x=-sine * across, y=cosine * across, z=sine * along, w=cosine * along)
