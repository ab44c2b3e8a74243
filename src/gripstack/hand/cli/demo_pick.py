"""`gripstack demo pick`."""

from dataclasses import replace
from enum import Enum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gripstack.cli import options
from gripstack.cli.showing import Showing
from gripstack.errors import InputError
from gripstack.hand.cli.options import StrategyFlag, hand_settings
from gripstack.hand.plugin import OBJECTS

if TYPE_CHECKING:
    from gripstack.core.behaviour.exchange import Status
    from gripstack.hand.sim.pick import PickObject


class ObjectName(str, Enum):
    """The paper's objects."""

    bottle_a, bottle_b, bottle_c, plant_pot, trash_box, bucket = OBJECTS


class Fault(str, Enum):
    """What can be broken on purpose."""

    no_object = "no-object"
    silent_ranger = "silent-ranger"
    jammed_finger = "jammed-finger"


def _number(about: str) -> Any:
    return typer.Option(
        help=about, show_default=False, rich_help_panel="The object: changes to --object, or to bottle-a"
    )


def pick(
    showing: Showing,
    name: Annotated[ObjectName | None, typer.Option("--object", help="One of the paper's objects.")] = None,
    radius_mm: Annotated[float | None, _number("Its radius.")] = None,
    height_mm: Annotated[float | None, _number("Its height.")] = None,
    mass_g: Annotated[float | None, _number("Its mass.")] = None,
    friction: Annotated[float | None, _number("Its true friction against the pads.")] = None,
    distance_mm: Annotated[float | None, _number("The gap from the straight fingers' tips to it.")] = None,
    offset_mm: Annotated[float | None, _number("How far to the left it stands.")] = None,
    scene: options.SceneFlag = None,
    strategy: StrategyFlag = None,
    changes: options.SetFlag = None,
    fault: Annotated[Fault | None, typer.Option(help="Break something, to see the run fail safely.")] = None,
    rig: options.RigFlag = "jinzu",
) -> dict[str, Any]:
    """Pinch or grasp an object. With none given: a bottle, then (unless recording) the bucket."""
    from gripstack.hand.sim.pick import Referee, Trial, hand_job, set_up
    from gripstack.sim.scene_file import load_scene

    shape = {"radius_mm": radius_mm, "height_mm": height_mm, "mass_g": mass_g, "friction": friction}
    place = {"distance_mm": distance_mm, "offset_mm": offset_mm}
    custom = any(value is not None for value in shape.values())
    if scene and (name or custom or any(value is not None for value in place.values())):
        raise InputError("--scene gives the objects: leave out --object and the flags that change it")
    description = options.open_rig(rig)
    settings = hand_settings(description, strategy, changes)
    job = hand_job(settings)
    job.make(description)  # refuses a rig that has no such hand

    shared = Trial(None, settings, showing.seed, fault.value if fault else None, showing.engine, world=showing.world)
    trials = {}  # by what is said of each
    if scene:
        file = load_scene(scene)
        trials[f"{scene}: {', '.join(file.objects) or 'no object'}."] = replace(shared, scene=file)
    else:
        one = name or custom or fault or showing.record  # each pick has a clock of its own, and a bag has one
        for each in [name or ObjectName.bottle_a] if one else [ObjectName.bottle_a, ObjectName.bucket]:
            target = _pick_object(each, **shape, **place)
            about = (
                f"{'A cylinder' if custom else each.value}: radius {target.radius_mm:g} mm, {target.mass_g:g} g, "
                f"friction {target.friction:g}, {target.distance_mm:g} mm away."
            )
            trials[about] = replace(shared, target=target)

    results = []
    for about, trial in trials.items():
        hardware = set_up(description, trial)
        showing.out.print(f"{about} The robot is told none of this.", style="bold")
        results.append(showing.run(hardware, job, Referee(hardware), say))
    return results[0] if len(results) == 1 else _combined(results)


def _pick_object(name: ObjectName, **changes: float | None) -> "PickObject":
    """One of the paper's objects, with whatever the flags change."""
    from gripstack.core.validation import validated
    from gripstack.hand.sim import pick

    given = {key: value for key, value in changes.items() if value is not None}
    return validated(pick.PickObject, pick.OBJECTS[name.value].model_dump() | given)


def _combined(results: list[dict[str, Any]]) -> dict[str, Any]:
    """The first failure or else the last pick, with the times of all, and each under `picks`."""
    shown = next((result for result in results if not result["success"]), results[-1])
    times = {key: round(sum(result[key] for result in results), 3) for key in ("sim_time_s", "wall_time_s")}
    return {**shown, **times, "picks": results}


def say(status: "Status") -> str:
    """A stage's reason, after the numbers that the hand decided by."""
    if status.stage != "decide" or not {"mode", "range_mm", "angle_deg", "radius_mm", "contact_mm"} <= set(
        status.values
    ):
        return status.reason
    return (
        "{mode}: range {range_mm:.1f} mm and angle {angle_deg:.1f}° give a radius of {radius_mm:.1f} mm "
        "and a contact {contact_mm:.1f} mm along the finger;\n"
    ).format_map(status.values) + status.reason
