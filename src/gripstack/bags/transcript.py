"""Writes a lock-step run into a bag, as the topics that the bridge and the behaviour's node would have published."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from gripstack.bags import messages
from gripstack.bags.commands import as_stored
from gripstack.bags.home_folder import HomeFolder
from gripstack.bags.topic import Topic
from gripstack.bags.writer import BagWriter
from gripstack.core.behaviour import topics
from gripstack.core.behaviour.base import BaseBehaviour
from gripstack.core.behaviour.catalog import BridgeSettings, node_settings
from gripstack.core.behaviour.exchange import Command, Observation
from gripstack.core.behaviour.health import HEALTH
from gripstack.core.behaviour.observer import Observer
from gripstack.core.behaviour.statuses import MOTION_STATUS, RIG_STATUS, run_status
from gripstack.core.behaviour.steps import Step, steps
from gripstack.core.boards.channels import Channel, Message
from gripstack.core.checks.checkup import Checkup
from gripstack.core.config.description import Description
from gripstack.core.config.motor_setups import motor_setups
from gripstack.core.control.rig import Rig

V = TypeVar("V")
FLUSH_PERIOD = 0.9  # simulated s


class Transcript:
    """`services` are those that would have started the runs, in turn, such as `hand/pick`.

    As in a job, the next is called only after a run that went well. The behaviour has begun any other run by itself.
    """

    def __init__(
        self,
        bag: BagWriter,
        rig: Description,
        observer: Observer,
        services: Sequence[str],
        parameters: Mapping[str, object],
    ) -> None:
        self._bag, self._rig, self._observer, self._parameters = bag, rig, observer, parameters
        group = services[0].rpartition("/")[0]
        self._tasks = [service.rpartition("/")[2] for service in services]
        self._steps, self._statuses = steps(group), run_status(group)
        self._twists = topics.cmd_vel(node_settings(rig, "bridge", BridgeSettings).stamped_cmd_vel)
        self._topics: dict[str, Topic] = {}
        self._hide = HomeFolder().hide
        self._last: Observation | None = None
        self._checkup: Checkup | None = None
        self._stamps: dict[str, int] = {}
        self._running = False
        self._went_well = True
        self._now = self._flushed_at = 0.0

    def add(self, behaviour: BaseBehaviour, command: Command, host: Rig) -> None:
        """Call after each step, before the behaviour's events are taken."""
        seen, last, run = behaviour.seen, self._last, behaviour.status.run
        self._now, self._last = seen.time, seen
        if last is None:
            self._put(topics.DESCRIPTION, self._rig.model.xml)
            self._put(topics.MOTORS, motor_setups(self._rig))
            if base := self._rig.file.base:
                self._put(topics.BASE_TIMEOUT, base.cmd_vel_timeout_s)
        elif self._tasks and self._went_well and any(status.stage == "start" for status in behaviour.events):
            self._running = True
            self._put(self._steps, Step(run, self._stamps, last.rig, [], self._tasks.pop(0), self._parameters))
        if last is None or seen.rig != last.rig:
            self._put(RIG_STATUS, seen.rig, self._now)
        checkup = self._checkup = self._checkup or Checkup(host.roster)
        if checkup.update(self._now):
            self._put(HEALTH, checkup.findings, self._now)
        for event in seen.motions:
            self._put(MOTION_STATUS, event, self._now)
        self._sensors(seen, last)
        if self._running:
            self._put(self._steps, Step(run, self._stamps, seen.rig, list(seen.motions)))
        self._command(command)
        for status in behaviour.events:
            self._put(self._statuses, status, self._now)
        self._running = behaviour.running
        self._went_well = behaviour.status.stage not in ("failed", "cancelled")
        if self._now - self._flushed_at >= FLUSH_PERIOD:
            self._flushed_at = self._now
            self._bag.flush()

    def _sensors(self, seen: Observation, last: Observation | None) -> None:
        observer = self._observer
        if observer.range and seen.range and (last is None or seen.range is not last.range):
            self._sensor(observer.range, seen.range, seen.range.stamp)
        if observer.touch:
            self._sensor(observer.touch, topics.Touch(seen.forces, seen.switches), self._now)
        if observer.odometry:
            self._sensor(observer.odometry, seen.odometry, self._now)
        for topic, value in seen.reports.items():
            if channel := observer.sensors.get(topic):
                self._sensor(channel, value, self._now)
        efforts = {name: seen.efforts.get(name, 0.0) for name in seen.positions}
        states = topics.JointStates(dict(seen.positions), dict(seen.velocities), efforts)
        states.add_mimics(self._rig.model.joints.values())
        self._sensor(topics.JOINT_STATES, states, self._now)

    def _command(self, command: Command) -> None:
        if command.effort_limits:
            self._put(topics.EFFORT_LIMITS, topics.EffortLimits(command.effort_limits, command.source))
        if command.trajectory:
            self._put(topics.TRAJECTORY, command.trajectory)
        if command.twist:
            self._put(self._twists, command.twist, self._now)
        for channel, value in command.sends.items():
            self._put(channel, value)

    def _sensor(self, channel: Channel[V], value: V, stamp: float) -> None:
        self._stamps[channel.topic] = topics.nanoseconds(self._put(channel, value, stamp).header.stamp)

    def _put(self, channel: Channel[V], value: V, stamp: float = 0.0) -> Message:
        """Write one message, and give it. Those that have texts for people are the latched ones."""
        if channel.topic not in self._topics:
            topic = messages.describe(f"/{channel.topic}", channel.type, channel.latched)
            self._topics[channel.topic] = as_stored(topic)
        make = self._make_without_home if channel.latched else messages.make
        header = messages.make(topics.HEADER, stamp=topics.write_time(messages.make, stamp), frame_id=channel.frame)
        message = channel.write(make, header, value)
        self._bag.write(self._topics[channel.topic], round(self._now * 1e9), messages.encode(message))
        return message

    def _make_without_home(self, kind: str, **fields: object) -> Message:
        texts = {name: self._hide(value) for name, value in fields.items() if isinstance(value, str)}
        return messages.make(kind, **(fields | texts))
