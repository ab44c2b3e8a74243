"""From estimates to a world."""

from collections.abc import Sequence
from typing import Any

from gripstack.bringup.motor_fit import rounded
from gripstack.core.config.description import Description
from gripstack.core.config.motor_spec import Axis, Motor
from gripstack.core.validation import validated
from gripstack.fit import echoes, latency, motors
from gripstack.fit.backlash import BACKLASH
from gripstack.fit.estimates import BASE, Estimate
from gripstack.fit.motors import FREE_SPEED, INERTIA, STALL_TORQUE
from gripstack.fit.slip import SLIP
from gripstack.sim.flaws import Flaws, measured_constants
from gripstack.sim.world import World


def motor_in(world: World, rig: Description, axis: Axis) -> Motor:
    """A DC motor as the rig file has it, but for what this world has measured."""
    return rig.file.motors[axis.motor].model_copy(update=measured_constants(world, rig, axis))


def _joints(rig: Description, estimate: Estimate) -> Sequence[str]:
    """The base's backlash is that of each wheel."""
    return rig.wheels if estimate.part == BASE else [estimate.part]


def range_in(rig: Description, start: World, estimate: Estimate) -> tuple[float, float]:
    """The least and the most that a world gives what was estimated."""
    key, (least, most) = estimate.key, start.latency_ms
    if key in motors.KEYS:
        axis = next(axis for _, axis in rig.axes() if axis.joint == estimate.part)
        value = getattr(motor_in(start, rig, axis), key)
    elif key in echoes.KEYS:
        value = getattr(start.ranger, key)
    elif key == SLIP:
        if (value := start.measured.wheel_slip) is None:
            return 0.0, start.wheel_slip
    elif key == BACKLASH:
        if (value := start.measured.of(_joints(rig, estimate)[0]).backlash_deg) is None:
            return start.backlash_deg / 2, start.backlash_deg
    else:
        value = {latency.MEAN: (least + most) / 2, latency.SPREAD: most - least}[key]
    return value, value


def is_taken(rig: Description, start: World, estimate: Estimate) -> bool:
    """Whether it goes into the world. A rough one does only if it rules out something that `start` allows."""
    if estimate.interval is None:
        return False
    least, most = range_in(rig, start, estimate)
    return bool(estimate.grade == "known" or estimate.interval.low > least or estimate.interval.high < most)


def fitted_world(rig: Description, start: World, estimates: Sequence[Estimate]) -> World:
    """`start`, with each estimate that is taken."""
    keys: dict[str, Any] = start.model_dump(exclude_none=True)
    joints, (least, most) = keys["measured"]["joints"], start.latency_ms
    link = {latency.MEAN: (least + most) / 2, latency.SPREAD: most - least}
    for estimate in estimates:
        if estimate.interval is None or not is_taken(rig, start, estimate):
            continue
        key, value = estimate.key, rounded(estimate.interval.value)
        if key in echoes.KEYS:
            keys["ranger"][key] = value
        elif key == SLIP:
            keys["measured"][key] = value
        elif key in link:
            link[key] = value
        elif key == INERTIA:  # a rotor that is lost among its links still has some
            joints.setdefault(estimate.part, {})[key] = value or rounded(range_in(rig, start, estimate)[0] / 10)
        else:
            for joint in _joints(rig, estimate):
                joints.setdefault(joint, {})[key] = value
    for estimate in estimates:  # friction and inertia hold for one strength, and the rig file's may change
        if estimate.assumed and (measured := joints.get(estimate.part, {})).keys() & set(motors.KEYS):
            measured[STALL_TORQUE] = estimate.assumed
            measured.setdefault(FREE_SPEED, range_in(rig, start, Estimate(estimate.part, FREE_SPEED))[0])
    mean = link[latency.MEAN]
    half = min(link[latency.SPREAD] / 2, mean)
    keys["latency_ms"] = round(mean - half, 2), round(mean + half, 2)
    return validated(World, keys, "the recordings fit no world")


def typical_slip(world: World) -> float:
    """The one that was measured, or else the middle of those that are drawn."""
    return world.wheel_slip / 2 if world.measured.wheel_slip is None else world.measured.wheel_slip


def typical(rig: Description, world: World) -> World:
    """The robot in the middle of a world's bounds, with the rig file's motors where none was measured."""
    backlash = Flaws(world, rig, 0).backlash
    joints = {}
    for _, drive in rig.drives():
        measured = world.measured.of(drive.joint).model_dump(exclude_none=True)
        if isinstance(drive, Axis):
            measured |= motor_in(world, rig, drive).model_dump(include=set(motors.KEYS))
        if drive.joint in backlash and not rig.model.joints[drive.joint].prismatic:
            measured.setdefault(BACKLASH, 0.75 * world.backlash_deg)
        joints[drive.joint] = measured
    changes = {"link_error_mm": 0, "measured": {"wheel_slip": typical_slip(world), "joints": joints}}
    return World.model_validate(world.model_dump() | changes)
