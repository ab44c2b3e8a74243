"""Tells which installed rig a bag was recorded on. What the bag says is only compared: none of it is loaded or run."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from gripstack.bags import messages
from gripstack.bags.home_folder import HomeFolder
from gripstack.bags.reader import Bag
from gripstack.core.behaviour.catalog import behaviours_of
from gripstack.core.behaviour.topics import DESCRIPTION, JOINT_STATES
from gripstack.core.config.description import Description, load_rig
from gripstack.core.model.robot_model import RobotModel
from gripstack.core.model.urdf import Urdf
from gripstack.core.registry import registry
from gripstack.errors import GripstackError, InputError

_BRIDGE_GROUPS = {"rig", "joint_trajectory"}


@dataclass(frozen=True)
class RecordedRobot:
    """One robot of a bag. `topics` are those within its namespace, and `model` is its URDF, if that can be read."""

    namespace: str
    topics: frozenset[str]
    model: RobotModel | None

    def rig(self) -> Description | None:
        """The installed rig that it is, if any."""
        return rig_of(self.model.xml if self.model else "", self.topics)


def namespaces_in(bag: Bag) -> list[str]:
    """Those with joint states. One that lies within another is a part of that robot, as a puppet is."""
    ending = f"/{JOINT_STATES.topic}"
    roots = [name.removesuffix(ending) + "/" for name, count in bag.counts.items() if count and name.endswith(ending)]
    outermost = (root for root in roots if not any(root.startswith(other) for other in roots if other != root))
    return sorted(root.strip("/") for root in outermost)


def recorded_robot(bag: Bag, namespace: str = "") -> RecordedRobot:
    """The robot in a namespace or, if none is named, the bag's only one. Raises InputError if there is none such."""
    found = namespaces_in(bag)
    if not namespace and len(found) == 1:
        namespace = found[0]
    root = f"/{namespace}/" if namespace else "/"
    topics = frozenset(name.removeprefix(root) for name, count in bag.counts.items() if count and name.startswith(root))
    if JOINT_STATES.topic not in topics:
        choices = " or ".join(name or "/" for name in found)
        advice = f"set the namespace to {choices}" if found else "`gripstack bag play` plays any bag"
        raise InputError(f"{bag.path} has no {root}{JOINT_STATES.topic}, so there is no robot to show: {advice}")
    return RecordedRobot(namespace, topics, _model(bag, root + DESCRIPTION.topic))


def _model(bag: Bag, topic: str) -> RobotModel | None:
    if not bag.counts[topic]:
        return None
    data = next(record.data for record in bag.records() if record.topic == topic)
    try:
        return RobotModel(HomeFolder().restore_urls(DESCRIPTION.read(messages.decode(DESCRIPTION.type, data))))
    except (ValueError, SyntaxError):
        return None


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
