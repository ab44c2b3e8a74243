"""`gripstack trials`: many simulated runs in lock-step, without ROS."""

import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gripstack.cli import options
from gripstack.cli.output import JsonFlag, check_plot, console, print_json, save_plot
from gripstack.errors import InputError
from gripstack.hand.cli.options import StrategyFlag, hand_settings

if TYPE_CHECKING:
    from gripstack.core.config.description import Description
    from gripstack.hand.sim.pick import Trial

MAX_TRIALS = 10_000


JobsFlag = Annotated[int | None, typer.Option(min=1, help="How many processes. By default, one for each core.")]


def pick(
    objects: Annotated[
        Path,
        typer.Argument(
            metavar="OBJECTS.csv",
            help=f"Up to {MAX_TRIALS:,} rows, with a scene's keys for an object as columns. Cylinders need "
            "radius_mm, height_mm, mass_g, friction, distance_mm and offset_mm.",
        ),
    ],
    strategy: StrategyFlag = None,
    changes: options.SetFlag = None,
    rig: options.RigFlag = "jinzu",
    engine: options.EngineFlag = options.EngineName.mujoco,
    seed: options.SeedFlag = 0,
    world: options.WorldFlag = "real",
    scene: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A scene file: the desk, and objects that stand by each row's.")
    ] = None,
    noise_factor: Annotated[float, typer.Option(help="Scales the noise of the ranger and the force sensors.")] = 1.0,
    motor_factor: Annotated[float, typer.Option(help="Scales each motor's torque, unknown to the robot.")] = 1.0,
    jobs: JobsFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Pick each object of a table. The first row runs on --seed, the second on --seed + 1, and so on.

    The exit status is 0 when all trials have run, however they ended.
    """
    from rich.progress import track

    from gripstack.core.files.tables import read_rows
    from gripstack.hand.sim.campaign import run_trials, wilson_interval
    from gripstack.hand.sim.pick import PickObject, Trial
    from gripstack.sim.scene_file import SceneFile, load_scene
    from gripstack.sim.world_file import load_world

    options.within("--noise-factor", noise_factor, 0, 10)
    options.within("--motor-factor", motor_factor, 0.1, 2)
    targets = [row.found_from(objects.parent) for row in read_rows(objects, PickObject, max_rows=MAX_TRIALS)]
    description = options.open_rig(rig)
    settings = hand_settings(description, strategy, changes)
    shared = Trial(
        None,
        settings,
        engine=engine.value,
        noise=noise_factor,
        strength=motor_factor,
        world=load_world(world),
        scene=load_scene(scene) if scene else SceneFile(),
    )
    trials = [replace(shared, target=target, seed=seed + row) for row, target in enumerate(targets)]
    _check_scenes(description, trials, objects)

    out, began = console(as_json), time.monotonic()
    results: list[dict[str, Any]] = []
    running = run_trials(description.path, trials, jobs)
    for result in track(running, "picking", len(trials), console=out, transient=True, disable=not out.is_terminal):
        trial, target = trials[len(results)], targets[len(results)]
        results.append({**result, "seed": trial.seed, "object": target.model_dump(mode="json", exclude_none=True)})
        estimate = "" if result["radius_mm"] is None else f", measured {result['radius_mm']:.1f}"
        lifted = f"lifted {result['lifted_object']}" if shared.scene.objects else "lifted"
        verdict = lifted if result["success"] else f"FAILED: {result['reason']}"
        out.print(f"{len(results):4}  {target.describe()}{estimate}: {result['mode']}, {verdict}")
    wall_time, sim_time = time.monotonic() - began, sum(result["sim_time_s"] for result in results)

    modes = Counter(result["mode"] for result in results if result["success"])
    false_claims, knocked_over = (sum(result[key] for result in results) for key in ("false_claim", "knocked_over"))
    low, high = wilson_interval(modes.total(), len(results))
    out.print(
        f"{modes.total()} of {len(results)} lifted (95% interval {low:.1%} to {high:.1%}): {modes['pinch']} pinched, "
        f"{modes['grasp']} grasped; {false_claims} falsely claimed, {knocked_over} knocked over. "
        f"{sim_time:.0f} s simulated in {wall_time:.0f} s.",
        style="bold",
    )
    if as_json:
        print_json(
            {
                "trials": results,
                "success_rate": modes.total() / len(results),
                "success_interval": [low, high],
                "false_claims": false_claims,
                "knocked_over": knocked_over,
                "sim_time_s": round(sim_time, 3),
                "wall_time_s": round(wall_time, 3),
            }
        )


def _check_scenes(rig: "Description", trials: "list[Trial]", table: Path) -> None:
    """Refuse any row that cannot be simulated, before the first is."""
    from gripstack.sim.layout import Layout

    layout = Layout(rig)
    for row, trial in enumerate(trials, 1):
        try:
            trial.lay_out(layout, 0.0)
        except InputError as error:
            raise InputError(f"{table}, row {row} under the header: {error}") from None


def paper(
    plot: Annotated[Path, typer.Option(metavar="FILE", help="The picture: .png, .svg or .pdf.")] = Path("paper.png"),
    each: Annotated[int, typer.Option(min=1, max=1000, help="Trials at each contact ratio.")] = 20,
    misalignment_mm: Annotated[float, typer.Option(help="How far to either side the bucket may stand.")] = 10.0,
    changes: options.SetFlag = None,
    rig: options.RigFlag = "jinzu",
    engine: options.EngineFlag = options.EngineName.mujoco,
    seed: options.SeedFlag = 0,
    world: options.WorldFlag = "real",
    jobs: JobsFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Redraw the JINZU paper's results: Fig. 4, the six objects, and Fig. 5C. Says where the simulation disagrees."""
    from rich.progress import track
    from rich.table import Table

    from gripstack.core.files.figures import new_figure
    from gripstack.hand.anatomy import Anatomy
    from gripstack.hand.sim.campaign import run_trials
    from gripstack.hand.sim.paper_plot import draw
    from gripstack.hand.sim.paper_results import experiments, summary
    from gripstack.sim.world_file import load_world

    options.within("--misalignment-mm", misalignment_mm, 0, 100)
    check_plot(plot)
    description = options.open_rig(rig)
    settings, geometry = hand_settings(description, changes=changes), Anatomy(description).geometry
    trials = experiments(settings, geometry, each, misalignment_mm, seed, engine.value, load_world(world))

    out, running = console(as_json), run_trials(description.path, trials, jobs)
    results = track(running, "picking", len(trials), console=out, transient=True, disable=not out.is_terminal)
    found = summary(list(results), geometry)

    objects = Table("object", "radius, mm", "measured", "l1/b_f", "paper", "simulation")
    for row in found["objects"]:
        measured = [f"{row[key]:.3g}" if row[key] is not None else "" for key in ("radius_mm", "contact_ratio")]
        verdict = f"{row['mode']}, {'lifted' if row['success'] else 'FAILED'}"
        objects.add_row(row["name"], f"{row['true_radius_mm']:g}", *measured, row["paper_mode"], verdict)
    bucket = Table("l1/b_f", "angle", "needs μ", "paper", "held", "95% interval", title="Pinching the bucket")
    for ratio in found["bucket"]:
        cells = "{contact_ratio:g}|{angle_deg:.1f}°|{min_friction:.2f}|{paper}|{held} of {trials}".format_map(ratio)
        bucket.add_row(*cells.split("|"), "{:.0%}–{:.0%}".format(*ratio["success_interval"]))
    out.print(objects, bucket, *found["disagreements"] or ["The simulation agrees with the paper."], sep="\n")
    draw(figure := new_figure(13, 8), found, geometry, settings.max_contact_ratio)
    save_plot(figure, plot)
    out.print(f"wrote {plot}")
    if as_json:
        print_json({**found, "plot": str(plot)})
