"""What Home tells its user, and then does. It vouches for no joint that the user was not told to put in its pose."""

from collections.abc import Collection

from gripstack.console.headline import unhomed
from gripstack.console.snapshot import Snapshot, Subject
from gripstack.core.config.description import Description
from gripstack.errors import GripstackError
from gripstack.script import Robot

LOST = " lost its zero"  # in the bridge's refusal, after the joints that must be named


def to_home(subject: Subject, snapshot: Snapshot) -> list[str]:
    """The joints that a homing may take. A rig that has lost every zero falls silent, so old positions do not count."""
    return unhomed(subject, {} if snapshot.stale else snapshot.state.positions)


def homing_words(rig: Description, joints: Collection[str]) -> str:
    """What to do before these joints are homed."""
    drives = [drive for _, drive in rig.drives() if drive.joint in joints]
    posed = [f"{d.joint} at {rig.model.joints[d.joint].show(d.home)}" for d in drives if d.homing == "pose"]
    moving = [drive.joint for drive in drives if drive.homing != "pose"]
    first = f"First put these in their home pose by hand, and support them: {', '.join(posed)}. " if posed else ""
    return first + (f"Keep clear of {', '.join(moving)}, which will move." if moving else "")


def home(robot: Robot, told: Collection[str]) -> None:
    """Joints are named only if the bridge insists, since a joint that is named loses even a good zero."""
    try:
        robot.home()
    except GripstackError as refusal:
        names, insists, _ = str(refusal).partition(LOST)
        lost = names.split(", ")
        if not insists or not set(lost) <= set(told):
            raise
        robot.home(lost)
        robot.home()
