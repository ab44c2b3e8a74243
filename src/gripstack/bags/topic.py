"""What a bag says of a topic, and rosbag2's way of writing a topic's QoS."""

from dataclasses import dataclass
from typing import NamedTuple

import yaml

_FOREVER = {"sec": 9223372036, "nsec": 854775807}


class Offer(NamedTuple):
    """The part of one publisher's QoS that decides who can hear it."""

    reliable: bool = True
    latched: bool = False


@dataclass(frozen=True)
class Topic:
    """`offers` has one entry for each publisher. `definition` is the type in the `ros2msg` form."""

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
        return tuple(
            Offer(each["reliability"] not in (2, "best_effort"), each["durability"] in (1, "transient_local"))
            for each in yaml.load(text or "", yaml.CSafeLoader) or ()
        )
    except (yaml.YAMLError, KeyError, TypeError):
        raise ValueError("a topic's QoS cannot be read") from None
