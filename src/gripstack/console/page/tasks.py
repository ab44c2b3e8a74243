"""A behaviour's tasks, and how its latest run is going."""

import asyncio
import inspect
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

from gripstack.console.headline import sentence, under_way
from gripstack.console.page.controls import Controls
from gripstack.console.page.parameters import ParameterForm
from gripstack.console.page.widgets import Question, Readout, element, put, text
from gripstack.console.snapshot import Snapshot, Stage
from gripstack.console.units import show, split_unit, words
from gripstack.core.behaviour.catalog import BehaviourEntry
from gripstack.core.behaviour.exchange import Status
from gripstack.errors import GripstackError

LET_GO = "let_go"  # the service that, in every gripper, opens it where it is
MAX_STAGES = 40  # that are listed, from the end
_TONES = {"idle": "stale", "done": "ok", "holding": "ok", "cancelled": "warning", "failed": "error"}


def tone_of(stage: str) -> str:
    """The colour of a run's stage."""
    return _TONES.get(stage, "busy")


class Run:
    """The stages of a group's latest run, and what it has found out. `head` has room for a button."""

    def __init__(self, group: str, add_tasks: Callable[[], None] = lambda: None) -> None:
        self._group = group
        self._shown: tuple[object, ...] | None = None
        with element("div", "run-head") as self.head:
            text("h2", group)
            self._stage = text("span", classes="pill")
        with element("div", "progress"):
            self._reason = text("p", classes="run-reason")
            self._stages = element("ol", "stages", aria_label=f"Stages of {group}")
        add_tasks()
        with element("details", "found") as self._found:
            text("summary", "What it has found")
            self._values = Readout()

    def show(self, snapshot: Snapshot) -> None:
        """Nothing is sent while its run is as it was."""
        status, stages = snapshot.statuses.get(self._group), snapshot.stages.get(self._group, ())
        if (shown := (status, len(stages))) == self._shown:
            return
        self._shown = shown
        status = status or Status(stage="", reason="nothing has been heard from its node")
        hint = "no task has run yet" if status.stage == "idle" else ""
        self._stage.text, self._reason.text = words(status.stage or "absent"), sentence(status.reason or hint)
        put(self._stage, data_tone=tone_of(status.stage or "idle"))
        put(self._stages, data_run=status.run)
        self._list(stages)
        named = ((split_unit(name), value) for name, value in status.values.items() if value != "")
        self._values.show({name: show(value, unit) for (name, unit), value in named})
        self._found.visible = bool(status.values)

    def _list(self, stages: Sequence[Stage]) -> None:
        entered = [next(same) for name, same in groupby(stages, lambda each: each.status.stage) if name != "idle"]
        with self._stages.clear():
            for time, _, status in entered[-MAX_STAGES:]:
                with text("li", words(status.stage), title=status.reason, data_tone=tone_of(status.stage)):
                    text("time", f"{time - entered[0].time:.0f} s")


class Tasks:
    """A button for each of a behaviour's services, with its docstring's first paragraph, and its parameters."""

    def __init__(self, entry: BehaviourEntry, controls: Controls) -> None:
        self._group, self._controls = entry.group, controls
        self._run = Run(entry.group, partial(self._add_tasks, entry))
        with self._run.head:
            self._cancel = controls.button("Cancel", self._on_cancel)
        self._form = ParameterForm(entry, controls.steering)

    def show(self, snapshot: Snapshot) -> None:
        """Cancel is there while there is something to cancel."""
        self._run.show(snapshot)
        self._cancel.visible = under_way(snapshot.statuses.get(self._group, Status()))

    def _add_tasks(self, entry: BehaviourEntry) -> None:
        with element("ul", "tasks"):
            for name, service in entry.behaviour.services().items():
                with element("li"):
                    with element("div", "buttons"):
                        self._add_buttons(name, service.takes_data)
                    about = inspect.getdoc(getattr(entry.behaviour, name)) or ""
                    text("p", sentence(about.partition("\n\n")[0]))
        self._question = Question()

    def _add_buttons(self, name: str, takes_data: bool) -> None:
        if takes_data:
            self._controls.button(f"{words(name)} on", partial(self._start, name, True))
            self._controls.button(f"{words(name)} off", partial(self._start, name, False))
        elif name == LET_GO:
            self._controls.button(f"{words(name)}…", lambda _: self._ask_to_let_go())
        else:
            self._controls.button(words(name), partial(self._start, name, None))

    def _ask_to_let_go(self) -> None:
        with self._question.ask("It opens where it is, and whatever it holds will fall. Is someone holding the load?"):
            self._controls.button("Yes, let go", partial(self._start, LET_GO, None), "danger")

    async def _start(self, name: str, data: bool | None, beat: float) -> None:
        self._question.close()
        try:
            service, changes = f"{self._group}/{name}", self._form.changes()
            answer = await self._controls.order(beat, lambda robot: robot.start(service, data=data, **changes))
        except GripstackError as refusal:
            self._controls.tell(str(refusal))
            await self._form.point_at(str(refusal))
        else:
            if isinstance(answer, str):
                self._controls.tell(answer, "ok")

    async def _on_cancel(self, _: float) -> None:
        """Like the stop, it is for any page, however late."""
        await asyncio.to_thread(self._controls.steering.robot.cancel, self._group)
