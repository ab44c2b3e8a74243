"""Copies of the user's files, as they were when a batch began. Each is named by its content.

Every worker, on this computer too, runs in a folder with these copies. So an edit during a batch changes no result,
and a trial's flags, whose paths then lead there, tell all that it depends on.
"""

import hashlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from gripstack.core.files.outputs import trying_to
from gripstack.errors import InputError
from gripstack.sim.scene_file import load_scene
from gripstack.trials.rig_copy import MAX_BYTES, RigCopy, read_within_limit, to_yaml
from gripstack.trials.trial import Flags

MAX_FILES = 1000  # in a folder that a flag names
WORKING_FOLDER = "/proc/self/cwd"  # makes a path whole, wherever the parcel is unpacked


class Parcel:
    """`files` are by their relative paths. `packages` are the installed ones whose code the rigs need."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.packages: set[str] = set()
        self.module_folders: list[str] = []  # those with a rig file's own behaviours
        self._modules: dict[str, bytes] = {}
        self._packed: dict[tuple[str, object], Path] = {}
        self._rig_folders: set[Path] = set()
        self._size = 0

    def pack(self, flags: Flags) -> dict[str, Any]:
        """Take in each file that these flags name, and give them with the copies' paths.

        `rig` is a rig, and `scene` a scene file. Any other text, or value of `--set`, names a file if it has a
        suffix or a slash, and there is one.
        """
        return {name: self._flag(name, value) for name, value in flags.items()}

    def _flag(self, name: str, value: Any) -> Any:
        if name in ("rig", "scene") and value and isinstance(value, str | Path):
            if (name, value) not in self._packed:
                self._packed[name, value] = self._rig(value) if name == "rig" else self._scene(Path(value))
            return type(value)(self._packed[name, value])
        if name == "changes" and value:
            return [f"{key}={self._text(text.strip())}" for key, _, text in (change.partition("=") for change in value)]
        return self._value(self._text(value))

    def _text(self, value: object, folder: Path = Path()) -> object:
        """A file's name is from this folder, or else from the current one."""
        if isinstance(value, list):
            return [self._text(each, folder) for each in value]
        if isinstance(value, str) and (path := file_named(value, folder) or file_named(value)):
            return f"{WORKING_FOLDER}/{self._path(path)}"
        return value

    def _value(self, value: Any) -> Any:
        if isinstance(value, Path):
            return self._path(value)
        if isinstance(value, BaseModel):
            changed = {key: packed for key, each in value if (packed := self._value(each)) != each}
            return value.model_copy(update=changed) if changed else value
        if type(value) in (list, tuple):
            return type(value)(map(self._value, value))
        if isinstance(value, dict):
            return {key: self._value(each) for key, each in value.items()}
        return value

    def _rig(self, rig: str | Path) -> Path:
        copy = RigCopy(rig, self._text, self._rig_folders)
        self._rig_folders.add(copy.folder)
        folder = self._add(copy.files)
        self.packages |= copy.packages
        for name, source in copy.modules.items():
            if self._modules.setdefault(name, source) != source:
                raise InputError(f"two rigs of one batch cannot have different modules named {name}: rename one")
        if copy.modules:
            self.module_folders.append(str(folder))
        return folder / copy.name

    def _scene(self, path: Path) -> Path:
        keys = self._value(load_scene(path)).model_dump(mode="json", exclude_none=True)
        for thing in keys["objects"].values():
            if "mesh" in thing:
                thing["mesh"] = [f"../{mesh}" for mesh in thing["mesh"]]
        return self._add({path.name: to_yaml(keys)}) / path.name

    def _path(self, path: Path) -> Path:
        if ("path", path) not in self._packed:
            with trying_to("read", path):
                whole = path.expanduser().absolute()
                files = dict(_folder(whole)) if whole.is_dir() else {whole.name: read_within_limit(whole)}
            self._packed["path", path] = self._add(files) / whole.name
        return self._packed["path", path]

    def _add(self, files: Mapping[str, bytes]) -> Path:
        """Put files into a folder of their own."""
        contents = [(name, hashlib.sha256(data).hexdigest()) for name, data in files.items()]
        folder = hashlib.sha256(ascii(contents).encode()).hexdigest()[:20]
        for name, data in files.items():
            self._size += 0 if f"{folder}/{name}" in self.files else len(data)
            self.files[f"{folder}/{name}"] = data
        if self._size > MAX_BYTES:
            raise InputError(f"the files of these trials are over the limit of {MAX_BYTES // 10**6} MB in all")
        return Path(folder)


def file_named(text: str, folder: Path = Path()) -> Path | None:
    """The file that a text which may be anything is taken to name. Unlike `Path`'s, these functions never raise."""
    path = folder / os.path.expanduser(text)  # noqa: PTH111
    return path if ("/" in text or Path(text).suffix) and os.path.isfile(path) else None  # noqa: PTH113


def _folder(folder: Path) -> Iterator[tuple[str, bytes]]:
    """The files that lie right in it, as a mesh's parts do."""
    files = [path for path in sorted(folder.iterdir()) if path.is_file() and not path.name.startswith(".")]
    if len(files) > MAX_FILES or sum(path.stat().st_size for path in files) > MAX_BYTES:
        raise InputError(f"{folder} is over the limit of {MAX_FILES:,} files or {MAX_BYTES // 10**6} MB")
    return ((f"{folder.name}/{path.name}", path.read_bytes()) for path in files)
