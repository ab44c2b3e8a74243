"""A rig as everything else sees it: its rig file and its URDF, checked against each other."""

import shlex
from binascii import crc32
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from gripstack.core.config.drive_spec import DriveSpec, Mechanics
from gripstack.core.config.joint_limits import with_limits_in_force
from gripstack.core.config.motor_spec import Axis, Motor, MotorBoardSpec
from gripstack.core.config.rig_file import VERSION, RigFile
from gripstack.core.config.sensor_spec import Imu, Ranger, SensingBoardSpec, SensorBoardSpec
from gripstack.core.config.specs import Sections
from gripstack.core.files.outputs import check_version
from gripstack.core.files.yaml_file import read_yaml
from gripstack.core.model.base_geometry import BaseGeometry, base_geometry
from gripstack.core.model.collision.solids import FLOOR, THE_FLOOR, solid_shapes
from gripstack.core.model.repairs import Repair
from gripstack.core.model.robot_model import RobotModel
from gripstack.core.registry import registry
from gripstack.core.validation import validated
from gripstack.errors import GripstackError, InputError, hint


@dataclass(frozen=True)
class Description:
    """One robot: its rig file, and its URDF as `model`. `name` is the rig file's name without its suffix.

    >>> rig = gripstack.load_rig("jinzu")
    >>> rig.period, rig.model.root, rig.file.boards["motor_j7"].kind
    (0.01, 'base_link', 'motor')
    """

    name: str
    path: Path
    file: RigFile
    model: RobotModel
    models: Mapping[str, RobotModel] = field(default_factory=dict)  # by board, for those with a URDF of their own
    whole: "Description | None" = None  # the robot, if this is `only` a part of it
    serials: Mapping[str, int] = field(default_factory=dict)  # of the boards that have been found, by name
    simulated: bool = False  # whether those are

    @property
    def period(self) -> float:
        """The time between samples in s. Boards count it in whole milliseconds."""
        return round(1000 / self.file.rate_hz) / 1000

    @property
    def argument(self) -> str:
        """How to name it on a command line."""
        names = (rig.name for rig in registry().rigs if rig.value.resolve() == self.path)
        return next(names, shlex.quote(str(self.path)))

    def tag(self, board: str) -> int:
        """A board is given this with its id, and so obeys no other robot's file. It is made of the URDF's names."""
        joints = sorted(drive.joint for drive in self.file.boards[board].drives())
        return crc32(" ".join([self.model.name, *joints]).encode())

    def drives(self) -> Iterator[tuple[str, DriveSpec]]:
        """Every DC axis, stepper and hobby servo that moves a joint of its URDF, with its board's name."""
        return ((name, drive) for name, board in self.file.boards.items() for drive in board.drives())

    def axes(self) -> Iterator[tuple[str, Axis]]:
        """Those of its `drives` that are DC motors."""
        return ((name, drive) for name, drive in self.drives() if isinstance(drive, Axis))

    @property
    def wheels(self) -> tuple[str, ...]:
        """The joints of its base's driven wheels, if it has a base."""
        return self.file.base.wheels if self.file.base else ()

    def home_pose(self) -> dict[str, float]:
        """The home position of each of its `drives`, in rad or m, by joint."""
        return {drive.joint: drive.home for _, drive in self.drives()}

    def mechanics(self, drive: DriveSpec) -> Mechanics:
        """A drive as its joint feels it."""
        return drive.mechanics(self.file.motors)

    def motor(self, axis: Axis) -> Motor:
        """An axis's drive in its joint's units, which for a prismatic joint are m and N."""
        return self.file.motors[axis.motor].through(axis.lever)

    def base_geometry(self) -> BaseGeometry | None:
        """Its wheels as the URDF and `radius_mm` have them, before any calibration, if it has a base."""
        base = self.file.base
        if base is None:
            return None
        return base_geometry(self.model, base.left, base.right, base.radius_mm and base.radius_mm / 1e3)

    def held_joints(self) -> list[str]:
        """The joints that have limits, but neither a board nor a leader. The guard and the engines keep them at 0."""
        whole = self.whole or self
        driven = {drive.joint for _, drive in whole.drives()}
        driven.update(name for board in whole.file.boards.values() for name in board.parts())
        loose = (joint for joint in self.model.joints.values() if not joint.mimic and not joint.continuous)
        return [joint.name for joint in loose if joint.name not in driven]

    def sensor_boards(self) -> dict[str, SensorBoardSpec]:
        """The sensor boards, by name."""
        return {name: board for name, board in self.file.boards.items() if isinstance(board, SensorBoardSpec)}

    def rangers(self) -> dict[str, Ranger]:
        """Its ranger, if it has one, by its board's name."""
        return {name: board.ranger for name, board in self._sensing_boards() if board.ranger}

    def imus(self) -> dict[str, Imu]:
        """Its IMU, if it has one, by its board's name."""
        return {name: board.imu for name, board in self._sensing_boards() if board.imu}

    def _sensing_boards(self) -> Iterator[tuple[str, SensingBoardSpec]]:
        return ((name, board) for name, board in self.file.boards.items() if isinstance(board, SensingBoardSpec))

    def calibration_sections(self) -> Sections:
        """What `gripstack calibrate` can measure, on all its boards and its base."""
        sections: Sections = {}
        for board in self.file.boards.values():
            for section, names in board.calibration_sections().items():
                sections.setdefault(section, []).extend(names)
        return sections | ({"wheels": []} if self.file.base else {})

    def with_motors(self, motors: Mapping[str, Motor]) -> "Description":
        """The same robot, in which each of these joints has a motor entry to itself."""
        entries, boards = {f"of {joint}": motor for joint, motor in motors.items()}, dict(self.file.boards)
        for name, board in boards.items():
            if isinstance(board, MotorBoardSpec):
                axes = [a.model_copy(update={"motor": f"of {a.joint}"}) if a.joint in motors else a for a in board.axes]
                boards[name] = board.model_copy(update={"axes": axes})
        return replace(self, file=self.file.model_copy(update={"motors": self.file.motors | entries, "boards": boards}))

    def only(self, boards: Iterable[str]) -> "Description":
        """The same robot with just these boards, for work on a part of it."""
        kept = {name: self.file.boards[name] for name in boards}
        part = replace(self, file=self.file.model_copy(update={"boards": kept}), whole=self.whole or self)
        base, joints = self.file.base, {drive.joint for _, drive in part.drives()}
        if base and not joints.issuperset(base.wheels):
            return replace(part, file=part.file.model_copy(update={"base": None}))
        return part


def load_rig(rig: str | Path) -> Description:
    """Read an installed rig by its name, or a rig file by its path.

    >>> list(gripstack.load_rig("jinzu").file.nodes)
    ['bridge', 'hand_strategy']
    """
    path = _find_rig(rig)
    data = read_yaml(path)
    check_version(path, data.get("version"), VERSION)
    file = validated(RigFile, data, str(path))
    urdfs = {name: urdf for name, board in file.boards.items() if (urdf := getattr(board, "urdf", ""))}
    models = {name: RobotModel.load(find_urdf(path, urdf)) for name, urdf in urdfs.items()}
    model = RobotModel.load(find_urdf(path, file.urdf), file.xacro)
    try:
        return _checked(Description(path.stem, path.resolve(), file, model, models))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _checked(rig: Description) -> Description:
    """With the limits that are in force, or InputError for the first thing that does not fit."""
    for problem in _naming_problems(rig):
        raise InputError(problem)
    if rig.file.base and rig.model.root == "world":
        rig = replace(rig, model=_off_the_world(rig.model))
    rig = replace(rig, model=with_limits_in_force(rig))
    solid_shapes(rig.model)
    for problem in _problems(rig):
        raise InputError(problem)
    return rig


def _off_the_world(model: RobotModel) -> RobotModel:
    """A link named `world` stands still, for Gazebo and by custom, so odometry cannot move it."""
    joints = [joint for joint in model.urdf.joints.values() if joint.parent == model.root]
    if len(joints) != 1 or joints[0].type != "fixed":
        raise InputError("base: a robot that drives cannot have a root link named world: rename it in the URDF")
    if any(joints[0].origin.rpy):
        raise InputError("base: a robot that drives cannot be turned by a root link named world: rename that link")
    repair = Repair("a base is freed from the link `world`, by leaving out", joints[0].name)
    return RobotModel(model.urdf.without_root(), model.folder, (*model.repairs, repair))


def _find_rig(rig: str | Path) -> Path:
    """A name has neither a folder nor a suffix, so a file is found without a search for plug-ins."""
    path = Path(rig).expanduser()
    is_name = str(rig) == path.stem
    if is_name and str(rig) in registry().rigs:
        declared = registry().rigs[str(rig)]
        if not declared.value.is_file():
            raise GripstackError(f"{declared.origin} is broken: there is no file {declared.value}")
        return declared.value
    if not path.exists():
        raise InputError(f"{str(rig)!r} is neither a rig file nor an installed rig; {registry().rigs.advice(str(rig))}")
    return path


def find_urdf(rig_file: Path, name: str) -> Path:
    """A URDF that a rig file names. A copy of an installed rig's file still finds that rig's URDF."""
    if (beside := rig_file.parent / name).exists():
        return beside
    urdf = next((found for rig in registry().rigs if (found := rig.value.parent / name).exists()), None)
    if urdf is None:
        raise InputError(f"{rig_file}: urdf: there is no file {rig_file.parent / name}")
    return urdf


def _twice(things: Iterable[object]) -> list[object]:
    return [thing for thing, count in Counter(things).items() if count > 1]


def _naming_problems(rig: Description) -> Iterator[str]:
    file, joints = rig.file, list(rig.model.joints)
    for board_id in _twice(board.id for board in file.boards.values()):
        twins = [name for name, board in file.boards.items() if board.id == board_id]
        yield f"{' and '.join(twins)} have one id, {board_id}"
    for name in _twice(drive.joint for _, drive in rig.drives()):
        yield f"joint {name} has two axes"
    for board_name, drive in rig.drives():
        if drive.joint not in joints:
            yield f"boards.{board_name}: the URDF has no joint {drive.joint!r}; {hint(drive.joint, joints)}"
        try:
            rig.mechanics(drive)
        except ValueError as error:
            yield f"boards.{board_name}: {error}"


def _problems(rig: Description) -> Iterator[str]:
    file, model = rig.file, rig.model
    for board_name, drive in rig.drives():
        problems = drive.problems(model.joints[drive.joint], file.motors)
        yield from (f"boards.{board_name}: {problem}" for problem in problems)

    for board_name, board in file.boards.items():
        yield from (f"boards.{board_name}: {problem}" for problem in board.problems(board_name, rig))

    rangers, imus = [ranger.frame for ranger in rig.rangers().values()], [imu.frame for imu in rig.imus().values()]
    touch = [name for board in file.boards.values() for name in board.touch_frames()]
    if len(rangers) > 1:
        yield "a rig can have only one ranger"
    if len(imus) > 1:
        yield "a rig can have only one IMU"
    for name in _twice(touch):
        yield f"two sensors are named {name}"
    for frame in rangers + imus + touch:
        if frame not in model.links:
            yield f"the URDF has no link for the sensor {frame!r}; {hint(frame, list(model.links))}"

    for link in (*chain.from_iterable(file.collisions.allow), *file.collisions.ignore):
        if link not in (*model.links, FLOOR, THE_FLOOR):
            yield f"collisions: the URDF has no link {link!r}; {hint(link, [*model.links, FLOOR])}"

    driven = [drive.joint for _, drive in rig.drives()]
    for wheel in rig.wheels:
        if wheel not in driven:
            yield f"base: no board drives {wheel!r}; {hint(wheel, driven)}"
    for name in _twice(rig.wheels):
        yield f"base: the same wheel, {name}, is named twice"
    try:
        rig.base_geometry()
    except InputError as error:
        yield f"base: {error}"
