"""A robot's slides as they were really built, for any engine: rails that slope and sag, and uneven friction."""

import math
from xml.etree.ElementTree import Element

import numpy as np

from gripstack.core.config.description import Description
from gripstack.core.config.drive_spec import DriveSpec
from gripstack.sim.flaws import Flaws

FULL_SPAN = 0.3  # m of travel from which a rail has all of a world's sag and give
TIGHT_SPOTS = (0.04, 0.16)  # m between the places at which a rail runs tight; assumed
UPRIGHT = 1e-3  # the sine of the angle within which a slide is vertical


class Slide:
    """One driven prismatic joint of one seed's robot, in m and N. Its backlash is in `Flaws.backlash`.

    `down` is the way in which its rail sags, in its own frame. `friction` is the mean, of which the even part is in the
    drive, and the rest is `uneven_friction`. `compliance` is in m/N.
    """

    def __init__(self, rig: Description, drive: DriveSpec, flaws: Flaws) -> None:
        joint, errors = rig.model.joints[drive.joint], flaws.world.slides
        random, travel = flaws.random(f"slide {joint.name}"), joint.upper - joint.lower
        self.joint, self._middle, self._half_travel = joint, (joint.lower + joint.upper) / 2, travel / 2

        up = rig.model.chain(joint.child).pose(rig.home_pose())[2, :3]
        across = (up @ joint.axis) * np.asarray(joint.axis) - up
        level = float(np.linalg.norm(across))
        self.down = across / level if level > UPRIGHT else np.zeros(3)
        share = min(travel / FULL_SPAN, 1.0) * level if level > UPRIGHT else 0.0
        self.slope = share * errors.sag_mm / 1e3 * random.uniform(-1, 1) / travel
        self._bow = share * errors.sag_mm / 1e3 * random.uniform(0.5, 1)
        self.compliance = share * errors.give_mm_n / 1e3 * random.uniform(0.5, 1)

        error = errors.friction_error * random.uniform(-1, 1)
        measured = flaws.world.measured.of(joint.name).friction_nm is not None
        self.friction = flaws.mechanics(drive).friction * (1 if measured else 1 + error)
        self.ripple = self.friction * errors.friction_ripple
        self._turn, self._spots = 1 / drive.lever, math.tau / random.uniform(*TIGHT_SPOTS)  # rad/m
        self._turn_phase, self._spots_phase = random.uniform(0, math.tau, 2).tolist()

    @property
    def even_friction(self) -> float:
        """The least friction that it has anywhere."""
        return self.friction - self.ripple

    def uneven_friction(self, position: float) -> float:
        """From none to twice the ripple: half goes with the screw's turn, and half with the place on the rail."""
        screw = math.sin(self._turn * position + self._turn_phase)
        rail = math.sin(self._spots * position + self._spots_phase)
        return self.ripple * (1 + (screw + rail) / 2)

    def droop(self, position: float) -> float:
        """How far the carriage hangs below the line between the rail's ends."""
        return self._bow * (1 - ((position - self._middle) / self._half_travel) ** 2)


def slides(rig: Description, flaws: Flaws) -> list[Slide]:
    """Each driven prismatic joint."""
    return [Slide(rig, drive, flaws) for _, drive in rig.drives() if rig.model.joints[drive.joint].prismatic]


def slope_rails(urdf: Element, built: list[Slide]) -> None:
    """Tilt each slide's axis by its slope."""
    axes = {joint.attrib["name"]: axis for joint in urdf.findall("joint") for axis in joint.findall("axis")}
    for slide in built:
        if slide.slope:
            axis = slide.joint.axis + slide.slope * slide.down
            axes[slide.joint.name].set("xyz", " ".join(map(str, (axis / np.linalg.norm(axis)).tolist())))
