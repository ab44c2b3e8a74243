"""Turns a limit on a finger's force into torque caps, which the boards keep whatever the host or the sensors do.

A cap does not bound a blow. The speeds and margins for that were found in MuJoCo, against objects that do not move:
a motor's inertia strikes such an object as the pads meet it, and pads that slide on it chatter.
"""

import math
from typing import NamedTuple

from gripstack.hand import pinch
from gripstack.hand.anatomy import F_JOINTS, SCISSOR, TOE_IN, U_JOINTS, Anatomy
from gripstack.hand.settings import HandSettings

STRONG_MOTOR = 1.05  # of the torque that the rig file promises
SHARE = 0.9  # of the limit; the rest is for a pad that presses more than the other
GRASP_SHARE = 0.8  # less, for F-links that chatter as they slide off an object
MOST_FRICTION = 1.0  # between a pad and an object
CLOSING_SPEED, LIFT_SPEED = 0.3, 0.05  # rad/s and m/s, at the most
SMOOTH_SPEED = 0.005  # m/s; more slowly the arm sticks and slips, which is no gentler
LIFT_PER_NEWTON = 0.0018  # m/s of lifting speed for each N to spare
RESTING = 4.0  # N of the limit that the gentlest touch takes
TRIAL_SHARE = 0.7  # of the cap, at the most, so that a reserve is left
CHATTER = 3.7  # the peaks of a sliding pad's force, over what it presses with at rest
TOUCH_TORQUE = 0.8  # N·m; trips the switches, and hardly dents an object
LEAST_CAP = 1.5  # times the gears' friction; with less, a board cannot prove its encoder


class ForceLimit:
    """The most `force` that one finger may press with, in N, and the speeds in rad/s and m/s that keep to it."""

    closing_per_newton: float  # rad/s for each N to spare
    sliding_per_newton: float  # m/s for each N, while the fingers may slide on the object

    def __init__(self, body: Anatomy, force: float) -> None:
        self._body, self.force = body, force
        spare = max(force - RESTING, force / 2)  # N that are left for a blow
        self.closing_speed = min(CLOSING_SPEED, self.closing_per_newton * spare)
        self.squeezing_speed = self.closing_speed / 2
        self.lift_speed = min(LIFT_SPEED, max(SMOOTH_SPEED, LIFT_PER_NEWTON * spare))
        self.trial_speed = min(LIFT_SPEED, max(SMOOTH_SPEED, self.sliding_per_newton * spare))

    def _cap(self, joint: str, torque: float) -> float:
        """The cap in N·m under which a joint bears no more than `torque`. Its gears' friction adds to the motor's."""
        friction = self._body.friction_torque[joint]
        return min(max((torque - friction) / STRONG_MOTOR, LEAST_CAP * friction), self._body.hold_torque[joint])


class PinchLimit(ForceLimit):
    """The torque caps of a pinch, in N·m. One motor drives both fingers of the scissors."""

    closing_per_newton, sliding_per_newton = 0.0075, 0.0009

    def touch_cap(self, stand_off: float) -> float:
        """The cap for closing on an object of unknown size at `stand_off` m, which one finger may meet alone."""
        geometry = self._body.geometry
        contact = pinch.contact_distance(geometry.min_angle, stand_off, geometry)
        return min(TOUCH_TORQUE, self._body.friction_torque[SCISSOR] + SHARE * self.force * contact / STRONG_MOTOR)

    def swivel_cap(self) -> float:
        """The cap that lets the arm give way sideways. A stiff arm would lean one pad on an object that stays put."""
        return LEAST_CAP * self._body.friction_torque[self._body.swivel]

    def trial_cap(self, contact: float) -> float:
        """The cap for the trial lift, in which pads that touch `contact` m along the fingers may slide."""
        friction = self._body.friction_torque[SCISSOR]
        unchattering = (friction + self.force / CHATTER * 2 * contact) / STRONG_MOTOR
        return max(min(TRIAL_SHARE * self.cap(contact), unchattering), LEAST_CAP * friction)

    def cap(self, contact: float) -> float:
        """The cap for pads that touch `contact` m along the fingers, once the object has been shown to come along."""
        return self._cap(SCISSOR, SHARE * self.force * 2 * contact)


class GraspLimit(ForceLimit):
    """The torque cap of a grasp's F joints, in N·m.

    The U joints only hold their places: an object that will not rise would drag them shut.
    """

    closing_per_newton, sliding_per_newton = 0.018, 0.0016

    def lever(self, radius: float) -> float:
        """The distance in m from an F joint down to where its link touches a cylinder of this radius."""
        pose = self._body.grasp_pose(radius)
        return self._body.depth(pose) + float(self._body.locate("left_f_link", pose)[2])

    def cap(self, radius: float) -> float:
        """The cap for a cylinder of `radius` m.

        It allows for an object that pushes the toed-in F-links up and wedges them, and it keeps the F joints from
        forcing the U joints open.
        """
        body, lever = self._body, self.lever(radius)
        wedged = lever * (1 - MOST_FRICTION * math.tan(TOE_IN))
        u_bears = SHARE * body.hold_torque[U_JOINTS[0]] / body.depth(body.grasp_pose(radius))
        return min(self._cap(F_JOINTS[0], GRASP_SHARE * self.force * wedged), u_bears * lever)


class ForceLimits(NamedTuple):
    """The limit for each kind of grip."""

    pinch: PinchLimit
    grasp: GraspLimit


def force_limits(body: Anatomy, settings: HandSettings) -> ForceLimits:
    """The limits for a pinch and for a grasp, under the strategy that the settings name."""
    if settings.strategy == "adaptive":
        return ForceLimits(PinchLimit(body, settings.max_force_n), GraspLimit(body, settings.max_force_n))
    return ForceLimits(PinchLimit(body, settings.pinch_force_n), GraspLimit(body, settings.grasp_force_n))
