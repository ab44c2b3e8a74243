"""Finds a rig's RViz config, and fits it to a namespace. Its topics are relative, so only its frames change."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import yaml

from gripstack.errors import InputError
from gripstack.resources import CONFIG
from gripstack.robot.description import Description
from gripstack.yaml_file import read_yaml

ANY_ROBOT = CONFIG / "robot.rviz"


def rviz_config(rig: Description, namespace: str, folder: Path) -> Path:
    """The `.rviz` beside the rig file, or the built-in one of the URDF's robot, or one that shows any robot.

    A config that has to be changed is copied into `folder`.
    """
    robot = ElementTree.fromstring(rig.model.xml).get("name")
    path = next((p for p in (rig.path.with_suffix(".rviz"), CONFIG / f"{robot}.rviz") if p.is_file()), ANY_ROBOT)
    lacks_odom = path.parent == CONFIG and not rig.file.base
    if not namespace and not lacks_odom:
        return path
    config = read_yaml(path)
    try:
        manager = config["Visualization Manager"]
        frame = rig.model.root if lacks_odom else manager["Global Options"]["Fixed Frame"]
        manager["Global Options"]["Fixed Frame"] = f"{namespace}/{frame}".lstrip("/")
        _prefix_models(manager, namespace)
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is not an RViz config: save it again from RViz") from None
    copy = folder / path.name
    copy.write_text(yaml.safe_dump(config, allow_unicode=True), encoding="utf-8")
    return copy


def _prefix_models(group: dict[str, Any], namespace: str) -> None:
    for display in group.get("Displays") or ():
        _prefix_models(display, namespace)
        if display["Class"] == "rviz_default_plugins/RobotModel":
            display["TF Prefix"] = namespace
