"""One page's buttons that command the robot, and what it tells its user about them."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import TypeVar

from nicegui import background_tasks, events
from nicegui.elements.mixins.text_element import TextElement

from gripstack.console.headline import sentence
from gripstack.console.page.pulse import Pulse
from gripstack.console.page.widgets import button, element, put, text
from gripstack.console.steering import Hold, Steering
from gripstack.core.behaviour.verbs import Until
from gripstack.errors import GripstackError
from gripstack.script import Robot

T = TypeVar("T")
Motion = Callable[[Robot, Until], bool]  # returns whether `until` ended it

SINGLE_CLICK = "event => event.detail < 2 && emit(window.beat)"
LAPSED = "the jog has ended, since the connection or this browser was too slow: press again"


class Controls:
    """Every refusal of a command ends up in its notice."""

    def __init__(self, steering: Steering, pulse: Pulse) -> None:
        self.steering, self.seat = steering, pulse.seat
        self._motions: list[Callable[[], Motion]] = []
        self._press, self._hold = 0, Hold(0.0)
        pulse.on_answer = self._on_answer
        pulse.on("stop", steering.stop, [])  # the page's own request gets the answer
        pulse.client.on_disconnect(self._leave)
        with element("div", "notice", role="alert") as self._notice:
            self._words = text("p")
            button("Close", self.tell)
        self.tell()

    @property
    def holding(self) -> bool:
        """Whether a control is held on this page."""
        return not self._hold.ended

    def tell(self, words: str = "", tone: str = "warning") -> None:
        """Show a sentence until the next command, or take the last one away."""
        self._words.text, self._notice.visible = sentence(words), bool(words)
        put(self._notice, data_tone=tone)

    def button(self, label: str, act: Callable[[float], Awaitable[None] | None], classes: str = "") -> TextElement:
        """`act` is given the beat that the page had last seen when it was pressed, which `order` wants."""

        async def on_click(event: events.GenericEventArguments) -> None:
            self.tell()
            try:
                if (doing := act(float(event.args))) is not None:
                    await doing
            except GripstackError as error:
                self.tell(str(error))

        return text("button", label, classes, type="button").on("click", on_click, js_handler=SINGLE_CLICK)

    async def order(self, beat: float, verb: Callable[[Robot], T]) -> T:
        """Do a verb, or raise GripstackError."""
        return await asyncio.wrap_future(self.steering.order(self.seat, beat, verb))

    def held(self, label: str, name: str, motion: Callable[[], Motion]) -> TextElement:
        """A control that moves the robot while it is held. `motion` is asked as it is pressed."""
        self._motions.append(motion)
        return text("button", label, "held", type="button", aria_label=name, data_control=len(self._motions) - 1)

    def _leave(self) -> None:
        self._hold.release()
        self.seat.seen_at = -math.inf  # or a page that is reloaded would be locked out by its former self

    def _on_answer(self, beat: float, press: int, control: int) -> None:
        if press and press <= self._press:
            self._hold.renew(beat)
            return
        self._hold.release()
        if press:
            self._press = press
            self.tell()
            try:
                self._hold, done = self.steering.hold(self.seat, beat, self._motions[control]())
            except GripstackError as error:
                self.tell(str(error))
            else:
                background_tasks.create(self._follow(self._hold, done))

    async def _follow(self, hold: Hold, done: Future[bool | None]) -> None:
        try:
            was_ended = await asyncio.wrap_future(done)
            news = "it goes no further that way" if was_ended is False else "" if hold.released else LAPSED
        except GripstackError as error:
            news = str(error)
        finally:
            hold.release()
        if news and not self._notice.is_deleted:
            self.tell(news)
