"""Fig. 1E: carry what someone places on the flat palm."""

import math
import statistics
from collections import deque

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.core.behaviour.waiting import wait
from gripstack.hand.anatomy import F_JOINTS
from gripstack.hand.load import palm_is_flat
from gripstack.hand.release import RIM_SPEED
from gripstack.hand.support import LOST_FOR
from gripstack.hand.tasks.fingertips import FLAT
from gripstack.hand.tasks.moves import TaskMoves

WEIGHED_FOR = 1.0  # s that a load must lie still, so that its giver has let go
HEARD_FOR = 3.0  # s, for one that is too light to be felt
WINDOW, QUORUM = 9, 4  # pings that are kept, and how many of them must be from over the palm
STILL = 0.01  # m by which the range of a load at rest may change
SLID = 0.02  # m of change in the range, from which a carried load has slid
RIM = math.radians(45)
CARRY_SPEED = 0.15  # m/s


def _felt(move: TaskMoves) -> bool:
    return any(map(move.closed, move.body.pads)) or move.pressed(move.body.fronts)


def _over_palm(move: TaskMoves, ping: float) -> bool:
    return ping < move.tips.length - move.body.geometry.ranger_offset


class _Load:
    """What the palm knows of its load. Call `update` at each step."""

    def __init__(self, move: TaskMoves) -> None:
        self._move = move
        self._pings = deque([math.inf] * WINDOW, maxlen=WINDOW)
        self._state, self._since = (False, False, math.inf), move.run.elapsed
        self.felt = self.there = False
        self.range = math.inf  # m to something that is over the palm, or infinity
        move.listen()

    def update(self) -> float:
        """Read the sensors. Returns the time in s for which nothing has changed."""
        move = self._move
        move.hear(self._pings)
        echoes = [max(ping, 0.0) for ping in self._pings if _over_palm(move, ping)]
        self.range = statistics.median(echoes) if len(echoes) >= QUORUM else math.inf
        self.felt = _felt(move)
        self.there = self.felt or math.isfinite(self.range)
        there, felt, distance = self._state
        if (there, felt) != (self.there, self.felt) or not math.isclose(distance, self.range, abs_tol=STILL):
            self._state, self._since = (self.there, self.felt, self.range), move.run.elapsed
        return move.run.elapsed - self._since


def palm(move: TaskMoves) -> Steps[None]:
    """Offer the palm, wait for a load, raise the F-links as a rim, and back away with it."""
    run, settings = move.run, move.settings
    run.report("offer", "holds out the flat palm, and waits for a load")
    if palm_is_flat(run.seen):
        yield from move.measure(pings=1)
        yield from move.end_limits()
    else:
        yield from move.begin(FLAT)
    yield from move.rise(move.height)  # levels the hand
    load = _Load(move)

    def at_rest() -> bool:
        return load.update() >= (WEIGHED_FOR if load.felt else HEARD_FOR) and load.there

    if not (yield from wait(run, settings.wait_s, at_rest)):
        what = "the load did not come to rest" if load.there else "nothing was placed on the palm"
        raise Failure(f"{what} within {settings.wait_s:g} s")
    placed = load.range

    def keep() -> bool:
        unchanged = load.update()
        if unchanged > LOST_FOR and not load.there:
            raise Failure("the load left the palm")
        if unchanged > LOST_FOR and not math.isclose(placed, load.range, abs_tol=SLID):
            raise Failure("the load slid on the palm, or someone still holds it")
        return False

    run.report("cup", f"{'feels' if load.felt else 'hears'} a load, and raises the F-links round it")
    rim = dict.fromkeys(F_JOINTS, RIM)
    yield from move.shape(rim, speed=RIM_SPEED, until=lambda: keep() or move.pressed(move.body.fronts))
    run.report("carry", f"backs away by {settings.carry_m * 1e3:.0f} mm")
    yield from move.drive(move.reach - settings.carry_m, speed=CARRY_SPEED, until=keep)
    yield from wait(run, 2 * LOST_FOR, keep)
    run.claim("has carried the load on its palm")
