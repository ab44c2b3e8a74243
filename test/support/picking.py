"""JINZU in front of an object, in lock-step."""

from gripstack.hand.settings import HandSettings
from gripstack.hand.strategy import Hand
from gripstack.sim.pick import OBJECTS, Trial, set_up
from support.robots import Simulated


def cylinder(name="bottle-a", **changes):
    return OBJECTS[name].model_copy(update=changes)


class Picking(Simulated):
    """A homed robot and its strategy. `reports` are its statuses so far, and `stages` their stages."""

    def __init__(self, rig, target, seed=0, fault=None, stressed=False, **settings):
        self.settings = HandSettings(**{"strategy": "paper", **settings})
        stress = {"noise": 2.0, "strength": 0.8} if stressed else {}
        super().__init__(rig, set_up(rig, Trial(target, self.settings, seed, fault, **stress)))
        self.hand, self.stages, self.reports = Hand(rig), [], []
        self.on_step = lambda: None
        self.step()

    def step(self):
        self.loop.step_with(self.hand)
        self.stages += [status.stage for status in self.hand.events]
        self.reports += self.hand.events
        self.hand.events.clear()
        self.on_step()

    def until(self, stage=None):
        """Run to a stage, or else to the run's end. Gives the status."""
        deadline = self.hardware.time + 180
        while self.hand.running and self.hand.status.stage != stage:
            assert self.hardware.time < deadline, self.hand.status
            self.step()
        assert stage in (None, self.hand.status.stage), self.hand.status
        return self.hand.status

    def pick(self, until=None):
        self.hand.pick(self.settings)
        return self.until(until)

    def release(self):
        self.hand.release(self.settings)
        return self.until()

    def clearance(self):
        """How far the object's bottom is above the desk, and the cosine of its tilt."""
        scene = self.hardware.scene
        centre, axis = self.hardware.engine.cylinder_pose()
        return centre[2] - scene.cylinder.height / 2 - scene.desk.height, axis[2]
