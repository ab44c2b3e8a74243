"""Publishes a bag's messages again, without disturbing a robot that is running."""

import math
import time
from collections.abc import Callable
from typing import Any

from rclpy.duration import Duration
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from gripstack.bags.commands import is_command, is_hidden
from gripstack.bags.reader import Bag
from gripstack.bags.topic import Offer, Topic
from gripstack.nodes.plain import message_class, qos
from gripstack.robot.observer import RIG

NAME = "bag_player"
DISCOVERY = 1.5  # s for the other nodes to show themselves, before the first message
LOOK_PERIOD = 0.25  # s between looks for a live robot
TICK = 0.01  # s between messages on /clock
MAX_LATE = 0.25  # s; a player that was held up for longer goes on from there, and does not catch up in a burst
LEAST_LAP = 0.1  # s
QUEUE = 1000  # messages that are kept for a slow subscriber
STATIC_FRAMES = 100  # latched messages on /tf_static: each may hold other frames
HARMLESS = ("/diagnostics", "/rosout", "/parameter_events")  # many nodes publish these, and no robot acts on them


class Player:
    """`say` gets one line for each topic that is not played."""

    def __init__(self, node: Node, bag: Bag, say: Callable[[str], None], stop: Callable[[], bool]) -> None:
        self.played = 0
        self.withheld: dict[str, str] = {}  # why, by topic
        self._node, self._bag, self._say, self._stop = node, bag, say, stop
        self._publishers: dict[str, Any] = {}
        self._clock = False
        self._looked_at = self._ticked_at = -math.inf

    def play(self, rate: float, loop: bool, clock: bool, commands: bool) -> None:
        """Play to the end, or until `stop()`."""
        self._clock = clock
        for topic in self._bag.topics.values():
            if self._bag.counts[topic.name] and not (clock and topic.name == "/clock"):
                reason = self._offer(topic, commands)
                if reason:
                    self._withhold(topic.name, reason)
        if clock:
            self._publishers["/clock"] = self._node.create_publisher(Clock, "/clock", 1)
        self._wait(DISCOVERY if self._publishers else 0)
        while self._publishers and not self._stop():
            began = time.monotonic()
            self._lap(rate)
            if not loop:
                break
            self._wait(began + LEAST_LAP - time.monotonic())
        deadline = time.monotonic() + (0 if self._stop() else 5)
        for publisher in self._publishers.values():
            publisher.wait_for_all_acked(Duration(seconds=max(0.0, deadline - time.monotonic())))

    def _offer(self, topic: Topic, commands: bool) -> str:
        """Make a topic's publisher, or say why not. It is always reliable, since that suits every subscriber."""
        if is_hidden(topic.name):
            return "it belongs to a service or an action"
        if is_command(topic) and not commands:
            return "it would command a robot (--commands plays it)"
        kind = message_class(topic.type)
        if kind is None:
            return f"its type {topic.type} is not installed"
        latched = topic.latched and not is_command(topic)  # a robot that starts later must not get an old command
        kept = STATIC_FRAMES if topic.name.endswith("/tf_static") else len(topic.offers)
        try:
            profile = qos(Offer(latched=latched), kept if latched else QUEUE)
            self._publishers[topic.name] = self._node.create_publisher(kind, topic.name, profile)
        except InvalidTopicNameException:
            return "that is not a topic's name"
        return ""

    def _withhold(self, topic: str, reason: str) -> None:
        self.withheld[topic] = reason
        self._say(f"not playing {topic}: {reason}")

    def _wait(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end and not self._stop():
            time.sleep(TICK)

    def _lap(self, rate: float) -> None:
        start = self._bag.start
        origin, self._ticked_at = time.monotonic(), -math.inf
        for record in self._bag.records():
            due = (record.time - start) / 1e9 / rate
            while True:
                now = time.monotonic()
                if now - self._looked_at >= LOOK_PERIOD:
                    self._give_way(now)
                origin = max(origin, now - due - MAX_LATE)
                if now - self._ticked_at >= TICK:
                    self._tick(now, min(record.time, start + round((now - origin) * rate * 1e9)))
                if self._stop():
                    return
                if now >= origin + due:
                    break
                time.sleep(min(TICK, origin + due - now))
            if record.topic in self._publishers and not (self._clock and record.topic == "/clock"):
                self._publishers[record.topic].publish(record.data)
                self.played += 1
        self._tick(time.monotonic(), self._bag.end)

    def _tick(self, now: float, bag_time: int) -> None:
        self._ticked_at = now
        if self._clock and "/clock" in self._publishers:
            message = Clock()
            message.clock.sec, message.clock.nanosec = divmod(min(max(bag_time, 0), 2**31 * 10**9 - 1), 10**9)
            self._publishers["/clock"].publish(message)

    def _give_way(self, now: float) -> None:
        """Drop what a live robot or simulator publishes too: a behaviour would steer its robot by old readings."""
        self._looked_at = now
        names = [name for name, _ in self._node.get_topic_names_and_types()]
        robots = {namespace for name in names if name.endswith(f"/{RIG}") for namespace, _ in self._others(name)}
        for name in list(self._publishers):
            clock = name.endswith("/clock")
            if (clock or robots) and name not in HARMLESS:
                live = [node for namespace, node in self._others(name) if clock or namespace in robots]
                if live:
                    self._node.destroy_publisher(self._publishers.pop(name))
                    self._withhold(name, f"the live node {min(live)} publishes it")

    def _others(self, topic: str) -> set[tuple[str, str]]:
        """The namespace and the name of each node that publishes a topic, but for players."""
        nodes = {(each.node_namespace, each.node_name) for each in self._node.get_publishers_info_by_topic(topic)}
        return {node for node in nodes if node[1] != NAME}
