"""The verbs of a script. Each blocks until it is done."""

import atexit
import inspect
import math
import weakref
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from functools import partial
from typing import TypeVar

from numpy.typing import ArrayLike

from gripstack.core.behaviour.base import Steps
from gripstack.core.behaviour.exchange import Observation, Status
from gripstack.core.behaviour.planner import Planner, positive
from gripstack.core.behaviour.shapes import Shape
from gripstack.core.behaviour.verbs import Behaviour, Until
from gripstack.core.boards.channels import Channel
from gripstack.core.boards.findings import Finding
from gripstack.core.model.robot_model import Array
from gripstack.errors import GripstackError, InputError
from gripstack.script.link import Link
from gripstack.script.loads import load_held
from gripstack.script.requests import Services
from gripstack.script.runner import CLOSED, Runner
from gripstack.script.truth import Truth

T = TypeVar("T")


class Robot:
    """A rig to command, as `simulate` and `connect` give it. Units are SI.

    A refusal or a failed run raises GripstackError with its reason. An exception or Ctrl-C within a verb stops the
    motion, and so does the end of a `with` block. None of them opens a gripper. Without `with`, call `close`.

    >>> with gripstack.simulate("jinzu") as robot:
    ...     arrived = robot.drive(-0.1, 0.0, seconds=5, until=lambda state: state.odometry.x < -0.05)
    >>> arrived
    True
    """

    def __init__(self, link: Link, truth: Truth | None = None) -> None:
        self.rig = link.rig
        self.simulated = link.simulated  # whether it comes from `simulate`, or its rig runs with `--sim`
        self.namespace = link.namespace  # with no slash at either end, and so empty by default
        self._link, self._truth = link, truth
        self._runner, self._services = Runner(link), Services(link.rig)
        self.behaviour: Behaviour = self._runner.behaviour  # has the verbs as generators, for `run`
        self._on_drop = weakref.finalize(self, link.close)  # a notebook drops one with each run of a cell
        self._on_drop.atexit = False
        _open_robots.add(self)

    def __repr__(self) -> str:
        return f"<Robot {self.rig.name}: {'closed' if self._runner.last_seen else 'open'}>"

    def __enter__(self) -> "Robot":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def state(self) -> Observation:
        """The latest observation. Once the robot is closed, its last."""
        return self._runner.last_seen or self._link.observe()

    @property
    def truth(self) -> Truth:
        """Where the scene's objects really are, for scoring. Only `simulate` knows."""
        if self._truth is None:
            raise GripstackError("only a robot from gripstack.simulate knows the truth: use the sensors, in `state`")
        return self._truth

    @property
    def services(self) -> list[str]:
        """The names that `call` takes."""
        return list(self._services.names)

    @property
    def joggable(self) -> list[str]:
        """The joints that `jog` takes: all that a board drives, but for the base's wheels."""
        return self._runner.behaviour.joggable

    @property
    def load(self) -> str:
        """Why a gripper may be holding something, and what to do about it. It is empty if no behaviour says so."""
        return load_held(self._open_link, self._services)

    def position_of(self, link: str) -> Array:
        """Where the joints now put a link's origin: x, y and z in m, in the URDF's root link."""
        return Planner(self.rig).position_of(link, self.state.positions)

    def status(self, group: str) -> Status:
        """The latest status of one of the rig's behaviours, such as `hand`."""
        self._services.entry(group)
        return self._link.status(group)

    def statuses(self, group: str) -> list[tuple[float, Status]]:
        """Those of a behaviour's latest run, oldest first, each with the `state.time` at which it was reported.

        It keeps the last 1000, and never waits: while the behaviour's node is not running, there are none.
        """
        self._services.entry(group)
        return self._link.latest_run(group)

    def parameters(self, group: str) -> dict[str, object]:
        """A behaviour's parameters as its node has them now. One that is not set is None."""
        return self._open_link.settings(group, self._services.entry(group).behaviour.parameters).model_dump()

    def health(self) -> list[Finding]:
        """The latest findings on the rig's boards and sensors. There are none until the bridge has been heard."""
        return self._open_link.views.health()

    def shapes(self) -> list[Shape]:
        """What the rig's behaviours now draw. Each shape's frame is a link of the URDF, or `odom`."""
        return self._open_link.views.shapes()

    def outputs(self) -> dict[str, object]:
        """The latest value on each of the behaviours' other topics. It stays the same object until a new one comes."""
        return self._open_link.views.outputs()

    def move(self, joints: Mapping[str, float], seconds: float | None = None, until: Until | None = None) -> bool:
        """Move joints to these positions. Returns whether `until` ended it. See `Behaviour.move`."""
        return self.run(self.behaviour.move(joints, seconds, until))

    def move_tool(
        self,
        link: str,
        position: ArrayLike,
        seconds: float | None = None,
        until: Until | None = None,
        *,
        joints: Collection[str] | None = None,
    ) -> bool:
        """Move a link's origin along a straight line. Returns whether `until` ended it. See `Behaviour.move_tool`."""
        return self.run(self.behaviour.move_tool(link, position, seconds, until, joints=joints))

    def drive(
        self, speed: float, turn_rate: float = 0.0, seconds: float | None = None, until: Until | None = None
    ) -> bool:
        """Drive the base at m/s and rad/s (to the left), and bring it to rest. Returns whether `until` ended it."""
        return self.run(self.behaviour.drive(speed, turn_rate, seconds, until))

    def jog(self, joint: str, speed: float, until: Until) -> bool:
        """Move one joint at rad/s or m/s, for as long as `until` is false. Returns whether `until` ended it.

        Otherwise it ends at the joint's limit, or just short of a collision. If the script hangs or dies, the joint
        stops within 0.3 s. A joint that grips is refused while a behaviour's status says `loaded`.

        >>> with gripstack.simulate("vacuum") as robot:
        ...     robot.joggable, robot.jog("stage_x", 0.02, until=lambda state: state.positions["stage_x"] > 0.005)
        (['stage_x', 'stage_y', 'stage_z'], True)
        """
        return self.run(self._runner.behaviour.jog(joint, speed, until, partial(load_held, self._link, self._services)))

    def squeeze(
        self,
        joints: str | Collection[str] | Mapping[str, float],
        force_n: float,
        until: Until | None = None,
        *,
        at: str | Sequence[str] | None = None,
        speed: float | None = None,
    ) -> bool:
        """Close fingers to a force. Returns whether an object or `until` stopped them. See `Behaviour.squeeze`."""
        return self.run(self.behaviour.squeeze(joints, force_n, until, at=at, speed=speed))

    def lift_caps(self, joints: str | Collection[str]) -> None:
        """Give joints their full effort again after `squeeze`. One that still grips stops pressing: open it first."""
        self.run(self.behaviour.lift_caps(joints))

    def send(self, channel: Channel | str, value: object) -> None:
        """Give a board a command, on one of its channels or on the topic of that name."""

        def sending(behaviour: Behaviour) -> Steps[None]:
            behaviour.send(channel, value)
            yield

        self.run(sending)

    def wait(self, seconds: float, until: Until | None = None) -> bool:
        """Let so much of the rig's time pass, also while it is stopped. Returns whether `until` ended it."""
        with self._runner.turn():
            return self._runner.wait(seconds, until)

    def run(self, procedure: Callable[..., Steps[T]] | Steps[T], /, *arguments: object, **keywords: object) -> T:
        """Run a generator to its end, one step for each observation, and give what it returns.

        A generator function is called with a `Behaviour`, and then with the other arguments. It moves the robot by
        `yield from` that behaviour's verbs, and a bare `yield` waits for the next `state`. A generator that you have
        made yourself must use the verbs of `robot.behaviour`.
        """
        with self._runner.turn():
            steps = procedure(self.behaviour, *arguments, **keywords) if callable(procedure) else procedure
            if not isinstance(steps, Generator):
                raise InputError("run takes a generator, or a function that gives one: use `yield from` on each verb")
            if inspect.isgenerator(steps) and inspect.getgeneratorstate(steps) != inspect.GEN_CREATED:
                raise InputError("this generator has been run before: make a new one")
            return self._runner.run(steps)

    def call(
        self, service: str, /, *, data: bool | None = None, timeout: float | None = None, **parameters: object
    ) -> Status:
        """Call a service of the rig, such as `hand/pick`, and give its run's last status: `done` or `holding`.

        The parameters hold for this run alone. `data` is that of a SetBool. A run that lasts until it is told to end,
        such as that of `puppet/engage`, is left running once it is steady. For a service that answers in words, they
        are the status's `reason`. After `timeout` s of the rig's time, the run is cancelled.
        """
        timeout = math.inf if timeout is None else positive("timeout", timeout)
        if service in ("home", "stop", "resume") and data is None and not parameters:
            getattr(self, service)()
            return Status(stage="done")
        request = self._services.request(service, data, parameters)
        with self._runner.turn():
            return self._runner.call(request, timeout)

    def start(self, service: str, /, *, data: bool | None = None, **parameters: object) -> int | str:
        """Call a service as `call` does, but return at once, with its run's id or with its words.

        The run belongs to the rig: neither `close` nor a later exception ends it. Follow it with `status`.

        >>> with gripstack.simulate("vacuum") as robot:
        ...     run = robot.start("vacuum/pick", payload_kg=0.05)
        ...     _ = robot.wait(0.3)
        ...     print(robot.parameters("vacuum")["payload_kg"], robot.health()[0].level, robot.shapes()[0].group)
        ...     robot.cancel("vacuum")
        ...     stages = [status.stage for _, status in robot.statuses("vacuum")]
        0.1 ok stage
        >>> run, stages[0], stages[-1]
        (1, 'start', 'cancelled')
        """
        request = self._services.request(service, data, parameters)
        with self._runner.turn():
            return self._runner.start(request)

    def cancel(self, group: str) -> None:
        """End a behaviour's run, whoever began it, or with `"home"` a homing. Any thread may call it, at any time."""
        if group == "home" and group not in self._services.groups:
            self._open_link.cancel_homing()
        else:
            self._services.entry(group)
            self._open_link.cancel(group, None)

    def home(self, joints: str | Collection[str] = ()) -> None:
        """Home all joints that are not homed, or else these. A joint without a stop must be in its home pose."""
        names = Planner(self.rig).names(joints) if joints else []
        with self._runner.turn():
            self._runner.home(names)

    def stop(self) -> None:
        """Halt every board until `resume`. Joints hold, and grips stay. Any thread may call it, at any time."""
        self._open_link.stop()

    def resume(self) -> None:
        """End a stop, whoever made it. Nothing moves until the next command."""
        with self._runner.turn():
            self._link.resume()

    def close(self) -> None:
        """End the runs that this robot began and that are under way, keep any grip, and leave the rig."""
        self._runner.close()
        self._on_drop.detach()

    @property
    def _open_link(self) -> Link:
        if self._runner.last_seen:
            raise GripstackError(CLOSED)
        return self._link


_open_robots: weakref.WeakSet[Robot] = weakref.WeakSet()


@atexit.register
def _close_robots() -> None:
    """A script that ends without `close` must not leave a run going."""
    for robot in list(_open_robots):
        robot.close()
