"""Reads a bag at any time, without reading it through."""

import sqlite3
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import lru_cache
from operator import attrgetter

from gripstack.bags.files import BagFiles, reading
from gripstack.bags.mcap_file import McapFile
from gripstack.bags.sqlite_file import SqliteFile
from gripstack.bags.storage import Contents, decompressed
from gripstack.bags.topic import Record
from gripstack.errors import InputError

MAX_MESSAGES = 100_000_000
KEPT_PIECES, KEPT_RUNS = 3, 64  # whole pieces, and single topics' messages of a piece, that stay in memory
_LAST_TIME = 2**63 - 1  # that sqlite can hold

_TABLE = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -512;
    CREATE TABLE spans(topic, last_time, file, begin, stop, first_time, PRIMARY KEY(topic, last_time, file, begin))
    WITHOUT ROWID;
"""
_NEWEST_FIRST = """
    SELECT last_time, file, begin, stop FROM spans WHERE topic = ? AND last_time <= ? AND first_time <= ?
    ORDER BY last_time DESC, file DESC, begin DESC
"""
_TIME = attrgetter("time")


class IndexedBag(BagFiles):
    """Opening notes which pieces of the files hold each topic, and when. Damage inside a piece shows when it is read.

    That index is in a temporary file, so memory does not grow with the bag. Use it from one thread at a time.
    """

    def before(self, topic: str, time: int, on_damage: Callable[[InputError], None] | None = None) -> Iterator[Record]:
        """A topic's messages up to and at `time`, the newest first.

        A damaged piece raises InputError. With `on_damage`, that is given the error, and the piece is left out.
        """
        if topic not in self._numbers:
            return
        reach = min(time + self._longest[topic], _LAST_TIME)
        waiting: list[tuple[int, int, int, int, Record]] = []  # sorted: the times of two pieces may overlap
        for last_time, file, begin, stop in self._index.execute(_NEWEST_FIRST, (self._numbers[topic], reach, time)):
            while waiting and waiting[-1][:3] > (last_time, file, begin):
                yield waiting.pop()[-1]
            try:
                records = self._run(topic, file, begin, stop)
            except InputError as error:
                if on_damage is None:
                    raise
                on_damage(error)
                continue
            due = records[: bisect_right(records, time, key=_TIME)]
            waiting += [(record.time, file, begin, place, record) for place, record in enumerate(due)]
            waiting.sort()
        while waiting:
            yield waiting.pop()[-1]

    def _prepare(self) -> None:
        self._check_size(self.promised)
        self._index = self._stack.enter_context(closing(sqlite3.connect("", check_same_thread=False)))
        self._index.executescript(_TABLE)
        self._numbers: dict[str, int] = {}  # by which the index knows each topic
        self._longest: Counter[str] = Counter()  # of each topic's spans, in ns
        self._piece = lru_cache(KEPT_PIECES)(self._read_piece)
        self._run = lru_cache(KEPT_RUNS)(self._read_run)

    def _spans(self, file: McapFile | SqliteFile) -> Iterator[tuple[str, tuple[int, int, int]]]:
        number, total = self.files.index(file), self.counts.total()
        for begin, stop, spans in file.pieces():
            rows = []
            for topic, (start, end, messages) in spans.items():
                rows.append((self._numbers.setdefault(topic, len(self._numbers)), end, number, begin, stop, start))
                self._longest[topic] = max(self._longest[topic], end - start)
                total += messages
            self._check_size(total)
            self._index.executemany("INSERT INTO spans VALUES(?, ?, ?, ?, ?, ?)", rows)
            yield from spans.items()

    def _check_size(self, messages: int) -> None:
        if messages > MAX_MESSAGES:
            raise InputError(
                f"{self.path} has more than the limit of {MAX_MESSAGES:,} messages: name one of a split bag's files"
            )

    def _read_piece(self, file: int, begin: int, stop: int) -> Contents:
        return self.files[file].read(begin, stop)

    def _read_run(self, topic: str, file: int, begin: int, stop: int) -> list[Record]:
        with reading(self.files[file].path):
            return sorted(map(decompressed, self._piece(file, begin, stop)(topic)), key=_TIME)
