"""The exercise on a simulated robot, in lock-step, before a board for its ranger to hear."""

from functools import partial

from gripstack.core.behaviour.base import Steps
from gripstack.core.behaviour.catalog import behaviours_of
from gripstack.core.behaviour.exchange import ENDINGS, Status
from gripstack.core.behaviour.services import service
from gripstack.core.behaviour.verbs import Behaviour
from gripstack.core.config.description import Description
from gripstack.core.validation import Settings
from gripstack.fit.exercise import Plan, exercise
from gripstack.sim.default_scene import default_hardware
from gripstack.sim.hardware import Hardware
from gripstack.sim.layout import Layout
from gripstack.sim.scene_file import SceneDesk, SceneFile, SceneObject
from gripstack.sim.tasks import Job
from gripstack.sim.world import World

BOARD = SceneObject(
    shape="box", length_mm=200, width_mm=1000, height_mm=1000, mass_g=20_000, friction=1, distance_mm=400, offset_mm=0
)


class Exercise(Behaviour):
    """Its one service carries out the plan that it was made with."""

    def __init__(self, rig: Description, plan: Plan) -> None:
        super().__init__(rig)
        self._plan = plan

    @service
    def go(self, settings: Settings) -> Steps[None]:
        yield from exercise(self, self._plan)


class Ending:
    """A referee that only waits for the run's last status."""

    def watch(self, status: Status) -> bool:
        return status.stage in ENDINGS

    def result(self, status: Status) -> Status:
        return status


def exercise_job(plan: Plan) -> Job:
    """For `run_job`, with an `Ending`."""
    return Job.of(Exercise, Exercise.group, ["go"], Settings(), partial(Exercise, plan=plan))


def hardware_for(rig: Description, seed: int, engine: str, world: World) -> Hardware:
    """The robot on the floor or, if it is simulated only in a scene of its own, in that."""
    if any(entry.declared.value.needs_its_scene for entry in behaviours_of(rig)):
        return default_hardware(rig, seed, engine, world)
    room = SceneFile(desk=SceneDesk(height_mm=0), objects={"board": BOARD} if rig.rangers() else {})
    return Hardware(rig, Layout(rig).scene(room, None), seed, engine, world)
