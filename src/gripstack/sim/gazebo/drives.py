"""The drives' rotors and gears, for which Gazebo's joints have no place.

A geared rotor adds much inertia to its own joint and none to any other, which no link can do. So each rotor is
integrated here, and turns its joint, and any that mimic it, through a stiff spring. Backlash is a
dead zone in that spring.

The sponges' springs are here too: in a contact, DART's own give a light body only a share of their force.
"""

import numpy as np

from gripstack.core.config.description import Description
from gripstack.core.model.robot_model import Array
from gripstack.errors import InputError
from gripstack.sim.as_built import PLAY_DAMPING, SPONGE_DAMPING, pads
from gripstack.sim.flaws import Flaws
from gripstack.sim.slides import slides

STEP = 0.001  # s
FLYWHEEL_SHARE = 0.1  # of a drive's inertia does go on its links, so that even a light one bears a stiff spring
STIFFNESS, DAMPING = 2e5, 200.0  # 1/s² and 1/s, per unit of that inertia: as stiff as the step allows
MAX_STRAIN = 1.0  # rad or m
MIN_MASS = 0.001  # kg; Gazebo drops a link that has none


def _masses(rig: Description) -> dict[str, float]:
    """The mass in kg of each moving link, with all that is fixed to it."""
    masses = dict.fromkeys(rig.model.links, MIN_MASS)
    for link in rig.model.urdf.links.values():
        masses[rig.model.mount(link.name)[0]] += link.mass
    return masses


def least_sprung_mass(flaws: Flaws) -> float:
    """The kg that a sponge and its link each need, for the spring between them to be stable at this step."""
    return (flaws.world.sponge.stiffness_n_m * STEP**2 + 2 * SPONGE_DAMPING * STEP) / 1.5


class Drives:
    """`positions` and `torques` are the rotors', as seen at their joints, in the order of `index`.

    It pushes on the URDF's joints, and then on the slides that `sponges` names.
    """

    def __init__(self, rig: Description, flaws: Flaws) -> None:
        axes = [axis for _, axis in rig.drives()]
        motors = [flaws.mechanics(axis) for axis in axes]
        self.index = {axis.joint: index for index, axis in enumerate(axes)}
        self.positions, self.torques, self._speeds = np.zeros((3, len(axes)))

        joints = rig.model.joints.values()
        self._gears, self._offsets = np.zeros((len(joints), len(axes))), np.zeros(len(joints))
        for row, joint in enumerate(joints):
            leader, multiplier, self._offsets[row] = joint.mimic or (joint.name, 1.0, 0.0)
            if leader in self.index:
                self._gears[row, self.index[leader]] = multiplier
            elif joint.mimic and leader not in rig.held_joints():
                raise InputError(f"in Gazebo, {joint.name} cannot mimic {leader}, which has no motor")

        inertias = np.array([motor.inertia for motor in motors])
        shares = (self._gears != 0) @ (FLYWHEEL_SHARE * inertias / (self._gears**2).sum(axis=0))
        # A flywheel on a slide would be a mass, and weigh. So a slide has none, and its spring suits its own mass.
        sliding, masses = np.array([joint.prismatic for joint in joints]), _masses(rig)
        borne = np.where(sliding, np.minimum(shares, [masses[joint.child] for joint in joints]), shares)
        flywheels = np.where(sliding, 0.0, shares)
        self.flywheels = dict(zip(rig.model.joints, flywheels.tolist(), strict=True))
        self._stiffness, self._damping = STIFFNESS * borne, DAMPING * borne
        self._inertias = inertias - flywheels @ self._gears**2
        self._back_emf = np.array([motor.damping for motor in motors])
        self._frictions = np.array([motor.friction for motor in motors])
        self._slides = {self.index[slide.joint.name]: slide for slide in slides(rig, flaws)}

        self.sponges = [pad.joint for pad in pads(rig, flaws)]  # each is held to zero, as if by no rotor
        more = (0, len(self.sponges))
        self._gears, self._offsets = np.pad(self._gears, (more, (0, 0))), np.pad(self._offsets, more)
        self._stiffness = np.pad(self._stiffness, more, constant_values=flaws.world.sponge.stiffness_n_m)
        self._damping = np.pad(self._damping, more, constant_values=SPONGE_DAMPING)
        self._half_play = np.pad([flaws.backlash.get(joint.name, 0.0) / 2 for joint in joints], more)
        self._tight, self._play_damping = self._half_play == 0, np.minimum(PLAY_DAMPING, self._damping)

    def place(self, positions: dict[str, float]) -> None:
        """Put the rotors where their joints start."""
        self.positions[:] = [positions[joint] for joint in self.index]

    def jam(self, joint: str) -> None:
        """Block a rotor where it is."""
        self._frictions[self.index[joint]] = np.inf
        self._slides.pop(self.index[joint], None)

    def roughen(self) -> None:
        """Give each slide's rotor the friction of the place where it now is."""
        for index, slide in self._slides.items():
            self._frictions[index] = slide.even_friction + slide.uneven_friction(self.positions.item(index))

    def in_mesh(self, positions: Array) -> bool:
        """Whether every driven joint is near its rotor, as it is unless the numbers have blown up."""
        strains = self._gears @ self.positions + self._offsets - positions
        return bool((np.abs(strains[self._stiffness > 0]) < MAX_STRAIN).all())

    def step(self, positions: Array, speeds: Array) -> Array:
        """Turn the rotors for one step against all the joints, and give the torque on each of those."""
        lags, slips = self._gears @ self.positions + self._offsets - positions, self._gears @ self._speeds - speeds
        strains = lags - np.minimum(np.maximum(lags, -self._half_play), self._half_play)
        teeth = self._stiffness * strains + self._damping * slips
        pushing = self._tight | (teeth * strains > 0)  # teeth with play between them cannot pull
        springs = np.where(pushing, teeth, self._play_damping * slips)
        push = self._inertias * self._speeds / STEP + self.torques - springs @ self._gears
        push -= np.minimum(np.maximum(push, -self._frictions), self._frictions)
        self._speeds = push / (self._inertias / STEP + self._back_emf)
        self.positions += STEP * self._speeds
        return springs
