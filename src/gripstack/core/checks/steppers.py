"""The doctor's findings on a board with steppers and plain hobby servos."""

from collections.abc import Iterator

from gripstack.core.boards.findings import Finding, Readings
from gripstack.core.boards.ramped_drives import ServoDrive
from gripstack.core.boards.stepper_board import StepperBoard
from gripstack.core.checks.joints import check_joint, how_to_home


def check_steppers(board: StepperBoard, readings: Readings) -> Iterator[Finding]:
    """Each joint's faults and zero. The board cannot tell whether a motor or a servo is plugged in."""
    for axis in board.axes:
        if isinstance(axis, ServoDrive) and not axis.homed:
            message, place = "not homed, so it has no pulses and is limp", axis.joint.show(axis.spec.home)
            advice = f"Put it near {place}, then run `gripstack home RIG`."
            in_use = f"Its home pose is {place}: put it near there. {how_to_home(axis)}"
            yield Finding(axis.name, "warning", message, advice, in_use=True, advice_in_use=in_use)
        else:
            advice = "See that it moves freely, then run `gripstack home RIG --resume`."
            yield from check_joint(axis, advice, "See that it moves freely, then resume, and home the rig.")
