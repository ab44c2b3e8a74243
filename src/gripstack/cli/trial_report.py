"""The end of `gripstack trials TASK`: its figures for people, as a plot, and as JSON."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import typer
from rich.table import Table

from gripstack.cli.output import console, print_json, save_plot
from gripstack.cli.trial_batch import Finished, Running
from gripstack.trials.summary import CellSummary, summarise
from gripstack.trials.trial import Cell

Remark = Callable[[Sequence[dict[str, Any]]], str]  # a task's own words on a cell's results


def report(
    running: Running,
    cells: Sequence[Cell],
    replays: Sequence[Callable[[int], str]],
    done: Finished,
    remark: Remark,
    caveats: Iterable[str],
) -> None:
    """Exits with 1 if a trial crashed."""
    out, summaries = console(running.as_json), summarise(cells, done.outcomes)
    results = [outcome.result for outcomes in done.outcomes for outcome in outcomes if outcome.result]
    sim_time, first = math.fsum(result["sim_time_s"] for result in results), summaries[0]
    if len(cells) > 1:
        out.print(_table(summaries))
        out.print("The intervals are of 95%. A difference is from the first row, in points, on the same seeds.")
    elif results:
        out.print(_sentence(first, results, remark), style="bold")
    for caveat in caveats:
        out.print(caveat, style="yellow")
    out.print(f"{sim_time:.0f} s simulated; this command took {done.wall_time_s:.0f} s.")
    crashed = sum(summary["crashed"] for summary in summaries)
    trouble = f"{crashed} of the trials crashed, and are in no rate. The same command tries them again."
    if crashed:
        out.print(trouble, style="bold red")
    if running.plot:
        from gripstack.trials.plot import draw

        save_plot(draw(running.task, [cell.label for cell in cells], summaries), running.plot)
        out.print(f"wrote {running.plot}")
    if running.as_json:
        print_json(
            {
                **({"success": False, "reason": trouble} if crashed else {}),
                **_each_trial(cells, replays, done),
                **{
                    key: dict(first)[key]
                    for key in ("success_rate", "success_interval", "false_claims", "knocked_over")
                },
                "cells": summaries,
                "results": str(done.path),
                "sim_time_s": round(sim_time, 3),
                "wall_time_s": round(done.wall_time_s, 3),
            }
        )
    if crashed:
        raise typer.Exit(1)


def _each_trial(cells: Sequence[Cell], replays: Sequence[Callable[[int], str]], done: Finished) -> dict[str, list]:
    trials, crashes = [], []
    for cell, replay, outcomes in zip(cells, replays, done.outcomes, strict=True):
        for number, (case, outcome) in enumerate(zip(cell.cases, outcomes, strict=True), 1):
            which = {"seed": case.seed, **case.notes, "cell": dict(cell.values), "replay": replay(number)}
            if outcome.result:
                trials.append(outcome.result | which)
            else:
                crashes.append({"crash": outcome.crash} | which)
    return {"trials": trials, "crashes": crashes}


def _sentence(summary: CellSummary, results: Sequence[dict[str, Any]], remark: Remark) -> str:
    low, high = summary["success_interval"] or (0, 1)
    counts = {"false_claim": f"{summary['false_claims']} falsely claimed"}
    counts["knocked_over"] = f"{summary['knocked_over']} knocked over"
    details = ", ".join(filter(None, (remark(results), *(text for key, text in counts.items() if key in results[0]))))
    failures = ", ".join(f"{kind} {count}" for kind, count in summary["failures"].items())
    return (
        f"{summary['successes']} of {summary['trials']} succeeded (95% interval {low:.1%} to {high:.1%})"
        f"{details and ': '}{details}.{failures and f' Failures: {failures}.'}"
    )


def _table(summaries: Sequence[CellSummary]) -> Table:
    table = Table(box=None, pad_edge=False)
    for name in summaries[0]["cell"]:
        table.add_column(name, overflow="fold")
    extras = [key for key in ("false_claims", "knocked_over", "crashed") if any(dict(each)[key] for each in summaries)]
    for name in ("succeeded", "rate, %", "difference"):
        table.add_column(name, justify="right", no_wrap=True)
    for key in extras:
        table.add_column(key.replace("_", "\n"), justify="right", no_wrap=True)
    digits = 1 if any(each["trials"] > 100 for each in summaries) else 0  # or 999 of 1,000 would be 100
    for each in summaries:
        table.add_row(
            *each["cell"].values(),
            f"{each['successes']} of {each['trials']}",
            _with_interval(each["success_rate"], each["success_interval"], f".{digits}f"),
            _with_interval(each["difference"], each["difference_interval"], f"+.{digits}f"),
            *(str(dict(each)[key]) for key in extras),
        )
    return table


def _with_interval(share: float | None, interval: Sequence[float] | None, form: str) -> str:
    if share is None or interval is None:
        return ""
    return f"{100 * share:{form}} ({100 * interval[0]:{form}} to {100 * interval[1]:{form}})"
