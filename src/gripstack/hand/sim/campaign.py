"""Many lock-step trials, on all cores."""

import math
import multiprocessing
import os
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, Protocol

from gripstack.core.config.description import Description, load_rig
from gripstack.errors import GripstackError
from gripstack.sim.build import bench_library
from gripstack.sim.tasks import Result

_rig = cache(load_rig)


class Interval(NamedTuple):
    """The two ends of a confidence interval."""

    low: float
    high: float


class Runnable(Protocol[Result]):
    """A trial of any task."""

    def run(self, rig: Description) -> Result:
        """Simulate it in lock-step, and score it."""


def run_trial(rig: Path, trial: Runnable[Result]) -> Result:
    """Run one trial on the rig in this file."""
    return trial.run(_rig(rig))


def run_trials(rig: Path, trials: Sequence[Runnable[Result]], jobs: int | None = None) -> Iterator[Result]:
    """Run the trials on `jobs` processes, and yield the results in order. They do not depend on `jobs`."""
    jobs = min(jobs or len(os.sched_getaffinity(0)), len(trials))
    if jobs == 1:
        yield from (run_trial(rig, trial) for trial in trials)
        return
    bench_library()  # once, and not in every worker
    # Leaving the pool ends the workers. Were they in this process group, its signal could kill one that holds the
    # pool's lock.
    with multiprocessing.get_context("spawn").Pool(jobs, os.setpgrp) as pool:
        workers, results = multiprocessing.active_children(), pool.imap(partial(run_trial, rig), trials)
        while all(worker.is_alive() for worker in workers):  # the pool would wait for a dead one's result for ever
            try:
                yield results.next(timeout=1)
            except multiprocessing.TimeoutError:
                continue
            except StopIteration:
                return
        raise GripstackError("a trial's process crashed or was killed; if memory ran out, try fewer --jobs")


def wilson_interval(successes: int, trials: int) -> Interval:
    """Wilson's 95% confidence interval of a success rate, from 0 to 1."""
    z2 = 1.96**2
    middle = (successes + z2 / 2) / (trials + z2)
    half = math.sqrt(z2 * (successes * (trials - successes) / trials + z2 / 4)) / (trials + z2)
    return Interval(max(0.0, middle - half), min(1.0, middle + half))
