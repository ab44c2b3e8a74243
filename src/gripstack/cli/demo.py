"""`gripstack demo`: a simulated robot does one task."""

import shlex
import time
from contextlib import ExitStack, closing
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gripstack.cli import options
from gripstack.cli.bag import RecordFlag
from gripstack.cli.options import EngineName, ObjectName
from gripstack.cli.output import JsonFlag, console, print_json

if TYPE_CHECKING:
    from rich.console import Console

    from gripstack.robot.behaviour import Status
    from gripstack.robot.description import Description
    from gripstack.sim.pick import Trial
    from gripstack.sim.video import Video

app = typer.Typer(
    help="Watch a simulated robot do a task, through the real firmware and ROS nodes.", no_args_is_help=True
)

NoRosFlag = Annotated[bool, typer.Option("--no-ros", help="Run in lock-step, for a computer without rclpy.")]


class Fault(str, Enum):
    """What can be broken on purpose."""

    no_object = "no-object"
    silent_ranger = "silent-ranger"
    jammed_finger = "jammed-finger"


def _number(about: str) -> Any:
    return typer.Option(
        help=about, show_default=False, rich_help_panel="The object: changes to --object, or to bottle-a"
    )


@app.command()
def pick(
    name: options.ObjectFlag = None,
    radius_mm: Annotated[float | None, _number("Its radius.")] = None,
    height_mm: Annotated[float | None, _number("Its height.")] = None,
    mass_g: Annotated[float | None, _number("Its mass.")] = None,
    friction: Annotated[float | None, _number("Its true friction against the pads.")] = None,
    distance_mm: Annotated[float | None, _number("The gap from the straight fingers' tips to it.")] = None,
    offset_mm: Annotated[float | None, _number("How far to the left it stands.")] = None,
    strategy: options.StrategyFlag = None,
    changes: options.SetFlag = None,
    fault: Annotated[Fault | None, typer.Option(help="Break something, to see the run fail safely.")] = None,
    rig: options.RigFlag = "jinzu",
    engine: options.EngineFlag = EngineName.mujoco,
    seed: options.SeedFlag = 0,
    view: options.ViewFlag = False,
    video: options.VideoFlag = None,
    record: RecordFlag = None,
    no_ros: NoRosFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Pinch or grasp a cylinder. With no object given: a bottle, then (unless recording) the bucket."""
    from gripstack.bags.writer import check_new
    from gripstack.sim.pick import Trial
    from gripstack.sim.video import Video

    shape = {"radius_mm": radius_mm, "height_mm": height_mm, "mass_g": mass_g, "friction": friction}
    custom = any(value is not None for value in shape.values())
    one = name or custom or fault or record  # each pick has a clock of its own, and a bag has one
    names = [name or ObjectName.bottle_a] if one else [ObjectName.bottle_a, ObjectName.bucket]
    targets = [options.pick_object(each, **shape, distance_mm=distance_mm, offset_mm=offset_mm) for each in names]
    description = options.open_rig(rig)
    settings = options.hand_settings(description, strategy, changes)
    if record:
        check_new(record)

    out, results = console(as_json), []
    with ExitStack() as stack:
        film = stack.enter_context(closing(Video(video))) if video else None
        for each, target in zip(names, targets, strict=True):
            out.print(
                f"{'A cylinder' if custom else each.value}: radius {target.radius_mm:g} mm, {target.mass_g:g} g, "
                f"friction {target.friction:g}, {target.distance_mm:g} mm away. The robot is told none of this.",
                style="bold",
            )
            trial = Trial(target, settings, seed, fault.value if fault else None, engine.value)
            results.append(result := _run(description, trial, out, film, view, no_ros, record))
            out.print(
                f"{'Success' if result['success'] else 'Failure'}: {result['reason']} "
                f"({result['sim_time_s']:.1f} s simulated in {result['wall_time_s']:.1f} s).\n",
                style="green" if result["success"] else "red",
            )
    if record:
        out.print(f"Recorded {record}. Try: gripstack bag check {shlex.quote(str(record))} --plot run.png")
    if as_json:
        print_json(results[0] if len(results) == 1 else _combined(results))
    if not all(result["success"] for result in results):
        raise typer.Exit(1)


def _combined(results: list[dict[str, Any]]) -> dict[str, Any]:
    """The first failure or else the last pick, with the times of all, and each under `picks`."""
    shown = next((result for result in results if not result["success"]), results[-1])
    times = {key: round(sum(result[key] for result in results), 3) for key in ("sim_time_s", "wall_time_s")}
    return {**shown, **times, "picks": results}


def _run(
    rig: "Description",
    trial: "Trial",
    out: "Console",
    film: "Video | None",
    view: bool,
    no_ros: bool,
    record: Path | None,
) -> dict[str, Any]:
    from gripstack.cli.live import lockstep_tap, run_live
    from gripstack.hand.anatomy import Anatomy
    from gripstack.sim.pick import Referee, run_lockstep, set_up
    from gripstack.sim.video import Window

    Anatomy(rig)  # refuses a rig that has no such hand before anything starts
    stage = "connect"

    def on_status(now: float, status: "Status") -> None:
        nonlocal stage
        stage = status.stage
        if stage == "decide":
            out.print(f"{now:7.1f} s  {stage:9}{_decision(status)}\n{'':20}{status.reason}")
        elif stage != "start":
            out.print(f"{now:7.1f} s  {stage:9}{status.reason}")

    with ExitStack() as stack:
        hardware = stack.enter_context(closing(set_up(rig, trial)))
        window = stack.enter_context(closing(Window(hardware))) if view else None
        began = time.monotonic()

        def on_step() -> None:
            if film:
                film.draw(hardware, stage)
            if window:
                window.draw()
                time.sleep(max(0.0, began + hardware.time - time.monotonic()))

        parameters = {"hand_strategy": trial.settings.model_dump()}
        if no_ros:
            tap = stack.enter_context(lockstep_tap(rig, "hand/pick", parameters["hand_strategy"], record))
            result = run_lockstep(hardware, trial.settings, on_status, on_step, tap)
        else:
            referee = Referee(hardware)
            status, ended = run_live(hardware, "hand/pick", parameters, referee.watch, on_status, on_step, record)
            return {**referee.result(status), "wall_time_s": round(ended, 3)}
        return {**result, "wall_time_s": round(time.monotonic() - began, 3)}


def _decision(status: "Status") -> str:
    return (
        "{mode}: range {range_mm:.1f} mm and angle {angle_deg:.1f}° give a radius of {radius_mm:.1f} mm "
        "and a contact {contact_mm:.1f} mm along the finger;"
    ).format_map(status.values)
