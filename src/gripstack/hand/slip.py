"""Tells from the range and the fingers' angle whether a pinched object stays where it was."""

import statistics
from collections import deque

from gripstack.hand.anatomy import SCISSOR
from gripstack.hand.moves import Moves
from gripstack.hand.stages import SLIPPED
from gripstack.robot.behaviour import Observation, Steps

CREPT = 0.003  # m, in a mean of ten pings
CREPT_ANGLE = 0.012  # rad of the scissors
LOST_ANGLE = 0.05  # rad by which fingers close once the object has gone


class PinchWatch:
    """Notices an object that moves between the scissors: the range changes, or the fingers close after it."""

    def __init__(self, move: Moves, distance: float) -> None:
        self._hand, self._move = move.run, move
        self.distance, self.angle = distance, move.run.seen.positions[SCISSOR]
        self._pings = deque([distance] * 5, maxlen=5)
        self._move.listen()

    def settle(self) -> Steps:
        """Take the object's present place as the right one."""
        self.distance = yield from self._move.measure(10)
        self.angle = self._hand.seen.positions[SCISSOR]
        self._pings.extend([self.distance] * 5)

    def pushed(self) -> bool:
        """Call at each step."""
        return self._shift() > 2 * CREPT

    def moved(self) -> bool:
        """Call at each step."""
        return abs(self._shift()) > 2 * CREPT or abs(self._hand.seen.positions[SCISSOR] - self.angle) > CREPT_ANGLE

    def crept(self) -> Steps:
        """A closer look, which takes a moment."""
        distance = yield from self._move.measure(10)
        return not abs(distance - self.distance) < CREPT or self.moved() or not self.holds(self._hand.seen)

    def holds(self, seen: Observation) -> bool:
        """From one observation."""
        near = seen.range is None or not abs(seen.range.distance - self.distance) > SLIPPED
        touching = all(seen.switches.get(pad, False) for pad in self._move.body.pads)
        return touching and near and seen.positions[SCISSOR] > self.angle - LOST_ANGLE

    def _shift(self) -> float:
        if (ping := self._move.new_ping()) is not None:
            self._pings.append(ping)
        return statistics.median(self._pings) - self.distance
