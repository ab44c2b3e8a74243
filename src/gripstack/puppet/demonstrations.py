"""A sitting in which episodes are recorded: what each typed line does. It needs no ROS."""

import math
import os
import select
import time
from collections.abc import Callable, Iterator

from gripstack.bags import messages
from gripstack.bags.episodes import EpisodeWriter, check_task
from gripstack.core.behaviour.observer import JOINTS
from gripstack.core.behaviour.statuses import STATUS, run_status
from gripstack.core.behaviour.topics import JOINT_TRAJECTORY
from gripstack.errors import GripstackError, InputError, hint

MIRROR = run_status("puppet")
FOLLOWING = ("mirroring", "clutched")
WORDS = ["start", "keep", "discard", "task", "wait", "quit"]
HELP = "Enter starts an episode, and keeps it. Or type: start [SENTENCE], keep, discard, task SENTENCE, quit."
MAX_LINE = 4096  # bytes
MAX_WAIT = 3600.0  # s
SILENCE = 5.0  # real s without joint states; a simulator may be that slow


class _Stopped(Exception):
    """Ctrl-C has come, or the terminal has closed."""


class Sitting:
    """`pause` lets the recorder work for a moment, and says whether to go on. `kept` and `discarded` are the outcome.

    At a `terminal`, a wrong line is answered, and an empty one starts or keeps. In a pipe a wrong line is an error,
    and `start` waits `patience` s for the mirror.
    """

    def __init__(
        self,
        episodes: EpisodeWriter,
        namespace: str,
        task: str | None,
        pause: Callable[[], bool],
        say: Callable[[str], None],
        terminal: bool,
        patience: float,
    ) -> None:
        self._episodes, self._task, self._pause, self._say = episodes, task, pause, say
        self._prefix = f"/{namespace}/".replace("//", "/")
        self._terminal, self._patience = terminal, 0.0 if terminal else patience
        self._heard = 0, time.monotonic()  # how many joint states have come, and when the last did
        self._trouble = ""  # the first in this episode
        self.kept: list[dict[str, object]] = []
        self.discarded = 0

    def run(self, lines: Iterator[str | None]) -> None:
        """Obey lines until `quit` or their end. None means that there is none yet."""
        try:
            for line in lines:
                if line is not None:
                    if line.strip().lower() in ("quit", "q"):
                        break
                    self._try(line.strip())
                self._tick()
        except _Stopped:
            pass
        finally:
            if bag := self._episodes.bag:
                self._say(f"{bag.folder} was not kept. It stays on the disk, and exports leave it out.")

    def _try(self, line: str) -> None:
        if not line and self._terminal:
            line = "keep" if self._episodes.bag else "start"
        if not line or line.startswith("#"):
            return
        word, *rest = line.split(maxsplit=1)
        try:
            self._obey({"s": "start", "k": "keep", "d": "discard"}.get(word.lower(), word.lower()), "".join(rest))
        except InputError as error:
            if not self._terminal:
                raise InputError(f"the line {line[:80]!r}: {error}") from None
            self._say(str(error))

    def _obey(self, word: str, rest: str) -> None:
        if word not in WORDS:
            raise InputError(f"unknown word {word[:40]!r}; {hint(word, WORDS)}")
        if word == "task":
            self._task = check_task(rest)
            self._say(f"The task of the next episodes: {self._task}")
        elif word == "start":
            self._start(rest)
        elif word == "wait":
            self._wait(rest)
        elif rest:
            raise InputError(f"{word} stands alone on its line")
        elif not self._episodes.bag:
            raise InputError("no episode is being recorded")
        elif word == "keep":
            self._keep()
        else:
            self._episodes.discard()
            self.discarded += 1
            self._say("Discarded.")

    def _start(self, sentence: str) -> None:
        if self._episodes.bag:
            raise InputError("an episode is being recorded: keep or discard it first")
        self._task = check_task(sentence) if sentence else self._task
        if not self._task:
            raise InputError("say what the task is: start SENTENCE")
        deadline = time.monotonic() + self._patience
        while problem := self._problem():
            if time.monotonic() >= deadline:
                raise (InputError if self._terminal else GripstackError)(f"no episode was begun, since {problem}")
            self._tick()
        self._trouble = ""
        self._say(f"Recording {self._episodes.start(self._task).name}: {self._task}")

    def _keep(self) -> None:
        episodes = self._episodes
        assert episodes.bag
        if episodes.duration <= 0:
            raise InputError("the episode has no length yet")
        duration, recorded = episodes.duration, episodes.bag.counts
        if not any(episodes.latest[name][0].type == JOINT_TRAJECTORY for name in recorded):
            self._warn("no trajectory for the follower was heard, so it has no action")
        task = episodes.task
        path = episodes.keep()
        self.kept.append({"path": str(path), "task": task, "duration_s": round(duration, 3), "warning": self._trouble})
        self._say(f"Kept {path}: {duration:.1f} s.")

    def _wait(self, text: str) -> None:
        """By the rig's clock."""
        try:
            seconds = float(text)
        except ValueError:
            seconds = math.nan
        if not 0 <= seconds <= MAX_WAIT:
            raise InputError(f"wait takes a number of seconds, from 0 to {MAX_WAIT:g}")
        end = self._episodes.now + round(seconds * 1e9)
        while self._episodes.now < end:
            self._tick()
            if self._is_silent():
                raise GripstackError(f"{self._prefix}{JOINTS} fell silent")

    def _tick(self) -> None:
        if not self._pause():
            raise _Stopped
        if (count := self._episodes.counts[self._prefix + JOINTS]) != self._heard[0]:
            self._heard = count, time.monotonic()
        if self._episodes.bag and (problem := self._problem()):
            self._warn(problem)

    def _warn(self, trouble: str) -> None:
        if not self._trouble:
            self._trouble = trouble
            self._say(f"This episode may be of no use: {trouble}")

    def _is_silent(self) -> bool:
        is_stuck = self._episodes.counts[self._prefix + JOINTS] == self._heard[0]
        return is_stuck and time.monotonic() - self._heard[1] > SILENCE

    def _problem(self) -> str:
        """Why what happens now would be no demonstration, or nothing."""
        if not self._episodes.counts[self._prefix + JOINTS] or self._is_silent():
            return f"nothing is coming on {self._prefix}{JOINTS}"
        latest = self._episodes.latest.get(self._prefix + MIRROR.topic)
        stage = MIRROR.read(messages.decode(STATUS, latest[2])).stage if latest else "unheard"
        if stage == "approach":
            return "the follower has not caught up with the puppet"
        return "" if stage in FOLLOWING else f"the mirror is {stage}: engage it with `gripstack call puppet/engage`"


def typed_lines(descriptor: int) -> Iterator[str | None]:
    """The lines of a terminal or a pipe. It never waits, and gives None instead."""
    pending = b""
    while True:
        if not select.select([descriptor], [], [], 0)[0]:
            yield None
            continue
        try:
            data = os.read(descriptor, MAX_LINE)
        except OSError:  # the terminal has closed
            return
        *lines, pending = (pending + data).split(b"\n")
        if len(pending) > MAX_LINE:
            raise InputError(f"a line is longer than the limit of {MAX_LINE:,} bytes")
        for line in lines if data or not pending else [pending]:
            yield line.decode("utf-8-sig", errors="surrogateescape")
        if not data:
            return
