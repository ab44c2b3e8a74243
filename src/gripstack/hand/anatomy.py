"""JINZU's joints, poses and sizes, read from the URDF. Lengths are in m, and angles in rad.

Each finger has an inner U-link and an outer F-link, and one scissor joint spreads both fingers. Heights are those of
the frame `hand`, which lies on the hinge line.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import brentq, least_squares
from scipy.spatial.transform import Rotation

from gripstack.core.behaviour.glide import Pose
from gripstack.core.boards.transducers import RANGER_TYPES
from gripstack.core.config.description import Description
from gripstack.core.model.robot_model import Array
from gripstack.errors import InputError
from gripstack.hand.pinch import Geometry

SCISSOR = "j6"
U_JOINTS = ("j7", "j9")
F_JOINTS = ("j8", "j10")
FINGERS = (SCISSOR, *U_JOINTS, *F_JOINTS)
SIDES = ("left", "right")
TILT_WEIGHT, STAY_WEIGHT = 0.2, 1e-4  # m of error that a radian counts as: of the hand's tilt, and of a joint's move
REACHED = 1e-3  # m of such error, in an arm pose that is used
TOE_IN = math.radians(8)  # of the F-links in a grasp
SWINGS = 0.1  # m that a joint must move the hand sideways in a turn of 1 rad, to count as the swivel
NUDGE = 1e-4  # rad: the step of a finite difference


def fingers(scissor: float, u_link: float, f_link: float) -> Pose:
    """The pose with both fingers at these joint angles."""
    return {SCISSOR: scissor, **dict.fromkeys(U_JOINTS, u_link), **dict.fromkeys(F_JOINTS, f_link)}


def scissors(angle: float) -> Pose:
    """The pose for a pinch: the fingers folded and upright, and each opened by `angle`."""
    return fingers(angle, math.pi / 2, -math.pi)


def pincers(u_link: float, splay: float = 0.0) -> Pose:
    """The pose for a grasp: the F-links hang down with their backs inward, parallel or opened by `splay`."""
    return fingers(0.0, u_link, -math.pi / 2 - u_link + splay)


FEELER = fingers(0.0, 0.0, -math.pi)  # folded and flat, so that the F-links' front sensors face down


class Anatomy:
    """One robot's joints, sensors and dimensions. Raises InputError if the rig lacks any that the hand needs."""

    def __init__(self, rig: Description) -> None:
        self.model = model = rig.model
        self.hold_torque = {axis.joint: rig.file.motors[axis.motor].hold_torque_nm for _, axis in rig.axes()}
        self.friction_torque = {axis.joint: rig.file.motors[axis.motor].friction_nm for _, axis in rig.axes()}
        self._arm = model.chain("hand")
        self.arm = [joint.name for joint in self._arm.joints]
        self.joints = [*self.arm, *FINGERS]
        boards = rig.sensor_boards().values()
        ranger = next((board.ranger for board in boards if board.ranger), None)
        sensors = [name for board in boards for name in (*board.forces, *board.switches)]
        self.sensors = [name for name in sensors if name.startswith(SIDES)]
        self.switches = {name for board in boards for name in board.switches}
        self.pads = [f"{side}_pad" for side in SIDES]
        self.fronts = [name for name in sensors if "_front_" in name]
        self.finger_fronts, self.backs, self.posts = (_by_side(sensors, face) for face in ("front_", "back_", "post_"))
        self.finger_switches = _by_side(sorted(self.switches))
        lacking = [name for name in (*self.joints, *self.pads) if name not in (*self.hold_torque, *sensors)]
        needs = {"a base": rig.file.base, "the F-links' force sensors": self.fronts and all(self.backs)}
        lacking += [name for name, there in needs.items() if not there]
        if ranger is None or lacking:
            raise InputError(f"{rig.path} lacks what the hand's strategy needs: {', '.join(lacking) or 'a ranger'}")

        self.half_cone = RANGER_TYPES[ranger.type].field_of_view / 2
        ranger_x, _, self.ranger_height = self.locate(ranger.frame, {}).tolist()
        half_spacing, tip = self.locate("left_knuckle", {})[1], self.locate("left_tip", scissors(0.0))
        self.geometry = Geometry(
            half_spacing=float(half_spacing),
            pad_offset=float(tip[1] - half_spacing),
            finger_length=float(tip[0]),
            ranger_offset=ranger_x,
            min_angle=model.joints[SCISSOR].lower,
            max_angle=model.joints[SCISSOR].upper,
            min_range=RANGER_TYPES[ranger.type].min_range,
        )
        self.feeler_depth = -float(self.locate("left_front_1", FEELER)[2])
        self.feeler_side = float(self.locate("left_pad", FEELER)[1])  # the middle of one finger
        self.sweep_depth = -float(self.locate("left_scoop", pincers(0.0))[2])  # of an F-link as it unfolds
        self._tip_depth = float(self.locate("left_scoop", pincers(0.0))[1]) - self._grasp_radius(0.0)  # half a plate
        self.max_grasp_radius = self._grasp_radius(0.0)
        self.lifter = max(self.arm, key=lambda joint: abs(self.lever(joint, {})))  # its effort shows a vertical force
        swings = (joint for joint in reversed(self.arm) if abs(self.hand({joint: 1.0})[1]) > SWINGS)
        self.swivel = next(swings, self.arm[-1])  # the last joint that swings the hand sideways

    def locate(self, frame: str, pose: Pose) -> Array:
        """The x, y and z of one of the hand's frames, relative to the frame `hand`."""
        return self._frame(frame, pose)[:3, 3]

    def hand(self, positions: Mapping[str, float]) -> Array:
        """The x, y and z of the frame `hand`, relative to the base."""
        return self._arm.pose(positions)[:3, 3]

    def lever(self, joint: str, positions: Mapping[str, float]) -> float:
        """How far an arm joint raises the hand, in m for each rad."""
        turned = {**positions, joint: positions.get(joint, 0.0) + NUDGE}
        return float(self.hand(turned)[2] - self.hand(positions)[2]) / NUDGE

    def depth(self, pose: Pose) -> float:
        """How far the lower of the two fingertips is below the hand, in m; 0 if neither is below it."""
        return max(0.0, *(-float(self.locate(f"{side}_scoop", pose)[2]) for side in SIDES))

    def yaw(self, positions: Mapping[str, float]) -> float:
        """The angle in rad by which the hand points to the left of the base's heading."""
        forward = self._arm.pose(positions)[:3, 0]
        return math.atan2(forward[1], forward[0])

    def grasp_angle(self, radius: float) -> float:
        """The U joints' angle at which parallel F-links touch a cylinder of this radius, or come nearest to it."""
        lowest = self.model.joints[U_JOINTS[0]].lower
        radius = min(max(radius, self._grasp_radius(lowest)), self.max_grasp_radius)
        return float(brentq(lambda angle: self._grasp_radius(angle) - radius, lowest, 0.0, xtol=1e-5))

    def grasp_pose(self, radius: float, splay: float = -TOE_IN) -> Pose:
        """The fingers' pose round a cylinder of this radius.

        By default the F-links are toed in. They then touch with their outer edges, so their levers are known.
        """
        parallel, toed_in = (float(self.locate("left_scoop", pincers(0.0, each))[1]) for each in (0.0, -TOE_IN))
        return pincers(self.grasp_angle(radius + parallel - toed_in), splay)

    def half_gap(self, pose: Pose) -> float:
        """Half the distance between the inner edges of the hanging F-links' tips."""
        return sum(abs(float(self.locate(f"{side}_scoop", pose)[1])) for side in SIDES) / 2 - self._tip_depth

    def level_pose(self, height: float, side: float, near: Pose, yaw: float = 0.0) -> Pose | None:
        """Inverse kinematics: the arm pose closest to `near` that holds the hand level, or None if there is none.

        The hand is `height` above the floor, `side` to the left, and turned by `yaw` from straight ahead.

        How far forward the hand then is does not matter, since the base makes up for it.
        """
        lower, upper = np.array([(joint.lower, joint.upper) for joint in self._arm.joints]).T
        start = np.clip([near[name] for name in self.arm], lower, upper)
        facing = Rotation.from_euler("z", yaw).as_matrix()

        def errors(angles: Array) -> Array:
            pose = self._arm.pose(dict(zip(self.arm, angles.tolist(), strict=True)))
            tilt = (pose[:3, :3] - facing).ravel()
            return np.concatenate(
                [(pose[1, 3] - side, pose[2, 3] - height), TILT_WEIGHT * tilt, STAY_WEIGHT * (angles - start)]
            )

        solution = least_squares(errors, start, bounds=(lower, upper), xtol=1e-6, gtol=1e-10)
        if np.abs(solution.fun).max() > REACHED:
            return None
        return dict(zip(self.arm, solution.x.tolist(), strict=True))

    def _frame(self, frame: str, pose: Pose) -> Array:
        fingers_only = {name: pose[name] for name in FINGERS if name in pose}
        return np.linalg.inv(self._arm.pose({})) @ self.model.chain(frame).pose(fingers_only)

    def _grasp_radius(self, u_link: float) -> float:
        return float(self.locate("left_back_1", pincers(u_link))[1])


def _by_side(names: Sequence[str], kind: str = "") -> list[list[str]]:
    """The left finger's sensors of one kind, and then the right finger's."""
    return [[name for name in names if name.startswith(f"{side}_{kind}")] for side in SIDES]
