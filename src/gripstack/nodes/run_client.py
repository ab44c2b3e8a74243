"""Starts one run of a behaviour over ROS and follows it, as any user's node could."""

import time
from collections import deque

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

    def __init__(self, node: Node, group: str, service: str) -> None:
        self.status = Status()
        self.events: deque[Status] = deque()
        self._node = node
        self._client = node.create_client(Trigger, f"{group}/{service}")
        self._answer: Future | None = None
        self._started = False
        self._refusal = f"nothing serves {group}/{service}"
        self._deadline, self._retry_at = time.monotonic() + START_TIME, 0.0
        node.create_subscription(DiagnosticArray, f"{group}/status", self._on_status, convert.EVENTS)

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
        if (status := run_status(message)).run:
            self.status = status
            self.events.append(self.status)
            self._started = True
