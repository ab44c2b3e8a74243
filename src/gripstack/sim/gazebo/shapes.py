"""The floor, the desk and a scene's objects, as SDF models."""

import math
from collections.abc import Iterable, Iterator
from itertools import combinations, pairwise
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
from scipy.spatial import ConvexHull

from gripstack.core.model.robot_model import Array
from gripstack.sim.objects import COLOURS, Body, Box, Cylinder, Sphere
from gripstack.sim.scene import FLOOR_FRICTION, Desk

FLOOR = 100.0  # m across
SLICE = 0.03  # m; see `_colliding`
ALL_BITS = 0xFFFF  # two shapes collide if their masks share a bit
INERTIA_KEYS = {"ixx": (0, 0), "iyy": (1, 1), "izz": (2, 2), "ixy": (0, 1), "ixz": (0, 2), "iyz": (1, 2)}

Placed = tuple[str, Iterable[float]]  # a geometry, and where its origin is


def floor_model(height: float) -> str:
    """Its top is at this height, in m."""
    slab: list[Placed] = [(_box((FLOOR, FLOOR, 1)), (0, 0, height - 0.5))]
    return _static("floor", _collisions(slab, FLOOR_FRICTION) + _visuals(slab, (0.78, 0.8, 0.83, 1)))


def desk_model(desk: Desk) -> str:
    """Its top and its legs."""
    boxes: list[Placed] = [(_box(size), middle) for middle, size in desk.boxes()]
    return _static("desk", _collisions(boxes, desk.friction) + _visuals(boxes, (0.72, 0.58, 0.4, 1)))


def object_name(number: int) -> str:
    """The name of an object's model and of its link. Gazebo would not take every name that a scene may give."""
    return f"object{number}"


def object_model(thing: Body, number: int, base: float, friction: float, folder: Path) -> str:
    """An object that stands on the height `base`. Any meshes that it needs are written into `folder`."""
    name = object_name(number)
    drawn, colliding = _drawn(thing, folder / name), _colliding(thing, folder / f"{name}_slice")
    centre, inertia = _inertia(thing)
    moments = "".join(f"<{key}>{inertia[place]}</{key}>" for key, place in INERTIA_KEYS.items())
    return (
        f'<model name="{name}"><pose>{_words((thing.x, thing.y, base, 0, 0, thing.yaw))}</pose><link name="{name}">'
        f"<inertial><pose>{_words(centre)} 0 0 0</pose><mass>{thing.mass}</mass><inertia>{moments}</inertia></inertial>"
        f"{_collisions(colliding, friction)}{_visuals(drawn, COLOURS[number % len(COLOURS)])}</link></model>"
    )


def _drawn(thing: Body, stem: Path) -> list[Placed]:
    middle = (0, 0, thing.top / 2)
    match thing:
        case Cylinder(radius, height):
            return [(_cylinder(radius, height), middle)]
        case Box(length, width, height):
            return [(_box((length, width, height)), middle)]
        case Sphere(radius):
            return [(f"<sphere><radius>{radius}</radius></sphere>", middle)]
    return _meshes(thing.parts, stem)


def _colliding(thing: Body, stem: Path) -> list[Placed]:
    """Most are a stack of slices: DART finds one point between two shapes, and a pad must touch along a line."""
    heights = np.linspace(0, thing.top, math.ceil(thing.top / SLICE) + 1).tolist()
    match thing:
        case Box() | Sphere():  # two boxes do touch at several points
            return _drawn(thing, stem)
        case Cylinder(radius):
            return [(_cylinder(radius, high - low), (0, 0, (low + high) / 2)) for low, high in pairwise(heights)]
    return _meshes([piece for part in thing.parts for piece in _slices(part, heights)], stem)


def _slices(corners: Array, heights: list[float]) -> Iterator[Array]:
    """Points whose hulls are the pieces of a convex part between these heights."""
    edges = np.concatenate([ConvexHull(corners).simplices[:, pair] for pair in combinations(range(3), 2)])
    starts, ends = corners[edges[:, 0]], corners[edges[:, 1]]

    def cut(height: float) -> Array:
        crossing = (starts[:, 2] - height) * (ends[:, 2] - height) < 0
        start, along = starts[crossing], (ends - starts)[crossing]
        return start + along * (height - start[:, 2:]) / along[:, 2:]

    for low, high in pairwise(heights):
        points = np.concatenate([cut(low), corners[(corners[:, 2] >= low) & (corners[:, 2] <= high)], cut(high)])
        if len(points) > 3 and np.ptp(points[:, 2]) > 1e-5:
            yield points


def _meshes(parts: list[Array], stem: Path) -> list[Placed]:
    """Each has its origin inside it, by which the server tells the way that a contact pushes."""
    import trimesh  # only now, since every demo imports this module

    meshes: list[Placed] = []
    for index, part in enumerate(parts):
        path, middle = stem.with_name(f"{stem.name}_{index}.stl"), part.mean(axis=0)
        trimesh.convex.convex_hull(part - middle).export(path)
        meshes.append((f"<mesh><uri>{escape(str(path))}</uri></mesh>", middle))
    return meshes


def _inertia(thing: Body) -> tuple[Array, Array]:
    """Its centre of mass, and its inertia about that."""
    middle = np.array([0, 0, thing.top / 2])
    match thing:
        case Cylinder(radius, height):
            across = (3 * radius**2 + height**2) / 12
            return middle, thing.mass * np.diag([across, across, radius**2 / 2])
        case Sphere(radius):
            return middle, thing.mass * 0.4 * radius**2 * np.eye(3)
    import trimesh

    faces = np.concatenate([trimesh.convex.convex_hull(part).triangles for part in thing.parts])
    solid = trimesh.triangles.mass_properties(faces)
    return np.asarray(solid.center_mass), np.asarray(solid.inertia) * thing.mass / solid.mass


def _words(numbers: Iterable[float]) -> str:
    return " ".join(str(float(number)) for number in numbers)


def _box(size: Iterable[float]) -> str:
    return f"<box><size>{_words(size)}</size></box>"


def _cylinder(radius: float, length: float) -> str:
    return f"<cylinder><radius>{radius}</radius><length>{length}</length></cylinder>"


def _tags(tag: str, shapes: list[Placed], rest: str) -> str:
    return "".join(
        f'<{tag} name="{tag}{index}"><pose>{_words(at)} 0 0 0</pose><geometry>{geometry}</geometry>{rest}</{tag}>'
        for index, (geometry, at) in enumerate(shapes)
    )


def _collisions(shapes: list[Placed], friction: float) -> str:
    rubbing = f"<friction><ode><mu>{friction}</mu><mu2>{friction}</mu2></ode></friction>"
    mask = f"<contact><collide_bitmask>{ALL_BITS}</collide_bitmask></contact>"
    return _tags("collision", shapes, f"<surface>{rubbing}{mask}</surface>")


def _visuals(shapes: list[Placed], colour: Iterable[float]) -> str:
    rgba = _words(colour)
    return _tags("visual", shapes, f"<material><ambient>{rgba}</ambient><diffuse>{rgba}</diffuse></material>")


def _static(name: str, shapes: str) -> str:
    return f'<model name="{name}"><static>true</static><link name="{name}">{shapes}</link></model>'
