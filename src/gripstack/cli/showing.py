"""What every demo does round its task: ROS or lock-step, the stages as they come, a window, a video and a bag."""

import inspect
import shlex
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gripstack.cli import options
from gripstack.cli.console_flag import ConsoleFlag, demo_console
from gripstack.cli.output import JsonFlag, console, print_json
from gripstack.core.files.outputs import check_distinct
from gripstack.errors import InputError, require

if TYPE_CHECKING:
    from gripstack.core.behaviour.exchange import Status
    from gripstack.sim.hardware import Hardware
    from gripstack.sim.tasks import Job, Referee

DEMO_ONLY = "demo only"  # in a flag's `Annotated`, keeps it from the demo's trials: they write no files, say


class Showing(ExitStack):
    """A context for a demo's runs. Its arguments are the flags that every demo has.

    It is made before any hardware, since a video fixes how MuJoCo draws. Trials give a demo a `Stage` in its place.
    """

    is_trial = False  # then the seed should draw whatever of the scene no flag gives
    is_rehearsal = False  # then the demo only checks its input, and `run` does not return

    def __init__(
        self,
        engine: options.EngineFlag = options.EngineName.mujoco,
        seed: options.SeedFlag = 0,
        world: options.WorldFlag = "real",
        view: options.ViewFlag = False,
        video: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the run into an .mp4 file.")] = None,
        record: Annotated[Path | None, typer.Option(metavar="BAG", help="Record into this new folder.")] = None,
        no_ros: Annotated[
            bool, typer.Option("--no-ros", help="Run in lock-step, for a computer without rclpy.")
        ] = False,
        with_console: ConsoleFlag = False,
        as_json: JsonFlag = False,
    ) -> None:
        from gripstack.bags.writer import check_new
        from gripstack.ros.launching.console import require_console
        from gripstack.sim.video import Video
        from gripstack.sim.world_file import load_world

        super().__init__()
        if with_console and no_ros:
            raise InputError("the console reaches the robot through ROS: give --console or --no-ros, not both")
        if with_console:
            require_console()
            require("rclpy", "ros")
        if record:
            check_new(record)
        self.engine, self.seed, self.record, self.out = engine.value, seed, record, console(as_json)
        self.world = load_world(world)
        self._view, self._no_ros, self._as_json = view, no_ros, as_json
        self._console_to_start = with_console  # one serves all of a demo's runs
        self._film = self.enter_context(closing(Video(video))) if video else None

    def run(
        self,
        hardware: "Hardware",
        job: "Job",
        referee: "Referee[Mapping[str, Any]]",
        say: "Callable[[Status], str]" = lambda status: status.reason,
    ) -> dict[str, Any]:
        """Do a job, and close the hardware. Gives the referee's result, with `wall_time_s`."""
        from gripstack.cli.live import lockstep_tap, run_live
        from gripstack.sim.tasks import rounded, run_job
        from gripstack.sim.video import Window

        stage, shown = "connect", ("", "")

        def on_status(now: float, status: "Status") -> None:
            nonlocal stage, shown
            if (stage := status.stage) != "start" and shown != (stage, status.reason):  # not only `loaded` has changed
                self.out.print(f"{now:7.1f} s  {stage:9}" + say(status).replace("\n", "\n" + " " * 20))
            shown = (stage, status.reason)

        def on_step() -> None:
            if self._film:
                self._film.draw(hardware, stage)
            if window:
                window.draw()
                time.sleep(max(0.0, began + hardware.time - time.monotonic()))

        with closing(hardware), ExitStack() as stack:
            job.make(hardware.rig)  # refuses a rig that cannot do the job, before any node starts
            if self._console_to_start:
                self._console_to_start = False
                self.enter_context(demo_console(hardware.rig.path, self._as_json))
            window = stack.enter_context(closing(Window(hardware))) if self._view else None
            began = time.monotonic()
            if self._no_ros:
                tap = stack.enter_context(lockstep_tap(hardware.rig, job, self.record))
                result = run_job(hardware, job, referee, on_status, on_step, tap, score_refusals=self.is_trial)
                took = time.monotonic() - began
            else:
                status, took = run_live(hardware, job, referee.watch, on_status, on_step, self.record)
                result = referee.result(status)
        self.out.print(
            f"{'Success' if result['success'] else 'Failure'}: {result['reason']} "
            f"({result['sim_time_s']:.1f} s simulated in {took:.1f} s).\n",
            style="green" if result["success"] else "red",
        )
        return {**rounded(result), "wall_time_s": round(took, 3)}

    def finish(self, result: dict[str, Any]) -> None:
        """Print the result for `--json`, and exit with 1 if the task failed."""
        if self.record:
            self.out.print(f"Recorded {self.record}. Try: gripstack bag info {shlex.quote(str(self.record))}")
        if self._as_json:
            print_json(result)
        if not result["success"]:
            raise typer.Exit(1)


def as_command(demo: Callable[..., dict[str, Any]]) -> Callable[..., None]:
    """A demo takes a `Showing` and its own flags, and gives its result. Its command has the shared flags too.

    One without a flag `scene` of its own refuses a scene file.
    """
    own, shared = inspect.signature(demo).parameters, inspect.signature(Showing).parameters

    def command(**flags: Any) -> None:
        if "scene" not in own and flags.pop("scene"):
            raise InputError(f"the demo {demo.__name__} takes no --scene: it has its own, which its flags change")
        values = [value for flag in flags.values() for value in (flag if isinstance(flag, list) else [flag])]
        check_distinct(value for value in values if isinstance(value, Path))
        with Showing(**{name: flags.pop(name) for name in shared}) as showing:
            result = demo(showing, **flags)
        showing.finish(result)

    parameters = [*own.values(), *shared.values()][1:]
    if "scene" not in own:
        hidden = Annotated[Path | None, typer.Option(hidden=True)]
        parameters.append(inspect.Parameter("scene", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hidden))
    command.__name__, command.__doc__ = demo.__name__, demo.__doc__
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return command
