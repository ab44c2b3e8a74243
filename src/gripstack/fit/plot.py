"""Draws recorded against simulated, on the data that was kept out of the fit."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from gripstack.core.boards.transducers import range_from_echo
from gripstack.core.config.description import Description
from gripstack.core.files.figures import BLUE, ORANGE, new_figure
from gripstack.core.model.robot_model import Array
from gripstack.fit.fitted_world import typical_slip
from gripstack.fit.fitting import Fit
from gripstack.fit.latency import delays
from gripstack.fit.moves import DRIVE
from gripstack.fit.pieces import smoothed
from gripstack.fit.slip import Gauge
from gripstack.sim.flaws import Flaws
from gripstack.sim.ranger import Sonar
from gripstack.sim.scene import Engine
from gripstack.sim.world import World

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

RECORDED, BEFORE, AFTER = "#333333", ORANGE, BLUE
LABELS = "recorded", "simulated before the fit", "simulated in the fitted world"
COLUMNS, MOST_PIECES = 4, 8
SIMULATED_PINGS = 20_000


class Misses(NamedTuple):
    """The root mean square of a simulated duty's error, before the fit and after it, as shares of full duty."""

    before: float
    after: float


def duties(rig: Description, fit: Fit, joint: str) -> list[Array]:
    """For each piece that was held out, three rows: the recorded duty, and those of the replays before and after."""
    runs = (
        (one.recording.tracks, one.replayed, other.replayed) for one, other in zip(fit.before, fit.after, strict=True)
    )
    rows = [np.array([smoothed(rig, tracks[joint].duty) for tracks in run]) for run in runs]
    return [rows[piece.recording][:, piece.samples] for piece in fit.held_pieces[joint]]


def misses(rig: Description, fit: Fit) -> dict[str, Misses]:
    """For each joint of which something was held out."""
    found = {}
    for joint in (joint for joint, pieces in fit.held_pieces.items() if pieces):
        rows = np.concatenate(duties(rig, fit, joint), axis=1)
        rows = rows[:, np.isfinite(rows).all(axis=0)]
        if rows.size:
            found[joint] = Misses(*np.sqrt(np.mean((rows[1:] - rows[0]) ** 2, axis=1)).tolist())
    return found


def draw(rig: Description, fit: Fit) -> "Figure":
    """A panel for each motor, for the latency, for the ranger, and for each kind of move that a sensor measured."""
    panels: list[Callable[[Axes], None]] = [partial(_motor, rig, fit, *each) for each in misses(rig, fit).items()]
    late = [[delay for each in run for delay in delays(rig, each, held_out=True)] for run in (fit.before, fit.after)]
    panels += [partial(_latency, late[0], late[1])] if all(late) else []
    panels += [partial(_ranger, rig, fit)] if fit.held_pings else []
    panels += [partial(_slip, kind, gauge, fit) for kind, gauge in fit.gauges.items()]
    columns = max(2, min(COLUMNS, len(panels)))
    rows = max(1, math.ceil(len(panels) / columns))
    figure = new_figure(4 * columns, 2.7 * rows + 0.7)
    for number, panel in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, number)
        panel(axes)
        axes.grid(alpha=0.3)
    labelled = {
        label: line for axes in figure.axes[::-1] for line, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if labelled:
        figure.legend(labelled.values(), labelled, loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(f"{rig.name}: recorded against simulated, on data that was not fitted", parse_math=False)
    return figure


def _lines(axes: "Axes", x: Array, rows: Iterable[Array]) -> None:
    for row, colour, label, width in zip(rows, (RECORDED, BEFORE, AFTER), LABELS, (2.2, 1.2, 1.2), strict=True):
        axes.plot(x, row, color=colour, label=label, linewidth=width)


def _motor(rig: Description, fit: Fit, joint: str, miss: Misses, axes: "Axes") -> None:
    gap = np.full((3, round(0.1 / rig.period)), np.nan)
    rows = 100 * np.concatenate(
        [part for piece in duties(rig, fit, joint)[:MOST_PIECES] for part in (piece, gap)], axis=1
    )
    _lines(axes, np.arange(rows.shape[1]) * rig.period, rows)
    axes.set_title(f"{joint}: off by {miss.before:.1%}, now {miss.after:.1%}", parse_math=False)
    axes.set(xlabel="pieces of moves, end to end (s)", ylabel="duty (%)")


def _latency(before: Sequence[float], after: Sequence[float], axes: "Axes") -> None:
    axes.axhline(0, color=RECORDED, linewidth=2.2, label=LABELS[0])
    for late, colour, label in zip((before, after), (BEFORE, AFTER), LABELS[1:], strict=True):
        axes.plot(1e3 * np.array(late), "o", color=colour, markersize=3, label=label)
    axes.set(title="latency", xlabel="move", ylabel="sooner than recorded (ms)")
    axes.locator_params(axis="x", integer=True)


class _Target:
    """Stands for an engine in which a surface is at one distance."""

    def __init__(self, distance: float) -> None:
        self._distance = distance

    def nearest(self, *_: object) -> float:
        return self._distance


def _ranger(rig: Description, fit: Fit, axes: "Axes") -> None:
    """The tail of each curve is its ghosts and dropouts, and the last step its dropouts alone."""
    recorded = np.concatenate([np.abs(rest.ranges - rest.target) for rest in fit.held_pings])
    target = max(fit.held_pings, key=lambda rest: len(rest.ranges)).target
    errors = [recorded, *(_simulated_errors(rig, world, target) for world in (fit.start, fit.world))]
    sizes = np.geomspace(1, 4000, 200)
    _lines(axes, sizes, [100 * np.mean(each[:, None] * 1e3 > sizes, axis=0) for each in errors])
    axes.set(title=f"ranger: {len(recorded)} pings", xlabel="error (mm)", ylabel="pings with a larger one (%)")
    axes.set(xscale="log", yscale="symlog", ylim=(0, 100), yticks=(0, 1, 3, 10, 30, 100))
    axes.yaxis.set_major_formatter("{x:g}")


def _simulated_errors(rig: Description, world: World, target: float) -> Array:
    (ranger,) = rig.rangers().values()
    exact = world.model_copy(update={"ranger": world.ranger.model_copy(update={"scale_error": 0})})
    sonar = Sonar(ranger, rig, cast(Engine, _Target(target)), Flaws(exact, rig, 0))
    return np.abs(np.array([range_from_echo(ranger, sonar.echo(1.0)) for _ in range(SIMULATED_PINGS)]) - target)


def _slip(kind: str, gauge: Gauge, fit: Fit, axes: "Axes") -> None:
    size, unit, sensor = (1e3, "mm", "ranger") if kind == DRIVE else (math.degrees(1), "°", "gyroscope")
    counted, sensed = size * gauge.held_out.T
    ends = np.array([min(0, *counted), max(0, *counted)])
    axes.plot(counted, counted - sensed, "o", color=RECORDED)
    for world, colour in ((fit.start, BEFORE), (fit.world, AFTER)):
        axes.plot(ends, ends * typical_slip(world), color=colour, linewidth=1.2)
    axes.set(title=kind, xlabel=f"by the wheels ({unit})", ylabel=f"less by the {sensor} ({unit})")
