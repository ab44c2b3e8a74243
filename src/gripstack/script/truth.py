"""Where things really are in a simulation."""

from typing import TYPE_CHECKING

import numpy as np

from gripstack.core.model.robot_model import Array
from gripstack.errors import InputError, hint

if TYPE_CHECKING:
    from gripstack.sim.hardware import Hardware


class Truth:
    """For scoring only: no sensor of the real robot could tell these."""

    def __init__(self, hardware: "Hardware") -> None:
        self._hardware = hardware
        self._data = getattr(hardware.engine, "data", None)  # MuJoCo's

    @property
    def names(self) -> list[str]:
        """The scene's objects, such as the hand's `cylinder` or the vacuum's `block`."""
        return [*self._hardware.scene.objects, *self._props]

    @property
    def _props(self) -> list[str]:
        if self._data is None:
            return []
        model, links = self._data.model, self._hardware.rig.model.links
        bodies = map(model.body, range(1, model.nbody))
        loose = [body.name for body in bodies if body.parentid[0] == 0 and body.mocapid[0] < 0]
        return [name for name in loose if name and name not in links and "::" not in name]

    def position(self, name: str) -> Array:
        """An object's centre as x, y and z in m, in the frame where the robot started."""
        if name not in self.names:
            raise InputError(f"the scene has no object {name!r}; {hint(str(name), self.names)}")
        if thing := self._hardware.scene.objects.get(name):
            return thing.centre(self._hardware.engine.object_pose(name))
        assert self._data is not None
        return np.array(self._data.body(name).xipos)
