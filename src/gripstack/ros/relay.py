"""Carries what a BridgeLink hears over to a script's own thread."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from operator import methodcaller

from gripstack.core.behaviour.base import BaseBehaviour
from gripstack.core.behaviour.exchange import Command, Observation
from gripstack.core.control.motions import MotionStatus


class Relay(BaseBehaviour):
    """Stands in for the script's behaviour in the session's thread, and keeps for it what happens there."""

    def __init__(self) -> None:
        super().__init__("relay", ())
        self.active = False  # whether the script has a run
        self.news = threading.Event()
        self.steps = 0
        self.motions: deque[MotionStatus] = deque()
        self.endings: deque[Callable[[BaseBehaviour], Command]] = deque(maxlen=1)

    @property
    def running(self) -> bool:
        return self.active

    def step(self, seen: Observation) -> Command:
        self.motions.extend(seen.motions)
        self.seen, self.steps = replace(seen, motions=()), self.steps + 1
        self.news.set()
        return Command()

    def interrupt(self, cause: str, reason: str, *, joints: bool = True, base: bool = True) -> Command:
        return self._end(methodcaller("interrupt", cause, reason, joints=joints, base=base))

    def lose_sight(self, reason: str) -> Command:
        return self._end(methodcaller("lose_sight", reason))

    def _end(self, ending: Callable[[BaseBehaviour], Command]) -> Command:
        if self.active:
            self.endings.append(ending)
            self.news.set()
        return Command()
