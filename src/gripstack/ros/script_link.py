"""A script's link to a running rig.

The script's own code runs in the caller's thread, where its exceptions, Ctrl-C and a debugger work as usual.
"""

import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from std_msgs.msg import Header

from gripstack.core.behaviour.base import BaseBehaviour
from gripstack.core.behaviour.catalog import behaviours_of
from gripstack.core.behaviour.exchange import Command, Observation, Status
from gripstack.core.behaviour.runs import CANCEL, outcome
from gripstack.core.config.description import Description
from gripstack.core.control.trajectory import Trajectory
from gripstack.core.validation import NO_NUMBER, Settings, validated
from gripstack.errors import GripstackError, InputError
from gripstack.ros import convert, graph
from gripstack.ros.dozing_link import DozingLink
from gripstack.ros.presence import Presence
from gripstack.ros.relay import Relay
from gripstack.ros.rig_client import RigClient
from gripstack.ros.script_views import RosViews
from gripstack.ros.session_reach import script_session
from gripstack.ros.sim_clock import PROGRESS_PERIOD, PROGRESS_TOPIC

LEAST_PATIENCE = 10.0  # real s for an answer, and for a simulator that stands still
REAL_PATIENCE = 2.0  # s for the next joint states of a real robot
FIRST_STATES = 3.0  # real s for the first ones; a rig sends none while none of its joints is homed
QUIET_STEPS = 5  # observations in which the last messages of a run arrive
CHECK_PERIOD = 0.1  # real s between a verb's looks at whether the rig is still there


class RosLink:
    """It waits `timeout` real seconds for the bridge and, with `ready`, for the rig to be ready or stopped."""

    def __init__(self, rig: Description, namespace: str, network: bool, timeout: float, ready: bool) -> None:
        self.rig, self._deadline = rig, time.monotonic() + timeout
        self._relay = Relay()
        self._told_at = 0.0  # the time that a simulator was last told to wait at; zero if it need not
        self._checked_at = 0.0
        self._open_session = partial(script_session, namespace, network)
        self._session = session = self._open_session()
        self.namespace = session.namespace.strip("/")
        with ExitStack() as on_failure:
            on_failure.callback(session.close)
            self._client = client = RigClient(session, max(timeout, LEAST_PATIENCE))
            if not self._await(lambda: client.has_rig):
                raise GripstackError(graph.absence(session.node))
            self._presence = Presence(session, client, rig, lambda: self._bridge.forget())
            self.simulated = self._presence.simulated
            self._progress = session.do(lambda: session.node.create_publisher(Header, PROGRESS_TOPIC, 10))
            self._bridge = session.do(lambda: DozingLink(session, rig, self._relay, self.simulated))
            self.views = RosViews(session, rig)
            for entry in behaviours_of(rig):
                client.follow(entry.group)
            if ready and not self._await(lambda: client.rig.state in ("ready", "stopped")):
                raise GripstackError(f"the rig is still {client.rig.state} after {timeout:g} s: {client.rig.reason}")
            self._bridge.await_readings(FIRST_STATES if ready else FIRST_STATES / 3)
            on_failure.pop_all()

    def observe(self) -> Observation:
        self._presence.check()
        return replace(self._bridge.newest(), rig=self._client.rig)

    def begin(self, behaviour: BaseBehaviour) -> None:
        session, relay = self._session, self._relay
        self._presence.check()
        self._bridge.attend()
        if self._client.rig.state == "ready":
            self._attend_until(lambda: relay.seen.rig.state == self._client.rig.state, REAL_PATIENCE)
            clear = self._attend_until(lambda: not session.do(self._bridge.refusal), self._patience)
            if not clear and (refusal := session.do(self._bridge.refusal)):
                raise GripstackError(refusal + ("" if relay.seen.positions else " If it is, home the rig first"))
        relay.motions.clear()
        relay.endings.clear()
        behaviour.step(self.observe())

    def step(self, behaviour: BaseBehaviour) -> None:
        relay, deadline = self._relay, time.monotonic() + self._patience
        self._check_sight(behaviour, deadline)
        self._bridge.attend()
        self._tell(behaviour)
        while not relay.news.wait(PROGRESS_PERIOD):
            self._check_sight(behaviour, deadline)
            self._bridge.attend()
            self._tell(behaviour)
        relay.news.clear()
        if relay.endings:
            self.send(behaviour, relay.endings.pop()(behaviour))
        else:
            motions = [relay.motions.popleft() for _ in range(len(relay.motions))]
            self.send(behaviour, behaviour.step(replace(relay.seen, motions=motions)))

    def send(self, behaviour: BaseBehaviour, command: Command) -> None:
        if command.trajectory and not command.trajectory.points:
            self._bridge.attend()
            self._bridge.halts.add(command.trajectory.source)
        if command.sends:
            try:
                self._session.do(partial(self._bridge.send, command))
            except (TypeError, ValueError, AttributeError, AssertionError) as error:  # rclpy checks fields by assert
                raise InputError(f"a board's channel cannot carry {list(command.sends.values())}: {error}") from error
        elif command != Command():
            self._session.post(partial(self._bridge.send, command))
        self._tell(behaviour)

    def flush(self) -> None:
        relay = self._relay
        self._session.do(lambda: None)
        self._attend_until(lambda: not self._bridge.halts or not self._presence.is_there(), self._patience)
        self._bridge.halts.clear()
        quiet = relay.steps + QUIET_STEPS
        self._attend_until(lambda: relay.steps >= quiet or not relay.seen.positions, REAL_PATIENCE)

    def request(self, service: str, parameters: Mapping[str, object], data: bool | None) -> int | str:
        self._presence.check()
        return self._client.request(service, parameters, data)

    def cancel(self, group: str, run: int | None) -> bool:
        try:
            if run is not None and outcome(run, [self.status(group)]):
                return False
            self._presence.check()
            self._client.cancel(group)
        except Exception:
            if not self._session.was_shut_down:
                raise
            self._cancel_afresh(group, run)
        return True

    def statuses(self, group: str) -> Sequence[Status]:
        return self._client.statuses(group)

    def status(self, group: str) -> Status:
        self._session.check()
        return self._client.status(group)

    def latest_run(self, group: str) -> list[tuple[float, Status]]:
        self._session.check()
        return self._client.latest_run(group)

    def settings(self, group: str, model: type[Settings]) -> Settings:
        self._presence.check()
        node, fields = self._client.offer(f"{group}/{CANCEL}").node, model.model_fields
        values = self._client.parameters(node, list(fields))
        optional = [name for name, field in fields.items() if field.annotation in (int | None, float | None)]
        return validated(model, values | {name: None for name in optional if values[name] == NO_NUMBER}, node)

    def home(self, joints: Sequence[str]) -> None:
        self.request("home", {"home_joints": ",".join(joints)} if joints else {}, None)
        self._catch_up()

    def cancel_homing(self) -> None:
        self._presence.check()
        if (status := self._client.rig).state == "homing":
            self._session.do(partial(self._bridge.send, Command(trajectory=Trajectory(status.joints))))
            if not self._session.wait_for(lambda: self._client.rig != status, self._patience):
                raise GripstackError("THE HOMING GOES ON, since the bridge did not answer: stop the rig")

    def stop(self) -> None:
        self._client.stop()
        self._session.wait_for(self._stands_stopped, self._patience)

    def resume(self) -> None:
        self._presence.check()
        self._client.resume()
        self._catch_up()

    def close(self) -> None:
        self._session.close()

    def _cancel_afresh(self, group: str, run: int | None) -> None:
        """A context that is made after a signal is not ended by it."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # `connect` has given them
            session = self._open_session()
        with session:
            client = RigClient(session, LEAST_PATIENCE)
            if not session.wait_for(lambda: client.has_rig, LEAST_PATIENCE):
                raise GripstackError(graph.absence(session.node))
            client.follow(group)
            if run is None or not outcome(run, [client.status(group)]):
                client.cancel(group)
            client.restore(self._client.to_restore)

    @property
    def _patience(self) -> float:
        return LEAST_PATIENCE if self.simulated else REAL_PATIENCE

    def _await(self, condition: Callable[[], object]) -> bool:
        return self._session.wait_for(condition, self._deadline - time.monotonic())

    def _attend_until(self, condition: Callable[[], object], timeout: float) -> bool:
        """Whether it came true within so many real seconds, for which the link is kept from dozing off."""

        def attended() -> object:
            self._bridge.attend()
            return condition()

        return self._session.wait_for(attended, timeout)

    def _stands_stopped(self) -> bool:
        return self._client.rig.state == "stopped"

    def _check_sight(self, behaviour: BaseBehaviour, deadline: float) -> None:
        """End a run, and raise GripstackError, if the rig has gone or is still silent at the deadline."""
        self._session.check()
        if (now := time.monotonic()) < self._checked_at + CHECK_PERIOD:
            return
        self._checked_at = now
        try:
            self._presence.check()
            if now > deadline:
                raise GripstackError(
                    f"the rig has sent no joint states for {self._patience:g} s: is it running, and homed?"
                )
        except GripstackError as error:
            self.send(behaviour, behaviour.lose_sight(str(error)))
            self._bridge.halts.clear()  # nobody may be there to confirm one
            raise

    def _catch_up(self) -> None:
        """The bridge's answer may overtake its status and its joint states."""
        relay = self._relay
        self._attend_until(lambda: self._client.rig.state == relay.seen.rig.state == "ready", REAL_PATIENCE)
        fresh = relay.steps + QUIET_STEPS
        self._attend_until(lambda: relay.steps >= fresh, REAL_PATIENCE)

    def _tell(self, behaviour: BaseBehaviour) -> None:
        """While the script has a run, the link watches over it, and a simulator waits for the script's own thread."""
        began, self._relay.active = behaviour.running and not self._relay.active, behaviour.running
        if began:
            self._session.post(self._bridge.begin)
        if self.simulated:
            node = self._session.node
            now = node.get_clock().now().nanoseconds / 1e9 if behaviour.running else 0.0
            if abs(now - self._told_at) >= PROGRESS_PERIOD:
                self._told_at = now
                progress = Header(stamp=convert.stamp(now), frame_id=f"{node.get_fully_qualified_name()}/caller")
                self._session.post(partial(self._progress.publish, progress))
