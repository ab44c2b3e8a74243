"""Finds, opens, reads and writes serial ports. Ports may come and go at any time."""

import errno
import glob
import os
import selectors
from collections.abc import Sequence
from contextlib import suppress

import serial
from serial.tools import list_ports

from gripstack.errors import InputError

BAUD = 250_000  # exact at 16 MHz; a Leonardo's USB port ignores it
USB_PORTS = ("/dev/ttyACM*", "/dev/ttyUSB*")
# Arduino's two vendor ids, and those of the CH340 and FTDI chips on compatible boards.
VENDORS = frozenset({0x2341, 0x2A03, 0x1A86, 0x0403})


class Ports:
    """The ports that match some glob patterns or, with none, the USB ports of Arduinos and their like."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self.patterns = tuple(patterns)
        for folder in filter(os.path.isdir, patterns):
            raise InputError(f"{folder} is a folder; for the ports in it, write '{folder.rstrip('/')}/*'")
        self.errors: dict[str, str] = {}  # why a port did not open
        self._open: dict[str, serial.Serial] = {}
        self._ignored: set[str] = set()
        self._selector = selectors.DefaultSelector()

    @property
    def paths(self) -> list[str]:
        """The ports that are open."""
        return list(self._open)

    def summary(self) -> str:
        """A sentence on what was found, for an error message."""
        causes: dict[str, list[str]] = {"open": self.paths} if self._open else {}
        for path, cause in self.errors.items():
            causes.setdefault(cause, []).append(path)
        if not causes:
            return f"No port matches {', '.join(self.patterns)}." if self.patterns else "No Arduino is plugged in."
        return " ".join(
            f"{', '.join(paths[:3])}{' and others' * (len(paths) > 3)}: {cause}." for cause, paths in causes.items()
        )

    def scan(self) -> None:
        """Open the ports that have appeared."""
        matches = (glob.glob(os.path.expanduser(pattern)) for pattern in self.patterns or USB_PORTS)  # noqa: PTH111, PTH207
        names = [path for paths in matches for path in sorted(paths)]
        if not self.errors and set(names) == self._open.keys() | self._ignored:
            return
        devices: dict[str, str] = {}  # a port that has two names is opened once, under the first
        for path in (*self._open, *names):
            devices.setdefault(os.path.realpath(path), path)
        self._ignored &= set(devices.values())
        new = set(devices.values()) - self._ignored - set(self._open)
        if not self.patterns and new - set(self.errors):
            self._ignored |= new - {port.device for port in list_ports.comports() if port.vid in VENDORS}
        self.errors = {}
        for path in sorted(new - self._ignored):
            try:
                port = serial.Serial(path, BAUD, timeout=0, write_timeout=0, exclusive=True)
            except (OSError, ValueError) as error:
                self.errors[path] = _explain(error)
            else:
                self._open[path] = port
                self._selector.register(port.fileno(), selectors.EVENT_READ, path)

    def read(self, timeout: float) -> list[tuple[str, bytes]]:
        """Wait for bytes from any port. A port that has gone is closed, and gives no bytes."""
        found = []
        for key, _ in self._selector.select(timeout):
            try:
                data = os.read(key.fd, 4096)  # pyserial's own read would select once more
            except BlockingIOError:
                continue
            except OSError:
                data = b""
            if not data:
                self._close(key.data)
            found.append((key.data, data))
        return found

    def write(self, path: str, data: bytes) -> None:
        """Write what the port takes at once. The rest is dropped: a command that comes late is worse than none."""
        with suppress(KeyError, OSError):
            os.write(self._open[path].fileno(), data)

    def release(self, path: str) -> None:
        """Close a port and leave it alone for as long as it exists."""
        self._close(path)
        self._ignored.add(path)

    def close(self) -> None:
        """Close all ports."""
        for path in self.paths:
            self._close(path)
        self._selector.close()

    def _close(self, path: str) -> None:
        port = self._open.pop(path)
        self._selector.unregister(port.fileno())
        port.close()


def _explain(error: Exception) -> str:
    code = getattr(error, "errno", None)
    if code in (errno.EAGAIN, errno.EBUSY):
        return "in use by another program"
    if code == errno.EACCES:
        return "no permission: join the group dialout, and log in again"
    return os.strerror(code) if code else "not a serial port"
