"""A rosbag2 bag's files, from any ROS 2 release: MCAP or sqlite3, split or compressed, finished or not."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PureWindowsPath
from typing import TypeVar

import zstandard
from pydantic import BaseModel, NonNegativeInt

from gripstack.bags.mcap_file import McapFile
from gripstack.bags.sqlite_file import SqliteFile
from gripstack.bags.storage import DAMAGE
from gripstack.bags.topic import Topic
from gripstack.bags.writer import METADATA
from gripstack.core.files.yaml_file import read_yaml
from gripstack.core.validation import validated
from gripstack.errors import InputError

NEWEST_VERSION = 9
_KINDS: dict[str, type[McapFile | SqliteFile]] = {".mcap": McapFile, ".db3": SqliteFile}

B = TypeVar("B", bound="BagFiles")


class _Metadata(BaseModel):
    """All that is taken from metadata.yaml. The rest comes from the files, which are right even when it is behind."""

    version: int
    relative_file_paths: list[str]
    message_count: NonNegativeInt


class BagFiles:
    """A context, and the base of the bag's readers. `path` is a bag's folder or one of its files. Times are in ns."""

    def __init__(self, path: Path) -> None:
        self.path = path = path.parent if path.name == METADATA else path
        self.topics: dict[str, Topic] = {}
        self.counts: Counter[str] = Counter()
        self.start = self.end = 0
        self.notes: list[str] = []  # what the user should know
        self.version: int | None = None
        self.promised = 0  # the messages that its metadata lists
        with ExitStack() as self._stack:
            with reading(path):
                paths = self._without_empty(self._list())
                self.size = sum(each.stat().st_size for each in paths)
            self._prepare()
            self.files = [self._open(each) for each in paths]
            self._survey()
            self._stack = self._stack.pop_all()

    @property
    def duration(self) -> float:
        """From the first message to the last, in s."""
        return (self.end - self.start) / 1e9

    def __enter__(self: B) -> B:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _list(self) -> list[Path]:
        path = self.path
        if not path.exists():
            raise InputError(f"there is no bag {path}")
        if not path.is_dir():
            return [path]
        if not (path / METADATA).exists() or _is_empty(path / METADATA):
            found = _files_in(path)
            if not found:
                raise InputError(f"{path} is not a bag: it has no {METADATA}, and no .mcap or .db3 file")
            self.notes.append(f"{path} has no {METADATA}, or an empty one, so its recorder may have been killed")
            return found
        try:
            section = read_yaml(path / METADATA).get("rosbag2_bagfile_information")
            metadata = validated(_Metadata, section or {}, str(path / METADATA))
        except InputError as error:
            raise InputError(f"{error}. To do without it, name the bag's .mcap or .db3 file.") from None
        if metadata.version > NEWEST_VERSION:
            raise InputError(f"{path} has version {metadata.version}, and gripstack reads up to {NEWEST_VERSION}")
        if not metadata.relative_file_paths:
            raise InputError(f"{path / METADATA} lists no files")
        self.version, self.promised = metadata.version, metadata.message_count
        # Before version 4 each began with the folder's name. A Windows path splits at either slash.
        return [path / PureWindowsPath(name).name for name in metadata.relative_file_paths]

    def _without_empty(self, paths: list[Path]) -> list[Path]:
        """A recorder that is killed as it begins a new file leaves that file empty."""
        empty = [path for path in paths if _is_empty(path)]
        if len(empty) == len(paths):
            return paths
        self.notes += [f"{path} is empty, and is left out" for path in empty]
        return [path for path in paths if path not in empty]

    def _open(self, path: Path) -> McapFile | SqliteFile:
        if path.suffix == ".zstd":
            plain = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="gripstack-"))) / path.stem
            with reading(path), path.open("rb") as source, plain.open("wb") as target:
                zstandard.ZstdDecompressor().copy_stream(source, target)
            path = plain
        if path.suffix not in _KINDS or not path.is_file():
            ros1 = "; `rosbags-convert` converts a ROS 1 bag" if path.suffix == ".bag" else ""
            raise InputError(f"{path} is not a ROS 2 bag's folder, nor an .mcap or .db3 file{ros1}")
        return _KINDS[path.suffix](path)

    def _prepare(self) -> None:
        """Called before any file is opened."""

    def _spans(self, file: McapFile | SqliteFile) -> Iterator[tuple[str, tuple[int, int, int]]]:
        """Go through a file, and account for each message in one `Span` of its topic."""
        raise NotImplementedError

    def _survey(self) -> None:
        counts = self.counts
        for file in self.files:
            with reading(file.path):
                for topic, (start, end, messages) in self._spans(file):
                    if start < self.start or not counts:
                        self.start = start
                    if end > self.end:
                        self.end = end
                    counts[topic] += messages
            self.topics = file.topics | self.topics
            if file.cut_short:
                self.notes.append(f"{file.path} stops short, so its last messages are lost")
        if counts.total() < self.promised:
            raise InputError(
                f"{self.path} is damaged: it holds {counts.total():,} of the {self.promised:,} messages that "
                f"{METADATA} lists. To read those, name the bag's .mcap or .db3 file."
            )


def _is_empty(path: Path) -> bool:
    """After a power cut a file may have its length, and only zeros in it."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return not any(block.strip(b"\0") for block in iter(lambda: file.read(2**16), b""))


def _files_in(folder: Path) -> list[Path]:
    """In their numbers' order. Of a file that is there twice, the compressed one may be unfinished."""
    names = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
    plain = {name.removesuffix(".zstd") for name in names if Path(name.removesuffix(".zstd")).suffix in _KINDS}
    ordered = sorted(plain, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
    return [folder / (name if name in names else f"{name}.zstd") for name in ordered]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever is wrong with a file into an InputError that names it."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {error.filename or path}: {error.strerror}") from None
    except DAMAGE as error:
        raise InputError(f"{path} is damaged: {str(error) or 'a record is not whole'}") from None
