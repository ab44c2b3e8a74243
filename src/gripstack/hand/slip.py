"""Tells from the range and the fingers' angle whether an object stays where it was between the scissors."""

import math
import statistics
from collections import deque

from gripstack.core.behaviour.base import Steps
from gripstack.hand.anatomy import SCISSOR
from gripstack.hand.echoes import Reading, consensus
from gripstack.hand.moves import Moves

MEDIAN_PINGS = 7
PUSHED_AWAY = 0.018  # m; less may come from one finger that slides the object to the middle
SHIFTED = 0.006  # m that the median of the latest pings may move, beyond its noise
SHIFTED_SIGMAS = 1.5  # of one ping; the median's own noise is half of that one's
CREPT_ANGLE = 0.04  # rad of the scissors; sponge gives less than that as the load comes on
CHECK_PINGS, CHECKS = 10, 3  # in one check of the range, and how many checks may be pooled
SURE = 2.5  # standard deviations from the limit, at which a check needs no more pings


class _Latest:
    """The latest pings, without lost echoes unless most are. Call `median` at each step."""

    def __init__(self, move: Moves, distance: float) -> None:
        self._move = move
        self.all: list[float] = []
        self._pings = deque([distance] * MEDIAN_PINGS, maxlen=MEDIAN_PINGS)
        move.listen()

    def median(self) -> float:
        if (ping := self._move.new_ping()) is not None:
            self._pings.append(ping)
            self.all.append(ping)
        echoes = [ping for ping in self._pings if ping < math.inf]
        return statistics.median_low(echoes) if len(echoes) > 2 else math.inf


class PushWatch:
    """Notices that the closing scissors push away an object which was about `before` m from the ranger."""

    def __init__(self, move: Moves, before: float) -> None:
        self.before, self._length = before, move.body.geometry.finger_length
        self._latest = _Latest(move, before)
        self.was_pushed = False

    def pushed(self) -> bool:
        """Whether the range has grown by more than noise and centring explain. Call it at each step."""
        distance, pings = self._latest.median(), self._latest.all
        if len(pings) == MEDIAN_PINGS and 0 < (first := consensus(pings).distance) < self._length:
            self.before = first
        self.was_pushed |= len(pings) >= MEDIAN_PINGS and self.before + PUSHED_AWAY < distance < self._length
        return self.was_pushed


class PinchWatch:
    """Notices an object that moves between the scissors: the range changes, or the fingers close after it."""

    def __init__(self, move: Moves, reading: Reading) -> None:
        self._hand, self._move = move.run, move
        self._reference = self._standing = reading
        self._latest = _Latest(move, reading.distance)
        self.angle = move.run.seen.positions[SCISSOR]

    @property
    def distance(self) -> float:
        """The range in m at which the object should stay."""
        return self._reference.distance

    def settle(self) -> None:
        """Take the scissors' angle as the reference for later checks, and begin to gather pings for `fix`."""
        self.angle = self._hand.seen.positions[SCISSOR]
        self._latest.all.clear()

    def stands(self) -> None:
        """Note the range at which the object stands on the desk: the first reading, and the pings since."""
        first = self._reference
        self._standing = self._reference = consensus([first.distance] * first.pings + self._latest.all)._replace(
            noise=first.noise
        )

    def recall(self) -> None:
        """Take that as the reference again. A long object may tilt, little by little, with its far edge on the desk."""
        self._reference = self._standing

    def fix(self) -> None:
        """Take the pings since `settle` as the reference for later checks, if they agree on a range."""
        reading = consensus(self._latest.all)
        if math.isfinite(reading.distance) and reading.pings >= CHECK_PINGS:
            self._reference = reading

    def outward(self, shift: float) -> float:
        """`shift` m along the hand's line, signed in the direction that helps the fingers to squeeze the object out."""
        return math.copysign(shift, -self.angle)

    def pushed(self) -> bool:
        """Whether the object has moved away from the ranger. Call it at each step."""
        return self._latest.median() - self.distance > self._tolerance

    def moved(self) -> bool:
        """Whether the object has moved either way, or tilted. Call it at each step."""
        turned = abs(self._hand.seen.positions[SCISSOR] - self.angle)
        return abs(self._latest.median() - self.distance) > self._tolerance or turned > CREPT_ANGLE

    def crept(self, limit: float) -> Steps[bool]:
        """Listen until it is clear whether the range has changed by `limit` m. Returns that, or that a pad let go."""
        pings, shift = self._latest.all, math.inf
        pings.clear()
        for check in range(1, CHECKS + 1):
            while len(pings) < check * CHECK_PINGS:
                if self.moved():
                    return True
                yield
            reading = consensus(pings)
            shift = abs(reading.distance - self.distance)
            noise = max(reading.noise, self._reference.noise)
            if abs(shift - limit) > SURE * noise * math.sqrt(1 / reading.pings + 1 / self._reference.pings):
                break
        return not (shift < limit and self._move.pinching())

    @property
    def _tolerance(self) -> float:
        return SHIFTED + SHIFTED_SIGMAS * self._reference.noise
