"""Runs trials on a Dask cluster. The client only connects to the scheduler, and listens on no port."""

import logging
import pickle
import queue
import re
import time
import uuid
import warnings
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from gripstack.errors import GripstackError, InputError, require
from gripstack.trials.crew import Answer, Briefing
from gripstack.trials.local import Arrivals
from gripstack.trials.trial import Outcome, Trial

ADDRESS = re.compile(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[\da-fA-F:.]+\]):(\d{1,5})", re.ASCII)
TO_CONNECT = 5.0  # s for the scheduler's first answer, and then for a first worker
TO_ANSWER = 30.0  # s for any later answer, and for a worker to come back when all have gone
TO_BRIEF = 300.0  # s to send the user's files
TO_CLOSE = 2.0  # s for each step of tidying up
LOOK_EVERY = 1.0  # s
AHEAD = 8  # trials for each thread that the scheduler is given at a time


def check_address(address: str) -> None:
    """Refuse what Dask would take for something else than a scheduler that runs already."""
    match = ADDRESS.fullmatch(address)
    if not match or not 0 < int(match[1]) < 2**16:
        raise InputError(f"--scheduler takes an address such as tcp://127.0.0.1:8786, not {address!r}")
    require("distributed", "cluster")


def run_on_cluster(briefing: Briefing, trials: Sequence[Trial], address: str) -> Arrivals:
    """Yield each outcome as it comes. Dask runs the trials of a worker that dies again, on another."""
    import distributed

    with _quietly():
        try:
            client = distributed.Client(address, timeout=TO_CONNECT, set_as_default=False, direct_to_workers=False)
        except Exception as error:  # noqa: BLE001 (whatever answers on that port decides which)
            why = f" ({error})" if isinstance(error, ImportError | TypeError | RuntimeError) else ""
            raise GripstackError(f"no Dask scheduler answers at {address}{why}") from None
        session = _Session(client, address, briefing)
        try:
            yield from session.run(trials)
        except (OSError, CancelledError, distributed.client.ClosedClientError):
            raise GripstackError(f"the scheduler at {address} has gone, or no longer answers") from None
        finally:
            session.close()


@contextmanager
def _quietly() -> Iterator[None]:
    """Dask logs tracebacks for what we say in a line."""
    logging.disable()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(logging.NOTSET)


def _remote(name: str) -> Callable[..., Answer]:
    """A function of `remote`. It travels as code, so that the scheduler needs no gripstack and any worker answers."""

    def call(*arguments: object) -> dict:
        import importlib

        import distributed

        try:
            function = getattr(importlib.import_module("gripstack.trials.remote"), name)
        except (ImportError, AttributeError) as error:
            answer = {"refusal": f"another version of gripstack, or none ({error})"}
        else:
            answer = function(*arguments)
        return {**answer, "worker": distributed.get_worker().address} if name == "run" else answer

    return call


def _accepted(answer: Answer, worker: str) -> Answer:
    if "refusal" in answer:
        raise GripstackError(
            f"the worker {worker} is refused, since it has {answer['refusal']}. Install the same there, or stop it"
        )
    if "error" in answer:
        raise GripstackError(f"the worker {worker} failed: {answer['error']}")
    return answer


class _Session:
    """The briefing goes to each worker once, through the scheduler. So no worker has to reach another."""

    def __init__(self, client: Any, address: str, briefing: Briefing) -> None:
        self._client, self._address, self._briefing = client, address, briefing
        self._batch = uuid.uuid4().hex
        self._running: dict[Any, tuple[Trial, float]] = {}  # by future, with the time at which it was submitted
        self._finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._briefed_at: dict[str, float] = {}  # by worker
        self._threads: dict[str, int] = {}  # likewise
        self._looked_at = self._staffed_at = time.monotonic()

    def run(self, trials: Sequence[Trial]) -> Arrivals:
        while not self._look(TO_CONNECT):
            time.sleep(0.1)
        self._brief(list(self._threads))
        waiting = deque(trials)
        while waiting or self._running:
            if time.monotonic() > self._looked_at + LOOK_EVERY:
                self._look(TO_ANSWER)
            while waiting and len(self._running) < AHEAD * sum(self._threads.values()):
                self._submit(waiting.popleft())
            try:
                future = self._finished.get(timeout=LOOK_EVERY)
            except queue.Empty:
                continue
            if (answer := _answer_of(future)) is None:
                future.add_done_callback(self._finished.put)
                continue
            (trial, submitted_at), worker = self._running.pop(future), answer.pop("worker", "")
            if "unbriefed" in answer:  # it has joined since
                if submitted_at >= self._briefed_at.get(worker, submitted_at):
                    self._brief([worker])
                waiting.appendleft(trial)
            else:
                yield trial, Outcome(**_accepted(answer, worker))

    def close(self) -> None:
        """Where the scheduler has gone, the workers' processes end by themselves."""
        with suppress(Exception):
            if self._client.status == "running":
                self._ask(lambda: self._client.cancel(list(self._running)), TO_CLOSE)
                self._ask(lambda: self._client.run(_remote("end"), self._batch, on_error="ignore"), TO_CLOSE)
        with suppress(Exception):
            self._client.close(timeout=TO_CLOSE)

    def _submit(self, trial: Trial) -> None:
        order, key = pickle.dumps(trial.order), f"trial-{uuid.uuid4().hex}"
        future = self._client.submit(_remote("run"), self._batch, order, key=key, priority=-trial.case)
        self._running[future] = trial, time.monotonic()
        future.add_done_callback(self._finished.put)

    def _brief(self, workers: list[str]) -> None:
        """Raises GripstackError for one that is refused. One that has died meanwhile is left out."""
        arguments = (_remote("brief"), self._batch, *self._briefing)
        answers = self._ask(lambda: self._client.run(*arguments, workers=workers, on_error="return"), TO_BRIEF)
        self._look(TO_ANSWER)
        for worker in answers.keys() & self._threads.keys():
            answer = answers[worker]
            _accepted({"error": str(answer)} if isinstance(answer, Exception) else answer, worker)
            self._briefed_at[worker] = time.monotonic()

    def _ask(self, request: Callable[[], Awaitable[Any]], timeout: float) -> Any:
        """The client's methods have no time limit, but can be awaited with one on its event loop."""

        async def ask() -> Any:
            return await request()

        return self._client.sync(ask, callback_timeout=timeout)

    def _look(self, patience: float) -> bool:
        """Whether there is a worker. Dask itself would wait for ever for one."""
        if self._client.status != "running":
            raise ConnectionError
        self._threads = self._ask(self._client.scheduler.ncores, TO_ANSWER)
        self._looked_at = time.monotonic()
        if self._threads:
            self._staffed_at = self._looked_at
        elif self._looked_at > self._staffed_at + patience:
            raise GripstackError(f"the scheduler at {self._address} has no workers: start some, with `dask worker`")
        return bool(self._threads)


def _answer_of(future: Any) -> Answer | None:
    """None if its worker has died with the answer, so that Dask runs it again."""
    from distributed import KilledWorker

    try:
        return dict(future.result(TO_CONNECT))
    except KilledWorker as killed:
        return {"result": None, "crash": f"{killed.allowed_failures + 1} workers died while they had it"}
    except Exception as error:
        if future.status == "error":
            raise GripstackError(f"a worker failed: {type(error).__name__}: {error}") from None
        if isinstance(error, TimeoutError):
            return None
        raise
