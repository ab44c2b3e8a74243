"""One seed's robot: each of a world's errors, drawn within its bounds."""

import math
from binascii import crc32
from typing import NamedTuple

import numpy as np

from gripstack.core.config.description import Description
from gripstack.core.config.drive_spec import DriveSpec, Mechanics
from gripstack.core.config.motor_spec import Axis, Motor
from gripstack.errors import InputError, hint
from gripstack.sim.world import World

_STRENGTH = ("free_speed_rad_s", "stall_torque_nm")


def check_measured(world: World, rig: Description) -> None:
    """Refuse a world that was measured on another robot."""
    drives = {drive.joint: drive for _, drive in (rig.whole or rig).drives()}
    for name, measured in world.measured.joints.items():
        if name not in drives:
            raise InputError(
                f"the world is of another robot: it has measured {name!r}, which {rig.name} does not drive; "
                f"{hint(name, list(drives))}"
            )
        if not isinstance(drives[name], Axis) and measured.model_dump(exclude_none=True, exclude={"backlash_deg"}):
            raise InputError(f"the world has measured a DC motor on {name}, where {rig.name} has a {drives[name].noun}")


def measured_constants(world: World, rig: Description, axis: Axis) -> dict[str, float]:
    """Those of a DC motor's keys in the rig file for which a world has other values."""
    filed = rig.file.motors[axis.motor]
    given = world.measured.of(axis.joint).model_dump(exclude_none=True, exclude={"backlash_deg"})
    strength = next((given[key] / getattr(filed, key) for key in _STRENGTH if key in given), None)
    return given if strength is None else {key: getattr(filed, key) * strength for key in _STRENGTH} | given


class ServoFlaws(NamedTuple):
    """A hobby servo turns `scale` times as far from its middle as it should, plus `offset` rad."""

    scale: float
    offset: float
    dead_band_us: float  # its whole width


class Flaws:
    """What is wrong with one simulated robot, in m and rad. Only the simulator and its referees may read it.

    Each error has a random stream of its own, so a change to one key of a world leaves the others as they were.

    >>> flaws = gripstack.Flaws(gripstack.World(), gripstack.load_rig("jinzu"), seed=1)
    >>> 0 <= flaws.wheel_slip <= flaws.world.wheel_slip
    True
    """

    def __init__(self, world: World, rig: Description, seed: int) -> None:
        check_measured(world, rig)
        self.world, self._rig, self._seed = world, rig, seed
        self.desk_error = self.within("desk", world.desk_error_mm / 1e3)
        slip = world.measured.wheel_slip
        self.wheel_slip = self.random("wheel slip").uniform(0, world.wheel_slip) if slip is None else slip
        self.supply_sag = self.random("supply sag").uniform(0, world.supply_sag)
        joints = rig.model.joints
        self.link_errors = {name: self.within(f"link {name}", world.link_error_mm / 1e3) for name in joints}
        self.backlash: dict[str, float] = {}  # the whole play, by joint; one without any is left out
        drives = {drive.joint: drive for _, drive in rig.drives()}
        for name, joint in joints.items():
            leader, multiplier, _ = joint.mimic or (name, 1.0, 0.0)
            if (drive := drives.get(leader)) is None:
                continue
            gears = self.gear_play(name) * drive.lever if rig.mechanics(drive).geared else 0.0
            nut = self._much_of(f"backlash {name}", world.slides.backlash_mm / 1e3) if joints[leader].prismatic else 0.0
            measured = world.measured.of(leader).backlash_deg
            whole = gears + nut if measured is None else math.radians(measured) * drive.lever
            if play := whole * abs(multiplier):
                self.backlash[name] = play

    def motor(self, axis: Axis) -> Motor:
        """A DC motor at its output shaft: the rig file's, with what was measured of it."""
        # An engine's wheel turns only as far as it rolls, and what was measured holds at the encoder.
        rolled = 1 - self.wheel_slip if axis.joint in self._rig.wheels else 1.0
        slipping = {"free_speed_rad_s": rolled, "inertia_kg_m2": 1 / rolled}
        measured = measured_constants(self.world, self._rig, axis)
        constants = {key: value * slipping.get(key, 1.0) for key, value in measured.items()}
        return self._rig.file.motors[axis.motor].model_copy(update=constants)

    def knows_strength(self, joint: str) -> bool:
        """Whether its motor's strength was measured, and so is neither drawn nor lessened by the supply's sag."""
        return any(getattr(self.world.measured.of(joint), key) for key in _STRENGTH)

    def mechanics(self, drive: DriveSpec) -> Mechanics:
        """A drive as its joint really feels it."""
        return drive.mechanics({drive.motor: self.motor(drive)} if isinstance(drive, Axis) else self._rig.file.motors)

    def random(self, part: str) -> np.random.Generator:
        """The start of this seed's random stream for the part with this name."""
        return np.random.default_rng([self._seed, crc32(part.encode())])

    def within(self, part: str, bound: float) -> float:
        """That part's error, which is uniform within ± `bound`."""
        return self.random(part).uniform(-bound, bound)

    def gear_play(self, part: str) -> float:
        """The whole backlash of that part's gears, in rad."""
        return self._much_of(f"backlash {part}", math.radians(self.world.backlash_deg))

    def servo(self, part: str) -> ServoFlaws:
        """The errors of the hobby servo with this name."""
        errors = self.world.servos
        return ServoFlaws(
            1 + self.within(f"servo scale {part}", errors.scale_error),
            self.within(f"servo offset {part}", math.radians(errors.offset_deg)),
            self._much_of(f"dead band {part}", errors.dead_band_us),
        )

    def _much_of(self, part: str, bound: float) -> float:
        """From half to all of `bound`."""
        return bound * self.random(part).uniform(0.5, 1)
