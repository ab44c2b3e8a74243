"""The simulation that `gripstack up` or a launch file is asked for, checked before any process starts."""

from collections.abc import Mapping
from pathlib import Path

from gripstack.cli.options import found_engine
from gripstack.core.config.description import Description
from gripstack.ros.launching.plan import Simulation


def checked_simulation(
    rig: Description,
    engine: str,
    options: Mapping[str, str],
    world: str | None,
    scene: Path | None,
    seed: int = 0,
    view: bool = False,
) -> Simulation:
    """What the plan needs, or the error that the simulator would end with."""
    from gripstack.sim.world_file import NAMED, load_world

    found_engine(engine)
    world = world or "real"
    loaded = load_world(world)
    if scene:
        from gripstack.sim.default_scene import scene_from_file
        from gripstack.sim.flaws import Flaws

        scene_from_file(rig, scene, Flaws(loaded, rig, seed), options)
        scene = scene.expanduser().absolute()
    if world not in NAMED:
        world = str(Path(world).expanduser().absolute())
    return Simulation(engine, options, seed, view, world, scene)
