"""The results file: a line of JSON for each trial, which is on the disk before the next is looked at."""

import fcntl
import json
import os
import stat
from collections.abc import Container, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic import BaseModel, StrictBool, StrictFloat

from gripstack.core.files.outputs import check_version, trying_to
from gripstack.errors import GripstackError, InputError
from gripstack.trials.trial import Outcome

VERSION = 1
MARK = "gripstack_trials"  # each line's first key, whose value is the version
SIGNATURE = f'{{"{MARK}"'.encode()
BOM = b"\xef\xbb\xbf"


class _Verdict(BaseModel):
    success: StrictBool
    reason: str
    sim_time_s: StrictFloat


def default_path(task: str, batch: str) -> Path:
    """Where a batch's results go unless the user says."""
    folder = user_data_path("gripstack") / "trials"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise GripstackError(f"cannot make {folder}: {error.strerror}; name a file with --results") from None
    return folder / f"{task}-{batch[:10]}.jsonl"


def _is_torn(line: bytes) -> bool:
    """Whether it is the start of one result, as a kill leaves it, or a power cut with zeros after it."""
    start = line.rstrip(b"\0")
    is_ours = start.startswith(SIGNATURE) or SIGNATURE.startswith(start)
    return is_ours and not line.endswith(b"\n") and line.count(SIGNATURE) <= 1


class ResultsFile:
    """Holds a lock until it is closed, or its process dies. Lines are only ever added.

    `known` has the results of the `wanted` trials, by id; one that crashed has none. `others` counts the results of
    other trials, and `damaged` has the numbers of the lines that cannot be read.
    """

    def __init__(self, path: Path, wanted: Container[str]) -> None:
        self.path, self.others = path, 0
        self.known: dict[str, Outcome] = {}
        self.damaged: list[int] = []
        self._line_is_open = False
        with trying_to("write", path):
            self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o666)
            try:
                self._lock()
                self._read(wanted)
            except BaseException:
                self.close()
                raise

    def add(self, id: str, about: Mapping[str, Any], outcome: Outcome) -> None:
        """Append a trial's line. A failure leaves the file as it was."""
        line = json.dumps({MARK: VERSION, "id": id, **about, **outcome._asdict()}, allow_nan=False).encode() + b"\n"
        rest = b"\n" + line if self._line_is_open else line
        with trying_to("add to", self.path, GripstackError):
            size = os.fstat(self._descriptor).st_size
            try:
                while rest:
                    rest = rest[os.write(self._descriptor, rest) :]
                os.fsync(self._descriptor)
            except OSError:
                with suppress(OSError):
                    os.ftruncate(self._descriptor, size)
                raise
        self._line_is_open = False

    def close(self) -> None:
        """Let another command have it."""
        os.close(self._descriptor)

    def _lock(self) -> None:
        if not stat.S_ISREG(os.fstat(self._descriptor).st_mode):
            raise InputError(f"{self.path} is no ordinary file, so it cannot keep results")
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"other trials are writing to {self.path}: wait for them, or name another file with --results"
            ) from None

    def _read(self, wanted: Container[str]) -> None:
        with os.fdopen(os.dup(self._descriptor), "rb") as file:
            start = file.read(1000).removeprefix(BOM)
            if not (start.lstrip().startswith(SIGNATURE) or SIGNATURE.startswith(start)):
                raise InputError(f"{self.path} exists, and holds no results of trials: name another file")
            file.seek(0)
            torn, line = 0, b"\n"
            for number, line in enumerate(file, 1):
                try:
                    self._take(line, wanted)
                except InputError:
                    raise
                except (ValueError, KeyError, TypeError, RecursionError):
                    if _is_torn(line):
                        torn = len(line)
                    else:
                        self.damaged.append(number)
            if torn:
                os.ftruncate(self._descriptor, file.tell() - torn)
            self._line_is_open = not torn and not line.endswith(b"\n")

    def _take(self, line: bytes, wanted: Container[str]) -> None:
        if not line.removeprefix(BOM).strip():
            return
        keys = json.loads(line, parse_constant=int)  # which refuses NaN
        check_version(self.path, keys[MARK], VERSION)
        if keys["result"] is None:
            return
        _Verdict.model_validate(keys["result"])
        if keys["id"] in wanted:
            self.known[keys["id"]] = Outcome(keys["result"], "", float(keys["wall_time_s"]))
        else:
            self.others += 1
