"""Where the F-links' outer edges are, and the poses in which they work on a surface."""

import math

import numpy as np
from scipy.optimize import brentq

from gripstack.core.behaviour.base import Failure
from gripstack.core.behaviour.glide import Pose
from gripstack.core.model.robot_model import Array
from gripstack.hand.anatomy import F_JOINTS, SCISSOR, SIDES, U_JOINTS, Anatomy, fingers

FLAT = fingers(0.0, 0.0, 0.0)
U_RANGE = (-1.4, 0.7)  # rad, in which lowering a U-link lowers its fingertip
JOINTS = dict(zip(SIDES, zip(U_JOINTS, F_JOINTS, strict=True), strict=True))  # each finger's U and F joint


def pointing(side: str, u_link: float, other: tuple[float, float]) -> Pose:
    """The pose in which the F-link on `side` hangs straight down. `other` is the other finger's U and F angles."""
    pose = {SCISSOR: 0.0}
    for each, joints in JOINTS.items():
        angles = (u_link, -math.pi / 2 - u_link) if each == side else other
        pose.update(zip(joints, angles, strict=True))
    return pose


class Fingertips:
    """Forward kinematics of the fingertips, which are the edges that carry the scoop switches.

    Positions are in m, relative to the frame `hand`.
    """

    def __init__(self, body: Anatomy) -> None:
        model = body.model
        self._to_hand = np.linalg.inv(model.chain("hand").pose({}))
        self._chains = {side: model.chain(f"{side}_scoop") for side in SIDES}
        self._thickness = float(np.linalg.norm(body.locate("left_front_1", {}) - body.locate("left_back_1", {})))
        self.length = float(body.locate("left_rake", {})[0])

    def middle(self, side: str, pose: Pose) -> Array:
        """The x, y and z of the middle of a fingertip."""
        return self._frame(side, pose)[:3, 3]

    def depth(self, side: str, pose: Pose) -> float:
        """How far below the hand a fingertip's lower corner is."""
        frame = self._frame(side, pose)
        return float(abs(frame[2, 1]) * self._thickness / 2 - frame[2, 3])

    def curl(self, depth: float, slopes: Array) -> list[Pose]:
        """One pose for each of `slopes`, the F-links' angle down from level, with both tips `depth` below the hand."""

        def sloped(u_link: float, slope: float) -> Pose:
            return fingers(0.0, u_link, -slope - u_link)

        def excess(u_link: float, slope: float) -> float:
            return self.depth("left", sloped(u_link, slope)) - depth

        if any(excess(U_RANGE[0], slope) * excess(U_RANGE[1], slope) > 0 for slope in slopes.tolist()):
            raise Failure(f"these fingers cannot keep their tips {depth * 1e3:.0f} mm below the hand")
        return [sloped(brentq(excess, *U_RANGE, args=(slope,), xtol=1e-5), slope) for slope in slopes.tolist()]

    def _frame(self, side: str, pose: Pose) -> Array:
        fingers_only = {name: pose[name] for name in (SCISSOR, *JOINTS[side])}
        return self._to_hand @ self._chains[side].pose(fingers_only)
