"""Peak memory and CPU time against a bag's length, as the table of docs/results.md.

Each bag is one recorded pick, repeated. Each figure is from a process of its own.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from gripstack.bags.messages import describe
from gripstack.bags.reader import Bag
from gripstack.bags.writer import BagWriter

GRIPSTACK = [sys.executable, "-m", "gripstack"]
FLUSH_PERIOD = 4 * 10**8  # ns, as in the recorder
PEER = """
import pathlib, sys
from rosbags.rosbag2 import Reader
with Reader(pathlib.Path(sys.argv[1])) as bag:
    sum(1 for _ in bag.messages())
"""


def repeat(source: Path, target: Path, minutes: float) -> None:
    """Write a long bag through the recorder's writer."""
    with Bag(source) as pick, BagWriter(target) as bag:
        topics = {name: describe(name, each.type, each.latched) for name, each in pick.topics.items()}
        lap, flushed = pick.end - pick.start + 10**7, 0
        for count in range(max(1, round(minutes * 60e9 / lap))):
            for topic, time, data in pick.records():
                bag.write(topics[topic], time := time + count * lap, data)
                if time - flushed >= FLUSH_PERIOD:
                    flushed = time
                    bag.flush()


def measure(*command: object) -> str:
    """A command's peak resident memory and its CPU time."""
    environment = {**os.environ, "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": "59"}
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read().decode()[-2000:]}")
    return f"{usage.ru_maxrss / 1024:.0f} MB, {usage.ru_utime + usage.ru_stime:.1f} s"


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, nargs="+", default=[1, 15])
    parser.add_argument("--repeat", type=Path, nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.repeat:
        repeat(*arguments.repeat, arguments.minutes[0])
        return
    print("| length | messages | size | write | `info` | `play --rate 100` | `check --plot` | `rosbags` reads it |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure(*GRIPSTACK, "demo", "pick", "--no-ros", "--world", "ideal", "--record", folder / "pick")
        for minutes in arguments.minutes:
            path = folder / f"{minutes:g}"
            cells = [
                measure(sys.executable, __file__, "--repeat", folder / "pick", path, "--minutes", minutes),
                measure(*GRIPSTACK, "bag", "info", path),
                measure(*GRIPSTACK, "bag", "play", path, "--rate", 100),
                measure(*GRIPSTACK, "bag", "check", path, "--plot", folder / "plot.png"),
                measure(sys.executable, "-c", PEER, path),
            ]
            with Bag(path) as bag:
                facts = [f"{bag.duration / 60:.0f} min", f"{bag.counts.total():,}", f"{bag.size / 1e6:.0f} MB"]
            print("| " + " | ".join(facts + cells) + " |", flush=True)


if __name__ == "__main__":
    main()
