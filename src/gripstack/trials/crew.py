"""The worker processes of a batch on one computer, be that the user's or one of a cluster's.

No trial runs in the thread that asks for it. So none shares MuJoCo or the firmware with another, a crash takes only
itself down, and a cluster's worker that has run for weeks uses no module of an earlier batch.
"""

import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

ATTEMPTS = 2  # a process that is killed may not have been killed for its trial
PATIENCE = 10.0  # s for a process to tidy up

Answer = dict[str, Any]  # as `worker` gives them


class Briefing(NamedTuple):
    """What each process is told first: the versions as JSON, and the pickled files and module folders of a parcel."""

    versions: bytes
    parcel: bytes


class _Process:
    def __init__(self) -> None:
        self._folder = Path(tempfile.gettempdir(), f"gripstack-trials-{uuid.uuid4().hex}")
        self._line, far_end = multiprocessing.Pipe()
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "gripstack.trials.worker", str(far_end.fileno()), self._folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[far_end.fileno()],
                env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
                start_new_session=True,  # Ctrl-C is for its parent
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, *messages: bytes) -> Answer:
        for message in messages:
            self._line.send_bytes(message)
        return dict(json.loads(self._line.recv_bytes()))

    def tell_to_end(self) -> None:
        self._process.terminate()

    def wait(self) -> str:
        """Says how it ended."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(PATIENCE)
        self._process.kill()
        status = self._process.wait()
        assert self._process.stdin
        self._process.stdin.close()
        shutil.rmtree(self._folder, ignore_errors=True)  # which one that crashed has left
        return f"was ended by {signal.Signals(-status).name}" if status < 0 else f"exited with status {status}"


class Crew:
    """It has as many processes as there are threads that call `run` at once."""

    def __init__(self, briefing: Briefing) -> None:
        self._briefing, self._lock = briefing, threading.Lock()
        self._all: list[_Process] = []
        self._idle: list[_Process] = []
        self._closed = False

    @property
    def alive(self) -> bool:
        """Whether any of its processes still runs."""
        return any(process.alive for process in self._all)

    def run(self, order: bytes) -> Answer:
        """Have a pickled order carried out."""
        for _ in range(ATTEMPTS):
            with self._lock:
                if self._closed:
                    return {"error": "the trials were broken off"}
                self._idle = [process for process in self._idle if process.alive]
                is_new = not self._idle
                process = _Process() if is_new else self._idle.pop()
                if is_new:
                    self._all = [*(each for each in self._all if each.alive), process]
            try:
                answer = (is_new and process.ask(*self._briefing)) or process.ask(order)
            except (EOFError, OSError):
                ending = process.wait()
                continue
            if "result" in answer:
                with self._lock:
                    self._idle.append(process)
            return answer
        return {"result": None, "crash": f"its process {ending}, in each of {ATTEMPTS} attempts"}

    def close(self) -> None:
        """End the processes, and with them any trial that is under way."""
        with self._lock:
            self._closed = True
        for process in self._all:
            process.tell_to_end()
        for process in self._all:
            process.wait()
