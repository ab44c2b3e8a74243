"""A script's BridgeLink, which costs little while the script runs no verb."""

import math
import threading
import time
from collections.abc import Callable

from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription
from rosgraph_msgs.msg import Clock

from gripstack.core.behaviour.catalog import rig_observer
from gripstack.core.behaviour.exchange import Observation
from gripstack.core.behaviour.statuses import MOTION_STATUS
from gripstack.core.boards.channels import Channel, Message
from gripstack.core.config.description import Description
from gripstack.ros import convert
from gripstack.ros.bridge_link import BridgeLink
from gripstack.ros.on_demand import DISUSE, Gate, waiting
from gripstack.ros.relay import Relay
from gripstack.ros.session import Session

LINGER = 0.3  # real s after a verb, for which the next is waited for
WAKING_TIME = 2.0  # real s for new subscriptions to hear the sensors that were heard before
LISTENING_TIME = 0.3  # real s more for the others, which may have begun to speak meanwhile


class DozingLink(BridgeLink):
    """It is in one of three states:

    - *Attending*, during a verb: the session's thread handles every message, as a behaviour's node does.
    - *Dozing*: the newest messages wait in DDS, until `newest` takes them in its caller's thread.
    - *Asleep*, after some seconds without use: it does not subscribe to the sensors or to /clock.

    Make it in the session's thread. Any other may call `newest`, `attend`, `await_readings` and `forget`. `halts` has
    the sources of the script's empty trajectories that the bridge has yet to confirm.
    """

    def __init__(self, session: Session, rig: Description, relay: Relay, simulated: bool) -> None:
        self._session, self._node, self._relay, self._simulated = session, session.node, relay, simulated
        self._gate, self._lock = Gate(), threading.Lock()
        self._used_at = self._attended_at = time.monotonic()
        self._heard: set[str] = set()  # the topics that have spoken since it woke
        self.halts: set[str] = set()
        self._clocks = self._subscribe_to_clock()
        super().__init__(session.node, rig, relay)
        self._idle_timer.cancel()  # a script has no load to watch between its runs
        session.chores.append(self._tidy)

    def newest(self) -> Observation:
        """The latest observation. After a sleep, it waits for one."""
        with self._lock:
            self._used_at = time.monotonic()
            if not self._gate.is_open:
                self._wake()
                self._take(self._sensors)
                self._relay.seen = self._observer.observe()  # also with what has come since the last joint states
            return self._relay.seen

    def attend(self) -> None:
        """Step the relay on each observation, while it has a run and for a moment after this call."""
        with self._lock:
            self._used_at = self._attended_at = time.monotonic()
            if not self._gate.is_open:
                self._wake()
                self._session.do(self._open)

    def await_readings(self, timeout: float) -> None:
        """Wait, for so many real seconds at the most, until every topic that a run depends on has spoken."""
        with self._lock:
            self._wake()
            self._await({self._node.resolve_topic_name(topic) for topic in self._observer.needs}, timeout)
            self._used_at = time.monotonic()

    def forget(self) -> None:
        """Another bridge has come. What the last one said no longer holds, and a run ends."""

        def start_afresh() -> None:
            self._gate.is_open = False
            self._sleep()
            self.halts.clear()
            rig, self._observer = self._observer.rig, rig_observer(self._rig)
            self._observer.rig = rig
            self._relay.seen = self._observer.observe()
            self._relay.lose_sight("the bridge was restarted")

        with self._lock:
            self._session.do(start_afresh)

    def _subscribe(self, channel: Channel, callback: Callable[[Message], None], qos: QoSProfile | int) -> Subscription:
        kind = convert.message_class(channel.type)
        return self._node.create_subscription(kind, channel.topic, callback, qos, callback_group=self._gate)

    def _subscribe_to_clock(self) -> list[Subscription]:
        """rclpy subscribes by itself under `use_sim_time`, and unsubscribes without."""
        self._node.set_parameters([Parameter("use_sim_time", value=self._simulated)])
        clocks = [each for each in self._node.subscriptions if each.msg_type is Clock]
        for clock in clocks:
            for entity in (clock, *clock.event_handlers):
                entity.callback_group = self._gate
        return clocks

    def _on_motion(self, message: Message) -> None:
        if self.halts and (motion := MOTION_STATUS.read(message)).cause == "halt":
            self.halts.discard(motion.source)
        super()._on_motion(message)

    def _take(self, subscriptions: list[Subscription]) -> None:
        for subscription in subscriptions:
            for message in waiting(subscription):
                self._heard.add(subscription.topic_name)
                subscription.callback(message)

    def _await(self, topics: set[str], timeout: float) -> None:
        def has_heard_all() -> bool:
            self._take([*self._clocks, *self._sensors])
            return topics <= self._heard

        self._session.wait_for(has_heard_all, timeout)

    def _wake(self) -> None:
        def subscribe() -> None:
            self._clocks, self._sensors = self._subscribe_to_clock(), self._subscribe_to_sensors()

        if not self._sensors:
            before, self._heard = self._heard, set()
            self._session.do(subscribe)
            topics = {each.topic_name for each in (*self._clocks, *self._sensors)}
            self._await(before & topics, WAKING_TIME)
            self._await(topics, LISTENING_TIME)

    def _open(self) -> None:
        """What has waited is of unknown age. So it ends no run, and is no sign that its sensor still speaks."""
        self._take([each for each in self._node.subscriptions if each.callback_group is self._gate])
        self._step(self._observer.observe())  # with the rig's status
        self._heard_at = dict.fromkeys(self._heard_at, -math.inf)
        self._gate.is_open = True

    def _sleep(self) -> None:
        while self._sensors:
            self._node.destroy_subscription(self._sensors.pop())
        self._node.set_parameters([Parameter("use_sim_time", value=False)])
        self._clocks = []

    def _tidy(self) -> None:
        """It must not wait for a caller, who may be waiting for this thread. The timer runs until a run has ended."""
        if self._relay.active or not self._lock.acquire(blocking=False):
            return
        try:
            now = time.monotonic()
            if now - self._attended_at > LINGER and self._timer.is_canceled():
                self._gate.is_open = False
            if self._sensors and not self._gate.is_open and now - self._used_at > DISUSE:
                self._take(self._sensors)
                self._sleep()
        finally:
            self._lock.release()
