"""What truly happens to the objects and the desk, for the referees of picks and places."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from gripstack.core.model.robot_model import Array
from gripstack.sim.hardware import Hardware

if TYPE_CHECKING:
    from gripstack.sim.mujoco.engine import MujocoEngine

CLEAR = 0.002  # m above the desk, from which an object is clear of it
KNOCKED_OVER = math.radians(45)  # of lean
UPRIGHT = math.radians(5)  # of lean


@dataclass
class Fate:
    """One object, in m and s. `moved` is the furthest that its centre has been from `start`."""

    start: Array
    centre: Array
    grounded_at: float  # when it last was not clear of the desk
    aloft_at: float = -math.inf  # when it last was
    moved: float = 0.0
    standing: bool = True  # upright, and on the desk
    knocked_over: bool = False  # at any time; so is one that has fallen off the desk


class Watch:
    """Call `update` after each step. `fates` are by the objects' names."""

    def __init__(self, hardware: Hardware) -> None:
        self._hardware = hardware
        self.fates: dict[str, Fate] = {}
        for name, thing in hardware.scene.objects.items():
            centre = thing.centre(hardware.engine.object_pose(name))
            self.fates[name] = Fate(centre, centre, hardware.time)
        self._gauge = _DeskGauge(hardware) if hasattr(hardware.engine, "data") else None
        self._desk_force = 0.0

    def update(self) -> None:
        """Look at the simulator's present state."""
        hardware, now, support = self._hardware, self._hardware.time, self._hardware.scene.support
        for name, thing in hardware.scene.objects.items():
            fate, pose = self.fates[name], hardware.engine.object_pose(name)
            fate.centre, height, lean = thing.centre(pose), thing.lowest(pose) - support, thing.lean(pose)
            fate.moved = max(fate.moved, math.dist(fate.centre, fate.start))
            fate.standing = abs(height) < CLEAR and lean < UPRIGHT
            fate.knocked_over |= lean > KNOCKED_OVER or bool(fate.centre[2] < support)
            if height < CLEAR:
                fate.grounded_at = now
            else:
                fate.aloft_at = now
        if self._gauge:
            self._desk_force = max(self._desk_force, self._gauge.force())

    def aloft_since(self, time: float) -> list[str]:
        """The objects that have been clear of the desk ever since then."""
        now = self._hardware.time
        return [name for name, fate in self.fates.items() if fate.grounded_at <= time and fate.aloft_at == now]

    def shoved(self, but: str | None) -> float:
        """The most that any object but this one has moved, in m."""
        return max((fate.moved for name, fate in self.fates.items() if name != but), default=0.0)

    def count_from_here(self, name: str) -> None:
        """An object has been moved on purpose, so only what happens to it from now on is a shove."""
        if fate := self.fates.get(name):
            fate.start, fate.moved = fate.centre, 0.0

    @property
    def knocked_over(self) -> bool:
        """Whether any object was."""
        return any(fate.knocked_over for fate in self.fates.values())

    @property
    def desk_force(self) -> float | None:
        """The peak force between the robot and the desk, in N. Only MuJoCo tells it."""
        return round(self._desk_force, 2) if self._gauge else None


class _DeskGauge:
    DESK, ROBOT = 1, 3  # no other two kinds of geom, 0 included, have their sum

    def __init__(self, hardware: Hardware) -> None:
        from mujoco import mj_contactForce

        physics = cast("MujocoEngine", hardware.engine)
        self._model, self._data, self._read = physics.model, physics.data, mj_contactForce
        model, self._wrench = physics.model, np.zeros(6)
        of_robot = model.body_rootid[model.geom_bodyid] == model.body(hardware.rig.model.root).id
        of_desk = [model.geom(geom).name.startswith("desk") for geom in range(model.ngeom)]
        self._kinds = np.select([of_robot, of_desk], [self.ROBOT, self.DESK])

    def force(self) -> float:
        """The sizes of the forces at all contacts between them, friction included, added up."""
        total = 0.0
        for index, (first, second) in enumerate(self._kinds[self._data.contact.geom].tolist()):
            if first + second == self.DESK + self.ROBOT:
                self._read(self._model, self._data, index, self._wrench)
                total += math.hypot(*self._wrench[:3])
        return total
