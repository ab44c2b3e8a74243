"""What the bridge publishes about the whole rig, straight from the thread that reads the ports."""

import math
from dataclasses import replace

from gripstack.core.behaviour import statuses, topics
from gripstack.core.behaviour.catalog import BridgeSettings
from gripstack.core.boards.actuator import ActuatorBoard
from gripstack.core.boards.drivers import Board
from gripstack.core.boards.sensing_board import Range, SensingBoard
from gripstack.core.boards.transducers import RANGER_TYPES
from gripstack.core.config.motor_setups import motor_setups
from gripstack.core.control.rig import Rig, RigStatus
from gripstack.core.control.trajectory import reported_position
from gripstack.core.control.undriven import resting_positions, undriven_joints
from gripstack.core.validation import split_list
from gripstack.ros import odom_tf
from gripstack.ros.outlet import Outlet, Stream
from gripstack.ros.rig_node import RigNode
from gripstack.ros.steady_clock import SteadyClock


class Reports:
    """Joint states, odometry, range, touch, the robot's description, and the status of the rig and its trajectories."""

    def __init__(self, node: RigNode, rig: Rig, clock: SteadyClock, settings: BridgeSettings) -> None:
        self._rig, self._clock = rig, clock
        model = rig.description.model
        self._mimics = [joint for joint in model.joints.values() if joint.mimic]
        self._node, self._named = node, split_list(settings.resting_joints)
        self._resting = resting_positions(model, rig.actuators, self._named)
        if unknown := [name for name in undriven_joints(model, rig.actuators) if name not in self._resting]:
            node.get_logger().info(
                f"no board measures {', '.join(unknown)}, and TF and MoveIt need every joint: "
                "if no other node publishes them and they stay at zero, name them in the parameter resting_joints"
            )
        self._joint_states = Stream(node, topics.JOINT_STATES)
        self._rig_status = Outlet(node, statuses.rig_status(node.prefix))
        self._motion_status = Outlet(node, statuses.motion_status(node.prefix))
        Outlet(node, topics.DESCRIPTION).publish(model.xml)
        Outlet(node, topics.MOTORS).publish(motor_setups(rig.description))
        if base := rig.description.file.base:
            Outlet(node, topics.BASE_TIMEOUT).publish(base.cmd_vel_timeout_s)
        self._joints_stamp = self._touch_stamp = -math.inf
        self._actuator_boards = [board for board in rig.boards.values() if isinstance(board, ActuatorBoard)]
        self._gripper_boards = [board for board in rig.boards.values() if not board.axes]
        self._status: RigStatus | None = None

        if rig.wheels:
            self._odom = Stream(node, topics.odometry(node.prefix + model.root))
            self._tf = odom_tf.OdomBroadcaster(node) if settings.publish_tf and odom_tf.TFMessage else None
        touch, ranges = topics.sensor_channels(rig.description, settings.touch_topic, settings.range_topic)
        self._touch = Stream(node, touch) if touch else None
        self._ranger = Stream(node, ranges) if ranges else None
        self._finite_ranger = Stream(node, replace(ranges, topic=ranges.topic + topics.FINITE)) if ranges else None
        self._sheet = next((RANGER_TYPES[ranger.type] for ranger in rig.description.rangers().values()), None)
        self._range: Range | None = None

    def on_samples(self, board: Board) -> None:
        """Each ping goes out once."""
        if not isinstance(board, SensingBoard):
            return
        if self._ranger and board.range and board.range is not self._range:
            self._range = board.range
            self._ranger.publish(board.range, self._clock.ros_time(board.range.stamp))
            self._publish_finite(board.range)

    def on_update(self, now: float) -> None:
        """Joint states go last, so that a behaviour that steps on them has all else already."""
        rig, offset = self._rig, self._clock.offset
        if rig.status != self._status:
            self._status = rig.status
            self._rig_status.publish(rig.status, now + offset)
        while rig.motions.events:
            self._motion_status.publish(rig.motions.events.pop(0), now + offset)
        self._publish_touch(offset)
        self._publish_joints(offset)

    def _publish_finite(self, ping: Range) -> None:
        """For Nav2, which drops a ping that is outside the ranger's limits, and takes NaN for a distance."""
        if self._finite_ranger and self._sheet and not math.isnan(ping.distance) and self._finite_ranger.heard:
            distance = min(max(ping.distance, self._sheet.min_range), self._sheet.max_range)
            self._finite_ranger.publish(Range(ping.stamp, distance), self._clock.ros_time(ping.stamp))

    def _resting_now(self) -> dict[str, float]:
        """Another publisher of joint states may know better, so beside one only the joints that were named rest."""
        if self._resting and self._node.count_publishers(self._joint_states.publisher.topic_name) > 1:
            return {name: self._resting[name] for name in self._named}
        return self._resting

    def _publish_touch(self, offset: float) -> None:
        """All sensor boards in one message, if any has sent a sample since the last."""
        newest = max([board.stamp for board in self._rig.sensor_boards if not board.problem], default=-math.inf)
        if not self._touch or newest <= self._touch_stamp:
            return
        self._touch_stamp = newest
        touch = topics.Touch(*self._rig.touch())
        if touch.forces or touch.switches:
            self._touch.publish(touch, newest + offset)

    def _publish_joints(self, offset: float) -> None:
        """A joint that is stale or not homed is left out: no position is better than a wrong one.

        With none left it is still sent while a gripper's board reports, since behaviours step on it and watch a load.
        """
        axes, wheels = self._rig.known_actuators(), self._rig.wheels
        boards = self._actuator_boards if axes else self._gripper_boards  # an actuator need not have a stamp
        newest = max([axis.stamp for axis in axes] + [board.stamp for board in boards], default=-math.inf)
        if not axes and newest <= self._joints_stamp:
            return
        self._joints_stamp = max(self._joints_stamp + 1e-6, newest)
        at = self._joints_stamp + offset
        positions, velocities, efforts = states = topics.JointStates({}, {}, {})
        for axis in axes:
            name = axis.name
            positions[name] = reported_position(axis.joint, axis.position)
            velocities[name], efforts[name] = axis.velocity, axis.effort
        for name, position in self._resting_now().items():
            positions[name], velocities[name], efforts[name] = position, 0.0, 0.0
        if wheels and wheels.drives.keys() <= positions.keys():
            odometry = self._odom.publish(wheels.odometry, at)
            if self._tf:
                self._tf.publish(odometry)
        states.add_mimics(self._mimics)
        self._joint_states.publish(states, at)
