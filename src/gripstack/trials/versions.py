"""Which code runs a trial. A version number stays the same over many commits, so each package's files are hashed."""

import hashlib
import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import metadata
from pathlib import Path

LIBRARIES = ("mujoco", "numpy", "scipy")  # whose arithmetic is in every result
SUFFIXES = {  # not all, so that a video or a results file in a plug-in's folder does not end its batch
    *(".py", ".so", ".c", ".cpp", ".h", ".hpp", ".ino"),
    *(".urdf", ".xacro", ".stl", ".obj", ".dae"),
    *(".yaml", ".yml", ".json", ".toml", ".xml", ".csv", ".txt"),
    *(".npy", ".npz", ".pkl", ".onnx", ".pt", ".pth", ".safetensors"),
}
ABSENT = "none"

Versions = Mapping[str, str]


def versions_of(packages: Iterable[str]) -> dict[str, str]:
    """Those of gripstack and these top-level packages, of Python, and of the libraries."""
    fixed = {"python": "{}.{}".format(*sys.version_info), **{name: _library(name) for name in LIBRARIES}}
    return {name: fixed.get(name) or _fingerprint(name) for name in ("gripstack", *sorted(packages), *fixed)}


def difference(wanted: Versions) -> str:
    """How the code that is installed here differs from what is wanted, if it does."""
    found = versions_of(wanted)
    differing = [name for name in wanted if found[name] != wanted[name]]
    return "; ".join(f"another version of {name} ({found[name]}, not {wanted[name]})" for name in differing)


@cache
def _library(name: str) -> str:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return ABSENT


def _fingerprint(package: str) -> str:
    """It is the same for a checkout and for the wheel that is built from it."""
    spec = importlib.util.find_spec(package)
    if spec is None:
        return ABSENT
    folders = spec.submodule_search_locations
    files = [file for folder in folders for file in _files(folder)] if folders else [(str(spec.origin), "")]
    whole = hashlib.sha256()
    for path, name in files:
        try:
            status = os.stat(path)  # noqa: PTH116 (it runs after each trial, and Path takes three times as long)
            whole.update(os.fsencode(name) + _content(path, status.st_ctime_ns, status.st_size))
        except OSError:  # such as a link that leads nowhere
            continue
    return whole.hexdigest()[:12]


def _files(top: str) -> Iterator[tuple[str, str]]:
    """Each file's path, and its name within the package."""
    for folder, inner, names in os.walk(top, followlinks=True):
        inner[:] = sorted(name for name in inner if not name.startswith((".", "__pycache__")))
        for name in sorted(names):
            if not name.startswith(".") and name[name.rfind(".") :].lower() in SUFFIXES:
                yield f"{folder}/{name}", f"{folder[len(top) :]}/{name}"


@cache
def _content(path: str, _changed: int, _size: int) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()
