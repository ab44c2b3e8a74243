"""The guide for `gripstack calibrate RIG pins`."""

from gripstack.cli import bringup
from gripstack.cli.guide import Guide, Results
from gripstack.cli.let_go import confirm_let_go
from gripstack.errors import GripstackError


def pins(guide: Guide) -> Results:
    """Presses on a flat plate give each pin's R_min, R_max, bias and noise."""
    from gripstack.core.behaviour.catalog import node_settings
    from gripstack.terrain.board.plate import PRESSES, PlatePresses, fit_pin
    from gripstack.terrain.settings import TerrainSettings

    plate, settings = PlatePresses(guide.rig), node_settings(guide.rig, "terrain_gripper", TerrainSettings)
    guide.session.find(guide.session.roster(guide.rig))
    guide.out.print("Pins. Home the rig, and put a flat, level plate under all the pins. The bare table will do.")
    top = bringup.ask_number("The plate's top above the table in mm, or Enter to skip:", 0, 1000, optional=True)
    if top is None:
        return
    with guide.session.control(guide.rig) as control:
        loaded = plate.look(control)
    if loaded:
        confirm_let_go(loaded)
        with guide.session.control(guide.rig) as control:
            plate.let_go(control)
    bringup.go_ahead(f"The lock will open, and the gripper will press {PRESSES} times, straight down.", False)
    with guide.session.control(guide.rig) as control:
        heights, ohms = plate.run(control, top / 1e3, settings)
    array = plate.array
    fits = [fit_pin(heights, ohms[..., pin], former, array) for pin, former in enumerate(plate.board.sensors)]
    if sum(bool(fit.fault) for fit in fits) > array.size / 2:
        raise GripstackError("most pins did not feel the plate, so nothing is saved: check its height and the wiring")
    rows = [
        (name, "", "", "", "", f"left out: {fit.fault}")
        if fit.fault
        else (
            name,
            *(f"{value:.0f}" for value in (fit.sensor.r_min_ohm, fit.sensor.r_max_ohm)),
            *(f"{value:.2f}" for value in (fit.bias * 1e3, fit.sensor.noise_mm)),
            "",
        )
        for name, fit in zip(array.names, fits, strict=True)
    ]
    bringup.print_table(guide.out, ("pin", "R_min Ω", "R_max Ω", "bias mm", "noise mm", ""), rows)
    yield {"pins": {name: fit.sensor for name, fit in zip(array.names, fits, strict=True)}}
