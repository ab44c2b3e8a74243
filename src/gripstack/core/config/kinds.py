"""The kinds of board that a rig file can name: the core's own, and those of the plug-ins."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any

from gripstack.core.link.messages import Kind
from gripstack.core.registry import Declared, registry
from gripstack.errors import InputError
from gripstack.plugin import BoardKind, Plugin, Section
from gripstack.resources import FIRMWARE

if TYPE_CHECKING:
    from gripstack.core.boards.drivers import Board
    from gripstack.core.config.specs import BoardSpec

_STEPPER = BoardKind(
    code=Kind.STEPPER,
    spec="gripstack.core.config.stepper_spec:StepperBoardSpec",
    records="gripstack.core.link.stepper_records",
    driver="gripstack.core.boards.stepper_board:StepperBoard",
    firmware=FIRMWARE / "stepper_board",
    devices="gripstack.sim.steppers:Steppers",
    check="gripstack.core.checks.steppers:check_steppers",
)
_CORE = Plugin(
    boards={
        "motor": BoardKind(
            code=Kind.MOTOR,
            spec="gripstack.core.config.motor_spec:MotorBoardSpec",
            records="gripstack.core.link.messages",
            driver="gripstack.core.boards.motor_board:MotorBoard",
            firmware=FIRMWARE / "motor_board",
            devices="gripstack.sim.motors:Motors",
            check="gripstack.core.checks.motors:check_motors",
        ),
        "sensor": BoardKind(
            code=Kind.SENSOR,
            spec="gripstack.core.config.sensor_spec:SensorBoardSpec",
            records="gripstack.core.link.messages",
            driver="gripstack.core.boards.sensor_board:SensorBoard",
            firmware=FIRMWARE / "sensor_board",
            devices="gripstack.sim.devices:Sensors",
            check="gripstack.core.checks.sensors:check_sensors",
        ),
        "stepper": _STEPPER,
        "hobby_servo": replace(_STEPPER, spec="gripstack.core.config.stepper_spec:HobbyServoBoardSpec"),
    }
)


class LoadedKind:
    """A kind of board. Each part of its code is imported when it is first asked for."""

    def __init__(self, declared: Declared[BoardKind]) -> None:
        self.name, self.origin = declared.name, declared.origin
        self.code, self.firmware = declared.value.code, declared.value.firmware
        self._kind, self.load = declared.value, declared.load

    @property
    def spec(self) -> "type[BoardSpec]":
        """The class of its keys in a rig file."""
        return self.load(self._kind.spec)

    @property
    def driver(self) -> "type[Board]":
        """The class of the host's side of it."""
        return self.load(self._kind.driver)

    @property
    def records(self) -> ModuleType:
        """The module of its records on the serial link."""
        module: ModuleType = self.load(self._kind.records)
        return module

    @property
    def devices(self) -> Callable[..., Any]:
        """The class or function that makes its simulated parts."""
        return self.load(self._kind.devices)

    @property
    def check(self) -> Callable[..., Any] | None:
        """The function that gives its findings for `gripstack doctor`, if it has one."""
        return self.load(self._kind.check) if self._kind.check else None


@cache
def board_kind(name: str) -> LoadedKind:
    """A kind by its name, or InputError. The core's own need no search for plug-ins."""
    if name in _CORE.boards:
        return LoadedKind(Declared(name, _CORE.boards[name], "gripstack", _CORE))
    kinds = registry().boards
    if name not in kinds:
        raise InputError(f"unknown kind {name!r}; {kinds.advice(name, *_CORE.boards)}")
    kind = LoadedKind(kinds[name])
    # Firmware is known by its code alone. gripstack's own kinds come first, and so keep theirs.
    first = next(other for other in _declared() if other.value.code == kind.code)
    if first.name != name:
        raise InputError(
            f"the kind {name!r} of {kind.origin} has the code {kind.code}, which the kind {first.name!r} of "
            f"{first.origin} has too: uninstall one of them"
        )
    return kind


def board_spec(keys: object) -> object:
    """A board's entry in a rig file, as the class of its kind."""
    if not isinstance(keys, Mapping):
        return keys
    if not isinstance(kind := keys.get("kind"), str):
        raise ValueError(f"it needs a `kind`, which is one of {', '.join(kind_names())}")
    if kind == "servo" and _are_plain(keys.get("servos")):
        kind = "hobby_servo"
        keys = {"rig_urdf" if key == "urdf" else key: value for key, value in keys.items()} | {"kind": kind}
    return board_kind(kind).spec.model_validate(keys)


def _are_plain(servos: object) -> bool:
    """Whether these are servos of which none says anything of a wire from its potentiometer."""
    if not isinstance(servos, Mapping) or not servos:
        return False
    return all(isinstance(keys, Mapping) and {"wiper", "counts"}.isdisjoint(keys) for keys in servos.values())


def kind_names() -> list[str]:
    """The names of all kinds of board that are installed."""
    return [kind.name for kind in _declared()]


def name_of_code(code: int) -> str:
    """The kind that a board's firmware says it is."""
    return next((kind.name for kind in _declared() if kind.value.code == code), f"number {code}")


def plugin_sections() -> dict[str, Declared[Section]]:
    """The sections that plug-ins add to calibration files."""
    sections: dict[str, Declared[Section]] = {}
    for kind in registry().boards:
        for name, section in kind.value.calibration.items():
            sections.setdefault(name, Declared(name, section, kind.origin, kind.plugin))
    return sections


def _declared() -> Iterator[Declared[BoardKind]]:
    yield from (Declared(name, kind, "gripstack", _CORE) for name, kind in _CORE.boards.items())
    yield from registry().boards
