"""Keeps a `Robot` connected to a running rig, through the rig's restarts, and looks at it while a page is watching."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace

from gripstack.console.snapshot import Snapshot, Stage, Subject
from gripstack.core.behaviour.catalog import behaviours_of
from gripstack.core.behaviour.exchange import UNHEARD, Observation, Status
from gripstack.core.config.description import Description
from gripstack.errors import GripstackError
from gripstack.script import Robot

PERIOD = 1 / 15  # s between looks at the sensors
SLOW_PERIOD = 0.25  # s between looks at all else
WATCHED_TIME = 2.0  # s for which it goes on looking after a page has last asked
STALE_TIME = 1.0  # s without a new reading
RETRY_TIME = 0.5  # s between attempts to connect
CLOSING_TIME = 1.5  # s for a verb to end with the console; a homing takes longer, and goes on without it
KEPT = 600  # observations, for plots
NOTHING = Snapshot(0.0, Observation(0.0, UNHEARD, {}, {}), stale="the console is looking for the rig")

_log = logging.getLogger(__name__)


class Live:
    """A context, with a thread of its own. `connect` gives a Robot, or raises GripstackError while there is no rig.

    `abandon` ends a `connect` that is waiting. Without a rig, a snapshot keeps the last readings, says why they are
    `stale`, and has the rig as `UNHEARD`.
    """

    def __init__(self, rig: Description, connect: Callable[[], Robot], abandon: Callable[[], None]) -> None:
        arms = {rig.file.boards[name].namespace: model for name, model in rig.models.items()}
        self.subject = Subject(rig.name, rig.model, arms, [entry.group for entry in behaviours_of(rig)], rig)
        self.rig = rig
        self.robot: Robot | None = None
        self._connect, self._abandon = connect, abandon
        self._is_lost = True
        self._snapshot = NOTHING
        self._history: deque[tuple[float, Observation]] = deque(maxlen=KEPT)
        self._asked_at = self._looked_at = self._advanced_at = self._slow_due = -math.inf
        self._wake = threading.Event()
        self._closing = False
        self._thread = threading.Thread(target=self._watch, name="live", daemon=True)

    def __enter__(self) -> "Live":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        self._wake.set()
        if self.robot:
            impatience = threading.Timer(CLOSING_TIME, self._abandon)
            impatience.start()
            self.robot.close()
            impatience.cancel()
        while self._thread.is_alive():
            self._abandon()
            self._thread.join(PERIOD)
        self._abandon()

    def snapshot(self) -> Snapshot:
        """The latest. It never waits, so one that comes after a pause in the asking is stale."""
        self._asked_at = now = time.monotonic()
        self._wake.set()
        latest = self._snapshot
        if not latest.stale and now - self._looked_at > STALE_TIME:
            return replace(latest, stale="the console has not read the rig yet")
        return latest

    async def look(self) -> Snapshot:
        """As `snapshot`, for a page."""
        return self.snapshot()

    async def history(self, start: float, end: float) -> list[tuple[float, Observation]]:
        """The observations after one time and up to another, of those that a page has watched."""
        return [(at, state) for at, state in self._history.copy() if start < at <= end]

    def _watch(self) -> None:
        """It connects even while nobody watches, so that a page's stop works from its first moment."""
        while not self._closing:
            try:
                self._look(self._connected())
            except Exception as error:  # noqa: BLE001 - whatever it was, the page must say that it is blind
                self._lose(error)
            time.sleep(RETRY_TIME if self._is_lost else PERIOD)
            self._wake.clear()
            if time.monotonic() - self._asked_at > WATCHED_TIME and not self._closing:
                self._wake.wait(10 * RETRY_TIME if self._is_lost else None)

    def _connected(self) -> Robot:
        """A Robot that has lost its rig is kept until there is another, since its `stop` may still get through."""
        if self._is_lost or not self.robot:
            lost, self.robot = self.robot, self._connect()
            self._is_lost = False
            if lost:
                lost.close()
        return self.robot

    def _look(self, robot: Robot) -> None:
        state, now, before = robot.state, time.monotonic(), self._snapshot
        if state.time != before.state.time:
            self._advanced_at = now
            if state.time < before.state.time:
                self._history.clear()
            self._history.append((state.time, state))
        is_silent = bool(state.positions) and now - self._advanced_at > STALE_TIME
        stale = f"the rig has sent no readings for {now - self._advanced_at:.0f} s" if is_silent else ""
        snapshot = replace(before, time=state.time, state=state, stale=stale)
        if now >= self._slow_due:
            self._slow_due = now + SLOW_PERIOD
            runs = {group: robot.statuses(group) for group in self.subject.groups}
            stages = {group: [Stage(at, group, status) for at, status in run] for group, run in runs.items() if run}
            snapshot = replace(
                snapshot,
                statuses=_left_loaded(before.statuses) | {group: run[-1].status for group, run in stages.items()},
                stages=stages,
                health=robot.health(),
                shapes=robot.shapes(),
                outputs=robot.outputs(),
            )
        self._snapshot, self._looked_at = snapshot, now

    def _lose(self, error: Exception) -> None:
        if not isinstance(error, GripstackError) and not self._closing:
            _log.error("The console could not read the rig", exc_info=error)
        before = self._snapshot
        self._snapshot = replace(before, state=replace(before.state, rig=UNHEARD), stale=str(error) or repr(error))
        self._is_lost = True


def _left_loaded(statuses: Mapping[str, Status]) -> dict[str, Status]:
    """What holds of these behaviours if their nodes have gone: a grip outlasts its node, but nothing watches it."""
    reason = "its node is not running, so nothing watches the grip"
    loaded = {group: status.run for group, status in statuses.items() if status.values.get("loaded")}
    return {group: Status(run, "failed", reason, values={"loaded": True}) for group, run in loaded.items()}
