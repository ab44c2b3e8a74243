"""Weighs the hand with the arm: a push from below shows in the effort of the joint that lifts it."""

import statistics
from collections import deque

from gripstack.core.behaviour.glide import RAMP
from gripstack.hand.moves import Moves

SETTLED, REVERSED = RAMP + 0.1, 0.004  # s and m from the start of a move, by when all friction has turned round
STEADY = 0.6  # of the commanded speed, above which the hand moves steadily
SMOOTHING = 8  # samples in each mean: orders that reach a board unevenly shake its effort by several N
PUSH_TIME = 0.2  # s: longer than a stutter of the arm
HARD_PUSH, HARD_TIME = 6.0, 0.02  # N and s: the arm cannot wait, or it would stall
BASELINE_AGE, BASELINE_SAMPLES, LEAST_SAMPLES = 0.12, 60, 8  # s, and samples


class Scale:
    """Notices a push from below on the sinking hand. Call `pushed` or `weigh` at each step.

    Friction in the gears is greater than many a load. But it is constant while the joint keeps turning one way, so a
    step in the effort counts, and no model of the arm is needed.
    """

    def __init__(self, move: Moves, speed: float) -> None:
        self._run, self._move, self._speed = move.run, move, speed
        self._joint = move.body.lifter
        self._lever = move.body.lever(self._joint, move.run.seen.positions)
        self._began, self._from = move.run.elapsed, move.height
        self._latest: deque[tuple[float, float]] = deque(maxlen=SMOOTHING)  # efforts, and heights
        self._steady: deque[tuple[float, float]] = deque(maxlen=BASELINE_SAMPLES)
        self._free_at = self._soft_at = self._began
        self.free_height = move.height  # where it last felt no push
        self.lasted = False
        self.efforts: list[float] = []  # while it moved steadily

    def weigh(self) -> None:
        """Note the effort, if the hand moves steadily."""
        now, effort = self._run.elapsed, self._run.seen.efforts[self._joint]
        settled = now - self._began > SETTLED and abs(self._move.height - self._from) > REVERSED
        if settled and self._speed_now() > STEADY * self._speed:
            self._steady.append((now, effort))
            self.efforts.append(effort)

    def pushed(self, least: float) -> bool:
        """Whether a push of `least` N from below has lasted for `PUSH_TIME`, or a hard one has come."""
        now = self._run.elapsed
        self._latest.append((self._run.seen.efforts[self._joint], self._move.height))
        effort, height = map(statistics.fmean, zip(*self._latest, strict=True))
        before = [each for time, each in self._steady if now - time > BASELINE_AGE]
        push = (statistics.fmean(before) - effort) / self._lever if len(before) >= LEAST_SAMPLES else 0.0
        if push < max(HARD_PUSH, 2 * least):
            self._soft_at = now
        if push < least:
            self._free_at, self.free_height = now, height
            self.weigh()
        self.lasted = now - self._free_at > PUSH_TIME
        return self.lasted or now - self._soft_at > HARD_TIME

    def _speed_now(self) -> float:
        """The hand's vertical speed in m/s, without its sign."""
        seen, body = self._run.seen, self._move.body
        soon = {name: seen.positions[name] + 1e-3 * seen.velocities[name] for name in body.arm}
        return abs(float(body.hand(soon)[2] - body.hand(seen.positions)[2])) * 1e3
