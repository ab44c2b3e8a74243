"""Measures a joint's step responses without feedback, proposes gains, and tries them on the joint."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np

from gripstack.bringup.jog import jog_by
from gripstack.bringup.joints import boards_of, unit_of
from gripstack.bringup.leads import REACTION, brake, nudge, safe_duty
from gripstack.bringup.motor_fit import MotorModel, Trace, drive_behind, fit_motor, propose_gains, rounded
from gripstack.bringup.session import Control, Session
from gripstack.core.boards.dc_axis import LEAST_DUTY, DcAxis
from gripstack.core.config.description import Description
from gripstack.core.config.motor_spec import Gains, Motor
from gripstack.core.link.messages import FULL_SCALE, MotorSample
from gripstack.core.link.schema import wrap
from gripstack.errors import GripstackError

RATE_HZ = 250  # of samples, while tuning
TRAVEL, WHEEL_TRAVEL = 15, 90  # degrees or mm each way, unless the user says otherwise
LEVELS = (1.0, 1.0, 0.6, 0.6, 0.8, 0.8, 1.0, 1.0)  # of the hold torque's duty, in alternate directions
STEP_TIME, REST_TIME = 0.5, 0.15  # s
COAST_TIME = 0.1  # s; how far ahead a step looks for the end of its travel
MARGIN = 3  # degrees or mm from a homed joint's limits
LEAST_COUNTS = 12  # that a joint must travel to be measured
MAX_MISFIT = 0.35
HOLD_TIME = 0.6  # s after each move of a trial
QUIET_TIME = 0.2  # s at the end of a hold, in which the error should be gone
SETTLED, WHEEL_SETTLED = 0.1, 1  # degrees or mm, or two counts, if that is more


@dataclass(frozen=True)
class Trial:
    """A move out and back under feedback. Its errors in rad or m: the worst, and that once it should have settled."""

    trace: Trace
    peak_error: float
    final_error: float
    settled: bool
    fault: str = ""


@dataclass(frozen=True)
class Tuning:
    """All that `tune` found. `motor` is the rig file's entry with the proposed values in it."""

    joint: str
    steps: Trace
    model: MotorModel
    misfit: float
    motor: Motor
    before: Trial
    after: Trial


def tune(session: Session, rig: Description, joint: str, travel: float, bandwidth: float) -> Tuning:
    """Tune a joint within `travel` rad or m of where it is, for a loop of at most `bandwidth` rad/s."""
    part = boards_of(rig, [joint])
    part = replace(part, file=part.file.model_copy(update={"rate_hz": RATE_HZ}))
    with session.control(part) as control:
        axis = control.rig.dc_axes[joint]
        start, window = axis.position, _window(axis, travel)
        agreement, load = nudge(control, axis)
        if agreement <= 0:
            raise GripstackError(f"the encoder of {joint} does not follow its motor. Run `gripstack doctor --leads`")
        steps = _steps(control, axis, window, load, lambda: abs(axis.position - start) > travel)
        for _ in control.during(0.05):  # it holds from here on, even if its motor was off before
            control.rig.jog(joint, 0.0, control.now)
        if axis.joint.continuous:  # a wheel's angle starts from zero with each connection
            start, window = start - axis.position, (window[0] - axis.position, window[1] - axis.position)
    count = axis.resolution
    if np.ptp(steps.position) < LEAST_COUNTS * count:
        raise GripstackError(f"{joint} moved too few encoder counts to be measured. Give it more travel")
    model, misfit = fit_motor(steps, count)
    if misfit > MAX_MISFIT:
        raise GripstackError(
            f"{joint} does not move like a free motor: {misfit:.0%} of its motion is unexplained. "
            "It may touch something, or have too little travel"
        )
    proposal = {"free_speed_rad_s": model.free_speed, "gains": propose_gains(model, count, bandwidth)}
    motor = axis.motor.model_copy(update=proposal).through(1 / axis.spec.lever)
    gains = Gains(**{key: rounded(gain) for key, gain in motor.gains})
    motor = motor.model_copy(update={"free_speed_rad_s": rounded(motor.free_speed_rad_s), "gains": gains})
    speed = min(axis.jog_speed, model.free_speed / 4)
    before = _trial(session, part, joint, window, speed, resume=False)
    tuned = part.with_motors({joint: motor})
    after = _trial(session, tuned, joint, window, speed, resume=bool(before.fault))
    if after.settled:
        with session.control(tuned) as control:
            axis = control.rig.dc_axes[joint]
            jog_by(control, axis, start - axis.position, speed)
    else:
        session.find(session.roster(part))  # which puts the rig file's gains back
    return Tuning(joint, steps, model, misfit, motor, before, after)


def _window(axis: DcAxis, travel: float) -> tuple[float, float]:
    low, high = axis.position - travel, axis.position + travel
    if axis.homed:
        margin = MARGIN * unit_of(axis.joint).size
        low, high = max(low, axis.joint.lower + margin), min(high, axis.joint.upper - margin)
    if high <= low:
        raise GripstackError(f"{axis.name} has no room to move. Jog it away from its limit, or give it more travel")
    return low, high


@contextmanager
def _recording(axis: DcAxis) -> Iterator[list[tuple[float, ...]]]:
    """Every sample as a Trace's row, on the board's own clock: a host that is late must not bend the curve."""
    rows: list[tuple[float, ...]] = []
    take, first = axis.take, None

    def record(stamp: float, sample: MotorSample) -> None:
        nonlocal first
        take(stamp, sample)
        first = sample.time_us if first is None else first
        torque, back_emf = np.array([sample.torque / FULL_SCALE, axis.velocity / axis.motor.free_speed_rad_s])
        drive = map(float, drive_behind(torque, back_emf, axis.spec.hookup.coasts))
        rows.append((wrap(sample.time_us - first) / 1e6, axis.position, axis.reference, *drive))

    axis.take = record  # type: ignore[method-assign]
    try:
        yield rows
    finally:
        del axis.take


def _steps(
    control: Control, axis: DcAxis, window: tuple[float, float], load: float, too_far: Callable[[], bool]
) -> Trace:
    """Steps of duty about the one that carries the load. Each ends in time for the joint to coast to rest."""
    middle, half, most = (window[0] + window[1]) / 2, (window[1] - window[0]) / 2, safe_duty(axis)

    def apply(duty: float) -> None:
        if too_far():
            raise GripstackError(f"{axis.name} left its travel. Give it more, or take weight off the joint")
        if abs(duty) < LEAST_DUTY:
            brake(control, axis)
        else:
            control.rig.jog(axis.name, duty, control.now, open_loop=True)

    def heading_for() -> float:
        return axis.position + axis.velocity * (REACTION + COAST_TIME) - middle

    for _ in control.during(2 * REST_TIME):
        apply(load)
        if np.sign(axis.velocity) * heading_for() > 0.7 * half:  # the load is only a guess, and it sinks
            break
    with _recording(axis) as rows:
        for level, direction in zip(LEVELS, cycle((1, -1) if axis.position <= middle else (-1, 1))):
            for _ in control.during(STEP_TIME):
                if direction * heading_for() > 0.7 * half:
                    break
                apply(load + direction * level * min(most, most - direction * load))
            for _ in control.during(REST_TIME):
                overshoots = direction * axis.velocity > 0 and direction * heading_for() > 0.85 * half  # it is heavy
                apply(load - direction * most / 2 if overshoots else load)
    return Trace(*np.array(rows).T)


def _trial(
    session: Session, rig: Description, joint: str, window: tuple[float, float], speed: float, *, resume: bool
) -> Trial:
    """It runs in speed mode, which has the same loop as position mode and needs no homing."""
    fault, quiet = "", []
    with session.control(rig, resume=resume) as control:
        axis = control.rig.dc_axes[joint]
        low, high = window
        outward = 1 if axis.position < (low + high) / 2 else -1
        seconds = min(0.6, 0.3 * (high - low) / speed)
        with _recording(axis) as rows:
            try:
                for direction in (outward, -outward):
                    for command, duration in ((direction * speed, seconds), (0.0, HOLD_TIME)):
                        for _ in control.during(duration):
                            control.rig.jog(joint, command, control.now)
                        if bool(command) == axis.joint.continuous:  # a wheel at rest is off, so it is judged rolling
                            quiet += [row for row in rows if row[0] > rows[-1][0] - QUIET_TIME]
            except GripstackError:
                if not axis.fault:
                    raise
                fault = axis.fault
    trace = Trace(*np.array(rows).T)
    peak = float(np.abs(trace.reference - trace.position).max())
    rest = peak if fault else max(abs(reference - position) for _, position, reference, *_ in quiet)
    tolerance = (WHEEL_SETTLED if axis.joint.continuous else SETTLED) * unit_of(axis.joint).size
    settled = not fault and rest <= max(tolerance, 2.01 * axis.resolution)
    return Trial(trace, peak, rest, settled, fault)
