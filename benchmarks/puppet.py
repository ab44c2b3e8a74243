"""The tables of docs/results.md. Latency needs rclpy.

python benchmarks/puppet.py [accuracy] [glitches] [latency] [faults] [loads] [collisions]
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
from measure import cpu_seconds, header, row

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

from puppet import gripping, jinzu, twins

from gripstack.core.behaviour.base import BaseBehaviour
from gripstack.core.behaviour.exchange import Command
from gripstack.core.config.description import Description, load_rig
from gripstack.puppet.board.driver import PUPPET_JOINTS
from gripstack.puppet.board.potentiometer import Potentiometer
from gripstack.puppet.board.spec import ServoFit
from gripstack.puppet.settings import MirrorSettings
from gripstack.puppet.sim.bench import PuppetBench
from gripstack.puppet.sim.task import Referee, Score, default_hardware, mirror_job, puppet_of, score, with_fits
from gripstack.ros.isolation import private_domain
from gripstack.ros.launching.processes import Process, Processes, ros_arguments
from gripstack.sim.hardware import Hardware
from gripstack.sim.tasks import run_job
from gripstack.sim.terminals import Terminals
from gripstack.sim.world import World
from gripstack.sim.world_file import load_world

FIRST_SEED = 1000  # all was tuned on seeds below 400
TESTS = Path(__file__).parents[1] / "test/puppet"
FAULTS = {
    "any stream of readings stays within the limits": ("test_any_stream.py", ""),
    "the puppet starts 1.5 rad away, on either side, or after a reconnect": ("test_mirror.py", "one_and_a_half"),
    "a reading runs 3900, 4095, 0, 300: a span of 496": ("test_servo_board.py", "496"),
}


def trial(rig: Description, seed: int, seconds: float, world: World) -> dict[str, dict[str, float]]:
    """One puppet, calibrated and then mirrored. The two-point scale gets the same readings, and the same stops."""
    with closing(default_hardware(rig, seed, "mujoco", world)) as hardware, tempfile.TemporaryDirectory() as folder:
        bench = PuppetBench(rig, seed, puppet_of(hardware).servos, world)
        fits = bench.calibrate()
        hardware.rig = with_fits(rig, fits, Path(folder))
        referee, seen = Referee(hardware, seed, seconds), []

        def tap(mirror: BaseBehaviour, *_: object) -> None:
            seen.append(list(mirror.seen.reports[PUPPET_JOINTS.topic].positions.values()))

        result = run_job(hardware, mirror_job(MirrorSettings()), referee, tap=tap)
    if result["stage"] != "mirroring":
        sys.exit(f"with seed {seed}, {result['reason']}")
    times, truth, _ = (np.array(column) for column in zip(*referee.rows, strict=True))
    angles = np.array(seen[-len(times) :])
    raw = np.column_stack(
        [two_point(angles[:, i], bench.board.pots[n], fit) for i, (n, fit) in enumerate(fits.items())]
    )
    return {
        "the readings, on a two-point scale": score(times, truth, raw)._asdict(),
        "the follower": {k: result[k] for k in Score._fields},
    }


def two_point(angles: np.ndarray, pot: Potentiometer, fit: ServoFit) -> np.ndarray:
    """Undo the calibration, which gives the readings, and put a straight line through the stops in its place."""
    lower, upper = pot.joint.lower, pot.joint.upper
    counts = np.interp(angles, np.linspace(lower, upper, len(fit.counts)), fit.counts)
    return lower + (counts - fit.counts[0]) / (fit.counts[-1] - fit.counts[0]) * (upper - lower)


def accuracy(rig: Description, seeds: int, seconds: float, world: World) -> None:
    figures = (
        "worst at rest, °",
        "median of the puppets' worst, °",
        "puppets within 1°",
        "in motion, ° RMS",
        "lag, ms",
        "jitter, ° RMS",
    )
    header("against the puppet's true angles", *figures)
    trials = [trial(rig, FIRST_SEED + seed, seconds, world) for seed in range(seeds)]
    for name in trials[0]:
        rest, motion, lag, jitter = (np.array([each[name][key] for each in trials]) for key in Score._fields)
        rms = [math.sqrt(np.mean(errors**2)) for errors in (motion, jitter)]
        at_rest = f"{rest.max():.2f}", f"{np.median(rest):.2f}", f"{sum(rest < 1)} of {seeds}"
        row(name, *at_rest, f"{rms[0]:.2f}", f"{lag.mean():.0f}", f"{rms[1]:.3f}")


def glitches(rig: Description, seeds: int, seconds: float, world: World) -> None:
    header("wipers", "glitches", "runs that a glitch ended", "the follower's furthest from its twin, °", "99.9%, °")
    for name, bridged in (("bridged", True), ("as they come", False)):
        trials = [twins.compare(rig, FIRST_SEED + seed, seconds, world, bridged) for seed in range(seeds)]
        apart = np.degrees(np.concatenate([each.apart for each in trials]))
        count, ended = sum(each.glitches for each in trials), sum(bool(each.ending) for each in trials)
        row(name, count, f"{ended} of {seeds}", f"{apart.max():.1f}", f"{np.percentile(apart, 99.9):.1f}")


def live_times(hardware: Hardware, seconds: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """In real time: when each sample reached the port, when the bridge published it, and when its command came."""
    import rclpy
    from sensor_msgs.msg import JointState
    from std_srvs.srv import Trigger
    from trajectory_msgs.msg import JointTrajectory

    from gripstack.core.behaviour.topics import seconds as stamp_seconds
    from gripstack.puppet.ros.arm_link import recent
    from gripstack.ros.plain import plain_node

    with (
        private_domain(),
        tempfile.TemporaryDirectory() as folder,
        Terminals(hardware, Path(folder, "ports")) as terminals,
        Processes() as processes,
        plain_node("benchmark_recorder") as node,
    ):
        os.environ["XDG_CONFIG_HOME"] = folder  # no real puppet's calibration
        processes.start("bridge", {"rig": "puppet", "ports": f"{folder}/ports/*", "home_on_start": True}, quiet=True)
        mirror = [sys.executable, str(Path(__file__).with_name("tagged_mirror.py")), *ros_arguments({"rig": "puppet"})]
        processes.run(Process("puppet_mirror", [*mirror, "--log-level", "error"]))
        client, executor = (
            node.create_client(Trigger, "puppet/engage"),
            rclpy.executors.SingleThreadedExecutor(context=node.context),
        )
        executor.add_node(node)
        hand, puppet_of(hardware).hand, answer = puppet_of(hardware).hand_motion(FIRST_SEED, 1.2), None, None
        while not (answer and answer.done() and answer.result().success):
            if hardware.time > 120:
                sys.exit(f"the mirror did not engage: {answer and answer.result()}")
            if hardware.milliseconds % 500 == 0 and client.service_is_ready():
                answer = client.call_async(Trigger.Request())
            terminals.step()
            executor.spin_once(timeout_sec=0)
        samples, commands = (
            node.create_subscription(kind, topic, lambda _: None, recent(round(200 * seconds)))
            for kind, topic in ((JointState, PUPPET_JOINTS.topic), (JointTrajectory, "joint_trajectory"))
        )
        began = hardware.time + 4  # the approach
        puppet_of(hardware).hand = lambda now: hand.at(max(now - began, 0))
        start, used = hardware.time, {name: cpu_seconds(child.pid) for name, child in processes.children.items()}
        written, step = [], hardware.step
        hardware.step = lambda *ms: (step(*ms), written.append(time.time()))  # the ports are written straight after
        while hardware.time < began + seconds:
            terminals.step()
        for name, child in processes.children.items():
            each = (cpu_seconds(child.pid) - used[name]) / (hardware.time - start) * hardware.rig.period
            row(f"all of `{name}`'s CPU time in a period", "", f"{each * 1e3:.1f} (mean)", "", "")
        stamps, published, answered, commanded = [], [], [], []
        with samples.handle, commands.handle:
            while taken := samples.handle.take_message(JointState, False):
                stamps.append(stamp_seconds(taken[0].header.stamp))
                published.append(taken[1]["source_timestamp"] / 1e9)
            while taken := commands.handle.take_message(JointTrajectory, False):
                answered.append(float(taken[0].header.frame_id.split()[-1]))
                commanded.append(taken[1]["received_timestamp"] / 1e9)
    count = round(seconds / hardware.rig.period)
    stamps, published = np.array(stamps[-count:-10]), np.array(published[-count:-10])
    if not answered or answered[-1] < stamps[-1]:
        sys.exit("the run ended early, so this computer is too busy to keep real time")
    # A stamp is the middle of the period that was averaged, so it tells which step wrote the sample.
    left = np.array(written)[np.searchsorted(written, np.minimum(stamps + 0.8 * hardware.rig.period, published)) - 1]
    return left, published, np.array(commanded)[np.searchsorted(answered, stamps)]


def latency(rig: Description, seconds: float, world: World) -> None:
    world = world.model_copy(update={"latency_ms": (0, 0)})  # only this computer's delays are measured
    header("at 100 Hz, ms", "samples", "median", "99th percentile", "worst")
    with closing(default_hardware(rig, FIRST_SEED, "mujoco", world)) as hardware:
        job, costs = mirror_job(MirrorSettings()), []
        mirror = job.make(rig)
        step = mirror.step

        def timed(seen: object) -> Command:
            began = time.thread_time()
            command = step(seen)
            costs.append(time.thread_time() - began)
            return command

        mirror.step = timed
        run_job(hardware, type(job)(**{**vars(job), "make": lambda _: mirror}), Referee(hardware, FIRST_SEED, seconds))
    spread("the mirror's CPU time for a sample", np.array(costs))

    with closing(default_hardware(rig, FIRST_SEED, "mujoco", world)) as hardware:
        hardware.boards["servo_board"].wires.clock_rate = 1  # or its samples would slide through the simulator's steps
        left, published, answers = live_times(hardware, seconds)
    spread("`puppet/joint_states` to `joint_trajectory`", answers - published)
    spread("the board's port to `joint_trajectory`", answers - left)
    print(f"\nLoad average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


def spread(name: str, seconds: np.ndarray) -> None:
    row(name, len(seconds), *(f"{figure:.1f}" for figure in np.percentile(seconds * 1e3, [50, 99, 100])))


def faults() -> None:
    header("test", "result")
    for name, (file, words) in FAULTS.items():
        command = [sys.executable, "-m", "pytest", "-q", "-m", "", "-k", words, str(TESTS / file)]
        summary = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()[-1]
        row(name, summary.partition(" in ")[0])


def loads(count: int, world: World) -> None:
    """Any drop, stall, excess squeeze or false claim raises."""
    sequences = [gripping.try_sequence(FIRST_SEED + number, world=world) for number in range(count)]
    happened, strikes, squeezes = zip(*sequences, strict=True)
    header("sequences", "events", "hardest squeeze, N·m", "hardest strike, N·m")
    row(count, sum(happened, Counter()).total(), f"{max(squeezes):.2f}", f"{max(strikes):.2f}")
    print()
    header("max_closing_speed_rad_s", "strike, N·m")
    for speed in (3.0, 1.0, 0.3):
        table = gripping.Table(FIRST_SEED, world=world, max_closing_speed_rad_s=speed)
        table.engage()
        table.move(0.3, gripper=gripping.SHUT)
        table.wait(2.0)
        row(speed, f"{table.strike:.2f}")


def collisions(count: int, world: World) -> None:
    """Any contact, or any refusal by the bridge, raises."""
    rig = load_rig("jinzu")
    tally = sum((jinzu.try_reaches(rig, FIRST_SEED + seed, 6, world) for seed in range(count // 6)), Counter())
    header("reaches", "held back")
    row(tally["reaches"], tally["held_back"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables", nargs="*", default=["accuracy", "glitches", "latency", "faults", "loads", "collisions"]
    )
    parser.add_argument("--seeds", type=int, default=10, help="puppets in each row")
    parser.add_argument("--duration-s", type=float, default=20, help="of the hand's motion")
    parser.add_argument("--count", type=int, default=300, help="of sequences with a load, and of reaches")
    parser.add_argument("--world", type=load_world, default="real", help="real, ideal or a world file")
    flags, rig = parser.parse_args(), load_rig("puppet")
    tables = {
        "accuracy": lambda: accuracy(rig, flags.seeds, flags.duration_s, flags.world),
        "latency": lambda: latency(rig, flags.duration_s, flags.world),
        "glitches": lambda: glitches(rig, flags.seeds, flags.duration_s, flags.world),
        "faults": faults,
        "loads": lambda: loads(flags.count, flags.world),
        "collisions": lambda: collisions(flags.count, flags.world),
    }
    for name in flags.tables:
        tables[name]()


if __name__ == "__main__":
    main()
