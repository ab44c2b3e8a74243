"""Reads one MCAP or sqlite3 file of a bag, a piece at a time. Whatever is wrong with a file raises one of `DAMAGE`."""

import os
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import IO

import zstandard
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, Schema
from mcap.stream_reader import CRCValidationError, get_chunk_data_stream
from mcap.writer import MCAP0_MAGIC

from gripstack.bags.topic import Record, Topic, decode_offers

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

_FRAME = struct.Struct("<BQ")  # opcode, length
_MESSAGE = struct.Struct("<HIQQ")  # channel, sequence, log time, publish time


class McapFile:
    """It needs no index, and so reads a file whose writer was killed. `topics` fills as `scan` runs."""

    storage = "mcap"

    def __init__(self, path: Path) -> None:
        self.path = path
        self.topics: dict[str, Topic] = {}
        self.cut_short = False
        self._ordered = True

    def scan(self) -> Iterator[Record]:
        """Every message in the file's own order, with the checksums checked."""
        schemas: dict[int, Schema] = {}
        names: dict[int, str] = {}
        last = 0
        for opcode, body in self._contents():
            if opcode == Opcode.MESSAGE:
                channel, _, time, _ = _MESSAGE.unpack_from(body)
                if channel not in names:
                    raise ValueError("a message belongs to no topic")
                self._ordered, last = self._ordered and time >= last, time
                yield Record(names[channel], time, body[_MESSAGE.size :])
            elif opcode == Opcode.SCHEMA:
                schema = Schema.read(ReadDataStream(BytesIO(body)))
                schemas.setdefault(schema.id, schema)
            elif opcode == Opcode.CHANNEL:
                about = Channel.read(ReadDataStream(BytesIO(body)))
                if about.message_encoding != "cdr" or about.schema_id not in schemas:
                    raise ValueError(f"{about.topic} does not hold ROS 2 messages")
                if about.id not in names:
                    names[about.id] = about.topic
                    offers = decode_offers(about.metadata.get("offered_qos_profiles"))
                    self.topics.setdefault(about.topic, Topic(about.topic, schemas[about.schema_id].name, offers))

    def records(self) -> Iterator[Record]:
        """After a `scan`: every message in the order of time."""
        if self._ordered or self.cut_short:
            yield from self.scan()
            return
        with self.path.open("rb") as file:
            for _, channel, message in SeekingReader(file).iter_messages():
                yield Record(channel.topic, message.log_time, message.data)

    def _contents(self) -> Iterator[tuple[int, bytes]]:
        with self.path.open("rb") as file:
            if file.read(len(MCAP0_MAGIC)) != MCAP0_MAGIC:
                raise ValueError("it does not begin as an MCAP file does")
            size = os.fstat(file.fileno()).st_size
            finished = size > 2 * len(MCAP0_MAGIC) and os.pread(file.fileno(), 8, size - 8) == MCAP0_MAGIC
            for opcode, body in _framed(file):
                if opcode == Opcode.FOOTER:
                    return
                if opcode == Opcode.CHUNK:
                    yield from _unpacked(Chunk.read(ReadDataStream(BytesIO(body))))
                else:
                    yield opcode, body
            if finished and size == os.fstat(file.fileno()).st_size:  # one that grows is being recorded
                raise ValueError("a record's length is wrong")
            self.cut_short = True


def _framed(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Records, up to the first that is not whole. After a power cut a file may end in zeros."""
    while len(frame := stream.read(_FRAME.size)) == _FRAME.size:
        opcode, length = _FRAME.unpack(frame)
        if length > MAX_RECORD:
            raise ValueError(f"a record has {length:,} bytes, and the limit is {MAX_RECORD:,}")
        if not opcode or len(body := stream.read(length)) < length:
            return
        yield opcode, body


def _unpacked(chunk: Chunk) -> Iterator[tuple[int, bytes]]:
    if chunk.uncompressed_size > MAX_RECORD:
        raise ValueError(f"a chunk has {chunk.uncompressed_size:,} bytes, and the limit is {MAX_RECORD:,}")
    try:
        stream, size = get_chunk_data_stream(chunk, validate_crc=True)
    except CRCValidationError:
        raise ValueError("a chunk's checksum is wrong") from None
    for opcode, body in _framed(BytesIO(stream.read(size))):
        size -= _FRAME.size + len(body)
        yield opcode, body
    if size:
        raise ValueError("a record's length is wrong")


class SqliteFile:
    """rosbag2's storage up to Humble."""

    storage = "sqlite3"
    cut_short = False

    def __init__(self, path: Path) -> None:
        self.path = path
        self.topics: dict[str, Topic] = {}

    def scan(self) -> Iterator[Record]:
        """Every message, in the order of time."""
        # `immutable` leaves no files beside the bag, but would miss what a killed recorder left in its journal.
        journal = any(Path(f"{self.path}-{kind}").exists() for kind in ("wal", "journal"))
        address = f"{self.path.resolve().as_uri()}?{'mode=ro' if journal else 'immutable=1'}"
        with closing(sqlite3.connect(address, uri=True)) as database:
            names = {}
            table = database.execute("SELECT * FROM topics")
            for row in table.fetchall():
                about = dict(zip((column[0] for column in table.description), row, strict=True))
                name, kind = about.get("name"), about.get("type")
                if not (isinstance(name, str) and isinstance(kind, str) and about.get("serialization_format") == "cdr"):
                    raise ValueError(f"{name} does not hold ROS 2 messages")
                names[about.get("id")] = name
                self.topics[name] = Topic(name, kind, decode_offers(about.get("offered_qos_profiles")))
            for key, time, data in database.execute(
                "SELECT topic_id, timestamp, data FROM messages ORDER BY timestamp"
            ):
                if key not in names or not isinstance(time, int) or not isinstance(data, bytes):
                    raise ValueError("a message lacks its topic, its time or its data")
                yield Record(names[key], time, data)

    records = scan
