"""The doctor's findings on a board with steppers and plain hobby servos."""

from collections.abc import Iterator

from gripstack.bringup.joint_checks import check_joint
from gripstack.core.boards.findings import Finding, Readings
from gripstack.core.boards.ramped_drives import ServoDrive
from gripstack.core.boards.stepper_board import StepperBoard


def check_steppers(board: StepperBoard, readings: Readings) -> Iterator[Finding]:
    """Each joint's faults and zero. The board cannot tell whether a motor or a servo is plugged in."""
    for axis in board.axes:
        if isinstance(axis, ServoDrive) and not axis.homed:
            advice = f"Put it near {axis.joint.show(axis.spec.home)}, then run `gripstack home RIG`."
            yield Finding(axis.name, "warning", "not homed, so it has no pulses and is limp", advice)
        else:
            yield from check_joint(axis, "See that it moves freely, then run `gripstack home RIG --resume`.")
