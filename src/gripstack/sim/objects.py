"""The loose objects of a scene, in m, kg and rad. Each stands upright on the desk, or on the floor if there is none.

An object's frame is on its support, under its middle. `x` and `y` place that frame, and `yaw` turns it.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from gripstack.core.model.mesh_files import mesh_corners
from gripstack.core.model.robot_model import Array

RIM_POINTS = 48
COLOURS = ((0.2, 0.5, 0.95, 1), (0.85, 0.25, 0.2, 1), (0.95, 0.8, 0.2, 1), (0.3, 0.7, 0.4, 1), (0.6, 0.4, 0.8, 1))


@dataclass(frozen=True, kw_only=True)
class Body:
    """What all objects have. They are solid and of even density, and `friction` is against the robot."""

    mass: float
    friction: float
    x: float
    y: float
    yaw: float = 0.0

    @property
    def parts(self) -> list[Array]:
        """The corners of its convex parts, in its own frame. For a round shape they are points on its surface."""
        raise NotImplementedError

    @cached_property
    def corners(self) -> Array:
        """The corners of all its parts."""
        return np.concatenate(self.parts)

    @property
    def top(self) -> float:
        """Its height."""
        return float(self.corners[:, 2].max())

    def lowest(self, pose: Array) -> float:
        """The height of its lowest point, with its frame at this 4×4 pose."""
        return float(pose[2, 3] + (self.corners @ pose[2, :3]).min())

    def centre(self, pose: Array) -> Array:
        """The middle of the box around it, with its frame at this 4×4 pose."""
        return pose[:3, 3] + pose[:3, 2] * self.top / 2

    def lean(self, pose: Array) -> float:
        """The angle by which it is off upright, with its frame at this 4×4 pose."""
        return math.acos(min(max(pose[2, 2], -1.0), 1.0))


@dataclass(frozen=True)
class Cylinder(Body):
    """An upright, solid cylinder, in m and kg. `friction` is against the robot.

    >>> can = gripstack.Cylinder(radius=0.033, height=0.115, mass=0.35, friction=0.6, x=0.6, y=0.0)
    """

    radius: float
    height: float

    @property
    def parts(self) -> list[Array]:
        return [np.concatenate([_rim(self.radius, 0.0), _rim(self.radius, self.height)])]


@dataclass(frozen=True)
class Cone(Body):
    """A cone that is cut off at `top_radius`, or a cup that widens to it."""

    radius: float
    top_radius: float
    height: float

    @property
    def parts(self) -> list[Array]:
        return [np.concatenate([_rim(self.radius, 0.0), _rim(self.top_radius, self.height)])]


@dataclass(frozen=True)
class Box(Body):
    """At no yaw, its `length` lies along x."""

    length: float
    width: float
    height: float

    @property
    def parts(self) -> list[Array]:
        xs, ys = (-self.length / 2, self.length / 2), (-self.width / 2, self.width / 2)
        return [np.array([(x, y, z) for x in xs for y in ys for z in (0.0, self.height)])]


@dataclass(frozen=True)
class Sphere(Body):
    """A ball. It has no upright, so it never leans."""

    radius: float

    @property
    def parts(self) -> list[Array]:
        turns = np.linspace(0, math.pi, 9).tolist()
        return [np.concatenate([_rim(self.radius * math.sin(a), self.radius * (1 - math.cos(a))) for a in turns])]

    def lowest(self, pose: Array) -> float:
        return float(self.centre(pose)[2]) - self.radius

    def lean(self, pose: Array) -> float:
        return 0.0


@dataclass(frozen=True)
class Mesh(Body):
    """The convex hulls of these files, whose unit is the metre and whose z is up. They may have any origin."""

    files: tuple[Path, ...]

    @property
    def parts(self) -> list[Array]:
        parts = [mesh_corners(path) for path in self.files]
        low, high = np.concatenate(parts).min(axis=0), np.concatenate(parts).max(axis=0)
        return [part - (*(low + high)[:2] / 2, low[2]) for part in parts]


def _rim(radius: float, height: float) -> Array:
    turns = np.linspace(0, math.tau, RIM_POINTS, endpoint=False)
    return np.column_stack([radius * np.cos(turns), radius * np.sin(turns), np.full(RIM_POINTS, height)])
