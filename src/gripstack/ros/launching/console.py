"""The browser console as one of the processes that a launcher starts. Nothing here imports it."""

import sys
from collections.abc import Sequence
from importlib.util import find_spec

from gripstack.errors import GripstackError
from gripstack.ros.launching.processes import Process

GRACE = 3.0  # s; enough to close a recording, and all that one which hangs can delay the end


def require_console() -> None:
    """Raise unless its library is installed. Importing that would take a second."""
    if find_spec("nicegui") is None:
        raise GripstackError(
            "the console needs nicegui, which is not installed. In gripstack's folder, run: pip install '.[console]'"
        )


def console_process(subject: Sequence[str], namespace: str = "", network: bool = False) -> Process:
    """`subject` is a rig file's path, or `--bag=BAG`, or both. The console makes its own token, and prints it."""
    require_console()
    flags = ([f"--namespace={namespace}"] if namespace else []) + (["--network"] if network else [])
    command = [sys.executable, "-m", "gripstack", "console", *subject, *flags]
    return Process("console", command, {"PYTHONUNBUFFERED": "1"}, required=False, grace=GRACE, serves=True)
