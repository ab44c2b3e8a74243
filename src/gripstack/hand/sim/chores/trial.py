"""One simulated run of a task."""

from contextlib import closing
from dataclasses import dataclass

from gripstack.core.config.description import Description
from gripstack.hand.settings import HandSettings
from gripstack.hand.sim.chores.referees import REFEREES, ChoreResult, Referee
from gripstack.hand.sim.chores.scenes import Item, chore_scene
from gripstack.hand.sim.pick import Fault, break_hand, hand_job
from gripstack.sim.flaws import Flaws
from gripstack.sim.hardware import Hardware
from gripstack.sim.tasks import Job, run_job
from gripstack.sim.world import REAL, World


@dataclass(frozen=True)
class Trial:
    """One task on one object. The desk is `desk_error` m higher than the hand is told, or as the world has it."""

    task: str
    item: Item
    settings: HandSettings
    seed: int = 0
    fault: Fault | None = None
    engine: str = "mujoco"
    desk_error: float | None = None
    world: World = REAL

    def set_up(self, rig: Description) -> tuple[Hardware, Job, Referee]:
        """Build the simulated hardware with its fault in place, the job for it, and the referee."""
        error = Flaws(self.world, rig, self.seed).desk_error if self.desk_error is None else self.desk_error
        desk_height = self.settings.table_height_m + error
        scene = chore_scene(rig, self.task, self.item, desk_height, self.fault != "no-object")
        hardware = Hardware(rig, scene, self.seed, self.engine, self.world)
        break_hand(hardware, self.fault)
        return hardware, hand_job(self.settings, self.task), REFEREES[self.task](hardware, self.settings)

    def run(self, rig: Description) -> ChoreResult:
        """Run the task in lock-step, and score it."""
        hardware, job, referee = self.set_up(rig)
        with closing(hardware):
            return run_job(hardware, job, referee)
