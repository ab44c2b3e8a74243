"""Motor constants for the rig file, from the estimates of the joints that share each entry."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from gripstack.bringup.motor_fit import rounded
from gripstack.core.config.description import Description
from gripstack.fit.estimates import Estimate, Interval
from gripstack.fit.motors import FRICTION, INERTIA, KEYS, STALL_TORQUE

ALIKE = 0.2  # of the mean, within which each joint's interval must come


class Proposal(NamedTuple):
    """By entry under `motors`: its new values, and the keys in which its joints differ too much to have one."""

    values: dict[str, dict[str, float]]
    unlike: dict[str, list[str]]


def propose(rig: Description, estimates: Sequence[Estimate]) -> Proposal:
    """The mean of an entry's joints, for each key that is known of one of them."""
    found = {(each.part, each.key): each for each in estimates}
    joints = defaultdict(list)
    for _, axis in rig.axes():
        joints[axis.motor].append(axis.joint)
    proposal = Proposal({}, {})
    for entry, names in joints.items():
        for key in KEYS:
            stall = proposal.values.get(entry, {}).get(STALL_TORQUE, rig.file.motors[entry].stall_torque_nm)
            shown = [_for_stall(found[name, key], found[name, STALL_TORQUE], stall) for name in names]
            intervals = [interval for interval in shown if interval]
            if not any(interval.narrow for interval in intervals):
                continue
            mean = fmean(interval.value for interval in intervals)
            if all(each.low < (1 + ALIKE) * mean and each.high > (1 - ALIKE) * mean for each in intervals):
                proposal.values.setdefault(entry, {})[key] = rounded(mean)
            else:
                proposal.unlike.setdefault(entry, []).append(key)
    return proposal


def _for_stall(estimate: Estimate, its_stall: Estimate, stall: float) -> Interval | None:
    """What is known only in proportion to an assumed stall torque must go with the one that the rig file will have."""
    if estimate.interval and its_stall.assumed and estimate.key in (FRICTION, INERTIA):
        return estimate.interval.scaled(stall / its_stall.assumed)
    return estimate.interval
