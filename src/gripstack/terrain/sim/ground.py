"""The true ground under the simulated pins: its shape as MuJoCo has it now, and the grains on it."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gripstack.core.model.robot_model import Array
from gripstack.terrain.sim.terrains import Terrain

if TYPE_CHECKING:
    from mujoco import MjModel

FIELD = "terrain"  # the name of the height field, and of its geom

# The paper's samples were covered with #40 sandpaper, whose grains are 0.43 mm across. The rest is assumed.
GRAIN_PITCH = 0.85e-3  # m from one grain to the next: two diameters
GRAIN_ANGLES = (math.radians(20), math.radians(80))  # by which a grain's flank stands out of the surface; uniform
GRAIN_STRENGTH, STRENGTH_SPREAD = 3.0, 0.4  # the median pull in N that breaks one, and the sigma of its logarithm

Cell = tuple[int, int, int]  # the way that a face looks, the count of grains up it, and the count across it


class Grain(NamedTuple):
    """The angle in rad by which a grain stands out of the surface, and the pull in N that breaks it."""

    angle: float
    strength: float


STUMP = Grain(0.0, math.inf)  # what is left of a broken one: the bare surface


class Ground:
    """A height field on a table. It may be lowered, and its grains go with it."""

    def __init__(self, model: "MjModel", random: np.random.Generator) -> None:
        self._field, self._place = model.hfield(FIELD), model.geom(FIELD).pos
        self._first_height = float(self._place[2])
        self._seed = int(random.integers(2**32))
        self._grains: dict[Cell, Grain] = {}

    @property
    def lowered(self) -> float:
        """How far it has been lowered, in m."""
        return self._first_height - float(self._place[2])

    @property
    def broken(self) -> int:
        """The number of grains that have been broken."""
        return sum(grain is STUMP for grain in self._grains.values())

    def heights(self, places: Array) -> Array:
        """The z at each x and y, in m."""
        half, relief = self._field.size[:2], self._field.size[2]
        within = np.abs(places - self._place[:2]) <= half
        inside = within[..., 0] & within[..., 1]
        shares = Terrain(self._field.data, self._place[:2] - half, 2 * half).heights(places)
        return np.where(inside, self._place[2] + relief * shares.astype(float), -self.lowered)

    def lower(self, depth: float) -> None:
        """Move it down by `depth` m."""
        self._place[2] -= depth

    def grain(self, cell: Cell) -> Grain:
        """The grain at a place. It depends on the seed and the place alone, unless it has been broken."""
        if cell not in self._grains:
            random = np.random.default_rng([self._seed, *(index % 2**32 for index in cell)])
            strength = GRAIN_STRENGTH * random.lognormal(0, STRENGTH_SPREAD)
            self._grains[cell] = Grain(random.uniform(*GRAIN_ANGLES), strength)
        return self._grains[cell]

    def break_off(self, cell: Cell) -> None:
        """Break a grain for good."""
        self._grains[cell] = STUMP
