"""Picks through ROS for an hour, while cables fail at random. docs/results.md has the method.

It exits with 1 if memory grows, a motor runs past its watchdog, a claim is false, or a process is left.
"""

import argparse
import os
import random
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from cables import Cable
from live import LiveRobot
from measure import header, memory_mb, row
from pick_objects import ASIDE, random_cylinders

from gripstack.core.behaviour.exchange import ENDINGS
from gripstack.core.config.description import load_rig
from gripstack.core.link.messages import WATCHDOG_MS
from gripstack.hand.settings import HandSettings
from gripstack.hand.sim.pick import Referee, Trial, set_up
from gripstack.sim.hardware import Hardware
from gripstack.sim.world import World
from gripstack.sim.world_file import load_world

FAULTS = ("noise", "noise", "deaf", "all deaf", "mute", "unplugged")
FAULT_EVERY, FAULT_TIME = 30.0, (0.05, 1.5)  # s on average, and how long one lasts
AIMED, FAST = 2 / 3, 0.3  # this share of the faults waits for a drive that turns at so many rad/s, and hits its board
AT_REST = 0.05  # of a drive's top speed
BRAKING = 0.1  # s that a drive may take after its watchdog, besides the ramp of a wheel
GROWTH = 2.0  # MB that a node may gain between the second quarter of the run and the last
RIG = load_rig("jinzu")


class Soak:
    """The nodes run throughout. Each pick has a new object, before a robot that has just been switched on."""

    def __init__(self, seed: int, world: World) -> None:
        self.chance, self.seed, self._world = random.Random(seed), seed, world
        self.counts: Counter[str] = Counter()
        self.memory: list[list[float]] = []  # each second: of each process
        self.ran_on: dict[str, float] = {}  # by joint: the longest that it was driven on without hearing the host
        self._targets = iter(random_cylinders(10_000, seed, ASIDE))
        self._fault_at, self._aimed = FAULT_EVERY, True
        self._unplugged: dict[str, float] = {}  # by board: when it is plugged in again
        self._caught: set[tuple[str, float]] = set()

    def new_hardware(self, milliseconds: int = 0) -> Hardware:
        self.seed += 1
        hardware = set_up(RIG, Trial(next(self._targets), HandSettings(), self.seed, world=self._world))
        hardware.milliseconds = milliseconds
        hardware.boards = {name: Cable(board, hardware, self.chance) for name, board in hardware.boards.items()}
        self._drives = [(name, axis, hardware.engine.data.joint(axis.joint).qvel) for name, axis in RIG.axes()]
        return hardware

    def run(self, robot: LiveRobot, seconds: float) -> None:
        self.robot, robot.on_step = robot, self._on_step
        self.pids = {name: child.pid for name, child in robot.processes.children.items()} | {"simulator": os.getpid()}
        while robot.time < seconds:
            self._pick()
            self._release()
            self._power_cycle()

    def _pick(self) -> None:
        robot = self.robot
        while refusal := self._start("hand/pick"):
            assert "release it first" not in refusal
        referee = Referee(robot.terminals.hardware)
        robot.until(lambda: referee.watch(robot.status))
        result = referee.result(robot.status)
        stopped = "the rig" in result["reason"] or "nothing is coming" in result["reason"]
        self.counts["picks " + ("lifted" if result["success"] else "ended by a fault" if stopped else "failed")] += 1
        self.counts["false claims"] += result["false_claim"]
        print(f"{robot.time:7.1f} s  {result['reason']}", file=sys.stderr)

    def _release(self) -> None:
        """After a fault too: the same nodes must take up their work again."""
        robot = self.robot
        for _ in range(20):
            refusal = self._start("hand/release")
            if "holds nothing" in refusal:
                return
            robot.until(lambda: robot.status.stage in ENDINGS)
            self.counts["releases"] += not refusal and robot.status.stage == "done"
        raise AssertionError(f"the hand does not let go: {refusal or robot.status.reason}")

    def _start(self, service: str) -> str:
        robot = self.robot
        robot.wait(0.3)
        while robot.state != "ready":
            self.counts["resumes"] += robot.state == "stopped" and robot.call("resume").success
            robot.wait(0.3)
        refusal = robot.start(service)
        if "home the rig" in refusal:
            robot.home()
        return refusal

    def _power_cycle(self) -> None:
        terminals = self.robot.terminals
        terminals.hardware.close()
        for name in self._unplugged.keys() ^ terminals.hardware.boards.keys():
            terminals.unplug(name)
        self._unplugged = dict.fromkeys(terminals.hardware.boards, self.robot.time + 0.5)
        terminals.hardware = self.new_hardware(terminals.hardware.milliseconds)
        self.robot.until(lambda: self.robot.state == "stopped")

    def _on_step(self) -> None:
        terminals, now = self.robot.terminals, self.robot.time
        if now >= self._fault_at and (names := self._victims()):
            self._break(self.chance.choice(names), now + self.chance.uniform(*FAULT_TIME))
            self._fault_at, self._aimed = now + self.chance.expovariate(1 / FAULT_EVERY), self.chance.random() < AIMED
        for name in [name for name, back in self._unplugged.items() if now >= back]:
            del self._unplugged[name]
            terminals.plug(name, f"{name}_{terminals.hardware.milliseconds}")
        for name, axis, speed in self._drives:
            cable = terminals.hardware.boards[name]
            if (silence := now - cable.heard_at) > WATCHDOG_MS / 2e3:
                driven = any(motor.duty * speed[0] > 0 for motor in cable.wires.motors)
                if driven and abs(speed[0]) > AT_REST * RIG.model.joints[axis.joint].max_speed:
                    self.ran_on[axis.joint] = max(silence, self.ran_on.get(axis.joint, 0))
                    self._caught.add((axis.joint, cable.heard_at))
        self.counts["drives that were moving 0.1 s into a silence"] = len(self._caught)
        if terminals.hardware.milliseconds % 1000 == 0:
            self.memory.append([memory_mb(pid, "Anonymous") for pid in self.pids.values()])

    def _victims(self) -> list[str]:
        return [name for name, _, speed in self._drives if abs(speed[0]) > FAST] if self._aimed else [*RIG.file.boards]

    def _break(self, name: str, end: float) -> None:
        terminals = self.robot.terminals
        cables, fault = terminals.hardware.boards, self.chance.choice(FAULTS)
        self.counts[f"faults: {fault}"] += 1
        print(f"{self.robot.time:7.1f} s  fault of {name}: {fault}, until {end:.1f} s", file=sys.stderr)
        if fault != "unplugged":
            for cable in cables.values() if fault == "all deaf" else [cables[name]]:
                cable.until[fault.removeprefix("all ")] = end
        elif name not in self._unplugged:
            terminals.unplug(name)
            self._unplugged[name] = end


def allowed(joint: str, world: World) -> float:
    """The seconds after the host's last frame by which a drive must be at rest."""
    axis = next(axis for _, axis in RIG.axes() if axis.joint == joint)
    limits = RIG.model.joints[joint]
    ramp = limits.max_speed / RIG.motor(axis).max_acceleration_rad_s2 if limits.continuous else 0.0
    return WATCHDOG_MS / 1e3 + world.latency_ms[1] / 1e3 + ramp + BRAKING


def sessions() -> set[int]:
    """Of all processes. Each node leads its own, and whatever it starts is in it."""
    found = set()
    for process in Path("/proc").glob("[0-9]*"):
        try:
            found.add(os.getsid(int(process.name)))
        except ProcessLookupError:
            continue
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60, help="of simulated time")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--world", type=load_world, default="ideal", help="real, ideal or a world file")
    flags = parser.parse_args()
    soak = Soak(flags.seed, flags.world)
    with LiveRobot(soak.new_hardware()) as robot:
        soak.run(robot, flags.minutes * 60)
    left = [name for name, pid in soak.pids.items() if name != "simulator" and pid in sessions()]

    header(f"{robot.time / 60:.1f} simulated minutes", "count")
    for name, count in sorted(soak.counts.items()):
        row(name, count)
    row("processes left", len(left))
    header("joint", "driven on after the host's last frame, ms", "allowed, ms")
    for joint, seconds in sorted(soak.ran_on.items()):
        row(joint, round(seconds * 1e3), round(allowed(joint, flags.world) * 1e3))
    header("anonymous memory, MB", *(f"quarter {n}" for n in range(1, 5)))
    quarters = np.array([np.median(part, axis=0) for part in np.array_split(soak.memory, 4)])
    memory = dict(zip(soak.pids, quarters.T, strict=True))
    for name, values in memory.items():
        row(name, *(f"{value:.1f}" for value in values))

    problems = [f"{name} was left" for name in left]
    problems += [
        f"{joint} ran past its watchdog" for joint, ran in soak.ran_on.items() if ran > allowed(joint, flags.world)
    ]
    problems += [f"{name} grew" for name in robot.processes.children if memory[name][3] - memory[name][1] > GROWTH]
    problems += ["a claim was false"] * bool(soak.counts["false claims"])
    problems += ["nothing was lifted"] * (not soak.counts["picks lifted"])
    problems += ["no fault caught a drive in motion"] * (not soak.ran_on)
    sys.exit("; ".join(problems) or None)


if __name__ == "__main__":
    main()
