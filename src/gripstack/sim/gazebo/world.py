"""Writes a rig's URDF and a scene as files that Gazebo loads."""

import math
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement
from xml.sax.saxutils import escape

import numpy as np
from scipy.spatial.transform import Rotation

from gripstack.core.config.description import Description
from gripstack.core.model.robot_model import Array, Joint
from gripstack.sim.gazebo.drives import MIN_MASS, STEP, Drives
from gripstack.sim.meshes import with_meshes
from gripstack.sim.objects import Cylinder
from gripstack.sim.scene import Desk, Scene, touch_links

ROBOT, CYLINDER = "robot", "cylinder"  # the models' names; the cylinder's link has the same
UNLIMITED = "1e9"
ROUGH = 100.0  # DART takes the lesser friction of two shapes, so a shape with this leaves it to the other
SLICE = 0.03  # m; see `_cylinder`
SOLVED_SHARE = 0.2  # of a pad's friction is DART's; grip.h carries the rest
FLOOR = 100.0  # m across
FLOOR_FRICTION = 1.0
INERTIA_KEYS = {"ixx": (0, 0), "iyy": (1, 1), "izz": (2, 2), "ixy": (0, 1), "ixz": (0, 2), "iyz": (1, 2)}

WORLD = """<sdf version="1.10">
  <world name="gripstack">
    <physics name="lockstep" type="dart">
      <max_step_size>{step}</max_step_size>
      <real_time_factor>0</real_time_factor>
      <dart><collision_detector>bullet</collision_detector></dart>
    </physics>
    <plugin filename="gz-sim-physics-system" name="gz::sim::systems::Physics">
      <include_entity_names>false</include_entity_names>
    </plugin>
    <gravity>0 0 -9.81</gravity>
    <light type="directional" name="sun">
      <direction>0.2 0.4 -1</direction><diffuse>0.8 0.8 0.8 1</diffuse><cast_shadows>true</cast_shadows>
    </light>
    {models}
    <include><name>{robot}</name><uri>{urdf}</uri></include>
  </world>
</sdf>
"""
BROADCASTER = '<plugin filename="gz-sim-scene-broadcaster-system" name="gz::sim::systems::SceneBroadcaster"/>'


def write_world(rig: Description, scene: Scene, folder: Path, broadcast: bool = False) -> Path:
    """Write `world.sdf`, and beside it the `robot.urdf` that it includes. A window needs `broadcast`."""
    urdf = robot_urdf(rig, scene)
    ElementTree.ElementTree(urdf).write(folder / "robot.urdf", encoding="utf-8")
    floor = f"<box><size>{FLOOR} {FLOOR} 1</size></box>"
    models = [_static("floor", _shape("floor", floor, (0, 0, -0.5), FLOOR_FRICTION, "0.78 0.8 0.83"))]
    if scene.desk:
        models.append(_desk(scene.desk))
    if scene.cylinder:
        models.append(_cylinder(scene.cylinder, scene.desk.height if scene.desk else 0.0))
    if broadcast:
        models.append(BROADCASTER)
    path, robot = folder / "world.sdf", escape(str(folder / "robot.urdf"))
    path.write_text(WORLD.format(step=STEP, models="\n".join(models), robot=ROBOT, urdf=robot), encoding="utf-8")
    return path


def _frictions(rig: Description, scene: Scene) -> dict[str, float]:
    """Each link's coefficient of friction: the URDF's, or else the cylinder's."""
    given = rig.model.urdf.frictions()
    return {name: given.get(name, scene.cylinder.friction if scene.cylinder else 0.7) for name in rig.model.links}


def carried_frictions(rig: Description, scene: Scene) -> dict[str, float]:
    """For each link with touch sensors, the part of its friction that the server supplies."""
    frictions = _frictions(rig, scene)
    return {name: (1 - SOLVED_SHARE) * frictions[name] for name in touch_links(rig)}


def robot_urdf(rig: Description, scene: Scene) -> Element:
    """The rig's URDF with flywheels and surfaces added, and without what DART would enforce wrongly."""
    urdf = with_meshes(rig.model)
    frictions, pads = _frictions(rig, scene), touch_links(rig)
    for tag in urdf.findall("gazebo"):  # a controller plugin would fight the firmware
        urdf.remove(tag)
    SubElement(SubElement(urdf, "gazebo"), "self_collide").text = "true"
    links = {link.attrib["name"]: link for link in urdf.findall("link")}
    for name, link in links.items():
        if link.find("collision") is not None:
            surface = SubElement(urdf, "gazebo", reference=name)
            body = rig.model.mount(name)[0]
            friction = SOLVED_SHARE * frictions[body] if body in pads else frictions[name]
            for key in ("mu1", "mu2"):
                SubElement(surface, key).text = str(friction)

    flywheels = Drives(rig).flywheels
    for tag in urdf.findall("joint"):
        if joint := rig.model.joints.get(tag.attrib["name"]):
            for mimic in tag.findall("mimic"):
                tag.remove(mimic)
            for limit in tag.findall("limit"):  # the firmware limits torque and speed, not the physics
                limit.attrib.update(effort=UNLIMITED, velocity=UNLIMITED)
            _add_flywheel(links[joint.child], joint, flywheels[joint.name])

    if rig.model.root != "world":
        _add_inertia(links[rig.model.root], np.zeros((3, 3)))
        if not rig.file.base:
            SubElement(urdf, "link", name="world")
            anchor = SubElement(urdf, "joint", name="gripstack_anchor", type="fixed")
            SubElement(anchor, "parent", link="world")
            SubElement(anchor, "child", link=rig.model.root)
    return urdf


def _child(parent: Element, tag: str, **defaults: str) -> Element:
    found = parent.find(tag)
    return SubElement(parent, tag, defaults) if found is None else found


def _add_flywheel(link: Element, joint: Joint, inertia: float) -> None:
    """A thin disc, which adds the least about the other axes."""
    _add_inertia(link, inertia / 2 * (np.eye(3) + np.outer(joint.axis, joint.axis)))


def _add_inertia(link: Element, extra: Array) -> None:
    inertial = _child(link, "inertial")
    mass, inertia = _child(inertial, "mass"), _child(inertial, "inertia")
    mass.set("value", str(max(float(mass.get("value", 0)), MIN_MASS)))
    turn = Rotation.from_euler("xyz", np.array(_child(inertial, "origin").get("rpy", "0 0 0").split(), dtype=float))
    extra = turn.as_matrix().T @ extra @ turn.as_matrix() + 1e-9 * np.eye(3)
    for key, place in INERTIA_KEYS.items():
        inertia.set(key, str(float(inertia.get(key, 0)) + float(extra[place])))


def _words(numbers: Iterable[float]) -> str:
    return " ".join(str(float(number)) for number in numbers)


def _shape(name: str, geometry: str, at: Iterable[float], friction: float | None, colour: str | None) -> str:
    """It collides if it has a friction, and is drawn if it has a colour."""
    body = f"<pose>{_words(at)} 0 0 0</pose><geometry>{geometry}</geometry>"
    surface = f"<surface><friction><ode><mu>{friction}</mu><mu2>{friction}</mu2></ode></friction></surface>"
    material = f"<material><ambient>{colour} 1</ambient><diffuse>{colour} 1</diffuse></material>"
    collision = f'<collision name="{name}_collision">{body}{surface}</collision>' if friction is not None else ""
    return collision + (f'<visual name="{name}">{body}{material}</visual>' if colour else "")


def _static(name: str, shapes: str) -> str:
    return f'<model name="{name}"><static>true</static><link name="{name}">{shapes}</link></model>'


def _desk(desk: Desk) -> str:
    shapes = (
        _shape(f"part{index}", f"<box><size>{_words(size)}</size></box>", middle, desk.friction, "0.72 0.58 0.4")
        for index, (middle, size) in enumerate(desk.boxes())
    )
    return _static("desk", "".join(shapes))


def _cylinder(cylinder: Cylinder, base: float) -> str:
    """It collides as a stack of slices. DART finds one point between two shapes, and a pad must touch along a line."""
    radius, height, mass = cylinder.radius, cylinder.height, cylinder.mass
    geometry = f"<cylinder><radius>{radius}</radius><length>{{}}</length></cylinder>"
    count = math.ceil(height / SLICE)
    shapes = [_shape("body", geometry.format(height), (0, 0, 0), None, "0.2 0.5 0.95")]
    for index in range(count):
        middle = height * ((index + 0.5) / count - 0.5)
        shapes.append(_shape(f"slice{index}", geometry.format(height / count), (0, 0, middle), ROUGH, None))
    across, along = mass * (3 * radius**2 + height**2) / 12, mass * radius**2 / 2
    return (
        f'<model name="{CYLINDER}"><pose>{_words((cylinder.x, cylinder.y, base + height / 2))} 0 0 0</pose>'
        f'<link name="{CYLINDER}"><inertial><mass>{mass}</mass>'
        f"<inertia><ixx>{across}</ixx><iyy>{across}</iyy><izz>{along}</izz></inertia></inertial>"
        f"{''.join(shapes)}</link></model>"
    )
