"""The things that the tasks handle, as MuJoCo bodies. Sizes are (x, y, z) in m. Only contact ever moves them."""

import math
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from gripstack.core.constants import GRAVITY
from gripstack.sim.scene import Vector

if TYPE_CHECKING:
    from mujoco import MjsBody, MjSpec

BLUE, WOOD, SKIN = (0.2, 0.5, 0.95, 1), (0.55, 0.4, 0.25, 1), (0.9, 0.7, 0.6, 1)
PAPER, LEAF = (0.93, 0.92, 0.86, 1), (1, 0.85, 0.3, 1)
PAPER_FRICTION = 0.35  # on paper, and cover on cover; assumed
RIM_THICKNESS = 0.003  # m
BOARD = 0.016  # m: the thickness of a bookcase's boards

STRIPS = 8
STRIP_THICKNESS = 0.001  # m; ten times a real page's, so that nothing passes through it in one step
PAPER_DENSITY = 0.08  # kg/m²
PAPER_RIGIDITY = 3e-4  # N·m: E t³ / 12, for 3.6 GPa and 0.1 mm
BINDING = 0.1  # of a hinge's stiffness, with which the spine would stand the page upright


def _box(body: "MjsBody", size: Vector, at: Vector, colour: tuple[float, ...], **more: object) -> None:
    body.add_geom(type=_mujoco().mjtGeom.mjGEOM_BOX, size=np.divide(size, 2), pos=at, rgba=colour, **more)


def _mujoco() -> ModuleType:
    import mujoco  # not before a video has chosen how it draws

    return mujoco


@dataclass(frozen=True)
class Block:
    """A free box whose bottom's middle is `at`. With a `rim` it is a tray: a thin top on a foot that much smaller."""

    name: str
    size: Vector
    mass: float
    at: Vector
    rim: float = 0.0
    colour: tuple[float, ...] = BLUE

    def add_to(self, spec: "MjSpec") -> None:
        body = spec.worldbody.add_body(name=self.name, pos=self.at)
        body.add_freejoint()
        x, y, z = self.size
        surface = {"friction": (PAPER_FRICTION, 0.005, 1e-4), "mass": self.mass / (2 if self.rim else 1)}
        _box(body, (x - 2 * self.rim, y - 2 * self.rim, z), (0, 0, z / 2), self.colour, **surface)
        if self.rim:
            _box(body, (x, y, RIM_THICKNESS), (0, 0, z - RIM_THICKNESS / 2), self.colour, **surface)


@dataclass(frozen=True)
class Giver:
    """A person's hand: a narrow support that sinks between the fingers, and so leaves its load on them.

    It starts at `at`, and sinks by `travel` m at `speed` m/s. A person sees the fingers, so it never bumps them.
    """

    at: Vector
    travel: float
    speed: float = 0.05

    def add_to(self, spec: "MjSpec") -> None:
        mass = 50.0  # kg, so that its speed does not depend on its load
        body = spec.worldbody.add_body(name="giver", pos=self.at)
        slide = _mujoco().mjtJoint.mjJNT_SLIDE
        joint = body.add_joint(type=slide, axis=(0, 0, -1), range=(-0.01, self.travel), limited=True)
        joint.damping[0] = mass * GRAVITY / self.speed
        _box(body, (0.06, 0.036, 0.01), (0, 0, -0.005), SKIN, mass=mass)
        _box(body, (0.25, 0.03, 0.008), (0.15, 0, -0.008), SKIN, mass=0, contype=0, conaffinity=0)
        for name in {geom.parent.name for geom in spec.geoms if "_u_link" in geom.parent.name}:
            spec.add_exclude(bodyname1="giver", bodyname2=name)


@dataclass(frozen=True)
class Bookcase:
    """Two sides, a back and a top, which stand on the desk. `size` is the inside, and `at` the middle of its floor."""

    size: Vector
    at: Vector

    def add_to(self, spec: "MjSpec") -> None:
        body = spec.worldbody.add_body(name="bookcase", pos=self.at)
        x, y, z = self.size
        _box(body, (BOARD, y, z), ((x + BOARD) / 2, 0, z / 2), WOOD)
        _box(body, (x + BOARD, y + 2 * BOARD, BOARD), (BOARD / 2, 0, z + BOARD / 2), WOOD)
        for sign in (-1, 1):
            _box(body, (x + BOARD, BOARD, z), (BOARD / 2, sign * (y + BOARD) / 2, z / 2), WOOD)


@dataclass(frozen=True)
class OpenBook:
    """A free book, open at its middle with its spine along x. One page of hinged strips lies on its right half."""

    size: Vector
    mass: float
    at: Vector

    def add_to(self, spec: "MjSpec") -> None:
        from gripstack.sim.mujoco.model import ROBOT

        length, width, thickness = self.size
        Block("book", self.size, self.mass, self.at, colour=PAPER).add_to(spec)
        pitch = width / 2 / STRIPS
        stiffness = PAPER_RIGIDITY * length / pitch
        # The robot's priority gives the pad's friction against a finger, and paper's against all else.
        # A strip weighs a thousandth of what presses on it, so its contacts must be far stiffer than usual.
        solref, solimp = (0.003, 1), (0.99, 0.999, 0.0005, 0.5, 2)
        surface = {"priority": ROBOT, "friction": (PAPER_FRICTION, 1e-4, 1e-4), "solref": solref, "solimp": solimp}
        for geom in spec.geoms:
            if geom.parent.name.endswith("_f_link"):  # a contact takes the mean of both sides
                geom.solref, geom.solimp = solref, solimp
        body, at = spec.body("book"), (0.0, 0.0, thickness + STRIP_THICKNESS / 2)
        for number in range(STRIPS):
            body, at = body.add_body(name=f"strip_{number}", pos=at), (0.0, -pitch, 0.0)
            joint = body.add_joint(axis=(-1, 0, 0), armature=2e-7)
            joint.damping[0] = 0.02 * stiffness
            joint.stiffness[0] = stiffness if number else BINDING * stiffness
            if not number:
                unit = math.degrees(1) if spec.compiler.degree else 1.0
                joint.springref, joint.range, joint.limited = unit * math.pi / 2, (0, unit * math.pi), True
            mass = PAPER_DENSITY * length * pitch
            _box(body, (length, pitch, STRIP_THICKNESS), (0, -pitch / 2, 0), LEAF, mass=mass, **surface)
