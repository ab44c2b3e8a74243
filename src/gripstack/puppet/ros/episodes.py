"""Records episodes from a rig that is running."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

from gripstack.bags.episodes import EpisodeWriter
from gripstack.core.behaviour.observer import JOINTS
from gripstack.errors import GripstackError
from gripstack.puppet.demonstrations import HELP, MIRROR, Sitting, typed_lines
from gripstack.ros import graph
from gripstack.ros.bag.recorder import POLL_PERIOD, Recorder
from gripstack.ros.presence import PATIENCE
from gripstack.ros.rig_client import RigClient
from gripstack.ros.session_reach import command_session


def record_episodes(
    folder: Path,
    task: str | None,
    namespace: str,
    network: bool,
    wait: float,
    stop: Callable[[], bool],
    say: Callable[[str], None],
) -> Sitting:
    """As standard input says, until it ends or `stop` does. `wait` is how long to wait for the rig, in s."""
    simulated, episodes = _is_simulated(namespace, network, wait, stop), EpisodeWriter(folder)
    with Recorder(episodes, namespace, simulated, network=network) as recorder:

        def pause() -> bool:
            time.sleep(POLL_PERIOD)
            recorder.poll()
            return not stop()

        deadline = time.monotonic() + max(wait, PATIENCE)
        while not recorder.hears(JOINTS, MIRROR.topic):
            if not pause():
                raise KeyboardInterrupt
            if time.monotonic() > deadline:
                raise GripstackError(f"nothing is coming on {JOINTS} or {MIRROR.topic}: is the mirror's node running?")
        terminal = sys.stdin.isatty()
        say(f"Episodes go into {folder}. {HELP if terminal else ''}".rstrip())
        sitting = Sitting(episodes, namespace, task, pause, say, terminal, wait)
        sitting.run(typed_lines(sys.stdin.fileno()))
    return sitting


def _is_simulated(namespace: str, network: bool, wait: float, stop: Callable[[], bool]) -> bool:
    """A simulator may be slower than the clock, and an episode must have the times by which the robot moved."""
    with command_session(namespace, network) as session:
        client = RigClient(session, PATIENCE)
        if not session.wait_for(lambda: client.has_rig or stop(), wait):
            raise GripstackError(graph.absence(session.node))
        if stop():
            raise KeyboardInterrupt
        return bool(client.parameters(client.offer("home").node, ["use_sim_time"])["use_sim_time"])
