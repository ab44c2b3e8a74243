"""A rig as a folder that needs nothing else: its rig file, its URDFs without includes, its meshes and its modules.

It has no calibration, since none ever enters a simulation, and no visual meshes, since nobody watches.
"""

import ast
import importlib.util
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from xml.etree import ElementTree

import yaml

from gripstack.core.behaviour.catalog import behaviours_of
from gripstack.core.config.description import find_urdf, load_rig
from gripstack.core.files.outputs import trying_to
from gripstack.core.files.yaml_file import read_yaml
from gripstack.core.model.mesh_files import find_mesh
from gripstack.core.model.urdf import Urdf
from gripstack.core.model.urdf_text import read_urdf
from gripstack.core.registry import registry
from gripstack.errors import InputError
from gripstack.resources import CONFIG, URDF

MAX_BYTES = 200_000_000


class RigCopy:
    """`files` has the rig file under `name`. `modules` are those among them, and `packages` the installed code.

    `parameter(value, folder)` gives a node's parameter for the copy. `neighbours` are other rigs' folders.
    """

    def __init__(
        self, given: str | Path, parameter: Callable[[object, Path], object], neighbours: Collection[Path]
    ) -> None:
        self._rig = rig = load_rig(given)
        self.name, self.folder = rig.path.name, rig.path.parent
        self._module_homes = {self.folder, *neighbours}
        self.files: dict[str, bytes] = {}
        self.modules: dict[str, bytes] = {}
        self.packages = {registry().boards[kind].package for kind in self._plugged_in_kinds()}
        self._urdfs: dict[Path, str] = {}
        self._named_at = rig.path if str(given) in registry().rigs else Path(given).expanduser()
        with trying_to("copy the files of", rig.path):
            keys = read_yaml(rig.path)
            keys["urdf"], expanded = self._urdf(rig.file.urdf, rig.file.xacro)
            if expanded:
                keys.pop("xacro", None)
            for name, board in keys["boards"].items():
                if "urdf" in board:
                    keys["boards"][name] = {**board, "urdf": self._urdf(board["urdf"], {})[0]}
            for node, values in rig.file.nodes.items():
                if values:
                    keys["nodes"][node] = {name: parameter(value, self.folder) for name, value in values.items()}
            self._add_behaviours()
        self.files[self.name] = to_yaml(keys)

    def _plugged_in_kinds(self) -> set[str]:
        return {board.kind for board in self._rig.file.boards.values() if board.kind in registry().boards}

    def _urdf(self, name: str, arguments: Mapping[str, str]) -> tuple[str, bool]:
        """Its name in the copy, and whether it has been expanded. gripstack's own are part of its version."""
        path = find_urdf(self._named_at, name)
        if path.resolve().parent == URDF:
            return os.path.relpath(path.resolve(), CONFIG), False
        if path.resolve() not in self._urdfs:
            robot = Urdf(read_urdf(path, arguments)[0]).copy_of_tree()
            for mesh in robot.findall("link/visual/geometry/mesh"):
                mesh.set("filename", "absent")
            for mesh in robot.findall("link/collision/geometry/mesh"):
                mesh.set("filename", self._mesh(mesh.get("filename", ""), path.resolve().parent))
            text = ElementTree.tostring(robot, encoding="unicode")
            self._urdfs[path.resolve()] = copy = f"urdf-{len(self._urdfs)}.urdf"
            self.files[copy] = re.sub(r"\$(?=[{(])", "$$", text).encode()  # xacro reads it once more
        return self._urdfs[path.resolve()], True

    def _mesh(self, name: str, folder: Path) -> str:
        """One that is missing here is missing there too."""
        try:
            path = find_mesh(name, folder)
        except InputError:
            return "absent"
        data = read_within_limit(path)
        copy = next((name for name, each in self.files.items() if each == data), f"mesh-{len(self.files)}{path.suffix}")
        self.files[copy] = data
        return copy

    def _add_behaviours(self) -> None:
        for entry in behaviours_of(self._rig):
            package = re.split("[.:]", entry.declared.value.behaviour)[0]
            if entry.key in registry().behaviours:
                self.packages |= {package, entry.declared.package}
            else:
                self._add_code(package)

    def _add_code(self, package: str) -> None:
        """Copy a top-level module that lies beside the rig file. Any other must be installed where the trials run."""
        spec = None if package in (*sys.stdlib_module_names, "gripstack") else importlib.util.find_spec(package)
        place = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
        if not place:
            return
        sources = [self.folder / f"{package}.py", *sorted(self.folder.glob(f"{package}/**/*.py"))]
        if Path(place).parent.resolve() in self._module_homes and any(map(Path.is_file, sources)):
            for path in filter(Path.is_file, sources):
                self._add_module(path)
        elif package in self._named_packages() or Path(place).parent.name not in ("site-packages", "dist-packages"):
            self.packages.add(package)

    def _named_packages(self) -> set[str]:
        return {re.split("[.:]", key)[0] for key in self._rig.file.nodes if ":" in key}

    def _add_module(self, path: Path) -> None:
        """With the code that it imports, and the files in the rig's folder whose names it spells out."""
        name = str(path.relative_to(self.folder))
        if name in self.modules:
            return
        self.files[name] = self.modules[name] = read_within_limit(path)
        try:
            nodes = list(ast.walk(ast.parse(self.modules[name])))
        except (SyntaxError, ValueError):  # then nothing has imported it
            return
        for imported in _imports(nodes):
            self._add_code(imported)
        for text in (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)):
            file = Path(os.path.normpath(path.parent / text))
            if file.is_relative_to(self.folder) and os.path.isfile(file):  # noqa: PTH113 (it never raises)
                self.files[str(file.relative_to(self.folder))] = read_within_limit(file)


def _imports(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def read_within_limit(path: Path) -> bytes:
    """A file's content."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for the files of trials")
    return data


def to_yaml(keys: Mapping[str, object]) -> bytes:
    """Without the comments, which change no result."""
    return yaml.safe_dump(keys, sort_keys=False).encode()
