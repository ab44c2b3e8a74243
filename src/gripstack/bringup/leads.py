"""Finds swapped motor and encoder leads, with two short pushes that use no feedback and so cannot run away."""

import math
from typing import NamedTuple

from gripstack.bringup.findings import Finding
from gripstack.bringup.session import Control
from gripstack.robot import config
from gripstack.robot.servo import Servo

TRAVEL = math.radians(5)  # enough to see
WHEEL_TRAVEL = math.radians(20)
STRENGTH = 0.9  # of the hold torque's duty
REST = 0.25  # s
LEAST = 0.15  # of the travel, which counts as having moved


class Push(NamedTuple):
    """What the encoder counted in rad, and how long that took in s."""

    angle: float
    seconds: float


def nudge(control: Control, servo: Servo) -> int:
    """Push a joint one way and back. Gives 1 if the encoder agrees with the motor, -1 if not, and 0 if it is still."""
    travel = WHEEL_TRAVEL if servo.joint.continuous else TRAVEL
    out, back = _push(control, servo, 1, travel), _push(control, servo, -1, travel)
    if abs(out.angle) < LEAST * travel <= abs(back.angle):  # it stood at a stop, and the first move must be seen
        out, back = _push(control, servo, 1, travel), _push(control, servo, -1, travel)
    # Gravity adds the same to both speeds, so only their difference tells.
    difference = out.angle / out.seconds - back.angle / back.seconds
    if abs(difference) * max(out.seconds, back.seconds) < LEAST * travel:
        return 0
    return 1 if difference > 0 else -1


def _push(control: Control, servo: Servo, direction: int, travel: float) -> Push:
    """It ends by time too, so that a joint with a dead encoder goes little further."""
    motor = servo.motor
    duty = STRENGTH * min(motor.hold_torque_nm, servo.joint.max_effort) / motor.stall_torque_nm
    start, began = servo.position, control.now
    for _ in control.during(min(1.0, 1.5 * travel / (duty * motor.free_speed_rad_s) + 0.05)):
        if abs(servo.position - start) >= travel:
            break
        control.rig.jog(servo.name, direction * duty, control.now, open_loop=True)
    push = Push(servo.position - start, control.now - began)
    control.rig.jog(servo.name, 0.0, control.now, open_loop=True)
    control.pause(REST)
    return push


def verdict(axis: config.Axis, agreement: int, went_positive: bool | None) -> Finding:
    """What `nudge` means, given which way someone saw the joint go first. No encoder can tell that."""
    part = f"{axis.joint} leads"
    motor = f"reverse_motor: {str(not axis.reverse_motor).lower()}"
    encoder = f"reverse_encoder: {str(not axis.reverse_encoder).lower()}"
    if agreement == 0:
        advice = "If it moved, check the encoder's wires and supply. If not, check the 24 V, PWM and direction wires."
        return Finding(part, "error", "the encoder did not follow the motor", advice)
    if went_positive is None and agreement > 0:
        return Finding(part, "ok", "motor and encoder agree; nobody watched the direction")
    if went_positive is None:
        advice = f"Run this without --yes to learn which. Then set {motor} or {encoder}."
        return Finding(part, "error", "the motor's or the encoder's leads are swapped", advice)
    if went_positive and agreement > 0:
        return Finding(part, "ok", "motor and encoder turn the right way")
    if went_positive:
        return Finding(part, "error", "the encoder's leads are swapped", f"Set {encoder} on its axis.")
    if agreement < 0:
        return Finding(part, "error", "the motor's leads are swapped", f"Set {motor} on its axis.")
    return Finding(part, "error", "both pairs of leads are swapped", f"Set {motor} and {encoder} on its axis.")
