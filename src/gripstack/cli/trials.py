"""`gripstack trials TASK`: a task's own flags, with those for many seeds, sweeps and clusters."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from gripstack.cli import options
from gripstack.cli.output import JsonFlag, check_plot, say
from gripstack.cli.showing import DEMO_ONLY
from gripstack.cli.trial_batch import JobsFlag, ReplayFlag, ResultsFlag, Running, SchedulerFlag, VideoFlag
from gripstack.errors import InputError
from gripstack.plugin import Reference

if TYPE_CHECKING:
    from gripstack.cli.trial_words import Words
    from gripstack.trials.sweep import Combination
    from gripstack.trials.trial import Case, Flags

USUAL_COUNT = 20
MAX_SEED = 2**31 - 1
ABOUT = """The first trial runs on --seed, the second on --seed + 1, and so on. The same command resumes.
The exit status is 0 when all trials have a result, good or bad."""


@dataclass(frozen=True)
class Series:
    """A task's trials. `function` does one, as a demo does, and `references` name other code that it needs.

    `plan(seed, count, flags)` gives the flags that all calls of the function have, and the cases. It gets the values
    of the command's own `parameters`, and no count if the user gave none. `remark` adds to the summary.
    """

    name: str
    help: str
    function: Reference
    parameters: Mapping[str, inspect.Parameter]
    plan: "Callable[[int, int | None, Flags], tuple[Flags, list[Case]]]"
    references: Sequence[Reference] = ()
    remark: Callable[[Sequence[dict[str, Any]]], str] = lambda results: ""


def _sweep(name: str, metavar: str, about: str, **limits: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=about, rich_help_panel="The sweep", show_default=False, **limits)


def _shared(
    context: typer.Context,
    count: Annotated[
        int | None, _sweep("--count", "N", f"Trials in each cell. By default {USUAL_COUNT}, or a table's rows.", min=1)
    ] = None,
    seed: Annotated[int, _sweep("--seed", "N", "The first trial's seed. By default 0.", min=0, max=MAX_SEED)] = 0,
    world: Annotated[
        list[str] | None,
        _sweep("--world", "real|ideal|FILE", "How rough the robot is. By default, real. Repeat it to compare worlds."),
    ] = None,
    vary: Annotated[
        list[str] | None,
        _sweep("--vary", "NAME=A,B,…", "Compare values of a parameter, of world.KEY or of flag.NAME. Repeatable."),
    ] = None,
    plot: Annotated[Path | None, _sweep("--plot", "FILE", "Draw the rates: .png, .svg or .pdf.")] = None,
    engine: options.EngineFlag = options.EngineName.mujoco,
    jobs: JobsFlag = None,
    results: ResultsFlag = None,
    scheduler: SchedulerFlag = None,
    replay: ReplayFlag = None,
    video: VideoFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Only its signature is used."""


SHARED = inspect.signature(_shared).parameters


def series_of_demo(
    name: str, demo: Callable[..., dict[str, Any]], function: Reference, references: Sequence[Reference], **fixed: Any
) -> Series:
    """Each trial is the demo on another seed. A flag that is `DEMO_ONLY`, or has a shared name, keeps its default."""
    _, *flags = inspect.signature(demo).parameters.values()
    own = {each.name: each for each in flags if each.name not in SHARED and DEMO_ONLY not in get_args(each.annotation)}

    def plan(seed: int, count: int | None, flags: "Flags") -> "tuple[Flags, list[Case]]":
        from gripstack.trials.trial import Case

        return {**flags, **fixed}, [Case(seed + number) for number in range(count or USUAL_COUNT)]

    return Series(name, inspect.getdoc(demo) or "", function, own, plan, references)


def trials_command(series: Series) -> Callable[..., None]:
    """The command. One without a flag `scene` of its own refuses a scene file."""
    parameters = {**series.parameters, **SHARED}
    if "scene" not in parameters:
        hidden = Annotated[Path | None, typer.Option(hidden=True)]
        parameters["scene"] = inspect.Parameter(
            "scene", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hidden
        )

    def command(**flags: Any) -> None:
        from gripstack.cli.trial_words import Words

        if "scene" not in series.parameters and flags.pop("scene"):
            raise InputError(f"trials {series.name} takes no --scene: it has its own, which its flags change")
        _run(series, Words(flags.pop("context"), series.name, parameters), flags)

    command.__name__, command.__doc__ = series.name, f"{series.help}\n\n{' '.join(ABOUT.splitlines())}"
    command.__annotations__ = {name: each.annotation for name, each in parameters.items()}
    keywords = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters.values()]
    command.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    return command


def _run(series: Series, words: "Words", flags: dict[str, Any]) -> None:
    how = ("engine", "jobs", "results", "scheduler", "replay", "video", "plot", "as_json")
    running = Running(series.name, **{name: flags[name] for name in how})
    check_plot(running.plot)

    from gripstack.cli.trial_report import report
    from gripstack.trials.batch import check_size
    from gripstack.trials.sweep import WORLD, combinations
    from gripstack.trials.trial import Cell

    sweep = combinations(flags["world"] or ["real"], flags["vary"] or [])
    count = running.replay or flags["count"]
    check_size(len(sweep) * (count or 1))
    cells, replays = [], []
    for number, combination in enumerate(sweep, 1):
        own = _varied(series, words, {name: flags[name] for name in series.parameters}, combination)
        cells.append(Cell(combination.load_world(), *series.plan(flags["seed"], count, own), combination.values))
        check_size(len(sweep) * len(cells[-1].cases))
        again = {"engine": running.engine, "seed": flags["seed"]}
        again["world"] = None if combination.world == "real" else [combination.world]
        again["vary"] = [f"{WORLD}{key}={text}" for key, text in combination.under(WORLD).items()]
        replays.append(words.replay(own | again, f"-cell{number}" if len(sweep) > 1 else ""))
    if len({len(cell.cases) for cell in cells}) > 1:
        raise InputError("the cells of a sweep must have as many trials each: give --count")
    caveats = dict.fromkeys(text for each, cell in zip(sweep, cells, strict=True) for text in each.caveats(cell.world))
    for caveat in caveats:  # now, while it can save the wait, and again under the figures
        say(caveat, running.as_json)
    done = running.run(series.function, cells, replays, series.references)
    report(running, cells, replays, done, series.remark, caveats)


def _varied(series: Series, words: "Words", own: dict[str, Any], combination: "Combination") -> dict[str, Any]:
    """The task's flags in one cell."""
    from gripstack.trials.sweep import FLAG

    for flag, text in combination.under(FLAG).items():
        name, value = words.read(flag, text, list(own))
        if own[name] != series.parameters[name].default:
            raise InputError(f"--{flag} and --vary {FLAG}{flag} contradict each other: give only one")
        own[name] = value
    for name, text in combination.parameters.items():
        if "changes" not in own:
            raise InputError(f"--vary {name}: trials {series.name} has no --set, and so no parameters to vary")
        if name in options.read_changes(own["changes"]):
            raise InputError(f"--set {name} and --vary {name} contradict each other: give only one")
        own["changes"] = [*(own["changes"] or ()), f"{name}={text}"]
    return own
