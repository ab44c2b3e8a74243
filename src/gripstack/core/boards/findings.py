"""One row of the doctor's table."""

import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal, get_args

Readings = Mapping[str, list[float]]  # all that a board gave while the doctor listened, as `Board.readings` names them
Level = Literal["ok", "warning", "error"]
LEVELS: tuple[Level, ...] = get_args(Level)
_RIG = re.compile(r"(?<= )RIG\b")


@dataclass(frozen=True)
class Finding:
    """The state of a board, joint, sensor or port, and what to do if it is not `ok`.

    On `rig/health` the robot may be at work. An error counts there too, and a warning only if it is marked `in_use`.
    `advice_in_use` then takes the place of `advice`, if there is one. In any text, `RIG` stands for the rig's argument.

    >>> gripstack.Finding("buzzer", "error", "is silent", "Check its wires.").level
    'error'
    """

    part: str
    level: Level
    message: str
    advice: str = ""
    _: KW_ONLY
    in_use: bool = field(default=False, compare=False, repr=False)
    advice_in_use: str = field(default="", compare=False, repr=False)

    def for_rig(self, argument: str) -> "Finding":
        """With a rig's argument on the command line in place of `RIG`."""
        message, advice = (_RIG.sub(lambda _: argument, text) for text in (self.message, self.advice))
        return replace(self, message=message, advice=advice)
