"""What the readers of MCAP and sqlite3 files share. Whatever is wrong with a file raises one of `DAMAGE`."""

import sqlite3
import struct
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import zstandard
from mcap.exceptions import McapError

from gripstack.bags.topic import Record

MAX_RECORD = 256 * 2**20  # bytes in one message or chunk
# lz4 raises RuntimeError, and a length that is wrong inside a record can raise OverflowError or MemoryError.
DAMAGE = (
    ValueError,
    struct.error,
    McapError,
    sqlite3.Error,
    zstandard.ZstdError,
    RuntimeError,
    OverflowError,
    MemoryError,
)

Contents = Callable[[str], list[Record]]  # gives a piece's messages on one topic, in the file's own order


class Span(NamedTuple):
    """The times in ns of the earliest and the latest of some messages, and how many they are."""

    start: int
    end: int
    messages: int

    @classmethod
    def of(cls, times: Sequence[int]) -> "Span":
        """That of one or more times, in any order."""
        return cls(min(times), max(times), len(times))


class Piece(NamedTuple):
    """A stretch of a file that can be read alone: the bytes or rows from `begin` up to `stop`. `spans` are by topic."""

    begin: int
    stop: int
    spans: Mapping[str, Span]


def decompressed(record: Record) -> Record:
    """rosbag2 may compress each message."""
    if record.data.startswith(zstandard.FRAME_HEADER):  # CDR never does
        return record._replace(data=zstandard.decompress(record.data, MAX_RECORD))
    return record
