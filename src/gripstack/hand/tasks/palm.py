"""Fig. 1E: carry what someone places on the flat palm."""

import math

from gripstack.hand.anatomy import F_JOINTS
from gripstack.hand.tasks.fingertips import FLAT
from gripstack.hand.tasks.moves import TaskMoves
from gripstack.robot.behaviour import Failure, Steps

WEIGHED_FOR = 1.0  # s that a load must lie still, so that its giver has let go
HEARD_FOR = 3.0  # s, for one that is too light to be felt
GONE_FOR = 0.3  # s
STILL = 0.008  # m of range
SLID = 0.02  # m of range
RIM = math.radians(45)
RIM_SPEED = 0.8  # rad/s
CARRY_SPEED = 0.15  # m/s


def _felt(move: TaskMoves) -> bool:
    return any(map(move.closed, move.body.pads)) or move.pressed(move.body.fronts)


def _over_palm(move: TaskMoves, ping: float) -> bool:
    return ping < move.tips.length - move.body.geometry.ranger_offset


class _Load:
    """What the palm knows of its load. Call `update` at each step."""

    def __init__(self, move: TaskMoves) -> None:
        self._move = move
        self._pings = [math.inf] * 3
        self._state, self._since = (False, False, math.inf), move.run.elapsed
        self.felt = self.there = False
        self.range = math.inf  # or the distance to something that is over the palm
        move.listen()

    def update(self) -> float:
        """Returns for how long nothing has changed."""
        move = self._move
        if (ping := move.new_ping()) is not None:
            self._pings = [*self._pings[1:], max(ping, 0.0)]
        middle = sorted(self._pings)[1]
        self.range = middle if _over_palm(move, middle) else math.inf
        self.felt = _felt(move)
        self.there = self.felt or math.isfinite(self.range)
        there, felt, distance = self._state
        if (there, felt) != (self.there, self.felt) or not math.isclose(distance, self.range, abs_tol=STILL):
            self._state, self._since = (self.there, self.felt, self.range), move.run.elapsed
        return move.run.elapsed - self._since


def palm(move: TaskMoves) -> Steps:
    """Offer the palm, wait for a load, raise the F-links as a rim, and back away with it."""
    run, settings = move.run, move.settings
    run.report("offer", "holds out the flat palm, and waits for a load")
    yield from move.measure(1)
    yield from move.reshape(FLAT)
    yield from move.rise(move.height)  # levels the hand
    load, deadline = _Load(move), run.elapsed + settings.wait_s
    while load.update() < (WEIGHED_FOR if load.felt else HEARD_FOR) or not load.there:
        if run.elapsed > deadline:
            what = "the load did not come to rest" if load.there else "nothing was placed on the palm"
            raise Failure(f"{what} within {settings.wait_s:g} s")
        yield
    move.way_out, placed = _hand_over, load.range

    def keep() -> bool:
        unchanged = load.update()
        if unchanged > GONE_FOR and not load.there:
            move.way_out = None
            raise Failure("the load left the palm")
        if unchanged > GONE_FOR and not math.isclose(placed, load.range, abs_tol=SLID):
            raise Failure("the load slid on the palm, or someone still holds it")
        return False

    run.report("cup", f"{'feels' if load.felt else 'hears'} a load, and raises the F-links round it")
    rim = dict.fromkeys(F_JOINTS, RIM)
    yield from move.shape(rim, speed=RIM_SPEED, until=lambda: keep() or move.pressed(move.body.fronts))
    run.report("carry", f"backs away by {settings.carry_m * 1e3:.0f} mm")
    yield from move.drive(move.reach - settings.carry_m, speed=CARRY_SPEED, until=keep)
    checked = run.elapsed + 2 * GONE_FOR
    while not keep() and run.elapsed < checked:
        yield
    move.holds = lambda: _felt(move) or _over_palm(move, run.seen.range.distance if run.seen.range else math.inf)
    run.report("holding", "has carried the load on its palm", claimed=True)


def _hand_over(move: TaskMoves) -> Steps:
    run = move.run
    run.report("offer", "lowers the F-links, and waits for the load to be taken")
    yield from move.shape(FLAT, speed=RIM_SPEED)
    load, deadline = _Load(move), run.elapsed + move.settings.wait_s
    while load.update() < WEIGHED_FOR or load.there:
        if run.elapsed > deadline:
            raise Failure(f"the load was not taken within {move.settings.wait_s:g} s")
        yield
