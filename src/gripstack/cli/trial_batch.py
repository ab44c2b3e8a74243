"""What all `gripstack trials` do round their task: resume, run, keep and tell each outcome, or replay one trial."""

import pkgutil
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, NoReturn

import typer

from gripstack.cli import options
from gripstack.cli.output import console, say
from gripstack.cli.showing import Showing
from gripstack.core.files.outputs import check_distinct
from gripstack.errors import GripstackError, InputError
from gripstack.plugin import Reference

if TYPE_CHECKING:
    from rich.progress import Progress

    from gripstack.sim.hardware import Hardware
    from gripstack.sim.tasks import Job
    from gripstack.trials.batch import Batch
    from gripstack.trials.results import ResultsFile
    from gripstack.trials.trial import Cell, Outcome, Trial

MAX_JOBS = 256


def _flag(name: str, metavar: str, about: str, **limits: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=about, rich_help_panel="The batch", show_default=False, **limits)


JobsFlag = Annotated[
    int | None, _flag("--jobs", "N", "How many processes. By default, one for each core.", min=1, max=MAX_JOBS)
]
ResultsFlag = Annotated[
    Path | None, _flag("--results", "FILE", "Keep the results here, and resume. By default, in the data folder.")
]
SchedulerFlag = Annotated[str | None, _flag("--scheduler", "ADDRESS", "Run on the workers of this Dask scheduler.")]
ReplayFlag = Annotated[int | None, _flag("--replay", "N", "Run only the trial of this number, and show it.", min=1)]
VideoFlag = Annotated[Path | None, _flag("--video", "FILE", "With --replay, draw the trial into an .mp4 file.")]


class Finished(NamedTuple):
    """The outcomes of each cell's cases, the file that has them, and the real seconds that this command took."""

    outcomes: "list[list[Outcome]]"
    path: Path
    wall_time_s: float


class _Replay(Showing):
    is_trial = True

    def run(self, hardware: "Hardware", job: "Job", referee: Any, *args: Any, **keys: Any) -> dict[str, Any]:
        from gripstack.trials.stage import WithCause

        return super().run(hardware, job, WithCause(referee), *args, **keys)


@dataclass
class Running:
    """A command's flags that say how to run its trials. With `replay`, make it before MuJoCo is imported."""

    task: str
    engine: options.EngineName
    jobs: int | None
    results: Path | None
    scheduler: str | None
    replay: int | None
    video: Path | None
    plot: Path | None
    as_json: bool

    def __post_init__(self) -> None:
        self._began = time.monotonic()
        if self.video and not self.replay:
            raise InputError("--video draws one trial: give its number with --replay")
        if self.replay and (self.results or self.scheduler):
            raise InputError("--replay runs one trial here, and keeps no result: leave out --results and --scheduler")
        if self.jobs and self.scheduler:
            raise InputError("--jobs is for this computer: on a cluster, each thread of a worker runs one trial")
        check_distinct(path for path in (self.results, self.plot) if path)
        if self.replay:
            self._showing = _Replay(self.engine, video=self.video, no_ros=True, as_json=self.as_json)
        if self.scheduler is not None:
            from gripstack.trials.cluster import check_address

            check_address(self.scheduler)

    def run(
        self,
        function: Reference,
        cells: "Sequence[Cell]",
        replays: Sequence[Callable[[int], str]],
        references: Iterable[Reference] = (),
    ) -> Finished:
        """Run the trials that the results file lacks. `replays` give each cell's command for a trial's number."""
        from gripstack.trials.batch import Batch
        from gripstack.trials.results import ResultsFile, default_path

        if self.replay:
            self._show_one(function, cells, self.replay)
        batch = Batch(function, self.engine.value, cells, references)
        path = self.results.expanduser() if self.results else default_path(self.task, batch.name)
        with closing(ResultsFile(path, {trial.id for trial in batch.trials})) as file:
            outcomes = _Progress(self, batch, file, replays).complete()
        by_cell: list[list[Outcome]] = [[] for _ in cells]
        for trial in batch.trials:
            by_cell[trial.cell].append(outcomes[trial.id])
        return Finished(by_cell, path, time.monotonic() - self._began)

    def _show_one(self, function: Reference, cells: "Sequence[Cell]", number: int) -> NoReturn:
        """It ends as a demo does."""
        from gripstack.trials.worker import plain_result

        if len(cells) > 1:
            raise InputError("--replay runs one trial: give one --world, and one value for each --vary")
        cell, showing = cells[0], self._showing
        if number > len(cell.cases):
            raise InputError(f"--replay must be from 1 to {len(cell.cases)}, not {number}")
        case = cell.cases[number - 1]
        showing.seed, showing.world = case.seed, cell.world
        showing.out.print(f"Trial {number}, on seed {case.seed}{case.about and ': '}{case.about}.", style="bold")
        earlier = _written_at(self.video)
        with showing:
            result = pkgutil.resolve_name(function)(showing, **cell.flags, **case.flags)
        if self.video:
            is_new = _written_at(self.video) != earlier
            showing.out.print(f"wrote {self.video}" if is_new else "There is no video: the task never began.")
        showing.finish({**plain_result(result), "seed": case.seed, **case.notes})
        raise typer.Exit


def _written_at(path: Path | None) -> int | None:
    return path.stat().st_mtime_ns if path and path.exists() else None


class _Progress:
    """Takes a batch from what its file has to its end."""

    def __init__(
        self, running: Running, batch: "Batch", file: "ResultsFile", replays: Sequence[Callable[[int], str]]
    ) -> None:
        self._running, self._batch, self._file, self._replays = running, batch, file, replays
        self._outcomes = dict(file.known)
        self._out = console(running.as_json)

    def complete(self) -> "dict[str, Outcome]":
        """Each trial's outcome, by its id."""
        trials, outcomes = self._batch.trials, self._outcomes
        self._tell_what_is_kept()
        # Two cells are one if their settings are, as with a world file that equals `real`.
        missing = list({trial.id: trial for trial in reversed(trials) if trial.id not in outcomes}.values())[::-1]
        if not missing:
            return outcomes
        try:
            with (
                self._bar() as bar,
                closing(self._batch.run(missing, self._running.jobs, self._running.scheduler)) as arrivals,
            ):
                row = bar.add_task(self._running.task, total=len(outcomes) + len(missing), completed=len(outcomes))
                for trial, outcome in arrivals:
                    self._file.add(trial.id, self._about(trial), outcome)
                    outcomes[trial.id] = outcome
                    self._tell(trial, outcome)
                    bar.advance(row)
        except GripstackError as error:
            raise GripstackError(f"{error}. {self._how_to_go_on()}" if outcomes else str(error)) from None
        except KeyboardInterrupt:
            say(f"Broken off. {self._how_to_go_on()}", as_json=True)
            raise
        return outcomes

    def _how_to_go_on(self) -> str:
        kept = sum(bool(outcome.result) for outcome in self._outcomes.values())
        return f"{self._file.path} has {kept} of the {len(self._batch.trials)} results; the same command goes on."

    def _bar(self) -> "Progress":
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

        columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn())
        return Progress(
            *columns,
            TimeRemainingColumn(),
            console=self._out,
            transient=True,
            disable=not self._out.is_terminal,
            refresh_per_second=2,
            speed_estimate_period=600,
        )

    def _tell_what_is_kept(self) -> None:
        file, count = self._file, len(self._batch.trials)
        self._say(f"{count} trial{'s' if count > 1 else ''} of {self._running.task}. The results go into {file.path}")
        if file.others:
            self._say(f"It has {file.others} results of other seeds, settings or code, which stay, and do not count.")
        if file.damaged:
            self._say(f"{len(file.damaged)} of its lines cannot be read, from line {file.damaged[0]} on. They stay.")
        if file.known:
            self._say(f"{len(file.known)} of these trials are there already.")
        for trial in self._batch.trials:
            if trial.id in file.known and not file.known[trial.id].success:
                self._tell(trial, file.known[trial.id])

    def _about(self, trial: "Trial") -> dict[str, Any]:
        cell = self._batch.cells[trial.cell]
        return {
            "task": self._running.task,
            "settings": self._batch.settings[trial.cell],
            "cell": dict(cell.values),
            "number": trial.case + 1,
            "seed": trial.order.seed,
            "notes": dict(cell.cases[trial.case].notes),
            "replay": self._replays[trial.cell](trial.case + 1),
        }

    def _tell(self, trial: "Trial", outcome: "Outcome") -> None:
        cell = self._batch.cells[trial.cell]
        which = "; ".join(filter(None, (cell.label, cell.cases[trial.case].about or f"seed {trial.order.seed}")))
        if outcome.result is None:
            verdict = f"CRASHED: {outcome.crash}"
        else:
            verdict = outcome.result["reason"] if outcome.success else f"FAILED: {outcome.result['reason']}"
        self._say(f"{trial.case + 1:4}  {which}: {verdict}")
        if not outcome.success:
            self._say(f"      {self._replays[trial.cell](trial.case + 1)}")

    def _say(self, line: str) -> None:
        """The trials go on if nobody reads this any longer."""
        say(line, self._running.as_json)
