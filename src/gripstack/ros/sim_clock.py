"""The simulator's node: it publishes the time, and knows whether a behaviour has fallen behind."""

import threading
import time

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header

from gripstack.core.behaviour.topics import seconds
from gripstack.ros import convert
from gripstack.ros.executor import Executor
from gripstack.ros.isolation import clock_topic
from gripstack.ros.network import choose, confine, secure

PROGRESS_TOPIC = "sim/progress"  # a behaviour's name and its simulated time during a run; zero when the run has ended
PROGRESS_PERIOD = 0.04  # s
MAX_LEAD = 0.1  # simulated s ahead of a running behaviour
PATIENCE = 10.0  # s after which a behaviour that says nothing is taken to be gone


class Progress:
    """A behaviour's end of `sim/progress`. It says nothing on real time."""

    def __init__(self, node: Node) -> None:
        self._node, self._publisher = node, node.create_publisher(Header, PROGRESS_TOPIC, 10)

    def tell(self, busy: bool, ahead: float = 0.0) -> None:
        """While `busy`, a simulator runs on for no more than `MAX_LEAD` and `ahead` s from now."""
        clock = self._node.get_clock()
        if clock.ros_time_is_active:
            at = convert.stamp(clock.now().nanoseconds / 1e9 + ahead if busy else 0.0)
            self._publisher.publish(Header(stamp=at, frame_id=self._node.get_fully_qualified_name()))


class SimClock:
    """A context with its own ROS context and executor thread. Clients may add entities to `node`."""

    def __init__(self, namespace: str = "", network: bool = False) -> None:
        confine(choose(network))
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("simulator", namespace=namespace, context=self._context)
        secure()
        self._clock = self.node.create_publisher(Clock, clock_topic(namespace), 1)
        self._progress: dict[str, tuple[float, float]] = {}  # each behaviour's simulated time, and when it said so
        self.node.create_subscription(Header, PROGRESS_TOPIC, self._on_progress, 10)
        self._executor = Executor(context=self._context)
        self._executor.add_node(self.node)
        self._closing = False
        self._thread = threading.Thread(target=self._spin, name="ros", daemon=True)
        self._thread.start()

    def publish(self, now: float) -> None:
        """Tell everyone the time."""
        self._clock.publish(Clock(clock=convert.stamp(now)))

    def must_wait(self, now: float) -> bool:
        """Whether a behaviour that is running is too far behind."""
        behind = [name for name, (at, said) in list(self._progress.items()) if at and now - at > MAX_LEAD]
        return bool(self.node.count_publishers(PROGRESS_TOPIC) if behind else 0) and any(
            time.monotonic() - self._progress[name][1] < PATIENCE for name in behind
        )

    def __enter__(self) -> "SimClock":
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        self._executor.wake()
        self._thread.join()
        self._executor.shutdown()
        self.node.destroy_node()
        rclpy.shutdown(context=self._context)

    def _on_progress(self, message: Header) -> None:
        self._progress[message.frame_id] = (seconds(message.stamp), time.monotonic())

    def _spin(self) -> None:
        while not self._closing:
            self._executor.spin_once(timeout_sec=0.2)
