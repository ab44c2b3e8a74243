"""Cuts bags into episodes, and samples each at a steady rate."""

import heapq
import math
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gripstack.bags.episodes import check_task
from gripstack.bags.export.schemas import schema_of
from gripstack.bags.export.signals import Signals
from gripstack.bags.export.source import RecordedRobot, Source
from gripstack.bags.topic import Record
from gripstack.core.behaviour.exchange import ENDINGS
from gripstack.core.behaviour.steps import Step, steps
from gripstack.core.behaviour.topics import STRING
from gripstack.core.model.robot_model import Array
from gripstack.errors import InputError

MAX_FRAMES = 500_000  # of one episode, which is held in memory
STATE, ACTION = "observation.state", "action"
SENSORS, KNOWN = "observation.environment_state", "observation.environment_known"


class Sampling(NamedTuple):
    """`task` is the sentence for what has none. Times are in s. With `failed`, runs count however they ended.

    Where `max_age` or `twist_timeout` is None, each bag has its own.
    """

    fps: int
    task: str | None
    failed: bool
    max_age: float | None
    twist_timeout: float | None


@dataclass(eq=False)
class Take:
    """One episode of a bag. Times are the bag's, in ns. `ending` is a run's last stage, `unfinished`, or empty.

    `names` has the columns of each feature. Their frames are in the file `frames`, and have NaN where there was none.
    """

    source: Source
    start: int
    end: int
    task: str = ""
    group: str = ""
    run: int | None = None
    ending: str = ""
    length: int = 0
    names: dict[str, list[str]] = field(default_factory=dict)
    frames: Path = Path()
    at_rest: dict[str, float] = field(default_factory=dict)

    @property
    def title(self) -> str:
        """What a message calls it."""
        return f"{self.source.name}: run {self.run} of {self.group}" if self.group else self.source.name

    def load(self) -> dict[str, dict[str, Array]]:
        """Each feature's columns, by their names."""
        with np.load(self.frames) as stored:
            return {key: dict(zip(names, stored[key], strict=True)) for key, names in self.names.items()}


def find_takes(source: Source, sampling: Sampling, left_out: list[str]) -> list[Take]:
    """A kept episode; or else each run of the robot's behaviours; or else, with a sentence for it, the whole bag."""
    if episode := source.episode:
        end = source.end if episode.end_s is None else source.start + round(episode.end_s * 1e9)
        takes = [
            Take(source, source.start + round(episode.start_s * 1e9), min(end, source.end), check_task(episode.task))
        ]
    elif not (takes := list(_runs(source, source.robots[0]))):
        if not sampling.task:
            raise InputError(f"{source.path} has no run of a behaviour. To make all of it one episode, give --task")
        takes = [Take(source, source.start, source.end)]
    for take in takes:
        take.task = take.task or sampling.task or ""
        if (frames := (take.end - take.start) / 1e9 * sampling.fps) > MAX_FRAMES:
            raise InputError(f"{take.title} would have {frames:,.0f} frames, and the limit is {MAX_FRAMES:,}")
    unwanted = [take for take in takes if take.ending in ("failed", "cancelled") and not sampling.failed]
    left_out += [f"{take.title}, which ended in `{take.ending}`. --failed-runs keeps it" for take in unwanted]
    return [take for take in takes if take not in unwanted]


def _runs(source: Source, robot: RecordedRobot) -> Iterator[Take]:
    """From a run's first status to its first ending. A node that is started anew uses the same ids again."""
    open_runs: dict[str, Take] = {}
    for change in robot.changes:
        take = open_runs.get(change.group)
        if take and (take.run != change.run or change.stage in ("start", "idle", *ENDINGS)):
            has_ended = take.run == change.run and change.stage in ENDINGS
            take.end, take.ending = change.time, change.stage if has_ended else "cancelled"
            del open_runs[change.group]
        if change.group not in open_runs and change.is_running:
            open_runs[change.group] = Take(source, change.time, source.end, "", change.group, change.run, "unfinished")
            yield open_runs[change.group]


class _Frames:
    """The frames of one episode, as they come. Each gets its action just before the next is observed."""

    def __init__(self, take: Take, signals: Signals) -> None:
        self._take, self._signals = take, signals
        self._columns: dict[str, dict[str, array[float]]] = {key: {} for key in (STATE, ACTION, SENSORS, KNOWN)}
        self._observed: dict[str, dict[str, float]] = {}

    def observe(self, now: float) -> None:
        self._observed = dict(zip((STATE, SENSORS, KNOWN), self._signals.observe(now), strict=True))

    def act(self, now: float) -> None:
        for key, values in (self._observed | {ACTION: self._signals.action(now)}).items():
            columns = self._columns[key]
            for name in (name for name in values if name not in columns):
                columns[name] = array("f", [math.nan]) * self._take.length
            for name, column in columns.items():
                column.append(values.get(name, math.nan))
        self._take.length += 1

    def save(self) -> None:
        self._take.names = {key: list(columns) for key, columns in self._columns.items()}
        tables = {key: np.array(list(columns.values()), np.float32) for key, columns in self._columns.items()}
        np.savez(self._take.frames, **tables)  # type: ignore[arg-type]
        self._columns = {}


def sample(source: Source, takes: list[Take], signals: Signals, fps: int) -> None:
    """Read the bag, and save each take's frames in its file. A run without a task is named after its service."""
    ticks = heapq.merge(*(_ticks(take, _Frames(take, signals), fps) for take in takes), key=lambda tick: tick[0])
    nameless = _Nameless(source, [take for take in takes if not take.task])
    due = next(ticks, None)
    for record in source.records():
        while due and due[0] < record.time:
            due[1]()
            due = next(ticks, None)
        signals.take(record)
        nameless.take(record)
    while due:
        due[1]()
        due = next(ticks, None)


def _ticks(take: Take, frames: _Frames, fps: int) -> Iterator[tuple[int, Callable[[], None]]]:
    """What to do once all messages up to a time are in. A command that answers a frame must not count before it."""
    for number in range((take.end - take.start) * fps // 10**9):
        time, following = (take.start + each * 10**9 // fps for each in (number, number + 1))
        yield time, partial(frames.observe, (time - take.source.start) / 1e9)
        yield following - 1, partial(frames.act, (following - take.source.start) / 1e9)
    yield take.end, frames.save


class _Nameless:
    """Gives runs the service that began them as their task, such as `hand/pick`, or else their behaviour's name."""

    def __init__(self, source: Source, takes: list[Take]) -> None:
        self._takes: dict[str, list[Take]] = {}  # by the topic of their steps
        for take in takes:
            take.task = take.group
            self._takes.setdefault(f"/{source.robots[0].prefix}{steps(take.group).topic}", []).append(take)

    def take(self, record: Record) -> None:
        if record.topic in self._takes and b'"task"' in record.data:
            with suppress(ValueError):
                step = Step.decode(schema_of(STRING, "string data").decode(record.data).data)
                runs = [take for take in self._takes[record.topic] if take.run == step.run]
                nearest = min(runs, key=lambda take: abs(take.start - record.time))
                if step.task and abs(nearest.start - record.time) < 10**9:
                    nearest.task = check_task(f"{nearest.group}/{step.task}")
