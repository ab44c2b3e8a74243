"""What a batch is made of: cells of settings, their trials, and what came of each."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from gripstack.plugin import Reference
from gripstack.sim.world import World

Flags = Mapping[str, Any]


@dataclass(frozen=True)
class Case:
    """One seed of a cell. `flags` are those of this trial alone, and `notes` join its result."""

    seed: int
    flags: Flags = field(default_factory=dict)
    about: str = ""
    notes: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Cell:
    """The trials of one combination of settings. `values` has what tells it from a sweep's other cells."""

    world: World
    flags: Flags
    cases: list[Case]
    values: Mapping[str, str] = field(default_factory=dict)

    @property
    def label(self) -> str:
        """Its name for people, which is empty outside a sweep."""
        return ", ".join(f"{name}={value}" for name, value in self.values.items())


class Order(NamedTuple):
    """All that a worker needs for one trial. `function` takes a stage and the flags, and gives the result."""

    function: Reference
    engine: str
    world: World
    seed: int
    flags: Flags


class Trial(NamedTuple):
    """An order, with the index of its cell and of its case there. Two with one `id` give one result."""

    id: str
    cell: int
    case: int
    order: Order


class Outcome(NamedTuple):
    """A trial's result, or else why it has none."""

    result: dict[str, Any] | None
    crash: str = ""
    wall_time_s: float = 0.0

    @property
    def success(self) -> bool:
        """Whether it has a result, and a good one."""
        return bool(self.result and self.result["success"])


def digest(*values: object) -> str:
    """A name for these values. The order of keys counts, as that of a scene's objects does."""
    text = json.dumps(to_jsonable_python(values, inf_nan_mode="strings", fallback=repr))
    return hashlib.sha256(text.encode()).hexdigest()[:20]
