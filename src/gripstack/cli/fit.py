"""`gripstack fit`: the world that explains a robot's recordings."""

import io
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from gripstack.cli import bringup, options
from gripstack.cli.output import JsonFlag, check_plot, console, print_json, save_plot
from gripstack.core.files.outputs import check_distinct, check_output, replacing
from gripstack.errors import GripstackError, InputError, require

if TYPE_CHECKING:
    from gripstack.core.config.description import Description
    from gripstack.fit.fitting import Fit

MAX_BAGS = 100


def fit(
    rig: options.RigArgument,
    bags: Annotated[
        list[Path], typer.Argument(metavar="BAG...", help="Recordings of one robot: best, of `gripstack exercise`.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="WORLD.yaml", help="The world file to write.")],
    world: Annotated[
        str, typer.Option(metavar="real|ideal|FILE", help="The world that gives whatever the recordings do not show.")
    ] = "real",
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The picture. By default, the world's name with .png.")
    ] = None,
    namespace: options.NamespaceFlag = "",
    as_json: JsonFlag = False,
) -> None:
    """Find the world that explains some recordings, and propose motor constants. The rig file is not changed."""
    require("mujoco", "sim")
    from rich.progress import Progress

    from gripstack.fit import fitting, report
    from gripstack.fit.plot import draw, misses
    from gripstack.fit.proposal import propose
    from gripstack.fit.reading import read_recordings
    from gripstack.sim.flaws import check_measured
    from gripstack.sim.world_file import load_world

    description, start, out = options.open_rig(rig), load_world(world), console(as_json)
    check_measured(start, description)
    if len(bags) > MAX_BAGS:
        raise InputError(f"{len(bags)} bags are over the limit of {MAX_BAGS}")
    check_output(output, report.FITTED_WORLD)
    plot = plot or output.with_suffix(".png")
    check_plot(plot)
    check_distinct([output, plot], [Path(world)] if Path(world).is_file() else [])

    with Progress(console=out, transient=True, disable=not out.is_terminal) as bar:
        recordings = read_recordings(bar.track(bags, description="reading"), description, namespace)
        task = bar.add_task("replaying", total=1)
        found = fitting.fit(description, recordings, start, lambda share: bar.update(task, completed=share))
    for note in (note for recording in recordings for note in recording.notes):
        print(f"gripstack: {note}", file=sys.stderr)
    if not any(estimate.interval for estimate in found.estimates):
        reasons = "; ".join(report.not_shown(description, found)[:-1])
        raise GripstackError(
            f"the recordings show nothing to fit, so record `gripstack exercise`. Not shown: {reasons}"
        )

    remarks = io.StringIO()
    _tell(Console(file=remarks, markup=False, highlight=False, emoji=False, soft_wrap=True), description, found)
    try:
        with replacing(output) as draft:
            draft.write_text(report.world_text(found.world, remarks.getvalue().splitlines()), encoding="utf-8")
        save_plot(draw(description, found), plot)
    finally:
        _tell(out, description, found)
    out.print(f"\nWrote {output}. Use it with --world {shlex.quote(str(output))}")
    out.print(f"Wrote {plot}: recorded against simulated, on the fifth of the data that was not fitted.")
    if as_json:
        print_json(
            {
                "world": str(output),
                "plot": str(plot),
                "estimates": report.as_json(description, found),
                "motors": propose(description, found.estimates).values,
                "duty_errors": {joint: miss._asdict() for joint, miss in misses(description, found).items()},
            }
        )


def _tell(out: Console, rig: "Description", found: "Fit") -> None:
    import yaml

    from gripstack.fit import report
    from gripstack.fit.proposal import propose

    bringup.print_table(out, report.HEADINGS, report.table(rig, found))
    out.print("\nNot shown by the recordings, and not fitted:")
    for line in report.not_shown(rig, found):
        out.print(f"  {line}")
    values, unlike = propose(rig, found.estimates)
    if values:
        out.print(f"\nProposed for {rig.path.name}, which is not changed. Each is the mean of that motor's joints:")
        out.print(yaml.safe_dump({"motors": values}, sort_keys=False, allow_unicode=True).rstrip())
        out.print(
            "Torque limits and gains rest on these. Check the URDF's masses before you copy them, and tune again."
        )
    for entry, keys in unlike.items():
        out.print(f"The joints of the motor {entry} differ in {', '.join(keys)}: give each an entry of its own.")
