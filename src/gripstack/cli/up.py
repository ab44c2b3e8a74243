"""`gripstack up`: a rig's nodes."""

import os
import time
from contextlib import ExitStack, closing
from typing import Annotated

import typer

from gripstack.cli import options
from gripstack.cli.options import EngineName
from gripstack.errors import InputError, require


def up(
    context: typer.Context,
    rig: options.RigArgument,
    sim: Annotated[
        bool, typer.Option("--sim", help="Run on simulated hardware. An engine's name may follow; by default mujoco.")
    ] = False,
    ports: options.PortsFlag = None,
    only: Annotated[list[str] | None, typer.Option(metavar="NODE...", help="Start only these nodes.")] = None,
    namespace: options.NamespaceFlag = "",
    name: options.ObjectFlag = None,
    seed: options.SeedFlag = 0,
    view: options.ViewFlag = False,
) -> None:
    """Start a rig's ROS nodes, on its real boards or on simulated ones, until Ctrl-C."""
    from gripstack.nodes.processes import Processes
    from gripstack.validation import hint

    description = options.open_rig(rig)
    engines = [engine.value for engine in EngineName]
    known, nodes = list(description.file.nodes), list(only or ())
    engine = EngineName.mujoco.value
    for word in context.args:  # the words after --sim and --only
        if sim and word in engines:
            engine = word
        elif only:
            nodes.append(word)
        else:
            raise InputError(f"unknown engine {word!r}; {hint(word, engines)}" if sim else f"what is {word!r} for?")
    for node in nodes:
        if node not in known:
            raise InputError(f"{description.name} has no node {node!r}; {hint(node, known)}")
    if sim and ports:
        raise InputError("--sim makes its own ports, so it cannot be used with --ports")
    if not sim and (name or view):
        raise InputError("--object and --view need --sim")
    require("rclpy", "ros")
    nodes = list(dict.fromkeys(nodes or known))

    with options.until_interrupted(), ExitStack() as stack:
        if not sim:
            processes = stack.enter_context(Processes())
            for node in nodes:
                own = {"ports": ports} if ports and node == "bridge" else {}
                processes.start(node, {"rig": str(description.path), **own}, namespace)
            while True:
                processes.check()
                time.sleep(0.1)

        from gripstack.cli.live import simulated_robot
        from gripstack.cli.sim import make_hardware
        from gripstack.sim.video import Window

        os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
        hardware = stack.enter_context(closing(make_hardware(description, name, seed, engine)))
        window = stack.enter_context(closing(Window(hardware))) if view else None
        terminals, _, processes = stack.enter_context(simulated_robot(hardware, nodes, {}, namespace))
        while True:
            terminals.step()
            processes.check()
            if window:
                window.draw()
