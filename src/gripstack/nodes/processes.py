"""Starts nodes as child processes, and leaves none behind. It does not import rclpy."""

import ctypes
import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping

from gripstack.errors import GripstackError, InputError

_PARENT = "GRIPSTACK_PARENT_PID"
_PR_SET_PDEATHSIG = 1


def die_with_parent() -> None:
    """In a child of `Processes`: have Linux send SIGTERM when the parent ends, however it ends."""
    parent = os.environ.pop(_PARENT, None)
    if parent and sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
        if os.getppid() != int(parent):
            sys.exit(1)


class Processes:
    """A context in which nodes run. Their output goes to standard error."""

    def __init__(self) -> None:
        self.children: dict[str, subprocess.Popen] = {}

    def start(self, node: str, parameters: Mapping[str, object], namespace: str = "", quiet: bool = False) -> None:
        """Start one of the catalog's nodes."""
        command = [sys.executable, "-m", "gripstack.nodes", node, "--ros-args"]
        for name, value in parameters.items():
            command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]  # JSON is YAML, and text stays text
        if namespace:
            command += ["-r", f"__ns:=/{namespace.strip('/')}"]
        if quiet:
            command += ["--log-level", "error"]
        # In its own session, a child does not get the terminal's Ctrl-C, and is ended in good order from here.
        self.children[node] = subprocess.Popen(
            command,
            env={**os.environ, _PARENT: str(os.getpid())},
            stdin=subprocess.DEVNULL,
            stdout=2,
            start_new_session=True,
        )

    def check(self) -> None:
        """Raise if a node has ended."""
        for name, child in self.children.items():
            if child.poll() is not None:
                error = InputError if child.returncode == 2 else GripstackError
                raise error(f"the node {name} ended with status {child.returncode}")

    def __enter__(self) -> "Processes":
        return self

    def __exit__(self, *_: object) -> None:
        for child in self.children.values():
            child.terminate()
        try:
            for child in self.children.values():
                child.wait(10)
        except subprocess.TimeoutExpired:
            pass
        finally:
            for child in self.children.values():
                child.kill()
                child.wait()
