"""Shapes and odometry as RViz reads them."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gripstack.core.behaviour import topics
from gripstack.core.behaviour.shapes import Shape
from gripstack.core.control.wheels import Odometry

pytestmark = pytest.mark.usefixtures("has_ros")
START, END = np.array([1, 2, 3]), np.array([1.3, 1.6, 3])


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def drawn(kind):
    from gripstack.ros.markers import marker

    message = marker(Shape(kind, "group", 3, "hand", (1, 0, 0, 1), 0.2, START, END), "left/")
    turn = Rotation.from_quat([*xyz(message.pose.orientation), message.pose.orientation.w])
    return message, lambda point: xyz(message.pose.position) + turn.apply(point)


def test_a_cylinder_is_centred_and_lies_along_its_z_axis():
    message, place = drawn("cylinder")

    assert (message.header.frame_id, message.ns, message.id) == ("left/hand", "group", 3)
    assert xyz(message.scale) == pytest.approx([0.2, 0.2, 0.5])
    assert place([0, 0, -0.25]) == pytest.approx(START)
    assert place([0, 0, 0.25]) == pytest.approx(END)


def test_a_cone_opens_from_its_start_to_a_rim_round_its_end():
    message, place = drawn("cone")
    triangles = np.array([place(xyz(point)) for point in message.points]).reshape(-1, 3, 3)

    assert np.allclose(triangles[:, 0], START)
    assert np.allclose(np.linalg.norm(triangles[:, 1:] - END, axis=2), 0.1)
    assert np.allclose((triangles[:, 1:] - END) @ (END - START), 0)


def test_a_text_says_how_wide_its_spaces_are():
    message, _ = drawn("text")

    assert 0 < message.scale.x < message.scale.z == 0.2


@pytest.mark.parametrize("kind", ["sphere", "text", "arrow", "cylinder", "cone"])
def test_a_shape_is_read_as_it_was_drawn(kind):
    from rclpy.serialization import deserialize_message, serialize_message

    from gripstack.ros import convert
    from gripstack.ros.markers import markers

    end = None if kind in ("sphere", "text") else np.array([1.3, 1.6, 2.5])
    shape = Shape(kind, "group", 3, "hand", (1, 0.5, 0, 0.25), 0.2, START, end, "<b>" if kind == "text" else "")
    channel = markers("hand/markers", "left/")
    channel.write(convert.make, None, [replace(shape, number=4)])  # the next drawing deletes it
    message = channel.write(convert.make, None, [shape])

    (read,) = channel.read(deserialize_message(serialize_message(message), type(message)))

    assert replace(read, width=0.2, start=None, end=None) == replace(shape, start=None, end=None)
    assert (read.width, *read.start) == pytest.approx((0.2, *START))
    assert read.end is None if end is None else read.end == pytest.approx(end)


def test_the_transform_on_tf_is_the_pose_on_odom():

    from gripstack.ros import convert, odom_tf

    header = convert.make("std_msgs/msg/Header", stamp=convert.stamp(2.5), frame_id="odom")
    odometry = topics.odometry("base_link").write(convert.make, header, Odometry(1, -2, math.pi / 3))
    moved = odom_tf.transform(odometry)

    assert (moved.header.frame_id, moved.child_frame_id, topics.seconds(moved.header.stamp)) == (
        "odom",
        "base_link",
        2.5,
    )
    assert xyz(moved.transform.translation) == pytest.approx([1, -2, 0])
    assert (moved.transform.rotation.z, moved.transform.rotation.w) == pytest.approx((0.5, math.sqrt(3) / 2))
