"""Makes a follower arm copy a puppet."""

import math
from pathlib import Path

import numpy as np

from gripstack.core.behaviour.base import Failure, Host, Steps
from gripstack.core.behaviour.exchange import Command, Observation
from gripstack.core.behaviour.services import service
from gripstack.core.config.description import Description
from gripstack.core.model.robot_model import Array, RobotModel
from gripstack.errors import GripstackError
from gripstack.puppet.board.driver import PUPPET_JOINTS, JointSample
from gripstack.puppet.follower import Follower
from gripstack.puppet.joint_map import JointMap, Pairing, write_pairs
from gripstack.puppet.lookout import MIRROR_SHARE
from gripstack.puppet.planner import HORIZON
from gripstack.puppet.readings import Readings
from gripstack.puppet.settings import MirrorSettings
from gripstack.puppet.steering import Steering

CAUGHT_UP = 0.05  # rad
NOTICE_PERIOD = 0.5  # s between two statuses that say what holds the follower back
APPROACHING = "bringing the follower to the puppet"


def follower_of(rig: Description, settings: MirrorSettings) -> tuple[RobotModel, JointMap]:
    """The follower's model and joint map. A relative path starts at the rig file."""
    urdf, joint_map = (
        rig.path.parent / Path(name).expanduser() for name in (settings.follower_urdf, settings.joint_map)
    )
    model = Follower(RobotModel.load(urdf) if settings.follower_urdf else rig.model, settings, rig)
    return model, JointMap(model, joint_map if settings.joint_map else None)


class Mirror(Steering):
    """The puppet's samples come with the observations, or through `hear`. Step it between them too, for silence."""

    group, parameters = "puppet", MirrorSettings
    steady_stages = ("mirroring",)
    replayable = False  # its node records no steps
    ros_link = "gripstack.puppet.ros.mirror_link:MirrorLink"

    def __init__(self, model: RobotModel, joint_map: JointMap, settings: MirrorSettings) -> None:
        super().__init__("puppet", model, settings, MIRROR_SHARE)
        self._map = joint_map
        self.readings = Readings(settings, joint_map.endless)
        self._pairing = Pairing((), ())
        self._offset = np.zeros(0)  # the map's, plus whole turns, plus what the clutch has slipped
        self._clutched = False
        self._fault = ""  # the first in this run: good readings that follow do not undo it
        self._followed = 0  # the number of the last sample that was steered to
        self._noticed_at = 0.0

    @classmethod
    def create(cls, rig: Description, host: Host) -> "Mirror":
        settings = host.settings()
        return cls(*follower_of(rig, settings), settings)

    def hear(self, now: float, sample: JointSample) -> None:
        """Take one of the puppet's samples."""
        self.readings.take(now, *sample)
        self._fault = self._fault or self._puppet_problem(now)

    def step(self, seen: Observation) -> Command:
        if sample := seen.reports.get(PUPPET_JOINTS.topic):
            self.hear(seen.time, sample)
        return super().step(seen)

    @service
    def engage(self, settings: MirrorSettings) -> int:
        """Have the follower go to the puppet's pose, and then copy it."""
        self._check_idle()
        if silent := self.readings.problem(self.seen.time, ()):
            raise GripstackError(silent)
        self._pairing = self._map.pairing(self.readings.names)
        if problem := self._puppet_problem(self.seen.time):
            raise GripstackError(problem)
        self._take_over(self._pairing, settings)
        self.readings.retune(settings)

        here = self.planner.plan.rest
        offsets = {pair.follower: pair.offset for pair in self._pairing.pairs}
        self._offset = np.array([offsets.get(name, held) for name, held in zip(self.joints, here, strict=True)])
        turns = np.round((here - self._target()[0]) / math.tau)  # an endless joint takes the short way round
        self._offset += np.where(self.planner.limits.continuous, math.tau * turns, 0.0)
        self._clutched, self._fault, self._noticed_at = False, "", 0.0
        return self._begin(self._mirror, joints=",".join(self.joints), pairs=write_pairs(self._pairing.pairs))

    @service
    def disengage(self, settings: MirrorSettings) -> str:
        """End the mirroring. The follower brakes."""
        answer = f"ended run {self.status.run}" if self.running else "nothing was running"
        self._abort("done", "disengaged")
        return answer

    @service
    def clutch(self, settings: MirrorSettings, data: bool) -> str:
        """While it is on, the follower rests. Afterwards it goes on from there, wherever the puppet now is."""
        if not self.running or self.status.stage not in ("mirroring", "clutched"):
            raise GripstackError(f"the clutch works while mirroring, and the stage is {self.status.stage}")
        self._clutched = data
        return "the follower rests" if data else "the follower goes on"

    def _mirror(self) -> Steps[None]:
        self.report("approach", APPROACHING)
        yield from self._take_hold(self._check_puppet)
        yield from self._approach(self._follow, CAUGHT_UP)
        while True:
            yield from self._copy()
            yield from self._slip()

    def _copy(self) -> Steps[None]:
        self.report("mirroring")
        while not self._clutched:
            self._follow(self.planner.limits.speed)
            left_behind = self.planner.obstacle and not self._is_within(CAUGHT_UP)
            if self.planner.stuck or left_behind:  # the puppet can now go anywhere without the follower
                self.report("approach", self._hindrance())
                yield
                yield from self._approach(self._follow, CAUGHT_UP)
                self.report("mirroring")
            yield

    def _slip(self) -> Steps[None]:
        self.report("clutched", "the puppet moves alone")
        while self._clutched:
            self._check_puppet()
            self._check_following()
            yield
        self._check_puppet()
        self._offset += self.planner.plan.rest - self._target()[0]
        self._forget_wishes()

    def _follow(self, speed: Array) -> bool:
        """Steer to the latest sample, if it is a new one."""
        self._check_puppet()
        if self._followed == self.readings.samples:
            return False
        self._followed = self.readings.samples
        position, velocity = self._target()
        self._steer(position, velocity, speed, self.settings.lead_s + HORIZON)
        self._notice()
        return True

    def _is_waiting(self) -> bool:
        return self.planner.stuck or self.planner.obstacle is not None

    def _notice(self) -> None:
        reason = self._hindrance() or (APPROACHING if self.status.stage == "approach" else "")
        if reason != self.status.reason and self.elapsed > self._noticed_at + NOTICE_PERIOD:
            self._noticed_at = self.elapsed
            self.report(self.status.stage, reason)

    def _hindrance(self) -> str:
        """What holds the follower back, or nothing."""
        if self.planner.obstacle:
            return f"held back, since {self.planner.obstacle}"
        if self.planner.limited_by:
            return f"held back by {self.planner.limited_by}"
        if any(gripper.holding_on for gripper in self._in_use.values()):
            return "the gripper keeps what it may hold: open the puppet's jaw further to let go"
        return ""

    def _target(self) -> tuple[Array, Array]:
        position, velocity = self._offset.copy(), 0 * self._offset
        for pair in self._pairing.pairs:
            index, joint = self.joints.index(pair.follower), self.readings.joints[pair.puppet]
            position[index] += pair.gain * joint.position
            velocity[index] = pair.gain * joint.velocity
        return position, velocity

    def _puppet_problem(self, now: float) -> str:
        return self.readings.problem(now, (pair.puppet for pair in self._pairing.pairs))

    def _check_puppet(self) -> None:
        if problem := self._fault or self._puppet_problem(self.seen.time):
            raise Failure(problem)
