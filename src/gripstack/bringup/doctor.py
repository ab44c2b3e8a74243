"""Listens to a rig's boards, and says what is wrong with each board, joint, sensor and port. Nothing moves."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from gripstack.bringup.joint_checks import check_end_switches
from gripstack.bringup.session import CONNECT_TIME, Session
from gripstack.core.boards.drivers import Board
from gripstack.core.boards.findings import Finding
from gripstack.core.boards.roster import NO_RIG, Roster
from gripstack.core.config.calibration import uncalibrated
from gripstack.core.config.calibration_files import Shelf
from gripstack.core.config.description import Description
from gripstack.core.config.kinds import board_kind
from gripstack.core.link.connection import Connection
from gripstack.core.link.messages import NO_ID, Halt, Hello, Trait

MAX_LOSS = 0.02  # of the frames, from which a link counts as broken
CABLE = "Try a shorter cable and a powered hub, and keep them away from the motor leads."


@dataclass
class _Record:
    """One board while the doctor listens."""

    readings: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    boots: set[int | None] = field(default_factory=set)
    emergency: bool = False  # whether its emergency stop was open at any time
    lapses: set[str] = field(default_factory=set)
    links: list[dict[str, Any]] = field(default_factory=list)

    def add(self, board: Board) -> None:
        if board.problem:
            if self.links:
                self.lapses.add(board.problem)
            return
        self.boots.add(board.boot)
        self.emergency |= board.halt == Halt.EMERGENCY
        self.links[1:] = [board.link_facts()]  # the first and the latest
        for key, value in board.readings().items():
            self.readings[key].append(value)

    def rise(self, counter: str) -> int:
        return max(0, self.links[-1][counter] - self.links[0][counter])


def examine(session: Session, rig: Description, seconds: float) -> tuple[list[Finding], list[str]]:
    """The findings after listening this long, and the names of the boards that answer."""
    roster = session.roster(rig)
    boards = roster.boards.values()
    session.listen(roster)
    if session.ports.paths:
        session.wait(roster, lambda: not any(board.problem for board in boards), CONNECT_TIME)
    records = {board.name: _Record() for board in boards}
    deadline = session.now + seconds
    while session.now < deadline:
        session.listen(roster, rig.period)
        for board in boards:
            records[board.name].add(board)

    findings = list(_ports(session, roster))
    for board in boards:
        record = records[board.name]
        if board.problem:
            findings.append(Finding(board.name, "error", board.problem, _remedy(rig, roster, board, session)))
            findings += (Finding(part, "error", "unknown without its board") for part in board.spec.parts())
        else:
            findings.append(_link(board, record, seconds / rig.period))
            findings += check_end_switches(board.axes, record.readings)
            if check := board_kind(board.spec.kind).check:
                findings += check(board, record.readings)
    return findings, [board.name for board in boards if not board.problem]


def check_calibration(rig: Description) -> Finding:
    """What has been measured on an identified rig's boards, and whether it still fits the rig file."""
    shelf = Shelf(rig)
    calibration, problems = shelf.load(), shelf.notes()
    advice = ["Correct or remove what is not used."] if problems else []
    if left := list(uncalibrated(rig, calibration)):
        problems.append(f"not measured: {', '.join(left)}")
        advice.append("Run `gripstack calibrate RIG`.")
    if problems:
        return Finding("calibration", "warning", "; ".join(problems), " ".join(advice))
    return Finding("calibration", "ok", "nothing is left to measure")


def _ports(session: Session, roster: Roster) -> Iterator[Finding]:
    """The ports that stand for none of the rig's boards."""
    ports, ids = session.ports, {board.spec.id for board in roster.boards.values()}
    complete = not any(board.problem for board in roster.boards.values())
    if not ports.paths and not ports.errors:
        yield Finding("ports", "error", ports.summary(), "Check the cables, the hub's power and --ports.")
    for port, cause in ports.errors.items():
        message, _, advice = cause.partition(": ")
        if "in use" in cause:
            advice = "stop the bridge or the serial monitor that holds it. If it is ModemManager, add the udev rules"
        yield Finding(port, "warning" if complete else "error", message, advice and f"{advice[0].upper()}{advice[1:]}.")
    for port in ports.paths:
        hello = roster.connections.get(port, Connection()).hello
        if hello is None:
            message = "sends something else" if port in roster.connections else "says nothing"
            yield Finding(port, "warning", message, "If it is one of the rig's boards, run `gripstack flash RIG`.")
        elif hello.id == NO_ID:
            yield Finding(port, "warning", "has the firmware, but no name", "Run `gripstack flash RIG --missing`.")
        elif hello.id not in ids:
            advice = "Unplug it, or name it with `gripstack flash RIG`."
            yield Finding(port, "warning", f"has id {hello.id}, which is not in the rig file", advice)
        elif any(board.spec.id == hello.id and board.port not in (None, port) for board in roster.boards.values()):
            yield Finding(port, "warning", f"has id {hello.id} too, but belongs to another robot, and is left alone")


def _remedy(rig: Description, roster: Roster, board: Board, session: Session) -> str:
    hellos = [c.hello for c in roster.connections.values() if c.hello and c.hello.id == board.spec.id]
    if len(hellos) > 1:
        return "Give one of them its right name: `gripstack flash RIG BOARD --ports PORT`."
    if not hellos and session.ports.errors:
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


def _link(board: Board, record: _Record, periods: float) -> Finding:
    where = f"id {board.spec.id} on {board.port}" + (", simulated" if board.link_facts()["simulated"] else "")
    if len(record.boots) > 1:
        return Finding(board.name, "error", f"{where}: it was reset", "Give it a supply that the motors do not share.")
    if record.lapses:
        return Finding(board.name, "error", f"{where}: {', '.join(sorted(record.lapses))} for a while", CABLE)
    lost, refused = record.rise("lost_frames"), record.rise("damaged_frames_at_board")
    if lost or refused or record.rise("damaged_frames"):
        message = f"{where}: {lost} frames lost from it, and {refused} damaged on the way to it"
        return Finding(board.name, "error" if lost + refused > MAX_LOSS * periods else "warning", message, CABLE)
    if board.halt == Halt.EMERGENCY:
        return Finding(board.name, "error", f"{where}: {board.fault}", "Release it. It must close its pin to ground.")
    if board.halt == Halt.STOP:
        why = "its emergency stop was pressed and released" if record.emergency else "stopped earlier"
        return Finding(board.name, "warning", f"{where}: {why}", "Add --resume to the next command.")
    return Finding(board.name, "ok", where)
