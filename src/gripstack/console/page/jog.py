"""Each joint's position, and on a running rig the controls that move joints and the base while they are held."""

import math
from functools import partial

from nicegui import ui
from nicegui.elements.mixins.text_element import TextElement

from gripstack.console.headline import is_loaded
from gripstack.console.page.controls import Controls, Motion
from gripstack.console.page.widgets import Readout, button, element, put, remembered, text
from gripstack.console.snapshot import Snapshot, Subject
from gripstack.console.units import joint_unit, show
from gripstack.core.config.description import Description
from gripstack.core.control.wheels import Kinematics
from gripstack.core.model.robot_model import Joint
from gripstack.errors import GripstackError

PACES = {"Slow": 0.15, "Medium": 0.4, "Fast": 1.0}  # shares of the top speeds below
TOP_TURN, TOP_SLIDE = math.radians(45), 0.04  # rad/s and m/s, for a joint
TOP_DRIVE, TOP_STEER = 0.2, math.radians(50)  # m/s and rad/s, for the base
TOP_SHARE = 0.6  # of a joint's or a wheel's own limit, if that is less
_WAYS = {"Forward": ("↑", 1, 0), "Turn left": ("↺", 0, 1), "Back": ("↓", -1, 0), "Turn right": ("↻", 0, -1)}


class Jog:
    """Without `controls` it only shows."""

    def __init__(self, subject: Subject, controls: Controls | None) -> None:
        self._controls = controls
        self._chosen: dict[str, str] = {}
        self._may_move_load = False  # the user's word, which lasts as long as the load
        rig, wheels = subject.rig, subject.rig.wheels if subject.rig else ()
        joints = [joint for joint in subject.model.joints.values() if not joint.mimic and joint.name not in wheels]
        if rig:
            driven = {*rig.home_pose(), *(part for board in rig.file.boards.values() for part in board.parts())}
            joints = [joint for joint in joints if joint.name in driven]
        if controls:
            with element("div", "pace", role="group", aria_label="Speed"):
                self._paces = {name: button(name, partial(self._choose, name)) for name in PACES}
            remembered("jog", self._recall)
            text("p", "It moves only while you hold a control, with the pointer or with Space.", "hint")
            with element("div", "question") as self._warning:
                text("p", "The gripper may hold something. A jog could drop it, crush it or tear it loose.")
                button("Allow jogs with this load", lambda: setattr(self, "_may_move_load", True))
            self._warning.visible = False
        self._base = self._add_base(rig) if rig and wheels else None
        with element("ul", "joints"):
            self._rows = {joint: self._add_joint(joint) for joint in joints}

    def watch(self, snapshot: Snapshot) -> None:
        """Follow the load, also while the controls are out of sight."""
        if self._controls:
            self._may_move_load &= is_loaded(snapshot)
            self._warning.visible = is_loaded(snapshot) and not self._may_move_load

    def show(self, snapshot: Snapshot) -> None:
        """A joint without a position says so."""
        for joint, (value, gauge) in self._rows.items():
            position = snapshot.state.positions.get(joint.name, math.nan)
            unit, scale = joint_unit(joint)
            known = math.isfinite(position)
            value.text = (
                f"{round(position * scale, 1) + 0.0:.1f}{'' if unit == '°' else ' '}{unit}" if known else "unknown"
            )
            span = joint.upper - joint.lower
            share = min(max((position - joint.lower) / span, 0), 1) if known and 0 < span < math.inf else None
            put(gauge, style="visibility: hidden" if share is None else f"--at: {share:.1%}")
        if self._base:
            at = snapshot.state.odometry
            x, y, yaw = round(at.x, 3), round(at.y, 3), round(math.degrees(at.yaw), 1)
            self._base.show({"x": show(x, "m"), "y": show(y, "m"), "Heading": show(yaw, "°")})

    def _recall(self, chosen: dict[str, str]) -> None:
        self._chosen = chosen
        self._choose(chosen.get("pace", "Medium"))

    def _choose(self, pace: str) -> None:
        self._chosen["pace"] = pace
        for name, each in self._paces.items():
            put(each, aria_pressed=name == pace)

    def _add_joint(self, joint: Joint) -> tuple[TextElement, ui.element]:
        limits = "" if joint.continuous else f"From {joint.show(joint.lower)} to {joint.show(joint.upper)}"
        with element("li", aria_label=joint.name):
            text("span", joint.name, "joint-name")
            gauge = element("span", "gauge", title=limits)
            value = text("span", classes="joint-value")
            if self._controls:
                self._controls.held("−", f"{joint.name} down", partial(self._jog, joint, -1))
                self._controls.held("+", f"{joint.name} up", partial(self._jog, joint, 1))
        return value, gauge

    def _add_base(self, rig: Description) -> Readout:
        with element("div", "base"):
            if self._controls:
                with element("div", "pad", role="group", aria_label="Base"):
                    for name, (sign, ahead, left) in _WAYS.items():
                        self._controls.held(sign, name, partial(self._drive, rig, ahead, left))
            return Readout()

    def _check_load(self) -> None:
        assert self._controls
        if is_loaded(self._controls.steering.live.snapshot()) and not self._may_move_load:
            raise GripstackError("the gripper may hold something: release it, or allow jogs with this load")

    def _jog(self, joint: Joint, way: int) -> Motion:
        self._check_load()
        top = min(TOP_SLIDE if joint.prismatic else TOP_TURN, TOP_SHARE * joint.max_speed)
        speed = way * PACES[self._chosen["pace"]] * top
        return lambda robot, until: robot.jog(joint.name, speed, until)

    def _drive(self, rig: Description, ahead: int, left: int) -> Motion:
        self._check_load()
        speed, turn_rate = ahead * TOP_DRIVE, left * TOP_STEER
        wheels = Kinematics(rig).wheel_speeds(speed, turn_rate)
        excess = max(
            1.0, *(abs(each) / (TOP_SHARE * rig.model.joints[name].max_speed) for name, each in wheels.items())
        )
        share = PACES[self._chosen["pace"]] / excess
        return lambda robot, until: robot.drive(share * speed, share * turn_rate, until=until)
