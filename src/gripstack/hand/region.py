"""The outline of the finger angles and ranges at which a pinch works, as in Fig. 4C. Units are m and rad."""

import math
from dataclasses import dataclass

import numpy as np

from gripstack.core.model.robot_model import Array
from gripstack.hand import pinch

SAMPLES = 61  # along a curve


@dataclass(frozen=True)
class Region:
    """Where Eq. 6 puts the contact within `max_ratio` of the finger, and Eq. 12 holds for `friction`."""

    friction: float
    max_ratio: float
    geometry: pinch.Geometry

    @property
    def widest(self) -> float:
        """The boundary of Eq. 12: the angle past which the fingers push the object away."""
        return math.atan(self.friction)

    def reach(self) -> Array:
        """The boundary of Eq. 6, as rows of an angle and the range beyond which the contact is too near the tips."""
        angles = np.linspace(self.geometry.min_angle, self.geometry.max_angle, SAMPLES)
        return np.column_stack([angles, self._farthest(angles)])

    def top(self) -> Array:
        """Rows of an angle and the greatest range for a pinch. The region lies from there down to `min_range`."""
        geometry = self.geometry
        angles = np.linspace(geometry.min_angle, min(self.widest, geometry.max_angle), SAMPLES)
        ranges, converging = self._farthest(angles), angles < 0
        pads_meet = pinch.range_for_angle(0.0, angles[converging], geometry)
        ranges[converging] = np.minimum(ranges[converging], pads_meet)
        return np.column_stack([angles, ranges])[ranges >= geometry.min_range]

    def _farthest(self, angles: Array) -> Array:
        """Eq. 6 solved for l_s: (l1 − x_u) (1 − sin φ) / cos φ − y_u − t."""
        geometry = self.geometry
        along = self.max_ratio * geometry.finger_length - geometry.half_spacing
        return along * (1 - np.sin(angles)) / np.cos(angles) - geometry.ranger_offset - geometry.pad_offset
