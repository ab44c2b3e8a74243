"""Reads one MCAP file of a bag: from end to end, or a piece at a time."""

import os
import struct
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path
from typing import IO

from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, Schema
from mcap.stream_reader import CRCValidationError, get_chunk_data_stream
from mcap.writer import MCAP0_MAGIC

from gripstack.bags.storage import MAX_RECORD, Contents, Piece, Span
from gripstack.bags.topic import Record, Topic, decode_offers

LOOSE_PIECE = 2**17  # bytes of messages that make a piece, in a file without chunks

_FRAME = struct.Struct("<BQ")  # opcode, length
_MESSAGE = struct.Struct("<HIQQ")  # channel, sequence, log time, publish time
_CHUNK = struct.Struct("<QQ")  # how one begins: the log times of its earliest and its latest message
_INDEX = struct.Struct("<HI")  # channel, and the bytes of the entries that follow
_ENTRY = struct.Struct("<QQ")  # a message's log time, and its offset among its chunk's records


class _UnknownChannelError(ValueError):
    """A message came before its channel was defined."""


class McapFile:
    """It needs no summary, and so reads a file whose writer was killed. `topics` fills as `scan` or `pieces` runs."""

    storage = "mcap"

    def __init__(self, path: Path) -> None:
        self.path = path
        self.topics: dict[str, Topic] = {}
        self.cut_short = False
        self._ordered = True
        self._types: dict[int, tuple[str, str]] = {}  # each schema's name and definition
        self._names: dict[int, str] = {}  # by channel
        self._defined_until = 0  # the offset before which every chunk has been searched for channels

    def scan(self) -> Iterator[Record]:
        """Every message in the file's own order, with the checksums checked."""
        last = 0
        for record in self._messages((opcode, body) for opcode, body, _, _ in self._top_level()):
            self._ordered, last = self._ordered and record.time >= last, record.time
            yield record

    def records(self) -> Iterator[Record]:
        """After a `scan`: every message in the order of time."""
        if self._ordered or self.cut_short:
            yield from self.scan()
            return
        with self.path.open("rb") as file:
            for _, channel, message in SeekingReader(file).iter_messages():
                yield Record(channel.topic, message.log_time, message.data)

    def pieces(self) -> Iterator[Piece]:
        """Where the messages are. A chunk is unpacked only if the message indexes that follow it do not tell."""
        begin = 0
        chunk: tuple[int, int, bytes] | None = None  # its place in the file, and its first bytes
        indexes: list[bytes] = []
        loose: dict[str, list[int]] = defaultdict(list)
        for opcode, body, offset, stop in self._top_level(skip_chunks=True):
            if opcode == Opcode.MESSAGE_INDEX:
                if chunk and len(indexes) <= len(self._names):  # one more shows that the chunk has a new topic
                    indexes.append(body)
                continue
            if chunk:
                yield self._indexed(*chunk, indexes) or self._surveyed(*chunk[:2])
                chunk, indexes = None, []
            if loose and (opcode in (Opcode.CHUNK, Opcode.FOOTER) or offset - begin > LOOSE_PIECE):
                yield Piece(begin, offset, _spans(loose))
                loose.clear()
            if opcode == Opcode.CHUNK:
                chunk = offset, stop, body
                continue
            for topic, time, _ in self._messages([(opcode, body)]):
                begin = begin if loose else offset
                loose[topic].append(time)
        if chunk:  # the file stops short, perhaps among this chunk's indexes
            yield self._surveyed(*chunk[:2])
        if loose:
            yield Piece(begin, stop, _spans(loose))

    def read(self, begin: int, stop: int) -> Contents:
        """One of `pieces`, with its checksum checked."""
        records = list(self._between(begin, stop))
        if records[0][0] == Opcode.CHUNK and len(records) > 1:
            return self._by_indexes(*(body for _, body in records))
        by_topic: dict[str, list[Record]] = defaultdict(list)
        for record in self._messages(records):
            by_topic[record.topic].append(record)
        return by_topic.__getitem__

    def _between(self, begin: int, stop: int) -> Iterator[tuple[int, bytes]]:
        with self.path.open("rb") as file:
            return _framed(os.pread(file.fileno(), stop - begin, begin), stop - begin)

    def _by_indexes(self, chunk: bytes, *indexes: bytes) -> Contents:
        """Only the messages that are asked for are cut out of the chunk."""
        data = _unpacked(chunk)
        by_topic = {self._names.get(_INDEX.unpack_from(index)[0]): index for index in indexes}

        def contents(topic: str) -> list[Record]:
            index, records = by_topic.get(topic, b""), []
            for offset, time in sorted((offset, time) for time, offset in _ENTRY.iter_unpack(index[_INDEX.size :])):
                opcode, length = _FRAME.unpack_from(data, offset)
                body = data[offset + _FRAME.size : offset + _FRAME.size + length]
                channel, _, logged, _ = _MESSAGE.unpack_from(body)
                if (opcode, len(body), self._names.get(channel), logged) != (Opcode.MESSAGE, length, topic, time):
                    raise ValueError("a message is not as its index says")
                records.append(Record(topic, time, body[_MESSAGE.size :]))
            return records

        return contents

    def _indexed(self, begin: int, stop: int, head: bytes, indexes: list[bytes]) -> Piece | None:
        """A chunk and its indexes. None if those are missing, name a new topic, or differ from the chunk's times."""
        spans = {}
        for index in indexes:
            channel, size = _INDEX.unpack_from(index)
            if channel not in self._names or self._names[channel] in spans or size != len(index) - _INDEX.size:
                return None
            if times := struct.unpack_from(f"<{size // 8}Q", index, _INDEX.size)[::2]:
                spans[self._names[channel]] = Span.of(times)
        if not spans or (min(spans.values()).start, max(span.end for span in spans.values())) != _CHUNK.unpack(head):
            return None
        return Piece(begin, stop + sum(_FRAME.size + len(index) for index in indexes), spans)

    def _surveyed(self, begin: int, stop: int) -> Piece:
        try:
            records = list(self._messages(self._between(begin, stop)))
        except _UnknownChannelError:  # it may be defined in a chunk that has none of its messages, and was skipped
            self._read_definitions(begin)
            records = list(self._messages(self._between(begin, stop)))
        times: dict[str, list[int]] = defaultdict(list)
        for topic, time, _ in records:
            times[topic].append(time)
        return Piece(begin, stop, _spans(times))

    def _read_definitions(self, until: int) -> None:
        for opcode, _, begin, stop in self._top_level(skip_chunks=True):
            if begin >= until:
                break
            if opcode == Opcode.CHUNK and begin >= self._defined_until:
                deque(self._messages(self._between(begin, stop)), maxlen=0)
        self._defined_until = until

    def _messages(self, records: Iterable[tuple[int, bytes]], in_chunk: bool = False) -> Iterator[Record]:
        """The messages among these records and in their chunks. Schemas and channels are noted on the way."""
        names = self._names
        for opcode, body in records:
            if opcode == Opcode.MESSAGE:
                channel, _, time, _ = _MESSAGE.unpack_from(body)
                if channel not in names:
                    raise _UnknownChannelError("a message belongs to no topic")
                yield Record(names[channel], time, body[_MESSAGE.size :])
            elif opcode == Opcode.CHUNK and not in_chunk:
                data = _unpacked(body)
                yield from self._messages(_framed(data, len(data)), in_chunk=True)
            elif opcode == Opcode.SCHEMA:
                schema = Schema.read(ReadDataStream(BytesIO(body)))
                self._types.setdefault(schema.id, (schema.name, schema.data.decode(errors="replace")))
            elif opcode == Opcode.CHANNEL:
                self._add_topic(Channel.read(ReadDataStream(BytesIO(body))))

    def _add_topic(self, channel: Channel) -> None:
        if channel.message_encoding != "cdr" or channel.schema_id not in self._types:
            raise ValueError(f"{channel.topic} does not hold ROS 2 messages")
        if channel.id not in self._names:
            offers = decode_offers(channel.metadata.get("offered_qos_profiles"))
            self._names[channel.id] = channel.topic
            kind, definition = self._types[channel.schema_id]
            self.topics.setdefault(channel.topic, Topic(channel.topic, kind, offers, definition))

    def _top_level(self, skip_chunks: bool = False) -> Iterator[tuple[int, bytes, int, int]]:
        """Each record's opcode, its body, and where it begins and stops. Of a skipped chunk, only the first bytes."""
        with self.path.open("rb") as file:
            if file.read(len(MCAP0_MAGIC)) != MCAP0_MAGIC:
                raise ValueError("it does not begin as an MCAP file does")
            size = os.fstat(file.fileno()).st_size
            finished = size > 2 * len(MCAP0_MAGIC) and os.pread(file.fileno(), 8, size - 8) == MCAP0_MAGIC
            for record in _whole_records(file, size, skip_chunks):
                yield record
                if record[0] == Opcode.FOOTER:
                    return
            if finished and size == os.fstat(file.fileno()).st_size:  # one that grows is being recorded
                raise ValueError("a record's length is wrong")
            self.cut_short = True


def _spans(times: dict[str, list[int]]) -> dict[str, Span]:
    return {topic: Span.of(each) for topic, each in times.items()}


def _whole_records(file: IO[bytes], size: int, skip_chunks: bool) -> Iterator[tuple[int, bytes, int, int]]:
    """Up to the first that is not whole. After a power cut a file may end in zeros."""
    offset = file.tell()
    while len(frame := file.read(_FRAME.size)) == _FRAME.size:
        opcode, length = _FRAME.unpack(frame)
        if length > MAX_RECORD:
            raise ValueError(f"a record has {length:,} bytes, and the limit is {MAX_RECORD:,}")
        stop = offset + _FRAME.size + length
        if not opcode or stop > size:
            return
        if skip_chunks and opcode == Opcode.CHUNK:
            body = file.read(_CHUNK.size)
            file.seek(stop)
        else:
            body = file.read(length)
        yield opcode, body, offset, stop
        offset = stop


def _framed(data: bytes, size: int) -> Iterator[tuple[int, bytes]]:
    """Each record's opcode and body. They must fill `size` bytes exactly."""
    stop = 0
    while stop < size:
        begin = stop + _FRAME.size
        opcode, length = _FRAME.unpack_from(data, stop) if begin <= len(data) else (0, 0)
        stop = begin + length
        if not opcode or stop > len(data):
            raise ValueError("a record's length is wrong")
        yield opcode, data[begin:stop]


def _unpacked(body: bytes) -> bytes:
    """The records in a chunk."""
    chunk = Chunk.read(ReadDataStream(BytesIO(body)))
    if chunk.uncompressed_size > MAX_RECORD:
        raise ValueError(f"a chunk has {chunk.uncompressed_size:,} bytes, and the limit is {MAX_RECORD:,}")
    try:
        stream, size = get_chunk_data_stream(chunk, validate_crc=True)
    except CRCValidationError:
        raise ValueError("a chunk's checksum is wrong") from None
    return stream.read(size)
