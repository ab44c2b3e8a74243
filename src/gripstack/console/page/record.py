"""The button that starts and ends a recording, and what has become of it."""

import shlex
import time

from gripstack.console.headline import sentence
from gripstack.console.page.controls import Controls
from gripstack.console.page.widgets import put
from gripstack.console.units import clock


class Record:
    """All pages share one recording. It moves nothing, so any may start or end it."""

    def __init__(self, controls: Controls) -> None:
        self._controls, self._recorder = controls, controls.steering.recorder
        self._was_running = self._recorder.running
        self._button = controls.button("Record", self._toggle, "record")

    def show(self) -> None:
        """When a recording ends, for whatever reason, every page is told."""
        recorder = self._recorder
        if recorder.began is not None:
            self._button.text = f"End recording {clock(time.monotonic() - recorder.began, 0)}"
        else:
            self._button.text = "Starting…" if recorder.running else "Record"
        put(self._button, aria_pressed=recorder.running)
        if self._was_running and not recorder.running:
            if recorder.failed:
                self._controls.tell(f"the recording has failed. {sentence(recorder.news)}", "error")
            else:
                command = f"gripstack console --bag {shlex.quote(str(recorder.bag))}"
                self._controls.tell(f"{recorder.news} To see it: “{command}”", "ok")
        self._was_running = recorder.running

    async def _toggle(self, _: float) -> None:
        if self._was_running:
            await self._recorder.end()
        else:
            self._recorder.begin(self._controls.steering.robot)
            self._was_running = True
