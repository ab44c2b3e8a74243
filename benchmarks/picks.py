"""Lock-step picks of the paper's objects and of random cylinders, as the tables of docs/simulation.md."""

import argparse
import os
import time
from collections import Counter
from typing import Any

import numpy as np

from gripstack.hand.settings import HandSettings
from gripstack.robot.description import load_rig
from gripstack.sim.campaign import run_trials, wilson_interval
from gripstack.sim.pick import OBJECTS, PickObject, Trial

RANGES = {
    "radius_mm": (25, 130),
    "height_mm": (120, 260),
    "mass_g": (20, 300),
    "friction": (0.5, 0.9),
    "distance_mm": (50, 400),
    "offset_mm": (0, 0),
}


def random_cylinders(count: int, seed: int, ranges: dict[str, tuple[int | float, ...]]) -> list[PickObject]:
    """Each property is uniform in its range."""
    random = np.random.default_rng(seed)
    return [PickObject(**{key: round(random.uniform(*span), 2) for key, span in ranges.items()}) for _ in range(count)]


def row(name: str, trials: list[Trial], jobs: int | None) -> list[dict[str, Any]]:
    """Run the trials, and print their line of the table and their failures."""
    results = list(run_trials(load_rig("jinzu").path, trials, jobs))
    modes = Counter(result["mode"] for result in results if result["success"])
    errors = [
        (abs((result["radius_mm"] or 0) - trial.target.radius_mm), trial.target.radius_mm)
        for trial, result in zip(trials, results, strict=True)
    ]
    close = sum(error <= max(3, 0.05 * radius) for error, radius in errors)
    low, high = wilson_interval(modes.total(), len(trials))
    print(
        f"| {name} | {modes.total()} of {len(trials)} | {low:.1%}–{high:.1%} | {modes['pinch']} | {modes['grasp']} "
        f"| {close} | {max(errors)[0]:.1f} |",
        flush=True,
    )
    for trial, result in zip(trials, results, strict=True):
        if not result["success"]:
            print(f"<!-- seed {trial.seed}, {trial.target}: {result['mode']}, {result['reason']} -->")
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--each", type=int, default=20, help="trials of each of the paper's objects")
    parser.add_argument("--random", type=int, default=200, help="how many random cylinders")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--jobs", type=int)
    flags = parser.parse_args()
    settings, began = HandSettings(strategy="paper"), time.monotonic()
    groups = {name: [target] * flags.each for name, target in OBJECTS.items()}
    groups["random"] = random_cylinders(flags.random, flags.seed, RANGES)

    print("| object | lifted | 95% interval | pinched | grasped | radius within 5% or 3 mm | worst error, mm |")
    print("|---|---|---|---|---|---|---|")
    simulated = 0.0
    for name, targets in groups.items():
        if trials := [Trial(target, settings, flags.seed + number) for number, target in enumerate(targets)]:
            simulated += sum(result["sim_time_s"] for result in row(name, trials, flags.jobs))
    cpu = sum(os.times()[:4])
    print(f"\n{simulated:.0f} s simulated in {time.monotonic() - began:.0f} s, with {cpu:.0f} s of CPU:", end=" ")
    print(f"{simulated / cpu:.1f}× real time per core.")


if __name__ == "__main__":
    main()
