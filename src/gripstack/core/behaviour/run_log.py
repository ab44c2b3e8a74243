"""Keeps the statuses of a behaviour's latest run."""

from collections import deque

from gripstack.core.behaviour.exchange import Status

KEPT_STATUSES = 1000


class RunLog:
    """One thread adds to it, and any may read it. Times are the rig's, in s."""

    def __init__(self) -> None:
        self._entries: deque[tuple[float, Status]] = deque(maxlen=KEPT_STATUSES)

    def add(self, time: float, status: Status) -> None:
        """Another run begins a new log. So does a time that has gone back, as that of a new simulation has."""
        if self._entries and self._entries[-1][1].run == status.run and self._entries[-1][0] <= time:
            self._entries.append((time, status))
        else:
            self._entries = deque([(time, status)], maxlen=KEPT_STATUSES)

    def entries(self) -> list[tuple[float, Status]]:
        """Oldest first."""
        return list(self._entries.copy())
