"""A batch: its cells checked, its files packed, and each trial named by all that its result depends on."""

import json
import pickle
import pkgutil
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from gripstack.errors import GripstackError, InputError
from gripstack.plugin import Reference
from gripstack.sim.tasks import Job
from gripstack.trials.cluster import run_on_cluster
from gripstack.trials.crew import Briefing
from gripstack.trials.local import Arrivals, run_here
from gripstack.trials.parcel import Parcel
from gripstack.trials.stage import CurtainUp, Rehearsal
from gripstack.trials.trial import Cell, Order, Trial, digest
from gripstack.trials.versions import versions_of

MAX_TRIALS = 100_000


class Batch:
    """`trials` go seed by seed, so that any part of them is paired. `settings` has a name for each cell's.

    `function` does one trial, as a demo does. `references` name other code that it needs.
    """

    def __init__(
        self, function: Reference, engine: str, cells: Sequence[Cell], references: Iterable[Reference] = ()
    ) -> None:
        self.cells = cells
        jobs = [_rehearse(function, engine, cell) for cell in cells]
        _check_that_they_differ(cells, jobs)

        parcel = Parcel()
        shared = [parcel.pack(cell.flags) for cell in cells]
        own = [[parcel.pack(case.flags) for case in cell.cases] for cell in cells]
        packages = {re.split("[.:]", reference)[0] for reference in (function, *references)}
        self.versions = versions_of(packages | parcel.packages)
        files = pickle.dumps((parcel.files, parcel.module_folders))
        self._briefing = Briefing(json.dumps(self.versions).encode(), files)

        self.settings: list[str] = []
        self.trials: list[Trial] = []
        for index, (cell, flags) in enumerate(zip(cells, shared, strict=True)):
            self.settings.append(digest(self.versions, function, engine, cell.world, sorted(flags.items())))
            for number, (case, more) in enumerate(zip(cell.cases, own[index], strict=True)):
                order = Order(function, engine, cell.world, case.seed, flags | more)
                self.trials.append(Trial(digest(self.settings[-1], case.seed, more), index, number, order))
        self.trials.sort(key=lambda trial: trial.case)

    @property
    def name(self) -> str:
        """It stays the same when more seeds are asked for."""
        return digest(self.settings, self.trials[0].id)

    def run(self, trials: Sequence[Trial], jobs: int | None = None, scheduler: str | None = None) -> Arrivals:
        """Yield the outcomes of these of its trials as they come. Close it to end them early."""
        if scheduler:
            return run_on_cluster(self._briefing, trials, scheduler)
        return run_here(self._briefing, trials, jobs)


def check_size(trials: int) -> None:
    """Refuse a batch that is too large to plan."""
    if trials > MAX_TRIALS:
        raise InputError(f"that makes {trials:,} trials, over the limit of {MAX_TRIALS:,} in one batch")


def _rehearse(function: Reference, engine: str, cell: Cell) -> Job | None:
    """Set a cell's first trial up, so that bad input is refused before any runs. That builds the firmware, too."""
    first = cell.cases[0]
    stage = Rehearsal(engine, first.seed, cell.world)
    try:
        with suppress(CurtainUp), stage:
            pkgutil.resolve_name(function)(stage, **cell.flags, **first.flags)
    except InputError as error:
        raise InputError(f"with {cell.label}: {error}" if cell.label else str(error)) from None
    except OSError as error:
        raise GripstackError(f"cannot set a trial up: {error}") from None
    return stage.job


def _check_that_they_differ(cells: Sequence[Cell], jobs: Sequence[Job | None]) -> None:
    """A task's own flag may override a parameter, and the sweep would then compare a cell with itself."""
    for name in cells[0].values:
        texts = {cell.values[name] for cell in cells}
        if all(job and name in type(job.settings).model_fields for job in jobs):
            in_force = {repr(getattr(job.settings, name)) for job in jobs if job}
            if len(in_force) < len(texts):
                raise InputError(f"--vary {name} changes nothing: two values are equal, or another flag sets it too")
