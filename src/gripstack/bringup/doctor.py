"""Listens to a rig's boards, and says what is wrong with each board, joint, sensor and port. Nothing moves."""

from collections.abc import Iterator

from gripstack.bringup.session import CONNECT_TIME, Session
from gripstack.core.boards.findings import Finding
from gripstack.core.boards.roster import Roster
from gripstack.core.checks.examination import Examination
from gripstack.core.checks.whole_rig import check_failed_ports
from gripstack.core.config.description import Description
from gripstack.core.link.connection import Connection
from gripstack.core.link.messages import NO_ID


def examine(session: Session, rig: Description, seconds: float) -> tuple[list[Finding], list[str]]:
    """The findings after listening this long, and the names of the boards that answer."""
    roster = session.roster(rig)
    boards = roster.boards.values()
    session.listen(roster)
    if session.ports.paths:
        session.wait(roster, lambda: not any(board.problem for board in boards), CONNECT_TIME)
    examinations = [Examination(board, roster) for board in boards]
    deadline = session.now + seconds
    while session.now < deadline:
        session.listen(roster, rig.period)
        for examination in examinations:
            examination.sample(session.now)

    findings = list(_ports(session, roster))
    for examination in examinations:
        findings += examination.findings(bool(session.ports.errors))
    return findings, [board.name for board in boards if not board.problem]


def _ports(session: Session, roster: Roster) -> Iterator[Finding]:
    """The ports that stand for none of the rig's boards."""
    ports, ids = session.ports, {board.spec.id for board in roster.boards.values()}
    complete = not any(board.problem for board in roster.boards.values())
    if not ports.paths and not ports.errors:
        yield Finding("ports", "error", ports.summary(), "Check the cables, the hub's power and --ports.")
    yield from check_failed_ports(ports.errors, needed=not complete)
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
