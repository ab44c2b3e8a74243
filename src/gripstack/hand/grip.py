"""Closed-loop grip force, from the fingers' own sensors. A motor's torque alone says little: parts and levers vary."""

import statistics
from collections.abc import Sequence

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.core.behaviour.waiting import Condition, never
from gripstack.hand.load import TOUCH
from gripstack.hand.moves import Moves

PERIOD = 0.1  # s of readings behind each correction
GAIN = 0.6  # of the error, in each correction
STEP = 0.1  # of the cap, at the most: a sudden rise overshoots, and sponge drives a joint back after a sudden fall
GIVING = 0.02  # rad/s from which the fingers still sink into their sponge, so that the force is yet to come
TOO_HARD = 0.4  # of the wanted force: an excess that is eased. A sensor creeps, and is slow to let go
REACHED = 0.08  # of the wanted force: an error that needs no correction
PATIENCE = 2.0  # s; a motor may be too weak for the wanted force


class Unmeasured(Failure):
    """The force sensors read nothing, with all the torque that the limit allows."""


class Grip:
    """Regulates a grip's force through the torque limit of its joints. Call `regulate` at each step.

    `sides` names each finger's force sensors, and `lever` is the least torque in N·m that one more newton can take. The
    limit stays between `torque` and `cap`, in N·m, whatever the sensors say.
    """

    def __init__(
        self,
        move: Moves,
        joints: Sequence[str],
        sides: Sequence[Sequence[str]],
        lever: float,
        torque: float,
        cap: float,
    ) -> None:
        self.force = 0.0  # N on the finger that presses harder
        self._move, self._joints, self._sides, self._lever = move, joints, sides, lever
        self._torque = min(torque, cap)
        self.cap, self._least = cap, self._torque
        self._friction = max(move.body.friction_torque[name] for name in joints)
        self._wanted = 0.0
        self._readings: list[list[float]] = []
        self._since = move.run.elapsed

    def squeeze(self, force: float, until: Condition = never) -> Steps[bool]:
        """Bring the force to `force` N, or as near as the motors can. Returns whether `until` ended it."""
        run = self._move.run
        self._wanted, self._readings, self._since = force, [], run.elapsed
        deadline, first_torque = run.elapsed + PATIENCE, self._torque
        while not until():
            reached = self.regulate() and self.force > (1 - REACHED) * force
            if reached or run.elapsed > deadline:
                if self.force <= TOUCH and run.load.gripped:
                    names = ", ".join(name for side in self._sides for name in side)
                    raise Unmeasured(
                        f"the squeeze cannot be measured: {names} read nothing at the most torque that max_force_n "
                        "allows. Check them, or raise the limit"
                    )
                # What overcame the gears' friction would add to the force once they shake. The cap allows for that.
                if first_torque < self._torque < self.cap:
                    self._press(self._torque - self._friction)
                return False
            yield
        return True

    def regulate(self, harder: bool = True) -> bool:
        """Take a reading, and correct the torque once in each `PERIOD`. Returns whether `force` was updated.

        Without `harder`, it only ever eases the grip.
        """
        run = self._move.run
        self._readings.append([self._move.force(side) for side in self._sides])
        if run.elapsed - self._since < PERIOD - 1e-6:
            return False
        self.force = max(statistics.median(side) for side in zip(*self._readings, strict=True))
        self._readings, self._since = [], run.elapsed
        error = self._wanted - self.force
        # Pressing harder on nothing would only strike the object when it is met again. But an A201 may read nothing
        # under 2.7 N, so other signs of a grip count too.
        in_contact = self.force > TOUCH or run.load.gripped
        giving = any(run.seen.velocities[name] < -GIVING for name in self._joints)
        too_soft = harder and not giving and error > REACHED * self._wanted
        if in_contact and (too_soft or -error > TOO_HARD * self._wanted):
            step = STEP * self.cap
            self._press(self._torque + min(max(GAIN * self._lever * error, -step / 2), step))
        return True

    def _press(self, torque: float) -> None:
        self._torque = min(max(torque, self._least), self.cap)
        self._move.limit_torques(self._joints, self._torque)
