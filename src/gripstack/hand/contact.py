"""Where along the scissors an object presses, from the two force sensors behind each pad. Lengths are in m."""

import statistics

from gripstack.hand.load import POST_TOUCH
from gripstack.hand.moves import Moves


class ContactGauge:
    """A pad is a lever on its two posts: the nearer one bears more. Call `update` at each step of a steady touch."""

    def __init__(self, move: Moves) -> None:
        self._move, body = move, move.body
        self._places = {name: float(body.locate(name, {})[0]) for side in body.posts for name in side}
        self._sums, self._count = dict.fromkeys(self._places, 0.0), 0

    def update(self) -> bool:
        """Take a reading. As a condition, it is never true."""
        self._count += 1
        for name in self._sums:
            self._sums[name] += self._move.force([name])
        return False

    @property
    def contact(self) -> float | None:
        """The distance from the scissors' axes to the contact, or None unless every post has felt enough."""
        sides = [[(self._places[name], self._sums[name]) for name in side] for side in self._move.body.posts]
        for posts in sides:
            forces = [total / max(self._count, 1) for _, total in posts]
            if len(forces) < 2 or sum(forces) < POST_TOUCH or min(forces) < sum(forces) / 10:
                return None
        return statistics.fmean(sum(x * total for x, total in posts) / sum(f for _, f in posts) for posts in sides)
