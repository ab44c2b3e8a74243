"""`gripstack demo terrain`: scan a terrain, draw its map, and grip the best place."""

import math
import tempfile
from enum import Enum
from pathlib import Path
from typing import Annotated, Any

import typer

from gripstack.cli import options
from gripstack.cli.showing import DEMO_ONLY, Showing
from gripstack.terrain.cli.commands import MapsFlag, PlotFlag, check_outputs

FAULTY_PIN = 9  # c3r2 of the paper's array
EDGE = 0.0026  # m that the scan keeps from a terrain's edges


class Fault(str, Enum):
    """What can be broken on purpose."""

    dead_pin = "dead-pin"
    stuck_pin = "stuck-pin"


class Pattern(str, Enum):
    """Where the scan presses."""

    adaptive = "adaptive"
    grid = "grid"


def terrain(
    showing: Showing,
    name: Annotated[
        str, typer.Option("--terrain", metavar="NAME|FILE", help="paper, random, steps, or a CSV of x_mm, y_mm, z_mm.")
    ] = "paper",
    relief_mm: Annotated[
        float | None, typer.Option(help="From a built-in terrain's lowest point to its highest. By default 40.")
    ] = None,
    scan: Annotated[
        Pattern | None, typer.Option(help="Press where that teaches most, or make the paper's 12 presses.")
    ] = None,
    presses: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the presses in this new CSV file."), DEMO_ONLY
    ] = None,
    outputs: Annotated[MapsFlag, DEMO_ONLY] = None,
    plot: Annotated[PlotFlag, DEMO_ONLY] = None,
    changes: options.SetFlag = None,
    fault: Annotated[Fault | None, typer.Option(help="Break a pin, to see it found and left out.")] = None,
    rig: options.RigFlag = "terrain",
) -> dict[str, Any]:
    """Scan an unknown terrain with the pin array, draw the map, grip the best place, and pull the grip off."""
    import numpy as np

    from gripstack.errors import InputError
    from gripstack.sim.tasks import Job
    from gripstack.terrain.cli.commands import save_map
    from gripstack.terrain.gripper import Gripper
    from gripstack.terrain.plot import sketch
    from gripstack.terrain.settings import TerrainSettings
    from gripstack.terrain.sim.task import DEMO_RELIEF, TerrainReferee, clearance, demo_settings, middle_of_area, set_up
    from gripstack.terrain.sim.terrains import KINDS, make_terrain

    relief = DEMO_RELIEF if relief_mm is None else relief_mm / 1e3
    description = options.open_rig(rig)
    travel_z = options.settings_of(description, "terrain_gripper", TerrainSettings, changes).travel_z_m
    ground = make_terrain(name, showing.seed, relief, travel_z - clearance(description))
    given = [f"overhang_m={demo_settings(description).overhang_m}", *([f"pattern={scan.value}"] if scan else [])]
    if name not in KINDS:  # the scan is told the terrain's outline and top, and nothing of its shape
        if relief_mm is not None:
            raise InputError(f"--relief-mm is for the built-in terrains: {name} has its own heights")
        for axis, middle, half in zip("xy", middle_of_area(description), ground.size / 2, strict=True):
            reach = max(half - EDGE, 0)
            given += [f"{axis}_min_m={middle - reach}", f"{axis}_max_m={middle + reach}"]
        given.append(f"travel_z_m={ground.z.max() + clearance(description)}")
    settings = options.settings_of(description, "terrain_gripper", TerrainSettings, [*given, *(changes or ())])
    Gripper(description).plan(settings)  # refuses a scan that is out of reach
    if settings.presses_file and not presses and not showing.is_trial:
        presses = Path(settings.presses_file).expanduser()
    if presses and presses.exists():
        raise InputError(f"{presses} exists, and presses are never overwritten: name another file")
    check_outputs([*(outputs or ()), *([presses] if presses else ())], plot, [Path(name)])

    presses = presses or Path(showing.enter_context(tempfile.TemporaryDirectory()), "presses.csv")
    settings = settings.model_copy(update={"presses_file": str(presses.resolve())})
    job = Job.of(Gripper, "terrain_gripper", ["scan", "grip"], settings)
    length, depth = ground.size * 1e3
    showing.out.print(
        f"{name}: {length:.0f} × {depth:.0f} mm, with {np.ptp(ground.z) * 1e3:.0f} mm of relief. "
        "The robot is not told its shape.",
        style="bold",
    )
    referee = TerrainReferee(set_up(description, ground, showing.seed, showing.engine, showing.world), settings)
    if fault:
        pins = referee.pins
        pin = FAULTY_PIN % len(pins.r_min)
        pins.broken[pin] = math.inf if fault == Fault.dead_pin else (pins.r_min[pin] + pins.r_max[pin]) / 2
    result = showing.run(referee.hardware, job, referee)
    if chart := referee.chart:
        showing.out.print(sketch(chart, referee.terrain.heights))
        showing.out.print(
            f"Mean error: {result['map_error_mm']:.2f} mm by {chart.method}, "
            f"and {result['cell_mean_error_mm']:.2f} mm by the paper's cell means. No pin was calibrated."
        )
        save_map(chart, outputs or [], plot, showing.out, referee.terrain.heights)
    return result
