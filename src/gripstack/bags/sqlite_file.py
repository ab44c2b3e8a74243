"""Reads one sqlite3 file of a bag: from end to end, or a piece at a time."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from gripstack.bags.storage import Contents, Piece, Span
from gripstack.bags.topic import Record, Topic, decode_offers

PIECE_ROWS = 500
INCOMPLETE = "a message lacks its topic, its time or its data"

_NEXT_PIECE = f"""
    SELECT topic_id, min(timestamp), max(timestamp), count(*), max(id)
    FROM (SELECT rowid AS id, topic_id, timestamp FROM messages WHERE rowid >= ? ORDER BY rowid LIMIT {PIECE_ROWS})
    GROUP BY topic_id
"""


class SqliteFile:
    """rosbag2's storage up to Humble. `topics` fills as `scan` or `pieces` runs."""

    storage = "sqlite3"
    cut_short = False

    def __init__(self, path: Path) -> None:
        self.path = path
        self.topics: dict[str, Topic] = {}
        self._names: dict[object, str] = {}  # by id

    def scan(self) -> Iterator[Record]:
        """Every message, in the order of time."""
        with self._connect() as database:
            self._read_topics(database)
            yield from self._records(
                database.execute("SELECT topic_id, timestamp, data FROM messages ORDER BY timestamp")
            )

    records = scan

    def pieces(self) -> Iterator[Piece]:
        """Where the messages are. rosbag2's own index is by time alone, and so is slow to find a rare topic."""
        with self._connect() as database:
            self._read_topics(database)
            begin = -(2**63)
            while rows := database.execute(_NEXT_PIECE, (begin,)).fetchall():
                spans = {}
                for key, start, end, count, _ in rows:
                    if key not in self._names or not isinstance(start, int) or not isinstance(end, int):
                        raise ValueError(INCOMPLETE)
                    spans[self._names[key]] = Span(start, end, count)
                stop = max(last for *_, last in rows) + 1
                yield Piece(begin, stop, spans)
                begin = stop

    def read(self, begin: int, stop: int) -> Contents:
        """One of `pieces`. Only the topics that are asked for are read."""

        def contents(topic: str) -> list[Record]:
            query = """
                SELECT topic_id, timestamp, data FROM messages
                WHERE rowid >= ? AND rowid < ? AND +topic_id IN (SELECT id FROM topics WHERE name = ?) ORDER BY rowid
            """
            with self._connect() as database:
                return list(self._records(database.execute(query, (begin, stop, topic))))

        return contents

    def _connect(self) -> closing[sqlite3.Connection]:
        # `immutable` leaves no files beside the bag, but would miss what a killed recorder left in its journal.
        journal = any(Path(f"{self.path}-{kind}").exists() for kind in ("wal", "journal"))
        address = f"{self.path.resolve().as_uri()}?{'mode=ro' if journal else 'immutable=1'}"
        return closing(sqlite3.connect(address, uri=True))

    def _read_topics(self, database: sqlite3.Connection) -> None:
        views = "SELECT name FROM sqlite_master WHERE type = 'view' AND lower(name) IN ('topics', 'messages')"
        if database.execute(views).fetchall():  # a view is a program, and may never end
            raise ValueError("its topics and messages are not plain tables")
        definitions = _definitions(database)
        table = database.execute("SELECT * FROM topics")
        for row in table.fetchall():
            about = dict(zip((column[0] for column in table.description), row, strict=True))
            name, kind = about.get("name"), about.get("type")
            if not (isinstance(name, str) and isinstance(kind, str) and about.get("serialization_format") == "cdr"):
                raise ValueError(f"{name} does not hold ROS 2 messages")
            self._names[about.get("id")] = name
            offers = decode_offers(about.get("offered_qos_profiles"))
            self.topics[name] = Topic(name, kind, offers, definitions.get(kind, ""))

    def _records(self, rows: Iterable[tuple[object, object, object]]) -> Iterator[Record]:
        for key, time, data in rows:
            if key not in self._names or not isinstance(time, int) or not isinstance(data, bytes):
                raise ValueError(INCOMPLETE)
            yield Record(self._names[key], time, data)


def _definitions(database: sqlite3.Connection) -> dict[str, str]:
    """By type. rosbag2 stores them since Iron."""
    if not database.execute(
        "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = 'message_definitions'"
    ).fetchall():
        return {}
    rows = database.execute("SELECT topic_type, encoded_message_definition FROM message_definitions")
    return {kind: text for kind, text in rows if isinstance(text, str)}
