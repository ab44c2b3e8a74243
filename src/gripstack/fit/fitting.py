"""Finds the world that explains some recordings: first from the sensors alone, then by replaying the commands."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from gripstack.core.boards.transducers import RANGER_TYPES
from gripstack.core.config.description import Description
from gripstack.core.config.motor_spec import Axis
from gripstack.fit import motors
from gripstack.fit.backlash import fit_backlash
from gripstack.fit.echoes import Pings, fit_ranger, split_pings
from gripstack.fit.estimates import Estimate, hold_out, is_held_out
from gripstack.fit.fitted_world import fitted_world, motor_in, typical
from gripstack.fit.latency import Comparison, fit_latency
from gripstack.fit.moves import TURN, moves_in
from gripstack.fit.pieces import Piece, pieces_of, weights_over
from gripstack.fit.recording import Recording
from gripstack.fit.replay import Replay, choose_bouts, replay
from gripstack.fit.slip import Gauge, fit_slip, gauges
from gripstack.sim.world import World

ROUNDS = 2  # of a replay and a fit. The second starts near enough for the two robots to move alike.
MOST_ROUNDS, SETTLED_MS = 4, 0.7  # a stepper's ramps hide a part of the latency, which then settles slowly
HELD_TIME = 1.5  # s
Progress = Callable[[float], None]  # is told the share of the work that is done


@dataclass(frozen=True)
class Fit:
    """What was found, and the data that was kept from it, with the replays in the world before and the world after."""

    estimates: Sequence[Estimate]
    start: World
    world: World
    before: Sequence[Comparison]
    after: Sequence[Comparison]
    held_pieces: Mapping[str, Sequence[Piece]]  # by joint
    held_pings: Sequence[Pings]
    gauges: Mapping[str, Gauge]


def fit(rig: Description, recordings: Sequence[Recording], start: World, progress: Progress = lambda _: None) -> Fit:
    """Whatever the recordings do not show stays as `start` has it."""
    fitted_pings, held_pings = split_pings(recordings)
    moves = [move for recording in recordings for move in moves_in(rig, recording)]
    found = gauges(rig, moves)
    sensed = [each for ranger in rig.rangers().values() for each in fit_ranger(RANGER_TYPES[ranger.type], fitted_pings)]
    sensed += [fit_slip(rig, found, start.ranger.scale_error)] if rig.wheels else []
    sensed += fit_backlash(rig, moves, found.get(TURN))

    replays = _Replays(rig, recordings, start, progress)
    world, held_pieces = start, {}
    first = replayed = replays.run(world)
    for number in range(1, MOST_ROUNDS + 1):
        estimates = list(sensed)
        for _, axis in rig.axes():
            of_motor, held_pieces[axis.joint] = replays.fit_motor(axis, world, replayed)
            estimates += of_motor
        estimates += fit_latency(rig, _comparisons(recordings, replayed, held_pieces), world.latency_ms)
        last, world = world, fitted_world(rig, start, estimates)
        replayed = replays.run(world)
        if number >= ROUNDS and abs(fmean(world.latency_ms) - fmean(last.latency_ms)) < SETTLED_MS:
            break
    before, after = (_comparisons(recordings, each, held_pieces) for each in (first, replayed))
    return Fit(estimates, start, world, before, after, held_pieces, held_pings, found)


def _comparisons(
    recordings: Sequence[Recording], replays: Sequence[Replay], held_pieces: Mapping[str, Sequence[Piece]]
) -> list[Comparison]:
    """What is held out of a DC motor's fit is held out of the latency's too. Other joints hold out by time."""
    comparisons = []
    for number, (recording, replayed) in enumerate(zip(recordings, replays, strict=True)):
        held = dict.fromkeys(recording.tracks, is_held_out((recording.time / HELD_TIME).astype(int)))
        for name, pieces in held_pieces.items():
            held[name] = np.zeros_like(recording.laden)
            for piece in pieces:
                held[name][piece.samples] |= piece.recording == number
        comparisons.append(Comparison(recording, replayed, held))
    return comparisons


class _Replays:
    """The same bouts, in one world after another."""

    def __init__(self, rig: Description, recordings: Sequence[Recording], start: World, progress: Progress) -> None:
        self._rig, self._recordings, self._progress = rig, recordings, progress
        self._start = start
        self._bouts = choose_bouts(rig, recordings)
        self._weights = [weights_over(rig, *pair) for pair in zip(recordings, self._bouts, strict=True)]
        self._steps, self._done = (ROUNDS + 1) * sum(bout.stop - bout.start for each in self._bouts for bout in each), 0

    def run(self, world: World) -> list[Replay]:
        pairs = zip(self._recordings, self._bouts, strict=True)
        return [
            replay(self._rig, typical(self._rig, world), recording, bouts, self._step) for recording, bouts in pairs
        ]

    def fit_motor(self, axis: Axis, world: World, replays: Sequence[Replay]) -> tuple[list[Estimate], list[Piece]]:
        """With the pieces that were held out."""
        pieces = []
        for number, (recording, replayed) in enumerate(zip(self._recordings, replays, strict=True)):
            pieces += pieces_of(self._rig, axis, number, recording, replayed, self._weights[number][axis.joint])
        fitted, held = hold_out(pieces)
        twin, start = (motor_in(each, self._rig, axis) for each in (world, self._start))
        has_stall = self._start.measured.of(axis.joint).stall_torque_nm is not None
        return motors.fit_motor(self._rig, axis, fitted, twin, start, has_stall), held

    def _step(self) -> None:
        self._done += 1
        self._progress(min(1.0, self._done / self._steps))
