"""Exports bags as a data set to learn from: it chooses the episodes, and the columns that all of them share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gripstack.bags.episodes import NOTE
from gripstack.bags.export.frames import ACTION, KNOWN, SENSORS, STATE, Sampling, Take, find_takes, sample
from gripstack.bags.export.lerobot import DataSet
from gripstack.bags.export.signals import BASE, Signals
from gripstack.bags.export.source import TWIST_TIMEOUT, Source
from gripstack.bags.export.tables import Result, nothing_to_export
from gripstack.bags.own_rig import same_robot
from gripstack.core.model.robot_model import Array, RobotModel
from gripstack.errors import InputError

_ANOTHER = "A data set is of one robot: export each by itself"


def export_data_set(
    sources: Sequence[Source], sampling: Sampling, folder: Path, scratch: Path, notes: list[str]
) -> Result:
    """In LeRobot's format. An episode that cannot be told truly is left out, with the reason."""
    result, model = Result(), _one_robot(sources)
    if sampling.task and any(source.episode for source in sources):
        notes.append(f"episodes keep their own sentences, whatever --task says. To change one, edit its {NOTE}")
    planned = [(source, find_takes(source, sampling, result.left_out)) for source in sources]
    for number, take in enumerate(take for _, own in planned for take in own):
        take.frames = scratch / f"{number}.npz"
    takes: list[Take] = []
    dependent: set[str] = set()
    for source, own in planned:
        if own:
            signals = Signals(source, sampling.max_age, sampling.twist_timeout)
            sample(source, own, signals, sampling.fps)
            takes += _usable(own, signals, result.left_out)
            dependent |= {column for name, column in signals.joint_columns.items() if signals.is_dependent(name)}
            result.left_out += [f"{source.name}: {name}, since no feature can hold it" for name in signals.left_out]
            if signals.guessed_stop:
                notes.append(
                    f"{source.name} does not tell how long the base obeys a command, so that counts as "
                    f"{TWIST_TIMEOUT:g} s. If the robot has another time-out, give --cmd-vel-timeout-s"
                )
    if not takes:
        raise nothing_to_export(result)
    names = _columns(takes, dependent, list(model.joints) if model else [])
    at_rest = {name: value for take in takes for name, value in take.at_rest.items()}
    with DataSet(folder, model.name if model else None, sampling.fps, names) as data_set:
        for take in takes:
            try:
                features = _features(take, names, at_rest, sampling)
            except ValueError as error:
                result.left_out.append(f"{take.title}, since {error}")
                continue
            origin = {"bag": take.source.name, "run": take.run, "ending": take.ending or None}
            data_set.add(features, take.task, origin)
            result.written.append({**origin, "task": take.task, "frames": len(features[STATE])})
        if not result.written:
            raise nothing_to_export(result)
    return result


def _one_robot(sources: Sequence[Source]) -> RobotModel | None:
    """Its URDF, if a bag has it. Bags of several robots are refused."""
    first = None
    for source in sources:
        if not source.robots:
            raise InputError(f"{source.path} holds no robot: it has no joint_states. Its topics can be tables")
        if len(source.robots) > 1:
            choice = " or ".join(robot.prefix[:-1] or "/" for robot in source.robots)
            raise InputError(f"{source.path} holds several robots: choose with --namespace {choice}")
        if model := source.robots[0].models.get(""):
            first = first or (source, model)
            if not same_robot(model.urdf, first[1].urdf):
                raise InputError(
                    f"{source.path} is of another robot than {first[0].path}: its URDF, of {model.name!r}, "
                    f"has another name or other joints than that of {first[1].name!r}. {_ANOTHER}"
                )
    return first[1] if first else None


def _usable(takes: list[Take], signals: Signals, left_out: list[str]) -> list[Take]:
    usable = []
    for take in takes:
        take.at_rest = signals.at_rest
        start, end = ((time - take.source.start) / 1e9 for time in (take.start, take.end))
        if not take.names[STATE]:
            left_out.append(f"{take.title}, since it is shorter than a frame, or has no joint states")
        elif signals.paths.unexplained(start, end):
            left_out.append(f"{take.title}, since joints were moved by what no bag holds, such as an action or homing")
        elif not take.names[ACTION]:
            left_out.append(f"{take.title}, since nothing was commanded, so there is no action")
        else:
            usable.append(take)
    return usable


def _columns(takes: list[Take], dependent: set[str], order: list[str]) -> dict[str, list[str]]:
    """Of each feature. The state begins as the action does: with the commanded joints, and then the base.

    Joints are in this `order`, and then by name. That of a bag depends on which board answered first.
    """
    places = {joint: place for place, joint in enumerate(order)}

    def union(key: str) -> list[str]:
        found = {name for take in takes for name in take.names[key]}
        return sorted(found, key=lambda name: (places.get(name.rpartition(".")[0], len(places)), name))

    first = takes[0]
    for take in takes:
        if take.source is not first.source and (odd := {*take.names[STATE]} ^ {*first.names[STATE]}):
            raise InputError(
                f"{take.source.path} has other joints than {first.source.path}: "
                f"only one of them has {', '.join(sorted(odd)[:5])}. {_ANOTHER}"
            )
    measured, commanded = union(STATE), union(ACTION)
    joints = [name for name in measured if name in commanded and name not in BASE]
    others = [name for name in measured if name not in (*joints, *BASE, *dependent)]
    orders = sorted(name for name in commanded if name not in (*joints, *BASE))
    base = BASE if BASE[2] in commanded else BASE[:2]  # few can move sideways
    names = {
        STATE: [*joints, *(name for name in base if name in measured), *others],
        ACTION: [*joints, *(name for name in base if name in commanded), *orders],
    }
    sensors = sorted(union(SENSORS))
    return names | ({SENSORS: sensors, KNOWN: sensors} if sensors else {})


def _features(
    take: Take, names: dict[str, list[str]], at_rest: dict[str, float], sampling: Sampling
) -> dict[str, Array]:
    """A row for each frame, from the first that has the whole state. Raises ValueError if that has a gap."""
    stored, lacking = take.load(), np.full(take.length, np.nan, np.float32)
    first = int(np.isfinite([stored[STATE].get(name, lacking) for name in names[STATE]]).all(axis=0).argmax())
    columns = {key: {name: stored[key].get(name, lacking)[first:] for name in own} for key, own in names.items()}
    for name, values in columns[STATE].items():
        if len(gaps := np.flatnonzero(~np.isfinite(values))):
            time = (take.start - take.source.start) / 1e9 + (first + gaps[0]) / sampling.fps
            raise ValueError(f"at {time:.2f} s {name} has a gap in its readings. A larger --max-age-s bridges it")
    # A joint that has had no command yet holds the position that it has.
    before = {ACTION: {name: values[0] for name, values in columns[STATE].items()} | at_rest}
    features: dict[str, Any] = {}
    for key, own in columns.items():
        filled = [np.where(np.isnan(each), before.get(key, {}).get(name, 0.0), each) for name, each in own.items()]
        features[key] = np.stack(filled, axis=1).astype(np.float32)
        if not np.isfinite(features[key]).all():
            raise ValueError(f"its {key} has a number that is too large")
    return features
