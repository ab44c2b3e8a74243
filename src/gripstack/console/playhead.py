"""A page's place in a bag."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from gripstack.console.replay.recording import Recording
from gripstack.console.snapshot import Snapshot
from gripstack.core.behaviour.exchange import Observation

T = TypeVar("T")

PLOT_PERIOD = 0.05  # s between a plot's points
START_TIME = 10.0  # s; if a bag's rig is ready before that, it opens there, since earlier there is nothing to see


class Replay:
    """A recording that all pages share. It is read in one thread, which is not theirs."""

    def __init__(self, recording: Recording, name: str) -> None:
        self.recording, self.subject, self.name = recording, recording.subject, name
        self._reader = ThreadPoolExecutor(1, "bag")

    async def read(self, method: Callable[..., T], *arguments: float) -> T:
        """Call one of the recording's methods."""
        return await asyncio.wrap_future(self._reader.submit(method, *arguments))


class Playhead:
    """Times are in s since the bag's start. `rate` is how many of them pass in a real second while it is `playing`."""

    def __init__(self, replay: Replay) -> None:
        self.replay, self.duration = replay, replay.recording.duration
        ready = [
            mark.time for mark in replay.recording.marks if mark.status.stage == "ready" and mark.time < START_TIME
        ]
        self.time = min(self.duration, ready[-1] + 2 * PLOT_PERIOD if ready else 0.0)
        self.rate, self.playing = 1.0, False
        self._moved_at = time.monotonic()
        self._shown: Snapshot | None = None

    def seek(self, to: float) -> None:
        """Go to a time, or as near to it as the bag has."""
        self.time, self._moved_at = min(self.duration, max(0.0, to)), time.monotonic()

    def toggle(self) -> None:
        """Play or pause. At the end, it plays from the start."""
        self.playing = not self.playing
        self.seek(0.0 if self.playing and self.time >= self.duration else self.time)

    async def look(self) -> Snapshot:
        """The robot at its present place."""
        if self.playing:
            self.seek(self.time + self.rate * min(time.monotonic() - self._moved_at, 1.0))
            self.playing = self.time < self.duration
        if self._shown is None or self._shown.time != self.time:
            self._shown = await self.replay.read(self.replay.recording.at, self.time)
        return self._shown

    async def history(self, start: float, end: float) -> list[tuple[float, Observation]]:
        """Observations after one time and up to another."""
        start = max(0.0, start + PLOT_PERIOD / 2)
        return await self.replay.read(self.replay.recording.history, start, end, PLOT_PERIOD) if start <= end else []
