"""`gripstack fit` on worlds that it is not told: how near its values are, and how often its intervals hold the truth.

python benchmarks/fit.py jinzu --imu --keep DIR
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from gripstack import Description, Flaws, World, load_rig
from gripstack.core.config.description import find_urdf
from gripstack.core.model.statics import Statics

Row = dict[str, Any]


def true_world(rig: Description, seed: int) -> World:
    """Each motor's four constants are drawn apart from each other, but for a wheel's stall torque and free speed."""
    random = np.random.default_rng([seed, 19])

    def times(low: float, high: float) -> float:
        return math.exp(random.uniform(math.log(low), math.log(high)))

    joints = {}
    for _, axis in rig.axes():
        motor, strength = rig.file.motors[axis.motor], random.uniform(0.8, 1.15)
        joints[axis.joint] = {
            "free_speed_rad_s": motor.free_speed_rad_s * strength,
            "stall_torque_nm": motor.stall_torque_nm
            * strength
            * (1 if axis.joint in rig.wheels else times(0.75, 1.33)),
            "friction_nm": motor.friction_nm * times(0.5, 2.5),
            "inertia_kg_m2": motor.inertia_kg_m2 * times(0.5, 2),
        }
    least = random.uniform(0, 8)
    ranger = {"noise_mm": times(1.5, 10), "dropouts": random.uniform(0, 0.15), "ghosts": random.uniform(0, 0.08)}
    keys = {"backlash_deg": random.uniform(0.5, 4), "wheel_slip": 0.12, "ranger": ranger}
    return World.model_validate(
        keys | {"latency_ms": [least, least + random.uniform(2, 30)], "measured": {"joints": joints}}
    )


def truth_of(row: Row, rig: Description, world: World, seed: int, fitted: World) -> float:
    """For a value that is given in proportion to the stall torque, the truth in the same proportion."""
    key, part, flaws, (least, most) = row["key"], row["part"], Flaws(world, rig, seed), world.latency_ms
    if key in ("noise_mm", "dropouts", "ghosts"):
        return float(getattr(world.ranger, key))
    others = {"latency_ms": (least + most) / 2, "latency_spread_ms": most - least, "wheel_slip": flaws.wheel_slip}
    if key in others:
        return others[key]
    if key == "backlash_deg":
        return math.degrees(
            np.mean([flaws.backlash[joint] for joint in ([part] if part in flaws.backlash else rig.wheels)])
        )
    true = world.measured.joints[part]
    if "proportion" not in row["note"] or part in rig.wheels:
        return float(getattr(true, key))
    scale = fitted.measured.joints[part].stall_torque_nm / true.stall_torque_nm
    lever = next(axis.lever for _, axis in rig.axes() if axis.joint == part)
    links = Statics(rig.model, [part]).at(rig.home_pose()).inertias[part] * lever**2 if key == "inertia_kg_m2" else 0.0
    return float((getattr(true, key) + links) * scale - links)


def with_imu(rig: Description, folder: Path) -> Path:
    """A copy of the rig file, with an IMU on the root link and the last board."""
    keys = yaml.safe_load(rig.path.read_text())
    keys["urdf"] = str(find_urdf(rig.path, rig.file.urdf).resolve())
    [*keys["boards"].values()][-1]["imu"] = {"type": "mpu6050", "frame": rig.model.root}
    path = folder / f"{rig.name}_imu.yaml"
    path.write_text(yaml.safe_dump(keys, sort_keys=False))
    return path


def run(arguments: argparse.Namespace, folder: Path, seed: int) -> list[Row]:
    rig, name = load_rig(arguments.rig), folder / f"{Path(arguments.rig).stem}-{arguments.engine}-{seed}"
    world, true, fitted = true_world(rig, seed), Path(f"{name}-true.yaml"), Path(f"{name}-fitted.yaml")
    true.write_text(yaml.safe_dump(world.model_dump(mode="json", exclude_none=True)))
    gripstack = partial(subprocess.run, capture_output=True, text=True, check=False)
    command = [sys.executable, "-m", "gripstack"]
    if not name.exists():
        flags = ["--sim", f"--world={true}", f"--seed={seed}", f"--engine={arguments.engine}"]
        recorded = gripstack([*command, "exercise", arguments.rig, name, *flags, f"--listen-s={arguments.listen_s}"])
        if recorded.returncode:
            print(f"seed {seed}: {recorded.stderr.strip()}")
    if not (said := Path(f"{name}.json")).exists():
        result = gripstack([*command, "fit", arguments.rig, name, "-o", fitted, "--json"])
        if result.returncode:
            sys.exit(f"seed {seed}: {result.stderr}")
        said.write_text(result.stdout)
    found = World.model_validate(yaml.safe_load(fitted.read_text()))
    rows = [row | {"seed": seed} for row in json.loads(said.read_text())["estimates"]]
    return [row if row["value"] is None else row | {"truth": truth_of(row, rig, world, seed, found)} for row in rows]


def report(rows: list[Row]) -> None:
    by_key = defaultdict(list)
    for row in rows:
        by_key[row["key"]].append(row)
    print(
        "| number | looked for | known | of those, within 20% | median error | worst | intervals that hold the truth |"
    )
    print("|---|---|---|---|---|---|---|")
    for key, each in (*by_key.items(), ("all", rows)):
        errors = np.array([abs(row["value"] / row["truth"] - 1) for row in each if row["grade"] == "known"])
        held = [row["low"] <= row["truth"] <= row["high"] for row in each if row["value"] is not None]
        near = f"{np.sum(errors <= 0.2)} | {np.median(errors):.1%} | {errors.max():.1%}" if errors.size else " | | "
        print(f"| {key} | {len(each)} | {errors.size} | {near} | {sum(held)} of {len(held)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rig")
    parser.add_argument("--seeds", type=int, nargs=2, default=(300, 320), metavar=("FIRST", "END"))
    parser.add_argument("--engine", default="mujoco")
    parser.add_argument("--listen-s", type=float, default=180)
    parser.add_argument("--imu", action="store_true", help="add one to the base")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a folder for the bags and the worlds; those that are there are used")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(arguments.jobs) as pool:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        if arguments.imu:
            arguments.rig = str(with_imu(load_rig(arguments.rig), folder))
        rows = [row for each in pool.map(partial(run, arguments, folder), range(*arguments.seeds)) for row in each]
        (folder / f"{Path(arguments.rig).stem}-{arguments.engine}.json").write_text(json.dumps(rows))
    report(rows)


if __name__ == "__main__":
    main()
