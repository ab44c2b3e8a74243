"""A bag's time slider, with its stages marked along it."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import partial

from gripstack.console.page.tasks import tone_of
from gripstack.console.page.widgets import button, element, on_value, put, text
from gripstack.console.playhead import Playhead
from gripstack.console.snapshot import Stage
from gripstack.console.units import clock, words

RATES = (0.25, 1, 4, 16)
STEP = 0.1  # s by which an arrow key moves the slider
LEAP = """(event) => {
  const way = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (way && event.shiftKey) {
    event.preventDefault();
    event.target.valueAsNumber += 5 * way;
    event.target.dispatchEvent(new Event("input"));
  }
}"""  # with Shift, by 5 s
MAX_MARKS = 150  # in one lane; of more, the longest are drawn
RIG = "rig"  # the group of the rig's own states
_RIG_TONES = {"ready": "stale", "stopped": "error", "connecting": "warning"}


class Timeline:
    """There is a lane for each behaviour, and one for the rig if it was ever anything but ready."""

    def __init__(self, playhead: Playhead) -> None:
        self._playhead, self._marks = playhead, playhead.replay.recording.marks
        self._listed = -1
        self._dragged: float | None = None
        with element("footer", "timeline", aria_label="Time"):
            with element("div", "transport"):
                self._play = button("Play", playhead.toggle, "primary")
                button("‹", partial(self._skip, -1), aria_label="Previous stage", title="Previous stage")
                button("›", partial(self._skip, 1), aria_label="Next stage", title="Next stage")
                with element("select", aria_label="Rate") as rates:
                    for rate in RATES:
                        text("option", f"{rate:g}×", value=rate, selected=rate == playhead.rate)
                on_value(rates, "change", lambda rate: setattr(playhead, "rate", min(max(RATES), abs(float(rate)))))
                self._clock = text("time", classes="clock")
            with element("div", "track"):
                self._lanes = element("div", "lanes")
                end = math.ceil(playhead.duration / STEP) * STEP
                self._slider = element("input", type="range", min=0, max=f"{end:.1f}", step=STEP, aria_label="Time")
        self._slider.on("keydown", js_handler=LEAP)
        on_value(self._slider, "input", self._drag, throttle=0.05)
        put(self._slider, defaultValue=0)

    def show(self) -> None:
        """The slider is moved only by what its user did not do, or it would be pulled from under the pointer."""
        playhead = self._playhead
        self._play.text = "Pause" if playhead.playing else "Play"
        self._clock.text = f"{clock(playhead.time, 1)} / {clock(playhead.duration, 1)}"
        put(self._slider, aria_valuetext=clock(playhead.time, 1))
        if playhead.time != self._dragged:
            self._dragged = playhead.time
            self._slider.client.run_javascript(f"getHtmlElement({self._slider.id}).value = {playhead.time:f}")
        if len(self._marks) != self._listed:
            self._listed = len(self._marks)
            with self._lanes.clear():
                for group in dict.fromkeys(mark.group for mark in self._marks):
                    self._add_lane(group, [mark for mark in self._marks if mark.group == group])

    def _drag(self, to: str) -> None:
        self._playhead.playing = False
        self._playhead.seek(float(to))
        self._dragged = self._playhead.time

    def _skip(self, way: int) -> None:
        times, now = [0.0, *sorted(mark.time for mark in self._marks), self._playhead.duration], self._playhead.time
        index = bisect_right(times, now) if way > 0 else bisect_left(times, now) - 1
        self._playhead.seek(times[min(max(index, 0), len(times) - 1)])

    def _add_lane(self, group: str, marks: Sequence[Stage]) -> None:
        whole = self._playhead.duration or 1.0
        ends = [*(mark.time for mark in marks[1:]), whole]
        spans = [(mark, end - mark.time) for mark, end in zip(marks, ends, strict=True)]
        spans = [
            span for span in spans if span[0].status.stage not in (("ready",) if group == RIG else ("idle", "start"))
        ]
        if not spans:
            return
        longest = sorted(spans, key=lambda span: (span[0].status.stage != "failed", -span[1]))[:MAX_MARKS]
        with element("div", "lane", role="group", aria_label=f"Stages of {group}"):
            for (time, _, status), length in sorted(longest, key=lambda span: span[0].time):
                button(
                    words(status.stage),
                    partial(self._playhead.seek, time),
                    title=f"{group}, {clock(time, 1)}: {status.stage} {status.reason}",
                    tabindex=-1,  # the keyboard has the buttons that skip
                    data_tone=_RIG_TONES.get(status.stage, "busy") if group == RIG else tone_of(status.stage),
                    style=f"left: {time / whole:.3%}; width: {length / whole:.3%}",
                )
