"""Puts the `gripstack` command together, from the core's commands and the plug-ins', and runs it."""

import keyword
import pkgutil
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import metadata
from typing import Annotated, Any, NamedTuple

import typer

from gripstack.cli.output import print_json
from gripstack.cli.plugin_flags import with_plugin_flags
from gripstack.core.registry import Table, registry
from gripstack.errors import GripstackError, InputError
from gripstack.plugin import Task

_YOURS, _RUNNING, _BRING_UP = "Your own robot", "A running rig", "Bring-up, in order"
_DATA = "Fit the simulator to your robot"
_GROUPS = {
    "demo": "Watch a simulated robot do a task, through the real firmware and ROS nodes.",
    "trials": "Run a task many times in simulation, on all cores or on a cluster.",
    "bag": "Record, play, list, check and export rosbag2 bags.",
}
_CORE = {  # each command's module in this package, and its panel in the help
    "up": ("up", None),
    "sim": ("sim", None),
    "init": ("init", _YOURS),
    "try": ("first_move", _YOURS),
    **dict.fromkeys(("bag record", "bag play", "bag info"), ("bag", None)),
    "bag check": ("bag_check", None),
    "bag export": ("bag_export", None),
    **{name: (name, _DATA) for name in ("exercise", "fit")},
    "console": ("console", _RUNNING),
    **dict.fromkeys(("status", "call", "stop", "resume"), ("remote", _RUNNING)),
    **{name: (name, _BRING_UP) for name in ("wiring", "flash", "doctor", "jog", "tune", "home", "calibrate")},
}


class _Command(NamedTuple):
    words: list[str]
    load: Callable[[], Any]  # gives a function or a Typer
    panel: str | None = None


def build_app(words: Sequence[str] | None = None) -> typer.Typer:
    """The command line, with only what it takes to run these words, or with everything."""
    app = typer.Typer(
        help="Control robots made of Arduino boards and unusual grippers.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        callback=_flags,
    )
    commands, groups = list(_commands()), dict[str, typer.Typer]()
    named = [each for each in commands if words and each.words == list(words[: len(each.words)])]
    for command in named or commands:
        *group, name = command.words
        if group and group[0] not in groups:
            groups[group[0]] = typer.Typer(help=_GROUPS.get(group[0]), no_args_is_help=True)
            app.add_typer(groups[group[0]], name=group[0])
        if group and words is not None and group[0] not in words[:1]:
            continue  # the help lists only its group
        try:
            loaded = command.load()
        except GripstackError as error:
            if named:
                raise
            _warn(str(error))
            continue
        parent = groups[group[0]] if group else app
        if words is not None and not named and len(words) == len(group):
            parent.command(name, rich_help_panel=command.panel, help=_help_of(loaded))(lambda: None)  # to be listed
        elif isinstance(loaded, typer.Typer):
            parent.add_typer(loaded, name=name)
        else:
            settings = {"allow_extra_args": command.words == ["up"]}
            parent.command(name, rich_help_panel=command.panel, context_settings=settings)(loaded)
    return app


def _help_of(command: Callable[..., None] | typer.Typer) -> str | None:
    text = command.info.help if isinstance(command, typer.Typer) else command.__doc__
    return text if isinstance(text, str) else None


def _commands() -> Iterator[_Command]:
    for name, (module, panel) in _CORE.items():
        yield _Command(name.split(), partial(_core_command, module, name.split()[-1]), panel)
    for name in registry().demos.names():
        yield _Command(["demo", name], partial(_demo, name))
        if f"trials {name}" not in registry().commands:
            yield _Command(["trials", name], partial(_trials, name))
    for name in registry().commands.names():
        if name in _CORE or name in _GROUPS or name.split()[0] in _CORE:
            _warn(f"the command {name!r} of {registry().commands.origins(name)} is left out: gripstack has its own")
        else:
            yield _Command(name.split(), partial(_load, registry().commands, name))


def _core_command(module: str, name: str) -> Callable[..., None]:
    command = pkgutil.resolve_name(f"gripstack.cli.{module}:{name}{'_' if keyword.iskeyword(name) else ''}")
    return with_plugin_flags(command, for_nodes=name == "up") if name in ("up", "sim") else command


def _demo(name: str) -> Callable[..., None]:
    from gripstack.cli.showing import as_command

    return as_command(_demo_function(name))


def _trials(name: str) -> Callable[..., None]:
    from gripstack.cli.trial_task import PERFORM
    from gripstack.cli.trials import series_of_demo, trials_command

    declared, demo = registry().demos[name], _demo_function(name)
    if isinstance(task := declared.value, Task):
        return trials_command(series_of_demo(name, demo, PERFORM, [declared.package, task.judge], task=task))
    return trials_command(series_of_demo(name, demo, task, [declared.package]))


def _demo_function(name: str) -> Callable[..., dict[str, Any]]:
    from gripstack.cli.trial_task import demo_of

    declared = registry().demos[name]
    return demo_of(name, declared.value) if isinstance(declared.value, Task) else declared.load(declared.value)


def _load(table: Table[str], name: str) -> Any:
    return table[name].load(table[name].value)


def _warn(problem: str) -> None:
    print(f"gripstack: warning: {problem}", file=sys.stderr)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"gripstack {metadata.version('gripstack')}")
        raise typer.Exit


def _flags(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    """Run the command line. Exit status: 0 done, 1 the task failed, 2 bad input."""
    hang_up = [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]  # as under nohup
    for number in (signal.SIGINT, signal.SIGTERM, *hang_up):  # each ends a command in good order
        signal.signal(number, signal.default_int_handler)
    try:
        words = [word for word in sys.argv[1:] if not word.startswith("-")]  # no flag before a command has a value
        for problem in registry().problems():
            _warn(problem)
        build_app(words)(prog_name="gripstack")
    except GripstackError as error:
        print(f"gripstack: {error}", file=sys.stderr)
        if "--json" in sys.argv and not isinstance(error, InputError):
            print_json({"success": False, "reason": str(error)})
        sys.exit(2 if isinstance(error, InputError) else 1)
