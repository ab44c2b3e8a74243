"""Terrains for the pin array: the paper's kind, seeded random ones, and a user's height map."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.interpolate import LinearNDInterpolator, NearestNDInterpolator
from scipy.ndimage import map_coordinates
from scipy.spatial import QhullError

from gripstack.core.model.robot_model import Array
from gripstack.errors import InputError, hint
from gripstack.terrain.files import read_map

SIZE = (0.200, 0.040)  # m; published, as are the next two
RELIEF, TOP = 0.020, 0.045
CORNER = (0.011, 0.0148)  # m; centres the terrain under twelve presses, 10 mm apart, from x_g = y_g = 0
MOST_RELIEF, HIGHEST = 0.070, 0.075  # m; a terrain that would be higher gets a thinner base
THINNEST = 0.002  # m of base
SPACING = 0.5e-3  # m between the nodes of a terrain's grid
MAX_NODES = 400  # along each side of a user's map
MAX_SIDE = 2.0  # m


@dataclass(frozen=True)
class Terrain:
    """Heights on a grid, a row for each y, on a table at z = 0. `corner` is the first node's x and y; all in m."""

    z: Array
    corner: Array
    size: Array

    def heights(self, places: Array) -> Array:
        """The z at each x and y, in m. Beside the terrain it is the table's 0."""
        share = (places - self.corner) / self.size
        nodes = np.moveaxis(share[..., ::-1] * (np.array(self.z.shape) - 1), -1, 0)
        within = np.abs(share - 0.5) <= 0.5 + 1e-9
        inside = within[..., 0] & within[..., 1]  # `all` over an axis of two takes ten times as long
        return np.where(inside, map_coordinates(self.z, nodes, order=1, mode="nearest"), 0.0)


def _paper(x: Array, y: Array, random: np.random.Generator) -> Array:
    """A ridge and a trough, each the same all the way across, and a slope across."""
    first, second = random.uniform(0.045, 0.075), random.uniform(0.125, 0.155)
    ridge, trough = (
        np.cos(np.pi / 2 * np.clip((x - middle) / random.uniform(0.018, 0.032), -1, 1)) ** 2
        for middle in random.permutation([first, second])
    )
    return ridge - random.uniform(0.6, 1.0) * trough + random.choice([-1, 1]) * random.uniform(5, 12) * y


def _random(x: Array, y: Array, random: np.random.Generator) -> Array:
    """Eight oval mounds and hollows, turned any way, on a tilted plane."""
    z = random.uniform(-2, 2) * x + random.uniform(-12, 12) * y
    for _ in range(8):
        dx, dy, turn = x - random.uniform(0, SIZE[0]), y - random.uniform(0, SIZE[1]), random.uniform(0, np.pi)
        along = (dx * np.cos(turn) + dy * np.sin(turn)) / random.uniform(0.010, 0.025)
        across = (dy * np.cos(turn) - dx * np.sin(turn)) / random.uniform(0.015, 0.040)
        z = z + random.choice([-1, 1]) * random.uniform(0.4, 1) * np.exp(-0.5 * (along**2 + across**2))
    return z


def _steps(x: Array, y: Array, random: np.random.Generator) -> Array:
    """A random terrain with a block or a trench across it, whose sheer sides are askew by up to 25°."""
    z = _random(x, y, random)
    rise, fall = (
        x + np.tan(np.radians(random.uniform(-25, 25))) * (y - SIZE[1] / 2) > random.uniform(*between)
        for between in ((0.050, 0.085), (0.115, 0.150))
    )
    return z / np.ptp(z) + random.choice([-1, 1]) * random.uniform(0.8, 1.5) * (rise & ~fall)


KINDS: dict[str, Callable[[Array, Array, np.random.Generator], Array]] = {
    "paper": _paper,
    "random": _random,
    "steps": _steps,
}


def make_terrain(name: str, seed: int = 0, relief: float = RELIEF, ceiling: float = HIGHEST) -> Terrain:
    """One of `KINDS`, or the map in the CSV file of that name.

    A built-in one has `relief` m from its lowest point to its highest, which is at `ceiling` m or below.
    """
    if not 0 <= relief <= MOST_RELIEF:
        raise InputError(f"a terrain's relief must be from 0 to {MOST_RELIEF * 1e3:g} mm, not {relief * 1e3:g}")
    if name not in KINDS:
        if not Path(name).suffix and not Path(name).exists():
            raise InputError(f"the terrain {name!r} is neither a CSV file nor a built-in; {hint(name, list(KINDS))}")
        return _from_file(Path(name))
    x, y = np.meshgrid(*(np.linspace(0, side, round(side / SPACING) + 1) for side in SIZE))
    z = KINDS[name](x, y, np.random.default_rng([seed, list(KINDS).index(name)]))
    top = min(TOP + (relief - RELIEF), HIGHEST, ceiling)
    if (lacking := round(relief + THINNEST - top, 6)) > 0:
        raise InputError(
            f"the pins would not clear a terrain with {relief * 1e3:g} mm of relief: raise travel_z_m by "
            f"{lacking * 1e3:g} mm, or ask for less relief"
        )
    return Terrain(top + relief * (z - z.max()) / np.ptp(z), np.array(CORNER), np.array(SIZE))


def _from_file(path: Path) -> Terrain:
    """Grid a height map whose points may lie anywhere. It keeps its shape, but stands where the built-in ones do."""
    points = read_map(path)
    places, z = points[:, :2] - points[:, :2].min(axis=0), points[:, 2]
    size = places.max(axis=0)
    if size.max() > MAX_SIDE:
        raise InputError(f"{path} spans {size.max() * 1e3:.0f} mm, more than the limit of {MAX_SIDE * 1e3:.0f} mm")
    try:
        linear = LinearNDInterpolator(places, z)
    except QhullError:
        raise InputError(f"{path} covers no area: it needs three points or more, not all on one line") from None
    nodes = tuple(np.meshgrid(*(np.linspace(0, side, min(round(side / SPACING) + 2, MAX_NODES)) for side in size)))
    grid = linear(nodes)
    grid = np.where(np.isnan(grid), NearestNDInterpolator(places, z)(nodes), grid)
    return Terrain(grid - grid.min() + TOP - RELIEF, np.array(CORNER), size)
