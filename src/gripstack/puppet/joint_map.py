"""Which of the puppet's joints moves which of the follower's, and the file that says so."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from gripstack.core.control.trajectory import check_names
from gripstack.core.files.outputs import check_version
from gripstack.core.files.yaml_file import read_yaml
from gripstack.core.model.robot_model import Joint, RobotModel
from gripstack.core.validation import Settings, validated
from gripstack.errors import InputError

VERSION = 1
_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
_PAIR = re.compile(rf"(\S+) = (?:({_NUMBER}) × )?(\S+)(?: \+ ({_NUMBER}) (rad|m))?")


class Entry(Settings):
    """follower = sign × scale × puppet + offset, in rad or m. `puppet` is by default the follower joint's own name."""

    puppet: str | None = None
    sign: Literal[1, -1] = 1
    scale: float = Field(default=1.0, gt=0, le=100)
    offset_deg: float | None = Field(default=None, ge=-3600, le=3600)
    offset_m: float | None = Field(default=None, ge=-100, le=100)


class MapFile(Settings):
    """A whole joint map file."""

    version: Literal[1]
    joints: dict[str, Entry | None] = Field(default={})
    controller_joints: list[str] = Field(default=[])


@dataclass(frozen=True)
class Pair:
    """A follower's joint and the puppet's joint that moves it: follower = gain × puppet + offset, in rad or m."""

    follower: str
    puppet: str
    gain: float = 1.0
    offset: float = 0.0
    slides: bool = False  # whether the follower's joint does


@dataclass(frozen=True)
class Pairing:
    """The `joints` that every trajectory names, and the `pairs` that move them. An unpaired joint is held still."""

    joints: Sequence[str]
    pairs: Sequence[Pair]


class JointMap:
    """A joint map, checked against the follower's URDF. Without a file, joints of equal names are paired."""

    def __init__(self, model: RobotModel, path: Path | None = None) -> None:
        self._joints = model.joints
        self._free = [name for name, joint in model.joints.items() if not joint.mimic]
        data = read_yaml(path) if path else {"version": VERSION}
        if path:
            check_version(path, data.get("version"), VERSION)
        file = validated(MapFile, data, str(path))
        self._controller = file.controller_joints
        try:
            for names in (list(file.joints), self._controller):
                check_names(names, model.joints)
                for name in names:
                    if mimic := model.joints[name].mimic:
                        raise InputError(f"{name} mimics {mimic.joint}, so name that joint in its place")
            self._pairs = [_pair(model.joints[name], entry or Entry()) for name, entry in file.joints.items()]
            if self._controller and (left_out := [name for name in file.joints if name not in self._controller]):
                raise InputError(f"controller_joints lacks {', '.join(left_out)}")
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        pairs = self._pairs or [Pair(name, name) for name in self._free]
        # puppet joints that may wrap round
        self.endless = {pair.puppet for pair in pairs if model.joints[pair.follower].continuous}

    def pairing(self, puppet_joints: Iterable[str]) -> Pairing:
        """Apply the map to a puppet with these joints, or raise InputError if the two do not fit."""
        offered, wanted = list(puppet_joints), self._controller or self._free
        pairs = self._pairs or [_pair(self._joints[name], Entry()) for name in wanted if name in offered]
        if not pairs:
            raise InputError(
                f"the puppet's joints ({', '.join(offered)}) and the follower's ({', '.join(wanted)}) "
                "have no name in common: give a joint map"
            )
        if missing := [pair.puppet for pair in pairs if pair.puppet not in offered]:
            raise InputError(f"the joint map needs {', '.join(missing)}, but the puppet has {', '.join(offered)}")
        return Pairing(self._controller or [pair.follower for pair in pairs], pairs)


def _pair(joint: Joint, entry: Entry) -> Pair:
    if (entry.offset_deg if joint.prismatic else entry.offset_m) is not None:
        kind, key = ("slides", "offset_m") if joint.prismatic else ("turns", "offset_deg")
        raise InputError(f"{joint.name} {kind}, so its offset is {key}")
    offset = entry.offset_m or math.radians(entry.offset_deg or 0.0)
    return Pair(joint.name, entry.puppet or joint.name, entry.sign * entry.scale, offset, joint.prismatic)


def write_pairs(pairs: Iterable[Pair]) -> str:
    """Pairs as a status carries them, such as `waist = waist, lift = -0.1 × elbow + 0.2 m`."""

    def write(pair: Pair) -> str:
        gain = "" if pair.gain == 1 else f"{pair.gain:g} × "
        offset = f" + {pair.offset:g} {'m' if pair.slides else 'rad'}" if pair.offset or pair.slides else ""
        return f"{pair.follower} = {gain}{pair.puppet}{offset}"

    return ", ".join(map(write, pairs))


def read_pairs(written: str) -> list[Pair]:
    """The pairs in such a text. What is no pair is left out."""
    found = (match.groups() for part in written.split(", ") if (match := _PAIR.fullmatch(part)))
    return [
        Pair(follower, puppet, float(gain or 1), float(offset or 0), unit == "m")
        for follower, gain, puppet, offset, unit in found
    ]
