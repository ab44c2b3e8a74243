"""The moves that the tasks share, beyond those of a pick."""

import math
from collections.abc import Sequence

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.core.behaviour.glide import Pose
from gripstack.core.behaviour.waiting import Condition, lasting, never
from gripstack.hand.anatomy import SIDES
from gripstack.hand.driving import BASE_ARRIVED, BASE_BRAKING, BASE_SPEED
from gripstack.hand.holder import Holder
from gripstack.hand.load import IN_SHAPE, LIGHT_TOUCH
from gripstack.hand.moves import Moves
from gripstack.hand.settings import HandSettings
from gripstack.hand.support import DESK_DOUBT, LOST_FOR
from gripstack.hand.tasks.fingertips import JOINTS, Fingertips

TIP_GAP = 0.015  # m between a fingertip and what it passes
GENTLE_SPEED = 0.04  # m/s
LANDING_SPEED = 0.02  # m/s; if the stop comes late, a U-link that gives way faster looks like a runaway to its board
YIELDING = 0.6  # N·m: bears a finger's own weight, and gives way to little more
GIVES = 0.01  # rad by which a U-link gives way, once the arm's play is taken up
NEARLY = 0.8  # of its torque, at which it need not give way
PRESS_SPEED = 0.012  # m/s
MOST_SAG = 0.04  # m of such play
PRESS_TRAVEL = 0.06  # rad past the contact, so that a pressing finger follows the surface


class TaskMoves(Moves):
    """One task's moves: those of a pick, and those that work with a fingertip."""

    def __init__(self, run: Holder, settings: HandSettings) -> None:
        super().__init__(run, settings)
        self.tips = Fingertips(run.body)
        self._set_off_at, self._parked = -math.inf, False

    def drive(
        self, reach: float, *, speed: float = BASE_SPEED, until: Condition = never, within: float = BASE_ARRIVED
    ) -> Steps[bool]:
        """Like a pick's drive, but gathering speed slowly: a wheel that skids turns the base, unseen by odometry."""
        self._set_off_at = self.run.elapsed
        return (yield from super().drive(reach, speed=speed, until=until, within=within))

    def _steer(self, reach: float, speed: float = 2 * BASE_SPEED) -> float:
        if self._parked:
            return 0.0
        return super()._steer(reach, min(speed, BASE_BRAKING * (self.run.elapsed - self._set_off_at)))

    def swing(self, height: float, side: float, *, speed: float = math.inf, until: Condition = never) -> Steps[bool]:
        """Like `elevate`, but the base stands still, since it would throw the arm about in its play."""
        self._parked = True
        try:
            return (yield from self.elevate(height, side=side, speed=speed, until=until, park=False))
        finally:
            self._parked = False

    def back_feels(self, side: str) -> bool:
        """Whether anything at all presses on the back of an F-link."""
        return self.force(self.body.backs[SIDES.index(side)]) > LIGHT_TOUCH

    def begin(self, pose: Pose) -> Steps[None]:
        """Check that the hand is empty, and shape the fingers where they have room."""
        yield from self.start_empty()
        yield from self.reshape(pose)

    def reshape(self, pose: Pose) -> Steps[None]:
        """Bring the fingers to a pose with their full torque, from high enough for an F-link to swing."""
        yield from self.end_limits()
        if max(abs(self.run.seen.positions[name] - angle) for name, angle in pose.items()) > IN_SHAPE:
            room = self.body.sweep_depth + TIP_GAP
            if self.height < room:
                yield from self.rise(room)
            yield from self.shape(pose)

    def advance(self, reach: float) -> Steps[None]:
        """Drive to a reach through what should be free air. Fails if a finger touches something."""
        if (yield from self.drive(reach, until=self.touching)):
            raise Failure("a finger ran into something as the base drove forward")

    def feel_down(self, sides: Sequence[str], lowest: float, what: str) -> Steps[float]:
        """Lower hanging fingertips until their switches close. Returns the surface's height above the desk, in m.

        If they get down to the height `lowest`, the run fails for not having felt `what`.
        """
        self.limit_torques([JOINTS[side][0] for side in sides], YIELDING)
        surface = math.nan  # at the first touch: once the arm has stopped, it is pressing, and reads too low

        def depth() -> float:
            return max(self.tips.depth(side, self.run.seen.positions) for side in sides)

        def felt() -> bool:
            nonlocal surface
            if touches := all(self.closed(f"{side}_scoop") for side in sides):
                surface = self.height - depth()
            return touches

        if not (yield from self.swing(lowest + depth(), self.side, speed=LANDING_SPEED, until=felt)):
            raise Failure(f"the fingertip did not feel {what}")
        return surface

    def feel_desk(self, sides: Sequence[str]) -> Steps[float]:
        """Set hanging fingertips down beside an object. Returns the desk's height there, in m."""
        desk = yield from self.feel_down(sides, -DESK_DOUBT, "the desk")
        if desk > DESK_DOUBT:
            raise Failure("a fingertip came down too soon: the object is too wide, or far off centre")
        return desk

    def bear_down(self, side: str, torque: float, sag: float = MOST_SAG) -> Steps[None]:
        """Press down with a fingertip that already touches, with `torque` N·m at its U joint.

        The arm sinks by up to `sag` m, until the U-link bears that: a hard press lifts the arm within its gears' play.
        """
        joint = JOINTS[side][0]
        yield from self.ease([joint])
        self.limit_torques([joint], torque)
        given_way = self.run.seen.positions[joint] + GIVES

        def bears() -> bool:
            seen = self.run.seen
            return seen.positions[joint] > given_way or seen.efforts.get(joint, 0.0) < -NEARLY * torque

        yield from self.rise(self.height - sag, speed=PRESS_SPEED, until=bears, park=False)
        yield from self.shape({joint: self.run.seen.positions[joint] - PRESS_TRAVEL}, settle=False)

    def slipped(self, side: str) -> Condition:
        """A condition for a pressing fingertip having lost its surface. A switch that only flickers does not count."""
        return lasting(self.run, LOST_FOR, lambda: not self.closed(f"{side}_scoop"))

    def back_out(self, height: float, reach: float) -> Steps[None]:
        """Rise to at least `height`, reverse to `reach`, and remove the torque limits."""
        self.run.report("retreat", "lifts the fingers and backs away")
        if self.height < height:
            yield from self.rise(height)
        yield from self.drive(min(reach, self.reach))
        yield from self.end_limits()
        self.run.clear = True
