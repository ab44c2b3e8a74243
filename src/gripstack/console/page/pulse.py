"""The beats that tell a page and the console that the other is there. `browser/pulse.js` is the page's end."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from nicegui import events, ui

from gripstack.console.steering import Seat

WATCHING_TIME = 0.5  # s; a page that is further behind is sent only beats, so nothing piles up for it
IDLE_PERIOD = 1.0  # s between the beats of a page that does not answer


class Pulse(ui.element, component="../browser/pulse.js"):
    """Each beat is the console's time. A page that can be seen returns it, with the control that is held there.

    `on_answer` is given that time, the number of the press, which is 0 if there is none, and the control's number.
    """

    def __init__(self) -> None:
        super().__init__()
        self.seat = Seat()
        self.on_answer: Callable[[float, int, int], None] = lambda beat, press, control: None
        self._answered = asyncio.Event()
        self._is_current = True  # whether the page was brought up to date after the last beat
        self.on("answer", self._on_answer)

    async def beat(self) -> bool:
        """Send one. Returns whether the page is watching; if it is not, only after it has had time to answer."""
        now = time.monotonic()
        self._answered.clear()
        if self.client.has_socket_connection:
            self.run_method("beat", now, self._is_current)
        is_watching = now - self.seat.seen_at < WATCHING_TIME
        if not is_watching:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._answered.wait(), IDLE_PERIOD)
        self._is_current = is_watching or self._answered.is_set()
        return self._is_current

    def _on_answer(self, event: events.GenericEventArguments) -> None:
        returned, press, control = event.args
        beat = min(float(returned), time.monotonic())
        self.seat.seen_at = max(self.seat.seen_at, beat)
        self._answered.set()
        self.on_answer(beat, int(press), int(control))
