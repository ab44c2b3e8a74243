"""What the bridge says when a rig becomes ready with joints that have no zero."""

from gripstack.core.control.rig import Rig


def home_advice(rig: Rig, namespace: str) -> str:
    """One line that says to home, or nothing if every joint is homed."""
    names = [name for name, actuator in rig.actuators.items() if not actuator.homed]
    if not names:
        return ""
    call = f"gripstack call home --namespace {namespace}" if namespace else "gripstack call home"
    return (
        f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} not homed, so no path is taken and RViz cannot place "
        f"the links: put the robot in its home pose, and run `{call}`"
    )
