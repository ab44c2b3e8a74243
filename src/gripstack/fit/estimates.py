"""A number that `fit` looked for, with its interval, or the reason why the recordings do not show it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from gripstack.core.model.robot_model import Array

CONFIDENCE = 0.95
KNOWN = 0.15  # the share of its value within which an interval must lie; the truth is then seldom 20% off
HELD_OUT = 5  # one piece in so many is kept out of the fit, for the plot

BASE, RANGER, LINK = "the base", "the ranger", "the link"  # the parts that are no joints

T = TypeVar("T")
Grade = Literal["known", "rough", "unknown"]


class Interval(NamedTuple):
    """A value, and the two ends of its confidence interval."""

    value: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, error: float, freedom: float = math.inf) -> "Interval":
        """From a standard error, which has so many degrees of freedom."""
        half = error * float(stats.t.ppf((1 + CONFIDENCE) / 2, freedom))
        return cls(float(value), float(value - half), float(value + half))

    @classmethod
    def of_jackknife(cls, values: Array, floor: float) -> "Interval":
        """For what cannot be negative, from its values for each of `without_each`, and a further standard error."""
        freedom = len(values) - 2
        return cls.around(values[0], math.hypot(math.sqrt(freedom) * values[1:].std(), floor), freedom).from_zero()

    @property
    def narrow(self) -> bool:
        """Whether it is narrow enough for the value to be called known."""
        return max(self.value - self.low, self.high - self.value) < KNOWN * self.value

    def scaled(self, factor: float) -> "Interval":
        """In another unit."""
        return Interval(*(each * factor for each in self))

    def from_zero(self) -> "Interval":
        """For what cannot be negative."""
        return Interval(*(max(0.0, each) for each in self))


@dataclass(frozen=True)
class Estimate:
    """`key` has the unit in it, and `part` is mostly a joint's name. `note` is why there is no `interval`.

    If there is one, `note` is what it rests on, beyond the recordings.
    """

    part: str
    key: str
    interval: Interval | None = None
    note: str = ""
    assumed: float | None = None  # what the other estimates took it to be, if it is not shown

    @property
    def grade(self) -> Grade:
        """How well the recordings show it."""
        return "unknown" if self.interval is None else "known" if self.interval.narrow else "rough"


def is_held_out(pieces: NDArray[np.int_]) -> NDArray[np.bool_]:
    """Which of these pieces, by their numbers, no fit may see."""
    return pieces % HELD_OUT == HELD_OUT - 1


def hold_out(pieces: Sequence[T]) -> tuple[list[T], list[T]]:
    """Those to fit, and those that are held out."""
    held = is_held_out(np.arange(len(pieces)))
    return list(compress(pieces, ~held)), list(compress(pieces, held))


def without_each(pieces: Array) -> Array:
    """For a jackknife: the sum of all pieces, and then that of all but the first, all but the second, and so on."""
    return np.asarray(pieces.sum(axis=0) - np.concatenate([np.zeros_like(pieces[:1]), pieces]))
