"""A robot as it was really built, for any engine: links of the wrong length, and sponge on those that feel forces."""

from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from gripstack.core.config.description import Description
from gripstack.core.config.specs import SensorBoardSpec
from gripstack.core.model.robot_model import Array
from gripstack.sim.flaws import Flaws

SPONGE_MASS, SPONGE_DAMPING = 0.005, 5.0  # kg and N·s/m
OPPOSITE = -0.9  # the cosine from which two faces are the two sides of one plate


class Pad(NamedTuple):
    """A link's shapes ride on a sprung slide along `normal`, between `lower` and `upper` m. The slide is the sponge."""

    link: str
    normal: Array
    lower: float
    upper: float

    @property
    def name(self) -> str:
        """The name of the slide, and of the link that it carries."""
        return f"{self.link}_sponge"


def pads(rig: Description, flaws: Flaws) -> list[Pad]:
    """The links that have force sensors and shapes of their own. Each gives way on the faces that have the sensors."""
    travel = flaws.world.sponge.travel_mm / 1e3
    normals: dict[str, list[Array]] = {}
    for board in rig.file.boards.values():
        for name in board.forces if travel and isinstance(board, SensorBoardSpec) else ():
            link, pose = rig.model.mount(name)
            normals.setdefault(link, []).append(pose[:3, 2])
    return [
        Pad(link, faces[0], -travel, travel if any(faces[0] @ face < OPPOSITE for face in faces) else 0.0)
        for link, faces in normals.items()
        if rig.model.urdf.links[link].collisions
    ]


def stretch_links(urdf: Element, flaws: Flaws) -> None:
    """Move each moving joint towards or away from the one before it, by its link's error."""
    for joint in urdf.findall("joint"):
        error, origin = flaws.link_errors.get(joint.attrib["name"]), joint.find("origin")
        if error and origin is not None:
            offset = np.array(origin.get("xyz", "0 0 0").split(), dtype=float)
            length = float(np.linalg.norm(offset))
            if length > abs(error):
                origin.set("xyz", _words(offset * (1 + error / length)))


def add_pad(urdf: Element, pad: Pad) -> None:
    """Move a link's collision shapes onto a slide. The engine must add its spring."""
    link = next(link for link in urdf.findall("link") if link.get("name") == pad.link)
    sponge = SubElement(urdf, "link", name=pad.name)
    inertial = SubElement(sponge, "inertial")
    SubElement(inertial, "mass", value=str(SPONGE_MASS))
    SubElement(inertial, "inertia", ixx="1e-5", iyy="1e-5", izz="1e-5", ixy="0", ixz="0", iyz="0")
    for shape in link.findall("collision"):
        link.remove(shape)
        sponge.append(shape)
    slide = SubElement(urdf, "joint", name=pad.name, type="prismatic")
    SubElement(slide, "parent", link=pad.link)
    SubElement(slide, "child", link=pad.name)
    SubElement(slide, "axis", xyz=_words(pad.normal))
    SubElement(slide, "limit", lower=str(pad.lower), upper=str(pad.upper), effort="1e9", velocity="1e9")


def _words(numbers: Array) -> str:
    return " ".join(map(str, numbers.tolist()))
