"""The robot's URDF: joints, limits and forward kinematics."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gripstack.core.model.inertias import weighed
from gripstack.core.model.repairs import Repair
from gripstack.core.model.urdf import JointSpec, Limit, Mimic, Urdf
from gripstack.core.model.urdf_text import read_urdf
from gripstack.errors import InputError, hint

Array = NDArray[np.float64]
LINEAR_RADIAN = 0.01  # m
EFFORT_SHARE = 0.99  # of a joint's effort limit
ENDLESS = 1e6  # rad or m; exporters write such limits for a joint that has none
_CROSSES = [np.cross(np.eye(3), axis) for axis in np.eye(3)]  # the matrices of cross products with x, y and z


@dataclass(frozen=True, eq=False)
class Joint:
    """A joint that moves. A speed or an effort that the URDF does not give is infinite.

    Where it gives no range that can be used, `lower` equals `upper`.
    """

    name: str
    child: str
    prismatic: bool
    axis: Array
    lower: float
    upper: float
    max_speed: float
    max_effort: float
    mimic: Mimic | None

    @cached_property
    def continuous(self) -> bool:
        """Whether it turns without end."""
        return math.isinf(self.upper)

    @property
    def max_squeeze(self) -> float:
        """The highest cap under which it may press on something. Blocked at `max_effort` itself, it has stalled."""
        return EFFORT_SHARE * self.max_effort

    @property
    def unit(self) -> str:
        """The unit of its position."""
        return "m" if self.prismatic else "rad"

    @property
    def radian(self) -> float:
        """Tolerances are stated in rad. This is the travel that counts as one."""
        return LINEAR_RADIAN if self.prismatic else 1.0

    def show(self, travel: float) -> str:
        """A position or a distance, as people say it."""
        return f"{travel * 1e3:.1f} mm" if self.prismatic else f"{math.degrees(travel):.1f}°"


class Chain:
    """The joints from the root link to one frame."""

    def __init__(self, steps: list[tuple[Array, Joint]], end: Array) -> None:
        self.joints = [joint for _, joint in steps]
        self.end = end
        self._origins = [origin for origin, _ in steps]

    @cached_property
    def _steps(self) -> list[tuple[Mimic, bool, Array]]:
        """Most chains are never asked for a pose, but only for their joints."""
        steps = []
        for origin, joint in zip(self._origins, self.joints, strict=True):
            twist = np.zeros((4, 4))
            if joint.prismatic:
                twist[:3, 3] = joint.axis
            else:
                twist[:3, :3] = np.cross(np.eye(3), joint.axis)
            terms = np.stack([origin, origin @ twist, origin @ twist @ twist], axis=-1)  # of Rodrigues' formula
            steps.append((joint.mimic or Mimic(joint.name, 1.0, 0.0), joint.prismatic, terms))
        return steps

    def pose(self, positions: Mapping[str, float]) -> Array:
        """The frame's 4×4 pose in the root link. Joints that are not given are at zero."""
        pose = self.end
        for (name, multiplier, offset), prismatic, terms in reversed(self._steps):
            q = multiplier * positions.get(name, 0.0) + offset
            pose = terms.dot((1.0, q, 0.0) if prismatic else (1.0, math.sin(q), 1 - math.cos(q))).dot(pose)
        return pose


class RobotModel:
    """A robot's kinematics. `joints` has those that move, and `urdf` the links' masses and shapes.

    `xml` is the URDF's text, with any xacro expanded. Its relative paths start from `folder`. `repairs` says
    where it differs from the file.
    """

    def __init__(self, urdf: Urdf | str, folder: Path = Path(), repairs: Iterable[Repair] = ()) -> None:
        urdf = urdf if isinstance(urdf, Urdf) else Urdf(urdf)
        mended = list(weighed(urdf))
        self.urdf = urdf.with_masses(link for link, _ in mended) if mended else urdf
        self.xml, self.name, self.folder = self.urdf.text, self.urdf.name, folder
        self.repairs = (*repairs, *urdf.repairs, *(repair for _, repair in mended))
        self.links = list(self.urdf.links)
        self._joint_above = {joint.child: joint for joint in self.urdf.joints.values()}
        self.root = self.urdf.root
        joints = {name: _joint(joint) for name, joint in self.urdf.joints.items() if joint.type != "fixed"}
        self.joints = {name: replace(joint, mimic=_to_leader(joint.mimic, joints)) for name, joint in joints.items()}

    @classmethod
    def load(cls, path: Path, arguments: Mapping[str, str] | None = None) -> "RobotModel":
        """Read a URDF, or a xacro file with these arguments."""
        try:
            text, repairs = read_urdf(path, arguments or {})
            return cls(text, path.resolve().parent, repairs)
        except Exception as error:  # xacro's expressions can raise anything
            raise InputError(f"{path} is not a URDF that can be used: {error}") from error

    def with_limits(self, limits: Mapping[str, Limit], repairs: Iterable[Repair]) -> "RobotModel":
        """The same robot with other limits for these joints, in `xml` too."""
        return RobotModel(self.urdf.with_limits(limits), self.folder, (*self.repairs, *repairs))

    def chain(self, frame: str) -> Chain:
        """The chain that ends at a link."""
        steps, fixed = [], np.eye(4)
        for joint in self._joints_to(frame):
            fixed = fixed @ self._origins[joint.name]
            if joint.name in self.joints:
                steps.append((fixed, self.joints[joint.name]))
                fixed = np.eye(4)
        return Chain(steps, fixed)

    def mount(self, frame: str) -> tuple[str, Array]:
        """The moving link (or the root) that a frame is fixed to, and the frame's pose on it."""
        chain = self.chain(frame)
        return chain.joints[-1].child if chain.joints else self.root, chain.end

    def neighbours(self) -> list[tuple[str, str]]:
        """Each moving link, after the moving link or the root that carries it."""
        return [(self.mount(self.urdf.joints[name].parent)[0], joint.child) for name, joint in self.joints.items()]

    @cached_property
    def _origins(self) -> dict[str, Array]:
        return {name: transform(*joint.origin) for name, joint in self.urdf.joints.items()}

    def _joints_to(self, frame: str) -> list[JointSpec]:
        if frame not in self.links:
            raise InputError(f"the URDF has no link {frame!r}; {hint(frame, self.links)}")
        joints = []
        while joint := self._joint_above.get(frame):
            joints.append(joint)
            frame = joint.parent
        return joints[::-1]


def transform(xyz: ArrayLike, rpy: Iterable[float]) -> Array:
    """An `<origin>` as a 4×4 matrix. Not by scipy, which would be a fifth of the bridge's memory."""
    pose = np.eye(4)
    for cross, angle in zip(_CROSSES, rpy, strict=True):
        pose[:3, :3] += (math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross) @ pose[:3, :3]
    pose[:3, 3] = xyz
    return pose


def angles(turn: Array) -> tuple[float, float, float]:
    """The roll, pitch and yaw of a rotation matrix."""
    level = math.hypot(turn[0, 0], turn[1, 0])
    pitch = math.atan2(-turn[2, 0], level)
    if level < 1e-9:  # roll and yaw are about one axis
        return math.atan2(-turn[1, 2], turn[1, 1]), pitch, 0.0
    return math.atan2(turn[2, 1], turn[2, 2]), pitch, math.atan2(turn[1, 0], turn[0, 0])


def _to_leader(mimic: Mimic | None, joints: Mapping[str, Joint]) -> Mimic | None:
    """A mimic of a mimic, as one of the joint that leads both: only that has a position of its own."""
    while mimic and mimic.joint in joints and (inner := joints[mimic.joint].mimic):
        mimic = Mimic(inner.joint, mimic.multiplier * inner.multiplier, mimic.multiplier * inner.offset + mimic.offset)
    return mimic


def _joint(joint: JointSpec) -> Joint:
    if joint.type not in ("revolute", "continuous", "prismatic"):
        raise ValueError(f"joint {joint.name} is {joint.type}, which is not supported")
    lower, upper, max_speed, max_effort = joint.limit or Limit(0.0, 0.0, math.inf, math.inf)
    if joint.type == "continuous" or (joint.type == "revolute" and min(-lower, upper) >= ENDLESS):
        lower, upper = -math.inf, math.inf
    elif not -ENDLESS < lower <= upper < ENDLESS:
        lower = upper = 0.0
    axis = np.array(joint.axis)
    if not axis.any():
        raise ValueError(f"joint {joint.name} has an axis of no length")
    return Joint(
        name=joint.name,
        child=joint.child,
        prismatic=joint.type == "prismatic",
        axis=axis / np.linalg.norm(axis),
        lower=lower,
        upper=upper,
        max_speed=max_speed,
        max_effort=max_effort,
        mimic=joint.mimic,
    )
