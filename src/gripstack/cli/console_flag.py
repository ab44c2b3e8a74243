"""`--console`, as `up` and the demos have it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from gripstack.cli.output import say

PATIENCE = 60.0  # s for a demo's console to print its address

ConsoleFlag = Annotated[
    bool, typer.Option("--console", help="Show and steer the robot in a browser, at the address that is printed.")
]


def announce(line: str, as_json: bool = False) -> None:
    """Print the console's line. On a terminal, where the nodes log too, it stands apart and in bold."""
    stream = sys.stderr if as_json else sys.stdout
    say(f"\n{typer.style(line, bold=True)}\n" if stream.isatty() else line, as_json)


@contextmanager
def demo_console(rig_file: Path, as_json: bool) -> Iterator[None]:
    """A private ROS domain with a console in it. It is entered once the user has had the chance to open the page."""
    from gripstack.ros.isolation import private_domain
    from gripstack.ros.launching.console import console_process
    from gripstack.ros.launching.processes import Processes

    with private_domain(), Processes(partial(announce, as_json=as_json)) as processes:
        processes.run(console_process([str(rig_file)]))
        if not processes.await_address(PATIENCE):
            say("gripstack: the console has given no address, and the demo goes on without it", as_json=True)
        elif sys.stdin.isatty() and sys.stderr.isatty():
            say("Open that address, then press Enter to start.", as_json=True)
            sys.stdin.readline()
        yield
