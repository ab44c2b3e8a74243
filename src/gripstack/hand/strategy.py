"""The hand's behaviour: a pick by either strategy, the four other tasks, and the ways to let go."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import ClassVar

from gripstack.core.behaviour.base import Host, Steps
from gripstack.core.behaviour.services import service
from gripstack.core.behaviour.shapes import Shape
from gripstack.core.config.description import Description
from gripstack.errors import GripstackError, InputError
from gripstack.hand.adaptive import Adaptive
from gripstack.hand.anatomy import SIDES
from gripstack.hand.holder import Holder
from gripstack.hand.load import palm_is_flat
from gripstack.hand.markers import HandSketch
from gripstack.hand.moves import Moves
from gripstack.hand.paper import Paper
from gripstack.hand.place import check_place, place
from gripstack.hand.release import closers, open_fingers, release
from gripstack.hand.settings import HandSettings
from gripstack.hand.tasks.moves import TaskMoves
from gripstack.hand.tasks.page import page
from gripstack.hand.tasks.palm import palm
from gripstack.hand.tasks.rake import rake
from gripstack.hand.tasks.scoop import scoop

FINGERTIP_SWITCHES = [f"{side}_{name}" for side in SIDES for name in ("rake", "scoop")]


class Hand(Holder):
    """Each service starts a run. All decide from the robot's own sensors alone."""

    strategies: ClassVar[dict[str, type[Adaptive | Paper]]] = {"adaptive": Adaptive, "paper": Paper}
    group, parameters = "hand", HandSettings
    _parameters: Callable[[], HandSettings] = HandSettings  # as they are now, for the drawing

    @classmethod
    def create(cls, rig: Description, host: Host) -> "Hand":
        hand = cls(rig)
        hand._parameters = host.settings
        return hand

    @cached_property
    def _sketch(self) -> HandSketch:
        return HandSketch(self.body)

    def refresh(self) -> None:
        self._sketch.update(self.status, self.seen, self._parameters())

    def shapes(self) -> Iterator[Shape]:
        """The cylinder, where the fingers touch it, the pads' forces, and the stage."""
        return self._sketch.shapes(self.status, self.seen)

    @service
    def pick(self, settings: HandSettings) -> int:
        """Pick up the object ahead, and hold it."""
        self._check_free()
        if settings.strategy == "adaptive" and not all(self.body.posts):
            raise GripstackError("the strategy `adaptive` needs the force sensors behind both pads: use `paper`")
        name = settings.strategy
        return self._start(lambda: self.strategies[name](self, settings).pick(), strategy=name, mode="none")

    @service
    def palm(self, settings: HandSettings) -> int:
        """Wait for a load on the flat palm, carry it, and hold it. It may lie there already."""
        self._check_ready()
        if self.clear is False or not palm_is_flat(self.seen):
            self._check_free()
        return self._start(lambda: palm(TaskMoves(self, settings)), task="palm")

    @service
    def rake(self, settings: HandSettings) -> int:
        """Draw the book ahead out of its row."""
        return self._begin(rake, settings)

    @service
    def scoop(self, settings: HandSettings) -> int:
        """Scoop up the flat object ahead, and hold it."""
        return self._begin(scoop, settings)

    @service
    def page(self, settings: HandSettings) -> int:
        """Turn a page of the open book ahead."""
        return self._begin(page, settings)

    @service
    def release(self, settings: HandSettings) -> int:
        """Set the object down on what is under it, and back away."""
        self._check_ready()
        self._check_loaded()

        def steps() -> Steps[None]:
            yield from release(Moves(self, settings))
            self.report("done", "the hand is clear of the object")

        return self._start(steps)

    @service
    def place(self, settings: HandSettings) -> int:
        """Put the object down at the parameters' place x and y, and go back."""
        if settings.place_x_m is None or settings.place_y_m is None:
            raise InputError("hand/place needs the parameters place_x_m and place_y_m: the object's place in odom")
        self._check_ready()
        self._check_loaded()
        point = complex(settings.place_x_m, settings.place_y_m)
        check_place(self, point)

        def steps() -> Steps[None]:
            yield from place(Moves(self, settings), point)
            self.report("done", "the object stands at its place")

        return self._start(steps)

    @service
    def let_go(self, settings: HandSettings) -> int:
        """Open where the hand is, while you hold the object.

        Only what grips need be homed.
        """
        self._check_ready(closers(self.body, self.seen))
        self._check_loaded()

        def steps() -> Steps[None]:
            self.report("let_go", "opens the fingers where they are")
            move = Moves(self, settings)
            yield from open_fingers(move)
            move.limit_torques([self.body.swivel], math.inf)  # a pinch's trial may have left it yielding
            self.clear = self.spot = None
            self.report("done", "the fingers are open")

        return self._start(steps)

    def _begin(self, task: Callable[[TaskMoves], Steps[None]], settings: HandSettings) -> int:
        if lacking := [name for name in FINGERTIP_SWITCHES if name not in self.body.switches]:
            raise InputError(f"the rig lacks the fingertip switches that this task needs: {', '.join(lacking)}")
        self._check_free()
        return self._start(lambda: task(TaskMoves(self, settings)), task=task.__name__)

    def _start(self, procedure: Callable[[], Steps[None]], **values: str) -> int:
        return self.start(procedure, **values, claimed=False, loaded=self.load.loaded)

    def _check_ready(self, joints: Sequence[str] = ()) -> None:
        """The next run needs these joints, or else all."""
        self._check_idle()
        self.joints = joints or self.body.joints
        self._check_rig()

    def _check_free(self) -> None:
        self._check_ready()
        if obstacle := self.obstacle():
            raise GripstackError(obstacle)

    def _check_loaded(self) -> None:
        unknown = self.load.unknown
        if not self.obstacle() and (not unknown or palm_is_flat(self.seen)):
            raise GripstackError("the hand holds nothing" + (f" that it can feel, and {unknown}" if unknown else ""))
