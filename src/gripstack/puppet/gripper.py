"""A follower's gripper: what its joint's position and effort say that it holds, and where it may therefore be sent.

A jaw that may hold something is *kept*: it can close, but only an opening of the puppet's jaw opens it. It is sent a
little past where it is. If it gets there without effort it is empty, and if not, that is the squeeze.
"""

import math
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from gripstack.core.behaviour.exchange import Observation
from gripstack.core.model.collision.skeleton import leader
from gripstack.core.model.robot_model import Array, RobotModel
from gripstack.errors import GripstackError, InputError
from gripstack.puppet.follower import Follower
from gripstack.puppet.jaws import Weight, find_jaws, shutting_way
from gripstack.puppet.joint_map import Pair
from gripstack.puppet.limits import LEVER
from gripstack.puppet.settings import MirrorSettings

OPENING = 0.1  # rad by which the puppet's jaw must open, for `PROOF_TIME`, to let a load go
NEAR = 0.02  # rad within which a jaw is at a limit, or at an object's surface
STILL = 0.005  # rad that a jaw at rest may move in `PROOF_TIME`
MOVING = 0.15  # rad/s from which a jaw is not at rest, though a late link repeats its last position
PROOF_TIME = 0.08  # s for which a sign must last; longer than a glitch, or a board's test of its encoder
CLAIM_TIME = 0.2  # s; a heavy jaw that turns back under its cap also stands and presses, for less than this
TOUCH_SHARE = 0.02  # of the URDF's effort limit: what counts as a load on another maker's gripper


class Gripper:
    """One jaw joint of the follower. Call `feel` with every observation.

    Its arguments and results are joint positions in rad or m. Inside it works with *closures*, which are in rad and
    grow towards the load.
    """

    def __init__(self, model: Follower, name: str, settings: MirrorSettings) -> None:
        self.name, self._joint, self._motor = name, model.joints[name], model.motors.get(name)
        self.radian = LEVER if self._joint.prismatic else 1.0
        self._shut = {"lower": -1.0, "upper": 1.0}.get(settings.gripper_shut) or shutting_way(model, self._joint)
        self._side = self._shut  # a jaw that presses outwards, as inside a cup, has the other
        self._weight = Weight(model, name)
        self._most, self._touch = 0.0, TOUCH_SHARE * self._joint.max_effort
        if self._motor:
            self._most = min(self._motor.hold_torque_nm, self._joint.max_squeeze)
            self._touch = max(2 * self._motor.friction_nm, TOUCH_SHARE * self._most)
        self._limits = self._joint.lower, self._joint.upper
        self._depth, self._own_cap, self._found_cap = settings.grip_depth_rad, self._cap_of(settings), 0.0
        self.kept = False
        self._resisted = 0.0  # the direction (1 or -1) in which it has been pressing for a while at rest, or 0
        self.claimed = False  # whether it presses so hard that only an object explains it
        self.holding_on = False  # whether it is kept shut although the puppet asks for a wider position
        self._position = self._still_at = math.nan
        self._torque = self._effort = math.nan  # as reported, and less the jaw's weight
        self._now = 0.0
        self._signs: dict[str, tuple[float, float]] = {}  # each one's value, and since when
        self._still = False
        self._hold = self._tightest = -math.inf  # the least closure that is commanded, and the most that was wished

    @property
    def cap(self) -> float:
        """The effort cap to send to the bridge, in N·m or N. It is 0 for a joint that the bridge does not drive."""
        return self._found_cap or self._own_cap

    @property
    def hold(self) -> float:
        """The position that is commanded while the jaw is kept."""
        return self._placed(self._hold)

    @property
    def pressing(self) -> bool:
        """Whether its effort is more than its friction and its weight explain."""
        return abs(self._effort) > self._touch > 0

    @property
    def loaded(self) -> bool:
        """Whether it holds something or, for all that its sensors say at rest, may."""
        unknown = math.isnan(self._effort) and not (self._is_at_limit(-1.0) or self._is_at_limit(1.0))
        return bool(self._resisted) or unknown

    @property
    def undecided(self) -> bool:
        """Whether it is kept, and closing a little could still show that it is empty or loaded."""
        return self.kept and not self._resisted and not math.isnan(self._effort)

    def closure(self, position: float) -> float:
        """Convert a joint position to a closure in rad, or a joint speed to a closing speed in rad/s."""
        return self._side * position / self.radian

    def is_wider(self, positions: Array) -> NDArray[np.bool_]:
        """Whether each of these positions would let go of what the jaw holds now."""
        return self._side * (positions - self._position) < -NEAR * self.radian

    def may_lag_by(self, error: float) -> bool:
        """Whether an object in the jaws could explain this following error: the position less the command."""
        return self._side * error < 0

    def feel(self, seen: Observation, now: float) -> None:
        """Update the load from an observation. `now` is a steady time in s."""
        self._now, self._position = now, seen.positions.get(self.name, math.nan)
        self._effort = self._torque = seen.efforts.get(self.name, math.nan)
        if self._motor:
            self._effort = self._weight.excess(self._effort, seen.positions)
        elif not (self._effort and self._touch):  # drivers write zero for what they do not measure
            self._effort = math.nan
        moved = not abs(self._position - self._still_at) < STILL * self.radian
        self._still_at = self._position if moved else self._still_at
        self._still = self._lasts("still", not moved)
        fast = bool(self._motor) and abs(seen.velocities.get(self.name, 0.0)) > MOVING * self.radian
        way = 0.0 if moved or fast else self._pressing_way()
        firm = bool(way) and abs(self._effort) > self.cap / 2 and not self._is_at_limit(way)
        blind = math.isnan(self._position)
        if self._is_settled("way", way) or blind:
            self._resisted = way
        if self._is_settled("firm", way * firm, CLAIM_TIME if firm else PROOF_TIME) or blind:
            self.claimed = firm

    def take_over(self, lower: float, upper: float, settings: MirrorSettings) -> None:
        """Begin to command the jaw within these position limits, from what its sensors say now.

        A jaw that is shut or wide open, without effort, is empty. Any other is kept.
        """
        self._own_cap, self._depth, self._limits = self._cap_of(settings), settings.grip_depth_rad, (lower, upper)
        if self._motor and self._pressing_way() != self._resisted:
            raise GripstackError(f"the effort of {self.name} is changing: let the gripper come to rest")
        self._side, self._found_cap = self._resisted or self._shut, 0.0
        found = abs(self._torque)
        if self._motor and self._resisted and not math.isclose(found, self._own_cap, rel_tol=0.1):
            # Someone chose this grip for this object: a firmer one could crush it, and a gentler one drop it.
            self._found_cap = min(max(found, 2 * self._touch), self._most)
        self.kept, self.holding_on = False, False
        if self.pressing or not (self._is_at_limit(-1.0) or self._is_at_limit(1.0)):
            self.squeeze(self._position)

    def squeeze(self, surface: float) -> None:
        """Keep the jaw, and command it `grip_depth_rad` past `surface`, the position at which an object may be."""
        within_limits = self._placed(self.closure(surface) + self._depth)
        self._keep(self.closure(within_limits))

    def forget_wishes(self) -> None:
        """Measure an opening of the puppet's jaw only from its next position on."""
        self._tightest = -math.inf

    def permit_opening(self) -> None:
        """From now on, let the load go for any asked position that is wider than it."""
        self._tightest = math.inf

    def goal(self, wish: float, commanded: float) -> float | None:
        """The position to command in place of `wish`, which the puppet asks for; or None if the jaw may follow that.

        `commanded` is where the present plan has the jaw.
        """
        if not self.kept:
            self._side = self._resisted or self._shut
        wanted, here, sent = self.closure(wish), self.closure(self._position), self.closure(commanded)
        blocked = self._still and sent > here + self._depth / 2
        if self.kept:
            self._tightest = max(self._tightest, wanted)
            opened = self._lasts("opened", wanted < min(here - NEAR, self._tightest - OPENING))
            unresisted = abs(self._effort) <= self._touch and here > self._hold - self._depth / 3
            shut_on_nothing = not self.pressing and self._is_at_limit(self._shut)
            empty = self._lasts("empty", unresisted or shut_on_nothing)
            if empty or opened:
                self.kept, self._found_cap = False, 0.0
        elif (self._resisted or blocked) and wanted > here:
            self._keep(sent)
        self.holding_on = self.kept and wanted < here - OPENING
        if not self.kept:
            return None
        self._hold = max(self._hold, wanted)
        if blocked or self._resisted:
            self._hold = min(self._hold, here + self._depth)
        return self.hold

    def _keep(self, hold: float) -> None:
        self.kept, self._hold, self._tightest = True, hold, -math.inf
        self._signs.pop("opened", None)
        self._signs.pop("empty", None)

    def _placed(self, closure: float) -> float:
        """The joint position for a closure, within the limits."""
        return min(max(self._side * closure * self.radian, self._limits[0]), self._limits[1])

    def _pressing_way(self) -> float:
        """The direction in which the jaw presses, 1 or -1; or 0 if it presses on nothing, or only on its open limit.

        Only the efforts from gripstack's own boards have a sure sign. Any other is taken to shut the jaw.
        """
        way = math.copysign(1.0, self._effort) if self._motor else self._shut
        return way if self.pressing and (way == self._shut or not self._is_at_limit(way)) else 0.0

    def _is_at_limit(self, side: float) -> bool:
        lower, upper = self._limits
        limit = upper if side > 0 else lower
        return side * (limit - self._position) < NEAR * self.radian

    def _is_settled(self, sign: str, value: float, time: float = PROOF_TIME) -> bool:
        """Whether the named sign has had this value at every call for `time` s."""
        if sign not in self._signs or self._signs[sign][0] != value:
            self._signs[sign] = value, self._now
        return self._now - self._signs[sign][1] >= time

    def _lasts(self, sign: str, present: bool) -> bool:
        """Whether the named sign has been present at every call for `PROOF_TIME`."""
        return self._is_settled(sign, present) and present

    def _cap_of(self, settings: MirrorSettings) -> float:
        """The effort cap that the settings ask for, or InputError if this motor cannot grip with it."""
        if not self._motor:
            return 0.0
        least = min(2 * self._touch, self._most)
        cap = settings.max_grip_effort or max(self._most / 2, least)
        if not least <= cap <= self._most:
            unit = "N" if self._joint.prismatic else "N·m"
            raise InputError(
                f"max_grip_effort must be from {least:.3g} {unit}, under which {self.name} cannot tell a load from "
                f"its friction, to {self._most:.3g} {unit}, which it can press with for good"
            )
        return cap


def check_fingers(model: RobotModel, grippers: Collection[str], joints: Iterable[str], seen: Observation) -> None:
    """Raise GripstackError if a joint that is mounted on a jaw holds something, and is not watched as a gripper."""
    motors = model.motors if isinstance(model, Follower) else {}
    for name in sorted(motors.keys() & set(joints) - set(grippers)):
        if any(leader(joint) in grippers for joint in model.chain(model.joints[name].child).joints):
            load = Weight(model, name).excess(seen.efforts.get(name, math.nan), seen.positions)
            if abs(load) > 2 * motors[name].friction_nm:
                raise GripstackError(f"{name} holds something: put that down first, or name it in gripper_joints")


def gripper_joints(model: RobotModel, pairs: Sequence[Pair] = ()) -> list[str]:
    """The names of a follower's jaws: those in its settings, or else those that its URDF shows."""
    if not isinstance(model, Follower):  # a puppet lies limp, and holds nothing
        return []
    return find_jaws(model, pairs) if model.grippers is None else model.grippers
