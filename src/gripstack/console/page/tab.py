"""One open page: its layout, and the loop that keeps it up to date for as long as it can be seen."""

import asyncio
import math
import time
from collections.abc import Sequence

from nicegui import background_tasks, ui

from gripstack.console.body import Body
from gripstack.console.headline import sentence
from gripstack.console.live import PERIOD, SLOW_PERIOD
from gripstack.console.page.controls import Controls
from gripstack.console.page.header import Header
from gripstack.console.page.health import Health, worst
from gripstack.console.page.jog import Jog
from gripstack.console.page.panels import PanelCard, declared_panels
from gripstack.console.page.plots import Plots
from gripstack.console.page.pulse import Pulse
from gripstack.console.page.record import Record
from gripstack.console.page.scene import Scene
from gripstack.console.page.tasks import Run, Tasks
from gripstack.console.page.timeline import Timeline
from gripstack.console.page.widgets import Tabs, card, element, put, text
from gripstack.console.playhead import Playhead, Replay
from gripstack.console.snapshot import Snapshot
from gripstack.console.steering import LEASE, Steering
from gripstack.core.behaviour.catalog import behaviours_of

HOLD_PERIOD = LEASE / 5  # s between beats while a control is held


class Tab:
    """Make it within a NiceGUI page. That of a `Replay` has nothing that commands."""

    def __init__(self, source: Steering | Replay, body: Body) -> None:
        self._subject = subject = source.subject
        self._source = source.live if isinstance(source, Steering) else Playhead(source)
        self._pulse = Pulse()
        ui.page_title(f"{subject.name} · gripstack")
        with element("div", "console", data_stale=True) as self._root:
            self._controls = Controls(source, self._pulse) if isinstance(source, Steering) else None
            self._header = Header(subject, self._controls, source.name if isinstance(source, Replay) else "")
            with element("main"):
                with element("section", "card view", aria_label="The robot in 3D"):
                    self._scene = Scene(body)
                    self._stale = text("p", classes="stale-note")
                with element("div", "card side"):
                    self._add_side(source.recording.notes if isinstance(source, Replay) else ())
                with element("div", "below"):
                    self._add_cards()
            self._timeline = Timeline(self._source) if isinstance(self._source, Playhead) else None
        background_tasks.create(self._keep_up(), name="tab")

    def _add_side(self, notes: Sequence[str]) -> None:
        subject, controls = self._subject, self._controls
        self._tabs = tabs = Tabs()
        self._runs: list[Tasks | Run] = []
        if subject.groups:
            with tabs.pane("Tasks"):
                if controls:
                    self._runs += [Tasks(entry, controls) for entry in behaviours_of(controls.steering.live.rig)]
                else:
                    self._runs += map(Run, subject.groups)
        self._jog_tab = "Jog" if controls else "Joints"
        with tabs.pane(self._jog_tab):
            self._jog = Jog(subject, controls)
        with tabs.pane("Health"):
            for note in notes:
                text("p", sentence(note), "hint")
            self._health = Health(subject)

    def _add_cards(self) -> None:
        rig = self._subject.rig
        self._panels = [PanelCard(declared, rig, self._scene) for declared in declared_panels(rig)] if rig else []
        with card("Plots", "plots") as head:
            self._plots = Plots(self._subject, self._source.history, head)
            with head:
                self._record = Record(self._controls) if self._controls else None

    async def _keep_up(self) -> None:
        """If this ends by a bug, so do the beats, and the page says that it is old."""
        slow_due = -math.inf
        while not self._pulse.is_deleted:
            began = time.monotonic()
            if not await self._pulse.beat() or self._pulse.is_deleted:
                continue
            snapshot = await self._source.look()
            self._scene.pose(snapshot.state)
            if began >= slow_due:
                slow_due = began + SLOW_PERIOD
                await self._show(snapshot)
            period = HOLD_PERIOD if self._controls and self._controls.holding else PERIOD
            await asyncio.sleep(max(began + period - time.monotonic(), period / 4))

    async def _show(self, snapshot: Snapshot) -> None:
        put(self._root, data_stale=bool(snapshot.stale))
        self._stale.text = f"Not current: {snapshot.stale}" if snapshot.stale else ""
        self._header.show(snapshot)
        for run in self._runs:
            run.show(snapshot)
        self._tabs.flag("Health", worst(snapshot.health))
        self._jog.watch(snapshot)
        if self._tabs.current == self._jog_tab:
            self._jog.show(snapshot)
        elif self._tabs.current == "Health":
            self._health.show(snapshot)
        self._scene.draw("behaviours", snapshot.shapes)
        for panel in self._panels:
            panel.show(snapshot)
        for part in (self._record, self._timeline):
            if part:
                part.show()
        await self._plots.show(snapshot)
