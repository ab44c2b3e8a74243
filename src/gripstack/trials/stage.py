"""What a task's function is given in place of a demo's `Showing`, when nobody watches."""

import time
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

from rich.console import Console

from gripstack.core.behaviour.exchange import Status
from gripstack.sim.hardware import Hardware
from gripstack.sim.tasks import Job, Referee, rounded, run_job
from gripstack.sim.world import World


@dataclass(frozen=True)
class WithCause:
    """A referee whose result has the last status's `cause`, unless it has its own. Failures are counted by it."""

    referee: Referee[Mapping[str, Any]]

    def watch(self, status: Status) -> bool:
        """As the referee's."""
        return self.referee.watch(status)

    def result(self, status: Status) -> dict[str, Any]:
        """The referee's, with `cause`."""
        return {"cause": status.cause, **self.referee.result(status)}


class Stage(ExitStack):
    """Runs jobs in lock-step, and prints nothing."""

    is_trial, is_rehearsal, record = True, False, None

    def __init__(self, engine: str, seed: int, world: World) -> None:
        super().__init__()
        self.engine, self.seed, self.world = engine, seed, world
        self.out = Console(quiet=True, markup=False)

    def run(self, hardware: Hardware, job: Job, referee: Referee[Mapping[str, Any]], say: object = None) -> dict:
        """Do a job, and close the hardware. Gives the referee's result, with `wall_time_s`."""
        began = time.monotonic()
        with closing(hardware):
            result = run_job(hardware, job, WithCause(referee), score_refusals=True)
        return {**rounded(result), "wall_time_s": round(time.monotonic() - began, 3)}


class CurtainUp(BaseException):
    """Ends a rehearsal that went well. No task's `except Exception` may take it."""


class Rehearsal(Stage):
    """Lets a task check its input and build its hardware, and stops it there. `job` is what it would have done."""

    is_rehearsal = True
    job: Job | None = None

    def run(self, hardware: Hardware, job: Job, referee: Referee[Mapping[str, Any]], say: object = None) -> dict:
        """Raises CurtainUp, or InputError for a rig that cannot do the job."""
        with closing(hardware):
            job.make(hardware.rig)
        self.job = job
        raise CurtainUp
