"""What `fit` takes from a bag, or from a replay: the joints on an even grid of time, the commands and the sensors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gripstack.bringup.motor_fit import drive_behind
from gripstack.core.behaviour.exchange import Command
from gripstack.core.config.description import Description
from gripstack.core.config.motor_setups import MotorSetups
from gripstack.core.model.robot_model import Array

Mask = NDArray[np.bool_]

GAP = 5  # periods without a sample, over which nothing is interpolated
STILL = 0.01  # of a joint's speed limit
SETTLING, LEAST_REST = 0.25, 0.5  # s after a move in which the robot may sway, and s that a rest must last beyond them
TREMBLE = 0.015  # rad; a joint that goes no further is only shaken by another
STEADY_TIME = 0.1  # s over which a speed is taken from positions, since a coarse encoder's own is mostly noise


class Track(NamedTuple):
    """One joint at each time of the grid, in SI units, and NaN where it was not heard.

    Only a DC motor has a `duty`. `closed` is the share of the time for which its driver drives or brakes.
    `repeated` is 1 where the host had no new sample, and so gave the last one again. `speed` is the mean about each
    time, and `direction` is its sign, or 0 at rest.
    """

    position: Array
    speed: Array
    duty: Array
    closed: Array
    repeated: Array
    direction: Array


class Rest(NamedTuple):
    """A time in which the whole robot stood still, free of loads: its samples, and its two ends in s."""

    samples: slice
    begin: float
    end: float


class Series(NamedTuple):
    """A sensor's readings, with the times at which they came."""

    time: Array
    values: Array

    def between(self, begin: float, end: float) -> "Series":
        """Those from one time to another."""
        part = slice(*np.searchsorted(self.time, (begin, end)))
        return Series(self.time[part], self.values[part])

    def during(self, rest: Rest) -> "Series":
        """Those of a rest."""
        return self.between(rest.begin, rest.end)


@dataclass(frozen=True)
class Recording:
    """One bag. Times are in s from its start. `laden` says when it touched or held something."""

    path: Path
    setups: MotorSetups
    time: Array
    tracks: Mapping[str, Track]
    commands: Sequence[tuple[float, Command]]
    laden: Mask
    pings: Series  # m
    gyro: Series  # rad/s about x, y and z
    odometry: Series  # x, y, and a yaw that does not wrap
    notes: Sequence[str] = field(default_factory=list)

    @cached_property
    def rests(self) -> list[Rest]:
        """In their order."""
        period = float(self.time[1] - self.time[0])
        settled = (
            slice(still.start + round(SETTLING / period), still.stop) for still in stretches(self.still & ~self.laden)
        )
        long = (samples for samples in settled if (samples.stop - samples.start) * period >= LEAST_REST)
        return [Rest(samples, float(self.time[samples.start]), float(self.time[samples.stop - 1])) for samples in long]

    @property
    def still(self) -> Mask:
        """When every joint was heard, and none moved."""
        resting = ((track.direction == 0) for track in self.tracks.values())
        return np.asarray(np.all([np.ones_like(self.laden), *resting], axis=0))


def tracks_on(grid: Array, times: Array, states: Array, rig: Description, setups: MotorSetups) -> dict[str, Track]:
    """`states` has, for each of `times` and each of the rig's drives, its position, velocity and effort."""
    after = np.searchsorted(times, grid).clip(1, len(times) - 1)
    heard = (times[after] - times[after - 1] < GAP * rig.period) & (grid >= times[0]) & (grid <= times[-1])
    tracks = {}
    for index, (_, drive) in enumerate(rig.drives()):
        position, velocity, effort = states[:, index].T
        duty = closed = np.full_like(position, np.nan)
        if setup := setups.joints.get(drive.joint):
            torque, back_emf = effort * drive.lever / setup.motor.stall_torque_nm, velocity / drive.lever
            duty, closed = drive_behind(torque, back_emf / setup.motor.free_speed_rad_s, setup.coasts)
        repeated = np.append(False, (np.diff(states[:, index], axis=0) == 0).all(axis=1))[after]
        position, duty, closed = (
            np.where(heard, np.interp(grid, times, each), np.nan) for each in (position, duty, closed)
        )
        speed = _mean_speed(position, rig.period)
        direction = np.sign(speed) * (np.abs(speed) > STILL * rig.model.joints[drive.joint].max_speed)
        tracks[drive.joint] = Track(position, speed, duty, closed, repeated.astype(float), direction)
    return tracks


def _mean_speed(position: Array, period: float) -> Array:
    half = max(1, round(STEADY_TIME / 2 / period))
    padded = np.pad(position, half, mode="edge")
    return (padded[2 * half :] - padded[: -2 * half]) / (2 * half * period)


def stretches(mask: Mask) -> list[slice]:
    """Each run of true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [slice(*pair) for pair in edges.reshape(-1, 2).tolist()]
