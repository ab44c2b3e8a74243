"""The demo, and so the trials, of a `Task` that a plug-in declares."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gripstack.cli import options
from gripstack.cli.showing import Showing
from gripstack.core.registry import Declared
from gripstack.errors import InputError, hint
from gripstack.plugin import Plugin, Task

if TYPE_CHECKING:
    from gripstack.core.behaviour.exchange import Status
    from gripstack.sim.hardware import Hardware

SETTLE_TIME = 1.0  # s from a run's end until it is judged, in which a poor grip lets go
TIME_LIMIT = 600.0  # simulated s for each service
PERFORM = f"{__name__}:perform"


def demo_of(name: str, task: Task) -> Callable[..., dict[str, Any]]:
    """The function that a plug-in would otherwise write."""

    def demo(
        showing: Showing,
        scene: options.SceneFlag = None,
        changes: options.SetFlag = None,
        rig: options.RigFlag = task.rig,
    ) -> dict[str, Any]:
        return perform(showing, task, scene, changes, rig)

    demo.__name__, demo.__doc__ = name, task.help or f"Call {' and then '.join(task.services)}, on {task.rig}."
    return demo


def perform(showing: Showing, task: Task, scene: Path | None, changes: list[str] | None, rig: str) -> dict[str, Any]:
    """Call the task's services in turn, in the rig's own scene or the file's."""
    from gripstack.core.behaviour.catalog import behaviours_of
    from gripstack.sim.default_scene import default_hardware
    from gripstack.sim.tasks import Job

    description = options.open_rig(rig)
    entries = behaviours_of(description)
    offered = {f"{entry.group}/{name}": entry for entry in entries for name in entry.behaviour.services()}
    for service in task.services:
        if service not in offered:
            raise InputError(f"{description.name} has no service {service!r}; {hint(service, list(offered))}")
    entry = offered[task.services[0]]
    settings = options.settings_of(description, entry.key, entry.behaviour.parameters, changes)
    job = Job.of(entry.behaviour, entry.key, [service.rpartition("/")[2] for service in task.services], settings)
    judge = Declared("", task, "the judge of a plug-in's task", Plugin()).load(task.judge)
    hardware = default_hardware(description, showing.seed, showing.engine, showing.world, scene=scene)
    return showing.run(hardware, job, _Referee(hardware, judge))


class _Referee:
    def __init__(self, hardware: "Hardware", judge: "Callable[[dict[str, list[float]], Status], bool]") -> None:
        self._hardware, self._judge = hardware, judge
        self._ended_at, self._deadline = math.inf, hardware.time + TIME_LIMIT

    def watch(self, status: "Status") -> bool:
        from gripstack.core.behaviour.exchange import ENDINGS

        now = self._hardware.time
        if status.stage in ENDINGS:
            self._ended_at = min(self._ended_at, now)
        if now < min(self._ended_at + SETTLE_TIME, self._deadline):
            return False
        self._ended_at, self._deadline = math.inf, now + TIME_LIMIT
        return True

    def result(self, status: "Status") -> dict[str, Any]:
        from gripstack.core.behaviour.exchange import ENDINGS
        from gripstack.script.truth import Truth
        from gripstack.sim.tasks import went_well

        truth = Truth(self._hardware)
        positions = {name: truth.position(name).tolist() for name in truth.names}
        claimed = went_well(status)
        success = claimed and bool(self._judge(positions, status))
        reason = status.reason or f"the run ended in {status.stage}"
        if status.stage not in ENDINGS:
            reason = f"the run was still in its stage {status.stage} after {TIME_LIMIT:g} s"
        elif claimed:
            reason += ", and the simulator agrees" if success else ", but the simulator disagrees"
        return {
            "success": success,
            "reason": reason,
            "sim_time_s": self._hardware.time,
            "stage": status.stage,
            "cause": status.cause,
            "false_claim": claimed and not success,
            "values": {name: value for name, value in status.values.items() if _is_plain(value)},
            "positions_m": positions,
        }


def _is_plain(value: object) -> bool:
    """JSON has no NaN."""
    return not isinstance(value, float) or math.isfinite(value)
