"""`gripstack console`: the page in a browser."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gripstack.cli import options
from gripstack.errors import InputError, require

if TYPE_CHECKING:
    from gripstack.console.playhead import Replay
    from gripstack.console.steering import Steering

CONNECT_TIME = 10.0  # s of one attempt to find the rig


def console(
    rig: Annotated[
        str,
        typer.Argument(metavar="[RIG]", help="By default, the rig that is running, or the bag's.", show_default=False),
    ] = "",
    bag: Annotated[
        Path | None, typer.Option("--bag", metavar="BAG", help="Show this recording. It needs no ROS.")
    ] = None,
    namespace: options.NamespaceFlag = "",
    network: Annotated[
        bool, typer.Option("--network", help="Open the page, and ROS, to other computers. The page wants its token.")
    ] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default 8765, or the next that is free.")
    ] = None,
    record_into: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where the page's recordings go. By default, here.")
    ] = None,
) -> None:
    """Watch and steer a running rig from a browser, or look through a bag, until Ctrl-C."""
    if record_into and bag:
        raise InputError("nothing is recorded from a bag: give --bag or --record-into, not both")
    if record_into and not record_into.is_dir():
        raise InputError(f"--record-into needs a folder, and there is none at {record_into}")
    opening = _replay(bag, rig, namespace) if bag else _live(rig, namespace, network, record_into or Path())
    with options.until_interrupted(), opening as source:
        require("nicegui", "console")  # only now, since it is slow to import
        from gripstack.console.server import listen, serve

        with listen(port, network) as listener:
            serve(source, listener, network, lambda address: print(f"The console is at {address}", flush=True))


@contextmanager
def _live(rig: str, namespace: str, network: bool, folder: Path) -> "Iterator[Steering]":
    from gripstack.console.live import Live
    from gripstack.console.recorder import Recorder
    from gripstack.console.steering import Steering
    from gripstack.ros.network import choose, confine
    from gripstack.script import connect, running_rig

    description = options.open_rig(rig or str(running_rig(namespace, network)))
    require("rclpy", "ros")
    confine(choose(network))
    from gripstack.ros.session import close_sessions

    connecting = partial(connect, description.path, namespace, network, CONNECT_TIME, ready=False)
    with Live(description, connecting, close_sessions) as live, Steering(live, Recorder(folder, network)) as steering:
        yield steering


@contextmanager
def _replay(bag: Path, rig: str, namespace: str) -> "Iterator[Replay]":
    from gripstack.cli.bag import note
    from gripstack.console.playhead import Replay
    from gripstack.console.replay.recording import Recording

    with Recording(bag, options.open_rig(rig) if rig else None, namespace or None) as recording:
        for text in recording.notes:
            note(text)
        yield Replay(recording, f"recording {bag.resolve().name}")
