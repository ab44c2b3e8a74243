"""A simulated chip behind a pseudo-terminal, as the bridge finds a real one."""

import os
import select
import tty
from contextlib import suppress
from pathlib import Path

from avr.chip import Chip

PATIENCE = 0.1  # simulated s without a byte from the host, after which the chip waits for it


class Terminal:
    """The chip's time waits for a host that has the port open and is slow, but not for one that has closed it."""

    def __init__(self, chip: Chip, link: Path) -> None:
        self.chip = chip
        self._master, slave = os.openpty()
        tty.setraw(slave)
        link.symlink_to(os.ttyname(slave))
        os.close(slave)
        os.set_blocking(self._master, False)
        self._poll = select.poll()
        self._poll.register(self._master, select.POLLIN)
        self._heard_at: float | None = None  # None until the host first writes

    def close(self) -> None:
        os.close(self._master)

    def step(self, seconds: float) -> bool:
        """Pass bytes both ways, and run the chip. False if it waited for the host instead."""
        chip = self.chip
        overdue = self._heard_at is not None and chip.time - self._heard_at > PATIENCE
        events = sum(event for _, event in self._poll.poll(10 if overdue else 0))
        chip.wires.dtr = chip.wires.reading = is_open = not events & select.POLLHUP
        if events & select.POLLIN:
            chip.write(os.read(self._master, 4096))
            self._heard_at = chip.time
        elif not is_open:
            self._heard_at = None
        elif overdue:
            return False
        chip.run(seconds)
        data = chip.read()
        if is_open:
            with suppress(BlockingIOError):
                os.write(self._master, data)
        return True
