"""Sets another node's parameters without waiting, for a caller that also steps the simulation."""

import time
from collections.abc import Mapping

from rcl_interfaces.srv import SetParametersAtomically
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.task import Future

from gripstack.errors import InputError
from gripstack.ros.run_client import ANSWER_TIME


class ParameterSetter:
    """Something else spins the node. After `begin`, call `poll` until it gives nothing."""

    def __init__(self, node: Node, owner: str) -> None:
        self._owner = owner
        self._client = node.create_client(SetParametersAtomically, f"{owner}/set_parameters_atomically")
        self.begin({})

    def begin(self, values: Mapping[str, object]) -> None:
        """Turn to these values."""
        self._unset = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        self._answer: Future | None = None
        self._retry_at = 0.0

    def poll(self) -> str:
        """Why they are not set yet. It raises InputError if the node refuses them."""
        if not self._unset:
            return ""
        if self._answer and self._answer.done():
            result = self._answer.result().result
            if not result.successful:
                raise InputError(result.reason)
            self._unset = []
            return ""
        if time.monotonic() >= self._retry_at and self._client.service_is_ready():
            self._answer = self._client.call_async(SetParametersAtomically.Request(parameters=self._unset))
            self._retry_at = time.monotonic() + ANSWER_TIME
        return f"{self._owner} does not answer for its parameters"
