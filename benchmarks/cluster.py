"""What a Dask cluster costs: the same trials on this computer's processes, and on as many workers on loopback.

Each command is timed whole, with its start and its connection. Both ways run twice, and must give the same results.
Run any trial once before, so that the firmware is built.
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
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from measure import header, row

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Run(NamedTuple):
    real_s: float
    cpu_s: float
    trials: list[dict[str, Any]]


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


def timed(task: str, count: int, way: tuple[str, str], pids: list[int]) -> Run:
    """One command that has nothing to resume. `pids` are the cluster's processes."""
    import psutil

    def cpu() -> float:
        """With that of their children that have ended."""
        return sum(os.times()[2:4]) + sum(sum(psutil.Process(pid).cpu_times()[:4]) for pid in pids)

    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "gripstack", "trials", task, "--count", str(count), "--json", *way]
        began, cpu_before = time.monotonic(), cpu()
        done = subprocess.run([*command, "--results", Path(folder, "results.jsonl")], capture_output=True, text=True)
        took = time.monotonic() - began
    if done.returncode:
        sys.exit(done.stderr)
    while any(psutil.Process(pid).children() for pid in pids):
        time.sleep(0.05)
    run = Run(took, cpu() - cpu_before, json.loads(done.stdout)["trials"])
    row("cluster" if pids else "local", f"{run.real_s:.1f}", f"{run.cpu_s:.1f}")
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="pick")
    parser.add_argument("--count", type=int, default=10, help="trials in each command")
    parser.add_argument("--workers", type=int, default=2)
    flags = parser.parse_args()
    print(f"{flags.count} trials of {flags.task} on {flags.workers} processes. The load was {os.getloadavg()[0]:.1f}.")

    here = partial(timed, flags.task, flags.count, ("--jobs", str(flags.workers)), [])
    header("way", "real time, s", "CPU of all processes, s")
    local = [here()]
    with ExitStack() as stack:  # only now, since an idle cluster would slow the local runs
        address, pids = start_cluster(stack, flags.workers)
        cluster = [timed(flags.task, flags.count, ("--scheduler", address), pids) for _ in range(2)]
    local.append(here())
    real = sum(run.real_s for run in cluster) / sum(run.real_s for run in local) - 1
    cpu = sum(run.cpu_s for run in cluster) / sum(run.cpu_s for run in local) - 1
    print(f"\nThe cluster's overhead is {real:+.1%} in real time, and {cpu:+.1%} in CPU.")
    if any(run.trials != local[0].trials for run in (*local, *cluster)):
        sys.exit("The results differ.")
    print("All four gave the same results, seed for seed.")


if __name__ == "__main__":
    main()
