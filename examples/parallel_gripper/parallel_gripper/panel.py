"""The gripper's card in the console."""

import math

from nicegui import ui

from gripstack import Description, Panel, Snapshot
from parallel_gripper.board import FORCE


class GripPanel(Panel):
    title = "Grip"

    def __init__(self, rig: Description) -> None:
        super().__init__(rig)
        self.label, self.bar = ui.label(), ui.linear_progress(show_value=False, size="8px")

    def show(self, snapshot: Snapshot) -> None:
        force = snapshot.state.reports.get(FORCE.topic, math.nan)
        self.label.text = "The load cell gives no reading." if math.isnan(force) else f"The pad feels {force:.1f} N."
        self.bar.value = 0 if math.isnan(force) else round(force / 20, 2)  # it is full at 20 N
