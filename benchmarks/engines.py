"""The same lock-step picks in MuJoCo and in Gazebo, as the tables of docs/results.md."""

import argparse
import math
import os
from contextlib import closing
from typing import Any

from pick_objects import CENTRED, random_cylinders

from gripstack.core.config.description import load_rig
from gripstack.hand.settings import HandSettings
from gripstack.hand.sim.pick import OBJECTS, PickObject, Trial, run_lockstep, set_up
from gripstack.sim.world import World
from gripstack.sim.world_file import load_world

ENGINES = ("mujoco", "gazebo")
RIG = load_rig("jinzu")


def pick(engine: str, world: World, target: PickObject, seed: int = 0, **settings: float) -> dict[str, Any]:
    """The result, with the object's tilt at the end and the processor time of the simulator and its children."""
    began = sum(os.times()[:4])
    trial = Trial(target, HandSettings(strategy="paper", **settings), seed, engine=engine, world=world)
    with closing(set_up(RIG, trial)) as hardware:
        result = run_lockstep(hardware, trial)
        tilt = math.degrees(hardware.scene.objects[target.shape].lean(hardware.engine.object_pose(target.shape)))
    return {**result, "tilt_deg": tilt, "cpu_s": sum(os.times()[:4]) - began}


def six_objects(world: World) -> None:
    """One pick of each of the paper's objects."""
    print("| object | radius, mm | engine | outcome | measured radius, mm | angle | final tilt | simulated s | CPU s |")
    print("|---|---|---|---|---|---|---|---|---|")
    for name, target in OBJECTS.items():
        for engine in ENGINES:
            result = pick(engine, world, target)
            label = f"{name} | {target.radius_mm:g}" if engine == ENGINES[0] else " | "
            outcome = result["mode"] + (", lifted" if result["success"] else f", FAILED: {result['reason']}")
            print(
                f"| {label} | {engine} | {outcome} | {result['radius_mm'] or math.nan:.1f} "
                f"| {result['angle_deg'] or math.nan:.1f}° | {result['tilt_deg']:.1f}° "
                f"| {result['sim_time_s']:.1f} | {result['cpu_s']:.1f} |",
                flush=True,
            )


def friction_limit(world: World) -> None:
    """Bisect for the least friction that lifts a wide cylinder in a pinch."""
    print("| engine | lost at a friction of | lifted at |\n|---|---|---|")
    for engine in ENGINES:
        slips, holds = 0.4, 0.8
        for _ in range(4):
            friction = (slips + holds) / 2
            target = PickObject(radius_mm=90, height_mm=150, mass_g=100, friction=friction, distance_mm=50, offset_mm=0)
            result = pick(engine, world, target, max_contact_ratio=1, friction=3)
            if result["success"]:
                holds = friction
            else:
                slips = friction
        print(f"| {engine} | {slips:.3f} | {holds:.3f} |", flush=True)


def cylinders(world: World, count: int) -> None:
    """Random cylinders, straight ahead."""
    print("| engine | lifted | pinched | worst radius error, mm |\n|---|---|---|---|")
    targets = random_cylinders(count, 0, CENTRED)
    for engine in ENGINES:
        runs = [(target, pick(engine, world, target, seed)) for seed, target in enumerate(targets)]
        lifted = [result["mode"] for _, result in runs if result["success"]]
        worst = max(abs((result["radius_mm"] or 0) - target.radius_mm) for target, result in runs)
        print(f"| {engine} | {len(lifted)} of {count} | {lifted.count('pinch')} | {worst:.1f} |", flush=True)
        for target, result in runs:
            if not result["success"]:
                print(f"  failed: {target}: {result['reason']}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cylinders", type=int, default=10, help="how many random cylinders")
    parser.add_argument("--world", default="ideal", help="real, ideal or a file (default: ideal)")
    flags = parser.parse_args()
    world, count = load_world(flags.world), flags.cylinders
    set_up(RIG, Trial(OBJECTS["bottle-a"], HandSettings(), engine="gazebo")).close()  # compiles, outside the timing
    six_objects(world)
    print()
    friction_limit(world)
    if count:
        print()
        cylinders(world, count)
