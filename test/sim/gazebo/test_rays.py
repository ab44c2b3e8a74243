import math

import numpy as np
import pytest

from gripstack.sim.gazebo.rays import Solid, nearest, placed

HEIGHT = 2.0


def cast(kind, size, start, *directions):
    rays = np.array(directions, dtype=float)
    solid = Solid(kind, np.array(size), None, placed((0, 0, HEIGHT)))
    start = np.add(start, (0, 0, HEIGHT))
    return nearest([solid], {None: np.eye(4)}, start, rays / np.linalg.norm(rays, axis=1, keepdims=True))


@pytest.mark.parametrize(
    ("kind", "start", "direction", "distance"),
    [
        ("box", (-3, 0.4, 0.4), (1, 0, 0), 2.5),
        ("box", (-3, 0.6, 0), (1, 0, 0), math.inf),
        ("box", (0, 0, 0), (1, 0, 0), 0.5),  # from inside
        ("box", (3, 0, 0), (1, 0, 0), math.inf),  # behind
        ("sphere", (-3, 0.3, 0), (1, 0, 0), 2.6),
        ("sphere", (-3, 0.4, 0.4), (1, 0, 0), math.inf),
        ("cylinder", (-3, 0.3, 0.45), (1, 0, 0), 2.6),
        ("cylinder", (-3, 0, 0.55), (1, 0, 0), math.inf),
        ("cylinder", (0.3, 0.3, 1), (0, 0, -1), 0.5),  # along its axis, onto its top
        ("cylinder", (0.4, 0.4, 1), (0, 0, -1), 1 + HEIGHT),  # past it, onto the floor
    ],
)
def test_a_ray_meets_a_unit_solid(kind, start, direction, distance):
    assert cast(kind, (1, 1, 1), start, direction) == pytest.approx(distance)


def test_a_solid_that_only_the_edge_of_a_cone_meets_is_found():
    assert cast("sphere", (0.1, 0.1, 0.1), (-4, -3, 0), (1, 0, 0), (4, 3, 0), (4, -3, 0)) == pytest.approx(4.95)
