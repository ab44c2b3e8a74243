"""The tables that picks.py prints. A record is a trial's result, with its `seed` and its `object`."""

import re
from collections import Counter, defaultdict
from typing import Any

import numpy as np
from measure import header, row

from gripstack.trials.intervals import wilson_interval

Records = list[dict[str, Any]]
GENTLE = 15.0  # N on the desk


def summary(batches: dict[str, Records]) -> None:
    """What all cases have. The time is that of the trials that succeeded, with the referee's wait at their end."""
    columns = ("false claims", "knocked over", "median time, s", "most force on the desk, N", f"over {GENTLE:g} N")
    header("case", "succeeded", "95% interval", *columns)
    for name, records in batches.items():
        times = [record["sim_time_s"] for record in records if record["success"]]
        low, high = wilson_interval(len(times), len(records))
        forces = [record["desk_force_n"] for record in records if record["desk_force_n"] is not None]
        row(
            name,
            f"{len(times)} of {len(records)}",
            f"{low:.1%}–{high:.1%}",
            sum(record["false_claim"] for record in records),
            sum(record["knocked_over"] for record in records),
            f"{np.median(times):.1f}" if times else "",
            f"{max(forces):.1f}" if forces else "",
            sum(force > GENTLE for force in forces) if forces else "",
        )


def grips(batches: dict[str, Records]) -> None:
    """How the cylinders were lifted, and how well their radii were measured."""
    header("case", "pinched", "grasped", "tried again", "radius measured", "within 5% or 3 mm", "worst error, mm")
    for name, records in batches.items():
        modes = Counter(record["mode"] for record in records if record["success"])
        pairs = [(each["radius_mm"], each["object"]["radius_mm"]) for each in records if each["radius_mm"] is not None]
        close = sum(abs(measured - true) <= max(3, 0.05 * true) for measured, true in pairs)
        worst = f"{max(abs(measured - true) for measured, true in pairs):.1f}" if pairs else ""
        row(
            name,
            modes["pinch"],
            modes["grasp"],
            sum(each["attempts"] > 1 for each in records),
            len(pairs),
            close,
            worst,
        )


def by_object(records: Records) -> None:
    """Each household object's own count."""
    groups = defaultdict(list)
    for record in records:
        groups[record["name"]].append(record)
    header("object", "shape", "lifted", "knocked over", "causes of failure")
    for name, own in groups.items():
        causes = ", ".join(sorted({each["cause"] or each["stage"] for each in own if not each["success"]}))
        lifted, fallen = (sum(each[key] for each in own) for key in ("success", "knocked_over"))
        row(name, own[0]["object"]["shape"], f"{lifted} of {len(own)}", fallen, causes)


def placing(records: Records) -> None:
    """The errors are those of the trials in which the hand said that it had put the object down."""
    moved = [record["objects"]["cylinder"] for record in records]
    put = [each for each, record in zip(moved, records, strict=True) if record["stage"] == "done"]
    errors = np.percentile([each["error_mm"] for each in put], [50, 95, 100]).round(1) if put else [""] * 3
    header("trials", "picked", "put down", "upright", "median error, mm", "95th percentile, mm", "worst, mm")
    row(len(records), sum(each["picked"] for each in moved), len(put), sum(each["upright"] for each in put), *errors)


def failures(batches: dict[str, Records]) -> None:
    """The reasons, without their numbers."""
    seeds = defaultdict(list)
    for name, records in batches.items():
        for record in records:
            if not record["success"]:
                seeds[name, re.sub(r"(?<![\w.])-?\d+(\.\d+)?", "…", record["reason"])].append(record["seed"])
    if seeds:
        header("case", "failures", "reason", "first seeds")
    for name, reason in sorted(seeds, key=lambda key: (list(batches).index(key[0]), -len(seeds[key]))):
        row(name, len(seeds[name, reason]), reason, " ".join(map(str, seeds[name, reason][:3])))
