"""A user's ROS node, to watch and command a robot from a test."""

import threading
from contextlib import suppress

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import ListParameters
from rclpy.node import NodeNameNonExistentError
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from gripstack.core.behaviour.statuses import read_status
from gripstack.core.behaviour.topics import TRAJECTORY
from gripstack.ros import convert
from gripstack.ros.executor import Executor
from support.programs import wait_for


class Probe:
    """It spins in a thread of its own."""

    def __init__(self):
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("probe", context=self._context)
        self._executor = Executor(context=self._context)
        self._executor.add_node(self.node)
        self._publishers, self._clients, self._closing = {}, {}, False
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def listen(self, kind, topic, qos=50, read=lambda message: message):
        """A list that grows with each message."""
        heard = []
        self.node.create_subscription(kind, topic, lambda message: heard.append(read(message)), qos)
        return heard

    def statuses(self, topic):
        """A list that grows with the stage and the values of each message on a `…/status` topic."""
        return self.listen(DiagnosticArray, topic, convert.EVENTS, read_status)

    def publish(self, topic, message, listeners=1, qos=10):
        """Publish, once that many subscribers are connected."""
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(type(message), topic, qos)
        wait_for(lambda: self._publishers[topic].get_subscription_count() >= listeners, f"a listener on {topic}")
        self._publishers[topic].publish(message)

    def call(self, service, kind=Trigger, request=None):
        """A service's answer.

        Fast DDS drops the answer to a client that the server has not discovered yet, and a call cannot be repeated.
        Clients are discovered in order, so a harmless answer to a newer one shows that the older one is known. That
        is asked before each call, since the server may have been restarted.
        """
        if service not in self._clients:
            client = self.node.create_client(kind, service)
            server = wait_for(
                lambda: self._server_of(self.node.resolve_service_name(service)), f"a node with {service}"
            )
            self._clients[service] = client, self.node.create_client(ListParameters, f"{server}/list_parameters")
        client, harmless = self._clients[service]
        answered = threading.Event()

        def is_known():
            harmless.call_async(ListParameters.Request()).add_done_callback(lambda _: answered.set())
            return answered.wait(0.2)

        wait_for(is_known, f"an answer from {harmless.srv_name}")
        wait_for(client.service_is_ready, f"the service {service}")
        answer = client.call_async(request or kind.Request())
        wait_for(answer.done, f"an answer from {service}")
        return answer.result()

    def _server_of(self, service):
        """The graph may name a service's node only some time after the service is ready."""
        for name, namespace in self.node.get_node_names_and_namespaces():
            with suppress(NodeNameNonExistentError):
                if service in dict(self.node.get_service_names_and_types_by_node(name, namespace)):
                    return f"{namespace.rstrip('/')}/{name}"
        return None

    def close(self):
        self._closing = True
        self._executor.wake()
        self._thread.join()
        self._executor.shutdown()
        self.node.destroy_node()
        rclpy.shutdown(context=self._context)

    def _spin(self):
        while not self._closing:
            self._executor.spin_once(timeout_sec=0.2)


def trajectory_message(trajectory):
    """Without a stamp, so that it starts on arrival."""
    return TRAJECTORY.write(convert.make, Header(), trajectory)
