"""Finds the robots in a bag, and the topics that are one robot's."""

from collections.abc import Callable
from typing import TypeVar

from gripstack.bags.commands import is_command, is_hidden, live_name
from gripstack.bags.indexed import IndexedBag
from gripstack.bags.topic import Topic
from gripstack.bags.track import Decode, Track, as_standard
from gripstack.core.behaviour.statuses import RIG_STATUS, STATUS, read_status
from gripstack.core.behaviour.topics import DESCRIPTION, JOINT_STATES, TRAJECTORY
from gripstack.core.boards.channels import Channel, Message
from gripstack.errors import InputError

V = TypeVar("V")

MAX_TOPICS, MAX_GROUPS = 2000, 32


class RobotTopics:
    """`topics` are the robot's that have messages, by the names that they had within its namespace. None is a command.

    `prefix` is what the names of its frames and diagnostics begin with, and `others` has that of each other robot.
    """

    def __init__(self, bag: IndexedBag, namespace: str | None, decode: Decode = as_standard) -> None:
        self.bag, self._decode = bag, decode
        self.notes: list[str] = []  # what the user should know
        topics, prefixes = _readings(bag), robots_in(bag)
        self.prefix = _chosen(bag, prefixes, namespace)
        self.others = [prefix for prefix in prefixes if prefix != self.prefix]
        self.topics = {name.removeprefix(self.prefix): topic for name, topic in topics.items() if self.owns(name)}
        self._absolute = {f"/{name}": topic for name, topic in topics.items()}

    def owns(self, name: str) -> bool:
        """Whether a name from the root, without its first slash, is in this robot's namespace and in no inner one's."""
        inner = tuple(other for other in self.others if other.startswith(self.prefix))
        return name.startswith(self.prefix) and not name.startswith(inner)

    def find(self, name: str, kind: str) -> Topic | None:
        """The topic of that name, which may begin with a slash, if the bag has it with that type."""
        topic = self.topics.get(name) or self._absolute.get(name)
        if topic and topic.type != kind:
            self.note(f"{topic.name} is left out: it is a {topic.type}, and not a {kind}")
            return None
        return topic

    def track(self, name: str, kind: str, read: Callable[[Message], V]) -> Track[V] | None:
        """The values of a topic that `find` finds, unless they cannot be read."""
        topic = self.find(name, kind)
        if topic is None:
            return None
        track = Track(self.bag, topic, read, self._decode)
        if problem := track.problem():
            self.note(f"{problem}. That topic is left out.")
            return None
        return track

    def follow(self, channel: Channel[V]) -> Track[V] | None:
        """The values of a channel, if the bag has it."""
        return self.track(channel.topic, channel.type, channel.read)

    def groups(self) -> list[str]:
        """Its behaviours. Boards, trajectories and the rig have a `status` too."""
        groups = []
        for name, topic in self.topics.items():
            owner, _, last = name.rpartition("/")
            is_bridges = name == RIG_STATUS.topic or owner.endswith(TRAJECTORY.topic)
            is_status = owner and last == "status" and topic.type == STATUS
            if is_status and not is_bridges and not Track(self.bag, topic, _run_of, self._decode).problem():
                groups.append(owner)
        if len(groups) > MAX_GROUPS:
            self.note(f"of {len(groups)} behaviours, only the first {MAX_GROUPS} are shown")
        return groups[:MAX_GROUPS]

    def note(self, note: str) -> None:
        """Tell the user something, once."""
        if note not in self.notes:
            self.notes.append(note)


def _run_of(message: Message) -> int:
    _, values = read_status(message)
    return int(values["run"])


def _readings(bag: IndexedBag) -> dict[str, Topic]:
    """The topics that have messages and are no commands, by their live names without the first slash."""
    if len(bag.counts) > MAX_TOPICS:
        raise InputError(f"{bag.path} has {len(bag.counts):,} topics, and the limit is {MAX_TOPICS:,}")
    stored = (bag.topics[name] for name in sorted(bag.counts) if not is_hidden(name))
    return {live_name(topic).lstrip("/"): topic for topic in stored if not is_command(topic)}


def robots_in(bag: IndexedBag) -> list[str]:
    """Each one's prefix. Joint states or a URDF within a robot's namespace are those of a part, such as a puppet."""
    topics = _readings(bag)

    def having(channel: Channel) -> set[str]:
        names = (name for name, topic in topics.items() if topic.type == channel.type)
        return {name.removesuffix(channel.topic) for name in names if f"/{name}".endswith(f"/{channel.topic}")}

    robots = having(RIG_STATUS)
    for prefix in sorted(having(DESCRIPTION) | having(JOINT_STATES), key=len):
        if not prefix.startswith(tuple(robots)):
            robots.add(prefix)
    return sorted(robots)


def _chosen(bag: IndexedBag, prefixes: list[str], namespace: str | None) -> str:
    if not prefixes:
        raise InputError(
            f"{bag.path} holds no robot: it has no messages on {JOINT_STATES.topic}, {DESCRIPTION.topic} or "
            f"{RIG_STATUS.topic}. `gripstack bag info` lists what it has."
        )
    choice = f"--namespace {' or '.join(prefix[:-1] or '/' for prefix in prefixes)}"
    if namespace is None:
        if len(prefixes) > 1:
            raise InputError(f"{bag.path} holds several robots: choose with {choice}")
        return prefixes[0]
    prefix = f"{namespace.strip('/')}/".lstrip("/")
    if prefix not in prefixes:
        raise InputError(f"{bag.path} has no robot in {prefix[:-1] or '/'!r}: give {choice}")
    return prefix
