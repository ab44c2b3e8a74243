"""`gripstack bag export`: tables, or a data set to learn from."""

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gripstack.cli import options
from gripstack.cli.bag import note
from gripstack.cli.output import JsonFlag, print_json, say
from gripstack.core.files.outputs import check_new_folder, new_folder
from gripstack.errors import InputError, require

if TYPE_CHECKING:
    from gripstack.bags.export.tables import Result

MIN_RATE, MAX_RATE = 0.01, 1000.0  # Hz
FPS = 30
_DATA_SET = "For lerobot"


class Format(str, Enum):
    """What an export is written as."""

    csv = "csv"
    parquet = "parquet"
    lerobot = "lerobot"


def export(
    paths: Annotated[
        list[Path], typer.Argument(metavar="BAG", help="Bags, or folders of episodes.", show_default=False)
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A new or empty folder.")],
    kind: Annotated[Format, typer.Option("--format", help="A table for each topic, or a data set.")] = Format.csv,
    topics: Annotated[
        list[str] | None, typer.Option("--topic", metavar="NAME", help="Only this one. It can be repeated, and have *.")
    ] = None,
    rate_hz: Annotated[
        float | None, typer.Option(help=f"Resample to one wide table. For lerobot, the frame rate, by default {FPS}.")
    ] = None,
    max_age_s: Annotated[
        float | None,
        typer.Option(help="In resampling, how long a reading counts. By default 0.25 s, or more on a slow topic."),
    ] = None,
    namespace: Annotated[str | None, typer.Option(help="Only this robot. / is the one without a namespace.")] = None,
    task: Annotated[
        str | None,
        typer.Option(metavar="SENTENCE", help="What the runs do. Episodes keep theirs.", rich_help_panel=_DATA_SET),
    ] = None,
    failed_runs: Annotated[
        bool, typer.Option("--failed-runs", help="Keep failed and cancelled runs too.", rich_help_panel=_DATA_SET)
    ] = False,
    cmd_vel_timeout_s: Annotated[
        float | None,
        typer.Option(help="How long the base obeys a command. By default as the bag tells.", rich_help_panel=_DATA_SET),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write bags as tables, or as a LeRobot data set. It needs no ROS."""
    options.within("--rate-hz", rate_hz, MIN_RATE, MAX_RATE)
    options.within("--max-age-s", max_age_s, 0.001, 3600)
    options.within("--cmd-vel-timeout-s", cmd_vel_timeout_s, 0.001, 3600)
    if kind is not Format.lerobot and (task is not None or failed_runs or cmd_vel_timeout_s):
        raise InputError("--task, --failed-runs and --cmd-vel-timeout-s are for --format lerobot")
    if kind is not Format.lerobot and max_age_s and not rate_hz:
        raise InputError("--max-age-s is for resampling: give --rate-hz too")
    if kind is Format.lerobot and topics:
        raise InputError("--topic is for tables: a data set has the robot's joints, sensors and commands")
    if kind is Format.lerobot and rate_hz and not rate_hz.is_integer():
        raise InputError(f"LeRobot takes a whole number of frames a second, and --rate-hz is {rate_hz:g}")
    check_new_folder(output)
    require("pyarrow", "data")
    from gripstack.bags.episodes import check_task
    from gripstack.bags.export.source import open_sources

    task = task if task is None else check_task(task)
    notes: list[str] = []
    sources = open_sources(paths, namespace and namespace.strip("/"), notes)
    with new_folder(output) as (draft, scratch):
        if kind is Format.lerobot:
            from gripstack.bags.export.data_set import export_data_set
            from gripstack.bags.export.frames import Sampling

            sampling = Sampling(int(rate_hz or FPS), task, failed_runs, max_age_s, cmd_vel_timeout_s)
            result = export_data_set(sources, sampling, draft, scratch, notes)
        elif rate_hz:
            from gripstack.bags.export.resampled import export_resampled

            path = draft / f"resampled.{kind.value}"
            result = export_resampled(sources, topics or (), rate_hz, max_age_s, path, scratch)
        else:
            from gripstack.bags.export.tables import export_tables

            result = export_tables(sources, topics or (), kind.value, draft, scratch)
    for text in (*notes, *(f"left out: {each}" for each in result.left_out)):
        note(text)
    say(_episodes(result, output) if kind is Format.lerobot else _tables(result, output), as_json)
    if as_json:
        written = {"tables": [], "episodes": [], "episodes" if kind is Format.lerobot else "tables": result.written}
        print_json({"path": str(output), **written, "left_out": result.left_out, "notes": notes})


def _tables(result: "Result", output: Path) -> str:
    width = max(len(str(table["file"])) for table in result.written)
    lines = [f"{each['file']:{width}}  {each['rows']:9,} × {each['columns']:,}" for each in result.written]
    return "\n".join([*lines, f"Wrote {_count(len(lines), 'table')} into {output}."])


def _episodes(result: "Result", output: Path) -> str:
    lines = []
    for number, each in enumerate(result.written):
        run = f", run {each['run']}, {each['ending']}" if each["ending"] else ""
        lines.append(f"{number:4}  {each['frames']:7,} frames  {each['task']}  ({each['bag']}{run})")
    return "\n".join([*lines, f"Wrote {_count(len(lines), 'episode')} into {output}."])


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
