"""What the console costs, how soon a held jog ends, and whether its memory stays flat. It needs Chromium.

python benchmarks/console.py cpu     # on JINZU, beside a bare rclpy node that subscribes to the same sensors
python benchmarks/console.py jog     # on the rover and on the vacuum hand's stage
python benchmarks/console.py memory --minutes 60
"""

import argparse
import itertools
import os
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, redirect_stdout, suppress
from io import StringIO
from pathlib import Path
from typing import NamedTuple

sys.path.append(str(Path(__file__).parents[1] / "test"))

from measure import cpu_seconds, header, memory_mb, row

from gripstack.core.behaviour.topics import seconds
from gripstack.ros.isolation import private_domain
from support.browser import Tunnel, User, address_of, chromium
from support.programs import Programs, wait_for

ROVER = Path(__file__).parents[1] / "examples/rover/rover.yaml"
HANG = "a console that hangs"
PEER = """
import rclpy
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState, Range
rclpy.init()
node = rclpy.create_node("peer")
for kind, topic in (JointState, "joint_states"), (Odometry, "odom"), (JointState, "hand/touch"), (Range, "hand/range"):
    node.create_subscription(kind, topic, lambda _: None, 1)
rclpy.spin(node)
"""


class Reading(NamedTuple):
    heard_at: float
    stamp: float
    speed: float


@contextmanager
def running(rig: object, *flags: str) -> Iterator[tuple[Programs, int, str]]:
    """A simulated rig and its console. Gives the programs, the console's process id, and its address."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    with private_domain(), tempfile.TemporaryDirectory() as folder:
        programs = Programs(Path(folder))
        try:
            programs("up", rig, "--sim", *flags)
            console = programs("console", rig, "--port", 0)
            yield programs, console.process.pid, address_of(console)
        finally:
            with redirect_stdout(StringIO()):  # it prints each log
                programs.end()


def cpu(duration: float) -> None:
    with running("jinzu", "--object", "bottle-a") as (programs, console, address), chromium() as browser:
        peer = programs.start(sys.executable, "-c", PEER).process.pid

        def measure(name: str, during: Callable[[], object]) -> None:
            began, before = time.monotonic(), [cpu_seconds(console), cpu_seconds(peer)]
            during()
            took = time.monotonic() - began
            own, other = ((cpu_seconds(pid) - was) / took for pid, was in zip((console, peer), before, strict=True))
            row(name, f"{own:.1%}", f"{other:.1%}", f"{own / other:.2f}", f"{memory_mb(console, 'Rss'):.0f}")

        user = User(browser, address)
        user.reads("Ready")
        header("the page", "console, of a core", "peer", "ratio", "MB")
        measure("open, the robot at rest", lambda: user.page.wait_for_timeout(1000 * duration))
        user.press("Jog")
        user.hold("j7 up", lambda: user.position("j7") > 0.5)
        measure("open, a jog held", lambda: user.page.wait_for_timeout(1500))
        user.hold("j7 down", lambda: user.position("j7") < 3)
        user.let_go()
        user.press("Tasks")
        user.start("Pick")
        measure("open, during a pick", lambda: user.sees("Holding", ".run-head"))
        user.page.close()
        time.sleep(20)
        measure("none", lambda: time.sleep(duration))


def jog(times: int) -> None:
    header("what moves", "ended by", "told to stop, median ms", "worst", "at rest, median ms", "worst", "lapses")
    _endings(ROVER, "left_wheel", ("Forward", "Back"), times)
    _endings("vacuum", "stage_x", ("stage_x up", "stage_x down"), times)


def _endings(rig: object, joint: str, controls: tuple[str, str], times: int) -> None:
    """Times are from just before the event, to the arrival of a message at another node.

    The simulator waits 10 s for a console that hangs in a jog, so that time is the simulator's.
    """
    from geometry_msgs.msg import Twist
    from sensor_msgs.msg import JointState
    from trajectory_msgs.msg import JointTrajectory

    from support.probe import Probe

    def read(message: JointState) -> Reading:
        speed = dict(zip(message.name, message.velocity, strict=True)).get(joint, 0.0)
        return Reading(time.monotonic(), seconds(message.header.stamp), abs(speed))

    with running(rig) as (_, console, address), chromium() as browser, closing(Probe()) as probe:
        speeds = probe.listen(JointState, "joint_states", read=read)
        if rig == ROVER:
            stops = probe.listen(Twist, "cmd_vel", read=lambda twist: not twist.linear.x and time.monotonic())
        else:
            stops = probe.listen(JointTrajectory, "joint_trajectory", read=lambda m: not m.points and time.monotonic())
        tunnel = Tunnel(address)
        ways: dict[str, Callable[[User], object]] = {
            "letting go": User.let_go,
            "losing the focus": lambda user: user.page.evaluate("window.dispatchEvent(new Event('blur'))"),
            "closing the tab": lambda user: user.page.close(),
            "a connection that falls silent": lambda _: tunnel.flowing.clear(),
            HANG: lambda _: os.kill(console, signal.SIGSTOP),
        }
        user = None
        for name, end in ways.items():
            told, rested = [], []
            for number in itertools.count():
                if len(rested) == times:
                    break
                if user is None or user.page.is_closed():
                    user = User(browser, tunnel.address)
                    user.reads("Ready")
                    user.press("Jog")
                pressed = time.monotonic()
                user.hold(controls[number % 2], lambda: speeds[-1].speed > 0.005)
                user.page.wait_for_timeout(400 + 7 * number)
                slow = 0.1 * statistics.median(each.speed for each in speeds[-10:])
                began, heard = time.monotonic(), len(speeds)
                end(user)
                time.sleep(1.2)
                rest = wait_for(lambda: next((each for each in speeds[heard:] if each.speed <= slow), None))  # noqa: B023
                if not any(pressed < at < began for at in stops):  # or the hold had lapsed by itself
                    rested.append(rest.stamp - speeds[heard - 1].stamp if name == HANG else rest.heard_at - began)
                    told += [at - began for at in stops if at > began][:1]
                tunnel.flowing.set()
                os.kill(console, signal.SIGCONT)
                if not user.page.is_closed():
                    user.let_go()
                    user.page.wait_for_timeout(1000)
            row(joint, name, *(_spread(told) or ("–", "–")), *_spread(rested), number - times)


def _spread(times: list[float]) -> list[str]:
    return [f"{1e3 * figure(times):.0f}" for figure in (statistics.median, max) if times]


def memory(minutes: float) -> None:
    """One page stays open. Each minute it starts a task and jogs, and a second page is opened and closed."""
    with running("vacuum") as (_, console, address), chromium() as browser:
        user = User(browser, address)
        user.reads("Ready")
        header("minute", "console, MB", "the page's JavaScript, MB", "its elements")
        began, tools = time.monotonic(), user.page.context.new_cdp_session(user.page)
        for minute in range(1, round(minutes) + 1):
            with suppress(AssertionError), closing(User(browser, address).page) as second:
                second.wait_for_timeout(2000)
                user.press("Tasks")
                user.press("Pick" if minute % 2 else "Release")
                wait_for(lambda: user.page.wait_for_timeout(5000) or "Working" not in user.text(".state"), timeout=45)
                user.press("Jog")
                user.button("stage_x up" if minute % 4 < 2 else "stage_x down").click(delay=150)
                user.press("Health")
            user.page.wait_for_timeout(1000 * max(0.0, began + 60 * minute - time.monotonic()))
            if minute % 5 == 0 or minute == 1:
                tools.send("HeapProfiler.collectGarbage")
                heap, nodes = (
                    tools.send("Runtime.getHeapUsage")["usedSize"],
                    tools.send("Memory.getDOMCounters")["nodes"],
                )
                row(minute, f"{memory_mb(console, 'Rss'):.1f}", f"{heap / 1e6:.1f}", nodes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["cpu", "jog", "memory"])
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--minutes", type=float, default=60)
    given = parser.parse_args()
    if given.what == "cpu":
        cpu(given.seconds)
    elif given.what == "jog":
        jog(given.times)
    else:
        memory(given.minutes)
