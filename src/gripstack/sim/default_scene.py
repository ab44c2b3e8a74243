"""The scene that a rig has unless it is given another: that of `gripstack up --sim`."""

from collections.abc import Mapping
from pathlib import Path

from gripstack.core.behaviour.catalog import behaviours_of
from gripstack.core.behaviour.options import checked_scene_options
from gripstack.core.config.description import Description
from gripstack.sim.hardware import Hardware
from gripstack.sim.scene import Scene
from gripstack.sim.world import REAL, World
from gripstack.sim.world_file import load_world


def default_hardware(
    rig: Description,
    seed: int = 0,
    engine: str = "mujoco",
    world: str | Path | World = REAL,
    options: Mapping[str, str] | None = None,
) -> Hardware:
    """A rig in the scene of its first behaviour that has one, or on an empty floor. `options` are that scene's."""
    checked, world = checked_scene_options(rig, options or {}), load_world(world)
    for entry in behaviours_of(rig):
        if scene := entry.declared.value.scene:
            hardware: Hardware = entry.declared.load(scene)(rig, seed, engine, world, **checked)
            return hardware
    return Hardware(rig, Scene(), seed, engine, world)
