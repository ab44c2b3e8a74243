"""A behaviour's tasks on simulated hardware, with a referee's verdict."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypedDict, TypeVar

from gripstack.core.behaviour.base import BaseBehaviour, Host
from gripstack.core.behaviour.exchange import Status
from gripstack.core.config.description import Description
from gripstack.core.validation import Settings, validated
from gripstack.errors import GripstackError
from gripstack.sim.hardware import Hardware
from gripstack.sim.lockstep import Lockstep, Tap


@dataclass(frozen=True)
class Job:
    """One node's services, to call in turn. `make` gives the behaviour, for a run in lock-step.

    `changes`, if any, has one entry for each task: the parameters that are set before it, and stay so.
    """

    node: str
    group: str
    tasks: Sequence[str]
    make: Callable[[Description], BaseBehaviour]
    settings: Settings
    changes: Sequence[Mapping[str, object]] = ()

    def __post_init__(self) -> None:
        self.task_settings()  # refuses a wrong parameter before anything moves

    def task_changes(self) -> Sequence[Mapping[str, object]]:
        """What is set before each task."""
        return self.changes or [{}] * len(self.tasks)

    def task_settings(self) -> list[Settings]:
        """The settings that each task runs with."""
        each, settings = [], self.settings
        for changes in self.task_changes():
            if changes:
                settings = validated(type(settings), {**dict(settings), **changes})
            each.append(settings)
        return each

    @classmethod
    def of(
        cls,
        behaviour: type[BaseBehaviour],
        node: str,
        tasks: Sequence[str],
        settings: Settings,
        make: Callable[[Description], BaseBehaviour] | None = None,
    ) -> "Job":
        """A job for the behaviour that a rig file names `node`."""
        create = make or (lambda rig: behaviour.create(rig, Host(lambda: settings)))
        return cls(node, behaviour.group, tasks, create, settings)


class Verdict(TypedDict):
    """What every task's result has. `success` is by the simulator's ground truth."""

    success: bool
    reason: str
    sim_time_s: float


Result = TypeVar("Result", covariant=True)


class Referee(Protocol[Result]):
    """Scores a job from the simulator's ground truth, which the behaviour never sees."""

    def watch(self, status: Status) -> bool:
        """Called after each step. True once it has seen enough of this run: the next task starts, or the job ends."""

    def result(self, status: Status) -> Result:
        """A `Verdict`, with the task's own keys."""


def went_well(status: Status) -> bool:
    """Whether a job goes on after this run."""
    return status.stage in ("holding", "done")


def rounded(result: Mapping[str, Any]) -> dict[str, Any]:
    """A referee's result as commands give it."""
    return {key: round(value, 4) if isinstance(value, float) else value for key, value in result.items()}


class _Loop(Lockstep):
    """Knows whether an error is the simulator's, which says nothing about the robot."""

    in_a_step = False

    def step(self) -> None:
        self.in_a_step = True
        super().step()
        self.in_a_step = False


def run_job(
    hardware: Hardware,
    job: Job,
    referee: Referee[Result],
    on_status: Callable[[float, Status], None] = lambda time, status: None,
    on_step: Callable[[], None] = lambda: None,
    tap: Tap | None = None,
    score_refusals: bool = False,
) -> Result:
    """Do a job in lock-step, without ROS.

    A robot that cannot home, or that refuses a service, raises GripstackError. With `score_refusals`, it has failed.
    """
    loop, behaviour = _Loop(hardware, tap), job.make(hardware.rig)
    for number, (task, settings) in enumerate(zip(job.tasks, job.task_settings(), strict=True)):
        try:
            if number == 0:
                loop.bring_up()
                loop.step_with(behaviour)
            behaviour.call(task, settings)
        except GripstackError as refusal:
            if loop.in_a_step or not score_refusals:
                raise
            return referee.result(Status(stage="failed", reason=str(refusal), cause="refused"))
        while not referee.watch(behaviour.status):
            loop.step_with(behaviour)
            while behaviour.events:
                on_status(hardware.time, behaviour.events.pop(0))
            on_step()
        if not went_well(behaviour.status):
            break
    return referee.result(behaviour.status)
