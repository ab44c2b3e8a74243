"""What `fit` says: its table, and the world's file."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import yaml

from gripstack.core.config.description import Description
from gripstack.core.config.motor_spec import Axis
from gripstack.core.files.outputs import FileKind
from gripstack.fit.estimates import CONFIDENCE, Estimate
from gripstack.fit.fitted_world import is_taken, range_in
from gripstack.fit.fitting import Fit
from gripstack.sim.world import World

HEADINGS = ("part", "number", "before", "fitted", f"{CONFIDENCE:.0%} interval", "it is", "")
FITTED_WORLD = FileKind("fitted world", rb"\A# A world that gripstack fit found")
# The keys of a world that no recording is fitted for.
NEVER_FITTED = "link lengths, the desk's height, the ranger's cone and scale, and the errors of all other sensors"


def table(rig: Description, fit: Fit) -> list[tuple[str, ...]]:
    """A row under `HEADINGS` for each number that has an interval, with the rows of one part together."""
    rows: list[tuple[str, ...]] = []
    for each in _in_order(rig, fit.estimates):
        if each.interval:
            was = " to ".join(dict.fromkeys(f"{end:.3g}" for end in range_in(rig, fit.start, each)))
            value, low, high = (f"{end:.3g}" for end in each.interval)
            grade = each.grade if is_taken(rig, fit.start, each) else f"{each.grade}, left alone"
            rows.append((each.part, each.key, was, value, f"{low} to {high}", grade, each.note))
    return rows


def _in_order(rig: Description, estimates: Sequence[Estimate]) -> list[Estimate]:
    joints = [drive.joint for _, drive in rig.drives()]
    return sorted(estimates, key=lambda each: joints.index(each.part) if each.part in joints else -1)


def not_shown(rig: Description, fit: Fit) -> list[str]:
    """A sentence for each reason why numbers were left alone."""
    keys: dict[tuple[str, str], list[str]] = defaultdict(list)
    for each in _in_order(rig, fit.estimates):
        if each.interval is None:
            keys[each.part, each.note].append(each.key)
    parts: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (part, why), its_keys in keys.items():
        parts[", ".join(its_keys), why].append(part)
    lines = [f"{names} of {', '.join(each)}: {why}" for (names, why), each in parts.items()]
    if others := [drive.joint for _, drive in rig.drives() if not isinstance(drive, Axis)]:
        lines.append(f"the motors of {', '.join(others)}: a stepper or a servo reports only what it was told")
    return [*lines, f"{NEVER_FITTED}: nothing in a bag gives their truth"]


def as_json(rig: Description, fit: Fit) -> list[dict[str, Any]]:
    """Each estimate. One that is not shown has no numbers, and its `note` says why."""
    return [
        {
            "part": each.part,
            "key": each.key,
            **(each.interval._asdict() if each.interval else dict.fromkeys(("value", "low", "high"))),
            "grade": each.grade,
            "taken": is_taken(rig, fit.start, each),
            "note": each.note,
        }
        for each in _in_order(rig, fit.estimates)
    ]


def world_text(world: World, remarks: Sequence[str]) -> str:
    """A world's file, with the keys that differ from `real`'s, and these lines as comments."""
    keys = {"version": world.version, **world.model_dump(mode="json", exclude_defaults=True)}
    comments = ("".join(each if each.isprintable() else "?" for each in f"# {line}".rstrip()) for line in remarks)
    body = yaml.safe_dump(keys, sort_keys=False, default_flow_style=None, width=200, allow_unicode=True)
    return "\n".join(
        ["# A world that gripstack fit found. A key that is missing has the value of `real`.", body, *comments, ""]
    )
