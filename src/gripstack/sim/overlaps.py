"""Whether the things of a scene run into each other, by their true shapes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from gripstack.core.model.collision.distance import exact_gap
from gripstack.core.model.collision.solids import Solid
from gripstack.core.model.robot_model import Array, transform
from gripstack.errors import InputError
from gripstack.sim.objects import Body, Cylinder, Sphere
from gripstack.sim.scene import Desk

TOUCHING = 1e-4  # m of overlap that counts as none


class Bulk:
    """Convex solids in the scene's frame. `low` and `high` are the corners of the box around them all."""

    def __init__(self, solids: Sequence[Solid]) -> None:
        self.solids = solids
        self._lows = np.array([_reach(solid, -1) for solid in solids]).reshape(-1, 3)
        self._highs = np.array([_reach(solid, 1) for solid in solids]).reshape(-1, 3)
        self.low, self.high = self._lows.min(axis=0, initial=np.inf), self._highs.max(axis=0, initial=-np.inf)

    @classmethod
    def of_object(cls, name: str, thing: Body, support: float, parts: Sequence[Array] = ()) -> "Bulk":
        """An object that stands on the height `support`. Its `parts` may be given, to save reading a mesh again."""
        pose = transform((thing.x, thing.y, support), (0, 0, thing.yaw))
        match thing:
            case Cylinder(radius, height):
                pose[2, 3] += height / 2
                return cls([Solid(name, pose, np.array([0, 0, height / 2]), disc=radius)])
            case Sphere(radius):
                pose[2, 3] += radius
                return cls([Solid(name, pose, ball=radius)])
        return cls([Solid(name, pose, corners=part) for part in parts or thing.parts])

    @classmethod
    def of_desk(cls, desk: Desk) -> "Bulk":
        """Its top and its legs."""
        return cls([Solid("desk", _shift(middle), np.array(size) / 2) for middle, size in desk.boxes()])

    def moved(self, by: Sequence[float]) -> "Bulk":
        """The same, shifted along x, y and z."""
        return Bulk([replace(solid, pose=_shift(by) @ solid.pose) for solid in self.solids])

    def overlap(self, other: "Bulk") -> tuple[str, float] | None:
        """The name of a solid of the other that this runs into, and how deep in m."""
        near = ((self._lows[:, None] < other._highs) & (self._highs[:, None] > other._lows)).all(axis=2)
        for own, others in np.argwhere(near).tolist():
            first, second = self.solids[own], other.solids[others]
            gap = exact_gap(np.linalg.inv(first.pose) @ second.pose, first, second, enough=TOUCHING)
            if gap < -TOUCHING:
                return second.link, -gap
        return None


def check_apart(objects: Mapping[str, Bulk]) -> None:
    """Refuse objects that overlap."""
    for name, other in combinations(objects, 2):
        if found := objects[name].overlap(objects[other]):
            raise InputError(f"the objects {name} and {other} overlap by {found[1] * 1e3:.1f} mm: move them apart")


def _reach(solid: Solid, sign: int) -> list[float]:
    """How far a solid reaches along each of the scene's axes, or against them."""
    return [row[:3] @ solid.furthest(sign * row[:3]) + row[3] for row in solid.pose[:3]]


def _shift(by: Sequence[float]) -> Array:
    pose = np.eye(4)
    pose[:3, 3] = by
    return pose
