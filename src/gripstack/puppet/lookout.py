"""Asks the collision guard and the table about the poses of the joints that are steered.

A bridge checks each plan again, from where the joints are when it arrives, and a refusal would fail the run. So plans
keep a multiple of the guard's margins. A file must keep more than its playback does, and less than the mirror, so that
what the follower did under the mirror can be played.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

import numpy as np

from gripstack.core.model.collision.guard import Collision, Guard, Stream, bare_guard, rig_guard
from gripstack.core.model.collision.solids import FLOOR
from gripstack.core.model.robot_model import Array, RobotModel
from gripstack.puppet.clearance import Clearance, geometry
from gripstack.puppet.follower import Follower
from gripstack.puppet.settings import MirrorSettings

MIRROR_SHARE, FILE_SHARE, PLAYBACK_SHARE = 3.5, 2.75, 2.0  # of the guard's margins, between links
FLOOR_SHARE, TABLE_SHARE = 1.5, 2.0  # of its margins to the floor: for a plan, and for the level that the arm slides on
THINNING = 0.5  # of `mesh_radius_m`, between links: a thicker guess would bar half of a small arm's free poses
NO_FLOOR = -1000.0  # m


class Shapes:
    """An arm's guard. A model that is no `Follower` is a puppet. Making one may take seconds, for the meshes."""

    def __init__(self, model: RobotModel, mesh_radius: float) -> None:
        self.off_the_table: frozenset[str] = frozenset()  # links that the table does not hold back
        if not isinstance(model, Follower):
            self.guard = bare_guard(model)
        else:
            self.guard = _follower_guard(model, THINNING * mesh_radius)
            may_touch_floor = (link for pair in model.allowed if FLOOR in pair for link in pair)
            self.off_the_table = frozenset((*model.ignored, *may_touch_floor))
        geometry(model, mesh_radius, self.off_the_table)  # now, so that an engage finds it made


shapes_of = lru_cache(maxsize=8)(Shapes)


def _follower_guard(follower: Follower, mesh_radius: float) -> Guard:
    """Another maker's arm has only the table under it. Its home is not known, and midway few links are folded up."""
    if follower.rig and follower.motors:
        return rig_guard(follower.rig, mesh_radius)
    home = {name: (joint.lower + joint.upper) / 2 for name, joint in follower.joints.items() if not joint.continuous}
    floor_mm = follower.rig.file.collisions.floor_mm if follower.rig else None
    floor = NO_FLOOR if floor_mm is None else floor_mm / 1e3
    return Guard(follower, home, (), floor, follower.allowed, follower.ignored, mesh_radius)


class Lookout:
    """A pose has a column for each of `joints`. The arm stays above `level`, and its `grippers` may shut."""

    def __init__(
        self,
        model: RobotModel,
        joints: Sequence[str],
        grippers: Collection[str],
        settings: MirrorSettings,
        share: float,
    ) -> None:
        shapes = shapes_of(model, settings.mesh_radius_m)
        self._guard = guard = shapes.guard
        self._joints, self.grippers = joints, [name for name in joints if name in grippers]
        self._guarded = np.array([index for index, name in enumerate(joints) if name in guard.joints], dtype=np.intp)
        self._columns = np.array([guard.joints.index(joints[index]) for index in self._guarded], dtype=np.intp)
        self._plans = Stream(guard, np.where(guard.pairs.with_floor, FLOOR_SHARE, share))
        self._others = dict(zip(guard.joints, guard.pairs.home.tolist(), strict=True))
        self._clearance = Clearance(model, joints, settings.mesh_radius_m, shapes.off_the_table)
        self.links = self._clearance.links
        above_floor = guard.pairs.floor + TABLE_SHARE * guard.pairs.margins[guard.pairs.with_floor].max(initial=0.0)
        self.level = max(settings.table_height_m + settings.clearance_m, float(above_floor))

    def see(self, positions: Mapping[str, float]) -> None:
        """Note where the arm's joints are. One that has never been heard is taken to be at home."""
        self._others.update((name, position) for name, position in positions.items() if math.isfinite(position))

    def pose(self) -> Array:
        """Where the steered joints were last seen."""
        return np.array([self._others.get(name, 0.0) for name in self._joints])

    def heights(self, poses: Array) -> Array:
        """The heights in m of the undersides of `links`, with a row for each pose."""
        if not self.links:
            return np.full((len(poses), 1), -NO_FLOOR)
        return self._clearance.heights(poses, self._others)

    def collision(self, plan: Array) -> Collision | None:
        """What the next plan's poses would run into."""
        return self._plans.collision(self._whole(plan), self.grippers)

    def slopes(self, plan: Array, hit: Collision) -> Array:
        """How fast each joint widens the gap that this plan closes."""
        row = min(int(hit.place), len(plan) - 2)
        pose = plan[row] + (hit.place - row) * (plan[row + 1] - plan[row])
        slopes = np.zeros(len(self._joints))
        slopes[self._guarded] = self._guard.slopes(self._whole(pose[None])[0], hit.pair, self._columns)
        return slopes

    def foresee(self, path: Array, share: float, floor: bool = False) -> Collision | None:
        """What a whole path would run into."""
        return self._guard.collision(self._whole(path), self.grippers, share=share, floor=floor)

    def too_near(self, pose: Array, joints: Collection[str], share: float) -> Collision | None:
        """Two of the arm's own links that keep these joints from a pose."""
        return self._guard.too_near(self._whole(pose[None])[0], joints, self.grippers, share)

    def _whole(self, poses: Array) -> Array:
        whole = np.empty((len(poses), len(self._guard.joints)))
        whole[:] = [self._others[name] for name in self._guard.joints]
        whole[:, self._columns] = poses[:, self._guarded]
        return whole
