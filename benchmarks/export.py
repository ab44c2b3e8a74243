"""`bag export` against a plain rosbags loop into pandas, and its memory against a bag's length.

Each bag is one recorded pick, repeated. Each figure is from a process of its own, start-up included, and is the least
of several rounds in which all take turns. It ends with 1 if the export is the slower, or its memory grows by a fifth.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

GRIPSTACK = [sys.executable, "-m", "gripstack"]
FLAT = 1.2  # how many times the memory of the short bag the long one may take
PEER = """
import collections, dataclasses, pathlib, sys
import numpy, pandas
from rosbags.highlevel import AnyReader

def flatten(value, name, row):
    if dataclasses.is_dataclass(value):
        for key, each in vars(value).items():
            if key[0].islower():
                flatten(each, f"{name}.{key}", row)
    elif isinstance(value, numpy.ndarray):
        for index, each in enumerate(value.tolist()):
            row[f"{name}.{index}"] = each
    elif isinstance(value, list) and value and not isinstance(value[0], str):
        for index, each in enumerate(value):
            flatten(each, f"{name}.{index}", row)
    else:
        row[name] = value
    return row

rows = collections.defaultdict(list)
with AnyReader([pathlib.Path(sys.argv[1])]) as bag:
    for connection, time, data in bag.messages():
        rows[connection.topic].append(flatten(bag.deserialize(data, connection.msgtype), "", {"time": time}))
frames = [pandas.DataFrame(each) for each in rows.values()]
if sys.argv[2:]:
    (folder := pathlib.Path(sys.argv[2])).mkdir()
    for number, frame in enumerate(frames):
        getattr(frame, f"to_{sys.argv[3]}")(folder / str(number), index=False)
"""


class Cost(NamedTuple):
    """CPU time in s, and peak resident memory in MB."""

    cpu: float
    memory: float


def measure(*command: object) -> Cost:
    """Of one process."""
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read().decode()[-2000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def costs_of(bag: Path, output: Path, rounds: int) -> dict[str, Cost]:
    """Of each way to export one bag."""
    export, peer = [*GRIPSTACK, "bag", "export", bag, "-o", output], [sys.executable, "-c", PEER, bag]
    commands = {
        "`--format csv`": export,
        "`--format parquet`": [*export, "--format", "parquet"],
        "`--rate-hz 50`": [*export, "--rate-hz", 50],
        "`--format lerobot`": [*export, "--format", "lerobot"],
        "the loop": peer,
        "the loop, then `to_csv`": [*peer, output, "csv"],
        "the loop, then `to_parquet`": [*peer, output, "parquet"],
    }
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            costs[name].append(measure(*command))
            shutil.rmtree(output, ignore_errors=True)
    return {name: Cost(*map(min, zip(*each, strict=True))) for name, each in costs.items()}


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--minutes", type=float, default=1, help="the short bag's length; the long one has ten times it"
    )
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    lengths, results = (arguments.minutes, 10 * arguments.minutes), []
    with tempfile.TemporaryDirectory() as name:
        folder, repeat = Path(name), [sys.executable, Path(__file__).with_name("bags.py"), "--repeat"]
        measure(*GRIPSTACK, "demo", "pick", "--no-ros", "--world", "ideal", "--record", folder / "pick")
        for minutes in lengths:
            measure(*repeat, folder / "pick", folder / f"{minutes:g}", "--minutes", minutes)
            results.append(costs_of(folder / f"{minutes:g}", folder / "output", arguments.rounds))
    short, long = results
    headings = [f"{minutes:g} min | of the loop's time" for minutes in lengths]
    print(f"| | {' | '.join(headings)} | memory, long to short |\n" + "|---" * 6 + "|")
    met = True
    for way in short:
        shares = [costs[way].cpu / costs["the loop"].cpu for costs in results]
        growth = long[way].memory / short[way].memory
        cells = [
            f"{costs[way].cpu:.1f} s, {costs[way].memory:.0f} MB | {share:.2f}"
            for costs, share in zip(results, shares, strict=True)
        ]
        print(f"| {way} | {' | '.join(cells)} | {growth:.2f} |")
        met = met and (way.startswith("the loop") or (max(shares) <= 1 and growth <= FLAT))
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
