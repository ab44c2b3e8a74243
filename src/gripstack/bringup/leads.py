"""Finds a wrong driver, and swapped motor and encoder leads, with short pushes that use no feedback."""

from typing import NamedTuple

from gripstack.bringup.joints import unit_of
from gripstack.bringup.session import Control
from gripstack.core.boards.dc_axis import LEAST_DUTY, DcAxis
from gripstack.core.boards.findings import Finding
from gripstack.core.config.motor_spec import Axis
from gripstack.errors import GripstackError

TRAVEL, WHEEL_TRAVEL = 5, 20  # degrees or mm: enough to see
STRENGTH = 0.9  # of the hold torque's duty
REST = 0.1  # s
REACTION = 0.05  # s for which a push goes on over a slow link, after the sample that ends it was measured
LEAST = 0.1  # of the travel, which counts as having moved
KICK = 0.5  # of the travel, which a kick gives at full power
LONGEST_KICK = 0.1  # s
KICK_TRIALS = 2


class Nudge(NamedTuple):
    """What two pushes showed."""

    agreement: int  # 1 if the encoder agrees with the motor, -1 if it does not, and 0 if it is still
    load: float  # roughly the duty that balances gravity


def safe_duty(axis: DcAxis) -> float:
    """The most that a board applies without feedback."""
    return min(axis.motor.hold_torque_nm, axis.joint.max_effort) / axis.motor.stall_torque_nm


def brake(control: Control, axis: DcAxis) -> None:
    """Short its motor. Zero duty would let some drivers coast."""
    duty = LEAST_DUTY * (-1 if axis.on_switch(1) else 1) if axis.spec.coasts_when_off else 0.0
    control.rig.jog(axis.name, duty, control.now, open_loop=True)


def check_driver(control: Control, axis: DcAxis, travel: float) -> None:
    """Raise GripstackError if the direction pins alone drive the motor: any push would then be one at full power.

    A kick sets them, with a duty too small for a pulse, and the board ends it within `travel`.
    """
    seconds = min(LONGEST_KICK, KICK * travel / axis.motor.free_speed_rad_s)
    least = max(0.15 * seconds * axis.motor.free_speed_rad_s, 2.5 * axis.resolution)
    lengths = [seconds]
    while axis.joint.continuous and lengths[-1] < LONGEST_KICK:  # friction absorbs a short kick at a heavy wheel
        lengths.append(min(LONGEST_KICK, 3 * lengths[-1]))

    def kick(direction: int, seconds: float) -> float:
        start = axis.position
        control.rig.jog(axis.name, 0.0, control.now, open_loop=True)  # which refuses what must not be moved
        axis.kick(direction * LEAST_DUTY, seconds)
        control.pause(seconds + REACTION + REST)
        return axis.position - start

    def runs(seconds: float) -> bool:
        """Gravity moves a joint alike after both kicks, or at least not differently twice in a row."""
        return all(abs(kick(1, seconds) - kick(-1, seconds)) >= least for _ in range(KICK_TRIALS))

    if not axis.spec.direction_pins or not any(map(runs, lengths)):
        return
    spec, name = axis.spec, axis.spec.hookup.driver.upper()
    if len(spec.direction_pins) == 2:
        raise GripstackError(
            f"{axis.name} runs with no pulses, so its {name}'s {spec.hookup.pwm[0]} is held high. "
            f"Take the jumper off that input, and wire it to pin {spec.pwm}"
        )
    raise GripstackError(
        f"{axis.name} runs on its direction pin alone, so its driver is no {name}, but has two inputs as an L298N has. "
        "Set `driver: l298n`, with `pwm: EN` and `direction: [IN1, IN2]`, or with `pwm: [IN1, IN2]` and no `direction`"
    )


def nudge(control: Control, axis: DcAxis) -> Nudge:
    """Push a joint one way and back. It raises GripstackError if the driver is not the rig file's."""
    travel = (WHEEL_TRAVEL if axis.joint.continuous else TRAVEL) * unit_of(axis.joint).size
    duty = STRENGTH * safe_duty(axis)
    # A push ends by time too, so that a joint with a dead encoder goes little further.
    longest = min(1.0, 1.5 * travel / (duty * axis.motor.free_speed_rad_s) + 0.05)

    def push(direction: int) -> float:
        start, began = axis.position, control.now
        for _ in control.during(longest):
            if abs(axis.position + axis.velocity * REACTION - start) >= travel or axis.on_switch(direction):
                break
            control.rig.jog(axis.name, direction * duty, control.now, open_loop=True)
        speed = (axis.position - start) / max(control.now - began, control.rig.description.period)
        for _ in control.during(REST):
            brake(control, axis)
        return speed

    def there_and_back() -> tuple[float, float]:
        check_driver(control, axis, travel)
        return push(1), push(-1)

    least = LEAST * travel / longest
    out, back = there_and_back()
    if abs(out) < least <= abs(back):  # it stood at a stop, and the first move must be seen
        out, back = there_and_back()
    if abs(out - back) < least:  # gravity adds the same to both speeds, so only their difference tells
        return Nudge(0, 0.0)
    return Nudge(1 if out > back else -1, min(max(-duty * (out + back) / (out - back), -duty), duty))


def verdict(axis: Axis, agreement: int, went_positive: bool | None) -> Finding:
    """What `nudge` means, given which way someone saw the joint go first. No encoder can tell that."""
    part = f"{axis.joint} leads"
    motor = f"reverse_motor: {str(not axis.reverse_motor).lower()}"
    encoder = f"reverse_encoder: {str(not axis.reverse_encoder).lower()}"
    if agreement == 0:
        advice = "If it moved, check the encoder's wires and supply. If not, check the driver's supply and inputs."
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
