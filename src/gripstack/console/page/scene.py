"""The robot in 3D, with what it believes. `browser/scene.js` draws it, and is sent only what has changed."""

import math
from collections.abc import Iterable

import numpy as np
from nicegui import ui

from gripstack.console.body import Body
from gripstack.console.panel import Cloud
from gripstack.core.behaviour.exchange import Observation
from gripstack.core.behaviour.shapes import Shape
from gripstack.core.model.robot_model import Array

MAX_SHAPES = 500
STAGE = "stage"  # the group of the label that tells RViz the stage, which the page has anyway
MAX_POINTS = 15_000  # of a cloud; a larger one is thinned out


class Scene(ui.element, component="../browser/scene.js"):
    """It takes three.js from NiceGUI, whose own scene would draw without pause and send each link a message."""

    def __init__(self, body: Body) -> None:
        super().__init__()
        self.classes("scene")
        self.props["arms"] = body.arms
        self._body = body
        self._sent: dict[str, object] = {}
        self._clouds: list[Cloud] = []

    def pose(self, state: Observation) -> None:
        """Move the links, and the base."""
        arms = [
            {name: round(position, 4) for name, position in positions.items() if math.isfinite(position)}
            for positions in self._body.positions(state)
        ]
        base = state.odometry
        self._send("pose", {"arms": arms, "base": _numbers(np.array([base.x, base.y, base.yaw]))})

    def draw(self, things: Iterable[Shape | Cloud]) -> None:
        """Show these, in place of those before."""
        things = list(things)
        shapes = [thing for thing in things if isinstance(thing, Shape) and thing.group != STAGE]
        self._send("draw", [_shape(shape) for shape in shapes[:MAX_SHAPES]])
        if (clouds := [thing for thing in things if isinstance(thing, Cloud)]) != self._clouds:
            self._clouds = clouds
            self.run_method("scatter", [_cloud(cloud) for cloud in clouds])

    def _send(self, method: str, value: object) -> None:
        if self._sent.get(method) != value:
            self._sent[method] = value
            self.run_method(method, value)


def _numbers(values: Array) -> list[float]:
    return list(np.nan_to_num(np.asarray(values, float), posinf=0, neginf=0).round(4).ravel().tolist())


def _shape(shape: Shape) -> dict[str, object]:
    end = shape.start if shape.end is None else shape.end
    numbers = _numbers(np.array([*shape.start, *end, *shape.colour, shape.width]))
    return {"kind": shape.kind, "frame": shape.frame, "text": shape.text, "numbers": numbers}


def _cloud(cloud: Cloud) -> dict[str, object]:
    rows = np.flatnonzero(np.isfinite(cloud.points).all(axis=1))
    stride = max(1, math.ceil(len(rows) / MAX_POINTS))
    return {
        "frame": cloud.frame,
        "points": _numbers(cloud.points[rows[::stride]]),
        "colours": _numbers(cloud.colours[rows[::stride]].round(2)),
        "size": cloud.size * math.sqrt(stride),
        "opacity": cloud.opacity,
    }
