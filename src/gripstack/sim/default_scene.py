"""The simulated hardware of `gripstack up --sim` and `simulate`: in a scene file's scene, or else in the rig's own."""

from collections.abc import Mapping
from pathlib import Path

from gripstack.core.behaviour.catalog import behaviours_of
from gripstack.core.behaviour.options import checked_scene_options, flag_of
from gripstack.core.config.description import Description
from gripstack.errors import InputError
from gripstack.sim.flaws import Flaws
from gripstack.sim.hardware import Hardware
from gripstack.sim.layout import Layout, told_desk_height
from gripstack.sim.scene import Scene
from gripstack.sim.scene_file import load_scene
from gripstack.sim.world import REAL, World
from gripstack.sim.world_file import load_world


def default_hardware(
    rig: Description,
    seed: int = 0,
    engine: str = "mujoco",
    world: str | Path | World = REAL,
    options: Mapping[str, str] | None = None,
    scene: str | Path | None = None,
) -> Hardware:
    """A rig in the file `scene`, or in the scene of its first behaviour that has one, or on an empty floor.

    `options` are those of the behaviour's scene.
    """
    checked, world = checked_scene_options(rig, options or {}), load_world(world)
    if scene is not None:
        return Hardware(rig, scene_from_file(rig, scene, Flaws(world, rig, seed), checked), seed, engine, world)
    for entry in behaviours_of(rig):
        if own := entry.declared.value.scene:
            hardware: Hardware = entry.declared.load(own)(rig, seed, engine, world, **checked)
            return hardware
    return Hardware(rig, Scene(), seed, engine, world)


def scene_from_file(rig: Description, path: str | Path, flaws: Flaws, options: Mapping[str, str]) -> Scene:
    """A file's scene in place of the rig's own, or InputError. It refuses any `options` for the rig's own."""
    for entry in behaviours_of(rig):
        if entry.declared.value.needs_its_scene:
            raise InputError(f"{rig.name} takes no scene file: its node {entry.key} is simulated in a scene of its own")
    for name in options:
        raise InputError(f"{flag_of(name)} changes the rig's own scene, which a scene file replaces: give only one")
    file = load_scene(path)
    try:
        return Layout(rig).scene(file, told_desk_height(rig), flaws.desk_error)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
