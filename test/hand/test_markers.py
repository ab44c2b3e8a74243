"""The hand's drawing, against the simulator's truth."""

import math

import numpy as np
import pytest

from gripstack.core.model.robot_model import transform
from gripstack.hand.markers import ARROW_SCALE, DOT_WIDTH, HandSketch
from gripstack.sim.world import IDEAL
from support.picking import Picking, cylinder
from support.rviz_view import PLAIN, Camera, Solids, background, difference, read_config


class Drawn(Picking):
    def __init__(self, rig, target):
        super().__init__(rig, target, world=IDEAL)
        self.sketch = HandSketch(self.hand.body)
        self.on_step = self._update

    def _update(self):
        if self.hardware.milliseconds % 100 == 0:
            self.sketch.update(self.hand.status, self.hand.seen, self.settings)

    def group(self, name):
        self.wait(0.1)
        return [shape for shape in self.sketch.shapes(self.hand.status, self.hand.seen) if shape.group == name]

    def in_world(self, shape, point):
        """Through the true pose of the link that the shape's frame is on. `odom` starts at the world's origin."""
        if shape.frame == "odom":
            return point
        link, pose = self.hardware.rig.model.mount(shape.frame)
        body = self.hardware.engine.data.body(link)
        return body.xpos + body.xmat.reshape(3, 3) @ (pose @ (*point, 1))[:3]

    def bottom_error(self):
        (drawn,) = self.group("object")
        bottom = self.item.xpos
        return np.linalg.norm(self.in_world(drawn, drawn.start) - bottom)


def assert_rviz_shows_the_pinch(run, jinzu):
    """The near finger's contact lies on its far face, so only its cone can be seen."""
    config, seen = read_config("jinzu"), run.hand.seen
    base = transform((seen.odometry.x, seen.odometry.y, 0), (0, 0, seen.odometry.yaw))
    robot, camera = Solids(jinzu.model, seen.positions, base), Camera(config)
    from_the_side = Camera(config, Yaw=5.2, Pitch=0.5)
    mouths = [run.in_world(cone, cone.end) for cone in run.group("friction_cones")]
    contacts = [run.in_world(dot, dot.start) for dot in run.group("contacts")]
    (bottle,), (label,) = run.group("object"), run.group("stage")
    far_contact = max(contacts, key=lambda point: np.linalg.norm(point - camera.eye))
    marks = [*mouths, far_contact, run.in_world(bottle, bottle.end), run.in_world(label, label.start)]

    assert [robot.hiding(camera.eye, mark, DOT_WIDTH / 2) for mark in marks] == [set()] * len(marks)
    assert all(robot.hiding(from_the_side.eye, mouth) for mouth in mouths)
    assert camera.frames([*marks, *robot.corners])
    for group in ("object", "contacts", "friction_cones", "forces", "stage"):
        *colour, opacity = run.group(group)[0].colour
        assert difference(colour, opacity, background(config)) > PLAIN, group


@pytest.mark.slow
@pytest.mark.parametrize(("name", "sensors"), [("bottle-a", "post"), ("bucket", "back")])
def test_the_cylinder_and_its_contacts_are_drawn_where_they_truly_are(jinzu, name, sensors):
    run = Drawn(jinzu, target := cylinder(name))
    radius = target.radius_mm / 1e3
    assert [shape.text for shape in run.group("stage")] == ["idle"]
    assert not run.group("object") + run.group("contacts") + run.group("forces")

    assert run.pick().stage == "holding"
    centre = run.centre()
    assert run.group("object")[0].width == pytest.approx(2 * radius, rel=0.1)
    assert run.bottom_error() < 0.015  # it was lifted by 50 mm
    cones = run.group("friction_cones")
    assert len(run.group("contacts")) == len(cones) == 2
    for cone in cones:
        apex, mouth = run.in_world(cone, cone.start), run.in_world(cone, cone.end)
        inward, axis = (centre - apex)[:2], (mouth - apex)[:2]
        assert np.linalg.norm(inward) == pytest.approx(radius, abs=0.002 + 0.06 * radius)
        assert inward @ axis / np.linalg.norm(inward) / np.linalg.norm(axis) > math.cos(math.radians(10))
        assert cone.width / 2 / np.linalg.norm(mouth - apex) == pytest.approx(run.settings.friction)
    if name == "bottle-a":
        assert_rviz_shows_the_pinch(run, jinzu)
    arrows = {shape.frame: shape.end[2] / ARROW_SCALE for shape in run.group("forces")}
    assert {frame.rpartition("_")[0] for frame in arrows} == {f"left_{sensors}", f"right_{sensors}"}
    assert arrows == pytest.approx({frame: run.hand.seen.forces[frame] for frame in arrows})

    assert run.release().stage == "done"
    assert run.bottom_error() < 0.015  # it stays on the desk as the hand backs away
    assert not run.group("contacts") + run.group("forces")
    run.pick(until="fold")
    assert not run.group("object")
