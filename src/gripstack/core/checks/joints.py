"""The doctor's findings on any driven joint."""

from collections.abc import Iterable, Iterator

from gripstack.core.boards.drive import Drive
from gripstack.core.boards.findings import Finding, Readings
from gripstack.core.config.drive_spec import ENDS


def check_joint(axis: Drive, advice: str, advice_in_use: str) -> Iterator[Finding]:
    """Its fault or its zero. The advice is for a fault."""
    angle = axis.joint.show(axis.position).replace("-0.0", "0.0")
    if axis.fault:
        yield Finding(axis.name, "error", axis.fault, advice, advice_in_use=advice_in_use)
    elif axis.homed:
        yield Finding(axis.name, "ok", f"at {angle}")
    else:
        message, command = f"not homed; it counts {angle}", "Run `gripstack home RIG`."
        yield Finding(axis.name, "warning", message, command, in_use=True, advice_in_use=how_to_home(axis))


def how_to_home(axis: Drive) -> str:
    """On a running rig. A joint that is homed by its pose, and has lost its zero, must be named."""
    if axis.misplaced and axis.spec.homing == "pose":
        return "Once it is in its home pose, name it in the bridge's `home_joints`, and home the rig."
    return "Home the rig."


def check_end_switches(axes: Iterable[Drive], readings: Readings) -> Iterator[Finding]:
    """What each switch at a joint's limit did while the doctor listened."""
    for axis in axes:
        for end, direction in ENDS.items():
            name, pressed = f"{axis.name} {end} switch", readings.get(f"{axis.name}_{end}_switch")
            if pressed and all(pressed):
                advice = "If the joint is not on it, check its wires and `normally_closed`."
                yield Finding(name, "error" if axis.on_switch(-direction) else "warning", "stays pressed", advice)
            elif pressed:
                yield Finding(name, "ok", "pressed and released" if any(pressed) else "not pressed")
