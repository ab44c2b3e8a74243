"""Subscriptions that are read when someone asks. In rclpy the executor costs several times as much as the reading."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.exceptions import InvalidHandle
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription

from gripstack.core.boards.channels import Channel, Message
from gripstack.ros import convert
from gripstack.ros.session import Session

DISUSE = 5.0  # real s without a reader, after which a subscription ends: DDS's receiving costs too
FIRST_VALUES = 0.3  # real s for which new subscriptions wait for the publishers that are there


class Gate(ReentrantCallbackGroup):
    """A callback group that the executor serves only while it `is_open`. Otherwise its messages wait for `waiting`."""

    is_open = False

    def can_execute(self, entity: object) -> bool:
        return self.is_open


def waiting(subscription: Subscription) -> Iterator[Message]:
    """Take a subscription's messages, oldest first. Any one thread may, while the executor does not serve it."""
    with suppress(InvalidHandle), subscription.handle:
        for _ in range(subscription.qos_profile.depth):
            if not (taken := subscription.handle.take_message(subscription.msg_type, subscription.raw)):
                return
            yield taken[0]


@dataclass
class _Box:
    """One topic's latest message. It is kept as bytes, and read only when it is asked for and has changed."""

    channel: Channel[Any]
    subscription: Subscription
    data: bytes | None = None
    heard_at: float = 0.0
    read: tuple[bytes, object] | None = None  # the bytes that were last read, and their value

    def collect(self) -> None:
        for data in waiting(self.subscription):
            self.data, self.heard_at = data, time.monotonic()

    def value(self) -> object:
        assert self.data is not None
        if self.read is None or self.read[0] != self.data:
            self.read = self.data, self.channel.read(deserialize_message(self.data, self.subscription.msg_type))
        return self.read[1]


class Mailboxes:
    """The latest values of some channels, for any thread but the session's. It subscribes only while it is in use."""

    def __init__(self, session: Session, channels: Sequence[Channel[Any]]) -> None:
        self._session, self._node, self._channels = session, session.node, channels
        self._lock, self._gate = threading.Lock(), Gate()
        self._boxes: list[_Box] = []
        self._used_at = 0.0
        session.chores.append(self._tidy)

    def latest(self, lifetime: float = float("inf")) -> dict[str, Any]:
        """By topic. One is left out if its publisher has gone, or has been silent for `lifetime` real seconds."""
        self._session.check()
        with self._lock:
            self._used_at = time.monotonic()
            if self._channels and not self._boxes:
                self._session.do(self._subscribe)
                self._session.wait_for(self._has_heard_all, FIRST_VALUES)
            self._collect()
            fresh = [box for box in self._boxes if box.data and time.monotonic() - box.heard_at < lifetime]
            return {box.channel.topic: box.value() for box in fresh if self._is_published(box)}

    def _subscribe(self) -> None:
        for channel in self._channels:
            kind, qos = convert.message_class(channel.type), convert.LATCHED if channel.latched else convert.NEWEST
            subscription = self._node.create_subscription(
                kind, channel.topic, lambda _: None, qos, callback_group=self._gate, raw=True
            )
            self._boxes.append(_Box(channel, subscription))

    def _collect(self) -> None:
        for box in self._boxes:
            box.collect()

    def _has_heard_all(self) -> bool:
        self._collect()
        return all(box.data for box in self._boxes if self._is_published(box))

    def _is_published(self, box: _Box) -> bool:
        return bool(self._node.count_publishers(box.channel.topic))

    def _tidy(self) -> None:
        """It must not wait for a reader, who may be waiting for this thread."""
        if self._lock.acquire(blocking=False):
            try:
                self._collect()  # so that a message's age is known
                while self._boxes and time.monotonic() - self._used_at > DISUSE:
                    self._node.destroy_subscription(self._boxes.pop().subscription)
            finally:
                self._lock.release()
