"""Draws what the hand believes: the cylinder, where the fingers touch it, the pads' forces, and the stage."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from gripstack.core.behaviour.exchange import Observation, Status
from gripstack.core.behaviour.shapes import RED, Shape, stage_label
from gripstack.core.model.robot_model import Array
from gripstack.hand.anatomy import SIDES, Anatomy
from gripstack.hand.settings import HandSettings

UNKNOWN_HEIGHT = 0.12  # m; only a grasp measures the height
CONE_LENGTH = 0.03  # m, along its side
TEXT_HEIGHT, TEXT_ABOVE = 0.04, 0.25  # m
DOT_WIDTH, ARROW_WIDTH = 0.008, 0.004  # m
ARROW_SCALE = 0.004  # m/N
MAX_ARROW = 0.15  # m
LEAST_FORCE = 0.5  # N; less is noise

BLUE, GREEN, YELLOW = (0.2, 0.6, 1, 0.4), (0.2, 0.9, 0.3, 0.7), (1, 0.9, 0, 1)
UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class _Cylinder:
    frame: str  # `odom` while it stands on the desk, `hand` while it is held
    pose: Array  # of the middle of its bottom
    radius: float


class HandSketch:
    """Call `update` several times a second, drawn or not: it notes where the hand was at each turn of the run."""

    def __init__(self, body: Anatomy) -> None:
        self._body = body
        self._chains = {name: body.model.chain(name) for name in body.model.links}
        self._cylinder: _Cylinder | None = None
        self._standing: _Cylinder | None = None  # where it was measured
        self._measured: tuple[object, ...] = ()
        self._height = UNKNOWN_HEIGHT
        self._friction = 0.0

    def update(self, status: Status, seen: Observation, settings: HandSettings) -> None:
        """Place the cylinder when it has been measured, and carry it along while it is held."""
        values, cylinder = status.values, self._cylinder
        measured = (status.run, values.get("range_mm"), values.get("radius_mm"))
        self._friction = float(values.get("friction", settings.friction))
        if "radius_mm" in values and "range_mm" in values and measured != self._measured:
            radius = float(values["radius_mm"]) / 1e3
            ahead = self._body.geometry.ranger_offset + float(values["range_mm"]) / 1e3 + radius
            pose, desk = np.eye(4), float(values.get("desk_mm", settings.table_height_m * 1e3)) / 1e3
            pose[:3, 3] = *(self._pose("hand", seen) @ (ahead, 0, 0, 1))[:2], desk
            cylinder, self._measured, self._height = _Cylinder("odom", pose, radius), measured, UNKNOWN_HEIGHT
            self._standing = cylinder
        elif status.stage == "slip":
            cylinder = self._standing
        elif status.stage in ("fold", "search", "desk", "approach", "failed") and "radius_mm" not in values:
            cylinder = None
        if "height_mm" in values:
            self._height = float(values["height_mm"]) / 1e3
        if cylinder:
            frame = {"lift": "hand", "holding": "hand", "carry": "hand", "retreat": "odom", "done": "odom"}.get(
                status.stage
            )
            if frame and frame != cylinder.frame:
                cylinder = replace(cylinder, frame=frame, pose=self._within(frame, cylinder, seen))
        self._cylinder = cylinder

    def shapes(self, status: Status, seen: Observation) -> Iterator[Shape]:
        """The drawing, as of the last `update`."""
        yield stage_label(status, "hand", TEXT_HEIGHT, TEXT_ABOVE * UP)
        for number, (sensor, force) in enumerate(seen.forces.items()):
            if force > LEAST_FORCE and sensor in self._chains:
                length = min(force * ARROW_SCALE, MAX_ARROW)
                yield Shape("arrow", "forces", number, sensor, RED, ARROW_WIDTH, np.zeros(3), length * UP)
        if cylinder := self._cylinder:
            bottom, top = cylinder.pose[:3, 3], cylinder.pose[:3, 3] + self._height * cylinder.pose[:3, 2]
            yield Shape("cylinder", "object", 0, cylinder.frame, BLUE, 2 * cylinder.radius, bottom, top)
            yield from self._contacts(cylinder, seen)

    def _contacts(self, cylinder: _Cylinder, seen: Observation) -> Iterator[Shape]:
        """A flat pad touches a cylinder where their normals agree. The cone's half angle is atan μ."""
        bottom = self._within("hand", cylinder, seen)[:3, 3]
        from_base = np.linalg.inv(self._chains["hand"].pose(seen.positions))
        half_angle = math.atan(self._friction)
        for number, side in enumerate(SIDES):
            sensors = [name for name in self._body.backs[number] if seen.forces.get(name, 0.0) > LEAST_FORCE]
            sensors = [f"{side}_pad"] if seen.switches.get(f"{side}_pad") else sensors
            if not sensors:
                continue
            pad = from_base @ np.mean([self._chains[name].pose(seen.positions) for name in sensors], axis=0)
            normal = pad[:3, 2]
            across = np.array([*normal[:2], 0.0]) / max(math.hypot(*normal[:2]), 1e-9)
            point = bottom - cylinder.radius * across + np.clip(pad[2, 3] - bottom[2], 0, self._height) * UP
            mouth, width = point + CONE_LENGTH * math.cos(half_angle) * normal, 2 * CONE_LENGTH * math.sin(half_angle)
            yield Shape("sphere", "contacts", number, "hand", YELLOW, DOT_WIDTH, point)
            yield Shape("cone", "friction_cones", number, "hand", GREEN, width, point, mouth)

    def _within(self, frame: str, cylinder: _Cylinder, seen: Observation) -> Array:
        return np.linalg.inv(self._pose(frame, seen)) @ self._pose(cylinder.frame, seen) @ cylinder.pose

    def _pose(self, frame: str, seen: Observation) -> Array:
        """In `odom`."""
        if frame == "odom":
            return np.eye(4)
        at = seen.odometry
        cos, sin = math.cos(at.yaw), math.sin(at.yaw)
        base = np.array([[cos, -sin, 0, at.x], [sin, cos, 0, at.y], [0, 0, 1, 0], [0, 0, 0, 1]])
        return base @ self._chains[frame].pose(seen.positions)
