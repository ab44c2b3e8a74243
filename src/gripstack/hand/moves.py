"""The moves that the hand's procedures are made of. Each can end on a sensor's reading.

Lengths are in m and angles in rad. A *height* is above the desk.
"""

import math
from collections.abc import Iterable, MutableSequence, Sequence

import numpy as np

from gripstack.core.behaviour.base import Failure, Steps, Stuck
from gripstack.core.behaviour.glide import Path, Pose, glide
from gripstack.core.behaviour.waiting import Condition, never, wait
from gripstack.core.control.trajectory import Point, Trajectory
from gripstack.hand.anatomy import F_JOINTS, FINGERS, SCISSOR
from gripstack.hand.driving import BASE_SPEED, Driving
from gripstack.hand.echoes import LEAST_PINGS, Reading, consensus
from gripstack.hand.holder import Holder
from gripstack.hand.load import TOUCH
from gripstack.hand.settings import HandSettings

CHECK_TIME = 0.5  # s for which a lifted object is watched, before it is claimed
WAYPOINT_SPACING = 0.08  # m
RANGER_PATIENCE = 0.6  # s without a usable ping
DESK_RANGE = 0.05  # m by which the desk may differ from its parameter
CLEARANCE = 0.025  # m between the hand and what it passes
SHORT_RAMP = 0.12  # s, for a move of the fingers that goes nowhere
OVERTRAVEL = 0.2  # rad past the contact, so that a squeeze follows an object that gives
RELAXED = 0.06  # rad by which a grip opens, for its sponge to spring back
PRESS_PASSES = 8  # that a weak motor gets, to catch up with its path
STALLED = 0.03  # rad/s under which a pressing finger has stopped
OPENING_TORQUES = {SCISSOR: 0.8, **dict.fromkeys(F_JOINTS, 1.2)}  # N·m; the U joints squeeze in no grip
OPENED = 0.03  # rad short of the open pose
EMPTY_TIME = 0.15  # s for which the hand must feel nothing, before a task moves it
SLIPPED_IN_LIFT = "the object slipped as it was lifted"
TOO_NEAR_RANGER = "something is too near the ranger to be measured"
SILENT_RANGER = (
    "the ranger is silent: check its wires, or cycle its power if it is an HC-SR04 whose Echo stays high; "
    "/diagnostics says which"
)


class Moves(Driving):
    """One run's moves of the fingers and the arm, with the base to keep the hand in its place."""

    def __init__(self, run: Holder, settings: HandSettings) -> None:
        super().__init__(run)
        self.settings = settings
        self._ping_stamp: float | None = None
        self.backed = 0.0  # m by which `start_empty` has reversed
        self.listen()

    @property
    def desk(self) -> float:
        """The desk's top above the floor, in m: as the arm felt it, or until then by its parameter."""
        return self.settings.table_height_m if self.run.desk is None else self.run.desk

    def found_desk(self, height: float) -> None:
        """Count heights from a desk that was felt at this height, in m. A release does so too."""
        self.run.desk = self.desk + height
        self.run.note(desk_mm=self.desk * 1e3)

    @property
    def height(self) -> float:
        """The hand's height above the desk, in m."""
        return float(self.body.hand(self.run.seen.positions)[2]) - self.desk

    @property
    def side(self) -> float:
        """The hand's distance to the left of the base's centre line, in m."""
        return float(self.body.hand(self.run.seen.positions)[1])

    @property
    def way_out(self) -> float:
        """How far the hand must reverse, in m, to be clear of any object that it has been over."""
        return self.body.max_grasp_radius + self.body.geometry.finger_length / 2 + CLEARANCE

    def force(self, sensors: Iterable[str]) -> float:
        """The sum of these force sensors, in N."""
        return sum(self.run.seen.forces.get(name, 0.0) for name in sensors)

    def pressed(self, sensors: Iterable[str]) -> bool:
        """Whether these force sensors together read more than `TOUCH`."""
        return self.force(sensors) > TOUCH

    def closed(self, switch: str) -> bool:
        """Whether a switch is closed."""
        return self.run.seen.switches.get(switch, False)

    def pinching(self) -> bool:
        """Whether both pads of the scissors touch."""
        return all(map(self.closed, self.body.pads))

    def grasping(self) -> bool:
        """Whether the backs of both F-links touch."""
        return all(map(self.pressed, self.body.backs))

    def touching(self) -> bool:
        """Whether any switch is closed, or any F-link is pressed."""
        body = self.body
        return any(self.run.seen.switches.values()) or any(map(self.pressed, (body.fronts, *body.backs)))

    def shape(
        self, *poses: Pose, speed: float = math.inf, until: Condition = never, settle: bool = True
    ) -> Steps[bool]:
        """Move the fingers through poses, at no more than `speed` rad/s. Returns whether `until` ended it."""
        start = {name: self.run.seen.positions[name] for name in poses[-1]}
        travel = np.abs(np.diff([[pose[name] for name in start] for pose in (start, *poses)], axis=0)).max(axis=1)
        path = Path(self.body.model, [start, *poses], float(travel.sum()) / speed)
        return (yield from glide(self.run, path, until, settle=settle))

    def press(self, *poses: Pose, speed: float = math.inf, until: Condition = never) -> Steps[bool]:
        """Like `shape`, for fingers under a torque limit: waits for a weak motor. Returns whether `until` ended it."""
        for _ in range(PRESS_PASSES):
            if (yield from self.shape(*poses, speed=speed, until=until, settle=False)):
                return True
            seen, poses = self.run.seen, poses[-1:]
            if not any(abs(seen.velocities[name]) > min(STALLED, speed / 10) for name in poses[0]):
                break
        return False

    def limit_torques(self, joints: Iterable[str], torque: float) -> None:
        """Cap these joints at `torque` N·m, or at what their motors bear if that is less. Infinity removes the cap."""
        for name in joints:
            bearable = min(self.body.hold_torque[name], self.body.model.joints[name].max_squeeze)
            self.run.command.effort_limits[name] = torque if math.isinf(torque) else min(torque, bearable)

    def end_limits(self) -> Steps[None]:
        """Give the joints their full torque again, a step before they are next moved. The fingers must be clear."""
        self.limit_torques((*FINGERS, self.body.swivel), math.inf)
        yield

    def ease(self, joints: Iterable[str]) -> Steps[None]:
        """Stop pressing. A joint that is sent past the object would strike it as soon as its torque limit rises."""
        yield from self._loosen(joints, 0.0)

    def lean(self, joints: Sequence[str], speed: float) -> Steps[None]:
        """Send torque-limited fingers on past what they touch, at `speed` rad/s. Their limit ends that move.

        If they went faster, they would sink too far into their sponge, and it would drive them back.
        """
        model, positions = self.body.model, self.run.seen.positions
        past = [max(positions[name] - OVERTRAVEL, model.joints[name].lower) for name in joints]
        self.run.command.trajectory = Trajectory(joints, [Point(OVERTRAVEL / speed, past)], self.run.source)
        yield

    def _loosen(self, joints: Iterable[str], by: float) -> Steps[None]:
        """Stop these joints where they are, but open those that grip `by` rad."""
        here = {name: self.run.seen.positions[name] for name in joints}
        freed = {name: angle + by * (name in (SCISSOR, *F_JOINTS)) for name, angle in here.items()}
        yield from glide(self.run, Path(self.body.model, [here, freed], ramp=SHORT_RAMP), settle=False)

    def open(self, *poses: Pose, speed: float = math.inf) -> Steps[None]:
        """End a squeeze, and open the fingers, still under a torque limit. The object must have support."""
        yield from self._loosen(poses[-1], RELAXED)  # sponge that drove a joint back would look like a swapped lead
        for name in poses[-1]:
            self.limit_torques([name], OPENING_TORQUES.get(name, self.body.hold_torque[name]))
        yield from self.press(*poses, speed=speed)
        for name, angle in poses[-1].items():
            joint = self.body.model.joints[name]
            goal = min(max(angle, joint.lower), joint.upper)
            short = abs(goal - self.run.seen.positions[name])
            if short > OPENED:
                raise Stuck(f"{name} stopped {joint.show(short)} short of open: it is jammed or blocked")

    def start_empty(self) -> Steps[None]:
        """Begin a task. It fails before anything moves, unless the ranger answers and the hand is empty."""
        run = self.run
        yield from self.measure(LEAST_PINGS)
        if (yield from wait(run, EMPTY_TIME, lambda: bool(run.obstacle()))):
            raise Failure(run.obstacle())
        run.desk, run.fence, run.proven = None, None, False
        depth = self.body.depth(run.seen.positions)
        above = self.settings.max_height_m + max(depth, self.body.sweep_depth) + CLEARANCE / 2
        if run.clear is None and run.load.shape not in ("palm", "scissors"):
            # The fingers may be round or over an object that no sensor shows.
            if self.height < above:
                yield from self.rise(above)
            self.backed = self.way_out
            yield from self.drive(self.reach - self.backed)
        run.clear, run.spot = True, None

    def come_back(self) -> Steps[None]:
        """Drive forward again by as much as `start_empty` reversed, as far as the ranger hears nothing in the way."""
        if self.backed:
            distance = yield from self.measure(pings=3)
            room = distance - self.body.geometry.finger_length - CLEARANCE
            yield from self.drive(self.reach + min(max(room, 0.0), self.backed), until=self.touching)

    def highest(self, height: float) -> float:
        """This height, or the greatest under it at which the arm can hold the hand level."""
        positions = self.run.seen.positions
        side, yaw = self.side, self.body.yaw(positions)
        while height > self.height and self.body.level_pose(self.desk + height, side, positions, yaw) is None:
            height -= CLEARANCE
        return max(height, self.height)

    def rise(
        self, height: float, *, speed: float = math.inf, until: Condition = never, park: bool = True
    ) -> Steps[bool]:
        """Go straight up or down to a height, however the arm is swung. Returns whether `until` ended it."""
        side, yaw = self.side, self.body.yaw(self.run.seen.positions)
        return (yield from self.elevate(height, side=side, yaw=yaw, speed=speed, until=until, park=park))

    def go(self, height: float, side: float = 0.0) -> Steps[None]:
        """Move the hand to a height and a side through what should be free air. Fails if it touches something."""
        if (yield from self.elevate(height, side=side, until=self.touching)):
            raise Failure("the hand touched something on its way")

    def elevate(
        self,
        height: float,
        *,
        side: float = 0.0,
        yaw: float = 0.0,
        forward: float = 0.0,
        fingers: Pose | None = None,
        speed: float = math.inf,
        until: Condition = never,
        park: bool = True,
    ) -> Steps[bool]:
        """Bring the level hand to a height, at up to `speed` m/s. Returns whether `until` ended it.

        The base drives so that the hand keeps its reach, or gains `forward` m in proportion to its climb. Without
        `park`, it does not wait for the base to arrive too. The `fingers` go to their pose on the way.
        """
        poses: list[Pose] = [{name: self.run.seen.positions[name] for name in self.body.arm}]
        here = self.body.hand(poses[0])[1:]
        there = np.array([side, height + self.desk])
        distance = float(np.linalg.norm(there - here))
        for y, z in np.linspace(here, there, 2 + int(distance / WAYPOINT_SPACING))[1:]:
            pose = self.body.level_pose(z, y, poses[-1], yaw)
            if pose is None:
                raise Failure(f"the arm cannot hold the hand level {height * 1e3:.0f} mm above the desk")
            poses.append(pose)
        if fingers:
            start = {name: self.run.seen.positions[name] for name in fingers}
            for index, share in enumerate(np.linspace(0, 1, len(poses)).tolist()):
                between = {name: angle + share * (fingers[name] - angle) for name, angle in start.items()}
                poses[index] = {**poses[index], **between}
        first_reach, first_height = self.reach, self.height

        def reach() -> float:
            if not forward or height == first_height:
                return first_reach + forward
            progress = (self.height - first_height) / (height - first_height)
            return first_reach + forward * min(max(progress, 0.0), 1.0)

        def done() -> bool:
            self._steer(reach())
            return until()

        ended_early = yield from glide(self.run, Path(self.body.model, poses, distance / speed), done)
        if park:
            yield from self.drive(reach())
        else:
            self.run.command.twist = (0.0, 0.0)
        return ended_early

    def travel(self, reach: float, fingers: Pose, until: Condition = never) -> Steps[bool]:
        """Drive to a reach while the fingers go to a pose. Returns whether `until` ended it."""

        def done() -> bool:
            self._steer(reach, BASE_SPEED)
            return until()

        if (yield from self.shape(fingers, until=done)):
            self.run.command.twist = (0.0, 0.0)
            return True
        return (yield from self.drive(reach, until=until, within=CLEARANCE / 4))

    def new_ping(self) -> float | None:
        """The range in m if a ping has come since the last call, else None.

        Call it at each step. It fails the run if the ranger is silent.
        """
        ping = self.run.seen.range
        if ping and ping.stamp != self._ping_stamp and not math.isnan(ping.distance):
            self._ping_stamp, self._pinged_at = ping.stamp, self.run.elapsed
            return ping.distance
        if self.run.elapsed - self._pinged_at > RANGER_PATIENCE:
            raise Failure(SILENT_RANGER)
        return None

    def hear(self, pings: MutableSequence[float]) -> None:
        """Append the range of a new ping to `pings`, if one has come. Call it at each step."""
        if (ping := self.new_ping()) is not None:
            pings.append(ping)

    def listen(self) -> None:
        """Disregard the pings so far, and start the wait for the next one anew."""
        ping = self.run.seen.range
        self._ping_stamp, self._pinged_at = ping.stamp if ping else None, self.run.elapsed

    def read(self, pings: int, meanwhile: Condition = never) -> Steps[Reading]:
        """The consensus of so many new pings. `meanwhile` is called at each step."""
        ranges: list[float] = []
        self.listen()
        while len(ranges) < pings:
            yield
            meanwhile()
            self.hear(ranges)
        return consensus(ranges)

    def measure(self, pings: int) -> Steps[float]:
        """The range in m on which so many new pings agree, or an infinite one. Ghosts and lost echoes do not count."""
        return (yield from self.read(pings)).distance
