"""The doctor's findings on a motor board."""

from collections.abc import Iterator

from gripstack.bringup.joint_checks import check_joint
from gripstack.bringup.sensor_checks import check_senses
from gripstack.core.boards.findings import Finding, Readings
from gripstack.core.boards.motor_board import MotorBoard
from gripstack.core.config.motor_spec import MotorBoardSpec


def check_motors(board: MotorBoard, readings: Readings) -> Iterator[Finding]:
    """Each axis's faults, heat, encoder rate and zero, and the board's sensors."""
    assert isinstance(board.spec, MotorBoardSpec)
    most = board.spec.edge_rates.timely
    for axis in board.axes:
        edges = axis.joint.max_speed / axis.resolution
        if axis.hot and not axis.fault:
            yield Finding(axis.name, "warning", "hot, so its torque is cut back", "Take the load off it.")
        elif edges > most and not axis.fault:
            message = f"{edges:,.0f} encoder edges/s at full speed, and its board keeps up with {most:,}"
            yield Finding(axis.name, "warning", message, "Lower its speed limit, or give it a board of its own.")
        else:
            yield from check_joint(axis, "Free it, then run `gripstack doctor RIG --leads --resume`.")
    yield from check_senses(board, readings)
