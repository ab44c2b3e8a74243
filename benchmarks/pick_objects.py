"""The objects and places of picks.py. One seed gives one set, and a smaller count gives the first of them."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gripstack.hand.sim.pick import CYLINDERS, PickObject
from gripstack.hand.sim.tidy import Place
from gripstack.sim.scene import Scene

CENTRED = {
    "radius_mm": (25, 130),
    "height_mm": (120, 260),
    "mass_g": (20, 300),
    "friction": (0.5, 0.9),
    "distance_mm": (50, 400),
    "offset_mm": (0, 0),
}
ASIDE = CYLINDERS
PLASTIC = 0.7  # the friction that the JINZU paper measured on plastics
CUP_FOOT = 0.8  # of a cup's rim; assumed
FURTHEST_PLACE, EDGE_MARGIN = 0.3, 0.03  # m

# From "The YCB Object and Model Set", Calli et al. 2015, CC BY 4.0: the box round each scan in mm, and the mass in g.
# The shape is what stands for it here. The lemon is not quite round, and the two cleaners' bottles are not boxes.
YCB = {
    "cracker_box": ("box", 163.7, 71.9, 213.4, 411),
    "tomato_soup_can": ("cylinder", 67.6, 67.4, 101.9, 349),
    "mustard_bottle": ("mesh", 95.9, 58.2, 191.3, 603),
    "pudding_box": ("box", 112.7, 89.8, 38.9, 187),
    "apple": ("sphere", 75.0, 74.5, 71.9, 68),
    "lemon": ("sphere", 61.3, 57.8, 53.0, 29),
    "peach": ("sphere", 63.8, 59.5, 58.6, 33),
    "plum": ("sphere", 55.7, 52.9, 53.0, 25),
    "pitcher_base": ("mesh", 149.5, 144.3, 242.4, 178),
    "bleach_cleanser": ("box", 102.4, 67.7, 250.6, 1131),
    "windex_bottle": ("box", 95.0, 80.9, 269.8, 1022),
    "bowl": ("mesh", 161.0, 160.4, 55.0, 147),
    "mug": ("mesh", 105.3, 93.0, 81.3, 118),
    "sponge": ("box", 111.2, 79.1, 19.0, 6.2),
    "mini_soccer_ball": ("sphere", 125.6, 125.3, 125.6, 123),
    "baseball": ("sphere", 72.5, 72.1, 72.6, 138),
    "foam_brick": ("box", 77.6, 52.0, 51.2, 28),
    "a_cups": ("cone", 57.1, 57.0, 61.5, 13),
    "e_cups": ("cone", 75.1, 75.1, 70.8, 21),
    "j_cups": ("cone", 102.7, 102.3, 75.5, 38),
}


def random_cylinders(count: int, seed: int, ranges: dict[str, tuple[float, float]]) -> list[PickObject]:
    """Each property is uniform in its range."""
    random = np.random.default_rng(seed)
    return [PickObject(**{key: round(random.uniform(*span), 2) for key, span in ranges.items()}) for _ in range(count)]


def household(each: int, seed: int, meshes: Path | None) -> Iterator[tuple[str, PickObject | None]]:
    """All the YCB objects, `each` times over, at any yaw. One whose mesh is not in a folder under `meshes` is None."""
    random = np.random.default_rng(seed)
    for name, (shape, length, width, height, mass) in [*YCB.items()] * each:
        spans = {"yaw_deg": (-180, 180), "offset_mm": ASIDE["offset_mm"], "distance_mm": ASIDE["distance_mm"]}
        placed = {key: round(random.uniform(*span), 2) for key, span in spans.items()}
        radius = (length + width) / 4
        sizes = {
            "box": {"length_mm": length, "width_mm": width, "height_mm": height},
            "cylinder": {"radius_mm": radius, "height_mm": height},
            "cone": {"radius_mm": CUP_FOOT * radius, "top_radius_mm": radius, "height_mm": height},
            "sphere": {"radius_mm": (length + width + height) / 6},
            "mesh": {"mesh": meshes and meshes.absolute() / name},
        }[shape]
        if shape == "mesh" and not (meshes and (meshes / name).is_dir()):
            yield name, None
        else:
            yield name, PickObject(shape=shape, mass_g=mass, friction=PLASTIC, **sizes, **placed)


def random_place(scene: Scene, random: np.random.Generator) -> Place:
    """For a scene's one cylinder: uniform over what is within reach of it, and well inside the desk's edges."""
    desk, (cylinder,) = scene.desk, scene.objects.values()
    margin = cylinder.radius + EDGE_MARGIN
    while True:
        along, across = random.uniform(-FURTHEST_PLACE, FURTHEST_PLACE, 2).tolist()
        x, y = cylinder.x + along, cylinder.y + across
        on_desk = margin <= x - desk.edge <= desk.depth - margin and abs(y) <= desk.width / 2 - margin
        if on_desk and math.hypot(along, across) <= FURTHEST_PLACE:
            return Place(x, y)
