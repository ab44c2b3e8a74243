"""`gripstack demo tidy`."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gripstack.cli import options
from gripstack.cli.showing import Showing
from gripstack.errors import InputError
from gripstack.hand.cli.demo_pick import Fault, say
from gripstack.hand.cli.options import hand_settings

if TYPE_CHECKING:
    from gripstack.hand.sim.tidy import Places


def tidy(
    showing: Showing,
    scene: options.SceneFlag = None,
    place: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=X,Y",
            help="Move this object to X and Y, in m in odom. It can be repeated. By default, each goes 0.2 m back.",
        ),
    ] = None,
    changes: options.SetFlag = None,
    fault: Annotated[Fault | None, typer.Option(help="Break something, to see the run fail safely.")] = None,
    rig: options.RigFlag = "jinzu",
) -> dict[str, Any]:
    """Move a can, a box and a cup, or a scene's objects, to given places."""
    from gripstack.hand.sim.pick import Trial, set_up
    from gripstack.hand.sim.tidy import HOUSEHOLD, TidyReferee, check_places, further_back, rearranged, tidy_job
    from gripstack.hand.strategy import Hand
    from gripstack.sim.flaws import Flaws
    from gripstack.sim.layout import Layout
    from gripstack.sim.scene_file import load_scene

    description = options.open_rig(rig)
    Hand(description)  # refuses a rig that has no such hand
    settings = hand_settings(description, changes=changes)
    household = rearranged(showing.seed) if showing.is_trial and not place else HOUSEHOLD
    file = load_scene(scene) if scene else household
    trial = Trial(None, settings, showing.seed, engine=showing.engine, world=showing.world, scene=file)
    whole = trial.lay_out(Layout(description), Flaws(showing.world, description, showing.seed).desk_error)
    places = _places(place) if place else further_back(whole)
    check_places(whole, places)
    job = tidy_job(settings, whole, places)

    hardware = set_up(description, replace(trial, fault=fault.value if fault else None))
    for name, (x, y) in places.items():
        given, thing = file.objects[name], whole.objects[name]
        way = f"from {thing.x:.3f}, {thing.y:.3f} to {x:.3f}, {y:.3f} m"
        showing.out.print(f"{name}: a {given.describe()}, {given.mass_g:g} g, {way}.", style="bold")
    showing.out.print("The robot is told only the bearing of each, and its place.", style="bold")
    return showing.run(hardware, job, TidyReferee(hardware, places), say)


def _places(texts: list[str]) -> "Places":
    from gripstack.hand.sim.tidy import Place

    places = {}
    for text in texts:
        name, _, numbers = (part.strip() for part in text.partition("="))
        try:
            x, y = map(float, numbers.split(","))
        except ValueError:
            x = y = math.nan
        if not (math.isfinite(x) and math.isfinite(y)):
            raise InputError(f"--place takes NAME=X,Y in m, such as cup=1.2,-0.3, not {text!r}")
        if name in places:
            raise InputError(f"--place names {name} twice")
        places[name] = Place(x, y)
    return places
