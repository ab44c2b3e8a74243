"""What the console shows, whether it comes from a running rig or from a bag."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gripstack.core.behaviour.exchange import Observation, Status
from gripstack.core.behaviour.shapes import Shape
from gripstack.core.boards.findings import Finding
from gripstack.core.config.description import Description
from gripstack.core.model.robot_model import RobotModel


class Stage(NamedTuple):
    """A behaviour's status, and when it came, in s on the axis of `Snapshot.time`."""

    time: float
    group: str
    status: Status


@dataclass(frozen=True)
class Snapshot:
    """A robot at one moment, as a `Panel` is shown it. `time` is in s: the rig's own, or that since a bag's start.

    - `statuses` has the latest of each behaviour that is there, by group. `stages` has those of its latest run.
    - `shapes` are what the behaviours draw, and `outputs` the latest values of their other topics.
    - `stale` is a sentence that says why the readings are old, or nothing.

    >>> with gripstack.simulate("jinzu") as robot:
    ...     snapshot = gripstack.Snapshot(0.0, robot.state, {"hand": robot.status("hand")})
    >>> snapshot.statuses["hand"].stage, snapshot.stale
    ('idle', '')
    """

    time: float
    state: Observation
    statuses: Mapping[str, Status] = field(default_factory=dict)
    stages: Mapping[str, Sequence[Stage]] = field(default_factory=dict)
    health: Sequence[Finding] = ()
    shapes: Sequence[Shape] = ()
    outputs: Mapping[str, Any] = field(default_factory=dict)
    stale: str = ""


class Subject(NamedTuple):
    """The robot that a page is about. A bag may hold one whose rig file is not known.

    `arms` are the URDFs of boards that have their own, by the namespace of their `joint_states`.
    """

    name: str
    model: RobotModel
    arms: Mapping[str, RobotModel]
    groups: Sequence[str]
    rig: Description | None
