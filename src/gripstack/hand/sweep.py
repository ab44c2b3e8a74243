"""Gathers the pings of a turn on the spot, each with where the ranger was."""

import cmath

from gripstack.core.behaviour.waiting import Condition
from gripstack.hand.sightings import Ping
from gripstack.hand.stages import Stages

ROUGHLY = 0.012  # rad within which a sweep begins and ends


def listener(pick: Stages, pings: list[Ping], until: Condition) -> Condition:
    """The condition `until`, which also appends each new ping."""
    move = pick.move
    move.listen()

    def listen() -> bool:
        seen = pick.hand.seen
        if (distance := move.new_ping()) is not None and seen.range:
            yaw = move.yaw - seen.odometry.turn_rate * (seen.time - seen.range.stamp)
            lever = move.body.hand(seen.positions)[0] + pick.geometry.ranger_offset
            pings.append(Ping(move.axle + cmath.rect(lever, yaw), yaw, distance))
        return until()

    return listen
