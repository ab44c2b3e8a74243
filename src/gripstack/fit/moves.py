"""Moves from one rest to the next in which one thing went one way, and what a gyroscope felt of them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import stats
from scipy.integrate import cumulative_trapezoid

from gripstack.core.config.description import Description
from gripstack.core.control.wheels import Kinematics
from gripstack.core.model.robot_model import Array
from gripstack.fit.recording import TREMBLE, Recording, Rest, Series

DRIVE, TURN = "the base's drive", "the base's turn"  # no joint has such a name
LONGEST = 10.0  # s of a move
PURE, OVERSHOOT = 0.05, 0.3  # the shares of a move that may be of another kind, and that may go the other way
BIAS_TIME = 30.0  # s before a move and after it, whose rests give the gyroscope's bias
LONGEST_SILENCE = 0.1  # s between a gyroscope's readings


@dataclass(frozen=True)
class Move:
    """`kind` is `DRIVE`, `TURN` or a joint's name. `counted` is its travel by the encoders, in m or rad."""

    recording: Recording
    before: Rest
    after: Rest
    kind: str
    counted: float

    @property
    def way(self) -> float:
        """1 or -1."""
        return math.copysign(1, self.counted)

    @property
    def pose(self) -> dict[str, float]:
        """The joints' positions as it began."""
        return {name: float(track.position[self.before.samples.start]) for name, track in self.recording.tracks.items()}

    def follows(self, other: "Move") -> bool:
        """Whether it is of the same kind, and began where that one came to rest."""
        return self.kind == other.kind and self.recording is other.recording and self.before == other.after


def moves_in(rig: Description, recording: Recording) -> Iterator[Move]:
    """In their order."""
    for before, after in pairwise(recording.rests):
        between = slice(before.samples.stop - 1, after.samples.start + 1)
        paths = {name: track.position[between] for name, track in recording.tracks.items()}
        paths = {
            name: path for name, path in paths.items() if not np.ptp(path) < TREMBLE * rig.model.joints[name].radian
        }
        one_way = all(abs(path[-1] - path[0]) > (1 - OVERSHOOT) * np.ptp(path) for path in paths.values())
        if not (paths and one_way) or after.begin - before.end > LONGEST or recording.laden[between].any():
            continue
        if paths.keys() <= set(rig.wheels):
            yield from _base_move(rig, recording, before, after)
        elif len(paths) == 1:
            ((name, path),) = paths.items()
            yield Move(recording, before, after, name, float(path[-1] - path[0]))


def _base_move(rig: Description, recording: Recording, before: Rest, after: Rest) -> Iterator[Move]:
    """By the odometry, which has the wheels' calibration in it. An arc is no move."""
    first, last = (recording.odometry.during(rest).values for rest in (before, after))
    if not (len(first) and len(last)):
        return
    base, (x, y, turn), heading = Kinematics(rig), last.mean(axis=0) - first.mean(axis=0), first[0, 2]
    swing = base.middle.real * (1 - math.cos(turn)) + base.middle.imag * math.sin(turn)  # of the root link
    ahead, rim = x * math.cos(heading) + y * math.sin(heading) - swing, abs(turn) * base.track / 2
    if rim < PURE * abs(ahead):
        yield Move(recording, before, after, DRIVE, ahead)
    elif abs(ahead) < PURE * rim:
        yield Move(recording, before, after, TURN, turn)


def turn_per_rad(rig: Description) -> float:
    """How far the base turns on the spot for one rad of its wheels."""
    base = Kinematics(rig)
    return 2 * max(map(abs, base.radii.values())) / base.track


def turning_axes(rig: Description, pose: Mapping[str, float]) -> dict[str, Array]:
    """The axes of all that turns the IMU, in its own frame, by the kinds of move."""
    for imu in rig.imus().values():
        chain = rig.model.chain(imu.frame)
        hinges = (joint for joint in chain.joints if not joint.prismatic)
        axes = {joint.name: rig.model.chain(joint.child).pose(pose)[:3, :3] @ joint.axis for joint in hinges}
        axes |= {TURN: np.array([0.0, 0.0, 1.0])} if rig.wheels else {}
        return {kind: axis @ chain.pose(pose)[:3, :3] for kind, axis in axes.items()}
    return {}


def felt_turn(axis: Array, first: Move, last: Move) -> Series | None:
    """The angle about an axis that the gyroscope felt, from the start of one move to the end of another."""
    gyro, begin, end = first.recording.gyro, max(first.before.begin, first.before.end - 0.3), last.after.begin + 0.2
    times, rates = gyro.between(begin, end)
    if len(times) < 2 or np.diff([begin, *times, end]).max() > LONGEST_SILENCE:
        return None
    # A link may still drift within its play in the rests nearby, but not in most of them.
    rests = (rest for rest in first.recording.rests if rest.end > begin - BIAS_TIME and rest.begin < end + BIAS_TIME)
    bias = stats.trim_mean(np.concatenate([gyro.during(rest).values for rest in rests]), 0.25)
    return Series(times, cumulative_trapezoid((rates - bias) @ axis, times, initial=0))
