"""What stands between the pages and the robot: one page is in control, and nothing is done that is not wanted now.

A page shows that it is there by returning the times of the beats that it is sent. All times are `time.monotonic`'s.
"""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from gripstack.console.headline import under_way
from gripstack.console.live import Live
from gripstack.console.recorder import Recorder
from gripstack.core.behaviour.verbs import Until
from gripstack.errors import GripstackError
from gripstack.script import Robot

T = TypeVar("T")

LEASE = 0.2  # s after the last beat that a page has returned while its control was held
ORDER_TIME = 2.0  # s after the beat that its page had last seen, in which a command must begin
AWAY_TIME = 2.0  # s without a beat returned, after which a page has closed or is hidden, and gives up its control
STOPPERS = 32  # threads; a stop may wait some seconds for a bridge that has gone
TOO_LATE = "that was not done: it reached the robot too late, since the connection or this computer is slow"


@dataclass(eq=False)
class Seat:
    """One page. `seen_at` is the time of the latest beat that it has returned."""

    seen_at: float = -math.inf


@dataclass
class Hold:
    """One press of a control that moves the robot while it is held. Once it has ended, nothing renews it."""

    expires: float
    released: bool = False

    @property
    def ended(self) -> bool:
        """Whether the control was let go, or its page has fallen silent."""
        return self.released or time.monotonic() >= self.expires

    def renew(self, beat: float) -> None:
        """The control was still held when this beat reached the page."""
        if not self.ended:
            self.expires = max(self.expires, beat + LEASE)

    def release(self) -> None:
        """The control was let go."""
        self.released = True


class Steering:
    """A context. Call it from one thread. It never waits for the rig."""

    def __init__(self, live: Live, recorder: Recorder) -> None:
        self.live, self.recorder, self.subject = live, recorder, live.subject
        self._holder: Seat | None = None
        self._hold: Hold | None = None
        self._stopped_at = -math.inf
        self._stoppers = ThreadPoolExecutor(STOPPERS, "stop")
        self._verbs = ThreadPoolExecutor(1, "verbs")  # a Robot does one at a time

    def __enter__(self) -> "Steering":
        return self

    def __exit__(self, *_: object) -> None:
        """It ends a jog. A task belongs to the rig, and goes on."""
        self._release()
        self._verbs.shutdown(wait=False, cancel_futures=True)
        self._stoppers.shutdown(wait=False)

    @property
    def robot(self) -> Robot:
        """The rig, or GripstackError while there is none."""
        if robot := self.live.robot:
            return robot
        raise GripstackError(f"the console is not connected: {self.live.snapshot().stale}")

    def is_locked(self, seat: Seat) -> bool:
        """Whether another page has the control."""
        holder = self._holder
        return holder is not None and holder is not seat and time.monotonic() - holder.seen_at < AWAY_TIME

    def take(self, seat: Seat) -> None:
        """Give this page the control, unless the other is moving the robot just now."""
        if self._holder is not seat and self._hold and not self._hold.ended:
            raise GripstackError("someone is moving the robot from another page just now")
        self._holder = seat

    def stop(self) -> Future[None]:
        """Latch the stop, for any page. Commands that were given before it are dropped, also those on their way."""
        self._stopped_at = time.monotonic()
        self._release()
        return self._stoppers.submit(self._latch)

    def order(self, seat: Seat, beat: float, verb: Callable[[Robot], T]) -> Future[T]:
        """Do a verb in its turn, for a page that had seen this beat when its user asked."""
        if self.is_locked(seat):
            raise GripstackError("another page has the control: take it first")
        if self._hold and not self._hold.ended:
            raise GripstackError("let go of the jog first")
        robot = self.robot
        if self.live.snapshot().state.rig.state == "homing":
            raise GripstackError("wait until the homing has ended, or stop it")
        self._holder = seat

        def in_turn() -> T:
            if self._stopped_at >= beat:
                raise GripstackError("that was not done, since the robot was stopped meanwhile")
            if not 0 <= time.monotonic() - beat < ORDER_TIME:
                raise GripstackError(TOO_LATE)
            try:
                return verb(robot)
            finally:
                if self._stopped_at >= beat:  # a `resume` that was under way must not undo it
                    self._latch()

        return self._verbs.submit(in_turn)

    def hold(self, seat: Seat, beat: float, motion: Callable[[Robot, Until], T]) -> tuple[Hold, Future[T | None]]:
        """Begin a motion, which is given what ends it. The page must renew the hold with each beat."""
        snapshot = self.live.snapshot()
        if snapshot.stale:
            raise GripstackError(f"nothing is moved blindly: {snapshot.stale}")
        if busy := [group for group, status in snapshot.statuses.items() if under_way(status)]:
            raise GripstackError(f"{busy[0]} is at work: cancel its task first")
        hold = Hold(beat + LEASE)
        done = self.order(seat, beat, lambda robot: None if hold.ended else motion(robot, lambda _: hold.ended))
        self._hold = hold
        return hold, done

    def _latch(self) -> None:
        robot = self.robot
        try:
            robot.stop()
        except GripstackError:
            if self.robot is robot:
                raise
            self.robot.stop()  # it has been replaced meanwhile

    def _release(self) -> None:
        if self._hold:
            self._hold.release()
