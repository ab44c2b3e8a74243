"""Random JINZU trajectories before the collision guard, with MuJoCo as the judge; and what a check costs.

python benchmarks/collisions.py [TRAJECTORIES] [--world real]
"""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
from measure import header, row

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

from gripstack.core.config.description import Description, load_rig
from gripstack.core.model.collision.guard import rig_guard
from gripstack.sim.world import World
from gripstack.sim.world_file import load_world
from support.colliding import JOINTS, Ruler, try_trajectories

FIRST_SEED, EACH = 1000, 50  # the tests' seeds are lower
FINE = 0.001  # m that the hand moves between the poses that MuJoCo is asked about


def verdicts(rig: Description, count: int, world: World) -> None:
    tally: Counter[str] = Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + count // EACH):
        tally += try_trajectories(rig, seed, EACH, world)
    keys = ("tried", "would_collide", "refused", "collided", "cut_short", "roomy", "roomy_refused")
    header(*keys)
    row(*(tally[key] for key in keys))


def cost(rig: Description) -> None:
    """The peer asks MuJoCo about a pose for each millimetre, which is what it takes to miss as little."""
    guard, ruler, random = rig_guard(rig), Ruler(rig), np.random.default_rng(FIRST_SEED)
    home, reach = guard.pose({}), guard.pairs.levers.max(axis=0)
    order = [guard.joints.index(name) for name in JOINTS]
    header("each joint moves up to, rad", "guard, ms", "MuJoCo at each mm, ms", "ratio")
    for size in (0.02, 0.2):
        ends = [home + random.uniform(0, size, len(home)) * np.where(home > 0, -1, 1) for _ in range(200)]
        began = time.process_time()
        for end in ends:
            guard.collision(np.array([home, end]))
        ours, began = time.process_time() - began, time.process_time()
        for end in ends:
            for pose in np.linspace(home, end, 2 + int(np.abs(end - home) @ reach / FINE)):
                ruler.clearance(pose[order])
        peer = time.process_time() - began
        row(size, f"{ours / len(ends) * 1e3:.2f}", f"{peer / len(ends) * 1e3:.2f}", f"{ours / peer:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trajectories", type=int, nargs="?", default=3000)
    parser.add_argument("--world", type=load_world, default="ideal", help="real, ideal or a world file")
    arguments, jinzu = parser.parse_args(), load_rig("jinzu")
    cost(jinzu)
    verdicts(jinzu, arguments.trajectories, arguments.world)
