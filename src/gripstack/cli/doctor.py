"""`gripstack doctor`: what is wrong with the boards and sensors, and what to do."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from gripstack.cli import bringup, options
from gripstack.cli.output import JsonFlag, console, print_json
from gripstack.errors import GripstackError, InputError

if TYPE_CHECKING:
    from gripstack.bringup.session import Session
    from gripstack.core.boards.findings import Finding
    from gripstack.core.config.description import Description


def doctor(
    rig: options.RigArgument,
    joints: Annotated[
        list[str] | None, typer.Argument(metavar="[JOINT]...", help="With --leads: only these joints.")
    ] = None,
    leads: Annotated[
        bool, typer.Option("--leads", help="Also nudge each joint, to find swapped motor and encoder leads.")
    ] = False,
    listen_s: Annotated[float, typer.Option(help="How long to listen. Press the sensors meanwhile to try them.")] = 1.0,
    ports: options.PortsFlag = None,
    yes: bringup.YesFlag = False,
    resume: bringup.ResumeFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Check every board and sensor. Nothing moves without --leads. The exit status is 1 if there is an error."""
    from gripstack.bringup.doctor import examine
    from gripstack.bringup.joints import dc_axis
    from gripstack.bringup.session import Session
    from gripstack.core.checks.whole_rig import check_calibration
    from gripstack.core.config.calibration import calibrated
    from gripstack.core.config.calibration_files import Shelf

    options.within("--listen-s", listen_s, 0.5, 120)
    if (joints or resume) and not leads:
        raise InputError("joints and --resume go with --leads")
    description, out = options.open_rig(rig), console(as_json)
    for joint in joints or ():
        dc_axis(description, joint, "has leads to check")
    with Session(ports) as session:
        identified = session.identify(description)
        shelf = Shelf(identified)
        calibration = shelf.load()
        description = calibrated(identified, calibration)
        findings, answering = examine(session, description, listen_s)
        if leads:
            present = [axis.joint for board, axis in description.axes() if board in answering]
            chosen = [joint for joint in dict.fromkeys(joints or present) if joint in present]
            findings += _check_leads(session, description, chosen, yes, resume)
    findings.append(check_calibration(identified, calibration, shelf.notes()))

    findings = [finding.for_rig(shlex.quote(rig)) for finding in findings]
    rows = [(f.part, f.level, f.message, f.advice) for f in findings]
    bringup.print_table(out, ("part", "level", "state", "what to do"), rows)
    errors, warnings = (sum(f.level == level for f in findings) for level in ("error", "warning"))
    out.print(f"\nBoards: {len(answering)} of {len(description.file.boards)}. Errors: {errors}. Warnings: {warnings}.")
    if as_json:
        keys = "part", "level", "message", "advice"
        print_json({"success": not errors, "findings": [dict(zip(keys, row, strict=True)) for row in rows]})
    raise typer.Exit(1 if errors else 0)


def _check_leads(
    session: "Session", rig: "Description", joints: list[str], yes: bool, resume: bool
) -> Iterator["Finding"]:
    from gripstack.bringup.joints import boards_of, positive_sense
    from gripstack.bringup.leads import nudge, verdict
    from gripstack.core.boards.findings import Finding

    axes = {axis.joint: axis for _, axis in rig.axes()}
    for joint in joints:
        bringup.go_ahead(f"Watch {joint}. It will move a little, and back.", yes)
        seen: str | None = "again"
        while seen == "again":
            try:
                with session.control(boards_of(rig, [joint]), resume=resume) as control:
                    agreement = nudge(control, control.rig.dc_axes[joint]).agreement
            except GripstackError as error:
                yield Finding(f"{joint} leads", "error", f"not checked: {error}")
                break
            question = f"Was its first move {positive_sense(rig, joint)}?"
            seen = None if yes or not agreement else bringup.choose(question, ("yes", "no", "again"))
        else:
            yield verdict(axes[joint], agreement, None if seen is None else seen == "yes")
