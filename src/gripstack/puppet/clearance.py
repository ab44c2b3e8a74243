"""How high an arm's links are, for many poses at once."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

from gripstack.errors import InputError
from gripstack.robot.model import Array, Joint, RobotModel

RIM_POINTS = 12  # of the polygon that encloses a cylinder's end


class Clearance:
    """The links that `joints` move, each as points with a radius.

    Boxes, cylinders and spheres are enclosed. Meshes are never opened: such a link is taken to reach from its origin
    to as far beyond its centre of mass again, and to be `mesh_radius` thick.
    """

    def __init__(self, model: RobotModel, joints: Sequence[str], mesh_radius: float) -> None:
        self._columns = {name: index for index, name in enumerate(joints)}
        self._steps: dict[str, tuple[Joint, str, Array]] = {}  # each joint after its parent
        points: dict[str, list[Array]] = {}
        for link in ElementTree.fromstring(model.xml.encode()).findall("link"):
            name = link.attrib["name"]
            chain = model.chain(name)
            if not any(_leader(joint) in self._columns for joint in chain.joints):
                continue
            for parent, joint in zip(["", *(joint.name for joint in chain.joints)], chain.joints, strict=False):
                if joint.name not in self._steps:
                    self._steps[joint.name] = joint, parent, _screw(joint, model.chain(joint.child).pose({}))
            pose = chain.pose({})
            for place, radius in _hull(link, mesh_radius):
                points.setdefault(chain.joints[-1].name, []).append(np.append(pose @ (*place, 1.0), radius))
                if not np.isfinite(points[chain.joints[-1].name][-1]).all():
                    raise InputError(f"the URDF gives the link {name} a size or a place that is not a number")
        self.links = [model.joints[joint].child for joint, rows in points.items() for _ in rows]  # of each point
        self._points = {joint: np.array(rows)[:, :4].T.copy() for joint, rows in points.items()}
        self._radii = np.array([row[4] for rows in points.values() for row in rows])

    def heights(self, poses: Array, others: Mapping[str, float]) -> Array:
        """For each row of joint positions, the height of each point's underside in the root link.

        `others` has the positions of joints that are not among the columns. One that it lacks is at zero.
        """
        rows = {"": np.array([[0.0, 0.0, 1.0, 0.0]])}  # the third row of each link's move from its zero pose
        for name, (joint, parent, screw) in self._steps.items():
            leader, multiplier = _leader(joint), joint.mimic.multiplier if joint.mimic else 1.0
            if leader in self._columns:
                moved = multiplier * poses[:, self._columns[leader], None]
            else:
                moved = np.full((len(poses), 1), multiplier * others.get(leader, 0.0))
            once = rows[parent] @ screw
            turn = once * moved if joint.prismatic else once * np.sin(moved) + once @ screw * (1 - np.cos(moved))
            rows[name] = rows[parent] + turn
        return np.hstack([rows[joint] @ points for joint, points in self._points.items()]) - self._radii


def _leader(joint: Joint) -> str:
    return joint.mimic.joint if joint.mimic else joint.name


def _screw(joint: Joint, pose: Array) -> Array:
    """A joint's unit twist as a 4×4 matrix in the root link, with all joints at zero."""
    axis, screw = pose[:3, :3] @ joint.axis, np.zeros((4, 4))
    if joint.prismatic:
        screw[:3, 3] = axis
    else:
        screw[:3, :3], screw[:3, 3] = np.cross(np.eye(3), axis), np.cross(pose[:3, 3], axis)
    return screw


def _numbers(element: ElementTree.Element | None, key: str) -> Array:
    return np.array(("0 0 0" if element is None else element.get(key, "0 0 0")).split(), dtype=float)


def _hull(link: ElementTree.Element, mesh_radius: float) -> Iterator[tuple[Array, float]]:
    """Spheres in the link's frame, the lowest of which is as low as the link, however that is turned."""
    yield np.zeros(3), 0.0
    for part in link.findall("collision") or link.findall("visual"):
        origin = part.find("origin")
        at, turn = _numbers(origin, "xyz"), Rotation.from_euler("xyz", _numbers(origin, "rpy")).as_matrix()
        for shape in part.iterfind("geometry/*"):
            if shape.tag == "sphere":
                yield at, float(shape.attrib["radius"])
            elif shape.tag == "box":
                for corner in itertools.product((-0.5, 0.5), repeat=3):
                    yield at + turn @ (_numbers(shape, "size") * corner), 0.0
            elif shape.tag == "cylinder":
                reach = float(shape.attrib["radius"]) / math.cos(math.pi / RIM_POINTS)
                for step, end in itertools.product(range(RIM_POINTS), (-0.5, 0.5)):
                    angle, along = math.tau * step / RIM_POINTS, end * float(shape.attrib["length"])
                    yield at + turn @ (reach * math.cos(angle), reach * math.sin(angle), along), 0.0
            else:
                yield np.zeros(3), mesh_radius
                yield 2 * _numbers(link.find("inertial/origin"), "xyz"), mesh_radius
