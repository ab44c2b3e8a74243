"""Records a robot's topics into a bag."""

import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.subscription import Subscription
from rclpy.topic_endpoint_info import TopicEndpointInfo
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Empty

from gripstack.bags.commands import as_stored, is_hidden
from gripstack.bags.episodes import EpisodeWriter
from gripstack.bags.home_folder import HomeFolder
from gripstack.bags.interruption import uninterrupted
from gripstack.bags.topic import Offer, Topic
from gripstack.bags.writer import BagWriter
from gripstack.core.behaviour.statuses import ERROR, write_diagnostic
from gripstack.core.behaviour.topics import CMD_VEL, nanoseconds
from gripstack.errors import GripstackError
from gripstack.ros import convert
from gripstack.ros.bag.recorder_wait import token
from gripstack.ros.listeners import announce_onlooker
from gripstack.ros.network import in_force
from gripstack.ros.plain import change_texts, definition, plain_node, qos
from gripstack.ros.sim_clock import PROGRESS_TOPIC

NAME = "bag_recorder"
POLL_PERIOD = 0.05  # s
FLUSH_PERIOD = 0.4  # s; with two polls, less than the second that a killed recorder may lose
LOOK_PERIOD = 0.2  # s between looks for new topics
QUEUE = 2000  # messages of one topic that may wait for a poll
CLOCK_PATIENCE = 3.0  # s before a missing clock is mentioned
JUMP = 10**8  # ns; a clock that goes back by less is only a matter of the messages' order
SHARED = ("/tf", "/tf_static", "/diagnostics", "/rosout", "/clock")  # a robot's, though outside its namespace


class Recorder:
    """A context. Call `poll` often. Leaving it raises GripstackError if nothing was recorded. A path is a new bag.

    It takes messages from their queues itself, since an executor would cost more than all the rest, and puts them in
    the order in which the middleware received them.
    """

    def __init__(
        self,
        target: Path | EpisodeWriter,
        namespace: str = "",
        use_sim_time: bool = False,
        samples: bool = False,
        network: bool = False,
    ) -> None:
        folder = target if isinstance(target, Path) else target.folder
        self._prefix = f"/{namespace.strip('/')}/".replace("//", "/")
        self._samples = samples
        self._streams: dict[str, tuple[Topic, Offer, Subscription]] = {}  # the Offer is what was asked for
        self._questions = f"{self._prefix}{token(folder)}/"  # of nodes that wait until they are being recorded
        self._answered: set[str] = set()
        self._home = HomeFolder()
        self._broken = False
        self._said: set[str] = set()
        self._held: list[tuple[int, Topic | None, bytes]] = []  # by time of arrival; a tick of the clock has no topic
        self._waiting: deque[tuple[Topic, bytes]] = deque(maxlen=QUEUE)  # latched ones from before the first tick
        self._now: int | None = None
        self._offset = 0  # all that the clock has gone back
        self._began = self._flushed_at = time.monotonic()
        self._polled_at = self._looked_at = -POLL_PERIOD - LOOK_PERIOD
        with ExitStack() as stack:
            self.bag = BagWriter(target) if isinstance(target, Path) else target
            stack.enter_context(self.bag)
            self._node = node = stack.enter_context(plain_node(NAME, namespace, network))
            announce_onlooker(node)
            self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 1)
            self._clock = self._subscribe(Clock, "clock", Offer(reliable=False)) if use_sim_time else None
            self._ignored = {"/parameter_events"}
            if use_sim_time:
                self._ignored |= {"/clock", node.resolve_topic_name("clock")}
            stack.push(self._finish)
            self._stack = stack.pop_all()

    def hears(self, *topics: str) -> bool:
        """Whether each of these has been recorded, and all other topics that are known have been connected to."""
        streams = [self._streams.get(self._prefix + name) for name in topics]
        if not all(stream and self.bag.counts[stream[0].name] for stream in streams):
            return False
        self._look()
        return all(
            subscription.get_publisher_count() or not self._node.count_publishers(name)
            for name, (_, _, subscription) in self._streams.items()
        )

    def poll(self) -> None:
        """Record what has come. It never waits. Raises GripstackError if the bag cannot be written."""
        now = time.monotonic()
        if now - self._polled_at < POLL_PERIOD:
            return
        self._polled_at = now
        if now - self._looked_at >= LOOK_PERIOD:
            self._looked_at = now
            self._look()
        self._drain(time.time_ns())
        if now - self._flushed_at >= FLUSH_PERIOD:
            self._flushed_at = now
            self._flush()
        if self._clock and self._now is None and now - self._began > CLOCK_PATIENCE and self._streams:
            self._say_once(self._clock.topic_name, "nothing is recorded until it ticks")

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(self, *error: Any) -> None:
        with uninterrupted():
            self._stack.__exit__(*error)

    def _finish(self, error: object, *_: object) -> None:
        """Whatever ends the recording, all that has come goes into the bag."""
        if not self._broken:
            self._drain(sys.maxsize)
        if not error and not self.bag.counts:
            raise GripstackError(f"nothing was recorded into {self.bag.folder}: {self._why_empty()}")

    def _flush(self) -> None:
        try:
            self.bag.flush()
        except GripstackError as error:
            self._broken = True
            report = DiagnosticArray()
            report.header.stamp = convert.stamp((self._now or 0) / 1e9)
            report.status = [write_diagnostic(convert.make, self._prefix[1:] + NAME, ERROR, str(error), {})]
            self._diagnostics.publish(report)
            self._diagnostics.wait_for_all_acked(Duration(seconds=1))
            raise

    def _why_empty(self) -> str:
        if self._clock and self._now is None:
            return f"no time came on {self._clock.topic_name}"
        elsewhere = ". To record a robot on another computer, give --network" if in_force().closed else ""
        return f"no message was heard, and finding topics takes a second or two{elsewhere}"

    def _wanted(self, name: str) -> bool:
        if name in self._ignored or is_hidden(name) or name.endswith(f"/{PROGRESS_TOPIC}"):
            return False
        if name.endswith("/samples") and not self._samples:  # the bridge sends these only while someone listens
            return False
        return name.startswith(self._prefix) or name in SHARED

    def _look(self) -> None:
        """Subscribe so that every publisher is heard, and again if one appears that offers less."""
        names = [name for name, _ in self._node.get_topic_names_and_types()]
        for name in names:
            publishers = self._publishers(name) if self._wanted(name) else ()
            if not publishers:
                continue
            offers = tuple(
                Offer(
                    each.qos_profile.reliability == ReliabilityPolicy.RELIABLE,
                    each.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
                )
                for each in publishers
            )
            if name in self._streams:
                topic, asked, old = self._streams[name]
                least = Offer(*map(all, zip(asked, *offers, strict=True)))
                if least != asked:
                    self._held += self._take(topic, old)
                    self._node.destroy_subscription(old)
                    self._streams[name] = (
                        replace(topic, offers=offers),
                        least,
                        self._subscribe(old.msg_type, name, least),
                    )
            elif kind := convert.find_message_class(type_name := publishers[0].topic_type):
                digest = publishers[0].topic_type_hash
                type_hash = f"RIHS01_{digest.value.hex()}" if digest.version == 1 else ""
                least = Offer(*map(all, zip(*offers, strict=True)))
                topic = as_stored(Topic(name, type_name, offers, definition(type_name), type_hash))
                self._streams[name] = topic, least, self._subscribe(kind, name, least)
            else:
                self._say_once(name, f"not recorded, since its type {type_name} is not installed")
        if self._now is not None or not self._clock:  # before the clock's first tick, nothing is being recorded yet
            for name in {name for name in names if name.startswith(self._questions)} - self._answered:
                self._answered.add(name)
                self._subscribe(Empty, name, Offer())

    def _publishers(self, name: str) -> list[TopicEndpointInfo]:
        """Of `cmd_vel`, only those of the bridge's own type: it repeats the other type's messages in that."""
        publishers = self._node.get_publishers_info_by_topic(name)
        listeners = self._node.get_subscriptions_info_by_topic(name) if name.endswith(f"/{CMD_VEL}") else []
        own = {each.topic_type for each in listeners if each.node_name == "bridge"}
        return [each for each in publishers if not own or each.topic_type in own]

    def _subscribe(self, kind: type, name: str, offer: Offer) -> Subscription:
        return self._node.create_subscription(kind, name, lambda _: None, qos(offer, QUEUE), raw=True)

    def _take(self, topic: Topic | None, subscription: Subscription) -> Iterator[tuple[int, Topic | None, bytes]]:
        with subscription.handle:
            for _ in range(QUEUE):
                taken = subscription.handle.take_message(subscription.msg_type, True)
                if taken is None:
                    return
                yield taken[1]["received_timestamp"] or time.time_ns(), topic, taken[0]

    def _drain(self, until: int) -> None:
        """What came after `until` waits for one more poll, since a queue that was read earlier may have older ones."""
        due, fresh = self._held, list(self._take(None, self._clock)) if self._clock else []
        for stream, _, subscription in self._streams.values():
            fresh += self._take(stream, subscription)
        self._held = [message for message in fresh if message[0] > until]
        due += [message for message in fresh if message[0] <= until]
        for arrival, topic, data in sorted(due, key=lambda message: message[0]):
            if topic is None:
                self._set_time(nanoseconds(deserialize_message(data, Clock).clock))
                continue
            if not self._clock:
                self._set_time(arrival)
            if self._home.may_be_in(data):
                data = self._without_home(topic, data)
            if self._now is not None:
                self.bag.write(topic, self._now + self._offset, data)
            elif topic.latched:
                self._waiting.append((topic, data))

    def _without_home(self, topic: Topic, data: bytes) -> bytes:
        """It is in each line of `/rosout`, as the source file, and may be in any other text."""
        message = deserialize_message(data, convert.message_class(topic.type))
        return bytes(serialize_message(change_texts(message, self._home.hide)))

    def _set_time(self, now: int) -> None:
        if self._now is not None and now < self._now - JUMP:
            self._offset += self._now - now
            self._say_once("the clock", "it went back; the bag's own time runs on")
        self._now = now
        while self._waiting:
            topic, data = self._waiting.popleft()
            self.bag.write(topic, now, data)

    def _say_once(self, what: str, why: str) -> None:
        if what not in self._said:
            self._said.add(what)
            print(f"gripstack: {what}: {why}", file=sys.stderr)
