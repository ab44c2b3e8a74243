"""A plug-in whose tasks cost nothing, and can be held up or broken. The tests install a copy of this file."""

import os
import signal
import time
from pathlib import Path
from random import Random

from gripstack.plugin import Plugin

PLUGIN = Plugin(demos={"dice": "dice:dice", "gated": "dice:gated"})


def pass_gate(showing):
    """Each trial leaves its process's id in the folder $DICE, and waits while that has a file `shut-SEED`."""
    folder = Path(os.environ["DICE"])
    with (folder / "calls").open("a") as calls:
        calls.write(f"{showing.seed} {os.getpid()}\n")
    while (folder / f"shut-{showing.seed}").exists():
        time.sleep(0.02)
    if (folder / f"bug-{showing.seed}").exists():
        raise ZeroDivisionError("a bug")
    if (folder / f"abort-{showing.seed}").exists():
        os.kill(os.getpid(), signal.SIGKILL)


def dice(showing, chance: float = 0.5, word: str = "", loud: bool = True, notes: Path | None = None):
    """Roll a die."""
    if showing.is_rehearsal:
        return {}
    pass_gate(showing)
    print("noise that no JSON may have")
    roll = Random(showing.seed).random()
    seen = {"word": word, "loud": loud, "notes": notes and notes.read_text(), "unknown": float("nan")}
    return {"success": roll < chance, "reason": f"rolled {roll:.2f}", "latency": showing.world.latency_ms, **seen}


def gated(showing, rig: str = "parallel_gripper", scene: Path | None = None):
    """The example's task, in real physics."""
    from gripstack.cli.trial_task import perform
    from parallel_gripper import PLUGIN

    if not showing.is_rehearsal:
        pass_gate(showing)
    return perform(showing, PLUGIN.demos["lift"], scene, None, rig)
