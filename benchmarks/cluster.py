"""What a Dask cluster costs: the same trials on this computer's processes, and on as many workers on loopback.

Each command is timed whole, with its start and its connection. The two ways take turns, and must give the same results.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import mean
from typing import Any

from measure import cpu_seconds, header, row

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def start_cluster(stack: ExitStack, workers: int) -> tuple[str, list[int]]:
    """The scheduler's address, and the ids of its process and the workers'."""
    from distributed import Client

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, pids = f"tcp://127.0.0.1:{port}", []
    worker = ("worker", address, "--no-nanny", "--nthreads", "1")
    for words in (("scheduler", "--port", str(port)), *[worker] * workers):
        command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
        process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        stack.callback(process.terminate)
        pids.append(process.pid)
    with Client(address, timeout=60) as client:
        client.wait_for_workers(workers, timeout=60)
    return address, pids


def timed(task: str, count: int, *flags: str) -> tuple[float, list[dict[str, Any]]]:
    """The real seconds of a command that has nothing to resume, and its results."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "gripstack", "trials", task, "--count", str(count), "--json", *flags]
        began = time.monotonic()
        done = subprocess.run([*command, "--results", Path(folder, "results.jsonl")], capture_output=True, text=True)
        took = time.monotonic() - began
    if done.returncode:
        sys.exit(done.stderr)
    return took, json.loads(done.stdout)["trials"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="pick")
    parser.add_argument("--count", type=int, default=12, help="trials in each command")
    parser.add_argument("--workers", type=int, default=2)
    flags = parser.parse_args()
    print(f"{flags.count} trials of {flags.task} on {flags.workers} processes. The load was {os.getloadavg()[0]:.1f}.")

    with ExitStack() as stack:
        address, pids = start_cluster(stack, flags.workers)
        ways = {"local": ("--jobs", str(flags.workers)), "cluster": ("--scheduler", address)}
        timed(flags.task, 1, *ways["cluster"])  # builds the firmware, if that is needed
        seconds: dict[str, list[float]] = {way: [] for way in ways}
        results = []
        header("way", "real time, s", "CPU of the scheduler and the workers themselves, s")
        for way in ("local", "cluster", "cluster", "local"):
            before = sum(map(cpu_seconds, pids))
            took, trials = timed(flags.task, flags.count, *ways[way])
            seconds[way].append(took)
            results.append(trials)
            row(way, f"{took:.1f}", f"{sum(map(cpu_seconds, pids)) - before:.1f}")
    print(f"\nThe cluster's overhead is {mean(seconds['cluster']) / mean(seconds['local']) - 1:+.1%}.")
    if any(trials != results[0] for trials in results):
        sys.exit("The results differ.")
    print("All four gave the same results, seed for seed.")


if __name__ == "__main__":
    main()
