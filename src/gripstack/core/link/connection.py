"""One port's conversation with whatever is on it. No I/O: bytes and the time go in, bytes and samples come out."""

from binascii import crc32
from typing import Any

from gripstack.core.link.clock import ClockSync
from gripstack.core.link.frames import Decoder, ForeignHello, encode
from gripstack.core.link.messages import CHUNK_SIZE, ConfigChunk, ConfigCommit, Heartbeat, Hello

Sample = Any  # a record of the board's own kind, which begins with `time_us`, `halt` and `epoch`

KEEPALIVE = 0.04  # s; five in a row must be lost before the watchdog bites
CONFIG_RETRY = 0.3  # s
ROUND_TRIP = 0.1  # s within which a sound link takes an order to a board, and brings back a sample that shows it


class Connection:
    """Learns who the board is, keeps it configured and its watchdog fed, and stamps its samples.

    Nothing is sent until `configure` or `send` is called, so a port that is not a board's is never written to.
    """

    def __init__(self) -> None:
        self.decoder = Decoder()
        self.hello: Hello | ForeignHello | None = None
        self.heard_at = float("-inf")
        self.started_at = float("-inf")  # when the board did, by its last Hello
        self.configured = False  # whether the board runs on the configuration that it was given
        self._clock = ClockSync()
        self._config = b""
        self._config_crc = 0
        self._config_queue: list[tuple] = []
        self._config_sent_at = float("-inf")
        self._outbox: list[bytes] = []
        self._sent_at = float("-inf")
        self._sequence = 0

    @property
    def refused(self) -> bool:
        """Whether the board could not apply its configuration."""
        return bool(self._config) and isinstance(self.hello, Hello) and self.hello.refused_crc == self._config_crc

    def configure(self, config: bytes) -> None:
        """Set what the board should run on, now and after each reset. With no bytes, leave the board alone."""
        if config != self._config:
            self._config, self._config_crc = config, crc32(config)
            self._config_queue.clear()
            self._config_sent_at = float("-inf")
            self._compare()

    def receive(self, data: bytes, now: float) -> list[tuple[float, Sample]]:
        """The samples in these bytes, each with the time at which it was measured."""
        samples: list[tuple[float, Sample]] = []
        for message in self.decoder.feed(data):
            self.heard_at = now
            if isinstance(message, (Hello, ForeignHello)):
                if getattr(message, "boot", None) != getattr(self.hello, "boot", None):
                    self._clock = ClockSync()
                    samples.clear()  # they were counted from another zero
                self.hello, self.started_at = message, now - getattr(message, "age_ms", 0) / 1e3
                self._compare()
            elif self.configured:
                samples.append((self._clock.stamp(message.time_us, now), message))
        return samples

    def send(self, message: tuple) -> None:
        """Queue a message."""
        self._outbox.append(encode(message, self._sequence))
        self._sequence += 1

    def drain(self, now: float) -> bytes:
        """The bytes to write now."""
        if self._config and not self.configured:
            self._send_config(now)
        if self._config and not self._outbox and now - self._sent_at >= KEEPALIVE:
            self.send(Heartbeat())
        if not self._outbox:
            return b""
        data = b"".join(self._outbox)
        self._outbox.clear()
        self._sent_at = now
        return data

    def _compare(self) -> None:
        hello = self.hello
        self.configured = bool(self._config) and isinstance(hello, Hello) and hello.config_crc == self._config_crc

    def _send_config(self, now: float) -> None:
        """One frame a call, since an Uno buffers only 64 bytes."""
        if not self._config_queue and now - self._config_sent_at >= CONFIG_RETRY:
            size = len(self._config)
            self._config_queue = [
                ConfigChunk(at, self._config[at : at + CHUNK_SIZE]) for at in range(0, size, CHUNK_SIZE)
            ]
            self._config_queue.append(ConfigCommit(size, self._config_crc))
        if self._config_queue:
            self.send(self._config_queue.pop(0))
            self._config_sent_at = now
