"""What a bag says of a topic, and rosbag2's way of writing a topic's QoS."""

from dataclasses import dataclass
from typing import NamedTuple

import yaml

_FOREVER = {"sec": 9223372036, "nsec": 854775807}
MAX_QOS_LENGTH, MAX_QOS_DEPTH = 1_000_000, 8  # characters, and levels; one publisher's has 300 and 3


class Offer(NamedTuple):
    """The part of one publisher's QoS that decides who can hear it."""

    reliable: bool = True
    latched: bool = False


@dataclass(frozen=True)
class Topic:
    """`offers` has one entry for each publisher. `definition` is the type as `ros2msg` or IDL, or is empty."""

    name: str
    type: str
    offers: tuple[Offer, ...] = (Offer(),)
    definition: str = ""
    type_hash: str = ""

    @property
    def latched(self) -> bool:
        """Whether a late subscriber got its last message."""
        return bool(self.offers) and all(offer.latched for offer in self.offers)


class Record(NamedTuple):
    """One message as CDR, and when it was received, in ns."""

    topic: str
    time: int
    data: bytes


def encode_offers(offers: tuple[Offer, ...]) -> str:
    """With the policies as numbers, which is the one form that both Humble and Jazzy read."""
    profiles = [
        {
            "history": 1,
            "depth": 1 if offer.latched else 10,
            "reliability": 1 if offer.reliable else 2,
            "durability": 1 if offer.latched else 2,
            "deadline": dict(_FOREVER),
            "lifespan": dict(_FOREVER),
            "liveliness": 1,
            "liveliness_lease_duration": dict(_FOREVER),
            "avoid_ros_namespace_conventions": False,
        }
        for offer in offers
    ]
    return yaml.dump(profiles, Dumper=yaml.CSafeDumper, sort_keys=False)


def decode_offers(text: str | None) -> tuple[Offer, ...]:
    """Policies as numbers (to Humble) or as words (from Jazzy). Raises ValueError for anything else."""
    try:
        _check_extent(text or "")
        return tuple(
            Offer(each["reliability"] not in ("2", "best_effort"), each["durability"] in ("1", "transient_local"))
            for each in yaml.load(text or "", yaml.CBaseLoader) or ()  # which expands no merge keys
        )
    except (yaml.YAMLError, KeyError, TypeError):
        raise ValueError("a topic's QoS cannot be read") from None


def _check_extent(text: str) -> None:
    """libyaml's loader recurses without a limit, and so crashes the process. Its parser does not."""
    if len(text) > MAX_QOS_LENGTH:
        raise ValueError(f"a topic's QoS is longer than the limit of {MAX_QOS_LENGTH:,} characters")
    depth = 0
    for event in yaml.parse(text, yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_QOS_DEPTH:
            raise ValueError(f"a topic's QoS is nested deeper than the limit of {MAX_QOS_DEPTH}")
