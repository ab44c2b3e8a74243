"""Simulated hardware and the host's Rig in one thread, without ports or ROS. One seed gives one result."""

from collections.abc import Callable

from gripstack.core.behaviour import direct
from gripstack.core.behaviour.base import BaseBehaviour
from gripstack.core.behaviour.exchange import Command, Observation
from gripstack.core.control.rig import Rig
from gripstack.errors import GripstackError
from gripstack.sim.hardware import Hardware

Tap = Callable[[BaseBehaviour, Command, Rig], None]  # sees each step of a behaviour, before its events are taken


class Lockstep:
    """Each board's name stands for its port."""

    def __init__(self, hardware: Hardware, tap: Tap | None = None) -> None:
        self.hardware, self._tap = hardware, tap
        self.rig = Rig(hardware.rig)
        self._period_ms = round(hardware.rig.period * 1e3)

    def step(self) -> None:
        """One sample period of the hardware, then of the host."""
        hardware, rig = self.hardware, self.rig
        for port, data in rig.drain(hardware.time).items():
            hardware.boards[port].write(data)
        hardware.step(self._period_ms)
        now = hardware.time
        for port, board in hardware.boards.items():
            rig.receive(port, board.read(), now)
        rig.update(now)

    def run_until(self, condition: Callable[[], object], timeout: float) -> None:
        """Step until something is so, or raise GripstackError after `timeout` simulated seconds."""
        deadline = self.hardware.time + timeout
        while not condition():
            if self.hardware.time > deadline:
                raise GripstackError(
                    f"the rig is {self.rig.status.state} after {timeout:g} s: {self.rig.status.reason}"
                )
            self.step()

    def bring_up(self) -> None:
        """Connect to the boards, and home the joints."""
        self.run_until(lambda: self.rig.status.state == "ready", 3)
        self.rig.home()
        self.run_until(lambda: self.rig.status.state != "homing", 600)
        self.run_until(lambda: self.rig.status.state == "ready", 0)

    def observe(self) -> Observation:
        """What the bridge would publish now."""
        return direct.observe(self.rig, self.hardware.time)

    def obey(self, command: Command) -> None:
        """What the bridge would do on receiving this."""
        direct.obey(self.rig, command, self.hardware.time)

    def step_with(self, behaviour: BaseBehaviour) -> None:
        """One period of the hardware, the host and a behaviour."""
        self.step()
        command = behaviour.step(self.observe())
        if self._tap:
            self._tap(behaviour, command, self.rig)
        self.obey(command)
