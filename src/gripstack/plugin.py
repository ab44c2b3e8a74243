"""What a package declares to add rigs, kinds of board, behaviours and commands to gripstack.

It names one `Plugin` in the entry point group `gripstack.plugins`. Code is given by `"module:name"` references, which
are imported only when they are used, so the module with the declaration should import nothing else.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

GROUP = "gripstack.plugins"

Reference = str  # "package.module:name"


@dataclass(frozen=True)
class Section:
    """A section of the calibration file: the type of its content, and the guide that `gripstack calibrate` runs.

    `model` is a `Settings`, and `guide` takes a `Guide`. With `named`, the section has one entry for each of the
    board's parts. Its `BoardSpec` lists the section in `calibration_sections`, and applies it in `with_calibration`.

    >>> Section("scales.spec:CellFit", "scales.guide:weigh").named
    False
    """

    model: Reference
    guide: Reference
    named: bool = False


@dataclass(frozen=True)
class BoardKind:
    """A kind of Arduino board, which a rig file names with `kind:`.

    - `code` is the byte by which the board's firmware names its kind. gripstack keeps those under 32 for itself.
    - `spec` is a `BoardSpec`, with its keys in a rig file; `records` is the module of its records on the serial link.
    - `driver` is a `Board`, which is the host's side of it.
    - `firmware` is its sketch's folder, such as `scale_board/` with `scale_board.ino`. The simulator compiles the
      class `ScaleBoard` of `scale_board.h` there. Both builds have a `records.h`, which is made from `records`.
    - `devices(spec, wires, rig, engine, random)` makes the simulated parts on its `Wires`. Their
      `update(time, contacts)` is called each period, and their `tick()`, if they have one, each millisecond.
    - `check(board, readings)` yields its `Finding`s for `gripstack doctor` and the topic `rig/health`.
    - `panel` is a `Panel`, which the console shows for a rig that has such a board.

    >>> kind = BoardKind(40, "scales:Spec", "scales.records", "scales:Driver", Path("scale_board"), "scales:Cells")
    >>> kind.calibration
    {}
    """

    code: int
    spec: Reference
    records: str
    driver: Reference
    firmware: Path
    devices: Reference
    check: Reference = ""
    calibration: Mapping[str, Section] = field(default_factory=dict)
    panel: Reference = ""


@dataclass(frozen=True)
class Option:
    """A flag of `gripstack up`, and an argument of the launch files. A `file` is passed on as an absolute path.

    >>> Option("The fruit to pick.", choices=("apple", "pear")).file
    False
    """

    help: str
    choices: tuple[str, ...] = ()
    file: bool = False

    def describe(self) -> str:
        """Its help, with its choices."""
        return f"{self.help} One of: {', '.join(self.choices)}." if self.choices else self.help


@dataclass(frozen=True)
class BehaviourKind:
    """A behaviour, which a rig file names under `nodes:`. `behaviour` is its class.

    - `options` set its parameters of the same names.
    - `scene(rig, seed, engine, world, **scene_options)` gives the simulated `Hardware` for a rig that has it. Without
      one, the robot stands on an empty floor.
    - A user's scene file takes the place of that scene. With `needs_its_scene`, it is refused.
    - `plot` is a class for `gripstack bag check --plot`, made from the bag's length in s. Its `add(time, fields)` gets
      each sensor's fields of an observation, and its `draw(runs, title)` gives a matplotlib figure.
    - `panel` is a `Panel`, which the console shows for a rig that has this behaviour.

    >>> BehaviourKind("orchard.picker:Picker", scene="orchard.sim:tree").options
    {}
    """

    behaviour: Reference
    options: Mapping[str, Option] = field(default_factory=dict)
    scene: Reference = ""
    scene_options: Mapping[str, Option] = field(default_factory=dict)
    plot: Reference = ""
    needs_its_scene: bool = False
    panel: Reference = ""


@dataclass(frozen=True)
class Task:
    """A demo that needs no function: it calls `services` of one behaviour in turn, on `rig` in its own scene.

    It succeeds if each run ends in `holding` or `done`, and a second later `judge(positions, status)` is true.
    `positions` has the true centre of each of the scene's objects by its name, as x, y and z in m.

    >>> Task("orchard", ("picker/pick", "picker/drop"), "orchard.sim:in_the_basket").help
    ''
    """

    rig: str
    services: tuple[str, ...]
    judge: Reference
    help: str = ""


@dataclass(frozen=True)
class Plugin:
    """All that one package adds, each by its name.

    - `rigs` are rig files, and `default_rig` is the one of them that is meant where a user names none.
    - `commands` are typer functions or `Typer` groups. A name with a space, such as `trials pick`, joins a group.
    - `demos` are the tasks of `gripstack demo` and `gripstack trials`. Each is a `Task`, or a function that takes a
      `Showing` and its own flags, and gives its result.
    - `obeyed_topics` are readings that one of its behaviours follows. Bags treat them as commands.
    - `columns` names the readings of its boards' `JointState` topics in exports, with their units: by topic, and then
      by `FIELD` or `NAME.FIELD`.

    >>> plugin = Plugin(behaviours={"picker": BehaviourKind("orchard.picker:Picker")})
    >>> list(plugin.behaviours)
    ['picker']
    """

    rigs: Mapping[str, Path] = field(default_factory=dict)
    boards: Mapping[str, BoardKind] = field(default_factory=dict)
    behaviours: Mapping[str, BehaviourKind] = field(default_factory=dict)
    commands: Mapping[str, Reference] = field(default_factory=dict)
    demos: Mapping[str, Task | Reference] = field(default_factory=dict)
    default_rig: str = ""
    obeyed_topics: tuple[str, ...] = ()
    columns: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
