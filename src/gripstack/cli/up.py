"""`gripstack up`: a rig's nodes, as its launch file starts them."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from gripstack.cli import options
from gripstack.cli.console_flag import ConsoleFlag, announce
from gripstack.cli.options import EngineName
from gripstack.errors import InputError


def up(
    context: typer.Context,
    rig: options.RigArgument,
    sim: Annotated[
        bool, typer.Option("--sim", help="Run on simulated hardware. An engine's name may follow; by default mujoco.")
    ] = False,
    ports: options.PortsFlag = None,
    only: Annotated[list[str] | None, typer.Option(metavar="NODE...", help="Start only these nodes.")] = None,
    namespace: options.NamespaceFlag = "",
    network: options.NetworkFlag = False,
    record: Annotated[Path | None, typer.Option(metavar="BAG", help="Record a bag into this new folder.")] = None,
    state_publisher: Annotated[
        bool, typer.Option("--state-publisher", help="Start ROS 2's robot_state_publisher too.")
    ] = False,
    rviz: Annotated[bool, typer.Option("--rviz", help="Start RViz and robot_state_publisher too.")] = False,
    console: ConsoleFlag = False,
    seed: options.SeedFlag = 0,
    world: Annotated[str | None, options.WORLD_OPTION] = None,
    scene: options.SceneFlag = None,
    view: options.ViewFlag = False,
    scene_options: Mapping[str, str] | None = None,
    node_options: Mapping[str, str] | None = None,
) -> None:
    """Start a rig's ROS nodes, on its real boards or on simulated ones, until Ctrl-C."""
    from gripstack.cli.simulation import checked_simulation
    from gripstack.core.behaviour.options import flag_of
    from gripstack.errors import hint
    from gripstack.ros.launching.plan import Tools, rig_plan
    from gripstack.ros.launching.processes import Processes

    description = options.open_rig(rig)
    engines = [engine.value for engine in EngineName]
    engine, nodes = EngineName.mujoco.value, list(only or ())
    for word in context.args:  # the words after --sim and --only
        if sim and word in engines:
            engine = word
        elif only:
            nodes.append(word)
        else:
            raise InputError(f"unknown engine {word!r}; {hint(word, engines)}" if sim else f"what is {word!r} for?")
    simulation = None
    if sim:
        simulation = checked_simulation(description, engine, scene_options or {}, world, scene, seed, view)
    else:
        for name, value in {**(scene_options or {}), "world": world, "scene": scene, "view": view}.items():
            if value not in (None, False):
                raise InputError(f"{flag_of(name)} needs --sim")

    processes = Processes(announce)
    with options.until_interrupted(), tempfile.TemporaryDirectory(prefix="gripstack-") as folder:
        plan = rig_plan(
            description,
            Path(folder),
            Tools(state_publisher or rviz, rviz, console),
            sim=simulation,
            ports=ports,
            only=nodes,
            namespace=namespace,
            record=record,
            options=node_options,
            network=network,
        )
        with processes:
            for process in plan:
                processes.run(process)
            processes.wait()
    processes.check_recording()
