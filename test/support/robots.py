"""A simulated robot in lock-step, with the truth about its joints."""

from collections import deque

from gripstack.core.behaviour.exchange import Command
from gripstack.core.control.trajectory import Trajectory
from gripstack.sim.hardware import Hardware
from gripstack.sim.lockstep import Lockstep
from gripstack.sim.scene import Scene
from gripstack.sim.world import IDEAL


class Simulated:
    """A homed rig, on an empty floor in `world` unless its hardware is given."""

    def __init__(self, description, hardware=None, world=IDEAL):
        self.hardware = hardware or Hardware(description, Scene(), world=world)
        self.loop = Lockstep(self.hardware)
        self.rig = self.loop.rig
        self.loop.bring_up()

    def step(self):
        self.loop.step()

    def wait(self, seconds):
        for _ in range(round(seconds / self.hardware.rig.period)):
            self.step()

    def follow(self, joints, *points):
        return self.rig.follow(Trajectory(joints, points), self.hardware.time)

    def endings(self, seconds):
        """How trajectories have ended, since the last call and until this much later."""
        self.wait(seconds)
        return [motion.state for motion in self.loop.observe().motions if motion.state != "moving"]

    def angles(self):
        data = self.hardware.engine.data
        return {name: float(data.joint(name).qpos[0]) for name in self.hardware.rig.model.joints}

    def drift(self, seconds=1.0):
        """The most that any joint or wheel turns in this time, in rad."""
        before = self.angles()
        self.wait(seconds)
        return max(abs(angle - before[name]) for name, angle in self.angles().items())


def make_late(loop, periods):
    """From now on, a behaviour's commands take this many periods to reach the rig, as on a busy computer."""
    waiting, obey = deque([Command()] * periods), loop.obey

    def obey_late(command):
        waiting.append(command)
        obey(waiting.popleft())

    loop.obey = obey_late
