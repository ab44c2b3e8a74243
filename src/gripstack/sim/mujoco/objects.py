"""Adds a scene's loose objects to a MuJoCo model."""

import math
from typing import Any

import mujoco
from scipy.spatial import ConvexHull

from gripstack.sim.objects import COLOURS, Body, Box, Cylinder, Sphere

KINDS = mujoco.mjtGeom


def body_name(name: str) -> str:
    """MuJoCo's name for an object, which no link of a robot has."""
    return f"object::{name}"


def add_object(spec: mujoco.MjSpec, name: str, thing: Body, base: float, number: int) -> list[Any]:
    """Stand an object on the height `base`, in the colour of its `number`. Returns its geoms."""
    turn = (math.cos(thing.yaw / 2), 0, 0, math.sin(thing.yaw / 2))
    body = spec.worldbody.add_body(name=body_name(name), pos=(thing.x, thing.y, base), quat=turn)
    body.add_freejoint()
    common = {"name": body.name, "pos": (0, 0, thing.top / 2), "mass": thing.mass}
    match thing:
        case Cylinder(radius, height):
            body.add_geom(type=KINDS.mjGEOM_CYLINDER, size=(radius, height / 2, 0), **common)
        case Box(length, width, height):
            body.add_geom(type=KINDS.mjGEOM_BOX, size=(length / 2, width / 2, height / 2), **common)
        case Sphere(radius):
            body.add_geom(type=KINDS.mjGEOM_SPHERE, size=(radius, 0, 0), **common)
        case _:
            hulls = [ConvexHull(part) for part in thing.parts]
            density = thing.mass / sum(hull.volume for hull in hulls)
            for index, hull in enumerate(hulls):
                mesh = spec.add_mesh(name=f"{body.name}::{index}", uservert=hull.points[hull.vertices].ravel())
                body.add_geom(name=mesh.name, type=KINDS.mjGEOM_MESH, meshname=mesh.name, density=density)
    for geom in body.geoms:
        geom.rgba = COLOURS[number % len(COLOURS)]
    return list(body.geoms)
