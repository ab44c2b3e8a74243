"""The simulated spines: two on each pin, on bending beams, which hook on the ground's grains.

Each pin is split lengthwise. The lock slides one half along the gripper's +x, where its spine meets the faces that
rise that way. The other half stays in the fixed holder, and its spine looks along −x. The paper's samples were loose,
and shifted until both halves pushed equally. Here the ground is fixed, so the locked gripper floats along x instead,
on a soft spring. A plain slope just pushes it aside, and on flat ground a spine meets nothing.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gripstack.core.model.robot_model import Array
from gripstack.terrain.holding import Spines, local_friction, spine_force
from gripstack.terrain.sim.ground import GRAIN_PITCH, Cell, Ground

if TYPE_CHECKING:
    from mujoco import MjData

# The simulated gripper as it was built, whatever the node's parameters say. The beam's thickness is fitted, so that
# faces of 60° hold the middle of the paper's 5 to 10 N. The rest is assumed.
BUILT = Spines(
    modulus_gpa=2.3,
    beam_width_m=0.004,
    beam_thickness_m=0.00125,
    beam_length_m=0.02,
    slide_m=0.008,
    spine_height_m=0.001,
    friction=0.4,
)
PULL_STIFFNESS = 1000.0  # N/m of one spine along its pin: its beam, its nail, and the lock's teeth
FLOAT_STIFFNESS = 20.0  # N/m of the spring that centres the gripper along x
FLOAT = 0.004  # m that it can float beyond the lock's own slide, either way

STEP = 0.25e-3  # m between the points at which a spine looks for a face
BEHIND = round(FLOAT / STEP)  # of those points
REACH = STEP * np.arange(-BEHIND, (BUILT.slide_m + FLOAT + GRAIN_PITCH) / STEP)  # m ahead of its pin
SLIDING, FIXED = 1, -1  # the halves, by the way along x that their spines look


@dataclass
class _Face:
    """The ground about one spine, as far as it rises ahead, in m. `levels` are its heights at `REACH`.

    A place on it is `along` it by the sum of its x and its z, which tells grains apart on gentle and sheer faces alike.
    """

    levels: Array
    along: Array

    def meet(self, level: float) -> float:
        """How far along it a spine at this height meets it. Infinity if it is all lower."""
        if level >= self.levels[-1]:
            return math.inf
        above = max(int(self.levels.searchsorted(level, side="right")), 1)
        return float(np.interp(level, self.levels[above - 1 : above + 1], self.along[above - 1 : above + 1]))

    def at(self, along: float) -> tuple[float, float]:
        """The distance from the pin, and the height, of a place on it."""
        distance = float(np.interp(along, self.along, REACH))
        return distance, float(np.interp(distance, REACH, self.levels))

    def incline(self, along: float) -> float:
        """Its angle from the horizontal in rad, over the last grain's length before a place."""
        (near, low), (far, high) = self.at(along - GRAIN_PITCH), self.at(along)
        return math.atan2(high - low, far - near)


class SpineBed:
    """The forces between the ground and the spines of locked pins. Arrays have a row for each half: sliding, fixed.

    `pushes` are Eq. 1's `P` in N. `shift` is how far the gripper has floated along its x, in m.
    """

    def __init__(self, data: "MjData", bodies: slice, ground: Ground) -> None:
        self._tips, self._turn, self._applied = data.xpos[bodies], data.xmat[bodies.start], data.xfrc_applied[bodies]
        self._ground = ground
        self.float_stiffness = FLOAT_STIFFNESS
        self._beam = float(spine_force(np.array(1.0), BUILT))  # N/m
        shape = (2, len(self._tips))
        self.pushes, self.shift = np.zeros(shape), 0.0
        self._seats = np.zeros(shape)  # m: the height of its pin's tip from which a spine pulls on its grain
        self._limits = np.zeros(shape)  # N at which it slips, or its grain breaks
        self._hooked: dict[tuple[int, int], Cell] = {}  # by half and pin: the grain that it is on, or comes to next

    @property
    def touching(self) -> bool:
        """Whether any spine presses on the ground."""
        return bool(self._hooked)

    @property
    def pull(self) -> float:
        """The force in N with which the spines hold the gripper down."""
        return -float(self._applied[:, 2].sum())

    def tick(self) -> None:
        """Stretch the hooked spines. They are too stiff to be left for longer than a step of the physics."""
        stretched = PULL_STIFFNESS * (self._seats - self._tips[:, 2])
        pulls = np.maximum(np.minimum(stretched, 0), -self._limits)
        self._applied[:, 2] = pulls[0] + pulls[1]

    def let_go(self) -> None:
        """The lock has opened."""
        self._hooked, self.shift = {}, 0.0
        self.pushes[:] = self._limits[:] = self._applied[:] = 0

    def update(self, closed: float) -> None:
        """Find where each spine meets the ground, with the lock that share closed. Overloaded ones slip, or break."""
        ahead = self._turn[[0, 3]] / math.hypot(*self._turn[[0, 3]])  # the gripper's x, seen from above
        faces, gaps = self._find_faces(ahead), np.full(self.pushes.shape, np.inf)
        levels = self._tips[:, 2] + BUILT.spine_height_m + self._ground.lowered
        cells = {}
        for spine, face in faces.items():
            half, pin = spine
            meets, cell = face.meet(levels[pin]), self._hooked.get(spine)
            if cell and meets > (cell[1] - 1) * GRAIN_PITCH:  # or it has slid down past the grain below
                cells[spine], gaps[spine] = cell, face.at(min(cell[1] * GRAIN_PITCH, meets))[0]
            elif meets < math.inf:
                cells[spine] = half, math.ceil(meets / GRAIN_PITCH), round(self._tips[pin, 1] / GRAIN_PITCH)
                gaps[spine] = face.at(meets)[0]

        stroke = closed * BUILT.slide_m
        self.shift = self._balance(gaps, stroke)
        advances = stroke + self.shift, -self.shift
        self._hooked = {}
        self.pushes[:] = self._limits[:] = 0
        for (half, pin), cell in cells.items():
            self._hook((half, pin), faces[half, pin], cell, levels[pin], advances[half])
        self._applied[:, :2] = np.outer(self.pushes[1] - self.pushes[0], ahead)
        self.tick()

    def _find_faces(self, ahead: Array) -> dict[tuple[int, int], _Face]:
        """By half and pin, the faces that a spine is hooked on or may reach. Heights are those before any lowering."""
        ways = np.array([SLIDING, FIXED])
        places = self._tips[:, None, :2] + np.multiply.outer(np.outer(ways, REACH), ahead)[:, None]
        heights = self._ground.heights(places)
        heights[..., BEHIND:] = np.maximum.accumulate(heights[..., BEHIND:], axis=-1)
        heights[..., BEHIND::-1] = np.minimum.accumulate(heights[..., BEHIND::-1], axis=-1)
        reachable = heights[..., -1] > self._tips[:, 2] + BUILT.spine_height_m
        levels = heights + self._ground.lowered
        along = np.outer(ways, self._tips[:, :2] @ ahead)[..., None] + REACH + levels
        spines = {*self._hooked, *((half, pin) for half, pin in np.argwhere(reachable).tolist())}
        return {spine: _Face(levels[spine], along[spine]) for spine in spines}

    def _balance(self, gaps: Array, stroke: float) -> float:
        """The shift in m at which the float's spring bears the difference between the two halves' pushes."""
        kinks = np.concatenate([[-np.inf, np.inf], gaps[0] - stroke, -gaps[1]])
        shifts = np.unique(np.clip(kinks, -stroke - FLOAT, FLOAT))
        sliding = np.maximum(stroke + shifts[:, None] - gaps[0], 0).sum(axis=1)
        fixed = np.maximum(-shifts[:, None] - gaps[1], 0).sum(axis=1)
        return float(np.interp(0, self._beam * (sliding - fixed) + self.float_stiffness * shifts, shifts))

    def _hook(self, spine: tuple[int, int], face: _Face, cell: Cell, level: float, advance: float) -> None:
        """Let a spine slip up its face from a grain to the first one that holds it, or until it no longer pushes."""
        meets = face.meet(level)
        while (along := cell[1] * GRAIN_PITCH) < face.along[-1]:
            push = self._beam * (advance - face.at(min(along, meets))[0])
            if push <= 0:
                return
            seat = face.at(along)[1]
            angle, strength = self._ground.grain(cell)
            grip = float(local_friction(np.array(math.pi - face.incline(along) - angle), BUILT.friction)) * push
            if PULL_STIFFNESS * (level - seat) <= min(grip, strength):
                self._hooked[spine], self.pushes[spine], self._limits[spine] = cell, push, min(grip, strength)
                self._seats[spine] = seat - BUILT.spine_height_m - self._ground.lowered
                return
            if strength < grip:
                self._ground.break_off(cell)
            cell = cell[0], cell[1] + 1, cell[2]
