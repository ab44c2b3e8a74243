"""Flattens any message into cells, with a column for each of its fields."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import is_dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from gripstack.bags.export.schemas import Field, Schema
from gripstack.bags.export.table import Cells, Layout
from gripstack.bags.export.units import unit_of
from gripstack.core.boards.channels import Message

MAX_ITEMS, MAX_BYTES = 4096, 64  # of one list; a longer one, such as a picture's, is left out
_TIMES = ("builtin_interfaces/msg/Time", "builtin_interfaces/msg/Duration")
_OWN_TYPES = ("bool", "string", "float32", "float64", "uint64")  # any other is an int64, which can be subtracted


class _List(NamedTuple):
    get: Callable[[Message], Any]
    path: str
    unit: str
    type: str  # of its columns, if it has numbers. Others are one cell of JSON.
    limit: int


class Fields:
    """Those of `fields`, and all within them. `too_long` gathers the lists of which only the length was taken."""

    def __init__(self, schema: Schema, kind: str, fields: Iterable[Field], too_long: set[str]) -> None:
        self._schema, self._too_long = schema, too_long
        self._plain: dict[str, tuple[str, str]] = {}  # each one's column and its type, by its path
        self._times: dict[str, Callable[[Message], Message]] = {}
        self._lists: list[_List] = []
        self._add(kind, fields, "", "")
        self._get = _getter(list(self._plain))
        self._layout = lru_cache(256)(self._make_layout)

    def cells(self, message: Message) -> Cells:
        """Its times come first, then its single values, and then its lists."""
        values = [(time := get(message)).sec + time.nanosec / 1e9 for get in self._times.values()]
        values += self._get(message)
        lengths = []
        for each in self._lists:
            items = each.get(message)
            if len(items) > each.limit:
                self._too_long.add(each.path)
                values.append(len(items))
                lengths.append(-1)
            elif each.type:
                values += items.tolist()
                lengths.append(len(items))
            else:
                values.append(json.dumps(items, default=_plain, ensure_ascii=False) if items else "[]")
                lengths.append(0)
        return self._layout(tuple(lengths)), values

    def _add(self, kind: str, fields: Iterable[Field], prefix: str, outer_unit: str) -> None:
        for field in fields:
            path, unit = prefix + field.name, unit_of(kind, field.name) or outer_unit
            column_type = field.type if field.type in _OWN_TYPES else "int64"
            if field.is_list:
                has_numbers = not field.is_message and field.type != "string"
                limit = MAX_BYTES if field.type in ("uint8", "int8", "byte", "char") else MAX_ITEMS
                self._lists.append(_List(attrgetter(path), path, unit, column_type if has_numbers else "", limit))
            elif field.type in _TIMES:
                self._times[path] = attrgetter(path)
            elif field.is_message:
                self._add(field.type, self._schema.fields[field.type], f"{path}.", unit)
            else:
                self._plain[path] = _with_unit(path, unit), column_type

    def _make_layout(self, lengths: tuple[int, ...]) -> Layout:
        columns = [*((f"{path}_s", "float64") for path in self._times), *self._plain.values()]
        for each, length in zip(self._lists, lengths, strict=True):
            if length < 0:
                columns.append((f"{each.path}.length", "int64"))
            elif each.type:
                columns += [(_with_unit(f"{each.path}.{index}", each.unit), each.type) for index in range(length)]
            else:
                columns.append((each.path, "string"))
        return Layout(columns)


def _with_unit(name: str, unit: str) -> str:
    return f"{name}_{unit}" if unit else name


def _getter(paths: Sequence[str]) -> Callable[[Message], Sequence[object]]:
    """attrgetter gives a tuple only for two paths or more."""
    if len(paths) > 1:
        return attrgetter(*paths)
    return lambda message: [attrgetter(path)(message) for path in paths]


def _plain(value: Any) -> object:
    """A message or a numpy array, for JSON. A message's constants are in capitals."""
    if is_dataclass(value):
        return {name: each for name, each in vars(value).items() if name[0].islower()}
    return value.tolist()
