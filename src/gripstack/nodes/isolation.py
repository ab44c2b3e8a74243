"""Keeps a simulation's ROS traffic away from real robots and from other simulations. It does not import rclpy."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from gripstack.errors import GripstackError

DOMAINS = range(101, 60, -1)  # the top of what is safe on Linux, where people's own choices are rare


def clock_topic(namespace: str) -> str:
    """Each namespace has its own simulated time, so that two simulators do not drag each other's nodes about."""
    return f"/{namespace}/clock" if namespace else "/clock"


def this_computer_only() -> dict[str, str]:
    """The variables that keep a simulation or a replay from finding robots on the network.

    A user who has set ROS_DOMAIN_ID has chosen otherwise, and keeps any discovery range. Sourcing ROS sets the range
    to SUBNET, so that alone is no choice.
    """
    if os.environ.get("ROS_DOMAIN_ID"):
        return {"ROS_AUTOMATIC_DISCOVERY_RANGE": os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")}
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": "", "ROS_DISCOVERY_SERVER": ""}


@contextmanager
def private_domain() -> Iterator[None]:
    """Within this, this process and its children use a ROS domain of their own, on this computer alone.

    A user who has set ROS_DOMAIN_ID has chosen otherwise, and keeps that domain and any discovery range.
    """
    before = dict(os.environ)
    with socket.socket(socket.AF_UNIX) as claim:
        os.environ.update(this_computer_only())
        if not os.environ.get("ROS_DOMAIN_ID"):
            os.environ["ROS_DOMAIN_ID"] = str(_claim_domain(claim))
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)


def _claim_domain(claim: socket.socket) -> int:
    """An abstract socket's name is a lock that needs no file, and that ends with its process."""
    for domain in DOMAINS:
        try:
            claim.bind(f"\0gripstack-domain-{domain}")
        except OSError:
            continue
        return domain
    raise GripstackError(f"{len(DOMAINS)} simulations are running already, which is the limit")
