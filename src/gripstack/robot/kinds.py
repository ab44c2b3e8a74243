"""The host's class for each kind of board."""

from gripstack.robot.boards import Board, MotorBoard, SensorBoard
from gripstack.robot.description import Description
from gripstack.robot.pin_board import PinBoard
from gripstack.robot.servo_board import ServoBoard
from gripstack.robot.vacuum_board import VacuumBoard

KINDS: dict[str, type[Board]] = {
    "motor": MotorBoard,
    "sensor": SensorBoard,
    "vacuum": VacuumBoard,
    "pin": PinBoard,
    "servo": ServoBoard,
}


def make_boards(rig: Description) -> dict[str, Board]:
    """A rig's boards by name, none of them connected."""
    return {name: KINDS[spec.kind](name, rig) for name, spec in rig.file.boards.items()}
