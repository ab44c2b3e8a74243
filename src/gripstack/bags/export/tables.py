"""Exports bags as one table for each topic."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from gripstack.bags.commands import live_name
from gripstack.bags.export.formats import WRITERS, file_stem
from gripstack.bags.export.rows import Rows
from gripstack.bags.export.source import NO_LABEL, Label, Source, within
from gripstack.bags.export.table import Cells, Table
from gripstack.bags.topic import Record, Topic
from gripstack.errors import InputError, hint

WAITING_CELLS = 200_000  # in all tables, before they go to the disk
BYTES_PER_CELL = 32  # of a message with long texts


@dataclass
class Result:
    """What an export wrote: each file's or episode's facts. `left_out` says what of the bags is not in it, and why."""

    written: list[dict[str, object]] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def chosen_topics(sources: Sequence[Source], patterns: Sequence[str]) -> list[dict[str, Topic]]:
    """For each bag, those that one of the patterns matches, or all. A pattern that matches none is refused."""

    def matches(topic: Topic, pattern: str) -> bool:
        return any(fnmatchcase(name.lstrip("/"), pattern.lstrip("/")) for name in (topic.name, live_name(topic)))

    topics = [topic for source in sources for topic in source.topics.values()]
    for pattern in patterns:
        if not any(matches(topic, pattern) for topic in topics):
            raise InputError(f"no topic matches {pattern!r}; {hint(pattern, sorted(set(map(live_name, topics))))}")
    return [
        {name: each for name, each in source.topics.items() if not patterns or any(matches(each, p) for p in patterns)}
        for source in sources
    ]


class Stream:
    """The rows of some of a bag's topics. `readers` has those that can be read, and `left_out` is told of the rest."""

    def __init__(self, source: Source, topics: dict[str, Topic], left_out: list[str]) -> None:
        self._source, self._left_out = source, left_out
        self.readers: dict[str, Rows] = {}
        for name, topic in topics.items():
            try:
                self.readers[name] = Rows(topic, source.joints_of(topic))
            except ValueError as error:
                left_out.append(f"{source.name}: {name}, since {error}")

    def __iter__(self) -> Iterator[tuple[Record, list[Cells]]]:
        source, failures, reasons = self._source, Counter[str](), dict[str, str]()
        for record in source.records():
            if reader := self.readers.get(record.topic):
                try:
                    rows = reader.of(record.data)
                except ValueError as error:
                    failures[record.topic] += 1
                    reasons.setdefault(record.topic, f"at {(record.time - source.start) / 1e9:.3f} s, {error}")
                else:
                    yield record, rows
        for name, count in failures.items():
            share = f"{count:,} of {source.counts[name]:,} messages"
            self._left_out.append(f"{source.name}: {share} on {name}. The first is {reasons[name]}")
        for name, reader in self.readers.items():
            for path in sorted(reader.too_long):
                self._left_out.append(f"{source.name}: the field {path} of {name}, where it is too long for a row")


def export_tables(
    sources: Sequence[Source], patterns: Sequence[str], suffix: str, folder: Path, scratch: Path
) -> Result:
    """A topic of several bags has one table, unless its type differs."""
    result, waiting = Result(), 0
    tables: dict[tuple[str, str], Table] = {}  # by topic and type
    for source, topics in zip(sources, chosen_topics(sources, patterns), strict=True):
        stream, targets = Stream(source, topics, result.left_out), {}
        for name, reader in stream.readers.items():
            topic, robot = topics[name], source.robot_of(topics[name])
            table = tables.setdefault((reader.name, topic.type), Table(reader.name, scratch / str(len(tables))))
            statuses = {f"{group}/status": group for group in robot.groups} if robot else {}
            targets[name] = table, robot, statuses.get(within(robot, topic)) if robot else None
        for (name, time, data), rows in stream:
            table, robot, group = targets[name]
            label = (group and _own_label(group, rows[0])) or (robot.label(time) if robot else NO_LABEL)
            lead = (source.name, (time - source.start) / 1e9, time, *label)
            for layout, values in rows:
                table.add(lead, layout, values)
            waiting += len(rows) * len(table.types) + len(data) // BYTES_PER_CELL
            if waiting >= WAITING_CELLS:
                waiting = 0
                for table in tables.values():
                    table.spill()
    stems: set[str] = set()
    for (name, kind), table in sorted(tables.items()):
        if table.rows:
            stem = file_stem(name, stems)
            stems.add(stem.lower())
            result.written.append({"topic": name, "type": kind, **write_table(table, folder / f"{stem}.{suffix}")})
    if not result.written:
        raise nothing_to_export(result)
    return result


def write_table(table: Table, path: Path) -> dict[str, object]:
    """In the format that the path's suffix names. Gives the file's facts."""
    schema = table.finish()
    WRITERS[path.suffix[1:]](path, schema, table.batches(schema))
    return {"file": path.name, "rows": table.rows, "columns": len(schema)}


def nothing_to_export(result: Result) -> InputError:
    """The error for an export that has left everything out."""
    more = f"; and {len(result.left_out) - 3} more" if len(result.left_out) > 3 else ""
    return InputError(f"there is nothing to export. Left out: {'; '.join(result.left_out[:3])}{more}")


def _own_label(group: str, status: Cells) -> Label | None:
    """A behaviour's status has its own stage, though the next may come at the same time."""
    cells = dict(zip(status[0].types, status[1], strict=True))
    run = cells.get("values.run") or ""
    return (group, int(run), cells["message"]) if run.isdecimal() and len(run) < 18 else None
