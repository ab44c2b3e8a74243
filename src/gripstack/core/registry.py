"""Finds the installed plug-ins, and what each name stands for. One that is broken takes no other down with it."""

import keyword
import pkgutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, Generic, TypeVar

from gripstack.errors import GripstackError, InputError, hint
from gripstack.plugin import GROUP, BehaviourKind, BoardKind, Option, Plugin, Reference, Task

T = TypeVar("T")

_ENTRY_TYPES: dict[str, tuple[type, ...]] = {
    "rigs": (Path,),
    "boards": (BoardKind,),
    "behaviours": (BehaviourKind,),
    "commands": (str,),
    "demos": (str, Task),
}


@dataclass(frozen=True)
class Declared(Generic[T]):
    """Something that a plug-in declares under `name`. `origin` names the plug-in and its package, for messages.

    `package` is the top-level module that has the declaration.
    """

    name: str
    value: T
    origin: str
    plugin: Plugin
    package: str = ""

    def load(self, reference: Reference) -> Any:
        """Import what one of its references stands for, or raise GripstackError with the package's name."""
        try:
            return pkgutil.resolve_name(reference)
        except GripstackError:
            raise
        except (Exception, SystemExit) as error:
            raise GripstackError(f"{self.origin} is broken: {reference} gave {_describe(error)}") from error


class Table(Generic[T]):
    """All the things of one sort, by name. A name that two plug-ins declare stands for neither."""

    def __init__(self, sort: str, broken: list[str]) -> None:
        self._sort, self._broken = sort, broken
        self._claims: dict[str, list[Declared[T]]] = defaultdict(list)

    def add(self, declared: Declared[T]) -> None:
        """Enter a declaration."""
        self._claims[declared.name].append(declared)

    def __contains__(self, name: object) -> bool:
        return name in self._claims

    def __getitem__(self, name: str) -> Declared[T]:
        """Raises InputError for a name that is unknown or ambiguous."""
        if name not in self._claims:
            raise InputError(f"unknown {self._sort} {name!r}; {self.advice(name)}")
        if len(self._claims[name]) > 1:
            raise InputError(self._clash(name))
        return self._claims[name][0]

    def __iter__(self) -> Iterator[Declared[T]]:
        """Those whose names are not ambiguous."""
        return (claims[0] for claims in self._claims.values() if len(claims) == 1)

    def names(self) -> list[str]:
        """All that are declared, ambiguous or not."""
        return list(self._claims)

    def origins(self, name: str) -> str:
        """Who declares a name."""
        return " and ".join(claim.origin for claim in self._claims[name])

    def advice(self, name: str, *also: str) -> str:
        """What to say about an unknown name, where `also` are valid too. A broken plug-in may have had it."""
        return ". And ".join([hint(name, [*also, *self._claims]), *self._broken])

    def clashes(self) -> list[str]:
        """A message for each ambiguous name."""
        return [self._clash(name) for name, claims in self._claims.items() if len(claims) > 1]

    def _clash(self, name: str) -> str:
        return f"the {self._sort} {name!r} is declared by both {self.origins(name)}: uninstall one of them"


class Registry:
    """The declarations of these entry points."""

    def __init__(self, entry_points: list[metadata.EntryPoint]) -> None:
        self._broken: list[str] = []
        self.plugins: Table[Plugin] = Table("plug-in", self._broken)
        self.rigs: Table[Path] = Table("rig", self._broken)
        self.boards: Table[BoardKind] = Table("kind of board", self._broken)
        self.behaviours: Table[BehaviourKind] = Table("node", self._broken)
        self.commands: Table[Reference] = Table("command", self._broken)
        self.demos: Table[Task | Reference] = Table("demo", self._broken)
        if not any(_package(entry) == "gripstack" for entry in entry_points):
            self._broken.append("gripstack's own rigs are not registered: install it again, with pip or colcon")
        for entry in entry_points:
            self._add(entry)

    def problems(self) -> list[str]:
        """A message for each plug-in that is broken, and for each name that two declare."""
        tables = (self.plugins, self.rigs, self.boards, self.behaviours, self.commands, self.demos)
        return [*self._broken, *(clash for table in tables for clash in table.clashes())]

    def default_rig(self) -> str:
        """The rig that is meant where a user names none. gripstack's own plug-ins come first."""
        return next((rig.name for rig in self.rigs if rig.name == rig.plugin.default_rig), "")

    def scene_options(self) -> dict[str, Option]:
        """Those of all behaviours' scenes."""
        return {name: option for each in self.behaviours for name, option in each.value.scene_options.items()}

    def node_options(self) -> dict[str, Option]:
        """Those that set any behaviour's parameters."""
        return {name: option for each in self.behaviours for name, option in each.value.options.items()}

    def _add(self, entry: metadata.EntryPoint) -> None:
        origin = f"the plug-in {entry.name} of the package {_package(entry)}"
        try:
            plugin, package = _checked(entry.load()), entry.module.partition(".")[0]
        except (Exception, SystemExit) as error:  # noqa: BLE001 - it is a stranger's code
            self._broken.append(f"{origin} is broken, and is left out: {_describe(error)}")
            return
        self.plugins.add(Declared(entry.name, plugin, origin, plugin, package))
        for sort in _ENTRY_TYPES:
            for key, value in getattr(plugin, sort).items():
                getattr(self, sort).add(Declared(key, value, origin, plugin, package))


@cache
def registry() -> Registry:
    """What is installed. Only the declarations are imported."""
    entry_points = metadata.entry_points(group=GROUP)
    return Registry(sorted(entry_points, key=lambda entry: (_package(entry) != "gripstack", entry.name)))


def _package(entry: metadata.EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.module


def _checked(plugin: object) -> Plugin:
    if not isinstance(plugin, Plugin):
        raise TypeError(f"its entry point is a {type(plugin).__name__}, and must be a gripstack.plugin.Plugin")
    for sort in (field.name for field in fields(plugin) if field.name in _ENTRY_TYPES):
        entries, kinds = getattr(plugin, sort), _ENTRY_TYPES[sort]
        if not isinstance(entries, Mapping) or not all(isinstance(value, kinds) for value in entries.values()):
            wanted = " or ".join(kind.__name__ for kind in kinds)
            raise TypeError(f"its `{sort}` must be a dict of names and {wanted} values")
    for name, task in plugin.demos.items():
        if isinstance(task, Task) and not _are_of_one_behaviour(task.services):
            raise ValueError(f"the `services` of its task {name!r} must be one behaviour's, as in ('hook/lift',)")
    for name, board in plugin.boards.items():
        if not isinstance(board.firmware, Path):
            raise TypeError(f"the `firmware` of its kind {name!r} must be a Path")
        if board.code not in range(1, 255):
            raise ValueError(f"the `code` of its kind {name!r} must be from 32 to 254, not {board.code!r}")
    for name in plugin.commands:
        if len(name.split()) not in (1, 2):
            raise ValueError(f"the name of its command {name!r} must be one word, or a group and a word")
    for name in (name for kind in plugin.behaviours.values() for name in (*kind.options, *kind.scene_options)):
        if not name.isidentifier() or keyword.iskeyword(name):
            raise ValueError(f"the name of its option {name!r} must be a Python name")
    return plugin


def _are_of_one_behaviour(services: tuple[str, ...]) -> bool:
    groups = {service.rpartition("/")[0] for service in services}
    return len(groups) == 1 and "" not in groups


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
