"""Exports bags as one wide table, with a row at each tick. A cell is the latest recorded value, or is empty."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from gripstack.bags.commands import is_command, is_standing_order
from gripstack.bags.export.formats import file_stem
from gripstack.bags.export.rows import Rows
from gripstack.bags.export.source import LAST_TIME, NO_LABEL, TWIST_TIMEOUT, Source
from gripstack.bags.export.table import Cells, Layout, Table
from gripstack.bags.export.tables import (
    BYTES_PER_CELL,
    WAITING_CELLS,
    Result,
    Stream,
    chosen_topics,
    nothing_to_export,
    write_table,
)
from gripstack.bags.topic import Record, Topic
from gripstack.core.behaviour.statuses import STATUS
from gripstack.core.behaviour.topics import JOINT_STATE, STRING
from gripstack.errors import InputError

MAX_ROWS = 20_000_000
MAX_PARTS = 64  # sets of joints on one topic that are held at a time


class _Held(NamedTuple):
    """A message's cells, under their names in the wide table; the last time at which they count; and its bytes."""

    layout: Layout
    values: list[Any]
    until: int
    size: int


class _Latest:
    """One topic's latest message. Of joint states, that of each set of joints, since publishers may share them out."""

    def __init__(self, topic: Topic, stem: str, life: int) -> None:
        self._life = life
        self._most = MAX_PARTS if topic.type == JOINT_STATE else 1
        self.held: dict[Layout, _Held] = {}  # the oldest first
        self._named = lru_cache(256)(lambda own: Layout((f"{stem}.{name}", kind) for name, kind in own.types.items()))

    def take(self, record: Record, cells: Cells) -> None:
        layout, values = cells
        self.held.pop(layout, None)
        self.held[layout] = _Held(self._named(layout), values, record.time + self._life, len(record.data))
        if len(self.held) > self._most:
            del self.held[next(iter(self.held))]


class _Resampler:
    """Adds one bag's rows to the table."""

    def __init__(self, source: Source, table: Table, rate: float, topics: Sequence[_Latest]) -> None:
        self._source, self._table, self._rate, self._topics = source, table, rate, topics
        self._robot = source.robots[0] if source.robots else None
        self._ticks, self._due, self._waiting = 0, source.start, 0

    def add_rows_before(self, time: int) -> None:
        while self._due < time:
            live = [each for topic in self._topics for each in topic.held.values() if each.until >= self._due]
            cells: dict[str, Any] = {}
            for each in live:
                cells.update(zip(each.layout.types, each.values, strict=True))
            label = self._robot.label(self._due) if self._robot else NO_LABEL
            lead = (self._source.name, self._ticks / self._rate, self._due, *label)
            self._table.add(lead, _merged(*(each.layout for each in live)), list(cells.values()))
            self._ticks += 1
            self._due = self._source.start + round(self._ticks * 1e9 / self._rate)
            self._waiting += len(self._table.types) + sum(each.size for each in live) // BYTES_PER_CELL
            if self._waiting >= WAITING_CELLS:
                self._waiting = 0
                self._table.spill()


@lru_cache(256)
def _merged(*layouts: Layout) -> Layout:
    return Layout({name: kind for layout in layouts for name, kind in layout.types.items()}.items())


def export_resampled(
    sources: Sequence[Source], patterns: Sequence[str], rate: float, max_age: float | None, path: Path, scratch: Path
) -> Result:
    """`rate` is in Hz. A reading counts for `max_age` s, or else as long as suits its topic."""
    if (rows := sum(source.end - source.start for source in sources) / 1e9 * rate) > MAX_ROWS:
        raise InputError(f"that would be {rows:,.0f} rows, and the limit is {MAX_ROWS:,}: lower --rate-hz")
    for source in sources:
        if len(source.robots) > 1:
            raise InputError(f"{source.path} holds several robots, and a row has one stage: choose with --namespace")
    result, table = Result(), Table("the resampled table", scratch / "resampled")
    stems: dict[str, str] = {}  # by topic
    for source, topics in zip(sources, chosen_topics(sources, patterns), strict=True):
        stream, latest = Stream(source, topics, result.left_out), {}
        for name, reader in list(stream.readers.items()):
            if problem := _unfit(topics[name], reader):
                result.left_out.append(f"{source.name}: {name}, since {problem}. Export it without --rate-hz")
                del stream.readers[name]
                continue
            stems.setdefault(reader.name, file_stem(reader.name, {stem.lower() for stem in stems.values()}))
            latest[name] = _Latest(topics[name], stems[reader.name], _life(source, topics[name], max_age))
        resampler = _Resampler(source, table, rate, list(latest.values()))
        for record, cells in stream:
            resampler.add_rows_before(record.time)
            latest[record.topic].take(record, cells[0])
        resampler.add_rows_before(source.end + 1)
    if not stems:
        raise nothing_to_export(result)
    table.order_columns(lambda name: max((stem for stem in stems.values() if name.startswith(f"{stem}.")), default=""))
    result.written.append(write_table(table, path))
    return result


def _life(source: Source, topic: Topic, max_age: float | None) -> int:
    """How long a message counts, in ns. A speed that was commanded does so for as long as the base obeyed it."""
    if topic.latched or is_standing_order(topic):
        return LAST_TIME
    if is_command(topic):
        robot = source.robot_of(topic)
        return round(min((robot and robot.twist_timeout) or max_age or TWIST_TIMEOUT, LAST_TIME / 1e9) * 1e9)
    return round(source.max_age(topic.name, max_age) * 1e9)


def _unfit(topic: Topic, reader: Rows) -> str:
    """Why a topic has no place in the wide table, or nothing."""
    if topic.type == STRING and topic.latched:
        return "its text would fill every row"
    is_one_status = topic.type == STATUS and topic.latched and reader.name.endswith("/status")
    return "each of its messages is a list" if reader.is_list and not is_one_status else ""
