"""Records one board, and judges its link and its parts. It does no I/O."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from gripstack.core.boards.drivers import Board
from gripstack.core.boards.findings import LEVELS, Finding
from gripstack.core.boards.roster import NO_RIG, Roster
from gripstack.core.checks.joints import check_end_switches
from gripstack.core.config.kinds import board_kind
from gripstack.core.link.messages import Halt, Hello, Trait

MAX_LOSS = 0.02  # of the frames, from which a link counts as broken
CABLE = "Try a shorter cable and a powered hub, and keep them away from the motor leads."


class _Link(NamedTuple):
    """A board's link at one time in s. The frames are counted from when its port was opened."""

    time: float
    problem: str
    boot: int | None = None
    emergency: bool = False  # whether its emergency stop is open
    lost: int = 0
    damaged: int = 0
    damaged_at_board: int = 0


class Examination:
    """One board. Its link is judged over the last `memory` s, and its parts by the readings since `clear`.

    A check that fails, or cannot be imported, gives a finding and no exception.
    """

    def __init__(self, board: Board, roster: Roster, memory: float = math.inf) -> None:
        self.board, self._roster, self._memory = board, roster, memory
        self.samples = 0  # since `clear`
        self._readings: dict[str, list[float]] = defaultdict(list)
        self._links: deque[_Link] = deque()
        self._unloadable: Finding | None = None
        self._unreadable: Finding | None = None
        try:
            self._check = board_kind(board.spec.kind).check
        except Exception as error:  # noqa: BLE001 - a plug-in's module may raise anything
            self._check, self._unloadable = None, self._failure(error)

    def sample(self, now: float) -> None:
        """Note the board's link and its latest readings. The time before it first answered does not count."""
        board, links = self.board, self._links
        if board.problem:
            if links:
                links.append(_Link(now, board.problem))
        elif board.connection and (hello := board.hello):
            decoder, emergency = board.connection.decoder, board.halt == Halt.EMERGENCY
            links.append(_Link(now, "", board.boot, emergency, decoder.lost, decoder.damaged, hello.bad_frames))
            self._read()
        while links and now - links[0].time > self._memory:
            links.popleft()

    def clear(self) -> None:
        """Forget the readings so far."""
        self.samples, self._readings, self._unreadable = 0, defaultdict(list), None

    def findings(self, ports_failed: bool = False) -> list[Finding]:
        """The board's own finding, and then its parts'. `ports_failed` is whether any port did not open."""
        board = self.board
        if board.problem:
            unknown = (Finding(part, "error", "unknown without its board") for part in board.spec.parts())
            return [Finding(board.name, "error", board.problem, self._remedy(ports_failed)), *unknown]
        return [self._judge_link(), *check_end_switches(board.axes, self._readings), *self._judge_parts()]

    def _read(self) -> None:
        self.samples += 1
        try:
            for key, value in self.board.readings().items():
                self._readings[key].append(value)
        except Exception as error:  # noqa: BLE001 - as may its driver
            self._unreadable = self._failure(error)

    def _judge_parts(self) -> Iterator[Finding]:
        if failure := self._unloadable or self._unreadable:
            yield failure
        elif self._check:
            try:
                yield from map(_well_formed, self._check(self.board, self._readings))
            except Exception as error:  # noqa: BLE001 - and its check
                yield self._failure(error)

    def _failure(self, error: Exception) -> Finding:
        advice = f"That is a fault in {board_kind(self.board.spec.kind).origin}: tell its authors."
        return Finding(f"{self.board.name} check", "error", f"failed with {type(error).__name__}: {error}", advice)

    def _judge_link(self) -> Finding:
        board, name, where = self.board, self.board.name, whereabouts(self.board)
        answered = [link for link in self._links if not link.problem]
        if len({link.boot for link in answered}) > 1:
            return Finding(name, "error", f"{where}: it was reset", "Give it a supply that the motors do not share.")
        if lapses := {link.problem for link in self._links if link.problem}:
            return Finding(name, "error", f"{where}: {', '.join(sorted(lapses))} for a while", CABLE)
        if board.halt == Halt.EMERGENCY:
            return Finding(name, "error", f"{where}: {board.fault}", "Release it. It must close its pin to ground.")
        first, last = answered[0], answered[-1]
        lost, refused = max(0, last.lost - first.lost), max(0, last.damaged_at_board - first.damaged_at_board)
        if lost or refused or last.damaged > first.damaged:
            periods = (last.time - first.time) / self._roster.description.period
            message = f"{where}: {lost} frames lost from it, and {refused} damaged on the way to it"
            broken = lost + refused > MAX_LOSS * periods
            return Finding(name, "error" if broken else "warning", message, CABLE, in_use=True)
        if board.halt == Halt.FAULT and not any(axis.fault for axis in board.axes):
            return Finding(name, "error", f"{where}: it halted with a fault", "Check what it drives.")
        if not self._check and (warning := board.warning()):
            return Finding(name, "warning", f"{where}: {warning}", in_use=True)
        if board.halt == Halt.STOP:
            pressed = any(link.emergency for link in answered)
            why = "its emergency stop was pressed and released" if pressed else "stopped earlier"
            return Finding(name, "warning", f"{where}: {why}", "Add --resume to the next command.")
        return Finding(name, "ok", where)

    def _remedy(self, ports_failed: bool) -> str:
        board, rig = self.board, self._roster.description
        hellos = [c.hello for c in self._roster.connections.values() if c.hello and c.hello.id == board.spec.id]
        if len(hellos) > 1:
            return "Give one of them its right name: `gripstack flash RIG BOARD --ports PORT`."
        if not hellos and ports_failed:
            return "See first to the ports above that did not open."
        if not hellos:
            return "Check its cable and power. If it is new, run `gripstack flash RIG --missing`."
        hello = hellos[0]
        if isinstance(hello, Hello) and hello.rig not in (NO_RIG, rig.tag(board.name)):
            return "Check that RIG is this robot's file."
        if not isinstance(hello, Hello) or hello.kind != board.spec.code:
            return f"Run `gripstack flash RIG {board.name}`."
        refused = board.connection and board.connection.refused
        if hello.model == board.spec.chip.model and refused and board.spec.later_keys():
            return f"Run `gripstack flash RIG {board.name}`."
        if hello.model != board.spec.chip.model or refused:
            return f"Correct its entry in {rig.path}."
        if rig.file.draft and not hello.traits & Trait.SIMULATED:
            return f"Correct each line of {rig.path} that is marked GUESS."
        if hello.rig == NO_RIG:
            return "Run `gripstack flash RIG --no-upload`."
        return f"Check its power. {CABLE}"


def whereabouts(board: Board) -> str:
    """The id and the port of a board that answers."""
    simulated = board.hello and board.hello.traits & Trait.SIMULATED
    return f"id {board.spec.id} on {board.port}" + (", simulated" if simulated else "")


def _well_formed(finding: object) -> Finding:
    """What a plug-in's check yields must fit into a message."""
    if isinstance(finding, Finding) and finding.level in LEVELS:
        texts = finding.part, finding.message, finding.advice, finding.advice_in_use
        if all(isinstance(text, str) for text in texts):
            return finding
    raise TypeError(f"{finding!r} is no Finding of texts, with one of the levels {', '.join(LEVELS)}")
