"""The hand's behaviour: a pick by either strategy, and the release."""

from gripstack.errors import GripstackError
from gripstack.hand.adaptive import Adaptive
from gripstack.hand.paper import Paper
from gripstack.hand.settings import HandSettings
from gripstack.hand.stages import Holder, Stages
from gripstack.robot.behaviour import Command, Observation, Steps

STRATEGIES: dict[str, type[Adaptive | Paper]] = {"adaptive": Adaptive, "paper": Paper}
LOST_TIME = 0.25  # s; a few pings


class Hand(Holder):
    """`pick` and `release` start runs. Both decide from the robot's own sensors alone."""

    _lost_at: float | None = None

    def pick(self, settings: HandSettings) -> int:
        """Start to pick up the cylinder ahead. The run ends in `holding`."""
        if self.retreat and not self.running:
            raise GripstackError("the hand is still on or over an object: release it first")
        if settings.strategy == "adaptive" and not all(self.body.posts):
            raise GripstackError("the strategy `adaptive` needs the force sensors behind both pads: use `paper`")
        name = settings.strategy
        return self.start(lambda: STRATEGIES[name](self, settings).pick(), strategy=name, mode="none", claimed=False)

    def release(self, settings: HandSettings) -> int:
        """Start to put the object down and to back away from it. The run ends in `done`."""
        if not self.retreat and not self.running:
            raise GripstackError("the hand holds nothing")
        return self.start(lambda: self._release(STRATEGIES[settings.strategy](self, settings)), claimed=False)

    def step(self, seen: Observation) -> Command:
        """After a pick, this also takes back the claim on an object that has fallen."""
        command = super().step(seen)
        if self.status.stage != "holding":
            self.still_holds = None
        if self.still_holds is None or seen.rig.state != "ready" or self.still_holds(seen):
            self._lost_at = None
        elif self._lost_at is None or seen.time < self._lost_at:
            self._lost_at = seen.time
        elif seen.time - self._lost_at > LOST_TIME:
            self.report("failed", "the object has slipped from the hand", claimed=False)
        return command

    def _release(self, stages: Stages) -> Steps:
        yield from stages.withdraw()
        self.report("done", "the hand is clear of the object")
