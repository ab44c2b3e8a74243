"""Starts a behaviour's runs over ROS and follows them, as any user's node could."""

import time
from collections import deque
from collections.abc import Sequence

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from gripstack.errors import GripstackError
from gripstack.nodes import convert
from gripstack.robot.behaviour import Status
from gripstack.robot.observer import RIG, run_status

START_TIME = 120.0  # s; on a busy Raspberry Pi the nodes are slow to start
RETRY = 0.2  # s


class RunClient:
    """Something else spins the node. Call `poll` often; it never waits."""

    def __init__(self, node: Node, group: str, tasks: Sequence[str]) -> None:
        self.status = Status()
        self._before = 0  # the last task's run
        self.events: deque[Status] = deque()
        self._node = node
        self._clients = [node.create_client(Trigger, f"{group}/{task}") for task in tasks]
        node.create_subscription(DiagnosticArray, f"{group}/status", self._on_status, convert.EVENTS)

    def begin(self) -> None:
        """Turn to the next task. `status` is idle until its run has started."""
        self._client = self._clients.pop(0)
        self._before, self.status = self.status.run, Status()
        self._answer: Future | None = None
        self._started = False
        self._refusal = f"nothing serves {self._client.srv_name}"
        self._deadline, self._retry_at = time.monotonic() + START_TIME, 0.0

    def poll(self, unready: str = "") -> None:
        """Ask until the behaviour agrees: it refuses while the rig is connecting or homing.

        While the caller gives a reason for being `unready`, it does not ask.
        """
        if self._started:
            return
        now = time.monotonic()
        if self._answer and self._answer.done():
            answer, self._answer = self._answer.result(), None
            self._started, self._refusal, self._retry_at = answer.success, answer.message, now + RETRY
        elif now > self._deadline:
            raise GripstackError(f"the run did not start: {unready or self._refusal}")
        elif not unready and now > self._retry_at and self.status.run == 0 and self._client.service_is_ready():
            if self._node.count_publishers(RIG) > 1:
                raise GripstackError("another robot is on this ROS domain: unset ROS_DOMAIN_ID, or choose another")
            # A request can be lost while the two ends are still finding each other.
            self._answer, self._retry_at = self._client.call_async(Trigger.Request()), now + 10 * RETRY

    def _on_status(self, message: DiagnosticArray) -> None:
        if (status := run_status(message)).run > self._before:
            self.status = status
            self.events.append(self.status)
            self._started = True
