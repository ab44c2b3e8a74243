"""`gripstack demo palm|rake|scoop|page`: JINZU's tasks other than the pick."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

from gripstack.cli import options
from gripstack.cli.showing import Showing
from gripstack.hand.cli.demo_pick import Fault
from gripstack.hand.cli.options import hand_settings


def _number(about: str, hidden: bool = False) -> Any:
    return typer.Option(help=about, show_default=False, hidden=hidden, rich_help_panel="The object")


def _demo(task: str, thing: str, about: str) -> Callable[..., dict[str, Any]]:
    origin = "the fingers' roots" if task == "palm" else "the straight fingers' tips"

    def command(
        showing: Showing,
        length_mm: Annotated[float | None, _number("Its size from front to back.")] = None,
        width_mm: Annotated[float | None, _number("Its size from side to side.")] = None,
        height_mm: Annotated[float | None, _number("Its height.")] = None,
        mass_g: Annotated[float | None, _number("Its mass.")] = None,
        distance_mm: Annotated[float | None, _number(f"The gap from {origin} to it.")] = None,
        offset_mm: Annotated[float | None, _number("How far to the left it is.")] = None,
        rim_mm: Annotated[float | None, _number("How far its rim overhangs; 0 for a slab.", task != "scoop")] = None,
        changes: options.SetFlag = None,
        fault: Annotated[Fault | None, typer.Option(help="Break something, to see the run fail safely.")] = None,
        rig: options.RigFlag = "jinzu",
    ) -> dict[str, Any]:
        from gripstack.core.validation import validated
        from gripstack.hand.anatomy import Anatomy
        from gripstack.hand.sim.chores.scenes import CHORES, Item
        from gripstack.hand.sim.chores.trial import Trial

        flags = (length_mm, width_mm, height_mm, mass_g, distance_mm, offset_mm, rim_mm)
        given = {key: value for key, value in zip(Item.model_fields, flags, strict=True) if value is not None}
        start = CHORES[task].draw(showing.seed).fitted_to(given) if showing.is_trial else CHORES[task].usual
        item = validated(Item, start.model_dump() | given)
        description = options.open_rig(rig)
        Anatomy(description)  # refuses a rig that has no such hand
        settings = hand_settings(description, changes=changes)
        trial = Trial(
            task, item, settings, showing.seed, fault.value if fault else None, showing.engine, world=showing.world
        )
        staged = trial.set_up(description)
        showing.out.print(
            f"{thing}: {item.length_mm:g} × {item.width_mm:g} × {item.height_mm:g} mm, {item.mass_g:g} g, "
            f"{item.distance_mm:g} mm from {origin}. The robot is told none of this.",
            style="bold",
        )
        result = showing.run(*staged)
        return result | {"item": item.model_dump()} if showing.is_trial else result

    command.__name__, command.__doc__ = task, about
    return command


palm = _demo("palm", "A box", "Carry a box that is placed on the flat palm.")
rake = _demo("rake", "A book", "Draw a book out of a shelf with one fingertip.")
scoop = _demo("scoop", "A flat object", "Scoop a tray or a slab off the desk.")
page = _demo("page", "An open book", "Turn a page of an open book.")
