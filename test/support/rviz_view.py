"""What RViz 14.1 would show of a config, by the rules in its source: its camera, its colours, and what hides what."""

import colorsys
import math
from itertools import product

import numpy as np
import yaml

from gripstack.core.model.robot_model import transform
from gripstack.core.model.urdf import Box, Cylinder
from gripstack.resources import CONFIG

FIELD_OF_VIEW = math.radians(45)  # Ogre's, from top to bottom
ASPECT = 623 / 641  # of the 3D view between a dock on either side, which is narrower than ours
PLAIN = 14  # CIE76 ΔE. In pictures from RViz, slate was lost at 10 and plain at 18


def read_config(name):
    return yaml.safe_load((CONFIG / f"{name}.rviz" if isinstance(name, str) else name).read_text())


def display(config, name):
    return next(each for each in config["Visualization Manager"]["Displays"] if each["Name"] == name)


def rgb(text):
    return np.array(text.split(";"), float) / 255


def background(config):
    return rgb(config["Visualization Manager"]["Global Options"]["Background Color"])


def _lab(colour):
    """With a gamma of 2.2 and no linear toe, which is near enough, and not the product's own arithmetic."""
    to_xyz = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])  # over D65's white
    x, y, z = np.cbrt(to_xyz @ np.asarray(colour) ** 2.2)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def difference(colour, opacity, behind):
    """How much a colour changes what is behind it, as ΔE."""
    return np.linalg.norm(_lab(opacity * np.asarray(colour) + (1 - opacity) * behind) - _lab(behind))


def link_colours(model):
    """A link is painted all as its first visual, and red if that has no material."""
    firsts = {name: link.visuals[0] for name, link in model.urdf.links.items() if link.visuals}
    return {name: (visual.colour or (1, 0, 0))[:3] for name, visual in firsts.items()}


def rainbow(cloud, value):
    """The intensity transformer's colour: from red at the least value to magenta at the greatest, unless inverted."""
    share = np.clip((value - cloud["Min Intensity"]) / (cloud["Max Intensity"] - cloud["Min Intensity"]), 0, 1)
    return colorsys.hsv_to_rgb((1 - share if cloud.get("Invert Rainbow") else share) * 5 / 6, 1, 1)


class Camera:
    """A config's orbit view, with any of its keys changed."""

    def __init__(self, config, **changes):
        view = config["Visualization Manager"]["Views"]["Current"] | changes
        yaw, pitch = view["Yaw"], view["Pitch"]
        back = np.array([math.cos(yaw) * math.cos(pitch), math.sin(yaw) * math.cos(pitch), math.sin(pitch)])
        right = np.array([-math.sin(yaw), math.cos(yaw), 0])
        self.eye = np.array([view["Focal Point"][axis] for axis in "XYZ"]) + view["Distance"] * back
        self.axes = np.array([right, np.cross(back, right), -back])

    def project(self, points):
        """Each point's place in the view, from -1 to 1 across and up."""
        across, up, depth = self.axes @ (np.array(points) - self.eye).T
        assert (depth > 0).all()
        return np.array([across / ASPECT, up]).T / (depth[:, None] * math.tan(FIELD_OF_VIEW / 2))

    def frames(self, points):
        return np.abs(self.project(points)).max() < 1


def crosses(start, end, half):
    """Whether a segment passes through a box round the origin."""
    step = np.where(end == start, 1e-12, end - start)
    bounds = np.sort([(-half - start) / step, (half - start) / step], axis=0)
    return max(bounds[0].max(), 0) < min(bounds[1].min(), 1)


class Solids:
    """A robot's visuals in a pose, each as the box round it."""

    def __init__(self, model, positions, base=None):
        base, self._boxes, self.corners = np.eye(4) if base is None else base, [], []
        for name, link in model.urdf.links.items():
            for visual in link.visuals:
                shape, pose = visual.geometry, base @ model.chain(name).pose(positions) @ transform(*visual.origin)
                if isinstance(shape, Box):
                    half = np.array(shape.size) / 2
                else:
                    along = shape.length / 2 if isinstance(shape, Cylinder) else shape.radius
                    half = np.array([shape.radius, shape.radius, along])
                self._boxes.append((name, np.linalg.inv(pose), half))
                self.corners += [(pose @ (*half * signs, 1))[:3] for signs in product((-1, 1), repeat=3)]

    def corners_of(self, links):
        boxes = zip(self._boxes, np.reshape(self.corners, (-1, 8, 3)), strict=True)
        return [corner for (name, *_), corners in boxes if name in links for corner in corners]

    def hiding(self, eye, point, radius=0.0):
        """The links between the eye and the nearest point of a ball."""
        nearest = point + radius * (eye - point) / np.linalg.norm(eye - point)
        start, end = (*eye, 1), (*nearest, 1)
        return {name for name, into, half in self._boxes if crosses((into @ start)[:3], (into @ end)[:3], half)}
