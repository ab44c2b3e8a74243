"""Drives and turns the base under the hand. Lengths are in m, and angles in rad.

A *reach* is a position along the line on which the base drives.
"""

import cmath
import math
from dataclasses import replace

from gripstack.core.behaviour.base import Steps, Stuck
from gripstack.core.behaviour.waiting import Condition, never
from gripstack.hand.holder import Holder, Spot

BASE_SPEED = 0.2  # m/s
BASE_BRAKING = 0.3  # m/s²
BASE_LEAD = 0.15  # s in which the base would remove its error
BASE_ARRIVED, BASE_STILL = 0.001, 0.01  # m and m/s
BASE_PATIENCE = 3.0  # s beyond twice the time that a drive or a turn needs
HEADING_GAIN = 2.0  # 1/s; with more, a heavy base swings when its commands come late
TURN_SPEED = 0.25  # rad/s
TURN_GAIN = 5.0  # 1/s
TURN_ARRIVED, TURN_STILL = 0.002, 0.02  # rad and rad/s


class Driving:
    """One run's moves of the base. It drives along the line on which it stood when the run began, until it turns."""

    def __init__(self, run: Holder) -> None:
        self.run, self.body = run, run.body
        self._origin = run.seen.odometry
        self._first_yaw, self._turned = self._origin.yaw, 0.0
        self.fence: tuple[complex, complex] | None = None  # a point of `odom` and a direction: the base stays before it

    @property
    def reach(self) -> float:
        """The hand's position along the line on which the base drives, in m."""
        return self._travel() + float(self.body.hand(self.run.seen.positions)[0])

    @property
    def spot(self) -> Spot:
        """The hand's position in `odom`, with its height above the floor."""
        at, (ahead, left, up) = self.run.seen.odometry, self.body.hand(self.run.seen.positions).tolist()
        cos, sin = math.cos(at.yaw), math.sin(at.yaw)
        return Spot(at.x + cos * ahead - sin * left, at.y + sin * ahead + cos * left, up)

    @property
    def heading(self) -> float:
        """How far the base has turned to the left in this run, in rad. It goes on past half a turn."""
        self._turned += math.remainder(self.run.seen.odometry.yaw - self._first_yaw - self._turned, math.tau)
        return self._turned

    @property
    def yaw(self) -> float:
        """The base's yaw in `odom`, in rad. It does not wrap within a run."""
        return self._first_yaw + self.heading

    @property
    def axle(self) -> complex:
        """The base's position in `odom`, as x + iy in m."""
        return complex(self.run.seen.odometry.x, self.run.seen.odometry.y)

    @property
    def ahead(self) -> complex:
        """The unit direction in `odom` in which the base faces."""
        return cmath.rect(1, self.run.seen.odometry.yaw)

    def heading_to(self, point: complex) -> float:
        """The heading in rad at which the base would face a point of `odom`."""
        yaw = cmath.phase(point - self.axle)
        return self.heading + math.remainder(yaw - self.run.seen.odometry.yaw, math.tau)

    def reach_of(self, point: complex) -> float:
        """The reach of a point of `odom`, in m."""
        origin = self._origin
        return ((point - complex(origin.x, origin.y)) / cmath.rect(1, origin.yaw)).real

    def drive(
        self, reach: float, *, speed: float = BASE_SPEED, until: Condition = never, within: float = BASE_ARRIVED
    ) -> Steps[bool]:
        """Drive at up to `speed` m/s until the hand is at this reach. Returns whether `until` ended it.

        With a wider tolerance `within`, in m, it does not wait for the base to rest.
        """
        deadline = self.run.elapsed + 2 * abs(reach - self.reach) / speed + BASE_PATIENCE
        while not (ended_early := until()):
            error = self._steer(reach, speed)
            if abs(error) < within and (within > BASE_ARRIVED or abs(self.run.seen.odometry.speed) < BASE_STILL):
                break
            if self.run.elapsed > deadline:
                raise Stuck(f"the base stopped {abs(reach - self.reach) * 1e3:.0f} mm short: it is blocked")
            yield
        self.run.command.twist = (0.0, 0.0)
        yield
        return ended_early

    def turn(
        self, heading: float, *, speed: float = TURN_SPEED, until: Condition = never, within: float = TURN_ARRIVED
    ) -> Steps[bool]:
        """Turn on the spot to `heading` rad, and take that as the line. Returns whether `until` ended it.

        With a wider tolerance `within`, in rad, it does not wait for the base to rest.
        """
        deadline = self.run.elapsed + 2 * abs(heading - self.heading) / speed + BASE_PATIENCE
        while not (ended_early := until()):
            error = heading - self.heading
            if abs(error) < within and (within > TURN_ARRIVED or abs(self.run.seen.odometry.turn_rate) < TURN_STILL):
                break
            if self.run.elapsed > deadline:
                raise Stuck(f"the base stopped {math.degrees(abs(error)):.1f}° short of a turn: it is blocked")
            rate = min(speed, TURN_GAIN * abs(error))
            self.run.command.twist = (0.0, math.copysign(rate, error))
            yield
        self.run.command.twist = (0.0, 0.0)
        yield
        self.take_line()
        return ended_early

    def take_line(self, heading: float | None = None) -> None:
        """From now on, drive along the line on which the base stands. Reaches from before no longer hold.

        With a `heading` in rad, the base turns to that during the next moves.
        """
        here = self.run.seen.odometry
        self._origin = here if heading is None else replace(here, yaw=self._first_yaw + heading)

    def _travel(self) -> float:
        """How far the base has driven along its line, in m."""
        return self.reach_of(self.axle)

    def _steer(self, reach: float, speed: float = 2 * BASE_SPEED) -> float:
        """Drive towards where the base belongs once the arm has moved on a little. Returns the error in m."""
        seen = self.run.seen
        soon = {name: seen.positions[name] + BASE_LEAD * seen.velocities[name] for name in self.body.arm}
        error = reach - self._travel() - float(self.body.hand(soon)[0])
        if self.fence and (towards := (self.ahead / self.fence[1]).real) > 0:
            error = min(error, max(((self.fence[0] - self.axle) / self.fence[1]).real / towards, 0.0))
        speed = min(speed, abs(error) / BASE_LEAD, math.sqrt(2 * BASE_BRAKING * abs(error)))
        turn = HEADING_GAIN * math.remainder(self._origin.yaw - seen.odometry.yaw, math.tau)
        self.run.command.twist = (math.copysign(speed, error), min(max(turn, -TURN_SPEED), TURN_SPEED))
        return error
