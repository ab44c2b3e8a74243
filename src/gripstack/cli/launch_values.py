"""Reads the launch files' arguments, which are all text, into the same plans that `gripstack up` makes."""

import math
from collections.abc import Mapping
from pathlib import Path

import typer

from gripstack.cli import options
from gripstack.cli.bag import MAX_RATE, MIN_RATE
from gripstack.cli.options import EngineName
from gripstack.cli.simulation import checked_simulation
from gripstack.core.registry import registry
from gripstack.errors import InputError, hint
from gripstack.ros.launching.plan import Tools, replay_plan, rig_plan
from gripstack.ros.launching.processes import Process

Values = Mapping[str, str]


def rig(values: Values, folder: Path) -> list[Process]:
    """The plan of a rig's launch file."""
    engine = _choice(values, "sim", ["none", *(engine.value for engine in EngineName)])
    for_scene, for_nodes = (
        {name: values[name] for name in known if values.get(name)}
        for known in (registry().scene_options(), registry().node_options())
    )
    view = _truth(values, "view")
    description, world, simulation = options.open_rig(values["rig"]), values["world"], None
    scene = Path(values["scene"]) if values["scene"] else None
    if engine != "none":
        simulation = checked_simulation(description, engine, for_scene, world, scene, view=view)
    else:
        for name, value in {**for_scene, "world": world, "scene": scene, "view": view}.items():
            if value:
                raise InputError(f"{name}:= needs sim:=")
    return rig_plan(
        description,
        folder,
        _tools(values),
        sim=simulation,
        ports=values["ports"],
        only=values["only"].replace(",", " ").split(),
        namespace=_namespace(values),
        record=Path(values["record"]).expanduser() if values["record"] else None,
        options=for_nodes,
        network=_truth(values, "network"),
    )


def replay(values: Values, folder: Path) -> list[Process]:
    """The plan of replay.launch.py."""
    try:
        rate = float(values["rate"])
    except ValueError:
        rate = math.nan
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"rate:={values['rate']} must be a number from {MIN_RATE:g} to {MAX_RATE:g}")
    bag, tools, loop = Path(values["bag"]).expanduser(), _tools(values), _truth(values, "loop")
    named = options.open_rig(values["rig"]) if values["rig"] else None
    namespace, network = _namespace(values), _truth(values, "network")
    return replay_plan(bag, folder, tools, rig=named, rate=rate, loop=loop, namespace=namespace, network=network)


def _choice(values: Values, name: str, valid: list[str]) -> str:
    value = values[name].lower()
    if value not in valid:
        raise InputError(f"{name}:={values[name]} is unknown; {hint(value, valid)}")
    return value


def _truth(values: Values, name: str) -> bool:
    """As launch's own conditions read it."""
    return values[name] == "1" or (values[name] != "0" and _choice(values, name, ["true", "false"]) == "true")


def _tools(values: Values) -> Tools:
    return Tools(_truth(values, "state_publisher"), _truth(values, "rviz"), _truth(values, "console"))


def _namespace(values: Values) -> str:
    try:
        return options.namespace_of(values["namespace"])
    except typer.BadParameter as error:
        raise InputError(f"namespace: {error}") from None
