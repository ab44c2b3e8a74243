"""Gives joints their zero: from a pose that was set by hand, or gently against a hard stop."""

import math
from collections.abc import Callable, Generator, Iterator

from gripstack.errors import GripstackError
from gripstack.robot.servo import Servo

ANSWER_TIME = 0.25  # s for a board to confirm
ATTEMPTS = 3
NEAR = 0.03  # rad
PRESS_TIME = 0.2  # s for which a joint must stay blocked, so that its torque has built up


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
    joint, limit = servo.joint, servo.effort_limit
    direction, stop = (-1, joint.lower) if servo.axis.homing == "lower_stop" else (1, joint.upper)
    try:
        yield from _unhome(servo, clock)
        servo.effort_limit = servo.axis.homing_torque_nm or 0.5 * min(servo.motor.hold_torque_nm, joint.max_effort)
        start = servo.position
        # A little way back first. A joint that cannot then return to where it began is too weak, and at no stop.
        yield from _creep(servo, -direction, 2 * NEAR, clock)
        back = servo.position
        if not (yield from _creep(servo, direction, 1.1 * (joint.upper - joint.lower) + 2 * NEAR, clock)):
            raise GripstackError(f"{servo.name} found no hard stop within its range")
        if direction * (servo.position - start) < -NEAR or abs(servo.position - back) < NEAR:
            yield from _let_go(servo, clock)
            raise GripstackError(f"{servo.name} cannot move freely at its homing torque: raise homing_torque_nm")
        yield from _declare({servo: stop}, clock)
    finally:
        servo.effort_limit = limit
    rest, began = math.radians(servo.axis.home_deg), clock()
    duration = max(0.1, abs(rest - stop) / servo.jog_speed)
    while clock() < began + duration or abs(servo.position - rest) > NEAR:
        if clock() > began + duration + 2:
            yield from _unhome(servo, clock)  # what it took for its stop was something else
            raise GripstackError(f"{servo.name} did not get from its stop to its home position")
        servo.go_to(stop + (rest - stop) * min(1.0, (clock() - began) / duration), 0.04)
        yield
    servo.go_to(rest, 0.04)
    yield from _wait(ANSWER_TIME, clock)


def _unhome(servo: Servo, clock: Callable[[], float]) -> Iterator[None]:
    """With a wrong zero still in force, its limits could keep the joint from its stop."""
    deadline = clock() + ATTEMPTS * ANSWER_TIME
    while servo.homed:
        if clock() > deadline:
            raise GripstackError(f"{servo.name} did not give up its old zero")
        servo.forget_position()
        yield


def _creep(servo: Servo, direction: int, distance: float, clock: Callable[[], float]) -> Generator[None, None, bool]:
    """Turn slowly through `distance` rad. True if the joint was blocked first, and is pressing."""
    start, free_at = servo.position, clock()
    deadline = clock() + 3 * distance / servo.jog_speed + 3
    servo.turn(direction * servo.jog_speed)
    while direction * (servo.position - start) < distance:
        if clock() > deadline:
            raise GripstackError(f"{servo.name} is too slow at its homing torque: raise homing_torque_nm")
        if not (servo.pressing and direction * (servo.reference - servo.position) > 0):
            free_at = clock()
        elif clock() - free_at > PRESS_TIME:
            return True
        yield
    return False


def _let_go(servo: Servo, clock: Callable[[], float]) -> Iterator[None]:
    """End a press, which would outlast a stop as a grip does. The joint then holds where it is."""
    servo.apply(0.0)
    yield from _wait(0.05, clock)


def _wait(seconds: float, clock: Callable[[], float]) -> Iterator[None]:
    deadline = clock() + seconds
    while clock() < deadline:
        yield
