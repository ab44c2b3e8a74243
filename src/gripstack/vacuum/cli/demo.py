"""`gripstack demo vacuum`."""

import tempfile
from collections.abc import Mapping
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gripstack.cli import options
from gripstack.cli.showing import Showing
from gripstack.errors import InputError, require

if TYPE_CHECKING:
    from gripstack.core.config.description import Description

PIN_COUNTS = (8, 10, 12)
CARRY_MM = 60.0
LOAD_CELL = {"data": 2, "clock": 3, "capacity_kg": 5}
SWITCH = {"pressed": 4, "released": 5}


class Fault(str, Enum):
    """What can be broken on purpose."""

    no_supply = "no-supply"
    leak = "leak"
    torn_membrane = "torn-membrane"
    valve_stuck_shut = "valve-stuck-shut"
    valve_stuck_open = "valve-stuck-open"
    vent_stuck_shut = "vent-stuck-shut"
    vent_stuck_open = "vent-stuck-open"
    broken_wire = "broken-wire"
    pulled_out = "pulled-out"


class Moment(str, Enum):
    """The stage in which a fault strikes."""

    start = "start"
    close = "close"
    holding = "holding"
    carry = "carry"


def _block(about: str, *names: str) -> Any:
    return typer.Option(*names, help=about, rich_help_panel="The block")


def vacuum(
    showing: Showing,
    width_mm: Annotated[float | None, _block("Its width. By default 10; in trials, from 5 to 50.")] = None,
    length_mm: Annotated[float | None, _block("Its length. By default, its width; in trials, drawn like that.")] = None,
    height_mm: Annotated[float, _block("Its height.")] = 10.0,
    mass_g: Annotated[
        float | None,
        _block("Its mass, which is the hand's payload_kg unless that is set. By default 50; in trials, up to 110."),
    ] = None,
    friction: Annotated[float, _block("Its friction against the membrane.")] = 0.8,
    offset_mm: Annotated[float | None, _block("How far off the hand's axis. By default 2; in trials, up to 5.")] = None,
    miss: Annotated[bool, _block("Put it beside the hand, which must then claim nothing.", "--miss")] = False,
    no_block: Annotated[bool, _block("Leave it out, to the same end.", "--no-block")] = False,
    carry_mm: Annotated[
        float | None, typer.Option(help="How far it is carried along x. By default 60, if the mount has that axis.")
    ] = None,
    load_cell: Annotated[bool, typer.Option("--load-cell", help="Add a load cell, on pins 2 and 3.")] = False,
    switch: Annotated[bool, typer.Option("--switch", help="Add an object switch, on pins 4 and 5.")] = False,
    pins: Annotated[
        int | None, typer.Option(help="The paper's hand of 8, 10 or 12 pins. By default, the rig's.")
    ] = None,
    supply_kpa: Annotated[float, typer.Option(help="The compressor's gauge pressure.")] = 400.0,
    leak_l_min: Annotated[float | None, typer.Option(help="The leak at -50 kPa. By default, the world's.")] = None,
    changes: options.SetFlag = None,
    fault: Annotated[Fault | None, typer.Option(help="Break something, to see the run fail safely.")] = None,
    fault_at: Annotated[Moment, typer.Option(help="The stage at which it breaks.")] = Moment.close,
    rig: options.RigFlag = "vacuum",
) -> dict[str, Any]:
    """Pick a small block up with the vacuum pin hand, carry it and set it down."""
    require("mujoco", "sim")
    from gripstack.core.validation import validated
    from gripstack.vacuum.cycle import VacuumHand
    from gripstack.vacuum.settings import VacuumSettings
    from gripstack.vacuum.sim.pins import Block
    from gripstack.vacuum.sim.referee import Referee
    from gripstack.vacuum.sim.task import Trial, beside, job, random_block, set_up

    if pins is not None and pins not in PIN_COUNTS:
        raise InputError(f"--pins must be 8, 10 or 12, not {pins}")
    options.within("--supply-kpa", supply_kpa, 0, 900)
    options.within("--leak-l-min", leak_l_min or 0, 0, 1000)
    options.within("--carry-mm", carry_mm or 0, -2000, 2000)
    options.within("--mass-g", mass_g, 0.1, 5000)

    sizes = {"width_mm": width_mm, "length_mm": length_mm, "height_mm": height_mm}
    keys = {**sizes, "mass_g": mass_g, "friction": friction, "offset_mm": offset_mm}
    start = random_block(showing.seed) if showing.is_trial else Block(offset_mm=2)
    left_out = {"length_mm"} if width_mm else set()  # a block of a given width is square
    chosen = {key: value for key, value in keys.items() if value is not None}
    block = validated(Block, start.model_dump(exclude=left_out) | chosen)
    description = options.open_rig(rig)
    sensors = ({"load_cell": LOAD_CELL} if load_cell else {}) | ({"switch": SWITCH} if switch else {})
    if pins or sensors:
        description = _changed(description, pins, sensors, Path(showing.enter_context(tempfile.TemporaryDirectory())))
    hand = VacuumHand(description)
    if carry_mm is None:
        carry_mm = CARRY_MM if "x" in hand.mount.axes else 0.0
    given = [f"payload_kg={block.mass_g / 1e3}", f"carry_x_m={carry_mm / 1e3}", *(changes or ())]
    settings = options.settings_of(description, "vacuum_cycle", VacuumSettings, given)
    hand.need(settings)
    hand.check_carry(settings)

    moment = "idle" if fault_at is Moment.start else fault_at.value
    if fault is Fault.valve_stuck_open and moment == "idle":
        raise InputError("a hand that has a vacuum from the start refuses to pick: choose a later --fault-at")
    if fault is Fault.pulled_out and (moment not in ("holding", "carry") or miss or no_block):
        raise InputError("only a block that is aloft can be pulled out: give --fault-at holding or carry")
    placed = None if no_block else beside(block, hand.body.hand) if miss else block
    trial = Trial(placed, settings, showing.seed, fault.value if fault else None, moment, supply_kpa * 1e3, leak_l_min)
    hardware = set_up(description, trial, showing.engine, showing.world)
    what = "No block is"
    if placed:
        size = f"{block.width_mm:g} by {block.length_mm or block.width_mm:g} mm"
        what = f"A block of {size} and {block.mass_g:g} g is {placed.offset_mm:.3g} mm off centre"
    showing.out.print(
        f"{what} under {hand.body.hand.pins} pins. It is told only a payload of {settings.payload_kg * 1e3:g} g.",
        style="bold",
    )
    result = showing.run(hardware, job(settings), Referee(hardware, trial))
    return result | {"block": placed and placed.model_dump()} if showing.is_trial else result


def _changed(rig: "Description", pins: int | None, sensors: Mapping[str, object], folder: Path) -> "Description":
    """A copy of the rig file with another hand or more sensors, since the nodes read the rig from a file."""
    import yaml

    from gripstack.core.config.description import find_urdf
    from gripstack.core.files.yaml_file import read_yaml
    from gripstack.resources import CONFIG
    from gripstack.vacuum.anatomy import Anatomy

    keys, urdf, board = read_yaml(rig.path), find_urdf(rig.path, rig.file.urdf).resolve(), Anatomy(rig).board_name
    if pins:
        stages = {count: (CONFIG / f"../urdf/vacuum_{count}.urdf.xacro").resolve() for count in PIN_COUNTS}
        if urdf not in stages.values():
            raise InputError(f"--pins chooses a hand for the built-in stage: for this rig, set `pins` in {urdf}")
        urdf = stages[pins]
    keys["urdf"], keys["boards"][board] = str(urdf), {**sensors, **keys["boards"][board]}
    path = folder / rig.path.name
    path.write_text(yaml.safe_dump(keys, sort_keys=False))
    return options.open_rig(str(path))
