"""Lock-step picks and places, as the tables of docs/results.md."""

import argparse
import json
import multiprocessing
import os
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pick_tables
from pick_objects import ASIDE, CENTRED, household, random_cylinders, random_place

from gripstack.core.config.description import Description, load_rig
from gripstack.errors import InputError
from gripstack.hand.settings import HandSettings
from gripstack.hand.sim.pick import OBJECTS, PickObject, Trial
from gripstack.hand.sim.tidy import TidyTrial
from gripstack.sim.layout import Layout
from gripstack.sim.world_file import load_world

CASES = {  # each one's usual count, and what it is
    "cylinders": (200, "random cylinders, up to 150 mm aside"),
    "rougher": (200, "the same, with each of the world's errors 1.5 times as large"),
    "gazebo": (40, "the first of the same, in Gazebo"),
    "paper": (200, "the same cylinders, by the strategy `paper`"),
    "centred": (200, "centred cylinders, by `paper`"),
    "objects": (20, "each of the paper's six objects, by `paper`"),
    "household": (3, "each of 20 YCB objects, at any yaw and up to 150 mm aside"),
    "desks": (40, "the first cylinders, on desks up to 50 mm from the parameter"),
    "placing": (100, "the first cylinders, put up to 300 mm away; they must stand within 20 mm"),
}
BY_PAPER = ("paper", "centred", "objects")
ROUGHER, DESK_ERROR, PLACED = 1.5, 0.05, 0.02  # a factor, m and m

Planned = tuple[Trial | TidyTrial, dict[str, Any]]  # a trial, and what is recorded with its result


def targets(case: str, count: int, flags: argparse.Namespace) -> list[tuple[str, PickObject | None]]:
    """A case's objects, with their names. One that is None has no mesh, and still takes up its seed."""
    if case == "household":
        return list(household(count, flags.seed + 2, flags.meshes))
    if case == "objects":
        return [*OBJECTS.items()] * count
    seed, ranges = (flags.seed, CENTRED) if case == "centred" else (flags.seed + 1, ASIDE)
    return [("cylinder", target) for target in random_cylinders(count, seed, ranges)]


def plan(case: str, rig: Description, flags: argparse.Namespace) -> Iterator[Planned]:
    """A case's trials. The first runs on the seed, the second on the next, and so on."""
    settings = HandSettings(strategy=flags.strategy or ("paper" if case in BY_PAPER else "adaptive"))
    world = load_world(flags.world)
    world = world.rougher(ROUGHER) if case == "rougher" else world
    engine = "gazebo" if case == "gazebo" else "mujoco"
    layout, random = Layout(rig), np.random.default_rng(flags.seed + 3)
    named = targets(case, flags.count or CASES[case][0], flags)
    if skipped := dict.fromkeys(name for name, target in named if target is None):
        print(f"Skipped, since --meshes has no folder for them: {', '.join(skipped)}.")
    for seed, (name, target) in enumerate(named, flags.seed):
        if target is None:
            continue
        trial = Trial(target, settings, seed, engine=engine, world=world)
        notes = {"case": case, "world": flags.world, "strategy": settings.strategy, "seed": seed, "name": name}
        notes["object"] = target.model_dump(mode="json", exclude_none=True)
        scene = trial.lay_out(layout, 0.0)
        if case == "desks":
            error = random.uniform(-DESK_ERROR, DESK_ERROR)
            yield replace(trial, desk_error=error), notes | {"desk_error_mm": round(error * 1e3, 1)}
        elif case == "placing":
            place = random_place(scene, random)
            yield TidyTrial(trial, {"cylinder": place}, PLACED), notes | {"place_m": place}
        else:
            yield trial, notes


@cache
def jinzu() -> Description:
    return load_rig("jinzu")


def run_one(trial: Trial | TidyTrial) -> dict[str, Any]:
    return dict(trial.run(jinzu()))


def run(planned: list[Planned], flags: argparse.Namespace) -> pick_tables.Records:
    """Each result goes into the file of `--results` as it comes."""
    records = []
    with ProcessPoolExecutor(flags.jobs, multiprocessing.get_context("spawn")) as pool:
        results = pool.map(run_one, [trial for trial, _ in planned])
        for (_, notes), result in zip(planned, results, strict=True):
            records.append({**notes, **result})
            if flags.results:
                with flags.results.open("a", encoding="utf-8") as file:
                    print(json.dumps(records[-1]), file=file)
    return records


def main() -> None:
    cases = "\n".join(f"  {case:10} {count:4} × {about}" for case, (count, about) in CASES.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"cases:\n{cases}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES), metavar="CASE")
    parser.add_argument("--world", default="real", help="real, ideal or a world file")
    parser.add_argument("--strategy", choices=("adaptive", "paper"), help="in place of each case's own")
    parser.add_argument("--count", type=int, help="in place of each case's own")
    parser.add_argument("--seed", type=int, default=41000)
    parser.add_argument("--meshes", type=Path, metavar="DIR", help="with a folder of convex parts for each YCB mesh")
    parser.add_argument("--results", type=Path, metavar="FILE", help="append each result, as a line of JSON")
    parser.add_argument("--jobs", type=int)
    flags = parser.parse_args()
    if any(number is not None and number < 1 for number in (flags.count, flags.jobs)) or flags.seed < 0:
        parser.error("--count and --jobs must be 1 or more, and --seed 0 or more")
    rig, began = jinzu(), time.monotonic()
    try:
        plans = {case: list(plan(case, rig, flags)) for case in flags.only}
        if flags.results:
            flags.results.touch()
    except (InputError, OSError) as error:
        parser.error(str(error))

    batches = {case: run(planned, flags) for case, planned in plans.items()}
    print(f"In the world {flags.world}, from the seed {flags.seed}:")
    pick_tables.summary(batches)
    if of_cylinders := {case: batches[case] for case in batches if case not in ("household", "placing")}:
        pick_tables.grips(of_cylinders)
    for case in (case for case in ("objects", "household") if case in batches):
        pick_tables.by_object(batches[case])
    if "placing" in batches:
        pick_tables.placing(batches["placing"])
    pick_tables.failures(batches)
    cpu, simulated = sum(os.times()[:4]), sum(each["sim_time_s"] for records in batches.values() for each in records)
    print(f"\n{simulated:.0f} s simulated in {time.monotonic() - began:.0f} s, with {cpu:.0f} s of CPU:", end=" ")
    print(f"{simulated / cpu:.1f}× real time per core.")


if __name__ == "__main__":
    main()
