"""One row of the doctor's table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Readings = Mapping[str, list[float]]  # all that a board gave while the doctor listened, as `Board.readings` names them


@dataclass(frozen=True)
class Finding:
    """The state of a board, joint, sensor or port, and what to do if it is not `ok`.

    >>> gripstack.Finding("buzzer", "error", "is silent", "Check its wires.").level
    'error'
    """

    part: str
    level: Literal["ok", "warning", "error"]
    message: str
    advice: str = ""
