"""The gentle motion whose recording shows the most: a time at rest, each joint in turn, and then the base.

Slow moves show friction, fast ones strength, and hops inertia. Each ends at rest, so that a ranger or a gyroscope can
measure it too.
"""

import math
import statistics
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.core.behaviour.exchange import Observation
from gripstack.core.behaviour.glide import RAMP
from gripstack.core.behaviour.planner import Planner, require_homed
from gripstack.core.behaviour.verbs import Behaviour
from gripstack.core.config.description import Description
from gripstack.core.control.wheels import Kinematics
from gripstack.core.model.robot_model import Joint
from gripstack.errors import GripstackError, InputError
from gripstack.fit.moves import turn_per_rad

SPEED_SHARE = 0.6  # of a joint's limit, at the most
BASE_SPEED, BASE_TURN_RATE = 0.2, 0.8  # m/s and rad/s, at the most
BASE_TURN = math.radians(30)
HOP_TIME = 0.16  # s in which a hop reaches its speed; `move` allows no less than 0.15
GLIDE_TIME = 0.8  # s over the whole travel, at the least, so that a glide has a steady part
CREEP, CREEP_TIME = 0.12, 2.0  # a share of the top speed, and for how many s
PROBE, PROBE_SPEEDS = math.radians(12), (0.15, 0.35)  # wider than any backlash, and shares of the top speed
LIMIT_MARGIN = 0.05  # of a joint's range
REST, SENSED_REST = 0.1, 1.2  # s after a move, and after one that the ranger or the IMU measures
STRAINED, SPARING = 0.55, 0.5  # the share of its effort limit from which a joint is kept to a share of the top speed
UNMOVED = 0.05  # rad
TOUCH = 1.0  # N


class Leg(NamedTuple):
    """A move to `goal`, measured from where the exercise began, at no more than `speed`."""

    goal: float
    speed: float


@dataclass(frozen=True)
class Plan:
    """`travels` says how far each joint goes from its start, and which way. The base backs away by `back` m."""

    starts: Mapping[str, float]
    travels: Mapping[str, float]
    left_out: Mapping[str, str]  # joints that cannot move, and why
    back: float
    listen: float  # s


def make_plan(
    rig: Description,
    positions: Mapping[str, float],
    joints: Collection[str] = (),
    *,
    turn: float,
    slide: float,
    back: float,
    listen: float,
) -> Plan:
    """For these joints, or else all. Each goes `turn` rad or `slide` m at the most. Naming a wheel means the base."""
    planner = Planner(rig)
    names = planner.names(joints) if joints else [drive.joint for _, drive in rig.drives()]
    if strangers := [name for name in names if name not in planner.accelerations]:
        raise InputError(f"{strangers[0]} has no DC motor, stepper or hobby servo of the rig file's to exercise")
    arm = [name for name in names if name not in rig.wheels]
    require_homed(planner.accelerations, positions)  # the weight on one joint depends on the others
    travels, left_out = {}, {}
    for name in arm:
        joint = rig.model.joints[name]
        try:
            travels[name] = _travel(planner, joint, positions, slide if joint.prismatic else turn)
        except InputError as error:
            left_out[name] = str(error)
    drives_base = len(arm) < len(names)
    plan = Plan(dict(positions), travels, left_out, back if drives_base else 0.0, listen if rig.rangers() else 0.0)
    if not (plan.travels or plan.back or plan.listen):
        raise InputError(f"{rig.name} has nothing to exercise" + "".join(f"; {why}" for why in left_out.values()))
    return plan


def check_unmoved(rig: Description, plan: Plan, positions: Mapping[str, float]) -> None:
    """The room that a user has given the robot is that of the plan."""
    for name, start in plan.starts.items():
        if not abs(positions.get(name, math.nan) - start) < UNMOVED * rig.model.joints[name].radian:
            raise GripstackError(f"{name} has moved since the exercise was planned: run the command again")


def _travel(planner: Planner, joint: Joint, positions: Mapping[str, float], most: float) -> float:
    """As far as the limits and the guard allow. Where it can, it goes uphill, and so away from a table."""
    name, start = joint.name, positions[joint.name]
    margin = 0.0 if joint.continuous else LIMIT_MARGIN * (joint.upper - joint.lower)
    room = {1: joint.upper - margin - start, -1: start - joint.lower - margin}
    uphill = {way: round(planner.weight_against(name, positions, way) / joint.max_effort, 3) for way in room}
    tries = [(way, share) for share in (1, 0.5, 0.25) for way in room if share * most <= room[way]]
    # Joints in the middle of their range go up, whatever one count of their encoders says.
    tries.sort(key=lambda each: (uphill[each[0]], each[1], round(room[each[0]] / most, 1), each[0]), reverse=True)
    why = f"{name} has no room within its limits"
    for travel in (way * share * most for way, share in tries):
        hit = planner.collision([{name: start}, {name: start + travel}], positions, ())
        if not hit:
            return travel
        why = f"{name} cannot move, since {hit}"
    raise InputError(why)


def exercise(run: Behaviour, plan: Plan) -> Steps[None]:
    """Carry a plan out. Everything ends about where it began."""
    rig = run.rig
    if plan.listen:  # first, since a base that has skidded no longer faces its target squarely
        run.report("listen", f"standing still for {plan.listen:g} s, while the ranger pings")
        yield from run.wait(plan.listen)
    carriers = {joint.name for imu in rig.imus().values() for joint in rig.model.chain(imu.frame).joints}
    for name, travel in plan.travels.items():
        run.report("joint", f"moving {name}")
        yield from _swing(run, rig.model.joints[name], plan.starts[name], travel, name in carriers)
    if plan.back:
        yield from _roll(run, plan.back)


def _legs(travel: float, top: float) -> list[Leg]:
    hop = math.copysign(min(top * HOP_TIME, abs(travel) / 3), travel)
    creep = math.copysign(min(CREEP * top * CREEP_TIME, abs(travel) / 2), travel)
    glide = min(top, abs(travel) / GLIDE_TIME)
    slowly = [Leg(creep, CREEP * top), Leg(travel, glide / 2), Leg(travel - creep, CREEP * top), Leg(0.0, glide / 2)]
    hops = [Leg(count * hop, top) for count in (1, 2, 1, 2, 3, 2, 1, 2, 1, 0)]
    return [*slowly, Leg(travel, glide), Leg(0.0, glide), *hops, Leg(travel, glide), Leg(0.0, glide)]


def _probes(travel: float, top: float, lever: float = 1.0) -> list[Leg]:
    """Slowly to and fro, for a gyroscope to show the backlash. `lever` is the travel for one rad of the gears."""
    probe = math.copysign(min(PROBE * lever, abs(travel)), travel)
    return [Leg(goal, share * top) for share in PROBE_SPEEDS for goal in (probe, 0.0) * 3]


def _swing(run: Behaviour, joint: Joint, start: float, travel: float, felt: bool) -> Steps[None]:
    """A joint whose first creep takes much of its torque is spared what is brisk, which could overload it."""
    acceleration, top = Planner(run.rig).accelerations[joint.name], SPEED_SHARE * joint.max_speed
    efforts = [0.0]

    def watch(state: Observation) -> bool:
        efforts.append(abs(state.efforts.get(joint.name, 0.0)))
        return _touches(state)

    def go(leg: Leg) -> Steps[None]:
        distance = abs(start + leg.goal - run.state.positions[joint.name])
        cruise = max(distance / leg.speed, 1.05 * math.sqrt(distance / acceleration), HOP_TIME)
        yield from _untouched(run, run.move({joint.name: start + leg.goal}, cruise + min(cruise, RAMP), watch))
        yield from run.wait(SENSED_REST if felt else REST)

    creep, *legs = _legs(travel, top)
    yield from go(creep)
    if (load := statistics.median(efforts) / joint.max_effort) > STRAINED:
        run.report("joint", f"{joint.name} needs {load:.0%} of its effort limit, so it moves only slowly")
        legs = [Leg(goal, share * top) for share in (SPARING / 2, SPARING) for goal in (travel, 0.0)]
    for leg in legs + (_probes(travel, top) if felt else []):
        yield from go(leg)


def _roll(run: Behaviour, back: float) -> Steps[None]:
    rig, base = run.rig, Kinematics(run.rig)
    rims = SPEED_SHARE * min(rig.model.joints[name].max_speed * abs(radius) for name, radius in base.radii.items())
    run.report("drive", "driving back and forth")
    for speed, seconds in _timed(_legs(-back, min(BASE_SPEED, rims))):
        yield from _untouched(run, run.drive(speed, 0.0, seconds, _touches))
        yield from run.wait(SENSED_REST if rig.rangers() else REST)
    run.report("turn", "turning to and fro")
    top, lever = min(BASE_TURN_RATE, 2 * rims / base.track), turn_per_rad(rig)
    for turn_rate, seconds in _timed(_legs(BASE_TURN, top) + (_probes(BASE_TURN, top, lever) if rig.imus() else [])):
        yield from _untouched(run, run.drive(0.0, turn_rate, seconds, _touches))
        yield from run.wait(SENSED_REST if rig.imus() else REST)


def _timed(legs: Sequence[Leg]) -> Iterator[tuple[float, float]]:
    """Each leg as a signed speed, and the s for which it lasts."""
    for start, (goal, speed) in zip([0.0, *(leg.goal for leg in legs)], legs, strict=False):
        yield math.copysign(speed, goal - start), abs(goal - start) / speed


def touched(forces: Mapping[str, float], switches: Mapping[str, bool]) -> list[str]:
    """The touch sensors that feel something."""
    return [name for name, force in forces.items() if force > TOUCH] + [name for name, on in switches.items() if on]


def _touches(state: Observation) -> bool:
    return bool(touched(state.forces, state.switches))


def _untouched(run: Behaviour, move: Steps[bool]) -> Steps[None]:
    if (yield from move):
        sensors = ", ".join(touched(run.state.forces, run.state.switches)) or "a sensor"
        raise Failure(f"{sensors} touched something: give it more room", "touched")
