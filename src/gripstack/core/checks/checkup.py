"""The doctor's findings on a rig that is in use. It does no I/O, and takes little from any one period.

The checks expect a robot at rest. So in use their errors count, and of their warnings only those marked `in_use`.
"""

import math
import re
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType

from gripstack.core.boards.findings import Finding
from gripstack.core.boards.roster import Roster
from gripstack.core.checks.examination import Examination, whereabouts
from gripstack.core.checks.whole_rig import check_failed_ports

SAMPLE_PERIOD = 0.2  # s between two samples of one board
SAMPLES = 3  # of a board, on which its parts are judged
LINK_MEMORY = 3.0  # s for which a lost frame or a reset shows
CHANGE_PERIOD = 1.0  # s between two changes of the findings, at the least
START_TIME = 3.0  # s for which a board may be starting; an Uno is mute for the first 2
NO_FAULT = "no fault found"
END_THE_RIG = "That command needs the ports, so end the rig first."
_NEEDS_PORTS = re.compile(r"`gripstack (calibrate|doctor|flash|home|jog|tune)\b")


class Checkup:
    """Call `update` once a period. `findings` is empty until the boards have been heard, or have had their time.

    Those of no board come first. Then each board's own is followed by its parts'. A sound part says `NO_FAULT` and no
    reading, so that the findings of a sound rig never change. The owner may set `calibration` to one more finding.
    """

    def __init__(self, roster: Roster) -> None:
        self.findings: list[Finding] = []
        self.calibration: Finding | None = None
        self._boards, self._rig = roster.boards, roster.description
        self._turns = deque(Examination(board, roster, LINK_MEMORY) for board in roster.boards.values())
        self._rows: dict[str, list[Finding]] = {name: [] for name in roster.boards}
        self._listed: dict[str, set[str]] = {}  # by board: the parts that had a row at first, or have been `ok` since
        self._turn_time = SAMPLE_PERIOD / len(self._turns)
        self._began_at = math.inf
        self._turn_due = self._changed_at = self._gathered_at = -math.inf

    def update(self, now: float, port_errors: Mapping[str, str] = MappingProxyType({})) -> bool:
        """Look at the boards whose turn it is. Returns whether `findings` has changed.

        `port_errors` says why each port did not open that should have.
        """
        self._began_at = min(self._began_at, now)
        if now - self._turn_due > SAMPLE_PERIOD:  # turns that were missed are not made up for
            self._turn_due = now
        while self._turn_due <= now:
            self._turn_due += self._turn_time
            self._visit(self._turns[0], now, bool(port_errors))
            self._turns.rotate(-1)
        if now - self._changed_at < CHANGE_PERIOD or now - self._gathered_at < SAMPLE_PERIOD:
            return False
        self._gathered_at = now
        if not all(self._rows.values()) or (findings := self._gather(port_errors)) == self.findings:
            return False
        self.findings, self._changed_at = findings, now
        return True

    @cached_property
    def _argument(self) -> str:
        """Only advice needs it, and to find it loads every plug-in."""
        return self._rig.argument

    def _visit(self, examination: Examination, now: float, ports_failed: bool) -> None:
        board = examination.board
        examination.sample(now)
        if board.problem:
            examination.clear()
            if self.findings or now - self._began_at > START_TIME:
                self._rows[board.name] = [self._advised(finding) for finding in examination.findings(ports_failed)]
        elif examination.samples >= SAMPLES:
            self._rows[board.name] = self._in_use(examination.findings())
            examination.clear()

    def _in_use(self, findings: list[Finding]) -> list[Finding]:
        """Those of a board that answers. A row that only its work would add, such as a pressed pin's, is dropped."""
        own, *parts = findings
        board = self._boards[own.part]
        listed = self._listed.setdefault(board.name, {finding.part for finding in parts})
        listed.update(finding.part for finding in parts if finding.level == "ok")
        rows = [self._advised(own) if _is_fault(own) else Finding(board.name, "ok", whereabouts(board))]
        for finding in parts:
            if _is_fault(finding):
                rows.append(self._advised(finding))
            elif finding.part in listed:
                rows.append(Finding(finding.part, "ok", NO_FAULT))
        return rows

    def _gather(self, port_errors: Mapping[str, str]) -> list[Finding]:
        missing = any(board.problem for board in self._boards.values())
        whole = list(check_failed_ports(port_errors, needed=True)) if missing else []
        if self.calibration:
            whole.append(self.calibration)
        return [*map(self._advised, whole), *(row for rows in self._rows.values() for row in rows)]

    def _advised(self, finding: Finding) -> Finding:
        """With advice that can be followed while the rig runs."""
        advice = finding.advice_in_use or finding.advice
        if _NEEDS_PORTS.search(f"{finding.message} {advice}"):
            advice = f"{advice} {END_THE_RIG}".lstrip()
        return replace(finding, advice=advice).for_rig(self._argument)


def _is_fault(finding: Finding) -> bool:
    return finding.level == "error" or (finding.level == "warning" and finding.in_use)
