"""Runs trials on this computer's cores."""

import os
import pickle
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing

from gripstack.errors import GripstackError
from gripstack.trials.crew import Answer, Briefing, Crew
from gripstack.trials.trial import Outcome, Trial

Arrivals = Generator[tuple[Trial, Outcome], None, None]


def run_here(briefing: Briefing, trials: Sequence[Trial], jobs: int | None = None) -> Arrivals:
    """Yield each outcome as it comes. None depends on `jobs`, which is by default one for each core."""

    def run(trial: Trial) -> tuple[Trial, Answer]:
        return trial, crew.run(pickle.dumps(trial.order))

    with ThreadPoolExecutor(jobs or len(os.sched_getaffinity(0))) as threads, closing(Crew(briefing)) as crew:
        try:
            for future in as_completed([threads.submit(run, trial) for trial in trials]):
                trial, answer = future.result()
                if "refusal" in answer:
                    raise GripstackError(f"the code has changed since the trials began: it has {answer['refusal']}")
                if "error" in answer:
                    raise GripstackError(answer["error"])
                yield trial, Outcome(**answer)
        except OSError as error:
            raise GripstackError(f"cannot start a trial's process: {error.strerror}; try fewer --jobs") from None
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
