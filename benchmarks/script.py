"""What a connected Robot costs between its verbs, and how promptly a jog and a drive begin and end, through ROS.

Run: python benchmarks/script.py [cost] [holds]. docs/results.md has the method and the results.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from measure import header, row

import gripstack
from gripstack.ros.isolation import private_domain
from gripstack.ros.on_demand import DISUSE

ROVER = Path(__file__).parents[1] / "examples/rover/rover.yaml"
SECONDS, HOLDS, HOLD_TIME = 8.0, 8, 0.6
POLL_RATE, POLLS_PER_VIEW = 16, 4  # Hz of `state`; the rest is asked for at every fourth
AT_REST = 0.05  # of the speed at the release

Hold = Callable[[float, Callable[[gripstack.Observation], bool]], bool]  # takes the direction, and `until`


@contextmanager
def running(rig: str | Path) -> Iterator[gripstack.Robot]:
    """A robot that is connected to a simulation of its own."""
    command = [sys.executable, "-m", "gripstack", "up", str(rig), "--sim"]
    up = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        with gripstack.connect(rig, timeout=120) as robot:
            yield robot
    finally:
        up.terminate()
        up.wait()


def poll(robot: gripstack.Robot, seconds: float) -> None:
    """Ask for all that a console shows, as often as it does."""
    for tick in range(round(seconds * POLL_RATE)):
        _ = robot.state
        if tick % POLLS_PER_VIEW == 0:
            _ = robot.shapes(), robot.outputs(), robot.health(), robot.statuses("hand")
        time.sleep(1 / POLL_RATE)


def cost() -> None:
    """This process's CPU on JINZU. The simulation's pace sets how many messages come."""
    header("the Robot", "% of a core", "simulated s for each real s")
    with running("jinzu") as robot:

        def measure(name: str, work: Callable[[float], None], warm_up: float) -> None:
            simulated, first = robot.state.time, time.monotonic()
            work(warm_up)
            cpu, began = time.process_time(), time.monotonic()
            work(SECONDS)
            share = (time.process_time() - cpu) / (time.monotonic() - began)
            row(name, f"{100 * share:.1f}", f"{(robot.state.time - simulated) / (time.monotonic() - first):.2f}")

        measure("unused", time.sleep, DISUSE + 1)
        measure("polled, at rest", partial(poll, robot), 1)
        robot.start("hand/pick")
        measure("polled, during a pick", partial(poll, robot), 6)
        robot.cancel("hand")


def holds() -> None:
    """From the call to the first command, and from `until` to the command to rest and to rest itself."""
    header("held, ms", "call to command", "`until` to command", "`until` to standstill", "`until` to settled")
    with running("jinzu") as robot:
        for joint, speed in (("j1", 0.35), ("j7", 0.8)):
            jog = partial(_jog, robot, joint, speed)
            _measure_holds(robot, f"JINZU's {joint} at {speed} rad/s", jog, joint)
        _measure_holds(robot, "JINZU's base at 0.15 m/s", partial(_drive, robot, 0.15), "left_wheel")
    with running(ROVER) as robot:
        _measure_holds(robot, "the rover at 0.2 m/s", partial(_drive, robot, 0.2), "left_wheel")


def _jog(robot: gripstack.Robot, joint: str, speed: float, direction: float, until: Callable) -> bool:
    return robot.jog(joint, direction * speed, until)


def _drive(robot: gripstack.Robot, speed: float, direction: float, until: Callable) -> bool:
    return robot.drive(-direction * speed, until=until)


def _measure_holds(robot: gripstack.Robot, name: str, hold: Hold, joint: str) -> None:
    from gripstack.core.behaviour import topics
    from gripstack.core.behaviour.statuses import MOTION_STATUS
    from gripstack.ros.rig_client import RigClient
    from gripstack.ros.session_reach import script_session

    commands: list[tuple[float, bool]] = []  # when each was heard, and whether it was to move
    with script_session("", False) as session:
        onlooker = RigClient(session, 10)
        onlooker.listen(MOTION_STATUS, lambda motion: _note(commands, motion.state == "moving", motion.cause == "halt"))
        onlooker.listen(topics.cmd_vel(False), lambda twist: _note(commands, any(twist), not any(twist)))
        time.sleep(1.5)
        times = np.array([_hold_once(robot, hold, (-1) ** count, joint, commands) for count in range(HOLDS)])
    row(name, *(f"{1e3 * np.median(each):.0f} ({1e3 * each.max():.0f})" for each in times.T))


def _note(commands: list[tuple[float, bool]], moves: bool, halts: bool) -> None:
    if moves or halts:
        commands.append((time.monotonic(), moves))


def _hold_once(
    robot: gripstack.Robot, hold: Hold, direction: float, joint: str, commands: list[tuple[float, bool]]
) -> tuple[float, float, float, float]:
    for _ in range(POLL_RATE):  # long enough for the robot to doze
        _ = robot.state
        time.sleep(1 / POLL_RATE)
    commands.clear()
    called_at, last = time.monotonic(), robot.state
    speeds: list[tuple[float, float]] = []  # with their times

    def is_released(state: gripstack.Observation) -> bool:
        nonlocal last
        last = state
        return time.monotonic() > called_at + HOLD_TIME

    def watched(behaviour_step: Callable, state: gripstack.Observation) -> object:
        speeds.append((state.time, state.velocities[joint]))
        return behaviour_step(state)

    robot.behaviour.step = partial(watched, robot.behaviour.step)  # a verb shows nobody the states after its `until`
    hold(direction, is_released)
    del robot.behaviour.step
    began = next(at for at, moves in commands if moves)
    halted = next(at for at, moves in commands if not moves)
    shares = [(at - last.time, speed / last.velocities[joint]) for at, speed in speeds if at >= last.time]
    stood = next(after for after, share in shares if share < AT_REST)
    settled = max(after for after, share in shares if abs(share) >= AT_REST) + robot.rig.period
    return began - called_at, halted - called_at - HOLD_TIME, stood, settled


if __name__ == "__main__":
    with private_domain():
        for part in sys.argv[1:] or ("cost", "holds"):
            {"cost": cost, "holds": holds}[part]()
