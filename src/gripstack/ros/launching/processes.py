"""Starts nodes and tools as child processes, and leaves none behind. It does not import rclpy."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from gripstack.errors import GripstackError, InputError
from gripstack.ros.isolation import clock_topic

GRACE = 10.0  # s between SIGTERM and SIGKILL


@dataclass(frozen=True)
class Process:
    """A program to start. When one that is `required` ends, all do. One that is `last` is ended after the rest.

    The recorder has a `sign`: a file that the launcher removes when it ends, so that no node waits for it in vain.
    Its failure ends nothing else, and is the launcher's own failure in the end.

    One that `serves` a page prints a line with its address. `grace` is the time in s that it gets to end.
    """

    name: str
    command: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    required: bool = True
    last: bool = False
    sign: Path | None = None
    serves: bool = False
    grace: float = GRACE

    def tethered(self, prefix: Sequence[str] = ()) -> list[str]:
        """The command, made to end with this process. `prefix` is a program to run it under, such as a debugger.

        One that is `last` does not hear Ctrl-C: whoever starts it must end it with SIGTERM.
        """
        tether = [sys.executable, "-I", "-S", str(Path(__file__).with_name("tether.py"))]
        under = [*prefix, *tether, "any"] if prefix else []  # it may fork, and pass no signal on
        deaf = ["--deaf"] if self.last else []
        return [*tether, *deaf, str(os.getpid()), *under, *self.command]


def lost_recording(status: int) -> str:
    """What a launcher says of a recorder that has failed, which has given the cause itself."""
    return f"the recording is not whole: the recorder ended with status {status}"


def lost_page(name: str) -> str:
    """What a launcher says of a process that served a page, and has ended before the others."""
    return f"the {name} has ended, and all else goes on: `gripstack {name}` starts another"


def ros_arguments(parameters: Mapping[str, object], namespace: str = "", clock: str = "/clock") -> list[str]:
    """A node's parameters, its namespace and where its simulated time comes from, for its command line."""
    words = ["--ros-args"]
    for name, value in parameters.items():
        words += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]  # JSON is YAML, and text stays text
    if namespace:
        words += ["-r", f"__ns:=/{namespace}"]
    if clock != "/clock":
        words += ["-r", f"/clock:={clock}"]
    return words


def node_command(node: str, arguments: Sequence[str]) -> list[str]:
    """The command that runs a node, by its entry under a rig file's `nodes:`."""
    return [sys.executable, "-m", "gripstack.ros", node, *arguments]


class Processes:
    """A context in which processes run. Their output goes to standard error, but for a line with a page's address.

    That is given to `on_address`, in another thread.
    """

    def __init__(self, on_address: Callable[[str], None] = print) -> None:
        self._on_address, self._closing = on_address, False
        self._announced = threading.Event()  # set when an address has come, or never will
        self._has_address = False
        self.children: dict[str, subprocess.Popen] = {}
        self._started: dict[str, Process] = {}

    def start(self, node: str, parameters: Mapping[str, object], namespace: str = "", quiet: bool = False) -> None:
        """Start a node, by its entry under a rig file's `nodes:`."""
        arguments = ros_arguments(parameters, namespace, clock_topic(namespace))
        self.run(Process(node, node_command(node, [*arguments, "--log-level", "error"] if quiet else arguments)))

    def run(self, process: Process) -> None:
        """Start any program. Call it from the main thread: the child ends with the thread that started it."""
        self._started[process.name] = process
        # In its own session, a child does not get the terminal's Ctrl-C, and is ended in good order from here.
        self.children[process.name] = child = subprocess.Popen(
            process.tethered(),
            env={**os.environ, **process.environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE if process.serves else 2,
            start_new_session=True,
            text=True,
            errors="replace",
        )
        if child.stdout:
            threading.Thread(target=self._relay, args=(process.name, child.stdout), daemon=True).start()

    def await_address(self, patience: float) -> bool:
        """Wait up to `patience` s for the process that `serves`. Gives whether it has printed its address."""
        return self._announced.wait(patience) and self._has_address

    def _relay(self, name: str, output: IO[str]) -> None:
        with output:
            for line in output:
                if "http://" in line and not self._has_address:
                    self._on_address(line.strip())
                    self._has_address = True
                    self._announced.set()
                else:
                    _tell(line.rstrip())
        if not self._closing:
            _tell(f"gripstack: {lost_page(name)}")
        self._announced.set()

    def check(self) -> None:
        """Raise if a required process has ended."""
        for name, status in self._ended().items():
            raise _failure(name, status)

    def wait(self) -> None:
        """Wait until a required process ends, and raise unless it ended well."""
        while not (ended := self._ended()):
            self._watch_recorder()
            time.sleep(0.1)
        for name, status in ended.items():
            if status:
                raise _failure(name, status)

    def check_recording(self) -> None:
        """Once all have ended: raise if the recorder failed at any time."""
        for name, child in self.children.items():
            if self._started[name].sign and child.returncode:
                raise GripstackError(lost_recording(child.returncode))

    def _watch_recorder(self) -> None:
        for name, child in self.children.items():
            sign = self._started[name].sign
            if sign and child.poll() is not None and sign.exists():
                sign.unlink()
                _tell("gripstack: the recorder has ended, and nothing more is recorded")

    def _ended(self) -> dict[str, int]:
        required = {name: child for name, child in self.children.items() if self._started[name].required}
        return {name: child.returncode for name, child in required.items() if child.poll() is not None}

    def __enter__(self) -> "Processes":
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        try:
            for last in (False, True):
                ending = [self._started[name] for name in self.children if self._started[name].last == last]
                for process in ending:
                    self.children[process.name].terminate()
                began = time.monotonic()
                for process in ending:
                    with suppress(subprocess.TimeoutExpired):
                        self.children[process.name].wait(max(0.0, began + process.grace - time.monotonic()))
        finally:
            for child in self.children.values():
                child.kill()
                child.wait()


def _tell(line: str) -> None:
    with suppress(OSError):  # the log may be on a disk that is full
        print(line, file=sys.stderr)


def _failure(name: str, status: int) -> GripstackError:
    return (InputError if status == 2 else GripstackError)(f"{name} ended with status {status}")
