"""Scores each task from the simulator's ground truth, which the hand never sees."""

import math
from typing import TYPE_CHECKING, NamedTuple, TypedDict, cast

import numpy as np

from gripstack.core.behaviour.exchange import ENDINGS, Status
from gripstack.core.model.robot_model import Array
from gripstack.hand.settings import HandSettings
from gripstack.hand.sim.chores.props import STRIPS
from gripstack.hand.sim.pick import HOLD_TIME
from gripstack.hand.sim.watch import CLEAR
from gripstack.sim.hardware import Hardware
from gripstack.sim.tasks import Verdict, went_well

if TYPE_CHECKING:
    from gripstack.sim.mujoco.engine import MujocoEngine

TIME_LIMIT = 120.0  # simulated s, besides the wait for a load
SETTLE_TIME = 1.0  # s
MOST_OF = 0.8  # of the distance that was asked for
UPRIGHT = math.radians(10)  # of tilt, under which an object is level
UNDISTURBED = 0.01  # m that what should stay in place may move
LIES_FLAT = 0.02  # m above the spine, under which a turned page lies flat


class Figures(TypedDict, total=False):
    """What a referee measured. Each task has only its own keys."""

    carried_mm: float  # palm
    lifted_mm: float  # scoop
    drawn_mm: float  # rake
    neighbours_moved_mm: float  # rake
    book_moved_mm: float  # page


class ChoreResult(Verdict, Figures):
    """The result of a task's demo. `claimed` is what the hand said, and `achieved` what the simulator saw."""

    stage: str
    claimed: bool
    achieved: bool


class _Outcome(NamedTuple):
    """Whether the physics shows the task done, with the evidence in words and in figures."""

    achieved: bool
    words: str
    figures: Figures


def _millimetres(metres: float) -> float:
    return round(float(metres * 1e3), 1)


class Referee:
    """A task succeeds if its run ends well and the physics agrees."""

    watch_for = SETTLE_TIME  # s after the run

    def __init__(self, hardware: Hardware, settings: HandSettings) -> None:
        engine = cast("MujocoEngine", hardware.engine)
        self._hardware, self._settings = hardware, settings
        self._model, self._data = engine.model, engine.data
        self._start = self._data.xpos.copy()
        self._ended_at = math.inf
        self._present = bool(hardware.scene.props)

    def watch(self, status: Status) -> bool:
        """Call after each step. True once there is a verdict."""
        now = self._hardware.time
        if self._present:
            self._follow()
        if status.stage in ENDINGS:
            self._ended_at = min(self._ended_at, now)
        wait = self.watch_for if went_well(status) else 0.0
        return now >= min(self._ended_at + wait, TIME_LIMIT + self._settings.wait_s)

    def result(self, status: Status) -> ChoreResult:
        """Score the run that ended with this status."""
        achieved, words, figures = self._outcome() if self._present else _Outcome(False, "there is no object", {})
        reason = f"{status.reason}. In the simulator, {words}" if went_well(status) else status.reason
        if status.stage not in ENDINGS:
            reason = f"the run was still in its stage {status.stage} after {self._hardware.time:.0f} s"
        return {
            "success": bool(achieved) and went_well(status),
            "reason": reason,
            "sim_time_s": self._hardware.time,
            "stage": status.stage,
            "claimed": status.values.get("claimed") is True,
            "achieved": bool(achieved),
            **figures,
        }

    def _follow(self) -> None:
        """Note what the verdict needs of this moment."""

    def _outcome(self) -> _Outcome:
        raise NotImplementedError

    def _moved(self, name: str) -> Array:
        """A body's displacement since the start, in m."""
        body = self._data.body(name)
        return body.xpos - self._start[body.id]

    def _tilt(self, name: str) -> float:
        """The angle in rad between a body's z axis and the vertical."""
        return math.acos(min(1.0, self._data.body(name).xmat[8]))


class _Holding(Referee):
    """The object must be on the robot alone, clear of the desk and level, for `HOLD_TIME`."""

    watch_for = HOLD_TIME
    _unheld_at = 0.0

    def _follow(self) -> None:
        model, data = self._model, self._data
        bodies = model.geom_bodyid[data.contact.geom]
        item = model.body("item").id
        touched = set(model.body_rootid[bodies[(bodies == item).any(axis=1)]].ravel().tolist()) - {item}
        robot = model.body(self._hardware.rig.model.root).id
        if touched - {robot} or self._clearance() < CLEAR or self._tilt("item") > UPRIGHT:
            self._unheld_at = self._hardware.time

    def _clearance(self) -> float:
        """The height in m of the object's lowest corner above the desk."""
        model, data, desk = self._model, self._data, self._hardware.scene.desk
        geoms = model.geom_bodyid == model.body("item").id
        lowest = data.geom_xpos[geoms, 2] - (np.abs(data.geom_xmat[geoms, 6:]) * model.geom_size[geoms]).sum(axis=1)
        return float(lowest.min()) - (desk.height if desk else 0.0)

    def _held(self) -> tuple[bool, str]:
        held = self._hardware.time - self._unheld_at >= HOLD_TIME
        return held, f"{'stayed' if held else 'did not stay'} level on the hand for {HOLD_TIME:g} s"


class PalmReferee(_Holding):
    """Succeeds if the load has stayed on the palm, and come along with the robot."""

    def _outcome(self) -> _Outcome:
        held, words = self._held()
        carried = -self._moved("item")[0]
        far = carried >= MOST_OF * self._settings.carry_m - CLEAR
        words = f"it moved {carried * 1e3:.0f} mm and {words}"
        return _Outcome(held and far, words, {"carried_mm": _millimetres(carried)})


class ScoopReferee(_Holding):
    """Succeeds if the object is held level, off the desk."""

    def _outcome(self) -> _Outcome:
        held, words = self._held()
        lifted = max(self._clearance(), 0.0)
        words = f"it is {lifted * 1e3:.0f} mm above the desk and {words}"
        return _Outcome(held, words, {"lifted_mm": _millimetres(lifted)})


class RakeReferee(Referee):
    """Succeeds if the book stands upright and out of its row, and its neighbours are where they were."""

    def _outcome(self) -> _Outcome:
        drawn, upright = -self._moved("item")[0], self._tilt("item") < UPRIGHT
        others = max(float(np.linalg.norm(self._moved(f"neighbour_{sign}"))) for sign in (1, -1))
        return _Outcome(
            drawn >= MOST_OF * self._settings.rake_m and upright and others < UNDISTURBED,
            f"it came out {drawn * 1e3:.0f} mm and {'stands' if upright else 'fell'}, "
            f"and its neighbours moved {others * 1e3:.0f} mm",
            {"drawn_mm": _millimetres(drawn), "neighbours_moved_mm": _millimetres(others)},
        )


class PageReferee(Referee):
    """Succeeds if the whole page lies face down on the left half, and the book is where it was."""

    def _outcome(self) -> _Outcome:
        spine = self._data.body("strip_0").xpos
        strips = [self._data.body(f"strip_{number}") for number in range(1, STRIPS)]
        turned = all(s.xpos[1] > spine[1] and s.xmat[8] < 0 and s.xpos[2] - spine[2] < LIES_FLAT for s in strips)
        moved = float(np.linalg.norm(self._moved("book")))
        return _Outcome(
            turned and moved < UNDISTURBED,
            f"the page {'lies' if turned else 'does not lie'} on the left, and the book moved {moved * 1e3:.0f} mm",
            {"book_moved_mm": _millimetres(moved)},
        )


REFEREES = {"palm": PalmReferee, "rake": RakeReferee, "scoop": ScoopReferee, "page": PageReferee}
