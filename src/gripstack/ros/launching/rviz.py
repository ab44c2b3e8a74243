"""Finds a robot's RViz config, and fits it to the robot and its namespace. Its topics are relative, and stay so."""

from collections.abc import Mapping
from copy import deepcopy
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from gripstack.core.behaviour.catalog import behaviours_of
from gripstack.core.config.description import Description
from gripstack.core.files.yaml_file import read_yaml
from gripstack.core.model.robot_model import Array, RobotModel, transform
from gripstack.core.model.urdf import Box, Cylinder, Geometry, Sphere
from gripstack.errors import InputError
from gripstack.resources import CONFIG
from gripstack.ros.launching.background import background_for

Config = dict[str, Any]

ANY_ROBOT = CONFIG / "robot.rviz"
_MANAGER = "Visualization Manager"
_FRAME_KEYS = ("Fixed Frame", "Reference Frame", "Target Frame")


def rviz_config(rig: Description, namespace: str, folder: Path) -> Path:
    """The `.rviz` beside the rig file, or the built-in one of its robot or of its gripper, or one for any robot.

    A config that has to be changed is copied into `folder`.
    """
    own = [rig.path.with_suffix(".rviz"), CONFIG / f"{rig.model.name}.rviz"]
    borrowed = [CONFIG / f"{entry.group}.rviz" for entry in behaviours_of(rig)]
    path = next(filter(Path.is_file, own + borrowed), ANY_ROBOT)
    config = read_yaml(path)
    as_saved = deepcopy(config)
    if path.parent == CONFIG:
        _fit(config, rig.model, bool(rig.file.base))
    if path not in own or path == ANY_ROBOT:
        _aim(config, rig.model, rig.home_pose(), bool(rig.file.base))
    _undock_time(config)
    if namespace and _MANAGER not in config:
        raise InputError(f"{path} is not an RViz config: save it again from RViz")
    _prefix_frames(config, namespace)
    return path if config == as_saved else _write(config, folder / path.name)


def any_robot_config(model: RobotModel, drives: bool, namespace: str, folder: Path) -> Path:
    """For a robot that is known only by its URDF. One that `drives` is shown in the frame `odom`."""
    config = read_yaml(ANY_ROBOT)
    _fit(config, model, drives)
    _aim(config, model, {}, drives)
    _prefix_frames(config, namespace)
    return _write(config, folder / ANY_ROBOT.name)


def _write(config: Config, path: Path) -> Path:
    path.write_text(yaml.safe_dump(config, allow_unicode=True, sort_keys=False), encoding="utf-8")
    return path


def _fit(config: Config, model: RobotModel, drives: bool) -> None:
    """Give a built-in config a fixed frame that this robot has, and a background against which it can be seen."""
    options = config[_MANAGER]["Global Options"]
    options["Background Color"] = "; ".join(map(str, background_for(model.urdf)))
    if not drives:
        options["Fixed Frame"] = model.root


def _aim(config: Config, model: RobotModel, pose: Mapping[str, float], drives: bool) -> None:
    """Fit a camera that was set for another robot to this one, in this pose. It follows one that drives."""
    points = []
    for name, link in model.urdf.links.items():
        place = model.chain(name).pose(pose)
        points.append(place[:3, 3])
        for visual in link.visuals:
            points.extend((_corners(visual.geometry) @ (place @ transform(*visual.origin)).T)[:, :3])
    low, high = np.min(points, axis=0), np.max(points, axis=0)
    view = config[_MANAGER]["Views"]["Current"]
    view["Focal Point"] = dict(zip("XYZ", ((low + high) / 2).round(3).tolist(), strict=True))
    view["Distance"] = max(view["Distance"], round(2 * float(np.linalg.norm(high - low)), 2))
    if drives:
        view["Target Frame"] = model.root


def _corners(geometry: Geometry) -> Array:
    """Those of the box round a shape, each as x, y, z and 1. A mesh is not read, and counts as its origin."""
    match geometry:
        case Box():
            half = [side / 2 for side in geometry.size]
        case Cylinder():
            half = [geometry.radius, geometry.radius, geometry.length / 2]
        case Sphere():
            half = [geometry.radius] * 3
        case _:
            half = [0.0] * 3
    return np.array([[*corner, 1.0] for corner in product(*((-side, side) for side in half))])


def _undock_time(config: Config) -> None:
    """Without a saved layout RViz docks every panel on the left, where that of the time takes most of the window."""
    geometry, panels = config.get("Window Geometry"), config.get("Panels")
    if isinstance(panels, list) and not (isinstance(geometry, dict) and geometry.get("QMainWindow State")):
        panels[:] = [
            each for each in panels if not (isinstance(each, dict) and each.get("Class") == "rviz_common/Time")
        ]


def _prefix_frames(part: Any, namespace: str) -> None:
    """In every display and view, however deep it is grouped."""
    if not namespace:
        return
    if isinstance(part, dict):
        for key in _FRAME_KEYS:
            if part.get(key) and part[key] != "<Fixed Frame>":
                part[key] = f"{namespace}/{str(part[key]).lstrip('/')}"
        if part.get("Class") in ("rviz_default_plugins/RobotModel", "rviz_default_plugins/Effort"):
            part["TF Prefix"] = namespace
        part = list(part.values())
    for inner in part if isinstance(part, list) else ():
        _prefix_frames(inner, namespace)
