"""rclpy's executor, at about half its cost."""

import time

from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor

MISMATCH_PERIOD = 1.0  # s between two looks for a peer of another QoS or type


class Executor(SingleThreadedExecutor):
    """It looks for mismatched peers once in `MISMATCH_PERIOD`, and not at every message.

    rclpy builds its wait anew after each callback. Each publisher and subscription adds two events to that, which only
    log a warning, and which are kept until they are taken.
    """

    def __init__(self, context: Context | None = None) -> None:
        super().__init__(context=context)
        self._looked_for: set[object] = set()
        self._look_again_at = 0.0

    def spin_once(self, timeout_sec: float | None = None) -> None:
        if (now := time.monotonic()) >= self._look_again_at:
            self._looked_for, self._look_again_at = set(), now + MISMATCH_PERIOD
        super().spin_once(timeout_sec)

    def can_execute(self, entity: object) -> bool:
        if entity in self._looked_for:
            return False
        can = super().can_execute(entity)
        if can and "INCOMPATIBLE" in str(getattr(entity, "event_type", "")):
            self._looked_for.add(entity)
        return can
