"""One joint's way to its limit or to an obstacle, sent in pieces that end at rest a quarter of a second later."""

import math
from collections.abc import Collection

import numpy as np

from gripstack.core.behaviour.base import BaseBehaviour, Steps, Stuck
from gripstack.core.behaviour.glide import ARRIVED, STUCK_LAG, TOP_SPEED, Path, Pose
from gripstack.core.behaviour.planner import Planner
from gripstack.core.behaviour.waiting import Condition
from gripstack.core.control.trajectory import MAX_DURATION
from gripstack.core.model.collision.guard import Collision
from gripstack.errors import GripstackError, InputError

RESEND = 0.05  # s between pieces
HORIZON = (0.08, 0.16)  # s; the points of a piece, before the one at which it rests
BRAKING = 0.08  # s
RAMP = 0.15  # s to reach the speed
MARGINS = 1.5  # of the collision guard's, that a jog keeps: the joints are never quite where a check had them
DELAY = 0.05  # s by which a joint may follow its path, before that counts as a lag
STUCK_TIME = 0.5  # s for which the path waits for its joint


def plan_jog(planner: Planner, name: str, speed: float, positions: Pose, capped: Collection[str]) -> Path:
    """The path as far as a joint can go at a speed, or slower if it could not brake in time from that."""
    joint, here = planner.model.joints[name], positions[name]
    if not 0 < abs(speed) <= joint.max_speed:
        raise InputError(
            f"{name} cannot be jogged at {speed:g} {joint.unit}/s: "
            f"give it a speed of up to {joint.max_speed:g} either way, other than zero"
        )
    pace = min(abs(speed), TOP_SPEED * joint.max_speed, planner.accelerations.get(name, math.inf) * BRAKING)
    direction, least = math.copysign(1.0, speed), ARRIVED * joint.radian
    room = math.tau if joint.continuous else joint.upper - here if speed > 0 else here - joint.lower
    if room < least:
        raise GripstackError(f"{name} is at its {'upper' if speed > 0 else 'lower'} limit")

    def collision(travel: float) -> Collision | None:
        poses = [planner.guard.pose({**positions, name: at}) for at in (here, here + direction * travel)]
        return planner.guard.collision(np.array(poses), capped, share=MARGINS)

    if hit := collision(room):
        room, blocked = 0.0, room * hit.place
        while blocked - room > least / 2:
            middle = (room + blocked) / 2
            if nearer := collision(middle):
                hit, blocked = nearer, middle
            else:
                room = middle
        if room < least:
            raise GripstackError(f"{name} cannot go further, since {hit}")
    elif joint.continuous:  # every turn is like the first
        room = pace * MAX_DURATION
    return Path(planner.model, [{name: here}, {name: here + direction * room}], room / pace, RAMP)


def follow(run: BaseBehaviour, path: Path, until: Condition) -> Steps[bool]:
    """Send a path of one joint, which waits whenever that lags. Returns whether `until` came before its end."""
    joint = path.model.joints[path.joints[0]]
    direction = np.sign(path.at(path.duration) - path.at(0.0))[0]
    time, sent_at, followed_at = 0.0, -math.inf, run.elapsed
    while not until():
        if time >= path.duration:
            return False
        if run.elapsed - sent_at >= RESEND - 1e-6:
            run.command.trajectory, sent_at = path.piece(time, run.source, HORIZON, BRAKING), run.elapsed
        before = run.elapsed
        yield
        lag = direction * (path.at(time - DELAY)[0] - run.seen.positions[joint.name])
        if lag < STUCK_LAG * joint.radian:
            time, followed_at = time + run.elapsed - before, run.elapsed
        elif run.elapsed - followed_at > STUCK_TIME:
            raise Stuck(f"{joint.name} stood still, {joint.show(lag)} behind its path: it is jammed or blocked")
    return True
