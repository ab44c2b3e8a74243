"""A ROS node for a script or a command, with a context and a thread of its own, and no signal handlers."""

import os
import re
import secrets
import threading
import time
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from concurrent.futures import TimeoutError as FutureTimeout  # not the built-in one before Python 3.11
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from typing import TypeVar

import rclpy
from rclpy.exceptions import InvalidHandle
from rclpy.signals import SignalHandlerOptions

from gripstack.core.behaviour.runs import LinkLost
from gripstack.errors import GripstackError, InputError
from gripstack.ros.executor import Executor
from gripstack.ros.isolation import clock_topic

T = TypeVar("T")

POLL = 0.005  # s between looks at a condition
CHORE_PERIOD = 0.5  # s


class Session:
    """A context. `kind` begins the node's name. Which computers can reach it is up to the environment.

    The node's thread does each of the `chores` about twice a second.
    """

    def __init__(self, kind: str, namespace: str) -> None:
        if not isinstance(namespace, str) or not re.fullmatch(r"/?([A-Za-z_]\w*(/|$))*", namespace, re.ASCII):
            raise InputError(f"{namespace!r} is not a ROS namespace: use letters, digits and _, with a letter first")
        self.namespace = "/" + namespace.strip("/")
        self._jobs: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self.chores: list[Callable[[], None]] = []
        self._closing = False
        self._broken: Exception | None = None
        with ExitStack() as opened:
            self._context = context = rclpy.Context()
            try:
                rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
            except RuntimeError as error:
                raise InputError(f"ROS did not start: {error}") from None
            opened.callback(context.try_shutdown)
            self.node = rclpy.create_node(
                f"{kind}_{os.getpid()}_{secrets.token_hex(2)}",
                namespace=self.namespace,
                context=context,
                cli_args=["--ros-args", "-r", f"/clock:={clock_topic(namespace.strip('/'))}"],
                start_parameter_services=False,
                enable_rosout=False,
            )
            opened.callback(self.node.destroy_node)
            self._executor = Executor(context=context)
            opened.callback(self._executor.shutdown)
            self._wake = self.node.create_guard_condition(self._do_jobs)
            self._executor.add_node(self.node)
            self._opened = opened.pop_all()
        self._thread = threading.Thread(target=self._spin, name="gripstack ros", daemon=True)
        self._thread.start()
        _sessions.add(self)

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def was_shut_down(self) -> bool:
        """Whether something else has ended it. The signal handlers of a plain `rclpy.init()` end every context."""
        return not self._closing and not self._context.ok()

    def post(self, job: Callable[[], object]) -> None:
        """Have the node's thread do something, in the order of posting."""
        self.check()
        self._jobs.put(job)
        self._wake.trigger()

    def do(self, job: Callable[[], T]) -> T:
        """The same, and wait for its result. Ctrl-C thus never strikes in the middle of rclpy."""
        result: Future[T] = Future()

        def attempt() -> None:
            try:
                result.set_result(job())
            except Exception as error:  # noqa: BLE001 - the caller raises it again
                result.set_exception(error)

        self.post(attempt)
        while True:
            try:
                result.exception(timeout=0.05)
            except FutureTimeout:
                self.post(lambda: None)  # a wake-up is lost if it comes just as the executor ends a wait
            else:
                return result.result()

    def wait_for(self, condition: Callable[[], object], timeout: float) -> bool:
        """Whether a condition came true within so many real seconds."""
        deadline = time.monotonic() + timeout
        while not condition():
            self.check()
            if time.monotonic() > deadline:
                return False
            time.sleep(POLL)
        return True

    def check(self) -> None:
        """Raise GripstackError if the node no longer spins."""
        if self.was_shut_down:
            raise LinkLost("ROS was shut down in this process, as Ctrl-C does after rclpy.init(): connect again")
        if self._broken:
            raise LinkLost(f"the link to ROS broke: {self._broken!r}") from self._broken
        if self._closing:
            raise GripstackError("the link to ROS is closed")

    def close(self) -> None:
        """End the node. Any thread may call it, also more than once."""
        self._closing = True
        if threading.current_thread() is not self._thread:
            with suppress(InvalidHandle):  # it has ended already
                self._wake.trigger()
            self._thread.join()

    def _do_jobs(self) -> None:
        while not self._jobs.empty():
            self._jobs.get()()

    def _spin(self) -> None:
        chores_due = 0.0
        with self._opened:
            try:
                while not self._closing:
                    self._executor.spin_once(timeout_sec=CHORE_PERIOD)
                    self._do_jobs()
                    if time.monotonic() >= chores_due:
                        chores_due = time.monotonic() + CHORE_PERIOD
                        for chore in self.chores:
                            chore()
            except Exception as error:  # noqa: BLE001 - `check` raises it in the caller's thread
                self._broken = error
                while not self._closing:  # the caller may still be using the node
                    time.sleep(0.05)


_sessions: weakref.WeakSet[Session] = weakref.WeakSet()


def close_sessions() -> None:
    """End all of this process's, and so any `connect` that waits. Python aborts if it exits in the middle of rclpy."""
    for session in list(_sessions):
        session.close()
