"""Publishes a bag's messages again, without disturbing a robot that is running."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from rclpy.duration import Duration
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.validate_full_topic_name import validate_full_topic_name
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String

from gripstack.bags.commands import is_command, is_hidden, live_name
from gripstack.bags.home_folder import HomeFolder
from gripstack.bags.reader import Bag
from gripstack.bags.topic import Offer, Record, Topic
from gripstack.core.behaviour.markers import MARKERS
from gripstack.errors import GripstackError
from gripstack.ros.bag.right_of_way import PLAYER, RightOfWay
from gripstack.ros.convert import find_message_class, make, message_class
from gripstack.ros.discovery import PATIENCE, await_nodes
from gripstack.ros.plain import qos

NAME = PLAYER
LOOK_PERIOD = 0.25  # s between looks for a live robot
MATCH_TIME = 0.5  # s for the subscribers to learn of the publishers: a best-effort one cannot say that it has
TICK = 0.01  # s between messages on /clock
MAX_LATE = 0.25  # s; a player that was held up for longer goes on from there, and does not catch up in a burst
LEAST_LAP = 0.1  # s
QUEUE = 1000  # messages that are kept for a slow subscriber
STATIC_FRAMES = 100  # latched messages on /tf_static: each may hold other frames
CLOCK = Topic("/clock", "rosgraph_msgs/msg/Clock")
MARKER = "visualization_msgs/msg/Marker"
DELETE_ALL = 3  # its `action`

Commands = Literal["none", "simulated", "real"]  # the robots that a bag's commands may move


class Player:
    """`say` gets one line for each topic that is not played. Topics go by the names that they had on the robot."""

    def __init__(self, node: Node, bag: Bag, say: Callable[[str], None], stop: Callable[[], bool]) -> None:
        self.played = 0
        self.withheld: dict[str, str] = {}  # why, by topic
        self._node, self._bag, self._say, self._stop = node, bag, say, stop
        self._names = {name: live_name(topic) for name, topic in bag.topics.items() if bag.counts[name]}
        self._topics: dict[str, Topic] = {}  # those that are still played
        self._publishers: dict[str, Publisher] = {}
        self._clock = False
        self._commands: Commands = "none"
        self._looked_at = self._ticked_at = -math.inf

    def play(self, rate: float, loop: bool, clock: bool, commands: Commands) -> None:
        """Play to the end, or until `stop()`. Raises GripstackError if a real robot would hear commands unasked."""
        self._clock, self._commands = clock, commands
        for stored, name in self._names.items():
            topic = replace(self._bag.topics[stored], name=name)
            if reason := self._unplayable(topic):
                self._withhold(name, reason)
            else:
                self._topics[name] = topic
        if clock:
            self._topics[CLOCK.name] = CLOCK
        self._way = RightOfWay(self._node, self._topics.values())
        try:
            self._connect()
            while self._publishers and not self._stop():
                began = time.monotonic()
                self._lap(rate)
                if not loop:
                    break
                self._wait(began + LEAST_LAP - time.monotonic())
                if not self._stop():
                    self._clear_markers()
            self._await_acknowledgements()
        finally:
            while self._publishers:
                self._node.destroy_publisher(self._publishers.popitem()[1])
            self._way.leave()

    def _unplayable(self, topic: Topic) -> str:
        if is_hidden(topic.name):
            return "it belongs to a service or an action"
        if is_command(topic) and self._commands == "none":
            return "it would command a robot (--commands plays it)"
        if find_message_class(topic.type) is None:
            return f"its type {topic.type} is not installed"
        try:
            validate_full_topic_name(topic.name)
        except InvalidTopicNameException:
            return "that is not a topic's name"
        return ""

    def _connect(self) -> None:
        """Make the publishers, once it is known who is there. They are reliable, since that suits every subscriber."""
        if not self._topics:
            return
        silent = await_nodes(self._node, self._topics, self._stop)
        if silent and not self._stop():
            self._say(
                f"{silent} of this computer's ROS programs did not answer in {PATIENCE:g} s, and may miss messages"
            )
        self._way.take()
        self._give_way()
        for name, topic in self._topics.items():
            latched = topic.latched and not is_command(topic)  # a robot that starts later must not get an old command
            kept = STATIC_FRAMES if name.endswith("/tf_static") else len(topic.offers)
            profile = qos(Offer(latched=latched), 1 if topic is CLOCK else kept if latched else QUEUE)
            self._publishers[name] = self._node.create_publisher(message_class(topic.type), name, profile)
        self._wait(MATCH_TIME)

    def _withhold(self, topic: str, reason: str) -> None:
        self.withheld[topic] = reason
        self._say(f"not playing {topic}: {reason}")

    def _wait(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end and not self._stop():
            time.sleep(TICK)

    def _await_acknowledgements(self) -> None:
        deadline = time.monotonic() + PATIENCE
        while not self._stop() and time.monotonic() < deadline:
            if all(each.wait_for_all_acked(Duration(seconds=LOOK_PERIOD)) for each in self._publishers.values()):
                return
            self._give_way()

    def _lap(self, rate: float) -> None:
        start = self._bag.start
        origin, self._ticked_at = time.monotonic(), -math.inf
        for record in self._bag.records():
            due = (record.time - start) / 1e9 / rate
            while True:
                if time.monotonic() - self._looked_at >= LOOK_PERIOD:
                    self._give_way()
                now = time.monotonic()
                origin = max(origin, now - due - MAX_LATE)
                if now - self._ticked_at >= TICK:
                    self._tick(now, min(record.time, start + round((now - origin) * rate * 1e9)))
                if self._stop():
                    return
                if now >= origin + due:
                    break
                time.sleep(min(TICK, origin + due - now))
            self._publish(record)
        self._tick(time.monotonic(), self._bag.end)

    def _clear_markers(self) -> None:
        """RViz clears them when the clock jumps back, but then draws any of the last lap that were on their way."""
        for name, publisher in self._publishers.items():
            if (kind := self._topics[name].type) in (MARKER, MARKERS):
                delete_all = make(MARKER, action=DELETE_ALL)
                publisher.publish(delete_all if kind == MARKER else make(MARKERS, markers=[delete_all]))

    def _publish(self, record: Record) -> None:
        name, data = self._names.get(record.topic, ""), record.data
        if name not in self._publishers or self._topics[name] is CLOCK:
            return
        if self._topics[name].type == "std_msgs/msg/String" and b"file://~/" in data:
            urdf = deserialize_message(data, String).data
            data = serialize_message(String(data=HomeFolder().restore_urls(urdf)))
        self._publishers[name].publish(data)
        self.played += 1

    def _tick(self, now: float, bag_time: int) -> None:
        self._ticked_at = now
        if self._clock and CLOCK.name in self._publishers:
            message = Clock()
            message.clock.sec, message.clock.nanosec = divmod(min(max(bag_time, 0), 2**31 * 10**9 - 1), 10**9)
            self._publishers[CLOCK.name].publish(message)

    def _give_way(self) -> None:
        """Drop for good what a robot that is running must not hear."""
        way = self._way
        way.look()
        for namespace in (way.real_robot(topic) for topic in self._topics.values() if is_command(topic)):
            if namespace and self._commands != "real":
                raise GripstackError(
                    f"a real robot is in the namespace {namespace}, and would obey the bag's commands: play them "
                    "under another ROS_DOMAIN_ID, or give --move-real-robot if that is what you want"
                )
        for name, topic in list(self._topics.items()):
            reason = "" if is_command(topic) else way.misleads(topic)
            if not reason and self._commands != "real" and way.steers_behaviour(topic):
                reason = "a behaviour obeys it, and may move a real arm"
            if reason:
                del self._topics[name]
                if name in self._publishers:
                    self._node.destroy_publisher(self._publishers.pop(name))
                self._withhold(name, reason)
        way.make_way()
        self._looked_at = time.monotonic()
