"""A batch as a picture: each cell's success rate, its difference from the first cell, and how its trials failed."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from gripstack.core.files.figures import BLUE, ORANGE, new_figure
from gripstack.trials.summary import CellSummary

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

KINDS = 6  # of failure, that get a colour of their own
COLOURS = ("#d62728", "#9467bd", "#8c564b", "#e377c2", "#bcbd22", "#17becf")
LONGEST_LABEL = 60  # characters


def draw(task: str, labels: Sequence[str], cells: Sequence[CellSummary]) -> "Figure":
    """A row for each cell."""
    is_sweep = len(cells) > 1
    figure = new_figure(13 if is_sweep else 9, 2.2 + 0.36 * len(cells))
    rates, *middle, failures = figure.subplots(1, 3 if is_sweep else 2, sharey=True)
    names = [
        f"{_short(label)}  ({cell['successes']} of {cell['trials']})" for label, cell in zip(labels, cells, strict=True)
    ]
    rates.set_yticks(range(len(cells)), names, parse_math=False)
    rates.set(xlim=(-3, 103), ylim=(len(cells) - 0.4, -0.6), xlabel="success, %")
    for row, cell in enumerate(cells):
        _dot(rates, row, cell["success_rate"], cell["success_interval"], BLUE)
    for differences in middle:
        differences.axvline(0, color="black", linewidth=0.8)
        differences.set_xlabel("difference from the first row, points")
        for row, cell in enumerate(cells):
            _dot(differences, row, cell["difference"], cell["difference_interval"], ORANGE)
    _failures(failures, cells)
    if failures.containers:
        legend = figure.legend(loc="outside lower right", ncols=4, frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    for axes in figure.axes:
        axes.grid(axis="x", alpha=0.3)
    figure.suptitle(f"Trials of {task}, with 95% intervals", parse_math=False)
    return figure


def _short(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else f"{label[:19]}…{label[20 - LONGEST_LABEL :]}"


def _dot(axes: "Axes", row: int, value: float | None, interval: Sequence[float] | None, colour: str) -> None:
    if value is not None and interval is not None:
        axes.plot([100 * end for end in interval], [row, row], "|-", color=colour)
        axes.plot(100 * value, row, "o", color=colour)


def _failures(axes: "Axes", cells: Sequence[CellSummary]) -> None:
    totals = sum((Counter(cell["failures"]) for cell in cells), Counter[str]())
    named = [kind for kind, _ in totals.most_common(KINDS)]
    bars = [
        (kind, colour, [cell["failures"].get(kind, 0) for cell in cells])
        for kind, colour in zip(named, COLOURS, strict=False)
    ]
    rest = [sum(count for kind, count in cell["failures"].items() if kind not in named) for cell in cells]
    bars += [("other", "grey", rest), ("crashed", "black", [cell["crashed"] for cell in cells])]
    left = np.zeros(len(cells))
    for kind, colour, counts in bars:
        if any(counts):
            axes.barh(range(len(cells)), counts, 0.6, left, color=colour, label=kind)
            left += counts
    axes.set(xlabel="trials that failed", xlim=(0, 1.05 * max(left.max(), 1)))
    axes.locator_params(axis="x", integer=True)
