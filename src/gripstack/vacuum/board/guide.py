"""The guides of `gripstack calibrate` for a vacuum board."""

from gripstack.cli import bringup
from gripstack.cli.guide import Guide, Results
from gripstack.cli.let_go import confirm_let_go

SETTLE_TIME, READ_TIME = 1.0, 1.0  # s; an HX711 takes 0.4 s to settle


def vacuum(guide: Guide) -> Results:
    """Both zeros first. Then the generator, and the slopes if there are reference gauges."""
    from gripstack.core.config.calibration import calibrated
    from gripstack.core.config.calibration_files import load_calibration
    from gripstack.vacuum.board.driver import vacuum_boards
    from gripstack.vacuum.board.pressures import fit_pressures, possible_load, read_pressures

    session, rig, out = guide.session, calibrated(guide.rig, load_calibration(guide.rig)), guide.out
    ((name, board),) = vacuum_boards(rig).items()
    session.find(roster := session.roster(rig.only([name])))
    if loaded := possible_load(roster.boards[name].readings()):
        confirm_let_go(loaded)
    bringup.go_ahead("Vacuum. Shut the supply and let its air out. The vent will open.", False)
    zero = read_pressures(session, rig, pump=False)
    fit = fit_pressures(board, zero)
    out.print(f"offsets: inside {fit.inside_offset_kpa:.2f} kPa, supply {fit.supply_offset_kpa:.1f} kPa")
    yield {"vacuum": fit}

    supply = round(-0.6 * board.max_vacuum_kpa / board.generator_ratio, -1)
    question = f"Open the supply to about {supply:g} kPa. The hand will close. Go on?"
    while bringup.choose(question, ("yes", "skip")) == "yes":
        try:
            pumped = read_pressures(session, rig, pump=True)
            if not pumped.pumping:
                question = "The hand reached its deepest vacuum, so the pump stopped. Turn the supply down. Go on?"
                continue
            true_inside = bringup.ask_number(
                "A reference gauge on the hand, in kPa, or Enter:", -100, -5, optional=True
            )
            true_supply = bringup.ask_number("One on the supply, in kPa, or Enter:", 10, 2500, optional=True)
        finally:
            read_pressures(session, rig, pump=False)
        fit = fit_pressures(board, zero, pumped, true_inside, true_supply)
        out.print(
            f"scales: inside {fit.inside_scale:.3f}, supply {fit.supply_scale:.3f}; generator {fit.generator_ratio:.3f}"
        )
        yield {"vacuum": fit}
        return


def load_cell(guide: Guide) -> Results:
    """The load cell's output and sign, from a known weight. No valve is driven."""
    from gripstack.vacuum.board.driver import vacuum_boards
    from gripstack.vacuum.board.load_checks import fit_load_cell

    ((name, board),) = vacuum_boards(guide.rig).items()
    assert board.load_cell

    def settled_pulls() -> list[float]:
        return guide.listen(name, SETTLE_TIME + READ_TIME)["pull_n"][-round(READ_TIME / guide.rig.period) :]

    guide.go_ahead("Load cell. Let the hand hang free, with nothing in it.")
    empty = settled_pulls()
    most = min(board.load_cell.capacity_kg * 1e3 / 2, 2000)
    grams = guide.ask_number("Hang a known weight from the hand's base. Its mass, in g:", 20, most)
    fit = fit_load_cell(board.load_cell, empty, settled_pulls(), grams)
    guide.out.print(f"{fit.mv_per_v:.3f} mV/V{', reversed' if fit.reverse else ''}. Take the weight off.")
    yield {"vacuum_load_cell": fit}
