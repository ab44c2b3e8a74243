"""`gripstack sim`: the simulated hardware alone."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from gripstack.cli import options
from gripstack.cli.options import EngineName
from gripstack.cli.output import console


def sim(
    rig: options.RigArgument,
    ports: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the links to the boards' ports.")],
    clock: Annotated[bool, typer.Option("--clock", help="Publish /clock, for nodes with use_sim_time.")] = False,
    namespace: options.NamespaceFlag = "",
    network: options.NetworkFlag = False,
    engine: options.EngineFlag = EngineName.mujoco,
    seed: options.SeedFlag = 0,
    world: options.WorldFlag = "real",
    scene: options.SceneFlag = None,
    view: options.ViewFlag = False,
    scene_options: Mapping[str, str] | None = None,
) -> None:
    """Simulate a rig's hardware, with one pseudo-terminal for each board, until Ctrl-C."""
    from gripstack.errors import require
    from gripstack.sim.default_scene import default_hardware
    from gripstack.sim.terminals import Terminals
    from gripstack.sim.video import Window

    with ExitStack() as stack:
        hardware = stack.enter_context(
            closing(default_hardware(options.open_rig(rig), seed, engine.value, world, scene_options, scene))
        )
        shared = None
        if clock:
            require("rclpy", "ros")
            from gripstack.ros.sim_clock import SimClock

            shared = stack.enter_context(SimClock(namespace, network))
        window = stack.enter_context(closing(Window(hardware))) if view else None
        terminals = stack.enter_context(Terminals(hardware, ports, shared))
        with options.until_interrupted():
            console().print(f"{len(hardware.boards)} simulated boards are in {ports}. Ctrl-C ends them.")
            while True:
                terminals.step()
                if window:
                    window.draw()
