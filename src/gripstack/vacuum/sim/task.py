"""The vacuum hand over a block: its scene, its faults, and the job of carrying it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, cast

import numpy as np

from gripstack.core.config.description import Description
from gripstack.errors import InputError
from gripstack.sim.flaws import Flaws
from gripstack.sim.hardware import Hardware
from gripstack.sim.scene import Scene, View, home_positions
from gripstack.sim.tasks import Job
from gripstack.sim.world import REAL, World
from gripstack.vacuum.anatomy import TIPS, Anatomy
from gripstack.vacuum.board.devices import VacuumParts
from gripstack.vacuum.board.driver import FRAME
from gripstack.vacuum.board.pneumatics import TORN_L_MIN, Pneumatics
from gripstack.vacuum.cycle import VacuumHand
from gripstack.vacuum.mechanics import PinHand
from gripstack.vacuum.settings import VacuumSettings
from gripstack.vacuum.sim import pins as vacuum_pins
from gripstack.vacuum.sim.drawing import DrawnSkin
from gripstack.vacuum.sim.membrane import Membrane
from gripstack.vacuum.sim.pins import FACE, Block

if TYPE_CHECKING:
    from mujoco import MjSpec

    from gripstack.sim.mujoco.engine import MujocoEngine

SAGGING_MS = 200  # in which an arm settles into its backlash
FEELER_SHORT = 0.003  # m by which a switch's feeler, on the hand's axis, is shorter than the pins
MISSED_BY_MM = 4.0
BIG_LEAK_L_MIN = 3.0
BLOCKS = {  # the least and the most, in trials
    "width_mm": (5, 50),
    "length_mm": (5, 50),
    "mass_g": (1, 110),
    "offset_mm": (0, 5),
    "bearing_deg": (0, 360),
    "yaw_deg": (0, 90),
}

Change = Callable[[VacuumParts], None]
FAULTS: dict[str, Change] = {
    "no-supply": lambda parts: setattr(parts.air, "supply", 0.0),
    "leak": lambda parts: setattr(parts.air, "leak_l_min", BIG_LEAK_L_MIN),
    "torn-membrane": lambda parts: setattr(parts.air, "leak_l_min", TORN_L_MIN),
    "valve-stuck-shut": lambda parts: setattr(parts.air.vacuum_valve, "stuck", False),
    "valve-stuck-open": lambda parts: setattr(parts.air.vacuum_valve, "stuck", True),
    "vent-stuck-shut": lambda parts: setattr(parts.air.vent_valve, "stuck", False),
    "vent-stuck-open": lambda parts: setattr(parts.air.vent_valve, "stuck", True),
    "broken-wire": lambda parts: parts.cut.add("inside"),
}


def _cell_fault(how: str) -> Change:
    return lambda parts: setattr(parts.load.cell, "fault", how)


def _switch_fault(how: str) -> Change:
    return lambda parts: setattr(parts.load, "switch_fault", how)


SENSOR_FAULTS: dict[str, Change] = {
    **{f"cell-{how}": _cell_fault(how) for how in ("unplugged", "shorted", "floating")},
    **{f"switch-{how}": _switch_fault(how) for how in ("unplugged", "shorted", "stuck")},
}
PULLED_OUT = "pulled-out"  # the fault in which someone pulls the block out of the hand


@dataclass(frozen=True)
class Trial:
    """One carry, with a block or without. A `fault` strikes as the cycle enters the stage `fault_at`.

    `supply` is in Pa above the atmosphere. Without `leak_l_min`, the world draws the hand's leak. The block's offset is
    from where the hand truly hangs, unless it is placed `by_model`, where the URDF has the hand.
    """

    block: Block | None = field(default_factory=Block)
    settings: VacuumSettings = field(default_factory=VacuumSettings)
    seed: int = 0
    fault: str | None = None
    fault_at: str = "idle"
    supply: float = Pneumatics.supply
    leak_l_min: float | None = None
    by_model: bool = False


@dataclass(frozen=True)
class _PinsAndBlock:
    """Puts pins that move in place of the URDF's fixed ones. `place` is on the table, under the hand."""

    body: Anatomy
    block: Block | None
    place: tuple[float, float, float]

    def add_to(self, spec: "MjSpec") -> None:
        spec.option.noslip_iterations = 0  # it doubles the cost, and the block creeps too little to matter
        spec.geom("floor").pos[2] = min(self.place[2], 0.0) - 0.02
        for name in (*self.body.pins, TIPS):
            spec.delete(spec.body(name))
        vacuum_pins.add_pins(spec.body(FRAME), self.body.hand)
        vacuum_pins.add_table(spec, *self.place)
        if self.block:
            vacuum_pins.add_block(spec, self.block, *self.place)


def set_up(rig: Description, trial: Trial, engine: str = "mujoco", world: World = REAL) -> Hardware:
    """Build the simulated hardware in its home pose, over the trial's block. The world moves the table up or down."""
    body, settings, block = Anatomy(rig), trial.settings, trial.block
    x, y, z = rig.model.chain(TIPS).pose(home_positions(rig))[:3, 3].tolist()
    table = settings.table_height_m + Flaws(world, rig, trial.seed).desk_error
    if (block.height_mm / 1e3 if block else 0.0) >= z - table:
        raise InputError(
            f"the block must be lower than the pins, which start {(z - table) * 1e3:.0f} mm above the table"
        )
    carry = math.hypot(settings.carry_x_m, settings.carry_y_m)
    view = View((x + settings.carry_x_m / 2, y + settings.carry_y_m / 2, table + 0.035), 0.13 + carry, 100, -12)
    scene = Scene(props=(_PinsAndBlock(body, block, (x, y, table)),), view=view, figures=(DrawnSkin(body.hand),))
    hardware = Hardware(rig, scene, trial.seed, engine, world)
    parts, physics = parts_of(hardware), physics_of(hardware)
    membrane = Membrane(physics.model, physics.data, body.hand, block, world.pins, hardware.flaws.random("pins"))
    parts.press = lambda suction: parts.air.squeeze(membrane.press(suction))
    parts.load.pull = lambda: -membrane.axial_force()
    parts.load.touched = lambda: membrane.clearance() < body.hand.length - FEELER_SHORT
    parts.air.supply = trial.supply
    if trial.leak_l_min is not None:
        parts.air.leak_l_min = trial.leak_l_min
    if block and not (body.mount.is_stage or trial.by_model):
        hardware.step(SAGGING_MS)
        face = physics.data.site(FACE)
        tips = face.xpos - body.hand.length * face.xmat[2::3]
        physics.data.joint("block").qpos[:2] += tips[:2] - (x, y)
    if trial.fault and trial.fault_at == "idle":
        (FAULTS | SENSOR_FAULTS)[trial.fault](parts)
    return hardware


def random_block(seed: int) -> Block:
    """Each property is uniform in its range, and unrelated to the flaws that the same seed draws."""
    random = np.random.default_rng([seed, *b"block"])
    return Block(**{key: round(random.uniform(*span), 1) for key, span in BLOCKS.items()})


def beside(block: Block, hand: PinHand) -> Block:
    """The block, so far along y from the hand's axis that the pins come down next to it."""
    half_diagonal = math.hypot(block.width_mm, block.length_mm or block.width_mm) / 2
    return block.model_copy(update={"offset_mm": hand.radius * 1e3 + half_diagonal + MISSED_BY_MM, "bearing_deg": 90})


def default_hardware(rig: Description, seed: int, engine: str, world: World = REAL) -> Hardware:
    """The rig over the paper's cube of 50 g, for `gripstack sim`."""
    return set_up(rig, Trial(seed=seed), engine, world)


def parts_of(hardware: Hardware) -> VacuumParts:
    """The vacuum board's devices."""
    return next(devices for devices in hardware.devices.values() if isinstance(devices, VacuumParts))


def physics_of(hardware: Hardware) -> "MujocoEngine":
    """The engine, which is always MuJoCo."""
    return cast("MujocoEngine", hardware.engine)


def job(settings: VacuumSettings) -> Job:
    """The job that picks the block up, and then releases it."""
    return Job.of(VacuumHand, "vacuum_cycle", ["pick", "release"], settings, make=VacuumHand)
