"""Tells whose robot a bag holds. Its URDF is parsed as plain XML, and never run through xacro."""

from pathlib import Path

from gripstack.bags.home_folder import HomeFolder
from gripstack.bags.own_rig import rig_of, same_robot
from gripstack.bags.robots import RobotTopics
from gripstack.bags.track import Track
from gripstack.console.snapshot import Subject
from gripstack.core.behaviour.catalog import behaviours_of
from gripstack.core.behaviour.topics import DESCRIPTION
from gripstack.core.config.description import Description
from gripstack.core.model.robot_model import RobotModel
from gripstack.errors import InputError

MAX_ARMS = 8


def find_subject(robot: RobotTopics, rig: Description | None) -> Subject:
    """The robot as the bag's URDF has it, with `rig` or else the installed rig that fits. Or InputError."""
    path = robot.bag.path
    folder = path if path.is_dir() else path.parent
    problem = f"{path} has no {DESCRIPTION.topic}"
    try:
        model = _model(robot, DESCRIPTION.topic, folder)
    except InputError as error:
        model, problem = None, str(error)
    if rig and model and not same_robot(model.urdf, rig.model.urdf):
        raise InputError(
            f"{path} was not recorded on {rig.name}: its URDF, of {model.name!r}, has another name or other joints. "
            "Name the bag's own rig, or none."
        )
    rig = rig or rig_of(model.xml if model else "", robot.topics)
    if rig is None:
        if model is None:
            raise InputError(f"{problem}, so name its rig: gripstack console RIG --bag BAG")
        return Subject(model.name, model, _arms(robot, folder), robot.groups(), None)
    if model is None:
        robot.note(f"{problem}, so the URDF of {rig.name} is drawn")
    drawn = RobotModel(model.urdf, rig.model.folder) if model else rig.model
    groups = dict.fromkeys([*(entry.group for entry in behaviours_of(rig)), *robot.groups()])
    arms_folder = next((arm.folder for arm in rig.models.values()), rig.model.folder)
    return Subject(rig.name, drawn, _arms(robot, arms_folder), list(groups), rig)


def _model(robot: RobotTopics, topic: str, folder: Path) -> RobotModel | None:
    """The last URDF on a topic. Its relative paths start from `folder`."""
    found = robot.find(topic, DESCRIPTION.type)
    latest = Track(robot.bag, found, DESCRIPTION.read).at(robot.bag.end) if found else None
    if latest is None:
        return None
    try:
        return RobotModel(HomeFolder().restore_urls(latest[1]), folder)
    except (ValueError, SyntaxError, ArithmeticError, RecursionError) as error:
        raise InputError(f"the URDF on {topic} in {robot.bag.path} cannot be used ({error})") from None


def _arms(robot: RobotTopics, folder: Path) -> dict[str, RobotModel]:
    ending, arms = f"/{DESCRIPTION.topic}", {}
    topics = [name for name in robot.topics if name.endswith(ending)]
    if len(topics) > MAX_ARMS:
        robot.note(f"of {len(topics)} further URDFs, only the first {MAX_ARMS} are drawn")
    for topic in topics[:MAX_ARMS]:
        try:
            if model := _model(robot, topic, folder):
                arms[topic.removesuffix(ending)] = model
        except InputError as error:
            robot.note(str(error))
    return arms
