"""The hand with all six of its tasks."""

from collections.abc import Callable, Sequence

from gripstack.errors import GripstackError, InputError
from gripstack.hand.anatomy import SIDES
from gripstack.hand.settings import HandSettings
from gripstack.hand.strategy import Hand
from gripstack.hand.tasks.moves import TaskMoves
from gripstack.hand.tasks.page import page
from gripstack.hand.tasks.palm import palm
from gripstack.hand.tasks.rake import rake
from gripstack.hand.tasks.scoop import scoop
from gripstack.robot.behaviour import Steps
from gripstack.robot.description import Description

SERVICES = ("pick", "release", "palm", "rake", "scoop", "page")
FINGERTIP_SWITCHES = [f"{side}_{name}" for side in SIDES for name in ("rake", "scoop")]
BUSY = "the hand is still on or over an object: release it first"


class VersatileHand(Hand):
    """Each name in `SERVICES` is a method that starts a run. `release` undoes whichever task came last."""

    def __init__(self, rig: Description) -> None:
        super().__init__(rig)
        self._switches = {name for board in rig.sensor_boards().values() for name in board.switches}
        self._task: TaskMoves | None = None

    def palm(self, settings: HandSettings) -> int:
        """Start to wait for a load on the flat palm, and to carry it. The run ends in `holding`."""
        return self._begin(palm, settings, ())

    def rake(self, settings: HandSettings) -> int:
        """Start to draw the book ahead out of its row. The run ends in `done`."""
        return self._begin(rake, settings)

    def scoop(self, settings: HandSettings) -> int:
        """Start to scoop up the flat object ahead. The run ends in `holding`."""
        return self._begin(scoop, settings)

    def page(self, settings: HandSettings) -> int:
        """Start to turn a page of the open book ahead. The run ends in `done`."""
        return self._begin(page, settings)

    def pick(self, settings: HandSettings) -> int:
        if self._task and self._task.way_out and not self.running:
            raise GripstackError(BUSY)
        return super().pick(settings)

    def release(self, settings: HandSettings) -> int:
        task = self._task
        if not (task and (way_out := task.way_out)):
            return super().release(settings)

        def steps() -> Steps:
            yield from way_out(TaskMoves(self, self.body, settings))
            task.way_out = None
            self.report("done", "the hand is clear of the object")

        return self.start(steps, claimed=False)

    def _begin(
        self, task: Callable[[TaskMoves], Steps], settings: HandSettings, needs: Sequence[str] = FINGERTIP_SWITCHES
    ) -> int:
        if lacking := [name for name in needs if name not in self._switches]:
            raise InputError(f"the rig lacks the fingertip switches that this task needs: {', '.join(lacking)}")
        if not self.running and (self.retreat or (self._task and self._task.way_out)):
            raise GripstackError(BUSY)

        def steps() -> Steps:
            self._task = move = TaskMoves(self, self.body, settings)
            yield from task(move)
            if holds := move.holds:
                self.still_holds = lambda _: holds()

        return self.start(steps, task=task.__name__, claimed=False)
