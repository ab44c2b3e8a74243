"""Publishes what a behaviour shows to people: its shapes, and its other outputs."""

import traceback

from rclpy.node import Node

from gripstack.core.behaviour.base import BaseBehaviour
from gripstack.core.behaviour.markers import DRAWING_PERIOD, markers_topic
from gripstack.core.boards.channels import Channel
from gripstack.ros.markers import markers
from gripstack.ros.outlet import Outlet, prefix_of


class Displays:
    """Ten times a second, it has the behaviour `refresh`, and publishes its `outputs` and its `shapes`.

    A bug in any of them is logged, and the run goes on: nothing that moves depends on them.
    """

    def __init__(self, node: Node, behaviour: BaseBehaviour) -> None:
        self._behaviour, self._log = behaviour, node.get_logger()
        outputs = dict(behaviour.outputs())
        if type(behaviour).shapes is not BaseBehaviour.shapes:
            outputs[markers(markers_topic(behaviour.group), prefix_of(node))] = behaviour.shapes
        self._outputs = [(Outlet(node, channel), give) for channel, give in outputs.items()]
        self._shown: dict[Channel, object] = {}  # on each latched topic
        if outputs:
            self._on_timer()
            node.create_timer(DRAWING_PERIOD, self._on_timer)

    def _on_timer(self) -> None:
        try:
            self._publish()
        except Exception:  # noqa: BLE001 - it may be a stranger's code
            self._log.error(traceback.format_exc(), throttle_duration_sec=10)

    def _publish(self) -> None:
        self._behaviour.refresh()
        for outlet, give in self._outputs:
            channel = outlet.channel
            value = give() if channel.latched or outlet.heard else None
            if value is None:
                continue
            if not channel.latched:
                outlet.publish(value, self._behaviour.seen.time)
            elif value is not self._shown.get(channel):
                self._shown[channel] = value
                outlet.publish(value)  # without a stamp, so that a viewer shows it however long ago it was made
