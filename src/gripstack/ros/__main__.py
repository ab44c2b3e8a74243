"""Runs one node: `python -m gripstack.ros KEY [--network] --ros-args -p rig:=RIG`.

KEY is as under a rig file's `nodes:`: `bridge`, `odom_tf`, a plug-in's name for a behaviour, or `module:Class`.
A launcher gives `--quiet` to all nodes but one, so that the log says once who can reach the rig.
"""

import re
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from gripstack.errors import GripstackError, InputError, require
from gripstack.libraries import check_libraries
from gripstack.ros import network
from gripstack.signals import stop_signal

if TYPE_CHECKING:
    from gripstack.ros.rig_node import RigNode

MAX_ENDING = 9.0  # s; a launcher kills after 10, but it may be gone, and a node that hangs would keep its ports


def run(key: str) -> None:
    """Spin a node until SIGINT or SIGTERM, or until it gives up."""
    stop = stop_signal(MAX_ENDING)
    try:
        check_libraries()
        _spin(key, stop)
    except GripstackError as error:
        print(f"{key}: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


def _spin(key: str, stop: Callable[[], bool]) -> None:
    _check_key(key)
    reach = network.choose("--network" in sys.argv)
    notice = reach.describe()
    network.confine(reach)
    rclpy = require("rclpy", "ros")
    from rclpy.signals import SignalHandlerOptions

    from gripstack.ros.executor import Executor

    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # the node outlives the signal, to stop the robot
    except RuntimeError as error:
        raise InputError(f"ROS refused the arguments or its variables: {error}") from None
    executor = Executor()
    node = _make_node(key)
    try:
        network.secure()  # it may have made a second context
        if "--quiet" not in sys.argv:
            node.get_logger().info(notice)
        node.occupy_arms()
        node.recorder.ask()
        while key != "bridge" and node.recorder.waiting() and not stop():  # the bridge must hear `stop` meanwhile
            time.sleep(0.02)
        executor.add_node(node)
        while not stop():
            node.avoid_real_robots()
            executor.spin_once(timeout_sec=0.1)
            node.on_spin()
            if node.fatal:
                raise node.fatal
    finally:
        node.close()
        executor.shutdown()
        node.destroy_node()
        rclpy.shutdown()


def _check_key(key: str) -> None:
    """Before ROS is started, which would refuse a bad name less clearly."""
    from gripstack.core.behaviour.catalog import CORE_NODES
    from gripstack.core.registry import registry

    behaviours = registry().behaviours
    if key not in CORE_NODES and key not in behaviours and not re.fullmatch(r"[\w.]+:[A-Za-z]\w*", key, re.ASCII):
        raise InputError(f"unknown node; {behaviours.advice(key, *CORE_NODES)}")


def _make_node(key: str) -> "RigNode":
    """Each kind of node imports only what it needs."""
    if key == "bridge":
        from gripstack.ros.bridge.node import Bridge

        return Bridge()
    if key == "odom_tf":
        from gripstack.ros.odom_tf import OdomTf

        return OdomTf()
    from gripstack.ros.behaviour_node import BehaviourNode

    return BehaviourNode(key)


if __name__ == "__main__":
    run(sys.argv[1] if len(sys.argv) > 1 else "")
