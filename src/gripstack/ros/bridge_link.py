"""Connects a behaviour to the bridge: topics become its observations, and its commands go out as any client's would."""

import traceback
from collections import deque
from collections.abc import Callable
from functools import partial

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from gripstack.core.behaviour import topics
from gripstack.core.behaviour.base import BaseBehaviour
from gripstack.core.behaviour.catalog import BridgeSettings, node_settings, rig_observer
from gripstack.core.behaviour.exchange import Command, Observation
from gripstack.core.behaviour.observer import JOINTS, silence
from gripstack.core.behaviour.statuses import MOTION_STATUS, RIG_STATUS
from gripstack.core.boards.channels import Channel, Message
from gripstack.core.config.calibration import calibrated
from gripstack.core.config.description import Description
from gripstack.ros import convert
from gripstack.ros.listeners import announce_onlooker, is_heard
from gripstack.ros.outlet import Outlet
from gripstack.ros.sim_clock import PROGRESS_PERIOD, Progress
from gripstack.ros.steady_clock import SteadyClock, pace_of

SILENCE = 0.5  # s without a topic that the run depends on
IDLE_PERIODS = 3  # of half that
ALL_TWISTS = QoSProfile(depth=50, reliability=ReliabilityPolicy.BEST_EFFORT)  # its own must not hide a stranger's


class BridgeLink:
    """Steps a behaviour on each `joint_states`, from the callbacks of any rclpy node, and publishes what it commands.

    It ends a run that has gone blind or that another sender has taken the base from, passes on the bridge's
    calibration, and makes a simulator wait for a run. `on_step` is called after each step and each other command: it is
    where the owner takes the behaviour's events. Use the link only from the thread that spins the node.

    An exception in the behaviour is logged, and ends its run with the cause `bug`. It is kept in `behaviour.bug`.

    To start a run: check `refusal`, start it on the behaviour, and call `begin`. To end it: `send(behaviour.cancel())`.
    """

    def __init__(
        self, node: Node, rig: Description, behaviour: BaseBehaviour, on_step: Callable[[], None] = lambda: None
    ) -> None:
        self._node, self._rig, self._behaviour, self._on_step = node, rig, behaviour, on_step
        self._steady = SteadyClock(node.get_clock())
        self._observer = observer = rig_observer(rig)
        self._heard_at = dict.fromkeys(observer.needs, float("-inf"))

        announce_onlooker(node)
        self._trajectory, self._efforts = Outlet(node, topics.TRAJECTORY), Outlet(node, topics.EFFORT_LIMITS)
        self._senders = {channel: Outlet(node, channel) for channel in observer.commands}
        self._progress = Progress(node)
        self._subscribe(RIG_STATUS, self._on_rig, convert.LATCHED)
        self._calibration = self._subscribe(topics.FITS, self._on_calibration, convert.LATCHED)
        self._calibrated = False
        self._subscribe(MOTION_STATUS, self._on_motion, convert.EVENTS.depth)
        self._cmd_vel = None
        self._own_twists: deque[Message] = deque(maxlen=ALL_TWISTS.depth)  # sent, and not heard back yet
        if rig.file.base:
            twists = topics.cmd_vel(node_settings(rig, "bridge", BridgeSettings).stamped_cmd_vel)
            self._cmd_vel = Outlet(node, twists, 1)
            self._subscribe(twists, self._on_twist, ALL_TWISTS)
        self._sensors = self._subscribe_to_sensors()
        pace = pace_of(node)
        self._timer = node.create_timer(PROGRESS_PERIOD, self._on_timer, clock=pace, autostart=False)
        self._logged: tuple[int, type] | None = None  # the run and the exception of the last traceback
        self._missed = 0  # idle periods since the last joint states
        self._idle_timer = node.create_timer(SILENCE / 2, self._on_idle_period, clock=pace)

    def refusal(self) -> str:
        """Why a run must not start now, or nothing. A rig that is not `ready` is for the behaviour to refuse."""
        clock = self._node.get_clock()
        outlets: list[Outlet] = [self._trajectory, self._efforts, *self._senders.values()]
        if clock.ros_time_is_active and not clock.now().nanoseconds:
            return "use_sim_time is set, and no time has come on /clock yet"
        if self._behaviour.seen.rig.state == "ready" and (silent := self.silence()):
            return silent
        if not all(is_heard(self._node, outlet.publisher) for outlet in outlets):
            return "the bridge is not listening"
        if self._cmd_vel and not is_heard(self._node, self._cmd_vel.publisher):
            return "the bridge is not listening on cmd_vel: set stamped_cmd_vel in the rig file"
        if self._calibration.get_publisher_count() and not self._calibrated:
            return "the bridge's calibration has not come yet"
        return ""

    def silence(self) -> str:
        """A sentence that names the topics that a run depends on and that are not coming, or nothing."""
        now = self._steady()
        silent = [topic for topic, heard in self._heard_at.items() if now - heard > SILENCE]
        return silence(silent) if silent else ""

    def begin(self) -> None:
        """A run has started. From now on the link watches for silence, and a simulator waits for the behaviour."""
        self._timer.reset()
        self._on_timer()

    def send(self, command: Command) -> None:
        """Publish a command, and call `on_step`."""
        if command.effort_limits:
            self._efforts.publish(topics.EffortLimits(command.effort_limits, command.source))
        if command.trajectory:
            self._trajectory.publish(command.trajectory)
        if command.twist and self._cmd_vel:
            stamp = self._behaviour.seen.time  # the bridge's clock may not be ours
            self._own_twists.append(self._cmd_vel.publish(command.twist, stamp))
        for channel, value in command.sends.items():
            self._senders[channel].publish(value)
        self._on_step()

    def act(self, decide: Callable[[], Command]) -> None:
        """Send the command that a method of the behaviour gives. If that has a bug, end the run and stop the robot."""
        try:
            self.send(decide())
        except Exception as bug:  # noqa: BLE001 - the robot must be stopped, and a grip watched, whatever it was
            self.send(self._behaviour.crash(bug))
            if (this := (self._behaviour.status.run, type(bug))) != self._logged:  # a broken watch raises at each step
                self._logged = this
                self._node.get_logger().error("".join(traceback.format_exception(bug)))

    @property
    def _on_duty(self) -> bool:
        return self._behaviour.running or self._behaviour.claims_load

    def _subscribe(self, channel: Channel, callback: Callable[[Message], None], qos: QoSProfile | int) -> Subscription:
        return self._node.create_subscription(convert.message_class(channel.type), channel.topic, callback, qos)

    def _subscribe_to_sensors(self) -> list[Subscription]:
        """Joint states last, so that a step has the newest of the others."""
        sensors = reversed(self._observer.sensors.items())
        return [self._subscribe(channel, partial(self._on_sensor, topic), convert.NEWEST) for topic, channel in sensors]

    def _on_rig(self, message: Message) -> None:
        self._observer.rig = RIG_STATUS.read(message)
        if self._observer.rig.state != "ready":  # joint states may have ended with it
            self._step(self._observer.observe())

    def _on_calibration(self, message: Message) -> None:
        try:
            fits = topics.FITS.read(message)
        except ValueError:
            self._node.get_logger().error(f"cannot read {topics.FITS.topic}: is the bridge of another release?")
        else:
            self._behaviour.recalibrate(calibrated(self._rig, fits))
            self._calibrated = True

    def _on_motion(self, message: Message) -> None:
        if self._behaviour.running:
            self._observer.motions.append(MOTION_STATUS.read(message))

    def _on_sensor(self, topic: str, message: Message) -> None:
        if topic in self._heard_at:
            self._heard_at[topic] = self._steady()
        self._observer.take(topic, message)
        if topic == JOINTS:
            self._missed = 0
            self._step(self._observer.observe())

    def _step(self, seen: Observation) -> None:
        self.act(partial(self._behaviour.step, seen))
        if self._on_duty and self._timer.is_canceled():
            self._timer.reset()

    def _on_twist(self, message: Message) -> None:
        """The link ticks off its own twists, and one that is left over is a stranger's.

        A Twist does not name its sender. Nor does rclpy, and Cyclone DDS's gids are not to be relied on for it.
        """
        if message in self._own_twists:
            while self._own_twists.popleft() != message:
                pass
        elif self._behaviour.running:
            self.act(partial(self._behaviour.interrupt, "taken_over", "another node sent cmd_vel", base=False))

    def _on_timer(self) -> None:
        """Runs during a run or a claim: it ends one that has gone blind, and lets a simulator wait for this node."""
        silent = self.silence()
        self.act(partial(self._behaviour.lose_sight, silent) if silent else Command)
        if not self._on_duty:
            self._timer.cancel()
        self._progress.tell(self._on_duty)

    def _on_idle_period(self) -> None:
        """An idle gripper that has gone blind no longer knows that it is empty. Counted, in case this node was late."""
        self._missed += 1
        if self._missed == IDLE_PERIODS and not self._on_duty:
            self.act(partial(self._behaviour.lose_sight, silence([JOINTS])))
