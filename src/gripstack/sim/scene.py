"""What stands around the robot in a simulation, and what any physics engine must offer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from gripstack.robot.model import Array


@dataclass(frozen=True)
class Desk:
    """A table whose near edge is at `edge` on the x axis. The robot starts at the origin, and its base fits under."""

    height: float
    edge: float
    depth: float = 1.1
    width: float = 1.3
    thickness: float = 0.025
    friction: float = 0.4


@dataclass(frozen=True)
class Cylinder:
    """An upright, solid cylinder on the desk. `friction` is against the robot."""

    radius: float
    height: float
    mass: float
    friction: float
    x: float
    y: float


@dataclass(frozen=True)
class Scene:
    """A floor, and what is on it."""

    desk: Desk | None = None
    cylinder: Cylinder | None = None


class Contact(NamedTuple):
    """A push on a moving link: where, along which normal (into the link) and how hard, in the link's frame."""

    link: str
    point: Array
    normal: Array
    force: float


class Engine(Protocol):
    """A physics engine, with the robot at its home pose in a scene.

    It adds each drive's inertia, friction and back-EMF damping to its joint. The virtual boards do the rest.
    """

    def joint_memory(self, joint: str) -> tuple[int, int]:
        """The addresses of two doubles: the joint's position, which is kept current, and the torque to apply."""

    def advance(self, milliseconds: int, tick: Callable[[], object]) -> None:
        """Run in steps of 1 ms, calling `tick` before each."""

    def contacts(self) -> list[Contact]:
        """The present contacts of the links that carry touch sensors."""

    def nearest(self, link: str, origin: Array, directions: Array) -> float:
        """The shortest distance to any surface along these rays in a link's frame, or infinity."""

    def jam(self, joint: str) -> None:
        """Block a joint where it is."""

    def cylinder_pose(self) -> tuple[Array, Array]:
        """The cylinder's centre and its axis. For scoring only."""

    def close(self) -> None:
        """Free what the engine holds."""
