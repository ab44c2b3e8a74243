"""What the launch files are made of: their arguments, and a plan of processes as launch actions.

A rig's launch file is `generate_launch_description = rig_launch("RIG")`.
"""

import atexit
import os
import re
import shlex
import signal
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

from gripstack.core.registry import registry
from gripstack.errors import GripstackError, InputError
from gripstack.libraries import check_libraries
from gripstack.plugin import Option
from gripstack.ros.launching.processes import GRACE, Process, lost_page, lost_recording

_LAUNCH_OWN = ("launch-prefix", "launch-prefix-filter", "emulate_tty", "sigterm_timeout", "sigkill_timeout")
_RIG = "An installed rig's name, or a rig file's path."
_NETWORK = "true or false: let other computers in. ROS asks them for no password."
_STATE_PUBLISHER = "true or false: start robot_state_publisher, which publishes the links' frames."


@dataclass(frozen=True)
class LaunchFile:
    """Calling it gives the LaunchDescription. `arguments` has each one's default, if any, and its description."""

    kind: Literal["rig", "replay"]
    arguments: Mapping[str, tuple[str | None, str]]

    def plan(self, given: Mapping[str, str], folder: Path) -> list[Process]:
        """The processes for these arguments, or an error that names what is wrong with them."""
        check_libraries()  # only now, since launch buries an error that comes while a file is loaded
        from gripstack.cli import launch_values
        from gripstack.errors import hint

        for name in given:
            if name not in self.arguments:
                raise InputError(f"unknown launch argument {name!r}; {hint(name, list(self.arguments))}")
        values = {name: given.get(name, default or "") for name, (default, _) in self.arguments.items()}
        return (launch_values.rig if self.kind == "rig" else launch_values.replay)(values, folder)

    def __call__(self) -> Any:
        from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction
        from launch.launch_description import LaunchDescription

        declared = [
            DeclareLaunchArgument(name, default_value=default, description=about)
            for name, (default, about) in self.arguments.items()
        ]
        # Without the group, the default of `rig` would stay set for the next file that is included.
        return LaunchDescription([GroupAction([*declared, OpaqueFunction(function=self._actions)])])

    def given(self, context: Any) -> dict[str, str]:
        """The arguments in a LaunchContext, with any unknown ones that were meant for this file."""
        given = {name: context.launch_configurations[name] for name in self.arguments}
        if _was_named(Path(context.get_locals_as_dict().get("current_launch_file_path", "/"))):
            # launch ignores a misspelt argument, and `sin:=mujoco` would start the real robot. In a file that
            # includes this one, the arguments on the command line are that file's own.
            typed = (word.partition(":=")[0] for word in context.argv)
            given = {name: "" for name in typed if name not in _LAUNCH_OWN} | given
        if pushed := context.launch_configurations.get("ros_namespace"):  # by PushRosNamespace
            own = given["namespace"]
            given["namespace"] = own if own.startswith("/") else f"{pushed}/{own}"
        return given

    def _actions(self, context: Any) -> list[Any]:
        from launch.actions import ExecuteProcess

        folder = tempfile.TemporaryDirectory(prefix="gripstack-")
        atexit.register(folder.cleanup)
        plan = self.plan(self.given(context), Path(folder.name))
        ending = _Ending(list(plan))
        actions = [
            ExecuteProcess(
                cmd=command(process, context.launch_configurations),
                prefix="",  # it is in the command
                name=process.name,
                additional_env=environment(process),
                output="screen",
                on_exit=partial(ending.on_exit, process),
                **timeouts(process),
            )
            for process in plan
        ]
        ending.last += [action for action, process in zip(actions, plan, strict=True) if process.last]
        return actions


def command(process: Process, configurations: Mapping[str, str]) -> list[str]:
    """With any `--launch-prefix`. Its filter is matched against the process's name, since each program is Python."""
    chosen = re.match(configurations.get("launch-prefix-filter", ""), process.name)
    return process.tethered(shlex.split(configurations.get("launch-prefix", "")) if chosen else ())


def environment(process: Process) -> dict[str, str]:
    """The variables to add for a process. BLAS's threads spin on a busy computer, and stall a node that maps."""
    threads = os.environ.get("OPENBLAS_NUM_THREADS", "1")
    return {**process.environment, "PYTHONUNBUFFERED": "1", "OPENBLAS_NUM_THREADS": threads}


def timeouts(process: Process) -> dict[str, str]:
    """launch's times from SIGINT to SIGTERM and on to SIGKILL, for a process that has a short `grace`."""
    half = f"{process.grace / 2:g}"
    return {"sigterm_timeout": half, "sigkill_timeout": half} if process.grace < GRACE else {}


def _was_named(file: Path) -> bool:
    """Whether the command line names this file: by its path, or as share/PACKAGE/launch/FILE."""
    return {file.parent.parent.name, file.name} <= set(sys.argv) or str(file) in map(os.path.abspath, sys.argv)


@dataclass
class _Ending:
    """launch would end all processes at once, and the recorder would miss what the nodes say last."""

    running: list[Process]
    last: list[Any] = field(default_factory=list)  # the actions of those that are `last`
    failure: str = ""  # the recorder's, which has to wait for the end

    def on_exit(self, process: Process, event: Any, context: Any) -> list[Any]:
        from launch.actions import LogInfo, Shutdown
        from launch.events.process import SignalProcess

        self.running.remove(process)
        if not process.last and all(other.last for other in self.running):
            context.emit_event_sync(SignalProcess(signal_number=signal.SIGTERM, process_matcher=self.last.__contains__))
        if process.sign:
            process.sign.unlink(missing_ok=True)
            self.failure = lost_recording(event.returncode) if event.returncode else ""
        if self.failure and not self.running:
            raise GripstackError(self.failure)
        if context.is_shutdown:
            return []
        if process.serves:
            return [LogInfo(msg=lost_page(process.name))]
        if not process.required:
            return [LogInfo(msg="the recorder has ended, and nothing more is recorded")] if process.sign else []
        if event.returncode:  # so that `ros2 launch` fails too
            raise GripstackError(f"{process.name} ended with status {event.returncode}")
        return [Shutdown(reason=f"{process.name} ended")]


def rig_launch(rig: str, **more: tuple[str, str]) -> LaunchFile:
    """The launch file that starts a rig. `more` are its own arguments."""
    return LaunchFile(
        "rig",
        {
            "sim": ("none", "none, mujoco or gazebo: the real boards, or simulated ones on that physics engine."),
            "rviz": ("false", "true or false: show the robot in RViz."),
            "console": ("false", "true or false: serve a page that shows and steers the robot, and print its address."),
            "record": ("", "A new folder to record a bag into."),
            "rig": (rig, _RIG),
            "ports": ("", "The boards' serial ports, as a glob. Empty: any Arduino's."),
            "namespace": ("", "The ROS namespace. It also prefixes the frames and the diagnostics' names."),
            "network": ("false", _NETWORK),
            "state_publisher": ("true", _STATE_PUBLISHER),
            "only": ("", "The nodes to start on this computer, with commas between. Empty: all of the rig's."),
            "view": ("false", "true or false. With sim: open the simulator's own window."),
            "world": ("", "With sim: real, ideal or a world file, which says how rough the robot is. Empty: real."),
            "scene": ("", "With sim: a scene file, with a desk and objects. Empty: the rig's own scene."),
            **{name: ("", option.describe()) for name, option in _plugin_options(rig).items()},
            **more,
        },
    )


def _plugin_options(rig: str) -> dict[str, Option]:
    """Those of all scenes, since `rig:=` can name any rig, and those of the nodes of this rig's own plug-in."""
    own = [each.value for each in registry().behaviours if rig in each.plugin.rigs]
    return registry().scene_options() | {name: option for kind in own for name, option in kind.options.items()}


def replay_launch() -> LaunchFile:
    """The launch file that shows a recording."""
    return LaunchFile(
        "replay",
        {
            "bag": (None, "The bag's folder."),
            "rate": ("1", "How many times as fast as it was recorded."),
            "loop": ("false", "true or false: start again at the end."),
            "rviz": ("true", "true or false: show the recording in RViz."),
            "console": ("false", "true or false: serve a page that shows the recording, and print its address."),
            "rig": ("", f"The rig that was recorded. {_RIG} Empty: the bag's own."),
            "namespace": ("", "Which robot, if the bag holds several."),
            "network": ("false", _NETWORK),
            "state_publisher": ("true", f"{_STATE_PUBLISHER[:-1]}, unless the bag has them."),
        },
    )
