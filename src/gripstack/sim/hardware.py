"""A whole simulated robot: its boards, their devices and the physics. Only serial bytes go in and out."""

import numpy as np

from gripstack.core.config.description import Description
from gripstack.core.config.kinds import board_kind
from gripstack.errors import InputError, hint, require
from gripstack.sim.bench import Bench, VirtualBoard
from gripstack.sim.devices import Devices
from gripstack.sim.flaws import Flaws
from gripstack.sim.scene import Engine, Scene
from gripstack.sim.world import REAL, World

STEP_MS = 10
CLOCK_SPREAD = 0.002  # between the boards' clocks


def open_engine(name: str, rig: Description, scene: Scene, flaws: Flaws) -> Engine:
    """The physics for a rig in a scene."""
    if name == "gazebo":
        if scene.props:
            raise InputError("this scene can be simulated only in MuJoCo")
        from gripstack.sim.gazebo.engine import GazeboEngine

        return GazeboEngine(rig, scene, flaws)
    if name != "mujoco":
        raise InputError(f"unknown engine {name!r}; {hint(name, ['mujoco', 'gazebo'])}")
    require("mujoco", "sim")
    from gripstack.sim.mujoco.engine import MujocoEngine

    return MujocoEngine(rig, scene, flaws)


class Hardware:
    """A rig in a scene. The seed sets the noise, and draws the robot's `flaws` within the world's bounds.

    >>> hardware = gripstack.Hardware(gripstack.load_rig("jinzu"), gripstack.Scene(), seed=1)
    >>> hardware.step(50)
    >>> hardware.time
    0.05
    >>> hardware.close()
    """

    def __init__(
        self, rig: Description, scene: Scene, seed: int = 0, engine: str = "mujoco", world: World = REAL
    ) -> None:
        self.rig, self.scene, self.flaws = rig, scene, Flaws(world, rig, seed)
        self.engine = open_engine(engine, rig, scene, self.flaws)
        self.boards: dict[str, VirtualBoard] = {}
        self.devices: dict[str, Devices] = {}
        self.milliseconds = 0
        self._bench = Bench()
        random = np.random.default_rng(seed)
        for name, spec in rig.file.boards.items():
            self.boards[name] = board = VirtualBoard(self._bench, rig, name, seed)
            board.wires.clock_rate = 1 + random.uniform(-CLOCK_SPREAD, CLOCK_SPREAD)
            board.wires.least_latency_us, board.wires.most_latency_us = (round(ms * 1e3) for ms in world.latency_ms)
            board.wires.latency_seed = self.flaws.random(f"latency {name}").integers(1, 2**32)
            self.devices[name] = board_kind(spec.kind).devices(spec, board.wires, rig, self.engine, random, self.flaws)
        self._ticks = [devices.tick for devices in self.devices.values() if hasattr(devices, "tick")]

    @property
    def time(self) -> float:
        """Simulated seconds so far."""
        return self.milliseconds / 1e3

    def step(self, milliseconds: int = STEP_MS) -> None:
        """Set the sensors' pins, then run firmware and physics in turn, a millisecond at a time."""
        contacts, time = self.engine.contacts(), self.time
        for devices in self.devices.values():
            devices.update(time, contacts)
        self.engine.advance(milliseconds, self._tick if self._ticks else self._bench.step)
        self.milliseconds += milliseconds

    def close(self) -> None:
        """End the physics."""
        self.engine.close()

    def _tick(self) -> None:
        self._bench.step()
        for tick in self._ticks:
            tick()
