"""A scene as users write it: a desk and objects, in mm, g and degrees, placed relative to the robot."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator
from pydantic_core import PydanticCustomError

from gripstack.core.files.yaml_file import read_yaml
from gripstack.core.validation import Settings, validated
from gripstack.errors import InputError, hint
from gripstack.sim.objects import Body, Box, Cone, Cylinder, Mesh, Sphere

MAX_OBJECTS = 20
MAX_PARTS = 64  # of one mesh
MESH_SUFFIXES = (".stl", ".obj", ".dae")
NAME = re.compile(r"[A-Za-z][\w-]{0,39}", re.ASCII)
ROUND_ENOUGH = 0.05  # of its diameter, by which a sphere's height may differ from that

SHAPE_KEYS = {
    "cylinder": ("radius_mm", "height_mm"),
    "cone": ("radius_mm", "top_radius_mm", "height_mm"),
    "box": ("length_mm", "width_mm", "height_mm"),
    "sphere": ("radius_mm",),
    "mesh": ("mesh",),
}
SIZE_KEYS = tuple(dict.fromkeys(key for keys in SHAPE_KEYS.values() for key in keys))


class SceneObject(Settings):
    """An upright object. Its nearest point is `distance_mm` ahead of the robot's foremost point in the home pose.

    Its middle is `offset_mm` to the left. `mesh` has its convex parts: files, or folders of them.
    """

    shape: str = "cylinder"
    radius_mm: float | None = Field(default=None, ge=2, le=400)
    top_radius_mm: float | None = Field(default=None, ge=0, le=400)
    length_mm: float | None = Field(default=None, ge=2, le=1000)
    width_mm: float | None = Field(default=None, ge=2, le=1000)
    height_mm: float | None = Field(default=None, ge=2, le=1000)
    mesh: tuple[Path, ...] | None = Field(default=None, min_length=1, max_length=MAX_PARTS)
    mass_g: float = Field(ge=1, le=20_000)
    friction: float = Field(ge=0.01, le=3)
    distance_mm: float = Field(ge=-3000, le=3000)
    offset_mm: float = Field(ge=-3000, le=3000)
    yaw_deg: float = Field(default=0, ge=-360, le=360)

    @field_validator("shape")
    @classmethod
    def _known_shape(cls, shape: str) -> str:
        if shape.lower() not in SHAPE_KEYS:
            raise _problem(f"unknown shape {shape[:80]!r}; {hint(shape, list(SHAPE_KEYS))}")
        return shape.lower()

    @field_validator("mesh", mode="before")
    @classmethod
    def _one_path_or_several(cls, mesh: Any) -> Any:
        return (mesh,) if isinstance(mesh, str | Path) else mesh

    @model_validator(mode="after")
    def _keys_suit_the_shape(self) -> Self:
        needed = SHAPE_KEYS[self.shape]
        given = [key for key in SIZE_KEYS if getattr(self, key) is not None]
        if self.shape == "sphere" and self.radius_mm and self.height_mm:
            if not math.isclose(self.height_mm, 2 * self.radius_mm, rel_tol=ROUND_ENOUGH):
                raise _problem("the height_mm of a sphere is twice its radius_mm: leave it out")
            given.remove("height_mm")
        takes = f"the shape {self.shape}, which takes {', '.join(needed)}"
        if unwanted := [key for key in given if key not in needed]:
            raise _problem(f"{unwanted[0]} does not apply to {takes}")
        if missing := [key for key in needed if key not in given]:
            raise _problem(f"{missing[0]} is missing for {takes}")
        return self

    def found_from(self, folder: Path) -> Self:
        """With its mesh's relative paths starting from this folder."""
        if self.mesh is None:
            return self
        return self.model_copy(update={"mesh": tuple(folder.absolute() / path.expanduser() for path in self.mesh)})

    def body(self) -> Body:
        """The object in SI units, turned by its yaw, at x = 0."""
        placed = {"x": 0.0, "y": self.offset_mm / 1e3, "yaw": math.radians(self.yaw_deg)}
        common = {"mass": self.mass_g / 1e3, "friction": self.friction, **placed}
        if self.mesh:
            return Mesh(_mesh_files(self.mesh), **common)
        sizes = (getattr(self, key) / 1e3 for key in SHAPE_KEYS[self.shape])
        thing: Body = {"cylinder": Cylinder, "cone": Cone, "box": Box, "sphere": Sphere}[self.shape](*sizes, **common)
        return thing

    def describe(self) -> str:
        """Its shape and size, for people."""
        if self.mesh:
            return f"mesh {self.mesh[0].name}"
        if self.shape == "box":
            return f"box of {self.length_mm:g} × {self.width_mm:g} × {self.height_mm:g} mm"
        return f"{self.shape} of radius {self.radius_mm:g} mm"


class SceneDesk(Settings):
    """The desk as it truly is. A height of 0 is the floor."""

    height_mm: float | None = Field(default=None, ge=0, le=2000)


class SceneFile(Settings):
    """What a scene file holds."""

    version: Literal[1] = 1
    desk: SceneDesk | None = None
    objects: dict[str, SceneObject] = Field(default_factory=dict)

    @field_validator("objects", mode="before")
    @classmethod
    def _few_and_named(cls, objects: Any) -> Any:
        if not isinstance(objects, dict):
            raise ValueError("give each object a line of its own, as `name: {key: value, ...}`")
        if len(objects) > MAX_OBJECTS:
            raise ValueError(f"there are {len(objects)}, over the limit of {MAX_OBJECTS}")
        for name in objects:
            if not NAME.fullmatch(str(name)):
                raise ValueError(f"the name {name!r:.80} must be a letter, then up to 39 letters, digits, _ or -")
        return objects


def load_scene(scene: str | Path) -> SceneFile:
    """Read a scene file. Its meshes' paths start from its folder."""
    if not isinstance(scene, str | Path):
        raise InputError(f"a scene is given by its file's path, not as {scene!r:.80}")
    path = Path(scene).expanduser()
    file = validated(SceneFile, read_yaml(path), str(path))
    objects = {name: thing.found_from(path.parent) for name, thing in file.objects.items()}
    return file.model_copy(update={"objects": objects})


def _mesh_files(paths: Iterable[Path]) -> tuple[Path, ...]:
    files: list[Path] = []
    for path in paths:
        try:
            if path.is_dir():
                inside = (file for file in sorted(path.iterdir()) if file.suffix.lower() in MESH_SUFFIXES)
                found = [file for file in inside if file.is_file() and not file.name.startswith(".")]
                if not found:
                    raise InputError(f"the folder {path} has no mesh file ({', '.join(MESH_SUFFIXES)})")
                files += found
            elif path.is_file():
                files.append(path)
            else:
                raise InputError(f"there is no mesh file or folder {path}")
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(files) > MAX_PARTS:
        raise InputError(f"its mesh has {len(files)} parts, over the limit of {MAX_PARTS}")
    return tuple(files)


def _problem(text: str) -> PydanticCustomError:
    """An error that a table's reader shows without pydantic's "Value error" before it."""
    return PydanticCustomError("value_error", "{text}", {"text": text})
