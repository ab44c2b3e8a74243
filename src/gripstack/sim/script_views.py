"""What a rig in lock-step shows to people: what its bridge and its behaviours' nodes would publish."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from gripstack.core.behaviour.base import BaseBehaviour
from gripstack.core.behaviour.shapes import Shape
from gripstack.core.boards.findings import Finding
from gripstack.core.checks.checkup import Checkup
from gripstack.sim.lockstep import Lockstep


class LockstepViews:
    """Any thread may ask. `lock` is held while the simulation steps."""

    def __init__(
        self, loop: Lockstep, behaviours: Sequence[BaseBehaviour], lock: AbstractContextManager[object]
    ) -> None:
        self._loop, self._behaviours, self._lock = loop, behaviours, lock
        self.checkup = Checkup(loop.rig.roster)  # its owner updates it after each period
        self._outputs: dict[str, object] = {}
        self._outputs_at: float | None = None

    def health(self) -> list[Finding]:
        return list(self.checkup.findings)

    def shapes(self) -> list[Shape]:
        with self._lock:
            self._refresh()
            return [shape for behaviour in self._behaviours for shape in behaviour.shapes()]

    def outputs(self) -> dict[str, object]:
        with self._lock:
            if self._outputs_at != self._loop.hardware.time:
                self._outputs_at = self._loop.hardware.time
                self._refresh()
                for behaviour in self._behaviours:
                    values = {channel.topic: give() for channel, give in behaviour.outputs().items()}
                    self._outputs |= {topic: value for topic, value in values.items() if value is not None}
            return dict(self._outputs)

    def _refresh(self) -> None:
        for behaviour in self._behaviours:
            behaviour.refresh()
