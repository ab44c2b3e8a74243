"""What a rig in lock-step shows to people: what its bridge and its behaviours' nodes would publish."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from gripstack.core.behaviour.base import BaseBehaviour
from gripstack.core.behaviour.markers import DRAWING_PERIOD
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
        self._checkup = Checkup(loop.rig.roster)
        self._drawing = [each for each in behaviours if type(each).shapes is not BaseBehaviour.shapes]
        self._drawn_at = 0.0
        self._outputs: dict[str, object] = {}
        self._outputs_at: float | None = None

    def update(self) -> None:
        """Call it after each period. A drawing may depend on stages that have passed before anyone asks for it."""
        now = self._loop.hardware.time
        self._checkup.update(now)
        if now - self._drawn_at >= DRAWING_PERIOD:
            self._drawn_at = now
            for behaviour in self._drawing:
                behaviour.refresh()

    def health(self) -> list[Finding]:
        return list(self._checkup.findings)

    def shapes(self) -> list[Shape]:
        with self._lock:
            for behaviour in self._drawing:
                behaviour.refresh()
            return [shape for behaviour in self._drawing for shape in behaviour.shapes()]

    def outputs(self) -> dict[str, object]:
        with self._lock:
            if self._outputs_at != self._loop.hardware.time:
                self._outputs_at = self._loop.hardware.time
                for behaviour in self._behaviours:
                    behaviour.refresh()
                    values = {channel.topic: give() for channel, give in behaviour.outputs().items()}
                    self._outputs |= {topic: value for topic, value in values.items() if value is not None}
            return dict(self._outputs)
