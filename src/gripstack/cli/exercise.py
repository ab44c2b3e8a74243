"""`gripstack exercise`: records the motion that `gripstack fit` learns the most from."""

import math
import shlex
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gripstack.cli import bringup, options
from gripstack.cli.output import JsonFlag, print_json, say
from gripstack.errors import GripstackError, InputError, require

if TYPE_CHECKING:
    from collections.abc import Mapping

    from gripstack.core.behaviour.base import Steps
    from gripstack.core.behaviour.exchange import Status
    from gripstack.core.behaviour.verbs import Behaviour
    from gripstack.core.config.description import Description
    from gripstack.fit.exercise import Plan

RECORDER_PATIENCE = 20.0  # s
Planning = Callable[["Mapping[str, float]"], "Plan"]  # takes the joints' positions
Telling = Callable[["Status"], None]


def exercise(
    rig: options.RigArgument,
    bag: Annotated[Path, typer.Argument(metavar="BAG", help="A new folder.", show_default=False)],
    joints: Annotated[
        list[str] | None, typer.Option("--joint", help="Only this joint; a wheel means the base. It can be repeated.")
    ] = None,
    travel_deg: Annotated[float, typer.Option(help="How far each joint may turn.")] = 20,
    travel_mm: Annotated[float, typer.Option(help="How far each slide may go.")] = 20,
    back_mm: Annotated[float, typer.Option(help="How far the base backs away.")] = 300,
    listen_s: Annotated[float, typer.Option(help="How long it stands still at the end, for the ranger.")] = 180,
    yes: bringup.YesFlag = False,
    namespace: options.NamespaceFlag = "",
    network: options.NetworkFlag = False,
    sim: Annotated[bool, typer.Option("--sim", help="Exercise a simulated robot, in lock-step.")] = False,
    engine: Annotated[options.EngineName | None, typer.Option(help="With --sim: the physics engine.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="With --sim: draws the robot's flaws.")] = None,
    world: Annotated[str | None, options.WORLD_OPTION] = None,
    as_json: JsonFlag = False,
) -> None:
    """Move each joint and the base of a running rig gently, and record that for `gripstack fit`."""
    from gripstack.bags.writer import check_new
    from gripstack.fit.exercise import make_plan

    options.within("--travel-deg", travel_deg, 2, 180)
    options.within("--travel-mm", travel_mm, 2, 500)
    options.within("--back-mm", back_mm, 20, 2000)
    options.within("--listen-s", listen_s, 0, 3600)
    if not sim and (engine, seed, world) != (None, None, None):
        raise InputError("--engine, --seed and --world are for a simulated robot: add --sim, or leave them out")
    description = options.open_rig(rig)
    check_new(bag)
    turn, slide, back = math.radians(travel_deg), travel_mm / 1e3, back_mm / 1e3
    planning = partial(make_plan, description, joints=joints or (), turn=turn, slide=slide, back=back, listen=listen_s)

    def tell(status: "Status") -> None:
        if status.stage in ("joint", "drive", "turn", "listen"):
            say(f"  {status.reason}", as_json)

    if sim:
        _rehearse(description, bag, planning, tell, seed or 0, engine.value if engine else "mujoco", world or "real")
    else:
        _perform(description, bag, planning, tell, namespace, network, yes)
    say(f"Recorded {bag}. Next: gripstack fit {shlex.quote(rig)} {shlex.quote(str(bag))} -o world.yaml", as_json)
    if as_json:
        print_json({"path": str(bag)})


def _rehearse(
    rig: "Description", bag: Path, planning: Planning, tell: Telling, seed: int, engine: str, world: str
) -> None:
    from gripstack.cli.live import lockstep_tap
    from gripstack.fit.rehearsal import Ending, exercise_job, hardware_for
    from gripstack.sim.tasks import run_job
    from gripstack.sim.world_file import load_world

    job = exercise_job(planning(rig.home_pose()))
    with closing(hardware_for(rig, seed, engine, load_world(world))) as hardware, lockstep_tap(rig, job, bag) as tap:
        status = run_job(hardware, job, Ending(), lambda _, status: tell(status), tap=tap)
    if status.stage != "done":
        raise GripstackError(f"{status.reason}. {bag} has all that came before")


def _perform(
    rig: "Description", bag: Path, planning: Planning, tell: Telling, namespace: str, network: bool, yes: bool
) -> None:
    require("rclpy", "ros")
    from gripstack.core.behaviour.catalog import rig_observer
    from gripstack.fit.exercise import exercise as procedure
    from gripstack.ros.bag.recorder import Recorder
    from gripstack.script import connect

    with connect(rig.path, namespace, network) as robot:
        _require_empty(robot.load)
        plan = planning(robot.state.positions)
        bringup.go_ahead(_warning(rig, plan), yes)
        _require_empty(robot.load)
        if planning(robot.state.positions).travels != plan.travels:
            raise GripstackError("the robot has moved since its room was worked out: run the command again")
        with Recorder(bag, namespace, robot.simulated, network=network) as recorder:

            def heard(_: object) -> bool:
                recorder.poll()
                return recorder.hears(*rig_observer(rig).needs)

            def recorded(run: "Behaviour") -> "Steps[None]":
                told = run.status
                with closing(procedure(run, planning(run.state.positions))) as steps:
                    for _ in steps:
                        recorder.poll()
                        if run.status != told:
                            tell(told := run.status)
                        yield

            if not robot.wait(RECORDER_PATIENCE, until=heard):
                raise GripstackError("the recorder does not hear the robot, so nothing was moved")
            robot.run(recorded)


def _require_empty(load: str) -> None:
    if load:
        raise GripstackError(load)


def _warning(rig: "Description", plan: "Plan") -> str:
    """What will move, and what the user must see to first."""
    from gripstack.fit.exercise import BASE_TURN

    lines = ["One at a time, and each back to where it is now:"] if plan.travels or plan.back else []
    for name, travel in plan.travels.items():
        joint, start = rig.model.joints[name], plan.starts[name]
        lines.append(f"  {name} goes from {joint.show(start)} to {joint.show(start + travel)}")
    if plan.back:
        lines.append(f"  the base backs away by {plan.back:g} m, and turns {math.degrees(BASE_TURN):.0f}° to its left")
    lines += [f"Left out: {why}." for why in plan.left_out.values()]
    if rig.rangers():
        lines.append("Stand a wall or a large box squarely before the ranger, 0.4 to 1 m from the robot's front.")
    return "\n".join([*lines, "Empty the gripper, and give the robot its room: it does not look where it goes."])
