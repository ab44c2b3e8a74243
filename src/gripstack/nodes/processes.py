"""Starts nodes and tools as child processes, and leaves none behind. It does not import rclpy."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gripstack.errors import GripstackError, InputError
from gripstack.nodes.isolation import clock_topic

GRACE = 10.0  # s between SIGTERM and SIGKILL


@dataclass(frozen=True)
class Process:
    """A program to start. When one that is `required` ends, all the others end too."""

    name: str
    command: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    required: bool = True

    def tethered(self) -> list[str]:
        """The command, made to end with this process."""
        return [sys.executable, "-I", "-S", str(Path(__file__).with_name("tether.py")), str(os.getpid()), *self.command]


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
    """The command for one of the catalog's nodes."""
    return [sys.executable, "-m", "gripstack.nodes", node, *arguments]


class Processes:
    """A context in which processes run. Their output goes to standard error."""

    def __init__(self) -> None:
        self.children: dict[str, subprocess.Popen] = {}
        self._required: list[str] = []

    def start(self, node: str, parameters: Mapping[str, object], namespace: str = "", quiet: bool = False) -> None:
        """Start one of the catalog's nodes."""
        arguments = ros_arguments(parameters, namespace, clock_topic(namespace))
        self.run(Process(node, node_command(node, [*arguments, "--log-level", "error"] if quiet else arguments)))

    def run(self, process: Process) -> None:
        """Start any program. Call it from the main thread: the child ends with the thread that started it."""
        # In its own session, a child does not get the terminal's Ctrl-C, and is ended in good order from here.
        self.children[process.name] = subprocess.Popen(
            process.tethered(),
            env={**os.environ, **process.environment},
            stdin=subprocess.DEVNULL,
            stdout=2,
            start_new_session=True,
        )
        if process.required:
            self._required.append(process.name)

    def check(self) -> None:
        """Raise if a required process has ended."""
        for name in self._required:
            status = self.children[name].poll()
            if status is not None:
                raise (InputError if status == 2 else GripstackError)(f"{name} ended with status {status}")

    def wait(self) -> None:
        """Wait until a required process ends, and raise unless it ended well."""
        while not (statuses := {self.children[name].poll() for name in self._required} - {None}):
            time.sleep(0.1)
        if statuses != {0}:
            self._required = [name for name in self._required if self.children[name].returncode]
            self.check()

    def __enter__(self) -> "Processes":
        return self

    def __exit__(self, *_: object) -> None:
        for child in self.children.values():
            child.terminate()
        try:
            with suppress(subprocess.TimeoutExpired):
                for child in self.children.values():
                    child.wait(GRACE)
        finally:
            for child in self.children.values():
                child.kill()
                child.wait()
