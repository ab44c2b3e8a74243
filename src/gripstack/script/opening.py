"""The two ways to get a `Robot`. Each imports what it needs, so that neither needs the other's libraries."""

from contextlib import ExitStack
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING

from gripstack.core.behaviour.catalog import check_nodes
from gripstack.core.behaviour.planner import positive
from gripstack.core.config.description import Description, load_rig
from gripstack.core.config.notes import tell_notes
from gripstack.errors import GripstackError, InputError, require
from gripstack.script.robot import Robot
from gripstack.script.truth import Truth
from gripstack.signals import exit_in_order_on_termination

if TYPE_CHECKING:
    from gripstack.sim.world import World


def simulate(
    rig: str | Path,
    seed: int = 0,
    engine: str = "mujoco",
    world: "str | Path | World" = "real",
    scene: str | Path | None = None,
    **scene_options: str | Path,
) -> Robot:
    """A homed robot in a lock-step simulation, without ROS. `rig` is an installed rig's name, or a rig file.

    `world` is `"real"`, `"ideal"`, a world file's path or a `World`. `scene` is a scene file's path. Without one, it
    stands in the scene of `gripstack up --sim`, and takes that scene's options, such as `object="bucket"`. Time
    passes only within the robot's verbs, as fast as the computer allows. One seed gives one result.

    >>> with gripstack.simulate("jinzu", object="bucket") as robot:
    ...     _ = robot.move({"j7": 0.5}, seconds=1)
    ...     round(robot.state.positions["j7"], 1)
    0.5
    """
    from gripstack.sim.default_scene import default_hardware
    from gripstack.sim.script_link import LockstepLink

    if isinstance(seed, bool) or not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r}")
    options = {name: str(value) for name, value in scene_options.items()}
    hardware = default_hardware(_checked(rig), int(seed), engine, world, options, scene)
    with ExitStack() as on_failure:
        on_failure.callback(hardware.close)
        robot = Robot(LockstepLink(hardware), Truth(hardware))
        on_failure.pop_all()
    return robot


def connect(
    rig: str | Path, namespace: str = "", network: bool = False, timeout: float = 20.0, *, ready: bool = True
) -> Robot:
    """The robot that `gripstack up RIG` runs, real or simulated, over ROS. It waits `timeout` s for the rig.

    It has a ROS context and a thread of its own, and so works in a notebook and beside your own rclpy node. It is
    closed to other computers, unless `network` opens it. It homes nothing. With `ready=False` it waits only for the
    bridge, and so also gives a rig that lacks a board or is being homed.

    >>> with gripstack.connect("jinzu", timeout=120) as robot:
    ...     _ = robot.move({"j7": 0.5}, seconds=1)
    ...     round(robot.state.positions["j7"], 1)
    0.5
    """
    description, timeout = _checked(rig), positive("timeout", timeout)
    require("rclpy", "ros")
    from gripstack.ros.script_link import RosLink

    robot = Robot(RosLink(description, namespace, network, timeout, ready))
    exit_in_order_on_termination()  # or a terminal that closes would leave a called run going
    return robot


def running_rig(namespace: str = "", network: bool = False, timeout: float = 5.0) -> Path:
    """The rig file of the bridge that runs in a namespace. It raises GripstackError if none shows in `timeout` s.

    >>> gripstack.script.running_rig(timeout=120).name
    'jinzu.yaml'
    """
    timeout = positive("timeout", timeout)
    require("rclpy", "ros")
    from gripstack.ros.presence import ask_for_rig

    named = ask_for_rig(namespace, network, timeout)
    try:
        return load_rig(named).path
    except InputError as error:
        raise GripstackError(f"the running rig is {named}, which cannot be read here: {error}") from None


def _checked(rig: str | Path) -> Description:
    if not isinstance(rig, (str, Path)):
        raise InputError(f"a rig is given by its name or by its rig file's path, not as {rig!r}")
    description = load_rig(rig)
    check_nodes(description)
    tell_notes(description)
    return description
