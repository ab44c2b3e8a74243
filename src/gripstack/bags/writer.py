"""Writes a rosbag2 folder that is whole after every `flush`, so that a kill or a power cut loses little."""

import os
import struct
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import yaml
from mcap.opcode import Opcode
from mcap.writer import MCAP0_MAGIC, Writer

from gripstack.bags.topic import Topic, encode_offers
from gripstack.core.files.outputs import cause_of
from gripstack.errors import GripstackError, InputError

METADATA = "metadata.yaml"
VERSION = 8  # of rosbag2's metadata; Humble cannot read 9

# A file's index stays in memory until the file is finished, so a long recording is split.
FLUSHES_PER_FILE = 1500
BYTES_PER_FILE = 10**9

# How an MCAP file without an index ends.
_ENDING = struct.pack("<BQI", Opcode.DATA_END, 4, 0) + struct.pack("<BQQQI", Opcode.FOOTER, 20, 0, 0, 0) + MCAP0_MAGIC


def check_new(folder: Path) -> None:
    """Raise InputError unless a new bag can go there."""
    try:
        if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
            raise InputError(f"{folder} exists already, and a bag is never overwritten: choose a new name")
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    except OSError as error:
        raise InputError(f"cannot make the bag {folder}: {error.strerror}") from None
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"cannot make the bag {folder}: {nearest} is not a folder that you can write to")


class _Output:
    """The stream under the MCAP writer. Bytes reach the disk only in `commit`, each time with an ending after them."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("xb", buffering=0)
        self._size = 0  # on the disk, without the ending
        self._pending = BytesIO()

    def write(self, data: bytes) -> None:
        self._pending.write(data)

    def tell(self) -> int:
        return self._size + self._pending.tell()

    def flush(self) -> None:
        pass

    def commit(self, ending: bytes) -> None:
        data = memoryview(self._pending.getvalue() + ending)
        try:
            self._file.seek(self._size)
            while data:
                data = data[self._file.write(data) :]
        except OSError:  # the old ending's room is still ours, even on a full disk
            self._file.truncate(self._size + len(_ENDING))
            os.pwrite(self._file.fileno(), _ENDING, self._size)
            raise
        os.fsync(self._file.fileno())  # before the metadata, which must never promise more than the disk has
        self._size, self._pending = self.tell(), BytesIO()

    def close(self) -> None:
        self._file.close()


@dataclass
class _Part:
    """One file of the bag."""

    name: str
    count: int = 0
    start: int = 0
    end: int = 0


class BagWriter:
    """A context. Times are in ns; one that is earlier than the last is moved up to it, since readers sort by time."""

    def __init__(self, folder: Path) -> None:
        check_new(folder)
        self.folder = folder
        self.counts: Counter[str] = Counter()
        self._topics: dict[str, tuple[Topic, str]] = {}  # each with its QoS as text
        self._parts: list[_Part] = []
        self._time = 0
        self._unsaved = False
        self._sound = True  # false while the MCAP writer is at work, and for good if it was interrupted there
        self._made_folder = not folder.exists()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._begin_file()
            self._write_metadata()
        except OSError as error:
            self._remove()
            raise GripstackError(f"cannot make the bag {folder}: {cause_of(error)}") from None

    @property
    def duration(self) -> float:
        """From the first message to the last, in s."""
        return (self._time - self._parts[0].start) / 1e9

    def write(self, topic: Topic, time: int, data: bytes) -> None:
        """Add a message. A topic stays as it was described with its first."""
        self._sound = False
        time = self._time = max(time, self._time)
        channel = self._channels.get(topic.name) or self._register(topic)
        self._mcap.add_message(channel, time, data, time)
        part = self._parts[-1]
        part.start, part.end, part.count = part.start if part.count else time, time, part.count + 1
        self.counts[topic.name] += 1
        self._sound = self._unsaved = True

    def flush(self) -> None:
        """Put all on the disk. Raises GripstackError if that fails; what was flushed before can still be read."""
        if not self._unsaved:
            return
        with self._writing():
            self._mcap.flush()
            self._output.commit(_ENDING)
            self._flushes += 1
            if self._flushes >= FLUSHES_PER_FILE or self._output.tell() >= BYTES_PER_FILE:
                self._finish_file()
                self._output.close()
                self._begin_file()
            self._write_metadata()
            self._unsaved = False

    def __enter__(self) -> "BagWriter":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        try:
            if self._sound:
                with self._writing():
                    self._finish_file()
                    self._write_metadata()
        finally:
            with suppress(OSError, ValueError):
                self._output.close()
            if error and not self.counts:  # so that the command can be mended and run again
                self._remove()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self._sound = False
        try:
            yield
        except OSError as error:
            raise GripstackError(
                f"cannot write to the bag {self.folder}: {cause_of(error)}. It keeps what was recorded until then."
            ) from None
        self._sound = True

    def _begin_file(self) -> None:
        name = f"{self.folder.resolve().name}_{len(self._parts)}.mcap"
        self._output = _Output(self.folder / name)
        self._parts.append(_Part(name, start=self._time, end=self._time))
        self._mcap = Writer(self._output)  # type: ignore[arg-type]
        self._channels: dict[str, int] = {}
        self._schemas: dict[str, int] = {}
        self._flushes = 0
        self._mcap.start("ros2", "gripstack")
        self._output.commit(_ENDING)

    def _finish_file(self) -> None:
        self._mcap.finish()
        self._output.commit(b"")

    def _register(self, topic: Topic) -> int:
        topic, qos = self._topics.setdefault(topic.name, (topic, encode_offers(topic.offers)))
        if topic.type not in self._schemas:
            self._schemas[topic.type] = self._mcap.register_schema(topic.type, "ros2msg", topic.definition.encode())
        about = {"offered_qos_profiles": qos, "topic_type_hash": topic.type_hash}
        self._channels[topic.name] = self._mcap.register_channel(topic.name, "cdr", self._schemas[topic.type], about)
        return self._channels[topic.name]

    def _write_metadata(self) -> None:
        topics = [
            {
                "topic_metadata": {
                    "name": topic.name,
                    "type": topic.type,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": qos,
                    "type_description_hash": topic.type_hash,
                },
                "message_count": self.counts[topic.name],
            }
            for topic, qos in self._topics.values()
        ]
        information = {
            "version": VERSION,
            "storage_identifier": "mcap",
            **_extent(_Part("", self.counts.total(), self._parts[0].start, self._time)),
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [part.name for part in self._parts],
            "files": [{"path": part.name, **_extent(part)} for part in self._parts],
            "custom_data": None,
            "ros_distro": os.environ.get("ROS_DISTRO", "jazzy"),
        }
        text = yaml.dump({"rosbag2_bagfile_information": information}, Dumper=yaml.CSafeDumper, sort_keys=False)
        draft = self.folder / f".{METADATA}.new"
        try:
            draft.write_text(text)
            draft.replace(self.folder / METADATA)
        finally:
            draft.unlink(missing_ok=True)

    def _remove(self) -> None:
        with suppress(OSError):
            if self._parts:
                for name in [METADATA, *(part.name for part in self._parts)]:
                    (self.folder / name).unlink(missing_ok=True)
            if self._made_folder:
                self.folder.rmdir()


def _extent(part: _Part) -> dict[str, Any]:
    return {
        "starting_time": {"nanoseconds_since_epoch": part.start},
        "duration": {"nanoseconds": part.end - part.start},
        "message_count": part.count,
    }
