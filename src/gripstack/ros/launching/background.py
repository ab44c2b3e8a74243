"""Chooses a background against which RViz shows all of a robot's links."""

import numpy as np
from numpy.typing import ArrayLike

from gripstack.core.model.robot_model import Array
from gripstack.core.model.urdf import Urdf

Rgb = tuple[int, int, int]

# Grey, blue, green and charcoal, in the order of choice. White text can be read on each.
BACKGROUNDS: tuple[Rgb, ...] = ((110, 116, 126), (66, 112, 176), (62, 122, 92), (40, 44, 52))
PLAIN_TO_SEE = 18.0  # CIE76 ΔE; slate on charcoal, which is nearly invisible, has 11
UNPAINTED = (1.0, 0.0, 0.0)  # RViz's colour for a link without a material

_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])  # from linear sRGB


def background_for(urdf: Urdf) -> Rgb:
    """The first on which every link is plain to see, or else the one on which the faintest link is seen best."""
    firsts = [link.visuals[0] for link in urdf.links.values() if link.visuals]  # RViz paints a link all as its first
    colours = _lab([visual.colour[:3] if visual.colour else UNPAINTED for visual in firsts] or [UNPAINTED])

    def faintest(background: Rgb) -> float:
        differences = np.linalg.norm(colours - _lab([np.divide(background, 255)]), axis=1)
        return min(float(differences.min()), PLAIN_TO_SEE)

    return max(BACKGROUNDS, key=faintest)


def _lab(colours: ArrayLike) -> Array:
    """CIE L*a*b* for rows of sRGB from 0 to 1."""
    rgb = np.clip(colours, 0, 1)
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    xyz = linear @ _TO_XYZ.T / _TO_XYZ.sum(axis=1)
    x, y, z = np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz / (3 * (6 / 29) ** 2) + 4 / 29).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])
