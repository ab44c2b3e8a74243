"""Writes a data set in LeRobot's format v3.0, without cameras."""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gripstack.core.model.robot_model import Array

DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
FILES_PER_CHUNK, FILE_MB = 1000, 100
QUANTILES = {"q01": 0.01, "q10": 0.10, "q50": 0.50, "q90": 0.90, "q99": 0.99}
_COUNTERS = {"timestamp": "float32"} | dict.fromkeys(("frame_index", "episode_index", "index", "task_index"), "int64")

# LeRobot reads its tasks with pandas, and takes their sentences from the index. Without this they would be numbers.
_TASK_AS_INDEX = {
    "index_columns": ["task"],
    "column_indexes": [],
    "columns": [
        {"name": name, "field_name": name, "pandas_type": pandas_type, "numpy_type": numpy_type, "metadata": None}
        for name, pandas_type, numpy_type in (("task_index", "int64", "int64"), ("task", "unicode", "object"))
    ],
}


class DataSet:
    """A context, which writes the metadata as it ends. `names` has the columns of each feature."""

    def __init__(self, folder: Path, robot: str | None, fps: int, names: Mapping[str, list[str]]) -> None:
        self._folder, self._robot, self._fps, self._names = folder, robot, fps, names
        self._tasks: dict[str, int] = {}
        self._episodes: list[dict[str, Any]] = []
        self._statistics: list[dict[str, dict[str, Array]]] = []  # of each episode, by feature
        self._frames = 0
        self._open = ExitStack()
        self._files = self._file_size = 0
        self._writer: pq.ParquetWriter | None = None

    def add(self, features: Mapping[str, Array], task: str, origin: Mapping[str, object]) -> None:
        """One episode: for each feature, float32s with a row for each frame. `origin` goes into its metadata."""
        length, number = len(next(iter(features.values()))), len(self._episodes)
        frames = np.arange(length)
        counters: dict[str, Any] = {
            "timestamp": (frames / self._fps).astype(np.float32),
            "frame_index": frames,
            "episode_index": np.full(length, number),
            "index": frames + self._frames,
            "task_index": np.full(length, self._tasks.setdefault(task, len(self._tasks))),
        }
        columns: dict[str, Array] = {**features, **{name: values[:, None] for name, values in counters.items()}}
        self._write(pa.table({name: _column(values) for name, values in columns.items()}))
        self._statistics.append({name: _statistics(values) for name, values in columns.items()})
        chunk, file = divmod(self._files - 1, FILES_PER_CHUNK)
        self._episodes.append(
            {
                "episode_index": number,
                "tasks": [task],
                "length": length,
                "data/chunk_index": chunk,
                "data/file_index": file,
                "dataset_from_index": self._frames,
                "dataset_to_index": self._frames + length,
                "meta/episodes/chunk_index": 0,
                "meta/episodes/file_index": 0,
                **{
                    f"stats/{key}/{name}": each
                    for key, own in self._statistics[-1].items()
                    for name, each in own.items()
                },
                **{f"gripstack/{name}": value for name, value in origin.items()},
            }
        )
        self._frames += length

    def __enter__(self) -> "DataSet":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._open.close()
        if error:
            return
        tasks = pa.table({"task_index": list(self._tasks.values()), "task": list(self._tasks)})
        self._save("meta/tasks.parquet", tasks.replace_schema_metadata({"pandas": json.dumps(_TASK_AS_INDEX)}))
        self._save("meta/episodes/chunk-000/file-000.parquet", pa.Table.from_pylist(self._episodes))
        pooled = {key: _pooled([each[key] for each in self._statistics]) for key in self._statistics[0]}
        for name, content in (("info", self._info()), ("stats", pooled)):
            text = json.dumps(content, indent=4, allow_nan=False, default=np.ndarray.tolist)
            (self._folder / f"meta/{name}.json").write_text(text + "\n")

    def _write(self, episode: pa.Table) -> None:
        """An episode is a row group, and never spans two files."""
        if self._writer is None or self._file_size + episode.nbytes > FILE_MB * 2**20:
            self._open.close()
            chunk, file = divmod(self._files, FILES_PER_CHUNK)
            path = self._folder / DATA_PATH.format(chunk_index=chunk, file_index=file)
            path.parent.mkdir(parents=True, exist_ok=True)
            stream = self._open.enter_context(path.open("xb"))
            self._writer = self._open.enter_context(pq.ParquetWriter(stream, episode.schema))
            self._files, self._file_size = self._files + 1, 0
        self._writer.write_table(episode)
        self._file_size += episode.nbytes

    def _save(self, name: str, table: pa.Table) -> None:
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            pq.write_table(table, file)

    def _info(self) -> dict[str, object]:
        vectors = {key: {"dtype": "float32", "shape": [len(own)], "names": own} for key, own in self._names.items()}
        counters = {name: {"dtype": kind, "shape": [1], "names": None} for name, kind in _COUNTERS.items()}
        return {
            "codebase_version": "v3.0",
            "robot_type": self._robot,
            "total_episodes": len(self._episodes),
            "total_frames": self._frames,
            "total_tasks": len(self._tasks),
            "chunks_size": FILES_PER_CHUNK,
            "data_files_size_in_mb": FILE_MB,
            "fps": self._fps,
            "splits": {"train": f"0:{len(self._episodes)}"},
            "data_path": DATA_PATH,
            "video_path": None,
            "features": vectors | counters,
        }


def _column(values: Array) -> pa.Array:
    """LeRobot stores a feature of one number as that number, and not as a list."""
    flat = pa.array(values.ravel())
    return flat if values.shape[1] == 1 else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])


def _statistics(values: Array) -> dict[str, Array]:
    values = values.astype(float)
    moments = {"min": values.min(0), "max": values.max(0), "mean": values.mean(0), "std": values.std(0)}
    quantiles = dict(zip(QUANTILES, np.quantile(values, list(QUANTILES.values()), axis=0), strict=True))
    return moments | {"count": np.array([len(values)])} | quantiles


def _pooled(episodes: list[dict[str, Array]]) -> dict[str, Array]:
    """Those of all frames. As in LeRobot, a quantile is the outermost of the episodes', and the median the lowest."""
    each = {name: np.array([episode[name] for episode in episodes]) for name in episodes[0]}
    shares = each["count"] / each["count"].sum()
    mean = (shares * each["mean"]).sum(0)
    variance = (shares * (each["std"] ** 2 + (each["mean"] - mean) ** 2)).sum(0)
    moments = {"min": each["min"].min(0), "max": each["max"].max(0), "mean": mean, "std": np.sqrt(variance)}
    quantiles = {name: each[name].max(0) if share > 0.5 else each[name].min(0) for name, share in QUANTILES.items()}
    return moments | {"count": each["count"].sum(0)} | quantiles
