"""Writes a table as CSV or Parquet, in a file whose name is safe."""

import re
from collections.abc import Container, Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

ROW_GROUP = 4 * 2**20  # bytes
MAX_NAME = 120  # characters of a file's stem

# What a spreadsheet would take for a formula, also after blanks and in full width. An apostrophe in front of such a
# text gets one more, so that the change can be undone.
_FORMULA = r"^'*([\t\r\n]|[\s\p{Z}]*[=+\-@＝＋－＠])"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def file_stem(topic: str, taken: Container[str]) -> str:
    """`/arm/joint_states` gives `arm.joint_states`. `taken` are in lower case, since a disk may ignore case."""
    parts = (re.sub(r"\W", "_", part, flags=re.ASCII) for part in topic.split("/") if part)
    stem = wanted = ".".join(parts)[:MAX_NAME] or "_"
    number = 1
    while stem.lower() in taken:
        stem = f"{wanted}-{(number := number + 1)}"
    return stem


def write_csv(path: Path, schema: pa.Schema, batches: Iterable[pa.Table]) -> None:
    """UTF-8, with commas. A missing cell is empty, unlike `nan`."""
    from pyarrow.csv import CSVWriter

    names = _as_text(pa.array(schema.names)).to_pylist()
    with path.open("xb") as file, CSVWriter(file, pa.schema(zip(names, schema.types, strict=True))) as writer:
        for batch in batches:
            columns = [_as_text(column) if column.type == pa.string() else column for column in batch.columns]
            writer.write_table(pa.Table.from_arrays(columns, names=names))


def write_parquet(path: Path, schema: pa.Schema, batches: Iterable[pa.Table]) -> None:
    """Texts are as they were. Batches are joined, since the writer keeps notes of each row group in memory."""
    from pyarrow.parquet import ParquetWriter

    with path.open("xb") as file, ParquetWriter(file, schema) as writer:
        waiting, size = [], 0
        for batch in batches:
            waiting.append(batch)
            size += batch.get_total_buffer_size()
            if size >= ROW_GROUP:
                writer.write_table(pa.concat_tables(waiting))
                waiting, size = [], 0
        if waiting:
            writer.write_table(pa.concat_tables(waiting))


def _as_text(texts: pa.Array) -> pa.Array:
    """With an apostrophe in front of each that would be a formula."""
    kinds = pc.unique(texts)
    risky = kinds.filter(
        pc.and_not(pc.match_substring_regex(kinds, _FORMULA), pc.match_substring_regex(kinds, _NUMBER))
    )
    if not len(risky):
        return texts
    return pc.if_else(pc.is_in(texts, risky), pc.binary_join_element_wise("'", texts, ""), texts)


WRITERS = {"csv": write_csv, "parquet": write_parquet}
