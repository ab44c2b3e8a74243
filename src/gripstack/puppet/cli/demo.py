"""`gripstack demo puppet`."""

import tempfile
from enum import Enum
from pathlib import Path
from typing import Annotated, Any

import typer

from gripstack.cli import options
from gripstack.cli.showing import Showing
from gripstack.errors import GripstackError, InputError


class Fault(str, Enum):
    """What can be broken on purpose."""

    loose_wiper = "loose-wiper"
    unplugged = "unplugged"


def puppet(
    showing: Showing,
    duration_s: Annotated[float, typer.Option(help="How long the hand moves the puppet.")] = 12,
    calibrate: Annotated[bool, typer.Option(help="Without it, the rig file's two-point guesses are used.")] = True,
    changes: options.SetFlag = None,
    fault: Annotated[Fault | None, typer.Option(help="Break something, to see the run fail safely.")] = None,
    rig: options.RigFlag = "puppet",
) -> dict[str, Any]:
    """Calibrate a puppet, move it as a hand would, and have a large arm follow."""
    from gripstack.puppet.settings import MirrorSettings
    from gripstack.puppet.sim.bench import PuppetBench
    from gripstack.puppet.sim.task import Referee, default_hardware, mirror_job, puppet_of, with_fits
    from gripstack.puppet.stops import describe
    from gripstack.puppet.teaching import puppet_board

    options.within("--duration-s", duration_s, 3, 3600)
    description = options.open_rig(rig)
    settings = options.settings_of(description, "puppet_mirror", MirrorSettings, changes)
    puppet_board(description)
    if settings.follower_urdf or settings.joint_map or settings.trajectory_topic != "joint_trajectory":
        raise InputError("the demo's follower is the rig's own arm, joint for joint: try `gripstack up --sim`")

    hardware = default_hardware(description, showing.seed, showing.engine, showing.world)
    showing.callback(hardware.close)
    if calibrate and not showing.is_rehearsal:
        showing.out.print("Calibrating the puppet: its stops by hand, then a sweep of each servo.", style="bold")
        bench = PuppetBench(description, showing.seed, puppet_of(hardware).servos, showing.world)
        try:
            fits = bench.calibrate()
        except GripstackError as refusal:
            if not showing.is_trial:
                raise
            showing.out.print(f"Failure: {refusal}.", style="red")
            return {"success": False, "reason": str(refusal), "stage": "failed", "cause": "refused"}
        for name, fit in fits.items():
            showing.out.print("  " + describe(bench.board.joints[name], fit))
        folder = showing.enter_context(tempfile.TemporaryDirectory(prefix="gripstack-"))
        hardware.rig = with_fits(description, fits, Path(folder))
    showing.out.print("A hand moves the puppet. The mirror sees only its potentiometers.", style="bold")
    referee = Referee(hardware, showing.seed, duration_s, fault.value if fault else None)
    return showing.run(hardware, mirror_job(settings), referee)
