"""`gripstack trials pick` and `gripstack trials paper`. The hand's other tasks get their trials from their demos."""

import inspect
import pkgutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from gripstack.cli import options
from gripstack.cli.output import JsonFlag, check_plot, console, print_json, save_plot
from gripstack.cli.showing import Showing
from gripstack.cli.trial_batch import JobsFlag, ReplayFlag, ResultsFlag, Running, SchedulerFlag, VideoFlag
from gripstack.cli.trials import USUAL_COUNT, Series, trials_command
from gripstack.errors import GripstackError, InputError
from gripstack.hand.cli.demo_pick import say
from gripstack.hand.cli.options import StrategyFlag, hand_settings

if TYPE_CHECKING:
    from gripstack.hand.sim.paper_results import Summary
    from gripstack.hand.sim.pick import PickObject, PickResult
    from gripstack.trials.trial import Case, Flags

MAX_ROWS = 10_000
PICK_ONCE = f"{__name__}:pick_once"


def pick_once(showing: Showing, rig: str, hand: str = "gripstack.hand.strategy:Hand", **keys: Any) -> dict[str, Any]:
    """One trial. `keys` are those of a `Trial`, but for its scene, which is a file, and its hand, a reference."""
    from gripstack.hand.sim.pick import Referee, Trial, hand_job, set_up
    from gripstack.sim.scene_file import load_scene

    if scene := keys.pop("scene", None):
        keys["scene"] = load_scene(scene)
    trial = Trial(seed=showing.seed, engine=showing.engine, world=showing.world, **keys)
    description, job = options.open_rig(rig), hand_job(trial.settings, hand=pkgutil.resolve_name(hand))
    job.make(description)  # refuses a rig that has no such hand
    hardware = set_up(description, trial)
    return showing.run(hardware, job, Referee(hardware), say)


def _pick_flags(
    objects: Annotated[
        Path | None,
        typer.Argument(
            metavar="[OBJECTS.csv]",
            help=f"Up to {MAX_ROWS:,} rows, with a scene's keys for an object as columns. Cylinders need "
            "radius_mm, height_mm, mass_g, friction, distance_mm and offset_mm.",
        ),
    ] = None,
    strategy: StrategyFlag = None,
    changes: options.SetFlag = None,
    rig: options.RigFlag = "jinzu",
    scene: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A scene file: the desk, and objects that stand by each row's.")
    ] = None,
    noise_factor: Annotated[float, typer.Option(help="Scales the noise of the ranger and the force sensors.")] = 1.0,
    motor_factor: Annotated[float, typer.Option(help="Scales each motor's torque, unknown to the robot.")] = 1.0,
) -> None:
    """Pick random cylinders, or each object of a table, or from among a scene's objects."""


def _plan_picks(seed: int, count: int | None, flags: "Flags") -> "tuple[Flags, list[Case]]":
    """Any row that cannot be simulated is refused, before the first is. A larger count goes round the table."""
    from gripstack.core.files.tables import read_rows
    from gripstack.hand.sim.pick import PickObject, Trial, random_cylinder
    from gripstack.hand.strategy import Hand
    from gripstack.sim.layout import Layout
    from gripstack.sim.scene_file import SceneFile, load_scene
    from gripstack.trials.trial import Case

    options.within("--noise-factor", flags["noise_factor"], 0, 10)
    options.within("--motor-factor", flags["motor_factor"], 0.1, 2)
    table, targets = flags["objects"], list[PickObject]()
    if table:
        targets = [row.found_from(table.parent) for row in read_rows(table, PickObject, max_rows=MAX_ROWS)]
    description = options.open_rig(flags["rig"])
    Hand(description)  # refuses a rig that has no such hand
    settings = hand_settings(description, flags["strategy"], flags["changes"])
    scene, layout = load_scene(flags["scene"]) if flags["scene"] else SceneFile(), Layout(description)
    for row, target in enumerate(targets, 1):
        try:
            Trial(target, settings, scene=scene).lay_out(layout, 0.0)
        except InputError as error:
            raise InputError(f"{table}, row {row} under the header: {error}") from None

    shared = {"rig": flags["rig"], "scene": flags["scene"], "settings": settings}
    shared |= {"noise": flags["noise_factor"], "strength": flags["motor_factor"]}
    seeds = range(seed, seed + (count or len(targets) or USUAL_COUNT))
    if targets:
        return shared, [_case(each, targets[(each - seed) % len(targets)]) for each in seeds]
    if scene.objects:
        return shared, [Case(each, {"target": None}) for each in seeds]
    return shared, [_case(each, random_cylinder(each)) for each in seeds]


def _case(seed: int, target: "PickObject", **flags: object) -> "Case":
    from gripstack.trials.trial import Case

    notes = {"object": target.model_dump(mode="json", exclude_none=True)}
    return Case(seed, {"target": target, **flags}, target.describe(), notes)


def _grips(results: Sequence[dict[str, Any]]) -> str:
    modes = Counter(result["mode"] for result in results if result["success"])
    return f"{modes['pinch']} pinched, {modes['grasp']} grasped"


pick = trials_command(
    Series(
        "pick",
        _pick_flags.__doc__ or "",
        PICK_ONCE,
        inspect.signature(_pick_flags).parameters,
        _plan_picks,
        remark=_grips,
    )
)


def paper(
    context: typer.Context,
    plot: Annotated[Path, typer.Option(metavar="FILE", help="The picture: .png, .svg or .pdf.")] = Path("paper.png"),
    each: Annotated[int, typer.Option(min=1, max=1000, help="Trials at each contact ratio.")] = 20,
    misalignment_mm: Annotated[float, typer.Option(help="How far to either side the bucket may stand.")] = 10.0,
    changes: options.SetFlag = None,
    rig: options.RigFlag = "jinzu",
    engine: options.EngineFlag = options.EngineName.mujoco,
    seed: options.SeedFlag = 0,
    world: options.WorldFlag = "real",
    jobs: JobsFlag = None,
    results: ResultsFlag = None,
    scheduler: SchedulerFlag = None,
    replay: ReplayFlag = None,
    video: VideoFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Redraw the JINZU paper's results: Fig. 4, the six objects, and Fig. 5C. Says where the simulation disagrees."""
    running = Running("paper", engine, jobs, results, scheduler, replay, video, plot, as_json)
    from gripstack.cli.trial_words import Words
    from gripstack.core.files.figures import new_figure
    from gripstack.hand.anatomy import Anatomy
    from gripstack.hand.sim.paper_plot import draw
    from gripstack.hand.sim.paper_results import experiments, summary
    from gripstack.sim.world_file import load_world
    from gripstack.trials.trial import Cell

    options.within("--misalignment-mm", misalignment_mm, 0, 100)
    check_plot(None if replay else plot)
    description = options.open_rig(rig)
    settings, geometry = hand_settings(description, changes=changes), Anatomy(description).geometry
    cases = []
    for trial in experiments(settings, geometry, each, misalignment_mm, seed):
        hand = f"{trial.hand.__module__}:{trial.hand.__name__}"
        cases.append(_case(trial.seed, cast("PickObject", trial.target), settings=trial.settings, hand=hand))
    again = {"each": each, "misalignment_mm": misalignment_mm, "changes": changes, "rig": rig}
    again |= {"engine": engine, "seed": seed, "world": world}
    command = Words(context, "paper", inspect.signature(paper).parameters).replay(again)

    (outcomes,) = running.run(PICK_ONCE, [Cell(load_world(world), {"rig": rig}, cases)], [command]).outcomes
    if crashed := sum(outcome.result is None for outcome in outcomes):
        raise GripstackError(f"{crashed} of the trials crashed, so nothing is drawn. The same command tries them again")
    found = summary([cast("PickResult", outcome.result) for outcome in outcomes], geometry)
    _print_tables(found, as_json)
    draw(figure := new_figure(13, 8), found, geometry, settings.max_contact_ratio)
    save_plot(figure, plot)
    console(as_json).print(f"wrote {plot}")
    if as_json:
        print_json({**found, "plot": str(plot)})


def _print_tables(found: "Summary", as_json: bool) -> None:
    from rich.table import Table

    objects = Table("object", "radius, mm", "measured", "l1/b_f", "paper", "simulation")
    for row in found["objects"]:
        measured = [f"{row[key]:.3g}" if row[key] is not None else "" for key in ("radius_mm", "contact_ratio")]
        verdict = f"{row['mode']}, {'lifted' if row['success'] else 'FAILED'}"
        objects.add_row(row["name"], f"{row['true_radius_mm']:g}", *measured, row["paper_mode"], verdict)
    bucket = Table("l1/b_f", "angle", "needs μ", "paper", "held", "95% interval", title="Pinching the bucket")
    for ratio in found["bucket"]:
        cells = "{contact_ratio:g}|{angle_deg:.1f}°|{min_friction:.2f}|{paper}|{held} of {trials}".format_map(ratio)
        bucket.add_row(*cells.split("|"), "{:.0%}–{:.0%}".format(*ratio["success_interval"]))
    verdicts = found["disagreements"] or ["The simulation agrees with the paper."]
    console(as_json).print(objects, bucket, *verdicts, sep="\n")
