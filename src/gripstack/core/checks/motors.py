"""The doctor's findings on a motor board."""

from collections.abc import Iterator

from gripstack.core.boards.findings import Finding, Readings
from gripstack.core.boards.motor_board import MotorBoard
from gripstack.core.checks.joints import check_joint
from gripstack.core.checks.sensors import check_senses
from gripstack.core.config.motor_spec import MotorBoardSpec


def check_motors(board: MotorBoard, readings: Readings) -> Iterator[Finding]:
    """Each axis's faults, heat, encoder rate and zero, and the board's sensors."""
    assert isinstance(board.spec, MotorBoardSpec)
    most = board.spec.edge_rates.timely
    for axis in board.axes:
        edges = axis.joint.max_speed / axis.resolution
        if axis.hot and not axis.fault:
            yield Finding(axis.name, "warning", "hot, so its torque is cut back", "Take the load off it.", in_use=True)
        elif edges > most and not axis.fault:
            message = f"{edges:,.0f} encoder edges/s at full speed, and its board keeps up with {most:,}"
            advice = "Lower its speed limit, or give it a board of its own."
            yield Finding(axis.name, "warning", message, advice, in_use=True)
        else:
            advice = "Free it, then run `gripstack doctor RIG --leads --resume`."
            in_use = "Free it, then resume. If it comes back, check its leads with `gripstack doctor RIG --leads`."
            yield from check_joint(axis, advice, in_use)
    yield from check_senses(board, readings)
