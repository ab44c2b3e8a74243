"""A robot's URDF as the 3D view takes it. Meshes go out as triangles, by number, so no file is ever served as it is."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from gripstack.console.snapshot import Subject
from gripstack.core.behaviour.exchange import Observation
from gripstack.core.behaviour.topics import JOINT_STATES
from gripstack.core.model.mesh_files import find_mesh, mesh_triangles
from gripstack.core.model.robot_model import RobotModel, transform
from gripstack.core.model.urdf import Mesh, Origin, Shape
from gripstack.errors import InputError

UNPAINTED = (0.72, 0.74, 0.78, 1.0)


class Body:
    """`arms` has the links and joints of the robot, and then of each arm that has a URDF of its own."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._meshes: list[tuple[str, Path]] = []  # each as its URDF names it, with that URDF's folder
        home = subject.rig.home_pose() if subject.rig else {}
        self.arms = [self._arm(subject.model, home), *(self._arm(model, {}) for model in subject.arms.values())]

    def positions(self, state: Observation) -> list[Mapping[str, float]]:
        """The joints of each of `arms`, as far as they are known."""
        reports = (state.reports.get(f"{namespace}/{JOINT_STATES.topic}") for namespace in self._subject.arms)
        return [state.positions, *(getattr(report, "positions", {}) for report in reports)]

    def mesh(self, number: int) -> bytes:
        """The corners of a mesh's faces, as 32-bit floats in m, or InputError."""
        if not 0 <= number < len(self._meshes):
            raise InputError("the URDF names no such mesh")
        name, folder = self._meshes[number]
        try:
            return mesh_triangles(find_mesh(name, folder)).astype("<f4").tobytes()
        except (InputError, OSError) as error:
            raise InputError(f"The mesh {name} is not shown: {error}") from None

    def _arm(self, model: RobotModel, home: Mapping[str, float]) -> dict[str, object]:
        urdf = model.urdf
        has_visuals = any(link.visuals for link in urdf.links.values())
        links = [
            {
                "name": name,
                "parts": [self._part(part, model) for part in (link.visuals if has_visuals else link.collisions)],
            }
            for name, link in urdf.links.items()
        ]
        joints = []
        for name, spec in urdf.joints.items():
            joint: dict[str, object] = {"parent": spec.parent, "child": spec.child, "origin": _matrix(spec.origin)}
            if moving := model.joints.get(name):
                leader, multiplier, offset = moving.mimic or (name, 1.0, 0.0)
                joint |= {"axis": moving.axis.tolist(), "slides": moving.prismatic, "home": home.get(leader, 0.0)}
                joint |= {"leader": leader, "multiplier": multiplier, "offset": offset}
                joint["measured"] = leader in home or not home  # a caster is drawn at zero, and is in no doubt
            joints.append(joint)
        return {"root": model.root, "links": links, "joints": joints}

    def _part(self, shape: Shape, model: RobotModel) -> dict[str, object]:
        geometry = shape.geometry
        sizes = asdict(geometry)
        if isinstance(geometry, Mesh):
            if (geometry.filename, model.folder) not in self._meshes:
                self._meshes.append((geometry.filename, model.folder))
            sizes = {"number": self._meshes.index((geometry.filename, model.folder)), "scale": geometry.scale}
        kind = type(geometry).__name__.lower()
        return {"kind": kind, "origin": _matrix(shape.origin), "colour": shape.colour or UNPAINTED, **sizes}


def _matrix(origin: Origin) -> list[float]:
    """Column by column, as three.js has them."""
    return list(transform(*origin).T.ravel().tolist())
