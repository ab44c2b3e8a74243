"""What gripstack's files have in common: their errors, and writes that lose nothing."""

import errno
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from gripstack.errors import GripstackError, InputError

SIGNATURE_WITHIN = 16_384  # bytes from a file's start


@dataclass(frozen=True)
class FileKind:
    """One kind of output. `signature` is a regular expression that only such a file has near its start."""

    name: str
    signature: bytes


@contextmanager
def trying_to(action: str, path: Path, kind: type[GripstackError] = InputError) -> Iterator[None]:
    """Turn the system's error into one for the user: cannot `action` `path`, and why."""
    try:
        yield
    except OSError as error:
        raise kind(f"cannot {action} {path}: {error.strerror or error}") from None


def check_version(path: Path, version: object, newest: int) -> None:
    """Refuse a file from a later gripstack. Call it first, since all else about such a file may look wrong."""
    if isinstance(version, int) and version > newest:
        raise InputError(f"{path} has version {version}, and needs a newer gripstack")


def check_output(path: Path, kind: FileKind) -> None:
    """Refuse an output that cannot be written, or that would replace anything but an earlier one of its kind."""
    with trying_to("write", path):
        if _is_stream(path):
            return
        folder = _target(path).parent
        if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
            raise InputError(f"cannot write {path}: name a file in a folder that exists, and is writable")
        if not os.path.lexists(_target(path)):
            return
        with path.open("rb") as file:
            start = file.read(SIGNATURE_WITHIN)
    if not path.is_file() or (start and not re.search(kind.signature, start, re.DOTALL)):
        raise InputError(
            f"{path} exists, and is never overwritten, since it is not a {kind.name} that gripstack wrote: "
            "name another file, or remove it"
        )
    if not os.access(path, os.W_OK):
        raise InputError(f"{path} is write-protected: name another file")


def check_distinct(outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Refuse an output that is also an input or another output, under whatever name."""
    taken = set(map(_target, inputs))
    for path in outputs:
        if _target(path) in taken:
            raise InputError(f"{path} is named twice, and would be overwritten: give each file its own name")
        taken.add(_target(path))


@contextmanager
def replacing(path: Path, kind: type[GripstackError] = GripstackError) -> Iterator[Path]:
    """Gives a draft to write, which then takes the file's place in one step. A failure leaves the old file whole."""
    with trying_to("write", path, kind):
        if _is_stream(path):
            yield path
            return
        target = _target(path)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".gripstack-") as folder:
            draft = Path(folder, target.name)
            yield draft
            _sync(draft)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        _sync_folder(target.parent)


def check_new_folder(folder: Path) -> None:
    """Refuse a folder for results that holds anything, or that cannot be made."""
    with trying_to("make", folder):
        if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
            raise InputError(f"{folder} exists already, and is never overwritten: name a new or empty folder")
        nearest = _nearest(folder)
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"cannot make {folder}: {nearest} is not a folder that you can write to")


@contextmanager
def new_folder(folder: Path) -> Iterator[tuple[Path, Path]]:
    """Gives a draft to fill, which then becomes the folder, and one for scratch files. A failure leaves neither."""
    check_new_folder(folder)
    target = _target(folder)
    try:
        with tempfile.TemporaryDirectory(dir=_nearest(target), prefix=".gripstack-") as name:
            draft, scratch = Path(name, "draft"), Path(name, "scratch")
            draft.mkdir()
            scratch.mkdir()
            yield draft, scratch
            for path in draft.rglob("*"):
                sync = _sync if path.is_file() else _sync_folder
                sync(path)
            if Path(name).parent == target:  # it stays, since it may be a mount point or a shell's own folder
                if len(list(target.iterdir())) > 1:
                    raise OSError(errno.ENOTEMPTY, "")
                for path in list(draft.iterdir()):
                    path.rename(target / path.name)
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                draft.rename(target)  # which fails if another program has filled it meanwhile
    except OSError as error:
        raise GripstackError(f"cannot write {folder}: {cause_of(error)}. Nothing was written.") from None
    _sync_folder(target)
    _sync_folder(target.parent)


def cause_of(error: OSError) -> str:
    """Why a write failed, in a few words."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full"
    return os.strerror(error.errno) if error.errno else str(error)


class GrowingFile:
    """A new text file that is on the disk after each `add`. One that fails leaves what earlier ones had added."""

    def __init__(self, path: Path, start: str, kind: type[GripstackError] = GripstackError) -> None:
        self.path, self._size, self._ending = path, 0, b""
        with trying_to("write", path, kind):
            path.touch(exist_ok=False)
            try:
                self._write(start.encode(), b"")
            except OSError:
                path.unlink()
                raise
        _sync_folder(path.parent)

    def add(self, text: str, ending: str = "") -> None:
        """Append `text`, and after it an `ending` that the next call takes away again."""
        with trying_to("add to", self.path, GripstackError):
            try:
                self._write(text.encode(), ending.encode())
            except OSError:
                self._write(b"", self._ending)
                raise

    def _write(self, text: bytes, ending: bytes) -> None:
        with self.path.open("r+b") as file:
            file.truncate(self._size)  # so that a power cut leaves the start of the text, and no mix of old and new
            file.seek(self._size)
            file.write(text + ending)
            file.flush()
            os.fsync(file.fileno())
        self._size, self._ending = self._size + len(text), ending


def _target(path: Path) -> Path:
    """Where a path's links lead. Writing there keeps a link into a folder under version control a link."""
    return Path(os.path.realpath(path))


def _nearest(path: Path) -> Path:
    """The path itself, or the first above it that exists."""
    return next(each for each in (path, *path.absolute().parents) if each.exists())


def _is_stream(path: Path) -> bool:
    """Such as /dev/null, or /dev/stdout into a pipe. It holds nothing to lose, and must not be replaced."""
    return path.is_char_device() or path.is_fifo()


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _sync_folder(folder: Path) -> None:
    """Put a new name on the disk. Some network file systems cannot, and the file is written by then."""
    with suppress(OSError):
        _sync(folder)
