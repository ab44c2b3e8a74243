"""One topic of a bag, as values at any time."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, takewhile
from typing import Generic, TypeVar

from gripstack.bags import messages
from gripstack.bags.indexed import IndexedBag
from gripstack.bags.legacy import with_causes
from gripstack.bags.topic import Record, Topic
from gripstack.core.boards.channels import Message
from gripstack.errors import InputError

V = TypeVar("V")

MAX_MESSAGE = 16 * 2**20  # bytes
MAX_MERGED = 50  # messages
PROBES = 5  # messages that are tried before a topic is given up
Decode = Callable[[Topic, bytes], Message]


def as_standard(topic: Topic, data: bytes) -> Message:
    """A message as ROS defines its type, whatever the bag says of that. Or ValueError."""
    if len(data) > MAX_MESSAGE:
        raise ValueError(f"it has {len(data):,} bytes, and the limit is {MAX_MESSAGE:,}")
    return messages.decode_any_release(topic.type, data)


class Track(Generic[V]):
    """`read` gives a message's value. Times are the bag's own, in ns. What cannot be read raises InputError."""

    def __init__(
        self, bag: IndexedBag, topic: Topic, read: Callable[[Message], V], decode: Decode = as_standard
    ) -> None:
        self._bag, self.topic, self._read, self._decode = bag, topic, read, decode
        self._latest: tuple[Record, tuple[float, V]] | None = None

    def at(self, time: int) -> tuple[float, V] | None:
        """When the latest message came, in s since the bag's start, and its value: one object until the next comes."""
        records = self.records(time)
        record = next(records, None)
        if record is None:
            return None
        if self._latest is None or self._latest[0] != record:
            self._latest = record, (self.seconds(record), self._value_with(record, records))
        return self._latest[1]

    def records(self, time: int, on_damage: Callable[[InputError], None] | None = None) -> Iterator[Record]:
        """Its messages up to that time, the newest first."""
        return self._bag.before(self.topic.name, time, on_damage)

    def seconds(self, record: Record) -> float:
        """A message's time since the bag's start."""
        return (record.time - self._bag.start) / 1e9

    def value(self, record: Record) -> V:
        """What one of its messages says."""
        try:
            return with_causes(self._read(self._decode(self.topic, record.data)))
        except Exception as error:  # noqa: BLE001 - a plug-in's `read` expects its own messages, not a stranger's
            raise InputError(
                f"{self._bag.path}: cannot read {record.topic} at {self.seconds(record):.2f} s: {error}"
            ) from None

    def problem(self) -> str:
        """Why none of its last few messages can be read, or nothing. Damaged pieces of the bag are passed over."""
        problem = ""
        for record in islice(self.records(self._bag.end, on_damage=lambda _: None), PROBES):
            try:
                self.value(record)
            except InputError as error:
                problem = str(error)
            else:
                return ""
        return problem

    def _value_with(self, newest: Record, earlier: Iterator[Record]) -> V:
        return self.value(newest)


class SharedTrack(Track[V]):
    """A topic whose publishers each tell a part. `join` is given the values of the last `window` s, oldest first."""

    def __init__(
        self,
        bag: IndexedBag,
        topic: Topic,
        read: Callable[[Message], V],
        join: Callable[[Sequence[V]], V],
        window: float,
    ) -> None:
        super().__init__(bag, topic, read)
        self._join, self._window = join, round(window * 1e9)

    def _value_with(self, newest: Record, earlier: Iterator[Record]) -> V:
        recent = takewhile(lambda record: newest.time - record.time <= self._window, islice(earlier, MAX_MERGED))
        return self._join([self.value(record) for record in reversed([newest, *recent])])


def latest(track: Track[V] | None, time: int, on_damage: Callable[[InputError], None]) -> tuple[float, V] | None:
    """`track.at(time)`. It is None if there is no track, or if `on_damage` had to be called."""
    try:
        return track.at(time) if track else None
    except InputError as error:
        on_damage(error)
        return None
