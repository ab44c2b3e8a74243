"""Keeps a simulation's ROS traffic away from real robots and from other simulations. It does not import rclpy."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from gripstack.errors import GripstackError

DOMAINS = range(101, 60, -1)  # the top of what is safe on Linux, where people's own choices are rare


@contextmanager
def private_domain() -> Iterator[None]:
    """Within this, this process and its children use a ROS domain of their own, on this computer alone.

    A user who has set ROS_DOMAIN_ID has chosen otherwise, and keeps that domain and any discovery range.
    """
    before = dict(os.environ)
    with socket.socket(socket.AF_UNIX) as claim:
        if not os.environ.get("ROS_DOMAIN_ID"):
            os.environ["ROS_DOMAIN_ID"] = str(_claim_domain(claim))
            os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"  # sourcing ROS sets SUBNET, which is no choice
            os.environ.pop("ROS_STATIC_PEERS", None)
        os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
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
