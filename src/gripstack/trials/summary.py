"""The figures of a batch's cells. A trial that crashed has no result, and is in no rate."""

from collections import Counter
from collections.abc import Sequence
from typing import TypedDict

from gripstack.trials.intervals import paired_interval, wilson_interval
from gripstack.trials.trial import Cell, Outcome


class CellSummary(TypedDict):
    """`trials` counts those with a result, and `failures` those that failed, by their cause or else their last stage.

    `difference` is from the first cell, over the seeds that have a result in both. `gained` of those succeed only
    here, and `lost` only there.
    """

    cell: dict[str, str]
    trials: int
    successes: int
    success_rate: float | None
    success_interval: list[float] | None
    difference: float | None
    difference_interval: list[float] | None
    gained: int
    lost: int
    false_claims: int
    knocked_over: int
    crashed: int
    failures: dict[str, int]


def summarise(cells: Sequence[Cell], outcomes: Sequence[Sequence[Outcome]]) -> list[CellSummary]:
    """`outcomes` has those of each cell's cases."""
    return [
        _of_cell(cell, own, outcomes[0] if index else ())
        for index, (cell, own) in enumerate(zip(cells, outcomes, strict=True))
    ]


def _of_cell(cell: Cell, outcomes: Sequence[Outcome], baseline: Sequence[Outcome]) -> CellSummary:
    results = [outcome.result for outcome in outcomes if outcome.result]
    successes = sum(result["success"] for result in results)
    same_seeds = zip(baseline, outcomes, strict=False)
    pairs = [(first, own) for first, own in same_seeds if first.result and own.result]
    gained = sum(own.success and not first.success for first, own in pairs)
    lost = sum(first.success and not own.success for first, own in pairs)
    verdicts = [(first.success, own.success) for first, own in pairs]
    return {
        "cell": dict(cell.values),
        "trials": len(results),
        "successes": successes,
        "success_rate": successes / len(results) if results else None,
        "success_interval": list(wilson_interval(successes, len(results))) if results else None,
        "difference": (gained - lost) / len(pairs) if pairs else None,
        "difference_interval": list(paired_interval(verdicts)) if pairs else None,
        "gained": gained,
        "lost": lost,
        "false_claims": sum(bool(result.get("false_claim")) for result in results),
        "knocked_over": sum(bool(result.get("knocked_over")) for result in results),
        "crashed": len(outcomes) - len(results),
        "failures": dict(Counter(_kind(result) for result in results if not result["success"]).most_common()),
    }


def _kind(failure: dict) -> str:
    if failure.get("false_claim"):
        return "false claim"
    if cause := failure.get("cause") or failure.get("failure"):
        return str(cause)
    stage = str(failure.get("stage") or "failed")
    return {"failed": "no cause named", "holding": "not as asked", "done": "not as asked"}.get(stage, stage)
