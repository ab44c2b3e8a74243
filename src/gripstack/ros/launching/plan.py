"""The processes that run a rig or replay a bag. `gripstack up` and the launch files both start exactly these.

Making a plan checks all that can be checked, and starts nothing. It imports neither rclpy nor launch.
"""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from glob import escape
from pathlib import Path

from gripstack.bags.commands import live_name
from gripstack.bags.own_rig import RecordedRobot, recorded_robot, same_robot
from gripstack.bags.reader import Bag
from gripstack.bags.writer import check_new
from gripstack.core.behaviour.base import Host
from gripstack.core.behaviour.catalog import behaviour_entry, node_name, node_settings
from gripstack.core.behaviour.options import checked_scene_options, flag_of, node_parameters
from gripstack.core.config.description import Description
from gripstack.core.model.robot_model import RobotModel
from gripstack.core.validation import validated
from gripstack.errors import GripstackError, InputError, hint, require
from gripstack.ros.bag import recorder_wait
from gripstack.ros.isolation import clock_topic
from gripstack.ros.launching.console import console_process
from gripstack.ros.launching.processes import Process, node_command, ros_arguments
from gripstack.ros.launching.rviz import any_robot_config, rviz_config
from gripstack.ros.network import Reach, choose
from gripstack.ros.tenancy import Role, Tenancy, roles_of

GRIPSTACK = (sys.executable, "-m", "gripstack")


@dataclass(frozen=True)
class Simulation:
    """Simulated hardware in place of the boards."""

    engine: str
    options: Mapping[str, str] = field(default_factory=dict)  # of the rig's scene
    seed: int = 0
    view: bool = False
    world: str = "real"  # or `ideal`, or a file's path
    scene: Path | None = None  # a file, in place of the rig's scene


@dataclass(frozen=True)
class Tools:
    """What runs beside the rig."""

    state_publisher: bool = False
    rviz: bool = False
    console: bool = False


def rig_plan(
    rig: Description,
    folder: Path,
    tools: Tools,
    *,
    sim: Simulation | None = None,
    ports: str | None = None,
    only: Sequence[str] = (),
    namespace: str = "",
    record: Path | None = None,
    options: Mapping[str, str] | None = None,
    network: bool = False,
) -> list[Process]:
    """A rig's nodes, or `only` some. `folder` takes the files that they need, and must last as long as they do.

    `options` are those that plug-ins declare for their nodes. `network` opens the rig to other computers.
    """
    keys = {name: key for key in rig.file.nodes for name in (key, node_name(key))}
    for node in only:
        if node not in keys:
            raise InputError(f"{rig.name} has no node {node!r}; {hint(node, list(rig.file.nodes))}")
    if sim and ports:
        raise InputError("a simulation makes its own ports: give sim or ports, not both")
    nodes = list(dict.fromkeys(keys[node] for node in only or rig.file.nodes))
    own_parameters = node_parameters(rig, nodes, options or {})
    for key, changes in own_parameters.items():
        _try_out(rig, key, changes)
    scene = checked_scene_options(rig, sim.options) if sim else {}
    if record:
        check_new(record)
    console = [console_process([str(rig.path)], namespace, network)] if tools.console else []
    require("rclpy", "ros")
    reach = choose(network)
    roles = [role for node in nodes for role in roles_of(node, bool(sim), reach.closed)]
    Tenancy(namespace).check_free(list(dict.fromkeys(roles)))

    opening = ["--network"] if network else []
    within = [f"--namespace={namespace}"] if namespace else []
    common: dict[str, object] = {"use_sim_time": True} if sim else {}
    bridge: dict[str, object] = {"ports": ports} if ports else {}
    clock = clock_topic(namespace) if sim else "/clock"
    plan = []
    waiting: dict[str, str] = {}
    if sim:
        bridge = {"ports": f"{escape(str(folder))}/ports/*", "home_on_start": True}
        flags = [f"--ports={folder}/ports", "--clock", f"--engine={sim.engine}", f"--seed={sim.seed}", *within]
        flags += [f"{flag_of(name)}={value}" for name, value in scene.items()] + (["--view"] if sim.view else [])
        flags += [f"--world={sim.world}"] + ([f"--scene={sim.scene}"] if sim.scene else [])
        plan.append(Process("simulator", [*GRIPSTACK, "sim", str(rig.path), *flags, *opening], last=True))
    if record:
        flags = [*(["--use-sim-time"] if sim else []), *within, *opening]
        sign = folder / recorder_wait.token(record)
        sign.touch()
        waiting = {recorder_wait.VARIABLE: str(sign)}
        command = [*GRIPSTACK, "bag", "record", str(record.absolute()), *flags]
        plan.append(Process("recorder", command, required=False, last=True, sign=sign))
    for node in nodes:
        parameters = {"rig": str(rig.path), **common, **(bridge if node == "bridge" else {})}
        parameters.update(own_parameters.get(node, {}))
        flags = opening if node == nodes[0] else [*opening, "--quiet"]
        command = node_command(node, [*flags, *ros_arguments(parameters, namespace, clock)])
        plan.append(Process(node_name(node), command, waiting))
    arguments = ros_arguments(common, namespace, clock)
    shown = _state_publishers(rig.model, rig, folder, namespace, arguments) if tools.state_publisher else []
    if tools.rviz:
        shown.append(_rviz(rviz_config(rig, namespace, folder), arguments))
    return plan + _confined(shown, reach) + console


def _try_out(rig: Description, key: str, changes: Mapping[str, str]) -> None:
    """Make a behaviour once, so that what it would refuse is refused before any process starts."""
    behaviour = behaviour_entry(rig, key).behaviour
    settings = validated(
        behaviour.parameters, {**node_settings(rig, key, behaviour.parameters).model_dump(), **changes}
    )
    behaviour.create(rig, Host(lambda: settings, replay=True))


def replay_plan(
    bag: Path,
    folder: Path,
    tools: Tools,
    *,
    rig: Description | None = None,
    rate: float = 1.0,
    loop: bool = False,
    namespace: str = "",
    network: bool = False,
) -> list[Process]:
    """The player for a bag, and whatever publishes the frames that the bag lacks.

    Without a `rig` or a `namespace`, those are the bag's own. The robot is drawn from the bag's URDF, if it has one.
    """
    with Bag(bag) as opened:
        topics = {live_name(opened.topics[topic]) for topic, count in opened.counts.items() if count}
        robot = recorded_robot(opened, namespace)
    named, namespace = [str(rig.path)] if rig else [], robot.namespace
    rig, model = _replayed(bag, robot, rig)
    console = [console_process([*named, f"--bag={bag.absolute()}"], namespace, network)] if tools.console else []
    require("rclpy", "ros")
    reach = choose(network)
    Tenancy(namespace).check_free([Role.SIMULATED])

    opening = ["--network"] if network else []
    flags = ["--clock", f"--rate={rate}", *opening] + (["--loop"] if loop else [])
    watched = tools.rviz or tools.console
    plan = [Process("player", [*GRIPSTACK, "bag", "play", str(bag.absolute()), *flags], required=not watched)]
    drives, arguments = "odom" in robot.topics, ros_arguments({"use_sim_time": True}, namespace)
    if drives and "/tf" not in topics and (tools.rviz or tools.state_publisher):
        parameters = {**({"rig": str(rig.path)} if rig else {}), "use_sim_time": True}
        own = [*opening, "--quiet", *ros_arguments(parameters, namespace)]
        plan.append(Process("odom_tf", node_command("odom_tf", own)))
    shown = []
    if tools.state_publisher and "/tf_static" not in topics:
        shown += _state_publishers(model, rig, folder, namespace, arguments)
    if tools.rviz:
        config = rviz_config(rig, namespace, folder) if rig else any_robot_config(model, drives, namespace, folder)
        shown.append(replace(_rviz(config, arguments), required=True))
    return plan + _confined(shown, reach) + console


def _replayed(bag: Path, robot: RecordedRobot, named: Description | None) -> tuple[Description | None, RobotModel]:
    """The rig whose view shows a recorded robot, if there is one, and the model to draw."""
    rig = named or robot.rig()
    if robot.model is None:
        if rig is None:
            raise InputError(f"{bag} has no robot_description that can be read: name its rig with rig:=")
        return rig, rig.model
    if rig and not same_robot(robot.model.urdf, rig.model.urdf):
        raise InputError(
            f"{bag} was not recorded on {rig.name}: its robot, {robot.model.name!r}, has another name or other joints. "
            "Leave out rig:=, and it is shown as it was recorded"
        )
    return (replace(rig, model=robot.model) if rig else None), robot.model


def _confined(tools: list[Process], reach: Reach) -> list[Process]:
    """Our own programs confine themselves. ROS's tools have to be given the variables."""
    return [replace(process, environment=reach.environment) for process in tools]


def _state_publishers(
    robot: RobotModel, rig: Description | None, folder: Path, namespace: str, arguments: list[str]
) -> list[Process]:
    """One for the robot, and one for each of its rig's boards that has a URDF of its own."""
    plan = []
    boards, own_models = (rig.file.boards, rig.models) if rig else ({}, {})
    rates = [board.tf_rate_hz for board in boards.values() if board.tf_rate_hz]
    pace = {"publish_frequency": max(rates)} if rates else {}
    for arm, model in [("robot", robot), *((boards[name].namespace, own) for name, own in own_models.items())]:
        program = _ros_program("robot_state_publisher")
        # Quoted, and in a file: a URDF is not YAML, and may be longer than one argument can be.
        parameters = {"robot_description": model.xml, "frame_prefix": f"{namespace}/".lstrip("/"), **pace}
        file = folder / f"{arm}_state_publisher.yaml"
        lines = [f"    {name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in parameters.items()]
        file.write_text("".join(["/**:\n  ros__parameters:\n", *lines]), encoding="utf-8")
        rules = [f"__node:={arm}_state_publisher", *(f"{t}:={arm}/{t}" for t in ("joint_states", "robot_description"))]
        remaps = [word for rule in rules if arm != "robot" for word in ("-r", rule)]
        plan.append(Process(f"{arm}_state_publisher", [program, *arguments, *remaps, "--params-file", str(file)]))
    return plan


def _rviz(config: Path, arguments: list[str]) -> Process:
    """It is not required: closing a window must not end a robot's work.

    It logs only warnings. As information, tf2 logs each message whose frame it cannot place, which is every ping and
    every cloud while a joint has no position. The bridge says once why that is.
    """
    command = [_ros_program("rviz2"), "-d", str(config), *arguments, "--log-level", "warn"]
    return Process("rviz2", command, required=False)


def _ros_program(package: str) -> str:
    """The executable that has its package's name."""
    from ament_index_python import get_package_prefix

    try:
        return str(Path(get_package_prefix(package), "lib", package, package))
    except (KeyError, OSError):  # no such package, or no ROS installation is sourced
        raise GripstackError(
            f"{package} is not installed: run `sudo apt install ros-jazzy-{package.replace('_', '-')}` "
            "and source ROS 2, or start without it"
        ) from None
