"""A bag as the console shows it: a snapshot at any time, and the readings over a stretch."""

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TypeVar, get_args, get_type_hints

import numpy as np

from gripstack.bags.indexed import IndexedBag
from gripstack.bags.robots import RobotTopics
from gripstack.bags.track import SharedTrack, Track, latest
from gripstack.console.replay.sensors import Sensors
from gripstack.console.replay.stages import Runs, find_marks
from gripstack.console.replay.subject import find_subject
from gripstack.console.snapshot import Snapshot, Stage
from gripstack.core.behaviour.catalog import output_channels
from gripstack.core.behaviour.exchange import UNHEARD, Observation, Status
from gripstack.core.behaviour.health import HEALTH, read_findings
from gripstack.core.behaviour.markers import ADD, MARKERS, markers_topic, read_shapes
from gripstack.core.behaviour.observer import JOINTS
from gripstack.core.behaviour.shapes import Shape
from gripstack.core.behaviour.statuses import RIG_STATUS, STATUS, run_status
from gripstack.core.behaviour.topics import seconds
from gripstack.core.boards.channels import Message
from gripstack.core.boards.findings import Finding
from gripstack.core.config.description import Description
from gripstack.core.control.rig import RigStatus
from gripstack.errors import InputError

V = TypeVar("V")

GAP = 1.0  # s after which a reading is old
MAX_SAMPLES = 600  # periods in one history
MAX_SHAPES = 2000  # in one drawing
DIAGNOSTICS_WINDOW = 2.5  # s in which each publisher of /diagnostics is heard; most report each second
_RIG_STATES = get_args(get_type_hints(RigStatus)["state"])


class Recording:
    """A context, for one thread at a time. Times are in s since the bag's start. A bad bag raises InputError.

    `marks` are where each behaviour's stage changed, and the rig's state, as the stage of the group `rig`.
    `notes` are what the user should know. Where the bag has no `rig/status`, the rig's status is `UNHEARD`.
    """

    def __init__(self, path: Path, rig: Description | None = None, namespace: str | None = None) -> None:
        with ExitStack() as stack:
            self._bag = bag = stack.enter_context(IndexedBag(path))
            robot = RobotTopics(bag, namespace)
            self.subject = find_subject(robot, rig)
            self.duration = bag.duration
            rig, groups = self.subject.rig, self.subject.groups
            self._sensors = Sensors(robot, rig)
            self._rig = robot.track(RIG_STATUS.topic, STATUS, _read_rig)
            self._health = robot.follow(HEALTH) or _diagnostics(robot)
            channels = output_channels(rig) if rig else []
            self._outputs = {channel.topic: track for channel in channels if (track := robot.follow(channel))}
            self._drawings = [
                robot.track(markers_topic(group), MARKERS, lambda message: _read_drawing(message, robot.prefix))
                for group in groups
            ]
            statuses = {group: track for group in groups if (track := robot.follow(run_status(group)))}
            self._runs = {group: Runs(group, track) for group, track in statuses.items()}
            if states := robot.track(RIG_STATUS.topic, STATUS, _read_rig_as_stage):
                statuses["rig"] = states
            self.marks: Sequence[Stage] = find_marks(robot, statuses)
            self.notes: Sequence[str] = [*bag.notes, *robot.notes]
            self._sampled: dict[int, Observation] = {}  # the last history, by time in ns
            self._stack = stack.pop_all()

    def at(self, time: float) -> Snapshot:
        """The latest of everything at that time, or at the bag's nearer end. Damage is named in `stale`."""
        time = self._within(time)
        now, damage = self._bag.start + round(time * 1e9), list[InputError]()

        def reading(track: Track[V] | None) -> tuple[float, V] | None:
            return latest(track, now, damage.append)

        stages = {}
        for group, runs in self._runs.items():
            try:
                if run := runs.latest(now):
                    stages[group] = run
            except InputError as error:
                damage.append(error)
        shapes: list[Shape] = []
        for drawn, (lifetime, drawing) in filter(None, map(reading, self._drawings)):
            shapes += drawing if time - drawn <= lifetime else []
        state = self._observe(now, damage.append)
        health, joints = reading(self._health), reading(self._sensors.joints)
        return Snapshot(
            time,
            state,
            statuses={group: run[-1].status for group, run in stages.items()},
            stages=stages,
            health=health[1] if health else (),
            shapes=shapes,
            outputs={topic: output[1] for topic, track in self._outputs.items() if (output := reading(track))},
            stale=str(damage[0]) if damage else self._gap(time, joints[0] if joints else None),
        )

    def history(self, start: float, end: float, period: float) -> list[tuple[float, Observation]]:
        """The readings at each multiple of `period` from `start` to `end`, or at every nth if they are over 600.

        Those that are over 1 s old or damaged are left out, so that a plot shows the gap.
        """
        if not 0 < period < math.inf:
            raise InputError(f"a history's period must be over 0 s, and not {period}")
        if start > self.duration or end < 0:
            return []
        first, last = (round(self._within(time) * 1e9) for time in (start, end))
        step = max(1, round(period * 1e9))
        step *= max(1, math.ceil((last - first) / step / MAX_SAMPLES))
        known = self._sampled
        self._sampled = {
            time: known.get(time) or self._observe(self._bag.start + time, lambda _: None, GAP)
            for time in range(first + -first % step, last + 1, step)
        }
        return [(seen.time, seen) for seen in self._sampled.values()]

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _within(self, time: float) -> float:
        if math.isnan(time):
            raise InputError("a time in a bag must be a number, and not NaN")
        return min(max(time, 0.0), self.duration)

    def _observe(self, now: int, on_damage: Callable[[InputError], None], max_age: float = math.inf) -> Observation:
        rig = latest(self._rig, now, on_damage)
        return self._sensors.observe(now, rig[1] if rig else UNHEARD, on_damage, max_age)

    def _gap(self, time: float, heard_at: float | None) -> str:
        if heard_at is None:
            return f"the bag has no {JOINTS}{' yet' if self._sensors.joints else ''}"
        return f"the bag has no {JOINTS} since {heard_at:.1f} s" if time - heard_at > GAP else ""


def _read_rig(message: Message) -> RigStatus:
    status = RIG_STATUS.read(message)
    if status.state not in _RIG_STATES:
        raise ValueError(f"{status.state[:40]!r} is no state of a rig")
    return status


def _read_rig_as_stage(message: Message) -> Status:
    status = _read_rig(message)
    return Status(0, status.state, status.reason, cause=status.cause)


def _read_drawing(message: Message, prefix: str) -> tuple[float, list[Shape]]:
    """For how many s it lasts, and those of its shapes that are finite. A lifetime of 0 has no end."""
    if len(message.markers) > MAX_SHAPES:
        raise ValueError(f"it has {len(message.markers):,} markers, and the limit is {MAX_SHAPES:,}")
    lifetimes = [seconds(marker.lifetime) or math.inf for marker in message.markers if marker.action == ADD]
    with np.errstate(all="ignore"):
        return max(lifetimes, default=0.0), list(filter(_is_finite, read_shapes(message, prefix)))


def _is_finite(shape: Shape) -> bool:
    return all(
        map(math.isfinite, (shape.width, *shape.colour, *shape.start, *(() if shape.end is None else shape.end)))
    )


def _diagnostics(robot: RobotTopics) -> Track[Sequence[Finding]] | None:
    """For a bag without `rig/health`. All nodes and robots share the topic."""
    is_prefixed = robot.others or RIG_STATUS.topic in robot.topics  # as our own nodes name their parts

    def read(message: Message) -> Sequence[Finding]:
        findings = read_findings(message)
        own = (each for each in findings if robot.owns(each.part) or not is_prefixed)
        return [replace(each, part=each.part.removeprefix(robot.prefix)) for each in own]

    def join(reports: Sequence[Sequence[Finding]]) -> Sequence[Finding]:
        parts = {finding.part: finding for report in reports for finding in report}
        return [parts[name] for name in sorted(parts)]

    topic = robot.find("/diagnostics", STATUS)
    return SharedTrack(robot.bag, topic, read, join, DIAGNOSTICS_WINDOW) if topic else None
