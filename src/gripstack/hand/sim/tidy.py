"""Objects that are picked and put in given places, in simulation: the job, the simulator's verdict, and a trial."""

import math
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple, TypedDict

import numpy as np

from gripstack.core.behaviour.exchange import ENDINGS, Status
from gripstack.core.config.description import Description
from gripstack.errors import GripstackError, InputError, hint
from gripstack.hand.settings import HandSettings
from gripstack.hand.sim.pick import SETTLE_TIME, TIME_LIMIT, Trial, set_up
from gripstack.hand.sim.watch import Watch
from gripstack.hand.strategy import Hand
from gripstack.sim.hardware import Hardware
from gripstack.sim.overlaps import Bulk, check_apart
from gripstack.sim.scene import Scene
from gripstack.sim.scene_file import SceneFile, SceneObject
from gripstack.sim.tasks import Job, Verdict, run_job

TOLERANCE = 0.03  # m from its place, within which an object is there
FURTHER_BACK = 0.2  # m
SHIFT_MM = 30  # by which a trial's objects may stand off their usual places, each way

# Sizes and masses are from "The YCB Object and Model Set", Calli et al. 2015, CC BY 4.0. The cup's foot is assumed.
HOUSEHOLD = SceneFile(
    objects={
        "soup-can": SceneObject(
            radius_mm=33.8, height_mm=101.9, mass_g=349, friction=0.7, distance_mm=200, offset_mm=340
        ),
        "cracker-box": SceneObject(
            shape="box",
            length_mm=71.9,
            width_mm=163.7,
            height_mm=213.4,
            mass_g=411,
            friction=0.7,
            distance_mm=200,
            offset_mm=0,
        ),
        "cup": SceneObject(
            shape="cone",
            radius_mm=41,
            top_radius_mm=51.3,
            height_mm=75.5,
            mass_g=38,
            friction=0.7,
            distance_mm=200,
            offset_mm=-340,
        ),
    }
)


def rearranged(seed: int) -> SceneFile:
    """The household's objects, each near any one of their three places."""
    random, objects = np.random.default_rng([seed, *b"household"]), {}
    places = random.permutation([(thing.distance_mm, thing.offset_mm) for thing in HOUSEHOLD.objects.values()])
    for (name, thing), place in zip(HOUSEHOLD.objects.items(), places, strict=True):
        distance, offset = (place + random.uniform(-SHIFT_MM, SHIFT_MM, 2)).round(1).tolist()
        objects[name] = thing.model_copy(update={"distance_mm": distance, "offset_mm": offset})
    return SceneFile(objects=objects)


class Place(NamedTuple):
    """Where an object's middle is to stand, in m, in the frame where the robot started."""

    x: float
    y: float


Places = Mapping[str, Place]  # by object, in the order in which they are moved


class Moved(TypedDict):
    """One object at the end. It was `picked` if the hand claimed it, and it was clear of the desk."""

    picked: bool
    upright: bool
    error_mm: float


class TidyResult(Verdict):
    """The result of `demo tidy`. `shoved_mm` is the most that an object moved while it was not its turn.

    It is a `false_claim` if a pick ends in `holding` with nothing aloft, or a place in `done` with its object not
    upright on the desk.
    """

    stage: str
    cause: str
    objects: dict[str, Moved]
    false_claim: bool
    knocked_over: bool
    desk_force_n: float | None
    shoved_mm: float


def further_back(scene: Scene) -> Places:
    """A place for each object, straight behind it."""
    return {name: Place(thing.x + FURTHER_BACK, thing.y) for name, thing in scene.objects.items()}


def check_places(scene: Scene, places: Places) -> None:
    """Refuse a place that is off the desk, or is taken when its object comes to it."""
    if not places:
        raise InputError("the scene has no object to move")
    bulks = {name: Bulk.of_object(name, thing, scene.support) for name, thing in scene.objects.items()}
    for name, (x, y) in places.items():
        if name not in scene.objects:
            raise InputError(f"the scene has no object {name!r}; {hint(name, list(scene.objects))}")
        if (desk := scene.desk) and not (desk.edge < x < desk.edge + desk.depth and abs(y) < desk.width / 2):
            raise InputError(
                f"the place of {name} is off the desk, which reaches from {desk.edge:.3f} to "
                f"{desk.edge + desk.depth:.3f} m in x, and {desk.width / 2:.3f} m to each side"
            )
        bulks[name] = bulks[name].moved((x - scene.objects[name].x, y - scene.objects[name].y, 0))
        try:
            check_apart(bulks)
        except InputError as error:
            raise InputError(f"the place of {name} is taken: {error}") from None


def tidy_job(settings: HandSettings, scene: Scene, places: Places) -> Job:
    """A pick and a place for each object. The hand is told its bearing from the start, as a user would point at it."""
    changes: list[Mapping[str, object]] = []
    for name, place in places.items():
        thing = scene.objects[name]
        changes.append({"bearing_deg": round(math.degrees(math.atan2(thing.y, thing.x)), 1)})
        changes.append({"place_x_m": float(place.x), "place_y_m": float(place.y)})
    job = Job.of(Hand, "hand_strategy", ["pick", "place"] * len(places), settings)
    return replace(job, changes=changes)


class TidyReferee:
    """Scores a `tidy_job` from the simulator's ground truth. Each object must end within `tolerance` m of its place."""

    def __init__(self, hardware: Hardware, places: Places, tolerance: float = TOLERANCE) -> None:
        self._hardware, self._places, self._tolerance = hardware, places, tolerance
        self._watch = Watch(hardware)
        self._turns = [(name, task) for name in places for task in ("pick", "place")]  # those that have not ended well
        self._ended_at, self._deadline = math.inf, hardware.time + TIME_LIMIT
        self._picked: set[str] = set()
        self._shoved, self._false_claim = 0.0, False

    def watch(self, status: Status) -> bool:
        """Call after each step. True once this run has been judged."""
        now, (name, task) = self._hardware.time, self._turns[0]
        self._watch.update()
        self._shoved = max(self._shoved, self._watch.shoved(but=name))
        if status.stage in ENDINGS:
            self._ended_at = min(self._ended_at, now)
        if now < min(self._ended_at + SETTLE_TIME, self._deadline):
            return False
        fate = self._watch.fates.get(name)
        if (task, status.stage) == ("pick", "holding"):
            aloft = self._watch.aloft_since(self._ended_at)
            self._false_claim |= len(aloft) != 1
            self._picked |= {name} & set(aloft)
            self._turns.pop(0)
        elif (task, status.stage) == ("place", "done"):
            self._false_claim |= not (fate and fate.standing)
            self._watch.count_from_here(name)
            self._turns.pop(0)
        self._ended_at, self._deadline = math.inf, now + TIME_LIMIT
        return True

    def result(self, status: Status) -> TidyResult:
        """Score the job, whose last run ended with this status."""
        objects: dict[str, Moved] = {
            name: {
                "picked": name in self._picked,
                "upright": fate.standing,
                "error_mm": round(math.dist(fate.centre[:2], self._places[name]) * 1e3, 1),
            }
            for name, fate in self._watch.fates.items()
            if name in self._places
        }
        trouble = self._trouble(status, objects)
        errors = ", ".join(f"{name} {moved['error_mm']:.0f} mm" for name, moved in objects.items())
        return {
            "success": not trouble,
            "reason": trouble or f"each object stands upright, this far from its place: {errors}",
            "sim_time_s": self._hardware.time,
            "stage": status.stage,
            "cause": status.cause,
            "objects": objects,
            "false_claim": self._false_claim,
            "knocked_over": self._watch.knocked_over,
            "desk_force_n": self._watch.desk_force,
            "shoved_mm": round(self._shoved * 1e3, 1),
        }

    def _trouble(self, status: Status, objects: Mapping[str, Moved]) -> str:
        """The first thing that went wrong, if any did."""
        if self._turns:
            name, task = self._turns[0]
            timeout = f"it was still in its stage {status.stage} after {TIME_LIMIT:g} s"
            return f"the {task} of {name} failed: {status.reason if status.stage in ENDINGS else timeout}"
        if fallen := [name for name, fate in self._watch.fates.items() if fate.knocked_over]:
            return f"{' and '.join(fallen)} got knocked over"
        for name, moved in objects.items():
            if not moved["upright"]:
                return f"{name} does not stand upright on the desk"
            if moved["error_mm"] > self._tolerance * 1e3:
                return f"{name} is {moved['error_mm']:.0f} mm from its place, and {self._tolerance * 1e3:g} are allowed"
        return "the hand claimed what it had not done" if self._false_claim else ""


@dataclass(frozen=True)
class TidyTrial:
    """The robot and the scene of a pick's trial, with places for its objects."""

    pick: Trial
    places: Places
    tolerance: float = TOLERANCE

    def run(self, rig: Description) -> TidyResult:
        """Move the objects in lock-step, and score it. A service that is refused counts as a run that failed."""
        with closing(set_up(rig, self.pick)) as hardware:
            job = tidy_job(self.pick.settings, hardware.scene, self.places)
            referee = TidyReferee(hardware, self.places, self.tolerance)
            try:
                return run_job(hardware, job, referee)
            except GripstackError as refusal:
                return referee.result(Status(stage="failed", reason=str(refusal)))
