"""`gripstack bag check`: decides a recorded run again."""

from collections.abc import Mapping
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gripstack.cli import options
from gripstack.cli.bag import BagArgument, note, open_bag
from gripstack.cli.output import JsonFlag, check_plot, console, print_json, save_plot
from gripstack.errors import InputError, hint

if TYPE_CHECKING:
    from rich.console import Console

    from gripstack.bags.check import Subject
    from gripstack.bags.comparison import Run
    from gripstack.bags.reader import Bag
    from gripstack.core.behaviour.catalog import BehaviourEntry
    from gripstack.core.config.description import Description


def check(
    path: BagArgument,
    changes: options.SetFlag = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the sensors and the stages, as .png, .svg or .pdf.")
    ] = None,
    rig: options.RigFlag = "",
    group: Annotated[str | None, typer.Option(help="Whose runs, if the rig has several behaviours.")] = None,
    namespace: Annotated[str | None, typer.Option(help="Which robot, if the bag holds several.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Feed a recorded run's sensors to its behaviour again, and say where it decides otherwise."""
    from gripstack.bags.check import Check, find_prefix
    from gripstack.core.behaviour.catalog import behaviours_of, rig_observer

    check_plot(plot)
    runs, out = [], console(as_json)
    with open_bag(path) as bag:
        description = options.open_rig(rig or _own_rig(bag, namespace))
        entries = [entry for entry in behaviours_of(description) if entry.behaviour.replayable]
        if not entries:
            raise InputError(f"{description.name} has no behaviour whose runs can be checked")
        entry = _recorded(bag, entries, group)
        if plot and not entry.declared.value.plot:
            raise InputError(f"--plot cannot draw the runs of {entry.key}")
        subject = _subject(description, entry, changes or [])
        prefix = find_prefix(bag, subject.group, namespace and namespace.strip("/"))
        checker = Check(bag, prefix, description, rig_observer(description), subject)
        traces = entry.declared.load(entry.declared.value.plot)(bag.duration) if plot else None
        checker.on_sample = traces.add if traces else None
        for run in checker.runs():
            runs.append(run)
            _print_run(out, run)
    for text in checker.notes:
        note(text)
    if plot and traces:
        save_plot(traces.draw(runs, ", ".join([bag.path.resolve().name, *(changes or ())])), plot)
        out.print(f"wrote {plot}")
    if all(run.skipped for run in runs):
        raise InputError(f"{bag.path} holds no run that can be checked: record from before the run starts")
    same = not any(run.differences for run in runs)
    success = same or bool(changes)  # with --set, differences are what was asked for
    if as_json:
        print_json({"success": success, "same": same, "exact": checker.exact, "runs": [*map(_run_json, runs)]})
    if not success:
        raise typer.Exit(1)


def _own_rig(bag: "Bag", namespace: str | None) -> str:
    """The installed rig that was recorded, or else the default one."""
    from gripstack.bags.own_rig import namespaces_in, recorded_robot
    from gripstack.core.registry import registry

    chosen = [name for name in namespaces_in(bag) if namespace is None or name == namespace.strip("/")]
    robots = [recorded_robot(bag, name) for name in chosen]
    if own := next(filter(None, (robot.rig() for robot in robots)), None):
        return str(own.path)
    default = registry().default_rig()
    if stranger := next((robot.model.name for robot in robots if robot.model), ""):
        note(f"the bag's robot, {stranger!r}, is no installed rig, so {default} is tried: name its rig file with --rig")
    return default


def _recorded(bag: "Bag", entries: "list[BehaviourEntry]", group: str | None) -> "BehaviourEntry":
    """The behaviour of that group, or else the first that has runs in the bag."""
    by_group = {entry.group: entry for entry in entries}
    if group and group not in by_group:
        raise InputError(f"the rig has no behaviour with the group {group!r}; {hint(group, list(by_group))}")
    topics = [topic for topic, count in bag.counts.items() if count]
    ran = [name for name in by_group if any(topic.endswith(f"/{name}/steps") for topic in topics)]
    if not group and len(ran) > 1:
        note(f"this checks the runs of {ran[0]}: for the others, give --group {' or '.join(ran[1:])}")
    return by_group[group or next(iter(ran), entries[0].group)]


def _subject(rig: "Description", entry: "BehaviourEntry", changes: list[str]) -> "Subject":
    from gripstack.bags.check import Subject
    from gripstack.core.behaviour.base import Host
    from gripstack.core.validation import validated

    node, model = entry.key, entry.behaviour.parameters
    names = set(options.read_changes(changes))
    changed = options.settings_of(rig, node, model, changes).model_dump(include=names)
    defaults = options.settings_of(rig, node, model, None).model_dump()

    def settings(recorded: Mapping[str, Any]) -> tuple[Any, Any]:
        for name in sorted(recorded.keys() - defaults.keys()):
            note(f"the run had the parameter {name}, which this gripstack has not")
        before = {name: recorded.get(name, default) for name, default in defaults.items()}
        return validated(model, before, "the bag's parameters"), validated(model, before | changed, "--set")

    tasks = tuple(name for name, service in entry.behaviour.services().items() if not service.takes_data)
    host = Host(lambda: options.settings_of(rig, node, model, None), replay=True)
    return Subject(entry.group, lambda rig: entry.behaviour.create(rig, host), tasks, settings, bool(changes))


def _print_run(out: "Console", run: "Run") -> None:
    stages = " → ".join(stage for stage, _ in groupby(event.status.stage for event in run.recorded) if stage != "start")
    out.print(f"Run {run.id}{f', {run.task}' if run.task else ''}: {stages}", style="bold")
    if run.skipped:
        out.print(f"  Not checked: {run.skipped}.")
    elif not run.differences:
        out.print("  The same decisions.", style="green")
    for each in run.differences:
        out.print(f"{each.time_s:8.2f} s  {each.stage:9}{each.what}", style="red")
        out.print(f"{'':14}recorded: {each.recorded}\n{'':14}now:      {each.replayed}")
    if run.parted or any(each.what == "command" for each in run.differences):
        out.print("  From a new command or stage on, the robot would have felt other things than the bag holds.")


def _run_json(run: "Run") -> dict[str, Any]:
    stages = {
        key: [{"time_s": at, "stage": status.stage, "reason": status.reason} for at, status in events]
        for key, events in (("recorded", run.recorded), ("replayed", run.replayed))
    }
    differences = [asdict(difference) for difference in run.differences]
    return {"run": run.id, "task": run.task, "skipped": run.skipped or None, "differences": differences, **stages}
