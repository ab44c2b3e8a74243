"""The base of the hand's behaviour: it keeps track of the load, and of the claim to hold it."""

import math
from collections.abc import Callable
from typing import NamedTuple

from gripstack.core.behaviour.base import BaseBehaviour, Steps
from gripstack.core.behaviour.exchange import Command
from gripstack.core.config.description import Description
from gripstack.core.control.wheels import Odometry
from gripstack.hand.anatomy import Anatomy
from gripstack.hand.claim import ClaimWatch
from gripstack.hand.echoes import RunningRange
from gripstack.hand.load import Load, read_load
from gripstack.hand.sightings import Sighting

LOADING_TIME, UNLOADING_TIME = 0.05, 0.3  # s for which the sensors must agree, before the status changes


class Spot(NamedTuple):
    """A position of the hand in `odom`, in m: where it took an object off its support.

    The object's `radius`, and how far `ahead` of the hand its middle is, are 0 unless a pick has measured them.
    """

    x: float
    y: float
    z: float
    radius: float = 0.0
    ahead: float = 0.0


class Holder(BaseBehaviour):
    """Reads `load` from the sensors at each step, and keeps `loaded` and `claimed` true to it.

    The little that it remembers only adds to the sensors, and is safe to lose. Only runs change it.
    """

    def __init__(self, rig: Description) -> None:
        self.body = Anatomy(rig)
        super().__init__("hand_strategy", self.body.joints)
        self.load = Load(unknown="the bridge has not been heard")
        self.clear: bool | None = None  # whether the last run left it clear of all objects; None if that is not known
        self.spot: Spot | None = None
        self.desk: float | None = None  # its top above the floor in m, as the arm felt it in this task
        self.fence: tuple[complex, complex] | None = None  # where the base might meet that desk; see `Driving.fence`
        self.neighbours: list[Sighting] = []  # what else the last pick heard on the desk
        self.proven = False  # whether a lift has shown that the grip bears the object, and nothing has belied that
        self.slip = 0.0  # the share by which the wheels turned further than they rolled, as the last pick heard it
        self.origin: Odometry | None = None  # where the base stood as the last pick began
        self._range = RunningRange()
        self._watch: ClaimWatch | None = None
        self._agreed_at = 0.0  # when the status last agreed with the sensors
        self.note(claimed=False, loaded=True)

    @property
    def range(self) -> float:
        """The median of the latest pings in m, or NaN if the ranger is silent."""
        return self.load.distance

    def obstacle(self) -> str:
        """The reason why no task may move the fingers now, or "" if one may."""
        if self.load.felt:
            return f"the hand holds or touches something ({self.load.felt}): release it first"
        if self.load.gripped:
            return f"the hand may hold something: {self.load.unknown}"
        if self.load.near or self.clear is False:
            return "the hand is still on or over an object: release it first"
        return ""

    def start(self, procedure: Callable[[], Steps[None]], **values: float | str | bool) -> int:
        """Begin a run and give its id. It depends on the present observation alone, so that a bag can replay it."""
        run = super().start(procedure, **values)
        self._agreed_at, self._range = self.clock, RunningRange()
        return run

    def claim(self, reason: str, distance: float | None = None, **values: float) -> None:
        """End a run in `holding`, and watch the object from now on. `distance` is a pinched object's range in m."""
        self._watch = ClaimWatch(self.body, self.seen, self.load, distance, self.spot.z if self.spot else -math.inf)
        self.proven = True
        self.report("holding", reason, claimed=True, loaded=True, **values)

    def watch(self) -> None:
        """Read the load, take back a claim whose evidence has gone, and report a change."""
        self.load = load = read_load(self.body, self.seen, self._range.update(self.seen))
        if self.status.stage != "holding":
            self._watch = None
        if self._watch and (doubt := self._watch.doubt(self.seen, load, self.clock)):
            self.proven = False
            self.report("failed", doubt, claimed=False, loaded=load.loaded)
        if self.status.stage == "start":  # that stage is reported only once, so the next report carries the value
            self.note(loaded=load.loaded)
        if load.loaded == self.status.values["loaded"]:
            self._agreed_at = self.clock
        elif self.clock - self._agreed_at > (LOADING_TIME if load.loaded else UNLOADING_TIME):
            self._agreed_at = self.clock
            if load.loaded:  # a raked book's claim must not pass for one on a load
                self.note(claimed=False)
            self.report(self.status.stage, self.status.reason, loaded=load.loaded)

    def lose_sight(self, reason: str) -> Command:
        """Observations have stopped coming. The load is then unknown, so the hand counts as loaded."""
        self.load = Load(unknown=reason)
        if not self.status.values["loaded"] and not self.running:
            self.report(self.status.stage, self.status.reason, loaded=True, claimed=False)
        self.note(loaded=True)
        return super().lose_sight(reason)
