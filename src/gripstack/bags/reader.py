"""Opens a rosbag2 bag from any ROS 2 release: MCAP or sqlite3, split or compressed, finished or not."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PureWindowsPath

import zstandard
from pydantic import BaseModel, NonNegativeInt

from gripstack.bags.storage import DAMAGE, MAX_RECORD, McapFile, SqliteFile
from gripstack.bags.topic import Record, Topic
from gripstack.bags.writer import METADATA
from gripstack.errors import InputError
from gripstack.validation import validated
from gripstack.yaml_file import read_yaml

NEWEST_VERSION = 9
_KINDS: dict[str, type[McapFile | SqliteFile]] = {".mcap": McapFile, ".db3": SqliteFile}


class _Metadata(BaseModel):
    """All that is taken from metadata.yaml. The rest comes from the files, which are right even when it is behind."""

    version: int
    relative_file_paths: list[str]
    message_count: NonNegativeInt
    compression_mode: str | None = None


class Bag:
    """A context. `path` is a bag's folder or one of its files.

    Opening reads the bag through, so that damage raises InputError before anything is done with it. Times are in ns.
    """

    def __init__(self, path: Path) -> None:
        self.path = path = path.parent if path.name == METADATA else path
        self.topics: dict[str, Topic] = {}
        self.counts: Counter[str] = Counter()
        self.start = self.end = 0
        self.notes: list[str] = []  # what the user should know
        self.version: int | None = None
        self._promised, self._compressed_messages = 0, False
        with ExitStack() as self._stack:
            with _reading(path):
                paths = self._list()
                self.size = sum(each.stat().st_size for each in paths)
            self.files = [self._open(each) for each in paths]
            self._survey()
            self._stack = self._stack.pop_all()

    @property
    def duration(self) -> float:
        """From the first message to the last, in s."""
        return (self.end - self.start) / 1e9

    def records(self) -> Iterator[Record]:
        """Every message, in the order of time."""
        for file in self.files:
            with _reading(file.path):
                for record in file.records():
                    if self._compressed_messages:
                        record = record._replace(data=zstandard.decompress(record.data, MAX_RECORD))
                    yield record

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _list(self) -> list[Path]:
        path = self.path
        if not path.exists():
            raise InputError(f"there is no bag {path}")
        if not path.is_dir():
            return [path]
        if not (path / METADATA).exists():
            found = [each for each in path.iterdir() if each.suffix in _KINDS and not each.name.startswith(".")]
            if not found:
                raise InputError(f"{path} is not a bag: it has no {METADATA}, and no .mcap or .db3 file")
            self.notes.append(f"{path} has no {METADATA}, so its recorder may have been killed")
            return sorted(found, key=lambda each: re.sub(r"\d+", lambda digits: digits[0].zfill(20), each.name))
        try:
            section = read_yaml(path / METADATA).get("rosbag2_bagfile_information")
            metadata = validated(_Metadata, section or {}, str(path / METADATA))
        except InputError as error:
            raise InputError(f"{error}. To do without it, name the bag's .mcap or .db3 file.") from None
        if metadata.version > NEWEST_VERSION:
            raise InputError(f"{path} has version {metadata.version}, and gripstack reads up to {NEWEST_VERSION}")
        if not metadata.relative_file_paths:
            raise InputError(f"{path / METADATA} lists no files")
        self.version, self._promised = metadata.version, metadata.message_count
        self._compressed_messages = (metadata.compression_mode or "").lower() == "message"
        # Before version 4 each began with the folder's name. A Windows path splits at either slash.
        return [path / PureWindowsPath(name).name for name in metadata.relative_file_paths]

    def _open(self, path: Path) -> McapFile | SqliteFile:
        if path.suffix == ".zstd":
            plain = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="gripstack-"))) / path.stem
            with _reading(path), path.open("rb") as source, plain.open("wb") as target:
                zstandard.ZstdDecompressor().copy_stream(source, target)
            path = plain
        if path.suffix not in _KINDS or not path.is_file():
            ros1 = "; `rosbags-convert` converts a ROS 1 bag" if path.suffix == ".bag" else ""
            raise InputError(f"{path} is not a ROS 2 bag's folder, nor an .mcap or .db3 file{ros1}")
        return _KINDS[path.suffix](path)

    def _survey(self) -> None:
        counts = self.counts
        for file in self.files:
            with _reading(file.path):
                for topic, time, _ in file.scan():
                    if time < self.start or not counts:
                        self.start = time
                    if time > self.end:
                        self.end = time
                    counts[topic] += 1
            self.topics = file.topics | self.topics
            if file.cut_short:
                self.notes.append(f"{file.path} stops short, so its last messages are lost")
        if counts.total() < self._promised:
            raise InputError(
                f"{self.path} is damaged: it holds {counts.total():,} of the {self._promised:,} messages that "
                f"{METADATA} lists. To read those, name the bag's .mcap or .db3 file."
            )


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {error.filename or path}: {error.strerror}") from None
    except DAMAGE as error:
        raise InputError(f"{path} is damaged: {str(error) or 'a record is not whole'}") from None
