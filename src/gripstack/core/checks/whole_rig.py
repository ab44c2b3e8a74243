"""The findings that are of no one board: on ports that do not open, and on the calibration."""

from collections.abc import Iterator, Mapping, Sequence

from gripstack.core.boards.findings import Finding
from gripstack.core.config.calibration import Calibration, uncalibrated
from gripstack.core.config.description import Description


def check_failed_ports(errors: Mapping[str, str], *, needed: bool) -> Iterator[Finding]:
    """`errors` says why each port did not open. They are `needed` while one of the rig's boards is missing."""
    for port, cause in errors.items():
        message, _, advice = cause.partition(": ")
        if "in use" in cause:
            advice = "stop the bridge or the serial monitor that holds it. If it is ModemManager, add the udev rules"
        yield Finding(port, "error" if needed else "warning", message, advice and f"{advice[0].upper()}{advice[1:]}.")


def check_calibration(rig: Description, calibration: Calibration, unused: Sequence[str]) -> Finding:
    """What is left to measure on a rig. `unused` are the notes on what its calibration files have in vain."""
    problems = list(unused)
    advice = ["Correct or remove what is not used."] if problems else []
    if left := list(uncalibrated(rig, calibration)):
        problems.append(f"not measured: {', '.join(left)}")
        advice.append("Run `gripstack calibrate RIG`.")
    if problems:
        return Finding("calibration", "warning", "; ".join(problems), " ".join(advice), in_use=True)
    return Finding("calibration", "ok", "nothing is left to measure")
