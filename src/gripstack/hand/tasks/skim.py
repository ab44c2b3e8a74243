"""Finds a flat object on the desk. Lengths are in m.

Sound glances off the desk and off the object's top, so a ranger may hear both or neither. But only the object's near
edge gives an echo that stays in its place as the base drives.
"""

import math
import statistics
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.hand.desk import feeler, feeling_height, touch_desk
from gripstack.hand.moves import DESK_RANGE
from gripstack.hand.tasks.fingertips import FLAT
from gripstack.hand.tasks.moves import TIP_GAP, TaskMoves

FINGER = "right"
DESK_TRIES, DESK_STEP = 3, 0.1  # touches, and the drive between them, while the desk's edge is still ahead
SKIM_HEIGHT = 0.035  # the flat palm just clears the desk
RUN_UP = 0.1  # from nearer than this, a low edge at the fingertips is under the ranger's cone
SPEED, LENGTH = 0.1, 0.5  # m/s, and m
ECHO_HEIGHT = 0.01  # of an edge's echo above the desk
AHEAD = 0.008  # beyond the fingertip that felt the desk; a nearer echo is from the desk's own edge
SAME_PLACE = 0.01  # within which two echoes agree
LEAST_ECHOES, LEAST_TRAVEL = 4, 0.032  # that must agree, and how far the base must have driven meanwhile
KEPT = 20  # echoes
NEAR = 0.11  # from the fingertips, within which an edge ends the search


class Echo(NamedTuple):
    """The hand's reach at a ping, and the reach of what echoed."""

    heard_at: float
    place: float


def standing_edge(echoes: Sequence[Echo]) -> float | None:
    """The reach of what gave the latest echo, if enough earlier ones show that it stands still."""
    agreed = [echo for echo in echoes if abs(echo.place - echoes[-1].place) < SAME_PLACE]
    if len(agreed) < LEAST_ECHOES or agreed[-1].heard_at - agreed[0].heard_at < LEAST_TRAVEL:
        return None
    return statistics.median(echo.place for echo in agreed)


def find_flat(move: TaskMoves) -> Steps[float]:
    """Feel the desk, and skim it with the flat palm until the ranger hears an edge. Returns that edge's reach."""
    body, run = move.body, move.run
    run.report("search", "feels for the desk, skims it, and listens for an edge")
    yield from _find_desk(move)
    nearest = move.reach + move.tips.length + AHEAD
    goal = move.reach + move.backed + LENGTH
    yield from move.elevate(move.height + TIP_GAP, park=False)
    yield from move.end_limits()
    yield from move.shape(FLAT)
    yield from move.drive(move.reach - RUN_UP)
    yield from move.go(SKIM_HEIGHT)

    drop = SKIM_HEIGHT + body.ranger_height - ECHO_HEIGHT
    echoes: deque[Echo] = deque(maxlen=KEPT)
    edge = math.inf

    def arrived() -> bool:
        nonlocal edge
        ping = move.new_ping()
        if ping is not None and drop < ping < math.inf:
            echoes.append(Echo(move.reach, move.reach + body.geometry.ranger_offset + math.sqrt(ping**2 - drop**2)))
            place = standing_edge(echoes)
            if place is not None and nearest < place < edge + 2 * SAME_PLACE:
                edge = place
        return edge - move.reach - move.tips.length < NEAR or move.touching()

    move.listen()
    if not (yield from move.drive(goal, speed=SPEED, until=arrived)):
        raise Failure(f"the ranger found nothing on the desk in {LENGTH * 1e3:.0f} mm")
    if move.touching():
        raise Failure("a finger ran into something that the ranger did not hear")
    return edge


def _find_desk(move: TaskMoves) -> Steps[None]:
    """Touch the desk with one finger: where the hand is, or further ahead if there is none under it."""
    yield from move.begin(feeler(FINGER, 0.0))
    for attempt in range(DESK_TRIES):
        yield from move.go(feeling_height(move))
        if attempt:
            yield from move.advance(move.reach + DESK_STEP)
        if (yield from touch_desk(move, FINGER)):
            return
    raise Failure(f"the finger felt no desk within {DESK_RANGE * 1e3:.0f} mm of table_height_m")
