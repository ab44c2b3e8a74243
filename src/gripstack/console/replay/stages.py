"""The stages of a behaviour's runs in a bag, and the marks on the time slider."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from heapq import merge
from itertools import islice

from gripstack.bags.robots import RobotTopics
from gripstack.bags.topic import Record
from gripstack.bags.track import Track
from gripstack.console.snapshot import Stage
from gripstack.core.behaviour.exchange import Status
from gripstack.errors import InputError

MAX_STAGES = 200  # statuses of one run
MAX_MARKS = 5000
MAX_STATUSES = 50_000  # that are read for the marks


class Runs:
    """One behaviour's statuses."""

    def __init__(self, group: str, statuses: Track[Status]) -> None:
        self._group, self._statuses = group, statuses
        self._newest: Record | None = None  # the message of the last of `_stages`
        self._stages: tuple[Stage, ...] = ()

    def latest(self, time: int) -> tuple[Stage, ...]:
        """The statuses of its latest run up to a time of the bag in ns, the oldest first. Or InputError."""
        found: list[Stage] = []  # the newest first
        newest = None
        for record in islice(self._statuses.records(time), MAX_STAGES):
            newest = newest or record
            if record == self._newest and not found:
                return self._stages
            status = self._statuses.value(record)
            if found and status.run != found[0].status.run:
                break
            if record == self._newest:
                found += reversed(self._stages)
                break
            found.append(Stage(self._statuses.seconds(record), self._group, status))
            if status.stage == "start":  # a node that is started anew uses the same ids again
                break
        self._newest, self._stages = newest, tuple(reversed(found[:MAX_STAGES]))
        return self._stages


def find_marks(robot: RobotTopics, tracks: Mapping[str, Track[Status]]) -> list[Stage]:
    """Where each group's stage changed, in the order of time. Their statuses are without `values`, to save memory."""
    problems: list[InputError] = []

    def on_damage(error: InputError) -> None:
        problems[:] = problems or [error]

    streams = [_newest_first(group, track, robot.bag.end, on_damage) for group, track in tracks.items()]
    statuses = merge(*streams, key=lambda stage: stage.time, reverse=True)
    marks: list[Stage] = []  # the newest first
    places: dict[str, int] = {}  # in `marks`, of each group's earliest so far
    for count, stage in enumerate(statuses):
        if count == MAX_STATUSES or len(marks) == MAX_MARKS:
            robot.note(
                f"the stages before {stage.time:.1f} s are not marked: "
                f"the limits are {MAX_MARKS:,} marks and {MAX_STATUSES:,} statuses"
            )
            break
        place = places.get(stage.group)
        if place is not None and _key(marks[place]) == _key(stage):
            marks[place] = stage
        else:
            places[stage.group] = len(marks)
            marks.append(stage)
    if problems:
        robot.note(f"some stages may not be marked, since {problems[0]}")
    marks.reverse()  # for those of one time
    return sorted(marks, key=lambda stage: stage.time)


def _newest_first(
    group: str, track: Track[Status], end: int, on_damage: Callable[[InputError], None]
) -> Iterator[Stage]:
    for record in islice(track.records(end, on_damage), MAX_STATUSES + 1):
        try:
            yield Stage(track.seconds(record), group, replace(track.value(record), values={}))
        except InputError as error:
            on_damage(error)


def _key(stage: Stage) -> tuple[int, str]:
    return stage.status.run, stage.status.stage
