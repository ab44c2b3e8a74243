"""The stage's moves with a pin array on it. It goes sideways only with every pin clear of the terrain."""

from typing import Any

import numpy as np

from gripstack.errors import InputError
from gripstack.link.messages import Lock
from gripstack.robot.behaviour import Behaviour, Failure, Steps
from gripstack.robot.description import Description
from gripstack.robot.glide import Path, glide, pause
from gripstack.robot.model import Array
from gripstack.robot.pin_board import LOCK, SENSORS, PinReading, pin_board
from gripstack.terrain.heights import Presses
from gripstack.terrain.settings import TerrainSettings

JOINTS = ("stage_x", "stage_y", "stage_z")
SETTLE, READ = 0.2, 0.1  # s for the stage to come to rest, and over which the sensors are read
LOCK_SLACK = 1.0  # s beyond the servo's own time
STOP_MARGIN = 0.007  # m that is kept from the pins' stops, for a pin that reads low and for braking
CLEAR = 0.5e-3  # m below the travel height that still counts as there


class PinMoves(Behaviour):
    """Positions are Eq. 5's `(x_g, y_g, z_g)`, in the URDF's root frame."""

    def __init__(self, rig: Description) -> None:
        super().__init__("terrain", JOINTS)
        self.model, self.board = rig.model, pin_board(rig)
        self.array = self.board.array
        self.left_out: dict[int, str] = {}  # the pins that were found faulty in the air, and why
        driven = {axis.joint for _, axis in rig.axes()}
        if not driven.issuperset(JOINTS) or self.board.frame not in rig.model.links:
            raise InputError(f"{rig.name} needs the driven joints {', '.join(JOINTS)}, and a link {self.board.frame}")
        chain = rig.model.chain(self.board.frame)
        zero, *moved = (chain.pose(dict(zip(JOINTS, pose, strict=True))) for pose in np.eye(4, 3, -1))
        slides = np.array([(pose - zero)[:3, 3] for pose in moved])
        if not np.allclose([zero[:3, :3], slides], np.eye(3), atol=1e-6):
            raise InputError(f"{', '.join(JOINTS)} must slide {self.board.frame} along x, y and z, and not turn it")
        self._origin = zero[:3, 3] - np.append(self.array.centre, 0)
        limits = np.array([(rig.model.joints[name].lower, rig.model.joints[name].upper) for name in JOINTS])
        self.lowest, self.highest = limits.T + self._origin

    @property
    def position(self) -> Array:
        """Where the gripper is."""
        return self._origin + [self.seen.positions[name] for name in JOINTS]

    @property
    def reading(self) -> PinReading:
        """The pin board's latest."""
        if SENSORS.topic not in self.seen.reports:
            raise Failure(f"nothing has come on {SENSORS.topic}")
        return self.seen.reports[SENSORS.topic]

    @property
    def locked(self) -> bool:
        """Whether the lock has been sent to close."""
        return SENSORS.topic in self.seen.reports and self.reading.lock == Lock.LOCKED

    def check_reach(self, what: str, positions: dict[int, Any]) -> None:
        """Refuse positions that the stage cannot take. They are one or more for each of some axes, by number."""
        for axis, values in positions.items():
            if (beyond := max(self.lowest[axis] - np.min(values), np.max(values) - self.highest[axis])) > 1e-6:
                raise InputError(f"{what} is {beyond * 1e3:.1f} mm beyond the reach of {JOINTS[axis]}")

    def set_lock(self, locked: bool) -> Steps:
        """Work the lock, and wait until its servo has had its time."""
        wanted = Lock.LOCKED if locked else Lock.OPEN
        deadline = self.elapsed + self.board.lock.move_ms / 1e3 + LOCK_SLACK
        while self.reading.lock != wanted or self.reading.moving:
            if self.elapsed > deadline:
                raise Failure(f"the lock did not {'close' if locked else 'open'}")
            if self.reading.lock != wanted:
                self.command.sends[LOCK] = locked
            yield

    def get_clear(self, settings: TerrainSettings) -> Steps:
        """Open the lock and lift. Pins that still read a height up there are left out from now on."""
        self.command.effort_limits = {JOINTS[2]: settings.press_force_n}
        yield from self.set_lock(False)
        yield from self.lift(settings)
        self.left_out = {}
        yield from self._leave_out_faulty()

    def _leave_out_faulty(self) -> Steps:
        """A pin that reads a height up here is stuck only if it still does at the stage's top."""
        _, heights, _ = yield from self.read()
        faults = {
            pin: "dead: shorted, or so marked" if np.isnan(height) else "stuck: it reads a height in the air"
            for pin, height in enumerate(heights)
            if not height < self.array.low
        } | self.left_out
        touching = list(faults) if len(faults) > self.array.size / 4 else []
        if not touching and (heights >= self.array.low).any():
            yield from self.go_to({2: self.highest[2]})
            _, heights, _ = yield from self.read()
            touching = [pin for pin in faults if heights[pin] < self.array.low]
        if touching:
            names = ", ".join(map(self.array.name, touching))
            raise Failure(f"{names} are not free at travel_z_m: raise it above the terrain, or run `gripstack doctor`")
        self.left_out = faults

    def lift(self, settings: TerrainSettings) -> Steps:
        """Straight up to the travel height. The first 16 mm of a pin's travel cannot be sensed, so no less is safe."""
        if self.position[2] < settings.travel_z_m - CLEAR:
            yield from self.go_to({2: settings.travel_z_m})

    def travel(self, place: Array, settings: TerrainSettings) -> Steps:
        """Over a place."""
        yield from self.lift(settings)
        if (self._heights() > self.array.low).any():
            yield from self._leave_out_faulty()
        yield from self.go_to({0: place[0], 1: place[1]}, sideways=True)

    def go_to(self, goal: dict[int, float], *, sideways: bool = False) -> Steps:
        """Move along some axes, by their number."""
        path = self._path(goal)
        if (yield from glide(self, path, lambda: sideways and bool((self._heights() > self.array.low).any()))):
            raise Failure("a pin was pushed in while the stage went sideways: raise travel_z_m")

    def press(self, settings: TerrainSettings) -> Steps:
        """Down until the pins have adapted. Gives the press, and the sensors' resistances.

        That is when the median pin is in the middle of its range. But once a pin has left its range, the stage goes
        on only as far as that pin surely can.
        """
        array, floor = self.array, self.lowest[2]

        def adapted() -> bool:
            nonlocal floor
            heights = self._heights()
            if (heights >= array.high).any():
                floor = max(floor, self.position[2] - (array.travel_mm / 1e3 - array.high - STOP_MARGIN))
            middle = np.median(np.clip(heights[~np.isnan(heights)], array.low, array.high))
            return bool(middle >= array.middle or self.position[2] <= floor or self.reading.lock != Lock.OPEN)

        time = (self.position[2] - floor) / settings.press_speed_m_s
        yield from glide(self, self._path({2: floor}, time), adapted)
        yield from pause(self, SETTLE)
        position, heights, resistances = yield from self.read()
        if self.reading.lock != Lock.OPEN:
            raise Failure("the lock was closed during a press")
        return Presses.of(array, position, heights), resistances

    def read(self) -> Steps:
        """The position, the heights and the resistances, each the median of a few samples."""
        end = self.elapsed + READ
        samples: list[tuple[Array, Array, Array]] = []
        while not samples or self.elapsed < end:
            samples.append((self.position, self._heights(), self.reading.resistances))
            yield
        return tuple(np.median(values, axis=0) for values in zip(*samples, strict=True))

    def _heights(self) -> Array:
        heights = self.reading.heights.copy()
        heights[list(self.left_out)] = np.nan
        if np.isnan(heights).all():
            raise Failure("every pin is dead or shorted: run `gripstack doctor`")
        return heights

    def _path(self, goal: dict[int, float], least_time: float = 0.0) -> Path:
        end = {JOINTS[axis]: float(value - self._origin[axis]) for axis, value in goal.items()}
        return Path(self.model, [{name: self.seen.positions[name] for name in end}, end], least_time)
