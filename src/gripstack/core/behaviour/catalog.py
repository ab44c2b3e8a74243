"""The nodes that a rig file can name, and their settings. It does not import rclpy."""

import re
import sys
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from pydantic import Field

from gripstack.core.behaviour.base import BaseBehaviour, Host
from gripstack.core.behaviour.observer import Observer
from gripstack.core.behaviour.services import snake_case
from gripstack.core.boards.channels import Channel
from gripstack.core.config.description import Description
from gripstack.core.registry import Declared, registry
from gripstack.core.validation import Settings, validated
from gripstack.errors import GripstackError, InputError
from gripstack.plugin import BehaviourKind, Plugin

S = TypeVar("S", bound=Settings)
TOPIC = r"^/?[A-Za-z][A-Za-z0-9_]*(/[A-Za-z][A-Za-z0-9_]*)*$"
_CONTROLLER = r" *[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)* *(:[^,]*)?"
CONTROLLERS = rf"^({_CONTROLLER}(,{_CONTROLLER})*)?$"


class BridgeSettings(Settings):
    """The parameters of the node `bridge`. Those that are frozen are read once, at the start."""

    ports: str = Field("", frozen=True, description="Serial ports as globs, with commas between. Empty: any Arduino.")
    connect_timeout_s: float = Field(8.0, gt=0, frozen=True, description="Exit if no board has answered by then.")
    range_topic: str = Field("range", pattern=TOPIC, frozen=True, description="Where the ranger is published.")
    touch_topic: str = Field("touch", pattern=TOPIC, frozen=True, description="Where touch is published.")
    stamped_cmd_vel: bool = Field(False, frozen=True, description="Whether cmd_vel's own type is TwistStamped.")
    publish_tf: bool = Field(True, frozen=True, description="Put odom on /tf. Turn it off if a filter does that.")
    arm_controllers: str = Field(
        "arm_controller", pattern=CONTROLLERS, frozen=True, description="For MoveIt: NAME, NAME: JOINT JOINT, …"
    )
    gripper_controllers: str = Field(
        "gripper_controller", pattern=CONTROLLERS, frozen=True, description="The same, for grippers."
    )
    resting_joints: str = Field("", frozen=True, description="Undriven joints to publish at zero, with commas between.")
    home_on_start: bool = Field(False, frozen=True, description="Home at once. Only for a robot in its home pose.")
    home_joints: str = Field("", description="What `home` homes, with commas between. Empty: all that are not homed.")


CORE_NODES: dict[str, type[Settings]] = {"bridge": BridgeSettings, "odom_tf": Settings}


@dataclass(frozen=True)
class BehaviourEntry:
    """A behaviour of a rig. `key` is its entry under `nodes:`, which is a plug-in's name for it or `module:Class`."""

    key: str
    declared: Declared[BehaviourKind]
    behaviour: type[BaseBehaviour]

    @property
    def group(self) -> str:
        """What the names of its services and topics begin with."""
        return self.behaviour.group


def node_name(key: str) -> str:
    """The ROS name of an entry under `nodes:`. That of `dance:SlowWave` is `slow_wave`."""
    return snake_case(key.rpartition(":")[2]) if ":" in key else key


def check_key(rig: Description, key: str) -> None:
    """Refuse an entry under `nodes:` that names nothing. It imports no behaviour."""
    if ":" in key:
        if not re.fullmatch(r"\w+(\.\w+)*:[A-Za-z]\w*", key, re.ASCII):
            raise InputError(f"{rig.path}: nodes: {key!r} is not of the form module:Class")
    elif key not in CORE_NODES and key not in registry().behaviours:
        raise InputError(f"{rig.path}: nodes: unknown node {key!r}; {registry().behaviours.advice(key, *CORE_NODES)}")


def behaviour_entry(rig: Description, key: str) -> BehaviourEntry:
    """Import a behaviour, or raise GripstackError. The module of a `module:Class` may lie beside the rig file."""
    check_key(rig, key)
    if ":" in key:
        if str(rig.path.parent) not in sys.path:
            sys.path.append(str(rig.path.parent))
        declared = Declared(key, BehaviourKind(key), f"a behaviour of {rig.path}", Plugin())
    else:
        declared = registry().behaviours[key]
    behaviour = declared.load(declared.value.behaviour)
    if not (isinstance(behaviour, type) and issubclass(behaviour, BaseBehaviour)):
        raise GripstackError(f"{declared.origin} is broken: {declared.value.behaviour} is no gripstack.Behaviour")
    if not re.fullmatch(TOPIC, behaviour.group):
        raise GripstackError(f"{declared.origin} is broken: its group {behaviour.group!r} is no ROS name")
    return BehaviourEntry(key, declared, behaviour)


def behaviours_of(rig: Description) -> list[BehaviourEntry]:
    """The behaviours that a rig file names, in its order."""
    return [behaviour_entry(rig, key) for key in rig.file.nodes if key not in CORE_NODES]


def settings_model(rig: Description, key: str) -> type[Settings]:
    """The type of any node's parameters."""
    return CORE_NODES.get(key) or behaviour_entry(rig, key).behaviour.parameters


def node_settings(rig: Description, name: str, model: type[S]) -> S:
    """A node's settings as the rig file gives them."""
    return validated(model, rig.file.nodes.get(name) or {}, f"{rig.path}: nodes.{name}")


def rig_observer(rig: Description) -> Observer:
    """An observer for the topics that this rig's bridge publishes."""
    bridge = node_settings(rig, "bridge", BridgeSettings)
    return Observer(rig, bridge.range_topic, bridge.touch_topic)


def output_channels(rig: Description) -> list[Channel]:
    """The topics of its behaviours' `outputs`. Each behaviour is made once, since only then does it name them."""
    channels: list[Channel] = []
    for entry in behaviours_of(rig):
        if entry.behaviour.outputs is not BaseBehaviour.outputs:
            settings = partial(node_settings, rig, entry.key, entry.behaviour.parameters)
            channels += entry.behaviour.create(rig, Host(settings, replay=True)).outputs()
    return channels


def check_nodes(rig: Description) -> None:
    """Refuse a rig file that names an unknown node or parameter, or gives two things one name."""
    names, groups = [*CORE_NODES], ["rig", "joint_trajectory"]
    for entry in behaviours_of(rig):
        if node_name(entry.key) in names or entry.group in groups:
            raise InputError(f"{rig.path}: nodes: the name or the group {entry.group!r} of {entry.key} is taken")
        names.append(node_name(entry.key))
        groups.append(entry.group)
    for board in rig.file.boards:
        if board in names:
            raise InputError(f"{rig.path}: boards: {board} is the name of a node, so a board cannot have it")
        if board in groups:
            raise InputError(
                f"{rig.path}: boards: the topic {board}/status is taken, so a board cannot be named {board}"
            )
    for key in rig.file.nodes:
        node_settings(rig, key, settings_model(rig, key))
