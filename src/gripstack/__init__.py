"""A ROS 2 control stack for robots made of Arduino boards and unusual grippers.

These are its public names. Each is imported when it is first used, so that the command line starts quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gripstack.cli.guide import Guide
    from gripstack.console.panel import Cloud, Panel
    from gripstack.console.snapshot import Snapshot
    from gripstack.core.behaviour.base import Failure, Steps
    from gripstack.core.behaviour.exchange import Observation, Status
    from gripstack.core.behaviour.runs import RunFailed
    from gripstack.core.behaviour.services import service
    from gripstack.core.behaviour.shapes import Shape
    from gripstack.core.behaviour.verbs import Behaviour
    from gripstack.core.boards.actuator import Actuator
    from gripstack.core.boards.channels import Channel
    from gripstack.core.boards.drivers import Board
    from gripstack.core.boards.findings import Finding
    from gripstack.core.config.calibration import Calibration
    from gripstack.core.config.chips import Pin
    from gripstack.core.config.description import Description, load_rig
    from gripstack.core.config.leads import Lead
    from gripstack.core.config.specs import BoardSpec
    from gripstack.core.link.schema import F32, I16, I32, U8, U16, U32, pack, record
    from gripstack.core.validation import Settings
    from gripstack.errors import GripstackError, InputError
    from gripstack.script import Robot, connect, simulate
    from gripstack.sim.bench import Wires
    from gripstack.sim.flaws import Flaws
    from gripstack.sim.hardware import Hardware
    from gripstack.sim.objects import Cylinder
    from gripstack.sim.scene import Contact, Desk, Scene
    from gripstack.sim.world import World

_MODULES = {
    "script": ("Robot", "connect", "simulate"),
    "errors": ("GripstackError", "InputError"),
    "core.behaviour.verbs": ("Behaviour",),
    "core.behaviour.base": ("Failure", "Steps"),
    "core.behaviour.exchange": ("Observation", "Status"),
    "core.behaviour.runs": ("RunFailed",),
    "core.behaviour.shapes": ("Shape",),
    "core.behaviour.services": ("service",),
    "core.validation": ("Settings",),
    "core.config.description": ("Description", "load_rig"),
    "core.config.specs": ("BoardSpec",),
    "core.config.leads": ("Lead",),
    "core.config.calibration": ("Calibration",),
    "cli.guide": ("Guide",),
    "core.config.chips": ("Pin",),
    "core.boards.drivers": ("Board",),
    "core.boards.actuator": ("Actuator",),
    "core.boards.channels": ("Channel",),
    "core.link.schema": ("F32", "I16", "I32", "U8", "U16", "U32", "pack", "record"),
    "core.boards.findings": ("Finding",),
    "console.panel": ("Cloud", "Panel"),
    "console.snapshot": ("Snapshot",),
    "sim.bench": ("Wires",),
    "sim.hardware": ("Hardware",),
    "sim.flaws": ("Flaws",),
    "sim.objects": ("Cylinder",),
    "sim.scene": ("Contact", "Desk", "Scene"),
    "sim.world": ("World",),
}
__all__ = [
    "F32",
    "I16",
    "I32",
    "U8",
    "U16",
    "U32",
    "Actuator",
    "Behaviour",
    "Board",
    "BoardSpec",
    "Calibration",
    "Channel",
    "Cloud",
    "Contact",
    "Cylinder",
    "Description",
    "Desk",
    "Failure",
    "Finding",
    "Flaws",
    "GripstackError",
    "Guide",
    "Hardware",
    "InputError",
    "Lead",
    "Observation",
    "Panel",
    "Pin",
    "Robot",
    "RunFailed",
    "Scene",
    "Settings",
    "Shape",
    "Snapshot",
    "Status",
    "Steps",
    "Wires",
    "World",
    "connect",
    "load_rig",
    "pack",
    "record",
    "service",
    "simulate",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            globals()[name] = getattr(importlib.import_module(f"gripstack.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'gripstack' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
