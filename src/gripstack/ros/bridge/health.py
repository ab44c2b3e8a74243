"""The bridge's `rig/health`."""

from gripstack.core.behaviour.health import HEALTH
from gripstack.core.checks.checkup import Checkup
from gripstack.core.control.driver import Driver
from gripstack.ros.bridge.calibration import Calibrations
from gripstack.ros.outlet import Outlet
from gripstack.ros.rig_node import RigNode
from gripstack.ros.steady_clock import SteadyClock


class Health:
    """Publishes the findings when they change. The checks are imported here, and not on the ports' thread."""

    def __init__(self, node: RigNode, driver: Driver, calibrations: Calibrations, clock: SteadyClock) -> None:
        self._ports, self._calibrations, self._clock = driver.ports, calibrations, clock
        self._checkup = Checkup(driver.rig.roster)
        self._outlet = Outlet(node, HEALTH)

    def on_update(self, now: float) -> None:
        """Once a period."""
        self._checkup.calibration = self._calibrations.finding
        if self._checkup.update(now, self._ports.errors):
            self._outlet.publish(self._checkup.findings, self._clock.ros_time(now))
