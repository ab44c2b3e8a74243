"""What must be known of a bag before its messages are streamed: its robots, their joints and their stages."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from gripstack.bags.commands import live_name
from gripstack.bags.episodes import Episode, bags_in
from gripstack.bags.export.schemas import schema_of
from gripstack.bags.indexed import IndexedBag
from gripstack.bags.reader import Bag
from gripstack.bags.robots import RobotTopics, robots_in
from gripstack.bags.topic import Record, Topic
from gripstack.bags.track import PROBES, Decode, Track, latest
from gripstack.core.behaviour.exchange import ENDINGS
from gripstack.core.behaviour.statuses import run_status
from gripstack.core.behaviour.topics import BASE_TIMEOUT, DESCRIPTION
from gripstack.core.boards.channels import Message
from gripstack.core.model.robot_model import Joint, RobotModel
from gripstack.errors import InputError

LAST_TIME = 2**63 - 1  # ns that a table can hold
MAX_AGE = 0.25  # s for which a reading counts, unless its topic is slow
TWIST_TIMEOUT = 0.25  # s for which a base obeys a command, unless the bag tells
PACED_BY = 9  # messages, the last of a topic, whose gaps show its period
Label = tuple[str | None, int | None, str | None]  # a behaviour, its run and its stage
NO_LABEL: Label = (None, None, None)


class Change(NamedTuple):
    """A behaviour's status, with the bag's time in ns."""

    time: int
    group: str
    run: int
    stage: str

    @property
    def is_running(self) -> bool:
        """Whether the run has yet to end."""
        return self.stage not in ("idle", *ENDINGS)


class RecordedRobot:
    """`models` are its URDFs, by what their topics begin with: nothing for its own, and `NAME/` for a part's.

    `twist_timeout` is how long its base obeys a command, in s, if the bag tells.
    """

    def __init__(self, topics: RobotTopics, decode: Decode) -> None:
        self.prefix, self.owns = topics.prefix, topics.owns
        self.models = dict(_models(topics, decode))
        self.groups = topics.groups()
        changes = (change for group in self.groups for change in _changes(topics, group, decode))
        self.changes = sorted(changes, key=lambda change: change.time)
        self._times = [change.time for change in self.changes]
        self._labels = [NO_LABEL, *_labels(self.changes)]
        timeouts = topics.follow(BASE_TIMEOUT)
        told = latest(timeouts, topics.bag.end, lambda error: topics.note(str(error)))
        self.twist_timeout = told[1] if told and 0 < told[1] < math.inf else None
        self.notes = topics.notes

    def label(self, time: int) -> Label:
        """What it was doing then."""
        return self._labels[bisect_right(self._times, time)]

    def joints(self, name: str = "") -> Mapping[str, Joint]:
        """Those that a topic within its namespace may mean: by the nearest URDF that has them."""
        around = sorted((part for part in self.models if name.startswith(part)), key=len)
        return {joint.name: joint for part in around for joint in self.models[part].joints.values()}


class Source:
    """One bag. `topics` are those with messages, by their stored names: with a `namespace`, only that robot's."""

    def __init__(self, path: Path, name: str, episode: Episode | None, namespace: str | None) -> None:
        self.path, self.name, self.episode = path, name, episode
        with IndexedBag(path) as bag:
            if not bag.counts:
                raise InputError(f"{path} is empty: it has no message to export")
            if bag.end > LAST_TIME:
                raise InputError(f"{path} is damaged: it has a message from after the year 2262")
            self.start, self.end, self.counts, self.notes = bag.start, bag.end, bag.counts, list(bag.notes)
            prefixes = robots_in(bag)
            prefixes = [namespace] if prefixes and namespace is not None else prefixes
            self.topics: dict[str, Topic] = {}
            self._periods: dict[str, float] = {}
            for stored in sorted(bag.counts):
                newest = list(islice(bag.before(stored, bag.end), PACED_BY))
                self.topics[stored] = self._readable(bag.topics[stored], newest[:PROBES])
                self._periods[stored] = _period(newest)
            self.robots = [RecordedRobot(RobotTopics(bag, each, self._decode), self._decode) for each in prefixes]
        self.notes += [note for robot in self.robots for note in robot.notes]
        if namespace is not None:
            prefix = f"{namespace}/".lstrip("/")
            owns = self.robots[0].owns if self.robots else lambda name: name.startswith(prefix)
            self.topics = {stored: topic for stored, topic in self.topics.items() if owns(stored.lstrip("/"))}
            if not self.topics:
                raise InputError(f"{path} has no topic in the namespace {namespace!r}")

    def robot_of(self, topic: Topic) -> RecordedRobot | None:
        """A topic outside all namespaces, such as /tf, is that of the bag's only robot."""
        owners = [robot for robot in self.robots if robot.owns(topic.name.lstrip("/"))] or self.robots
        return owners[0] if len(owners) == 1 else None

    def joints_of(self, topic: Topic) -> Mapping[str, Joint]:
        """Those that its messages may name."""
        robot = self.robot_of(topic)
        return robot.joints(within(robot, topic)) if robot else {}

    def max_age(self, topic: str, given: float | None) -> float:
        """How long a reading counts, in s. Unless that is given, a slow topic's counts until the next is overdue."""
        return given or max(MAX_AGE, 2 * self._periods[topic])

    def records(self) -> Iterator[Record]:
        """Its messages in the order of time, without any that a recorder has added since it was opened."""
        with Bag(self.path) as bag:
            yield from (record for record in bag.records() if record.time <= self.end)

    def _decode(self, stored: Topic, data: bytes) -> Message:
        topic = self.topics[stored.name]
        return schema_of(topic.type, topic.definition).decode(data)

    def _readable(self, topic: Topic, newest: Sequence[Record]) -> Topic:
        """Without the bag's definition, if its messages do not fit that, and do fit the standard one."""
        standard = replace(topic, definition="")
        if _fits(topic, newest) or not _fits(standard, newest):
            return topic
        self.notes.append(f"{self.path}: {topic.name} does not fit the bag's definition, and is read by Jazzy's")
        return standard


def _period(newest: Sequence[Record]) -> float:
    """The usual gap between them, in s. A few messages show none."""
    gaps = [later.time - earlier.time for later, earlier in pairwise(newest)]
    return median(gaps) / 1e9 if len(gaps) >= PACED_BY // 2 else 0.0


def _fits(topic: Topic, records: Sequence[Record]) -> bool:
    """Whether any of these can be decoded."""
    for record in records:
        with suppress(ValueError):
            schema_of(topic.type, topic.definition).decode(record.data)
            return True
    return False


def within(robot: RecordedRobot, topic: Topic) -> str:
    """The name that a topic had within its robot's namespace."""
    return live_name(topic).lstrip("/").removeprefix(robot.prefix)


def open_sources(paths: Sequence[Path], namespace: str | None, notes: list[str]) -> list[Source]:
    """Each bag, and each kept episode of a folder of them. A bag is named as its folder is, or else by its path."""
    found = [each for path in paths for each in bags_in(path, notes)]
    places = Counter(path.resolve() for path, _ in found)
    for path, _ in found:
        if places[path.resolve()] > 1:
            raise InputError(f"{path} is named twice, and its rows would be too")
    if not found:
        raise InputError(f"{', '.join(map(str, paths))}: no episode was kept, so there is nothing to export")
    names = Counter(path.name for path in places)
    sources = []
    for path, episode in found:
        name = path.resolve().name if names[path.resolve().name] == 1 else str(path)
        sources.append(Source(path, name.encode(errors="replace").decode(), episode, namespace))
        notes += sources[-1].notes
    return sources


def _models(robot: RobotTopics, decode: Decode) -> Iterator[tuple[str, RobotModel]]:
    for name, topic in robot.topics.items():
        if f"/{name}".endswith(f"/{DESCRIPTION.topic}") and topic.type == DESCRIPTION.type:
            try:
                if told := Track(robot.bag, topic, DESCRIPTION.read, decode).at(robot.bag.end):
                    yield name.removesuffix(DESCRIPTION.topic), RobotModel(told[1])
            except (ValueError, SyntaxError, ArithmeticError, RecursionError) as error:
                robot.note(f"{robot.bag.path}: the URDF on {name} cannot be used, so joints lack their units: {error}")


def _changes(robot: RobotTopics, group: str, decode: Decode) -> list[Change]:
    """Where a behaviour's run or stage changed. A status that cannot be read is told of with its topic's table."""
    channel = run_status(group)
    track = Track(robot.bag, robot.topics[channel.topic], channel.read, decode)
    changes: list[Change] = []  # the newest first
    for record in track.records(robot.bag.end):
        try:
            status = track.value(record)
        except InputError:
            continue
        if abs(status.run) > LAST_TIME:
            continue
        if changes and (changes[-1].run, changes[-1].stage) == (status.run, status.stage):
            changes.pop()
        changes.append(Change(record.time, group, status.run, status.stage))
    return changes[::-1]


def _labels(changes: Sequence[Change]) -> Iterator[Label]:
    """After each change. Of several behaviours, that one counts which spoke last among those that are running."""
    last: dict[str, Change] = {}
    for change in changes:
        last.pop(change.group, None)
        last[change.group] = change
        running = [each for each in last.values() if each.is_running]
        ended = [each for each in last.values() if each.stage in ENDINGS]
        yield (running or ended or [change])[-1][1:]
