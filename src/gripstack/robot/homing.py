"""Gives joints their zero: from a pose that was set by hand, or gently against a hard stop."""

import math
from collections.abc import Callable, Iterator

from gripstack.errors import GripstackError
from gripstack.robot.servo import Servo

ANSWER_TIME = 0.25  # s for a board to confirm
ATTEMPTS = 3
NEAR = 0.03  # rad


def home(servos: list[Servo], clock: Callable[[], float]) -> Iterator[None]:
    """Home these joints; step it once a period. Raises GripstackError if one cannot be homed.

    Joints that are set by hand come first, all at once, so that they hold. The others follow one by one.
    """
    yield from _declare({s: math.radians(s.axis.home_deg) for s in servos if s.axis.homing == "pose"}, clock)
    for servo in servos:
        if servo.axis.homing != "pose":
            yield from _against_stop(servo, clock)


def _declare(positions: dict[Servo, float], clock: Callable[[], float]) -> Iterator[None]:
    """Tell the boards where their joints are, and read it back."""
    for _ in range(ATTEMPTS):
        sent = clock()
        for servo, position in positions.items():
            servo.set_position(position)
        while positions and clock() < sent + ANSWER_TIME:
            yield
            positions = {
                servo: position
                for servo, position in positions.items()
                if not (servo.stamp > sent and servo.homed and abs(servo.position - position) < NEAR)
            }
    if positions:
        raise GripstackError(f"{', '.join(servo.name for servo in positions)} did not confirm its position")


def _against_stop(servo: Servo, clock: Callable[[], float]) -> Iterator[None]:
    joint = servo.joint
    direction, stop = (-1, joint.lower) if servo.axis.homing == "lower_stop" else (1, joint.upper)
    travel = 1.1 * (joint.upper - joint.lower)
    limit = servo.effort_limit
    try:
        servo.forget_position()
        servo.effort_limit = servo.axis.homing_torque_nm or 0.5 * min(servo.motor.hold_torque_nm, joint.max_effort)
        # A little way back first: that proves the encoder, even if the joint is at its stop already.
        yield from _creep(servo, -direction, clock, 0.3, lambda: False)
        start = servo.position
        yield from _creep(servo, direction, clock, 0.3, lambda: False)
        yield from _creep(
            servo,
            direction,
            clock,
            2 * travel / servo.jog_speed,
            lambda: servo.pressing or abs(servo.position - start) > travel,
        )
        if not servo.pressing:
            raise GripstackError(f"{servo.name} found no hard stop within its range")
        yield from _declare({servo: stop}, clock)
    finally:
        servo.effort_limit = limit
    rest, began = math.radians(servo.axis.home_deg), clock()
    duration = max(0.1, abs(rest - stop) / servo.jog_speed)
    while clock() < began + duration or abs(servo.position - rest) > NEAR:
        if clock() > began + duration + 2:
            raise GripstackError(f"{servo.name} did not get from its stop to its home position")
        servo.go_to(stop + (rest - stop) * min(1.0, (clock() - began) / duration), 0.04)
        yield


def _creep(
    servo: Servo, direction: int, clock: Callable[[], float], timeout: float, until: Callable[[], bool]
) -> Iterator[None]:
    deadline = clock() + timeout
    servo.turn(direction * servo.jog_speed)
    while clock() < deadline and not until():
        yield
