"""`gripstack jog`: one joint, slowly."""

import math
import os
import re
import select
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from gripstack.cli import bringup, options
from gripstack.cli.output import JsonFlag, console, print_json
from gripstack.errors import InputError

KEYS = {b"+": 1, b"=": 1, b"\x1b[C": 1, b"\x1b[A": 1, b"-": -1, b"\x1b[D": -1, b"\x1b[B": -1}


def jog(
    rig: options.RigArgument,
    joint: bringup.JointArgument,
    by_deg: Annotated[float | None, typer.Option(help="Turn by this angle. Without it, the keys turn it.")] = None,
    speed_deg_s: Annotated[float | None, typer.Option(help="By default an eighth of the joint's limit.")] = None,
    full_torque: Annotated[
        bool, typer.Option("--full-torque", help="Allow the joint's effort limit, not just the hold torque.")
    ] = False,
    ports: options.PortsFlag = None,
    resume: bringup.ResumeFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Move one joint slowly, even if it is not homed."""
    from gripstack.bringup.jog import be_gentle, jog_by, jog_speed, jog_with
    from gripstack.bringup.joints import boards_of, positive_sense
    from gripstack.bringup.session import Session

    part, out = boards_of(bringup.real_rig(rig), [joint]), console(as_json)
    if by_deg is None and not sys.stdin.isatty():
        raise InputError("the keys need a terminal. Without one, give --by-deg")
    with Session(ports, resume=resume) as session, session.control(part) as control:
        servo = control.rig.servos[joint]
        speed, start = jog_speed(servo, None if speed_deg_s is None else math.radians(speed_deg_s)), servo.position
        if not full_torque:
            be_gentle(servo)
        if not servo.homed:
            out.print(f"{joint} is not homed, so nothing keeps it within its limits.")
        if by_deg is not None:
            jog_by(control, servo, math.radians(by_deg), speed)
        else:
            with _keys(lambda: f"{joint}: {math.degrees(servo.position):8.1f}°") as pressed:
                out.print(f"Hold + to turn {joint} {positive_sense(part, joint)}, and - to turn it back. q ends.")
                jog_with(control, servo, speed, pressed)
        moved, position, homed = math.degrees(servo.position - start), math.degrees(servo.position), servo.homed
    out.print(f"{joint} turned by {moved:.1f}°" + (f", and is at {position:.1f}°." if homed else "."))
    if as_json:
        print_json({"joint": joint, "moved_deg": moved, "position_deg": position if homed else None})


@contextmanager
def _keys(status: Callable[[], str]) -> Iterator[Callable[[], int | None]]:
    """Reads keys without waiting. Only the latest counts, so that presses cannot pile up into a long move."""
    import termios
    import tty

    terminal, shown = sys.stdin.fileno(), ""
    settings = termios.tcgetattr(terminal)

    def pressed() -> int | None:
        nonlocal shown
        if status() != shown:
            print(f"\r{(shown := status())}", end="", file=sys.stderr, flush=True)
        if not select.select([terminal], [], [], 0)[0]:
            return 0
        keys = re.findall(rb"\x1b\[.|.", os.read(terminal, 4096), re.DOTALL)
        return None if not keys or {b"q", b"Q", b"\x1b", b"\x04"} & set(keys) else KEYS.get(keys[-1], 0)

    tty.setcbreak(terminal)  # which also drops what was typed before
    try:
        yield pressed
    finally:
        termios.tcsetattr(terminal, termios.TCSAFLUSH, settings)
        print(file=sys.stderr)
