"""The figures of docs/results.md: `python benchmarks/vacuum.py [PART...]`. Seeds below 1000 were used for tuning."""

import argparse
import sys
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from measure import header, row

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from gripstack.core.config.description import Description, load_rig
from gripstack.sim.hardware import Hardware
from gripstack.sim.lockstep import Lockstep
from gripstack.sim.scene import Scene
from gripstack.sim.world import World
from gripstack.sim.world_file import load_world
from gripstack.trials.intervals import wilson_interval
from gripstack.vacuum.board.driver import SETPOINT
from gripstack.vacuum.board.pneumatics import Pneumatics
from gripstack.vacuum.mechanics import PinHand
from gripstack.vacuum.settings import VacuumSettings
from gripstack.vacuum.sim.pins import Block
from gripstack.vacuum.sim.referee import CarryResult, run_trial
from gripstack.vacuum.sim.task import FAULTS, PULLED_OUT, Trial, beside, parts_of
from support.vacuum_rigs import AMBIENT, VacuumRig, with_sensors

MASSES = ((1, 10), (10, 40), (40, 70), (70, 111))  # g


@cache
def rig_with(name: str, sensor: str = "") -> Description:
    return with_sensors(load_rig(name), cell=sensor == "load cell", switch=sensor == "switch")


def random_trial(seed: int) -> Trial:
    """A block 10 mm high, uniform in width, length, offset, both directions, and mass up to the hand's payload."""
    low, high = (5, 5, 1, 0, 0, 0), (50, 50, 110, 5, 360, 90)
    width, length, mass, offset, bearing, yaw = np.random.default_rng(seed).uniform(low, high)
    block = Block(width_mm=width, length_mm=length, mass_g=mass, offset_mm=offset, bearing_deg=bearing, yaw_deg=yaw)
    return Trial(block, VacuumSettings(payload_kg=mass / 1e3, carry_x_m=0.04), seed)


def changed(trial: Trial, **keys: float) -> Trial:
    return replace(trial, block=trial.block.model_copy(update=keys))


def small(trial: Trial) -> Trial:
    """Its sides are brought from 5 to 50 mm into 5 to 15 mm, which a uniform draw seldom gives."""
    sides = {key: 5 + (getattr(trial.block, key) - 5) / 4.5 for key in ("width_mm", "length_mm")}
    return changed(trial, **sides)


def share(results: list[CarryResult], key: str) -> str:
    return f"{sum(bool(result[key]) for result in results)} of {len(results)}"


def carry_rows(groups: dict[str, tuple[Description, list[Trial]]], world: World) -> None:
    by_mass = [f"claimed, {low}–{high - (high > 100)} g" for low, high in MASSES]
    columns = ("carried", "95% interval", "the others", *by_mass, "false claims", "touched", "weight's error, g")
    header("blocks", *columns, "a pick, s")
    for name, (rig, trials) in groups.items():
        if not trials:  # its share of a small --trials
            continue
        results = [run_trial(rig, trial, world) for trial in trials]
        failed = [result for result in results if not result["success"]]
        causes = Counter(each["failure"] or ("fell" if each["lifted"] else "not lifted") for each in failed)
        low, high = wilson_interval(len(results) - len(failed), len(results))
        lifted = [(trial.block.mass_g, each) for trial, each in zip(trials, results, strict=True) if each["lifted"]]
        claims = [share([each for mass, each in lifted if a <= mass < b], "claimed") for a, b in MASSES]
        errors = [each["weight_g"] - mass for mass, each in lifted if each["weight_g"] is not None]
        row(
            name,
            share(results, "success"),
            f"{low:.0%}–{high:.0%}",
            ", ".join(f"{number} {cause}" for cause, number in causes.items()),
            *claims,
            sum(result["false_claim"] for result in results),
            share(results, "touched"),
            f"{np.mean(errors):.0f} ± {np.std(errors):.0f}, of {len(errors)}" if errors else "",
            f"{np.median([each['pick_s'] for each in results if each['pick_s']]):.1f}",
        )


def carries(first: int, count: int, world: World) -> None:
    trials = [random_trial(seed) for seed in range(first, first + 2 * count)]
    plain, sensed, few = trials[:count], trials[count : count + count // 2], trials[count + count // 2 :]
    groups = {
        "5–50 mm": (rig_with("vacuum"), plain),
        "5–50 mm, load cell": (rig_with("vacuum", "load cell"), sensed),
        "5–15 mm, switch": (rig_with("vacuum", "switch"), [small(trial) for trial in few[: count // 3]]),
    }
    carry_rows(groups, world)


def arm(first: int, count: int, world: World) -> None:
    trials = [random_trial(seed) for seed in range(first, first + count // 3)]
    by_model = [replace(changed(trial, offset_mm=0), by_model=True) for trial in trials]
    groups = {
        "arm": (rig_with("vacuum_arm"), trials),
        "arm, load cell, aimed by its model alone": (rig_with("vacuum_arm", "load cell"), by_model),
    }
    carry_rows(groups, world)


def misses(first: int, count: int, world: World) -> None:
    """Each trial has a seed of its own. They take the rigs in turn."""
    rigs = [("vacuum", ""), ("vacuum_arm", ""), ("vacuum", ""), ("vacuum", "load cell"), ("vacuum", "switch")]
    kinds = {
        "no block": lambda trial: replace(trial, block=None),
        "a block beside the hand": lambda trial: replace(trial, block=beside(trial.block, PinHand())),
        "5–15 mm, 9 to 19 mm off centre": lambda trial: changed(small(trial), offset_mm=9 + 2 * trial.block.offset_mm),
        "a block of 500 g": lambda trial: changed(trial, mass_g=500),
    }
    header("under the hand", "lifted", "claimed", "false claims", "touched", "`object` at `holding`")
    size = count // 4
    for number, (name, change) in enumerate(kinds.items()):
        seeds = range(first + number * size, first + (number + 1) * size)
        results = [run_trial(rig_with(*rigs[seed % len(rigs)]), change(random_trial(seed)), world) for seed in seeds]
        shown = Counter(result["object"] or f"failed: {result['failure']}" for result in results)
        shares = (share(results, key) for key in ("lifted", "claimed", "false_claim", "touched"))
        row(name, *shares, ", ".join(f"{number} {word}" for word, number in shown.items()))


def faults(first: int, count: int, world: World) -> None:
    """A 10 mm cube of 90 g, which is near the payload. A broken sensor is tried with no block."""
    settings, block = VacuumSettings(carry_x_m=0.15), Block(mass_g=90)
    cases = [(fault, "carry", "load cell", block) for fault in (*FAULTS, PULLED_OUT)]
    cases += [(PULLED_OUT, "holding", sensor, block) for sensor in ("", "switch")]
    cases += [(f"cell-{how}", "lift", "load cell", None) for how in ("unplugged", "shorted", "floating")]
    cases += [(f"switch-{how}", "lift", "switch", None) for how in ("unplugged", "shorted", "stuck")]
    header("fault", "in the stage", "sensor", "failure", "claimed before", "the block fell", "false claim")
    for fault, stage, sensor, placed in cases:
        result = run_trial(rig_with("vacuum", sensor), Trial(placed, settings, first, fault, stage), world)
        answers = ("yes" if result[key] else "no" for key in ("claimed", "dropped", "false_claim"))
        row(fault, stage, sensor or "none", result["failure"] or "none", *answers)


def presses(first: int, count: int, world: World) -> None:
    """The most that the table truly bears. The tall block is under so few pins that they come to their stops."""
    blocks = Block(mass_g=1), Block(width_mm=10, height_mm=25, mass_g=1, offset_mm=11)
    rigs = (VacuumRig(load_rig("vacuum"), Trial(block, seed=first), world=world) for block in blocks)
    header("peak of a press on a 10 mm cube, N", "on a block that stops the pins")
    row(*(f"{rig.peak_of_a_press():.1f}" for rig in rigs))


def air(first: int, count: int, world: World) -> None:
    rig, open_valve = load_rig("vacuum").only(["vacuum_board"]), Pneumatics()
    open_valve.step(10, True, False)
    header("leak at -50 kPa, L/min", "air in 10 s, L", "of an open valve's", "vacuum, kPa")
    for leak in (0.05, 0.5, 2, 5):
        loop = Lockstep(Hardware(rig, Scene(), first, world=world))
        hand = parts_of(loop.hardware).air
        hand.leak_l_min = leak
        loop.bring_up()
        loop.rig.send(SETPOINT, AMBIENT - 41e3, loop.hardware.time)
        suctions = [(loop.step(), hand.suction)[1] / 1e3 for _ in range(1000)][100:]  # the first pumping counts too
        used = hand.air_used / open_valve.air_used
        row(leak, f"{hand.air_used * 1e3:.1f}", f"{used:.0%}", f"-{min(suctions):.1f} to -{max(suctions):.1f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (carries, arm, misses, faults, presses, air)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(parts)}; by default, all")
    parser.add_argument("--seed", type=int, default=1000, help="the first seed")
    parser.add_argument("--trials", type=int, default=60, help="in the first row; the others have a share of that")
    parser.add_argument("--world", type=load_world, default="real", help="real, ideal or a world file")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.seed, arguments.trials, arguments.world)
