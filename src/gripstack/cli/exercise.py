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
from gripstack.errors import GripstackError, InputError

if TYPE_CHECKING:
    from gripstack.core.behaviour.base import Steps
    from gripstack.core.behaviour.exchange import Status
    from gripstack.core.behaviour.verbs import Behaviour
    from gripstack.core.config.description import Description
    from gripstack.fit.exercise import Plan
    from gripstack.script import Robot

RECORDER_PATIENCE = 20.0  # s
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
    listen_s: Annotated[float, typer.Option(help="How long it stands still at first, for the ranger.")] = 180,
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
    from gripstack.core.behaviour.runs import RunFailed
    from gripstack.fit.exercise import make_plan
    from gripstack.script import connect

    options.within("--travel-deg", travel_deg, 2, 180)
    options.within("--travel-mm", travel_mm, 2, 500)
    options.within("--back-mm", back_mm, 20, 2000)
    options.within("--listen-s", listen_s, 0, 3600)
    if not sim and (engine, seed, world) != (None, None, None):
        raise InputError("--engine, --seed and --world are for a simulated robot: add --sim, or leave them out")
    if sim and (namespace or network):
        raise InputError("--sim runs in lock-step, without ROS: leave --namespace and --network out")
    description = options.open_rig(rig)
    check_new(bag)
    turn, slide, back = math.radians(travel_deg), travel_mm / 1e3, back_mm / 1e3
    planning = partial(make_plan, description, joints=joints or (), turn=turn, slide=slide, back=back, listen=listen_s)

    def tell(status: "Status") -> None:
        if status.stage in ("joint", "drive", "turn", "listen"):
            say(f"  {status.reason}", as_json)

    try:
        if sim:
            say(_announcement(description, plan := planning(description.home_pose())), as_json)
            _rehearse(description, bag, plan, tell, seed or 0, engine.value if engine else "mujoco", world or "real")
        else:
            with connect(description.path, namespace, network) as robot:
                _require_free(robot)
                say(_announcement(description, plan := planning(robot.state.positions)), as_json)
                bringup.go_ahead(_advice(description, plan), yes)
                _perform(robot, bag, plan, tell, network)
    except RunFailed as error:
        raise GripstackError(f"{error.status.reason}. {bag} has all that came before") from None
    except KeyboardInterrupt:
        if bag.is_dir() and any(bag.iterdir()):
            say(f"{bag} has all that came before.", as_json=True)  # on standard error
        raise
    say(f"Recorded {bag}. Next: gripstack fit {shlex.quote(rig)} {shlex.quote(str(bag))} -o world.yaml", as_json)
    if as_json:
        print_json({"path": str(bag)})


def _rehearse(rig: "Description", bag: Path, plan: "Plan", tell: Telling, seed: int, engine: str, world: str) -> None:
    from gripstack.cli.live import lockstep_tap
    from gripstack.core.behaviour.runs import RunFailed
    from gripstack.fit.rehearsal import Ending, exercise_job, hardware_for
    from gripstack.sim.tasks import run_job
    from gripstack.sim.world_file import load_world

    job = exercise_job(plan)
    with closing(hardware_for(rig, seed, engine, load_world(world))) as hardware, lockstep_tap(rig, job, bag) as tap:
        status = run_job(hardware, job, Ending(), lambda _, status: tell(status), tap=tap)
    if status.stage != "done":
        raise RunFailed(job.group, status)


def _perform(robot: "Robot", bag: Path, plan: "Plan", tell: Telling, network: bool) -> None:
    from gripstack.core.behaviour.catalog import rig_observer
    from gripstack.fit.exercise import check_unmoved
    from gripstack.fit.exercise import exercise as procedure
    from gripstack.ros.bag.recorder import Recorder

    def check() -> None:
        _require_free(robot)
        check_unmoved(robot.rig, plan, robot.state.positions)

    check()  # before there is a bag
    with Recorder(bag, robot.namespace, robot.simulated, network=network) as recorder:

        def heard(_: object) -> bool:
            recorder.poll()
            return recorder.hears(*rig_observer(robot.rig).needs)

        def recorded(run: "Behaviour") -> "Steps[None]":
            told = run.status
            with closing(procedure(run, plan)) as steps:
                for _ in steps:
                    recorder.poll()
                    if run.status != told:
                        tell(told := run.status)
                    yield

        if not robot.wait(RECORDER_PATIENCE, until=heard):
            raise GripstackError("the recorder does not hear the robot, so nothing was moved")
        check()
        robot.run(recorded)


def _require_free(robot: "Robot") -> None:
    if (status := robot.state.rig).state != "ready":
        raise GripstackError(f"the rig is {status.state}: {status.reason}")
    if robot.load:
        raise GripstackError(robot.load)


def _announcement(rig: "Description", plan: "Plan") -> str:
    """What will move."""
    from gripstack.fit.exercise import BASE_TURN

    lines = ["One after the other, and each back to about where it is now:"]
    if plan.listen:
        lines.append(f"  all stands still for {plan.listen:g} s")
    for name, travel in plan.travels.items():
        joint, start = rig.model.joints[name], plan.starts[name]
        lines.append(f"  {name} goes from {joint.show(start)} to {joint.show(start + travel)}")
    if plan.back:
        lines.append(f"  the base backs away by {plan.back:g} m, and turns {math.degrees(BASE_TURN):.0f}° to its left")
    return "\n".join([*lines, *(f"Left out: {why}." for why in plan.left_out.values())])


def _advice(rig: "Description", plan: "Plan") -> str:
    """What the user must see to first."""
    target = "Stand a wall or a large box squarely before the ranger, 0.4 to 1 m from the robot's front.\n"
    load = "Take any load off it. " if plan.travels else ""
    return f"{target if rig.rangers() else ''}{load}Give the robot its room: it does not look where it goes."
