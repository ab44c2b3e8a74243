"""Matches ports to the rig file's boards, by what each board says of itself."""

import math
from collections import defaultdict

from gripstack.link.connection import Connection
from gripstack.link.frames import ForeignHello
from gripstack.link.messages import HELLO_MS, PROTOCOL, Hello, Kind, Model
from gripstack.robot.boards import SILENT, Board
from gripstack.robot.description import Description
from gripstack.robot.kinds import make_boards

SILENCE = 0.2  # s without a sample, after which a board's readings are stale
_GONE = 3.5 * HELLO_MS / 1e3  # s without any frame, after which a port no longer stands for a board


class Roster:
    """All ports and all boards. `Board.problem` says why one cannot be used."""

    def __init__(self, rig: Description) -> None:
        self.boards = make_boards(rig)
        self.connections: dict[str, Connection] = {}
        self._on_port: dict[str, Board] = {}
        self._absence = {name: board.problem for name, board in self.boards.items()}  # while it has no port
        self._matched_at = -math.inf

    @property
    def any_seen(self) -> bool:
        """Whether any of the rig's boards has ever been on a port."""
        return any(board.boot is not None for board in self.boards.values())

    def missing(self) -> str:
        """The boards that cannot be used, and why, or nothing."""
        names = defaultdict(list)
        for board in self.boards.values():
            if board.problem:
                names[board.problem].append(board.name)
        return "; ".join(f"{', '.join(boards)}: {problem}" for problem, boards in names.items())

    def receive(self, port: str, data: bytes, now: float) -> Board | None:
        """Read a port's bytes. Returns the board that they brought samples of."""
        connection = self.connections.get(port) or self.connections.setdefault(port, Connection())
        before = connection.hello
        samples = connection.receive(data, now)
        if connection.hello is not before and (before is None or before[:5] != connection.hello[:5]):  # type: ignore[index]
            self._match(now)
        board = self._on_port.get(port)
        if board is None or not samples:
            return None
        for stamp, sample in samples:
            if type(sample) is board.sample_type:
                board.stamp, board.heard_at, board.halt, board.epoch = stamp, now, sample.halt, sample.epoch
                board.take(stamp, sample)
        return board

    def close(self, port: str, now: float) -> None:
        """A port has gone."""
        if self.connections.pop(port, None):
            self._match(now)

    def check(self, now: float) -> None:
        """Bring each board's `problem` up to date."""
        if now - self._matched_at > HELLO_MS / 1e3:
            self._match(now)
        for board in self._on_port.values():
            connection = board.connection
            assert connection is not None
            if now - board.heard_at <= SILENCE and all(servo.stamp > -math.inf for servo in board.servos):
                board.problem = ""
            elif connection.refused:
                board.problem = "refused its configuration: check its pins, gains and limits"
            elif SILENCE < now - board.heard_at < math.inf:
                board.problem = SILENT

    def _match(self, now: float) -> None:
        self._matched_at = now
        claims = defaultdict(list)
        for port, connection in self.connections.items():
            if connection.hello and now - connection.heard_at < _GONE:
                claims[connection.hello.id].append(port)
        self._on_port = {}
        for board in self.boards.values():
            ports = claims.get(board.spec.id, [])
            refusal = self._refusal(board, ports)
            if refusal:
                board.problem, board.port, board.connection = refusal, None, None
                board.forget()
            else:
                self._bind(board, ports[0])
        for port, connection in self.connections.items():
            connection.configure(self._on_port[port].config if port in self._on_port else b"")

    def _bind(self, board: Board, port: str) -> None:
        connection = self.connections[port]
        assert isinstance(connection.hello, Hello)
        if connection is not board.connection or connection.hello.boot != board.boot:
            was_reset = board.boot not in (None, connection.hello.boot)
            board.problem = "was reset" if was_reset else "being configured"
            board.forget()
        board.port, board.connection, board.boot = port, connection, connection.hello.boot
        self._on_port[port] = board

    def _refusal(self, board: Board, ports: list[str]) -> str:
        spec = board.spec
        if not ports:
            if board.port is not None:
                self._absence[board.name] = SILENT if board.port in self.connections else "unplugged"
            return self._absence[board.name]
        if len(ports) > 1:
            return f"has a twin: the boards on {' and '.join(sorted(ports))} both have id {spec.id}"
        hello = self.connections[ports[0]].hello
        assert hello is not None
        if isinstance(hello, ForeignHello):
            return f"speaks protocol {hello.protocol}, not {PROTOCOL}: flash it again"
        if hello.kind != spec.code:
            return f"runs the {_name(Kind, hello.kind)} sketch, not the {spec.kind} sketch: flash it again"
        if hello.model != spec.pinout.model:
            return f"is of model {_name(Model, hello.model)}, but the rig file says {spec.model}"
        return ""


def _name(names: type[Kind] | type[Model], value: int) -> str:
    return next((member.name.lower() for member in names if member == value), f"number {value}")
