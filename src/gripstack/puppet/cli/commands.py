"""`gripstack puppet`: teach a motion with the puppet and repeat it, or record demonstrations."""

import shlex
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gripstack.cli import options
from gripstack.cli.output import JsonFlag, print_json, say
from gripstack.errors import GripstackError, InputError, require
from gripstack.signals import stop_signal

if TYPE_CHECKING:
    from gripstack.puppet.teaching import Arms

app = typer.Typer(help="Teach and repeat a motion, or record demonstrations. The rig must be up.", no_args_is_help=True)


class Arm(str, Enum):
    """The rig's two arms."""

    puppet = "puppet"
    follower = "follower"


_PANEL = "Another follower, for puppet_mirror"
FollowerUrdfFlag = Annotated[Path | None, typer.Option(metavar="FILE", help="Its URDF.", rich_help_panel=_PANEL)]
JointMapFlag = Annotated[Path | None, typer.Option(metavar="FILE", help="Its joint map.", rich_help_panel=_PANEL)]
TrajectoryTopicFlag = Annotated[
    str | None, typer.Option(metavar="TOPIC", help="Where its controller takes trajectories.", rich_help_panel=_PANEL)
]
WaitFlag = Annotated[float, typer.Option("--wait-s", help="How long to wait for the rig.")]


def follower_flags(urdf: Path | None, joint_map: Path | None, topic: str | None) -> dict[str, Any]:
    """The mirror's parameters that these flags set."""
    given = {"follower_urdf": urdf and urdf.absolute(), "joint_map": joint_map and joint_map.absolute()}
    return {name: str(value) for name, value in (given | {"trajectory_topic": topic}).items() if value is not None}


def _arms(rig: str, flags: dict[str, Any], changes: list[str] | None) -> "Arms":
    from gripstack.core.validation import validated
    from gripstack.puppet.settings import MirrorSettings
    from gripstack.puppet.teaching import Arms

    description = options.open_rig(rig)
    settings = options.settings_of(description, "puppet_mirror", MirrorSettings, changes)
    return Arms(description, validated(MirrorSettings, settings.model_dump() | flags))


@app.command()
def record(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new CSV file.", show_default=False)],
    arm: Annotated[Arm, typer.Option("--of", help="The follower's motion includes what the clutch did.")] = Arm.puppet,
    duration_s: Annotated[float | None, typer.Option(help="By default, until Ctrl-C.")] = None,
    rig: options.RigFlag = "puppet",
    follower_urdf: FollowerUrdfFlag = None,
    joint_map: JointMapFlag = None,
    namespace: options.NamespaceFlag = "",
    network: options.NetworkFlag = False,
    wait_s: WaitFlag = 10,
    as_json: JsonFlag = False,
) -> None:
    """Record the puppet's motion, or the follower's."""
    from gripstack.puppet.readings import Readings
    from gripstack.puppet.recording import MAX_DURATION, Recording, check_new

    options.within("--duration-s", duration_s, 0.1, MAX_DURATION)
    options.within("--wait-s", wait_s, 0, 3600)
    arms = _arms(rig, follower_flags(follower_urdf, joint_map, None), None)
    joints = arms.joints(arm.value)
    check_new(file)
    stop = stop_signal()
    require("rclpy", "ros")
    from gripstack.puppet.ros import teach as puppet_teach
    from gripstack.ros.plain import plain_node

    recording = Recording(file, arm.value, joints)

    def save(take: puppet_teach.Take) -> None:
        begun = recording.duration > 0
        recording.save(take.times, take.samples)
        if not begun:
            say(f"Recording the {arm.value}. Ctrl-C ends it.", as_json)

    with plain_node("puppet_record", namespace, network=network) as node:
        take = puppet_teach.record(
            node,
            arms.topics(arm.value)[0],
            Readings(arms.settings, [joint.name for joint in joints if joint.continuous], arm.value),
            [joint.name for joint in joints],
            duration_s or MAX_DURATION,
            wait_s,
            stop,
            save,
        )
        if take.times:
            save(take)
    if not take.times:
        raise GripstackError(f"nothing was recorded: {take.problem}")
    duration, ending = round(recording.duration, 3), f", and then {take.problem}" if take.problem else "."
    say(f"Recorded {duration:.1f} s into {file}{ending}", as_json)
    if as_json:
        print_json({"success": not take.problem, "reason": take.problem, "path": str(file), "duration_s": duration})
    if take.problem:
        raise typer.Exit(1)


@app.command()
def play(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A recorded motion.", show_default=False)],
    arm: Annotated[Arm, typer.Option("--on", help="The arm that moves.")] = Arm.follower,
    rate: options.RateFlag = 1.0,
    loop: Annotated[bool, typer.Option("--loop", help="Go slowly back and start again, until Ctrl-C.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Only check the file. It needs no rig and no ROS.")] = False,
    rig: options.RigFlag = "puppet",
    follower_urdf: FollowerUrdfFlag = None,
    joint_map: JointMapFlag = None,
    trajectory_topic: TrajectoryTopicFlag = None,
    changes: options.SetFlag = None,
    namespace: options.NamespaceFlag = "",
    network: options.NetworkFlag = False,
    wait_s: WaitFlag = 10,
    as_json: JsonFlag = False,
) -> None:
    """Move slowly to a motion's first pose, and play it. One that breaks a limit is refused before anything moves."""
    options.within("--wait-s", wait_s, 0, 3600)
    arms = _arms(rig, follower_flags(follower_urdf, joint_map, trajectory_topic), changes)
    playback = arms.playback(file, arm.value, rate)
    result = {
        "success": True,
        "reason": "it is within the limits",
        "duration_s": round(playback.duration, 3),
        "laps": 0,
    }
    if check:
        try:
            playback.check_motion()
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        say(f"{file} is within the {arm.value}'s limits, and lasts {playback.duration:.1f} s.", as_json)
    else:
        stop = stop_signal()
        require("rclpy", "ros")
        from gripstack.puppet.ros.teach import Player
        from gripstack.ros.plain import plain_node

        with plain_node(playback.name, namespace, network=network) as node:
            player = Player(node, playback, *arms.topics(arm.value), limp=arm is Arm.puppet)
            status = player.play(loop, wait_s, stop, lambda status: say(f"{status.stage:10}{status.reason}", as_json))
        success = status.stage == "done" or (loop and status.stage == "cancelled" and stop())
        result |= {"success": success, "reason": status.reason, "laps": status.values.get("laps", 0)}
    if as_json:
        print_json(result)
    if not result["success"]:
        raise typer.Exit(1)


@app.command()
def episodes(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A new folder, or one with earlier episodes.", show_default=False)
    ],
    task: Annotated[str | None, typer.Option(metavar="SENTENCE", help="What the episodes show.")] = None,
    namespace: options.NamespaceFlag = "",
    network: options.NetworkFlag = False,
    wait_s: WaitFlag = 10,
    as_json: JsonFlag = False,
) -> None:
    """Record demonstrations, while the mirror is engaged. It moves nothing.

    It obeys lines from the terminal or a pipe: start, keep, discard, task SENTENCE, wait SECONDS and quit.
    """
    from gripstack.bags.episodes import check_folder, check_task

    options.within("--wait-s", wait_s, 0, 3600)
    task = task if task is None else check_task(task)
    check_folder(folder)
    stop = stop_signal()
    require("rclpy", "ros")
    from gripstack.puppet.ros.episodes import record_episodes

    sitting = record_episodes(folder, task, namespace, network, wait_s, stop, lambda text: say(text, as_json))
    advice = f" Try: gripstack bag export {shlex.quote(str(folder))} -o data_set --format lerobot"
    say(f"Kept {len(sitting.kept)}, and discarded {sitting.discarded}.{advice if sitting.kept else ''}", as_json)
    if as_json:
        print_json({"path": str(folder), "kept": sitting.kept, "discarded": sitting.discarded})
