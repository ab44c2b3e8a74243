"""Gives a simulated robot the commands of a recording, so that the two can be compared sample for sample."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_closing

from gripstack.core.behaviour.exchange import Command
from gripstack.core.config.description import Description
from gripstack.core.config.motor_setups import motor_setups
from gripstack.core.control.trajectory import Point, Trajectory
from gripstack.errors import GripstackError
from gripstack.fit.recording import Mask, Recording, Track, stretches, tracks_on
from gripstack.sim.hardware import Hardware
from gripstack.sim.lockstep import Lockstep
from gripstack.sim.scene import Scene
from gripstack.sim.world import World

PAUSE = 0.3  # s without a motion or a command, which end a bout
LEAD_IN = 0.1  # s of rest with which a bout begins
ENOUGH = 60.0  # s of one joint's motion; a bout in which only such joints move is passed over
MAX_REPLAYED = 600.0  # s of all bouts together
THERE = 0.03  # rad from a bout's first pose
ASTRAY = 0.3  # rad between a recorded joint and the simulated one, which may be a little early or late
APPROACH_SPEED = 0.4  # of each joint's limit

Replay = Mapping[str, Track]  # on the recording's grid, and NaN where nothing was replayed


def choose_bouts(rig: Description, recordings: Sequence[Recording]) -> list[list[slice]]:
    """For each recording, the stretches from rest to rest that are worth replaying."""
    seen: Counter[str] = Counter()  # samples, by joint
    left = round(MAX_REPLAYED / rig.period)
    chosen: list[list[slice]] = []
    for recording in recordings:
        moving = {name: np.abs(each.direction) == 1 for name, each in recording.tracks.items()}
        chosen.append([])
        for whole in _bouts(rig, recording):
            bout = slice(whole.start, min(whole.stop, whole.start + left))
            free = Counter({name: int((mask & ~recording.laden)[bout].sum()) for name, mask in moving.items()})
            if any(count and seen[name] * rig.period < ENOUGH for name, count in free.items()):
                chosen[-1].append(bout)
                seen += free
                left -= bout.stop - bout.start
    return chosen


def _bouts(rig: Description, recording: Recording) -> list[slice]:
    time = recording.time
    commanded = np.zeros(len(time), dtype=bool)
    for sent, command in recording.commands:
        if command.trajectory and command.trajectory.points:
            lasts = command.trajectory.points[-1].time
        elif command.twist and any(command.twist):
            lasts = PAUSE
        else:
            continue
        commanded[slice(*np.searchsorted(time, (sent - LEAD_IN, sent + lasts)))] = True
    heard = np.any([np.isfinite(track.position) for track in recording.tracks.values()], axis=0)
    active = (commanded | ~recording.still) & heard if len(recording.tracks) else commanded
    busy = active | binary_closing(active, np.ones(round(PAUSE / rig.period)))
    return [bout for bout in stretches(busy) if commanded[bout].any()]


def replay(
    rig: Description, world: World, recording: Recording, bouts: Sequence[slice], on_step: Callable[[], None]
) -> Replay:
    """On an empty floor, with only the boards that drive joints. Before each bout, the joints go to its first pose.

    The boards get the motor entries that they had then, so the world must give every constant of each true motor.
    """
    part = rig.with_motors({name: setup.motor for name, setup in recording.setups.joints.items()})
    part = part.only(dict.fromkeys(board for board, _ in rig.drives()))
    nothing = np.full(len(recording.time), np.nan)
    tracks = {name: Track(*(nothing.copy() for _ in Track._fields)) for name in recording.tracks}
    if not bouts:
        return tracks
    with closing(Hardware(part, Scene(), world=world)) as hardware:
        loop = Lockstep(hardware)
        loop.bring_up()
        for bout in bouts:
            with suppress(GripstackError):  # what the simulated robot cannot do is left out of the comparison
                _take_pose(loop, recording, bout.start)
                for name, track in _play(loop, recording, bout, on_step).items():
                    for column, values in zip(tracks[name], track, strict=True):
                        column[bout] = values
    return tracks


def comparable(rig: Description, recording: Recording, replayed: Replay) -> Mask:
    """When the robot was free of loads, and the simulated one had its pose."""
    alike = ~recording.laden
    for name, track in recording.tracks.items():
        apart = np.abs(track.position - replayed[name].position)
        alike &= np.isfinite(apart) if name in rig.wheels else apart < ASTRAY * rig.model.joints[name].radian
    return alike


def _take_pose(loop: Lockstep, recording: Recording, index: int) -> None:
    rig, host = loop.hardware.rig, loop.rig
    if host.status.state != "ready":
        host.resume()
        loop.run_until(lambda: host.status.state == "ready", 3)
    here, joints = loop.observe().positions, rig.model.joints
    there = {name: float(track.position[index]) for name, track in recording.tracks.items() if name not in rig.wheels}
    off = {name: at for name, at in there.items() if abs(at - here.get(name, math.nan)) > THERE * joints[name].radian}
    if off:
        seconds = 0.5 + max(abs(at - here[name]) / joints[name].max_speed for name, at in off.items()) / APPROACH_SPEED
        goal = Point(seconds, list(off.values()), [0.0] * len(off))
        loop.obey(Command(trajectory=Trajectory(list(off), [goal])))
        for _ in range(round((seconds + PAUSE) / rig.period)):
            loop.step()


def _play(loop: Lockstep, recording: Recording, bout: slice, on_step: Callable[[], None]) -> dict[str, Track]:
    """Caps on effort are not replayed: they are for contacts, and none is simulated."""
    rig, times = loop.hardware.rig, recording.time[bout]
    waiting = [each for each in reversed(recording.commands) if times[0] - rig.period <= each[0] <= times[-1]]
    states = np.full((len(times), len(recording.tracks), 3), np.nan)
    for row, now in zip(states, times.tolist(), strict=True):
        loop.step()
        seen = loop.observe()
        row[:] = [
            [column.get(name, np.nan) for column in (seen.positions, seen.velocities, seen.efforts)]
            for name in recording.tracks
        ]
        while waiting and waiting[-1][0] < now + rig.period / 2:
            sent, command = waiting.pop()
            with suppress(GripstackError):  # as the bridge refused it then, or as a rig that has halted does
                loop.obey(Command(trajectory=_later(command.trajectory, sent - now), twist=command.twist))
        on_step()
    return tracks_on(times, times, states, rig, motor_setups(rig))


def _later(trajectory: Trajectory | None, delay: float) -> Trajectory | None:
    """Lock-step takes commands only once a period, and a bridge at any time."""
    if trajectory is None:
        return None
    return replace(
        trajectory, points=[replace(point, time=max(0.0, point.time + delay)) for point in trajectory.points]
    )
