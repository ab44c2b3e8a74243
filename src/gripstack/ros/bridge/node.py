"""The node `bridge`: one Rig on ROS.

One thread reads the ports and publishes, and the executor takes commands. Trajectories are checked in a third thread,
and `stop` is served by a fourth.
"""

import sys
import threading
from collections.abc import Callable
from importlib.util import find_spec

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.parameter import Parameter
from rclpy.task import Future
from std_srvs.srv import Trigger

from gripstack.core.behaviour.catalog import BridgeSettings
from gripstack.core.behaviour.controllers import controllers_of
from gripstack.core.boards.drivers import Board
from gripstack.core.control.driver import Driver
from gripstack.core.control.intake import Intake
from gripstack.core.control.rig import Rig, RigStatus
from gripstack.core.link.ports import Ports
from gripstack.core.validation import split_list
from gripstack.errors import GripstackError
from gripstack.ros.bridge.board_nodes import BoardNodes
from gripstack.ros.bridge.calibration import Calibrations
from gripstack.ros.bridge.channels import BoardTopics
from gripstack.ros.bridge.commands import Commands
from gripstack.ros.bridge.gate import Gate
from gripstack.ros.bridge.health import Health
from gripstack.ros.bridge.home_advice import home_advice
from gripstack.ros.bridge.reports import Reports
from gripstack.ros.bridge.stop_service import StopService
from gripstack.ros.bridge.twists import Twists
from gripstack.ros.rig_node import RigNode
from gripstack.ros.steady_clock import SteadyClock

PATIENCE = 3.0  # s before boards that are still missing are logged
MAX_DEAF = 1.0  # s for which the boards are driven while no callback, and so no empty trajectory, can be heard
SWITCH_INTERVAL = 2e-4  # s for which a busy thread keeps the interpreter; each write to a port may wait as long


class Bridge(RigNode[BridgeSettings]):
    """Serves a rig's boards."""

    def __init__(self) -> None:
        super().__init__("bridge")
        sys.setswitchinterval(SWITCH_INTERVAL)
        self._at_start = settings = self.settings()
        self._steady = SteadyClock(self.get_clock())
        calibrations = Calibrations(self)
        self._rig = rig = Rig(self.description, calibrations)
        controllers = controllers_of(self.description, settings, list(rig.actuators))
        self._driver = Driver(rig, Ports(split_list(settings.ports), simulation=self.simulated), self._steady)
        self._driver.on_samples, self._driver.on_update = self._on_samples, self._on_update
        self._reports = Reports(self, rig, self._steady, settings)
        self._topics = BoardTopics(self, self._driver, self._steady)
        self._boards = BoardNodes(self, rig, self._steady)
        self._health = Health(self, self._driver, calibrations, self._steady)
        self._waiting: list[Future] = []  # for the rig to be ready or stopped
        self._home_pending = settings.home_on_start
        self._to_rehome = set(split_list(settings.home_joints))  # named, and not homed since
        self._logged: RigStatus | None = None
        self._gate = Gate(self, settings)
        rig.objection = self._gate.objection(0.0)
        self._deaf_for = 0.0  # s, counted in periods, so that a pause of the whole process is left to the watchdogs

        self._intake = Intake(self._driver, self._give_up)
        self._commands = Commands(self, self._driver, self._intake, self._steady)
        self._twists = Twists(self, self._driver, self._steady, settings.stamped_cmd_vel) if rig.wheels else None
        self._stop = StopService(self, self._driver)
        self.add_post_set_parameters_callback(self._on_parameters)
        slow = ReentrantCallbackGroup()  # these answer when the boards have, and must hold nothing up meanwhile
        self.create_service(Trigger, "resume", self._on_resume, callback_group=slow)
        self.create_service(Trigger, "home", self._on_home, callback_group=slow)
        self._actions = []
        if find_spec("control_msgs"):
            from gripstack.ros.bridge.actions import serve_actions

            self._actions = serve_actions(self, self._driver, self._intake, self._steady, controllers)

        # rclpy's first log call inspects every module, which would starve the boards' watchdogs on the ports' thread.
        self.get_logger().info(f"looking for the boards of {self.description.name}")
        self._closing = False
        self._thread = threading.Thread(target=self._serve, name="ports")
        self._thread.start()

    def on_spin(self) -> None:
        self._deaf_for = 0.0
        if self._twists:
            self._twists.look()

    def close(self) -> None:
        self._closing = True
        self._thread.join()
        self._intake.close()
        self._stop.close()
        if self._twists:
            self._twists.close()
        for action in self._actions:
            action.close()
        self._boards.close()
        self._gate.close()

    def _serve(self) -> None:
        try:
            while not self._closing:
                self._steady.await_tick(0.1)
                if self.simulated:  # a simulator waits for this thread, and so for the checks too
                    self._intake.await_idle(0.05)
                self._driver.poll()
        except Exception as error:  # noqa: BLE001 - the main thread raises it again
            self._give_up(error)
        finally:
            self._driver.close()

    def _give_up(self, error: Exception) -> None:
        self.fatal = error

    def _on_samples(self, board: Board) -> None:
        self._reports.on_samples(board)
        self._topics.on_samples(board)
        self._boards.on_samples(board)

    def _on_update(self, now: float) -> None:
        rig = self._rig
        self._deaf_for += self.description.period
        if self._deaf_for > MAX_DEAF and rig.status.state != "stopped":
            self._driver.stop(
                f"the bridge's callbacks hung for {MAX_DEAF:g} s, so it could not hear commands", "host_silent"
            )
        if not self._stop.alive:
            raise GripstackError("the service `stop` has broken down")
        if self._home_pending and rig.status.state == "ready":
            self._home_pending = False
            self._home_on_start()
        for action in self._actions:
            action.on_update(now)
        self._reports.on_update(now)
        self._boards.on_update(now)
        self._health.on_update(now)
        self._driver.batched = not (self._topics.streaming or self._boards.heard)
        if self._waiting and rig.status.state in ("ready", "stopped"):
            while self._waiting:
                self._waiting.pop().set_result(rig.status)
            self.executor.wake()
        if rig.status != self._logged and (rig.status.state != "connecting" or now > PATIENCE):
            self._log_status()
        rig.objection = self._gate.objection(now)
        if now > self._at_start.connect_timeout_s and not rig.roster.any_seen:
            raise GripstackError(f"no board of {self.description.name} has answered. {self._driver.ports.summary()}")

    def _home_on_start(self) -> None:
        try:
            self._rig.home()
        except GripstackError as error:
            self.get_logger().error(f"did not home: {error}")

    def _on_parameters(self, parameters: list[Parameter]) -> None:
        """To name a joint now is to say that it has been put in its home pose. A name from before says nothing."""
        for parameter in parameters:
            if parameter.name == "home_joints":
                with self._driver.command() as rig:
                    self._to_rehome = set(split_list(parameter.value))
                    rig.vouch(self._to_rehome)

    def _log_status(self) -> None:
        self._logged = status = self._rig.status
        if status.state == "stopped":
            self.get_logger().warning(f"stopped until `resume` is called: {status.reason}")
        elif status.state == "connecting" and any(board.problem for board in self._rig.boards.values()):
            self.get_logger().warning(f"waiting for {status.reason}. {self._driver.ports.summary()}")
        elif status.state == "ready" and (advice := home_advice(self._rig, self.prefix.rstrip("/"))):
            self.get_logger().warning(f"{status.state} {status.reason}".strip() + f", but {advice}")
        elif status.state != "connecting":
            self.get_logger().info(f"{status.state} {status.reason}")

    async def _on_resume(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        return await self._complete(lambda rig: rig.resume(), "ready", response)

    async def _on_home(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        return await self._complete(self._home, "homed", response)

    def _home(self, rig: Rig) -> None:
        """A joint that was named once may since have left its home pose."""
        joints = split_list(self.settings().home_joints)
        posed = [name for name, axis in rig.axes.items() if axis.homed and axis.spec.homing == "pose"]
        if again := [name for name in joints if name in posed and name not in self._to_rehome]:
            raise GripstackError(
                f"home_joints still names {', '.join(again)} from an earlier homing: set it anew, to the joints that "
                "are in their home pose now"
            )
        rig.home(joints)
        self._to_rehome = set()

    async def _complete(
        self, begin: Callable[[Rig], object], done: str, response: Trigger.Response
    ) -> Trigger.Response:
        settled = Future(executor=self.executor)
        try:
            with self._driver.command() as rig:
                begin(rig)
                self._waiting.append(settled)
        except GripstackError as error:
            response.success, response.message = False, str(error)
            return response
        status = await settled
        response.success, response.message = status == RigStatus("ready"), status.reason or done
        return response
