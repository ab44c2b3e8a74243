"""Whether picks succeed as often in a fitted world as on the robot that was recorded, on the same cylinders.

First run `python benchmarks/fit.py jinzu --imu --keep DIR`, and then this, with that folder and some of its seeds.
"""

import argparse
import json
import math
import subprocess
import sys
from pathlib import Path

import yaml

from gripstack import Flaws, load_rig
from gripstack.sim.world_file import load_world


def recorded_robot(true: Path, seed: int) -> Path:
    """The true world, with the slip and the backlash that the recording's seed drew from it."""
    rig, world = load_rig("jinzu"), load_world(true)
    flaws, keys = Flaws(world, rig, seed), world.model_dump(mode="json", exclude_none=True)
    keys["measured"]["wheel_slip"] = flaws.wheel_slip
    for name, joint in keys["measured"]["joints"].items():
        joint["backlash_deg"] = math.degrees(flaws.backlash[name])
    path = true.with_stem(true.stem.replace("-true", "-robot"))
    path.write_text(yaml.safe_dump(keys))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--count", type=int, default=100)
    arguments = parser.parse_args()
    print("| world | lifted in the true world | in the fitted one | difference, in points | its 95% interval |")
    print("|---|---|---|---|---|")
    for seed in arguments.seeds:
        (true,), (fitted,) = (arguments.folder.glob(f"*-mujoco-{seed}-{kind}.yaml") for kind in ("true", "fitted"))
        command = [sys.executable, "-m", "gripstack", "trials", "pick", f"--count={arguments.count}", "--seed=61000"]
        command += [f"--world={recorded_robot(true, seed)}", f"--world={fitted}", "--json"]
        command += [f"--results={arguments.folder / f'picks-{seed}.jsonl'}"]
        result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=True)
        truth, fit = json.loads(result.stdout)["cells"]
        lifted = " | ".join("{successes} of {trials}".format_map(cell) for cell in (truth, fit))
        low, high = (100 * end for end in fit["difference_interval"])
        print(f"| {seed} | {lifted} | {100 * fit['difference']:+.0f} | {low:+.0f} to {high:+.0f} |", flush=True)


if __name__ == "__main__":
    main()
