"""What every gripstack node has: a rig, settings that are ROS parameters, and names within its namespace."""

import time
from dataclasses import replace
from typing import Generic, TypeVar, cast

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from gripstack.core.behaviour.catalog import (
    CORE_NODES,
    check_key,
    check_nodes,
    node_name,
    node_settings,
    settings_model,
)
from gripstack.core.behaviour.statuses import RIG_STATUS
from gripstack.core.behaviour.topics import TRAJECTORY
from gripstack.core.config.description import Description, load_rig
from gripstack.core.registry import registry
from gripstack.core.validation import NO_NUMBER, Settings, validated
from gripstack.errors import GripstackError, InputError, hint
from gripstack.ros import network
from gripstack.ros.bag.recorder_wait import RecorderWait
from gripstack.ros.outlet import prefix_of
from gripstack.ros.tenancy import DISCOVERY_TIME, Role, Tenancy, roles_of

S = TypeVar("S", bound=Settings)


class RigNode(Node, Generic[S]):
    """`key` is its entry under a rig file's `nodes:`, which gives each setting's default. Parameters override it."""

    def __init__(self, key: str) -> None:
        super().__init__(node_name(key))
        network.secure()
        self._discovered_at = time.monotonic() + DISCOVERY_TIME
        self.simulated = bool(self.get_parameter("use_sim_time").value)
        self.recorder = RecorderWait(self)
        self.fatal: BaseException | None = None  # set from any thread, it ends the process
        self.prefix = prefix_of(self)
        about = ParameterDescriptor(description="An installed rig's name, or a rig file's path.", read_only=True)
        self.description = load_rig(self.declare_parameter("rig", _own_rig(key), about).value)
        check_nodes(_without_behaviours(self.description) if key in CORE_NODES else self.description)

        self._model = cast(type[S], settings_model(self.description, key))
        self._declare_settings(node_settings(self.description, key, self._model))
        self.settings()
        self.add_on_set_parameters_callback(self._check)
        self.tenancies: list[Tenancy] = []  # that of its own namespace comes first
        self._roles = roles_of(key, self.simulated, network.in_force().closed)
        self._occupy(self.get_namespace(), self._roles)

    def settings(self, **changes: object) -> S:
        """The parameters as they are now."""
        fields = self._model.model_fields
        values = {key: self.get_parameter(key).value for key in fields} | changes
        optional = (key for key, field in fields.items() if field.annotation in (int | None, float | None))
        return validated(self._model, values | {key: None for key in optional if values[key] == NO_NUMBER}, "parameter")

    def occupy_arms(self) -> None:
        """Call it when the node has its topics: an arm that it commands or serves may be in another namespace."""
        ends = self.subscriptions if Role.BRIDGE in self._roles else self.publishers
        for namespace, _, name in [end.topic_name.rpartition("/") for end in ends]:
            if name == TRAJECTORY.topic and all(each.namespace != (namespace or "/") for each in self.tenancies):
                self._occupy(namespace, [role for role in self._roles if role is not Role.BRIDGE])

    def avoid_real_robots(self) -> None:
        """On simulated time, raise GripstackError if a real robot has come within reach."""
        for tenancy in self.tenancies:
            if self.simulated and tenancy.announced(Role.REAL):
                raise GripstackError(tenancy.clash(Role.REAL))

    def destroy_node(self) -> None:
        super().destroy_node()
        for tenancy in self.tenancies:
            tenancy.leave()

    def on_spin(self) -> None:
        """The executor has run a callback, or waited 0.1 s for one."""

    def close(self) -> None:
        """Leave the robot safe: the process is about to end."""

    def _declare_settings(self, defaults: S) -> None:
        fields = self._model.model_fields
        for name in self._parameter_overrides:
            if not self.has_parameter(name) and name not in fields and "." not in name:
                self.get_logger().warning(f"unknown parameter {name!r}; {hint(name, list(fields))}")
        for name, field in fields.items():
            # Dynamic typing lets `friction:=1` through as the number that it is; the model checks the type.
            about = ParameterDescriptor(
                description=field.description or "", read_only=bool(field.frozen), dynamic_typing=True
            )
            self.declare_parameter(name, getattr(defaults, name), about)

    def _occupy(self, namespace: str, roles: list[Role]) -> None:
        """Raise GripstackError if a rival was there first. It looks before it shows itself, and so stops no robot."""
        tenancy = Tenancy(namespace, self)
        self.tenancies.append(tenancy)
        tenancy.take(roles)
        if roles and not network.in_force().closed:
            time.sleep(max(0.0, self._discovered_at - time.monotonic()))
            self.avoid_real_robots()
            if Role.REAL in roles and tenancy.announced(Role.SIMULATED):
                raise GripstackError(tenancy.clash(Role.SIMULATED))
            has_bridge = self.count_publishers(tenancy.topic(RIG_STATUS.topic)) and not tenancy.announced(Role.REPLAY)
            if Role.BRIDGE in roles and has_bridge:
                raise GripstackError(tenancy.clash(Role.BRIDGE))
        for role in set(roles) - {Role.BRIDGE}:  # a bridge is known by its `rig/status`
            tenancy.announce(role)

    def _check(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            self.settings(**{p.name: p.value for p in parameters if p.name in self._model.model_fields})
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


def _without_behaviours(rig: Description) -> Description:
    """To check a behaviour is to import it, and its libraries would add a third to the bridge's memory."""
    for key in rig.file.nodes:
        check_key(rig, key)
    nodes = {key: settings for key, settings in rig.file.nodes.items() if key in CORE_NODES}
    return replace(rig, file=rig.file.model_copy(update={"nodes": nodes}))


def _own_rig(key: str) -> str:
    """The rig of a node that is told none: the first of its own plug-in, or else the default one."""
    behaviours = registry().behaviours
    own_rigs = behaviours[key].plugin.rigs if key in behaviours else {}
    return next(iter(own_rigs), registry().default_rig())
