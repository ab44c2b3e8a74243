"""The pin hand and its stage, as the URDF and the rig file describe them."""

import math
import re
from xml.etree import ElementTree

import numpy as np

from gripstack.errors import InputError
from gripstack.robot.description import Description
from gripstack.robot.vacuum_board import FRAME, vacuum_boards
from gripstack.vacuum.mechanics import PinHand

STAGE = X, Y, Z = ("stage_x", "stage_y", "stage_z")
TIPS = "vacuum_tips"
LEAST_PINS = 8  # the paper measured no hand with fewer


class Anatomy:
    """Refuses a rig that has no such hand."""

    def __init__(self, rig: Description) -> None:
        boards, model = vacuum_boards(rig), rig.model
        if not boards:
            raise InputError(f"{rig.path} has no vacuum board")
        self.board_name, self.board = next(iter(boards.items()))
        driven = {axis.joint for _, axis in rig.axes()}
        if not all(name in driven and model.joints[name].prismatic for name in STAGE):
            raise InputError(f"{rig.path}: the vacuum hand needs motor boards for the prismatic {', '.join(STAGE)}")
        self.model = model
        self.pins = [link for link in model.links if re.fullmatch(r"pin_\d+", link)]
        if len(self.pins) < LEAST_PINS:
            raise InputError(f"{rig.path}: the URDF has {len(self.pins)} pins, and a hand needs {LEAST_PINS} or more")

        face, tips, pin = (model.chain(frame).pose({})[:3, 3] for frame in (FRAME, TIPS, self.pins[0]))
        if not np.allclose(model.chain(TIPS).pose({Z: 1.0})[:3, 3] - tips, (0, 0, 1)) or face[2] <= tips[2]:
            raise InputError(f"{rig.path}: the pins must point down, and {Z} must raise them")
        shape = ElementTree.fromstring(model.xml).find(f"link[@name='{self.pins[0]}']/visual/geometry/cylinder")
        if shape is None:
            raise InputError(f"{rig.path}: the URDF must draw {self.pins[0]} as a cylinder")
        pin_radius = float(shape.attrib["radius"])
        self.hand = PinHand(
            pins=len(self.pins),
            length=float(face[2] - tips[2]),
            radius=math.dist(face[:2], pin[:2]) + pin_radius,
            pin_radius=pin_radius,
            stiffness=self.board.pin_stiffness_nm2,
            spring=self.board.pin_spring_n_m,
        )
        self._tips_height = float(tips[2])

    def stage_z(self, height: float) -> float:
        """Where the stage puts the tips of free pins at this height above the root link."""
        return height - self._tips_height

    def check_reach(self, joint: str, position: float, cause: str) -> None:
        """Refuse a position beyond a joint's limits."""
        limits = self.model.joints[joint]
        if not limits.lower - 1e-4 <= position <= limits.upper + 1e-4:
            raise InputError(
                f"{cause} would take {joint} to {limits.show(position)}, "
                f"beyond its range of {limits.show(limits.lower)} to {limits.show(limits.upper)}"
            )
