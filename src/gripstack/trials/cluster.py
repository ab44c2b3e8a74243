"""Runs trials on a Dask cluster. The client only connects to the scheduler, and listens on no port."""

import logging
import pickle
import queue
import re
import time
import uuid
import warnings
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from gripstack.errors import GripstackError, InputError, require
from gripstack.trials.crew import Answer, Briefing
from gripstack.trials.local import Arrivals
from gripstack.trials.trial import Outcome, Trial

ADDRESS = re.compile(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[\da-fA-F:.]+\]):(\d{1,5})", re.ASCII)
TO_CONNECT = 5.0  # s for the scheduler's first answer, and then for a first worker
TO_ANSWER = 30.0  # s for any later answer, and for a worker to come back when all have gone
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
            session.check_workers()
            yield from session.run(trials)
        except (OSError, CancelledError, distributed.client.ClosedClientError):
            raise GripstackError(f"the scheduler at {address} has gone, or no longer answers") from None
        finally:
            session.close()


@contextmanager
def _quietly() -> Iterator[None]:
    """Dask logs tracebacks for what we say in a line."""
    logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="distributed")
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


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
    def __init__(self, client: Any, address: str, briefing: Briefing) -> None:
        self._client, self._address, self._briefing = client, address, briefing
        self._batch = uuid.uuid4().hex
        self._running: dict[Any, Trial] = {}  # by future
        self._threads = 0
        self._looked_at = self._staffed_at = time.monotonic()

    def check_workers(self) -> None:
        """Those that are there now. One that joins later checks itself before its first trial."""
        while not self._look(TO_CONNECT):
            time.sleep(0.1)
        answers = self._on_all("check", self._briefing.versions, TO_ANSWER)
        for worker, answer in answers.items():
            _accepted(answer, worker)

    def run(self, trials: Sequence[Trial]) -> Arrivals:
        client, run, waiting = self._client, _remote("run"), iter(trials)
        # As a task's result, the parcel goes to each worker once. Unlike scattered data, it outlives them all.
        parcel = client.submit(bytes, self._briefing.parcel, key=f"parcel-{self._batch}")
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        left = len(trials)
        while left:
            for trial in islice(waiting, max(AHEAD * self._threads - len(self._running), 0)):
                arguments = (self._batch, self._briefing.versions, parcel, pickle.dumps(trial.order))
                future = client.submit(run, *arguments, key=f"trial-{uuid.uuid4().hex}", priority=-trial.case)
                self._running[future] = trial
                future.add_done_callback(finished.put)
            with suppress(queue.Empty):
                future = finished.get(timeout=LOOK_EVERY)
                yield self._running.pop(future), self._outcome(future)
                left -= 1
            if left and time.monotonic() > self._looked_at + LOOK_EVERY:
                self._look(TO_ANSWER)

    def close(self) -> None:
        """Where the scheduler has gone, the workers' processes end by themselves."""
        with suppress(Exception):
            if self._client.status == "running":
                self._ask(lambda: self._client.cancel(list(self._running)), TO_CLOSE)
                self._on_all("end", self._batch, TO_CLOSE)
        with suppress(Exception):
            self._client.close(timeout=TO_CLOSE)

    def _on_all(self, name: str, argument: object, timeout: float) -> dict[str, Answer]:
        """A worker that dies meanwhile is left out."""
        return dict(self._ask(lambda: self._client.run(_remote(name), argument, on_error="ignore"), timeout))

    def _ask(self, request: Callable[[], Awaitable[Any]], timeout: float) -> Any:
        """The client's methods have no time limit, but can be awaited with one on its event loop."""

        async def ask() -> Any:
            return await request()

        return self._client.sync(ask, callback_timeout=timeout)

    def _look(self, patience: float) -> int:
        """Count the workers' threads. Dask itself would wait for ever for a first one."""
        if self._client.status != "running":
            raise ConnectionError
        self._threads = sum(self._ask(self._client.scheduler.ncores, TO_ANSWER).values())
        self._looked_at = time.monotonic()
        if self._threads:
            self._staffed_at = self._looked_at
        elif self._looked_at > self._staffed_at + patience:
            raise GripstackError(f"the scheduler at {self._address} has no workers: start some, with `dask worker`")
        return self._threads

    def _outcome(self, future: Any) -> Outcome:
        from distributed import KilledWorker

        try:
            answer = dict(future.result(TO_ANSWER))
        except KilledWorker as killed:
            return Outcome(None, f"{killed.allowed_failures + 1} workers died while they had it")
        except (OSError, CancelledError) as error:
            if future.status != "error":
                raise
            raise GripstackError(f"a worker failed: {error}") from None
        except Exception as error:  # noqa: BLE001 (it comes from another computer)
            raise GripstackError(f"a worker failed: {type(error).__name__}: {error}") from None
        worker = answer.pop("worker")
        return Outcome(**_accepted(answer, worker))
