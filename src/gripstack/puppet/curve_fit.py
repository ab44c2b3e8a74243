"""Finds a potentiometer's curve from its servo's runs at full speed.

A hobby servo steers by the very potentiometer that is to be measured, so at rest its pulses and its readings agree
however crooked that is. But far from its goal the motor has full power and turns at a steady speed, whatever the
potentiometer says. So time measures the angle.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import BSpline

from gripstack.robot.model import Array

POINTS = 33  # of the curve that is kept
INTERVALS = 12  # of the spline that is fitted
STIFFNESS = 0.3  # weighs the spline's third differences against one reading's error
ROUNDS = 3
MOVING = math.radians(1)  # from where it started
FULL_POWER = math.radians(14)  # from where it ends; further than a hobby servo's proportional band


@dataclass(frozen=True)
class Run:
    """One run from rest to rest. `parts` are the readings, from 0 at the lower stop to 1 at the upper."""

    times: Array
    parts: Array


@dataclass(frozen=True)
class Curve:
    """The readings at evenly spaced angles, in the runs' measure, and how well the runs agree with them in rad."""

    parts: Array
    residual: float


def fit_curve(runs: Sequence[Run], travel: float) -> Curve:
    """Fit `angle + lag × speed = start + free speed × time − ∫ gravity` to runs in both directions.

    That is a DC motor at full power. Gravity helps one way as much as it hinders the other, which tells it from a
    bend in the curve. The curve is a spline, found in seconds at the free speed, and then scaled to the stops.
    """
    knots, size = np.arange(-3, INTERVALS + 4) / INTERVALS, INTERVALS + 3
    smooth = np.hstack([STIFFNESS * np.diff(np.eye(size), 3, axis=0), np.zeros((size - 3, 4 + len(runs)))])
    fine = np.linspace(0, 1, 400)
    curve = fine
    for _ in range(ROUNDS):  # the speeds and gravity's angles come from the round before
        rows, sides = [], []
        for number, run in enumerate(runs):
            from_start, to_end = (np.abs(run.parts - end) * travel for end in run.parts[[0, -1]])
            used = (from_start > MOVING) & (to_end > FULL_POWER)
            times, parts = run.times[used] - run.times[0], run.parts[used]
            angles, spans = np.interp(parts, fine, curve) * travel, np.diff(times)
            pulls = (wave(_between(angles)) * spans for wave in (np.ones_like, np.sin, np.cos))
            gravity = [np.cumsum(pull) - pull / 2 for pull in pulls]
            start = np.outer(np.ones(len(spans)), np.eye(len(runs))[number])
            basis = BSpline.design_matrix(parts, knots, 3, extrapolate=True).toarray()
            rows.append(np.column_stack([_between(basis), np.diff(angles) / spans, *gravity, start]))
            sides.append(np.sign(run.parts[-1] - run.parts[0]) * _between(times))
        matrix, side = np.vstack(rows), np.concatenate(sides)
        solution = np.linalg.lstsq(np.vstack([matrix, smooth]), np.append(side, np.zeros(size - 3)), rcond=None)[0]
        seconds = BSpline(knots, solution[:size], 3)(fine)
        curve = (seconds - seconds[0]) / (seconds[-1] - seconds[0])
    residual = np.sqrt(np.mean((matrix @ solution - side) ** 2)) / abs(seconds[-1] - seconds[0]) * travel
    return Curve(np.interp(np.linspace(0, 1, POINTS), curve, fine), float(residual))


def _between(rows: Array) -> Array:
    return (rows[1:] + rows[:-1]) / 2
