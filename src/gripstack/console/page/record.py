"""The button that starts and ends a recording, and what has become of it."""

import math
import time

from gripstack.console.page.controls import Controls
from gripstack.console.page.widgets import put
from gripstack.console.units import clock


class Record:
    """All pages share one recording. It moves nothing, so any may start or end it."""

    def __init__(self, controls: Controls) -> None:
        self._controls = controls
        self._recorder = recorder = controls.steering.recorder
        self._ends, self._changed_at = False, -math.inf  # what the button does, and since when
        self._told = None if recorder.failed and not recorder.running else recorder.ended
        self._button = controls.button("Record", self._toggle, "record")

    def show(self) -> None:
        """When a recording ends, every page is told. If it has failed, so is a page that is opened later."""
        recorder = self._recorder
        if recorder.began is not None:
            self._button.text = f"End recording {clock(time.monotonic() - recorder.began, 0)}"
        else:
            self._button.text = "Starting…" if recorder.running else "Record"
        put(self._button, aria_pressed=recorder.running)
        if self._ends != recorder.running:
            self._ends, self._changed_at = recorder.running, time.monotonic()
        if self._told != recorder.ended:
            self._told = recorder.ended
            self._controls.tell(recorder.news, "error" if recorder.failed else "ok")

    async def _toggle(self, beat: float) -> None:
        """A press does what the button said then, which another page may have done meanwhile."""
        ends = self._ends if beat > self._changed_at else not self._ends
        if ends:
            await self._recorder.end()
        else:
            self._recorder.begin(self._controls.steering.robot)
