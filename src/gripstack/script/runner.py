"""Runs a script's verbs one at a time, and stops what they began when something breaks them off."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

from gripstack.core.behaviour.base import Failure, Steps, describe_bug
from gripstack.core.behaviour.exchange import Command, Observation, Status
from gripstack.core.behaviour.runs import CANCEL, FAILURES, LinkLost, RunFailed, outcome
from gripstack.core.behaviour.verbs import Until
from gripstack.core.control.trajectory import Trajectory
from gripstack.errors import GripstackError, InputError
from gripstack.script.behaviour import Script
from gripstack.script.link import Link
from gripstack.script.requests import Request

T = TypeVar("T")

STOPPING_TIME = 1.5  # s that it waits, at the most, for the robot to come to rest
CLOSED = "this robot is closed: get a new one from gripstack.simulate or gripstack.connect"

_log = logging.getLogger(__name__)


class Runner:
    """Call `run`, `wait`, `call`, `start` and `home` within a `turn`."""

    def __init__(self, link: Link) -> None:
        self.behaviour = Script(link.rig)
        self.last_seen: Observation | None = None  # once it is closed
        self._link = link
        self._begun: dict[str, int | None] = {}  # by group: its run that has not ended; None until it is answered
        self._busy = threading.Lock()
        self._in_turn: threading.Thread | None = None
        self._closing = False

    @contextmanager
    def turn(self) -> Iterator[None]:
        """One verb. If it raises, what it began is stopped; for Ctrl-C or a bug, so is an earlier, steady run."""
        if self._closing:
            raise GripstackError(CLOSED)
        if not self._busy.acquire(blocking=False):
            raise GripstackError(
                "the robot is in the middle of another verb. Within a procedure, use `yield from` on the verbs of "
                "the behaviour that it was given. From another thread, use only `stop`, `cancel` and what only tells"
            )
        try:
            earlier, self._in_turn = dict(self._begun), threading.current_thread()
            yield
        except GripstackError:
            self._halt([group for group, run in self._begun.items() if (group, run) not in earlier.items()])
            raise
        except BaseException:
            self._halt(list(self._begun))
            raise
        finally:
            self._in_turn = None
            self._busy.release()

    def run(self, steps: Steps[T]) -> T:
        """Step a generator as a run of the script's behaviour. What it raises is raised again, once all stands."""
        behaviour = self.behaviour
        results: list[T] = []
        errors: list[Exception] = []

        def procedure() -> Steps[None]:
            try:
                results.append((yield from steps))
            except GripstackError as error:
                errors.append(error)
                raise
            except Exception as bug:
                errors.append(bug)
                raise Failure(describe_bug(bug), "bug") from bug

        self._link.begin(behaviour)
        behaviour.start(procedure)
        while behaviour.running:
            self._step()
            behaviour.events.clear()
        status = behaviour.status
        if results and status.stage not in FAILURES:
            self._link.flush()
            return results[0]
        if behaviour.has_moved and status.cause != "silence":
            self._come_to_rest()
        if errors and (status.cause == "bug" or status.reason == str(errors[0])):  # or the rig has named another cause
            raise errors[0]
        raise RunFailed(getattr(steps, "__name__", "the run"), status)

    def wait(self, seconds: float, until: Until | None) -> bool:
        """It is no run, so that neither a stop nor another node's motion ends it."""
        self.behaviour.step(self._link.observe())
        waiting = self.behaviour.wait(seconds, until)
        while True:
            try:
                next(waiting)
            except StopIteration as end:
                return bool(end.value)
            self._step()

    def call(self, request: Request, timeout: float) -> Status:
        """Follow the run that a service starts, for so many s of the rig's time at the most."""
        answer = self._request(request)
        if isinstance(answer, str):
            self._link.flush()
            latest = self._link.status(request.group)
            if latest.stage in FAILURES and request.service != f"{request.group}/{CANCEL}":
                latest = replace(latest, stage="done", cause="")  # that was an earlier run
            return replace(latest, reason=answer)
        deadline = self._link.observe().time + timeout
        while not (status := outcome(answer, self._link.statuses(request.group), request.steady_stages)):
            self._step()
            if self.behaviour.seen.time > deadline:
                stage = self._link.status(request.group).stage
                raise GripstackError(f"{request.service} was cancelled in its stage {stage}, after {timeout:g} s")
        if status.stage not in request.steady_stages:
            del self._begun[request.group]
        if status.stage in FAILURES:
            self._come_to_rest()
            raise RunFailed(request.service, status)
        self._link.flush()
        return status

    def start(self, request: Request) -> int | str:
        """Start a run, and leave it to the rig."""
        before = dict(self._begun)
        answer = self._request(request)
        self._begun = before
        return answer

    def home(self, joints: Sequence[str]) -> None:
        """Ctrl-C ends the homing, by an empty trajectory."""
        try:
            self._link.home(joints)
        except (KeyboardInterrupt, SystemExit):
            self._link.send(self.behaviour, Command(trajectory=Trajectory(source=self.behaviour.source)))
            self._link.flush()
            raise

    def close(self) -> None:
        """End a verb on another thread, and the runs that it began. Then leave the rig."""
        if self._in_turn is threading.current_thread():
            raise GripstackError("the robot cannot be closed from within one of its verbs")
        self._closing = True
        with self._busy:
            if self.last_seen:
                return
            try:
                self._halt(list(self._begun))
            finally:
                self.last_seen = self.behaviour.seen
                with suppress(GripstackError):
                    self.last_seen = self._link.observe()
                self._link.close()

    def _step(self) -> None:
        if self._closing:
            raise GripstackError(CLOSED)
        self._link.step(self.behaviour)

    def _request(self, request: Request) -> int | str:
        """Ctrl-C may come between the start of a run and the answer, so the run counts as begun meanwhile."""
        before = dict(self._begun)
        self._begun[request.group] = None
        try:
            answer = self._link.request(request.service, request.parameters, request.data)
        except LinkLost:
            raise
        except GripstackError as error:
            self._begun = before
            kind = InputError if isinstance(error, InputError) else GripstackError
            raise kind(f"{request.service} was refused: {error}") from None
        self._begun = before if isinstance(answer, str) else {**before, request.group: answer}
        return answer

    def _halt(self, groups: Sequence[str]) -> None:
        """End its own run, which silence stops if the rig is out of reach, and those that it began in these groups."""
        ended = self.behaviour.running
        try:
            if ended:
                with suppress(GripstackError):
                    self._link.send(self.behaviour, self.behaviour.cancel("the script was interrupted"))
        finally:
            for group in groups:
                ended = self._cancel(group) or ended
        if ended:
            self._come_to_rest()

    def _cancel(self, group: str) -> bool:
        try:
            return self._link.cancel(group, self._begun.pop(group))
        except GripstackError as error:
            _log.error("The run of %s MAY STILL BE GOING, since it could not be cancelled: %s", group, error)
            return False

    def _come_to_rest(self) -> None:
        with suppress(GripstackError):
            self._link.flush()
            self._link.step(self.behaviour)
            for _ in self.behaviour.come_to_rest(STOPPING_TIME):
                self._link.step(self.behaviour)
