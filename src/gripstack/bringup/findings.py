"""One row of the doctor's table."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """The state of a board, joint, sensor or port, and what to do if it is not `ok`."""

    part: str
    level: Literal["ok", "warning", "error"]
    message: str
    advice: str = ""
