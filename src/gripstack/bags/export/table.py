"""A table whose columns are known only at the end. Its rows wait in a scratch file, so that memory does not grow."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gripstack.errors import InputError

MAX_COLUMNS = 16_384  # as in a spreadsheet
UNTYPED = "untyped"  # texts that may all turn out to be numbers or truth values, as a status's values are
_WHOLE = r"-?(0|[1-9]\d{0,14})"  # 007 and a long serial number are texts
_UNTYPED_AS = {"int64": _WHOLE, "float64": rf"{_WHOLE}(\.\d+)?(e[+-]\d\d)?|-?inf|nan", "bool": "true|false"}
# What every row begins with: the bag, the time, and what the robot's behaviour was doing.
LEAD = {
    "bag": "string",
    "time_s": "float64",
    "recorded_ns": "int64",
    "behaviour": "string",
    "run": "int64",
    "stage": "string",
}


class Layout:
    """The names and types of some cells. A name that is taken gets a number. It is compared by identity, for speed."""

    def __init__(self, columns: Iterable[tuple[str, str]]) -> None:
        self.types: dict[str, str] = {}
        for wanted, kind in columns:
            name, number = wanted, 1
            while name in self.types or name in LEAD:
                name = f"{wanted}.{(number := number + 1)}"
            self.types[name] = kind


Cells = tuple[Layout, list[Any]]


class Table:
    """`name` is for errors. Call `spill` now and then."""

    def __init__(self, name: str, scratch: Path) -> None:
        self.name, self._scratch = name, scratch
        self.rows = 0
        self.types = dict(LEAD)
        self._waiting: dict[Layout, list[tuple[Any, ...]]] = defaultdict(list)  # each row after its number
        self._fitting: dict[str, list[str]] = {}  # the types that fit all of an untyped column so far
        self._spills = 0

    def add(self, lead: tuple[Any, ...], layout: Layout, values: list[Any]) -> None:
        """One row. `lead` has the cells of `LEAD`."""
        rows = self._waiting[layout]
        if not rows:
            self._widen(layout)
        rows.append((self.rows, *lead, *values))
        self.rows += 1

    def spill(self) -> None:
        """Move the rows from memory to the scratch file."""
        if not self._waiting:
            return
        schema, parts, numbers = _schema(self.types), [], list[int]()
        for layout, rows in self._waiting.items():
            order, *columns = zip(*rows, strict=True)
            own = _schema(LEAD | layout.types)
            arrays = [pa.array(column, field.type) for column, field in zip(columns, own, strict=True)]
            parts.append(_conformed(pa.Table.from_arrays(arrays, schema=own), schema))
            numbers += order
        self._waiting.clear()
        batch = pa.concat_tables(parts).take(pc.sort_indices(pa.array(numbers))) if len(parts) > 1 else parts[0]
        self._narrow_untyped(batch)
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with self._scratch.open("ab") as file, pa.ipc.new_stream(file, schema, options=options) as stream:
            stream.write_table(batch)
        self._spills += 1

    def order_columns(self, key: Callable[[str], str]) -> None:
        """Otherwise they are in the order in which they came."""
        self.types = LEAD | {name: self.types[name] for name in sorted(self.types, key=key)}

    def finish(self) -> pa.Schema:
        """Its columns, after the last row."""
        self.spill()
        fitted = {name: kinds[0] for name, kinds in self._fitting.items() if kinds and self.types[name] == UNTYPED}
        return _schema(self.types | fitted)

    def batches(self, schema: pa.Schema) -> Iterator[pa.Table]:
        """All its rows, once. A cell that its row did not have is null."""
        with self._scratch.open("rb") as file:
            for _ in range(self._spills):
                stream = pa.ipc.open_stream(file, options=pa.ipc.IpcReadOptions(use_threads=False))
                yield _conformed(stream.read_all(), schema)
        self._scratch.unlink()

    def _widen(self, layout: Layout) -> None:
        """Two bags may define a type differently. Text can hold both."""
        for name, kind in layout.types.items():
            if self.types.setdefault(name, kind) != kind:
                self.types[name] = "string"
        if len(self.types) > MAX_COLUMNS:
            raise InputError(f"{self.name} needs over {MAX_COLUMNS:,} columns, the limit: choose topics with --topic")

    def _narrow_untyped(self, batch: pa.Table) -> None:
        for name in (name for name, kind in self.types.items() if kind == UNTYPED):
            if len(texts := batch[name].drop_null()):
                self._fitting[name] = [
                    kind
                    for kind in self._fitting.get(name, _UNTYPED_AS)
                    if pc.all(pc.match_substring_regex(texts, f"^({_UNTYPED_AS[kind]})$")).as_py()
                ]


def _schema(types: dict[str, str]) -> pa.Schema:
    return pa.schema((name, pa.type_for_alias("string" if kind == UNTYPED else kind)) for name, kind in types.items())


def _conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    if table.schema == schema:
        return table
    have = dict(zip(table.column_names, table.columns, strict=True))
    columns = [have[each.name] if each.name in have else pa.nulls(len(table), each.type) for each in schema]
    return pa.Table.from_arrays(columns, schema=schema)  # which casts
