"""`gripstack trials`: many simulated runs in lock-step, without ROS."""

import time
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from gripstack.cli import options
from gripstack.cli.output import JsonFlag, console, print_json

MAX_TRIALS = 10_000

app = typer.Typer(help="Run a task many times in simulation, on all cores and without ROS.", no_args_is_help=True)


@app.command()
def pick(
    objects: Annotated[
        Path,
        typer.Argument(
            metavar="OBJECTS.csv",
            help=f"Up to {MAX_TRIALS:,} rows of radius_mm, height_mm, mass_g, friction, distance_mm and offset_mm.",
        ),
    ],
    strategy: options.StrategyFlag = None,
    changes: options.SetFlag = None,
    rig: options.RigFlag = "jinzu",
    engine: options.EngineFlag = options.EngineName.mujoco,
    seed: options.SeedFlag = 0,
    jobs: Annotated[int | None, typer.Option(min=1, help="How many processes. By default, one for each core.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Pick each cylinder of a table. The first row runs on --seed, the second on --seed + 1, and so on.

    The exit status is 0 when all trials have run, however they ended.
    """
    from rich.progress import track

    from gripstack.sim.campaign import run_trials, wilson_interval
    from gripstack.sim.pick import PickObject, Trial
    from gripstack.tables import read_rows

    targets = read_rows(objects, PickObject, max_rows=MAX_TRIALS)
    description = options.open_rig(rig)
    settings = options.hand_settings(description, strategy, changes)
    trials = [Trial(target, settings, seed + row, engine=engine.value) for row, target in enumerate(targets)]

    out, began = console(as_json), time.monotonic()
    results: list[dict[str, Any]] = []
    running = run_trials(description.path, trials, jobs)
    for result in track(running, "picking", len(trials), console=out, transient=True, disable=not out.is_terminal):
        trial = trials[len(results)]
        results.append({**result, "seed": trial.seed, "object": trial.target.model_dump()})
        estimate = "" if result["radius_mm"] is None else f", measured {result['radius_mm']:.1f}"
        verdict = "lifted" if result["success"] else f"FAILED: {result['reason']}"
        out.print(f"{len(results):4}  radius {trial.target.radius_mm:g} mm{estimate}: {result['mode']}, {verdict}")
    wall_time, sim_time = time.monotonic() - began, sum(result["sim_time_s"] for result in results)

    modes = Counter(result["mode"] for result in results if result["success"])
    low, high = wilson_interval(modes.total(), len(results))
    out.print(
        f"{modes.total()} of {len(results)} lifted (95% interval {low:.1%} to {high:.1%}): {modes['pinch']} pinched, "
        f"{modes['grasp']} grasped. {sim_time:.0f} s simulated in {wall_time:.0f} s.",
        style="bold",
    )
    if as_json:
        print_json(
            {
                "trials": results,
                "success_rate": modes.total() / len(results),
                "success_interval": [low, high],
                "sim_time_s": round(sim_time, 3),
                "wall_time_s": round(wall_time, 3),
            }
        )
