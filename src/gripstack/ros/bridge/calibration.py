"""The bridge finds the calibration of the boards that answer, and tells the other nodes, wherever they run."""

from gripstack.core.behaviour.topics import FITS
from gripstack.core.boards.findings import Finding
from gripstack.core.checks.whole_rig import check_calibration
from gripstack.core.config.calibration import Calibration, calibrated
from gripstack.core.config.calibration_files import VERSION, Shelf
from gripstack.core.config.description import Description
from gripstack.ros.outlet import Outlet
from gripstack.ros.rig_node import RigNode


class Calibrations:
    """A `Calibrator` for the bridge's rig. On simulated time it reads no file, so that a seed gives one result."""

    def __init__(self, node: RigNode) -> None:
        self._log, self._reads = node.get_logger(), not node.simulated
        self._outlet = Outlet(node, FITS)
        self.finding: Finding | None = None  # once all boards have answered
        self._published: Calibration | None = None
        self._publish(Calibration(version=VERSION))

    def __call__(self, rig: Description) -> Description:
        if not self._reads:
            return rig
        shelf = Shelf(rig)
        self._publish(fits := shelf.load())
        if rig.serials.keys() == rig.file.boards.keys():  # all boards have answered
            notes = shelf.notes()
            for note in notes:
                self._log.warning(note)
            self.finding = check_calibration(rig, fits, notes)
        return calibrated(rig, fits)

    def _publish(self, fits: Calibration) -> None:
        if fits != self._published:
            self._published = fits
            self._outlet.publish(fits)
