"""Tells which installed rig a bag was recorded on. What the bag says is only compared: none of it is loaded or run."""

from collections.abc import Collection, Iterator

from gripstack.core.behaviour.catalog import behaviours_of
from gripstack.core.config.description import Description, load_rig
from gripstack.core.model.urdf import Urdf
from gripstack.core.registry import registry
from gripstack.errors import GripstackError

_BRIDGE_GROUPS = {"rig", "joint_trajectory"}


def rig_of(description_xml: str, topics: Collection[str]) -> Description | None:
    """The installed rig that a bag was recorded on, or None if that is none of them or cannot be told.

    `description_xml` is the bag's `robot_description`, or empty. `topics` are names within the robot's namespace, such
    as `vacuum/status`. The URDF decides, by the robot's name and its moving joints. Between rigs that share those, or
    without a URDF, the boards and behaviours that have a `status` decide.
    """
    reporters = _reporters(topics)
    if not description_xml:
        fitting = [rig for rig, names in _installed() if reporters and reporters <= names]
        return fitting[0] if len(fitting) == 1 else None
    try:
        urdf = Urdf(description_xml)
    except (ValueError, SyntaxError):
        return None
    strangers = []  # for each rig of this robot, how many of the reporters are not its own
    for rig, names in _installed(first=urdf.name):
        if same_robot(urdf, rig.model.urdf):
            if reporters <= names:
                return rig
            strangers.append((len(reporters - names), rig))
    return min(strangers, key=lambda each: each[0])[1] if strangers else None


def same_robot(one: Urdf, other: Urdf) -> bool:
    """Whether two URDFs have one name and the same moving joints. Sizes, colours and limits may differ."""
    return one.name == other.name and _moving_joints(one) == _moving_joints(other)


def _moving_joints(urdf: Urdf) -> set[str]:
    return {name for name, joint in urdf.joints.items() if joint.type != "fixed"}


def _reporters(topics: Collection[str]) -> set[str]:
    """The boards and behaviours that have a topic `NAME/status`."""
    split = (topic.strip("/").partition("/") for topic in topics)
    return {name for name, _, rest in split if rest == "status"} - _BRIDGE_GROUPS


def _installed(first: str = "") -> Iterator[tuple[Description, set[str]]]:
    """Each rig that can be loaded, with its boards' and behaviours' names. Loading is slow, so `first` leads."""
    for declared in sorted(registry().rigs, key=lambda declared: declared.name != first):
        try:
            rig = load_rig(declared.name)
            names = {*rig.file.boards, *(entry.group for entry in behaviours_of(rig))}
        except GripstackError:  # a broken plug-in takes no other down with it
            continue
        yield rig, names
