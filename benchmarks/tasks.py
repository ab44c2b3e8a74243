"""Lock-step trials of the palm, rake, scoop and page tasks, as the table of docs/results.md."""

import argparse
import statistics
import time

from gripstack.core.config.description import load_rig
from gripstack.hand.settings import HandSettings
from gripstack.hand.sim.chores.scenes import CHORES
from gripstack.hand.sim.chores.trial import Trial
from gripstack.sim.world_file import load_world
from gripstack.trials.intervals import wilson_interval


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", choices=CHORES, action="append", help="by default, all")
    parser.add_argument("--each", type=int, default=20, help="trials of each task")
    parser.add_argument("--seed", type=int, default=1000, help="the first; those below 1000 are for tuning")
    parser.add_argument("--world", default="real", help="real, ideal or a world file")
    flags = parser.parse_args()
    rig, world = load_rig("jinzu"), load_world(flags.world)

    print("| task | succeeded | 95% interval | ended well, but failed in physics | median simulated time, s |")
    print("|---|---|---|---|---|")
    for task in flags.task or CHORES:
        seeds = range(flags.seed, flags.seed + flags.each)
        trials = [Trial(task, CHORES[task].draw(seed), HandSettings(), seed, world=world) for seed in seeds]
        results = [trial.run(rig) for trial in trials]
        good = sum(result["success"] for result in results)
        wrong = sum(result["stage"] in ("holding", "done") and not result["success"] for result in results)
        low, high = wilson_interval(good, len(results))
        took = statistics.median(result["sim_time_s"] for result in results)
        print(f"| `{task}` | {good} of {len(results)} | {low:.0%}–{high:.0%} | {wrong} | {took:.0f} |", flush=True)
        for trial, result in zip(trials, results, strict=True):
            if not result["success"]:
                print(f"<!-- seed {trial.seed}, {trial.item}: {result['reason']} -->")
    print(f"\n{time.process_time():.0f} s of CPU.")


if __name__ == "__main__":
    main()
