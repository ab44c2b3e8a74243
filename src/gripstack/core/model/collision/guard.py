"""Checks a path, between its poses too, against the robot itself and the floor."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gripstack.core.config.description import Description
from gripstack.core.model.collision.pairs import NEAR, NESTED, SLACK, Indices, Pairs
from gripstack.core.model.collision.solids import read_solids
from gripstack.core.model.robot_model import Array, RobotModel
from gripstack.errors import InputError

STRIDE = 0.03  # m that two solids may move against each other between the poses that are looked at first
SPLIT = 4  # parts into which a stretch is cut, where its ends do not prove it clear
BATCH = 1500  # gaps that are worked out at once, which bounds the memory and the wait for `pause`
MAX_SWEEP = 3000.0  # m that two solids may move against each other in one path, by the joints' levers
ROUNDING = 1e-5  # m
NUDGE = 0.005  # m that two solids are moved against each other, at the most, for a slope
MOVED_ON = 0.25  # of a path's length; a pose that is nearer to the last one measured would show no more room


@dataclass(frozen=True)
class Collision:
    """Two links that come too near, and where: 2.5 is midway from the path's pose 2 to its pose 3."""

    link: str
    other: str
    place: float
    pair: int

    def __str__(self) -> str:
        return f"{self.link} would hit {self.other}"


class Guard:
    """A path is rows of positions, one column for each of `joints`, joined by straight lines.

    `Pairs` explains the arguments; links that are `ignored` have no shapes. `unread` says, by link, why its shapes are
    not known. Such a link is a rod of the radius `stand_in`, if that is given.
    """

    def __init__(
        self,
        model: RobotModel,
        home: Mapping[str, float] | None = None,
        wheels: Collection[str] = (),
        floor: float | None = None,
        allowed: Collection[tuple[str, str]] = (),
        ignored: Collection[str] = (),
        stand_in: float | None = None,
        ground: float = 0.0,
    ) -> None:
        solids, self.unread = read_solids(model, ignored, stand_in)
        self.blind = bool(self.unread) and stand_in is None  # whether some link has nothing for its shapes
        self.pairs = Pairs(model, solids, home or {}, wheels, floor, allowed, ground)
        self.joints = self.pairs.skeleton.names

    def pose(self, positions: Mapping[str, float]) -> Array:
        """A row of a path. A joint whose position is not known is taken to be at home."""
        return np.array([positions.get(name, home) for name, home in zip(self.joints, self.pairs.home, strict=True)])

    def collision(
        self,
        path: Array,
        gentle: Collection[str] = (),
        pause: Callable[[], None] = lambda: None,
        share: float | Array = 1.0,
        floor: bool = True,
    ) -> Collision | None:
        """Where a path first brings two links within their margin, if it does. Those that start so may only part.

        Fingers may close on each other by joints that are `gentle`. `pause` is called every millisecond or so, and may
        raise to end the check. This `share` of each margin is asked for, of all pairs or of each. Over 1 it is stricter
        in every way, which leaves room for a later check of nearly the same path. The `floor` can be left out.
        """
        active = self._moved_by((path != path[0]).any(axis=0), gentle, floor)
        if not active.size:
            return None
        found = _Sweep(self.pairs, path, active, pause).first_hit(share)
        return found and Collision(*self.pairs.links(found[1]), *found)

    def too_near(
        self, pose: Array, joints: Collection[str], gentle: Collection[str] = (), share: float | Array = 1.0
    ) -> Collision | None:
        """Two of the robot's links that keep these joints from coming to a pose, by whatever path."""
        active = self._moved_by(np.array([name in joints for name in self.joints], dtype=bool), gentle, floor=False)
        least = _demands(self.pairs, share)[0][active]
        spare = self.pairs.gaps_in(pose[None], active, least)[0] - least
        if not (spare < 0).any():
            return None
        pair = int(active[spare.argmin()])
        return Collision(*self.pairs.links(pair), 0.0, pair)

    def bear_on(self, others: Collection[str], moving: Collection[str]) -> list[str]:
        """Those of the `others` whose positions decide whether the `moving` joints bring links together."""
        level = [self.pairs.skeleton.is_level(name) for name in self.joints]
        levers = self.pairs.levers * ~np.outer(self.pairs.with_floor, np.array(level, dtype=bool))
        at_stake = levers[levers[:, [name in moving for name in self.joints]].any(axis=1)].any(axis=0)
        return [name for name, matters in zip(self.joints, at_stake, strict=True) if matters and name in others]

    def slopes(self, pose: Array, pair: int, joints: Indices) -> Array:
        """How fast a pair's gap widens with each of these joints, which are columns of the pose."""
        levers, slopes = self.pairs.levers[pair, joints], np.zeros(len(joints))
        own = np.flatnonzero(levers)
        nudges = NUDGE / np.maximum(levers[own], 10 * NUDGE)
        poses = np.tile(pose, (len(own) + 1, 1))
        poses[np.arange(len(own)), joints[own]] += nudges
        gaps = self.pairs.gaps_in(poses, np.array([pair]), np.array([NEAR]))[:, 0]
        slopes[own] = (gaps[:-1] - gaps[-1]) / nudges
        return slopes

    def overlaps(self, pose: Array) -> list[Collision]:
        """What is run into in a pose, each thing once, with the link that is deepest in it."""
        every = np.arange(len(self.pairs.least))
        gaps = self.pairs.gaps_in(pose[None], every, np.zeros(len(every)))[0]
        found: dict[str, Collision] = {}
        for pair in np.argsort(gaps)[: np.count_nonzero(gaps < -NESTED)].tolist():
            link, other = self.pairs.links(pair)
            found.setdefault(other, Collision(link, other, 0.0, pair))
        return list(found.values())

    def _moved_by(self, moving: NDArray[np.bool_], gentle: Collection[str], floor: bool) -> Indices:
        pairs = self.pairs
        forceful = moving & np.array([name not in gentle for name in self.joints], dtype=bool)
        moved = np.where(pairs.opposed, pairs.levers @ forceful, pairs.levers @ moving)
        return np.flatnonzero(moved if floor else moved * ~pairs.with_floor)


class Stream:
    """Checks short paths that follow each other, as the guard would, and mostly without placing a solid.

    It remembers how much room each pair had in a recent pose. A path that stays within that is clear.
    """

    def __init__(self, guard: Guard, share: float | Array) -> None:
        self._guard, self._share = guard, share
        self._least = _demands(guard.pairs, share)[0]
        self._measure(guard.pairs.home)

    def collision(self, path: Array, gentle: Collection[str]) -> Collision | None:
        """See `Guard.collision`."""
        low, high = path.min(axis=0), path.max(axis=0)
        if self._has_room(low, high):
            return None
        middle, levers = (low + high) / 2, self._guard.pairs.levers
        if (levers @ np.abs(middle - self._pose)).max() > MOVED_ON * (levers @ (high - low)).max():
            self._measure(middle)
            if self._has_room(low, high):
                return None
        return self._guard.collision(path, gentle, share=self._share)

    def _measure(self, pose: Array) -> None:
        every = np.arange(len(self._least))
        gaps = self._guard.pairs.gaps_in(pose[None], every, self._least)[0]
        self._pose, self._room = pose, gaps - self._least

    def _has_room(self, low: Array, high: Array) -> bool:
        levers = self._guard.pairs.levers
        closing = levers @ np.maximum(high - self._pose, self._pose - low)
        return bool(((closing < self._room) | (levers @ (high - low) == 0)).all())


def rig_guard(rig: Description, stand_in: float | None = None) -> Guard:
    """The guard for a whole rig, even if only some of its boards are in use."""
    whole = rig.whole or rig
    keys, geometry = whole.file.collisions, whole.base_geometry()
    return Guard(
        whole.model,
        home=whole.home_pose(),
        wheels=[tyre.joint for tyre in geometry.tyres] if geometry else (),
        floor=None if keys.floor_mm is None else keys.floor_mm / 1e3,
        allowed=keys.allow,
        ignored=keys.ignore,
        stand_in=stand_in,
        ground=geometry.ground if geometry else 0.0,
    )


def bare_guard(model: RobotModel) -> Guard:
    """The guard for a URDF that no rig file says more of. A link whose mesh cannot be read counts as a line."""
    return Guard(model, stand_in=0.0)


def _demands(pairs: Pairs, share: float | Array) -> tuple[Array, Array, Array]:
    """For each pair: its least gap, how far it may sink if it starts nearer, and under what gap it may not end so."""
    slack = np.full(len(pairs.margins), SLACK) / np.maximum(share, 1.0)
    least = np.minimum(share * pairs.margins, pairs.at_home - slack)
    return least, slack, np.minimum(least, np.maximum(share - 0.5, 0.5) * pairs.margins)


class _Sweep:
    """One path, some pairs. A place on the path is a pose's number and a share of the way to the next.

    No point outruns its levers. So a stretch is clear if the gaps at its ends are wider than it can close; if they are
    not, it is split.
    """

    def __init__(self, pairs: Pairs, path: Array, active: Indices, pause: Callable[[], None]) -> None:
        self._pairs, self._path, self._active, self._pause = pairs, path, active, pause
        self._steps = np.diff(path, axis=0, append=path[-1:])
        self._turned = np.cumsum(np.abs(self._steps), axis=0) - np.abs(self._steps)  # by each joint, up to each pose

    def first_hit(self, share: float | Array) -> tuple[float, int] | None:
        """The place and the pair."""
        pairs, active = self._pairs, self._active
        travel = self._turned @ pairs.levers[active].max(axis=0)
        if travel[-1] > MAX_SWEEP:
            raise InputError(f"its links may travel {travel[-1]:,.0f} m, over the limit of {MAX_SWEEP:,.0f}: split it")
        places = np.interp(np.linspace(0, travel[-1], 2 + int(travel[-1] / STRIDE)), travel, np.arange(len(travel)))
        least, slack, lowest_end = (demand[active] for demand in _demands(pairs, share))
        rows = max(1, BATCH // len(active))
        widest = start = np.empty(0)
        for first in range(0, len(places) - 1, rows):
            self._pause()
            some = places[first : first + rows + 1]
            gaps = pairs.gaps_in(self._at(some), active, least)
            if first == 0:
                widest = start = gaps[0]
            # A pair that starts too near must keep what it has gained.
            gained = np.maximum(np.maximum.accumulate(gaps), widest)
            widest, limits = gained[-1], np.where(gained < least, gained - slack, least)
            if hit := self._refine(some, gaps, limits):
                return hit
        # Without this, a stream of short paths could sink by SLACK with each.
        sunk = gaps[-1] < np.minimum(start, lowest_end) - ROUNDING
        return (float(places[-1]), int(active[sunk.argmax()])) if sunk.any() else None

    def _refine(self, places: Array, gaps: Array, limits: Array) -> tuple[float, int] | None:
        """Look between these places, up to the first at which a gap is under its limit."""
        hit = None
        for row, column in np.argwhere(gaps < limits)[:1].tolist():
            hit = float(places[row]), int(self._active[column])
            places, gaps, limits = places[:row], gaps[:row], limits[:row]
        turned = np.diff(self._at(places, turned=True), axis=0)
        closing = turned @ self._pairs.levers[self._active].T
        doubt = self._in_doubt(gaps[:-1], gaps[1:], closing, limits[:-1], self._active)
        rows, columns = np.nonzero(doubt)
        ends = np.column_stack([places[rows], places[rows + 1]])
        at_ends = np.column_stack([gaps[rows, columns], gaps[rows + 1, columns]])
        return self._split(ends, at_ends, self._active[columns], limits[rows, columns]) or hit

    def _split(self, ends: Array, at_ends: Array, pairs: Indices, limits: Array) -> tuple[float, int] | None:
        """Each row is a stretch in doubt, for one pair."""
        most = BATCH // (2 * SPLIT)
        for batch in (slice(first, first + most) for first in range(0, len(ends), most)):
            self._pause()
            places = np.linspace(ends[batch, 0], ends[batch, 1], SPLIT + 1, axis=1)
            pair, limit = pairs[batch, None], limits[batch, None]
            inner, rows = np.unique(places[:, 1:-1], return_inverse=True)
            each = (pair.repeat(SPLIT - 1), limit.repeat(SPLIT - 1))
            between = self._pairs.gaps(self._at(inner), rows.ravel(), *each).reshape(-1, SPLIT - 1)
            for row, column in np.argwhere(between < limit)[:1].tolist():
                return float(places[row, column + 1]), int(pair[row, 0])
            gaps = np.hstack([at_ends[batch, :1], between, at_ends[batch, 1:]])
            closing = (np.diff(self._at(places, turned=True), axis=1) * self._pairs.levers[pair]).sum(axis=2)
            rows, parts = np.nonzero(self._in_doubt(gaps[:, :-1], gaps[:, 1:], closing, limit, pair))
            both = (rows[:, None], parts[:, None] + (0, 1))
            if hit := self._split(places[both], gaps[both], pair[rows, 0], limit[rows, 0]):
                return hit
        return None

    def _in_doubt(self, before: Array, after: Array, closing: Array, limits: Array, pairs: Indices) -> Array:
        """Between two poses that were looked at, a pair may use up half its margin."""
        return before + after - closing < 2 * limits - self._pairs.margins[pairs]

    def _at(self, places: Array, turned: bool = False) -> Array:
        """The poses at these places, or how far each joint has `turned` up to them."""
        rows = places.astype(int)
        shares, steps = (places - rows)[..., None], self._steps[rows]
        return self._turned[rows] + shares * np.abs(steps) if turned else self._path[rows] + shares * steps
