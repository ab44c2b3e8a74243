"""The robot in 3D, with what it believes. `browser/scene.js` draws it, and is sent only what has changed."""

import math
from collections.abc import Iterable

import numpy as np
from nicegui import ui
from numpy.typing import ArrayLike

from gripstack.console.body import Body
from gripstack.console.panel import Cloud
from gripstack.core.behaviour.exchange import Observation
from gripstack.core.behaviour.shapes import Shape

MAX_SHAPES = 500  # in one layer
STAGE = "stage"  # the group of the label that tells RViz the stage, which the page has anyway
MAX_POINTS = 15_000  # of a cloud; a larger one is thinned out


class Scene(ui.element, component="../browser/scene.js"):
    """It takes three.js from NiceGUI, whose own scene would draw without pause and send each link a message."""

    def __init__(self, body: Body) -> None:
        super().__init__()
        self.classes("scene")
        self.props["arms"] = body.arms
        self._body = body
        self._sent: dict[tuple[str, str], object] = {}  # by method and layer
        self._clouds: dict[str, list[Cloud]] = {}  # by layer

    def pose(self, state: Observation) -> None:
        """Move the links, and the base."""
        arms = [
            {name: round(position, 4) for name, position in positions.items() if math.isfinite(position)}
            for positions in self._body.positions(state)
        ]
        base = state.odometry
        self._send("pose", {"arms": arms, "base": _numbers([base.x, base.y, base.yaw])})

    def draw(self, layer: str, things: Iterable[Shape | Cloud]) -> None:
        """Show these, in place of what that layer had. One that is malformed raises, and is not sent."""
        things = list(things)
        shapes = [thing for thing in things if isinstance(thing, Shape) and thing.group != STAGE]
        self._send("draw", [_shape(shape) for shape in shapes[:MAX_SHAPES]], layer)
        if (clouds := [thing for thing in things if isinstance(thing, Cloud)]) != self._clouds.get(layer, []):
            self.run_method("scatter", [_cloud(cloud) for cloud in clouds], layer)
            self._clouds[layer] = clouds

    def _send(self, method: str, value: object, layer: str = "") -> None:
        if self._sent.get((method, layer)) != value:
            self._sent[method, layer] = value
            self.run_method(method, value, layer)


def _numbers(values: ArrayLike) -> list[float]:
    return list(np.nan_to_num(np.asarray(values, float), posinf=0, neginf=0).round(4).ravel().tolist())


def _shape(shape: Shape) -> dict[str, object]:
    end = shape.start if shape.end is None else shape.end
    if (len(shape.start), len(end), len(shape.colour)) != (3, 3, 4):
        raise ValueError("a Shape's points need three numbers each, and its colour four")
    numbers = _numbers([*shape.start, *end, *shape.colour, shape.width])
    return {"kind": str(shape.kind), "frame": str(shape.frame), "text": str(shape.text), "numbers": numbers}


def _cloud(cloud: Cloud) -> dict[str, object]:
    points, colours = np.asarray(cloud.points, float), np.asarray(cloud.colours, float)
    if points.shape[1:] != (3,) or colours.shape != points.shape:
        raise ValueError("a Cloud's points and colours need a row of three numbers for each point")
    rows = np.flatnonzero(np.isfinite(points).all(axis=1))
    stride = max(1, math.ceil(len(rows) / MAX_POINTS))
    return {
        "frame": str(cloud.frame),
        "points": _numbers(points[rows[::stride]]),
        "colours": _numbers(colours[rows[::stride]].round(2)),
        "size": float(cloud.size) * math.sqrt(stride),
        "opacity": float(cloud.opacity),
    }
