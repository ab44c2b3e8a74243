"""Every number of an observation that can be plotted, with its name and its unit."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from itertools import chain, islice
from numbers import Real
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np

from gripstack.console.snapshot import Subject
from gripstack.console.units import joint_unit
from gripstack.core.behaviour.catalog import rig_observer
from gripstack.core.behaviour.exchange import Observation

MAX_SIGNALS = 1000
MAX_DEPTH = 4  # of the fields within a report
FAMILIES = ("Sensors", "Base", "Joints")  # beside those of arrays
SI = ("", 1.0)  # the unit and the scale of a number that says nothing of them
DEGREES = math.degrees(1)
_ODOMETRY = {"x": ("m", 1), "y": ("m", 1), "yaw": ("°", DEGREES), "speed": ("m/s", 1), "turn_rate": ("°/s", DEGREES)}
_TYPES = {"FluidPressure": ("kPa", 1e-3), "WrenchStamped": ("N", 1), "Range": ("mm", 1e3), "Temperature": ("°C", 1)}
_FIELDS = {"acceleration": ("m/s²", 1), "turn_rate": ("°/s", DEGREES), "heights": ("mm", 1e3), "resistances": ("Ω", 1)}
_LEAST = {"heights": 0.0}  # a sensor that nothing touches gives metres below zero

Step = Callable[[Any], Any]


@dataclass(frozen=True)
class Signal:
    """`steps` lead from an observation to its number, which `scale` turns into its unit. Below `least`, it is none."""

    family: str
    name: str
    unit: str
    scale: float
    steps: tuple[Step, ...]
    least: float = -math.inf

    def of(self, state: Observation) -> float | None:
        """Its value, or None where it is missing or is no finite number, as a range without an echo."""
        part: Any = state
        try:
            for step in self.steps:
                part = step(part)
            value = float(part) * self.scale
        except (LookupError, AttributeError, TypeError, ValueError):
            return None
        return round(value, 4) if math.isfinite(value) and value >= self.least else None


class Signals:
    """Those of one robot. `known` grows as observations show more of them, and has them by name."""

    def __init__(self, subject: Subject) -> None:
        self.known: dict[str, Signal] = {}
        self._subject = subject
        channels = rig_observer(subject.rig).sensors if subject.rig else {}
        self._types = {topic: channel.type.rpartition("/")[2] for topic, channel in channels.items()}

    def learn(self, state: Observation) -> bool:
        """Returns whether there are new ones."""
        every = chain(self._sensors(state), self._reports(state), self._base(state), self._joints(state))
        present = {signal.name: signal for signal in islice(every, MAX_SIGNALS)}
        if are_new := not present.keys() <= self.known.keys():
            self.known = dict(islice((present | self.known).items(), MAX_SIGNALS))
        return are_new

    def _joints(self, state: Observation) -> Iterator[Signal]:
        for name in state.positions:
            if joint := self._subject.model.joints.get(name):
                (unit, scale), effort = joint_unit(joint), "N" if joint.prismatic else "N·m"
                yield Signal("Joints", f"{name} position", unit, scale, (attrgetter("positions"), itemgetter(name)))
                yield Signal(
                    "Joints", f"{name} speed", f"{unit}/s", scale, (attrgetter("velocities"), itemgetter(name))
                )
                yield Signal("Joints", f"{name} effort", effort, 1, (attrgetter("efforts"), itemgetter(name)))

    def _base(self, state: Observation) -> Iterator[Signal]:
        rig = self._subject.rig
        if rig.file.base if rig else any(vars(state.odometry).values()):
            for name, (unit, scale) in _ODOMETRY.items():
                yield Signal(
                    "Base", f"base {name.replace('_', ' ')}", unit, scale, (attrgetter("odometry"), attrgetter(name))
                )

    def _sensors(self, state: Observation) -> Iterator[Signal]:
        if state.range:
            yield Signal("Sensors", "range", "mm", 1e3, (attrgetter("range"), attrgetter("distance")))
        for name in state.forces:
            yield Signal("Sensors", f"{name} force", "N", 1, (attrgetter("forces"), itemgetter(name)))
        for name in state.switches:
            yield Signal("Sensors", f"{name} closed", "", 1, (attrgetter("switches"), itemgetter(name)))

    def _reports(self, state: Observation) -> Iterator[Signal]:
        """In the rig's order, and not that in which they arrived. The numbers of an array are a family of their own."""
        for topic, report in (dict.fromkeys(self._types) | dict(state.reports)).items():
            namespace = topic.rpartition("/")[0]
            arm = self._subject.arms.get(namespace)
            for path, steps in _numbers(report, MAX_DEPTH):
                name = " ".join([topic, *path]).replace("_", " ")
                unit, scale = _FIELDS.get(path[0], SI) if path else _TYPES.get(self._types.get(topic, ""), SI)
                if arm and len(path) == 2 and path[0] == "positions" and path[1] in arm.joints:
                    name, (unit, scale) = f"{namespace} {path[1]}", joint_unit(arm.joints[path[1]])
                family = name.rpartition(" ")[0] if path and path[-1].isdecimal() else "Sensors"
                least = _LEAST.get(path[0], -math.inf) if path else -math.inf
                yield Signal(family, name, unit, scale, (attrgetter("reports"), itemgetter(topic), *steps), least)


def _numbers(value: object, depth: int) -> Iterator[tuple[tuple[str, ...], tuple[Step, ...]]]:
    """The numbers within a board's report, whatever its type: for each, the names and the steps that lead to it."""
    if isinstance(value, (Real, np.bool_)):
        yield (), ()
    elif depth:
        for name, step in _parts(value):
            for path, steps in _numbers(step(value), depth - 1):
                yield (name, *path), (step, *steps)


def _parts(value: object) -> list[tuple[str, Step]]:
    if isinstance(value, Mapping):
        return [(str(key), itemgetter(key)) for key in value]
    if names := [field.name for field in fields(value)] if is_dataclass(value) else getattr(value, "_fields", ()):
        return [(name, attrgetter(name)) for name in names if name != "stamp"]
    if isinstance(value, (tuple, list)) or (isinstance(value, np.ndarray) and value.ndim):
        is_vector = isinstance(value, tuple) and len(value) == 3
        return [
            ("xyz"[index] if is_vector else str(index), itemgetter(index))
            for index in range(min(len(value), MAX_SIGNALS))
        ]
    return []
