"""Draws a run into a video file or a window. Neither changes the run."""

import ctypes.util
import os
import sys
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from gripstack.errors import GripstackError, require
from gripstack.sim.gazebo.engine import GazeboEngine
from gripstack.sim.gazebo.window import GazeboWindow
from gripstack.sim.hardware import Hardware
from gripstack.sim.video_file import VideoFile

FRAME_MS = 50
SIZE = (640, 480)
NO_GL = "drawing needs OpenGL, which works without a GPU after: sudo apt install libosmesa6"


class _Double:
    """A MuJoCo model that is never stepped, but put in the pose that a run is in, whichever its engine."""

    def __init__(self, hardware: Hardware) -> None:
        self._mujoco = require("mujoco", "sim")
        from gripstack.sim.mujoco.model import build

        self.hardware = hardware
        scene = replace(hardware.scene, props=hardware.scene.props + hardware.scene.figures)
        self.model = build(hardware.rig, scene, hardware.flaws)
        self.data = self._mujoco.MjData(self.model)
        self.follow()

    def follow(self) -> None:
        """Take the run's present pose."""
        engine: Any = self.hardware.engine
        if isinstance(engine, GazeboEngine):
            self._follow_gazebo(engine)
        else:
            self.data.qpos[:] = engine.data.qpos
        for figure in self.hardware.scene.figures:
            figure.place(self.hardware, self.model, self.data)
        self._mujoco.mj_forward(self.model, self.data)

    def _follow_gazebo(self, engine: GazeboEngine) -> None:
        """Gazebo's joints are where the links are, so the model's backlash stays at its middle."""
        from gripstack.sim.mujoco.objects import body_name

        rig = self.hardware.rig
        for name, index in engine.joints.items():
            self.data.joint(name).qpos = engine.positions[index]
        loose = {body_name(name): engine.object_pose(name) for name in self.hardware.scene.objects}
        if rig.file.base:
            loose[rig.model.root] = engine.bodies[rig.model.root]
        for body, pose in loose.items():
            turn = np.roll(Rotation.from_matrix(pose[:3, :3]).as_quat(), 1)
            self.data.joint(self.model.body(body).jntadr[0]).qpos = [*pose[:3, 3], *turn]


def _aim(camera: Any, double: _Double, share: float = 1.0) -> None:
    """Move the camera that share of the way to a view of the robot and what it works on."""
    if view := double.hardware.scene.view:
        camera.lookat, camera.distance, camera.azimuth, camera.elevation = view
        return
    places = double.data.xpos[1:]
    low, high = places.min(axis=0), places.max(axis=0)
    camera.lookat += share * ((low + high) / 2 - camera.lookat)
    camera.distance += share * (0.45 + 1.0 * float(np.linalg.norm(high - low)) - camera.distance)
    camera.azimuth, camera.elevation = 128, -16


class Video:
    """A file that one or more runs are drawn into. Make it before MuJoCo is imported: that fixes how it draws."""

    def __init__(self, path: Path) -> None:
        self._file = VideoFile(path, SIZE, 1000 // FRAME_MS)
        if sys.platform == "linux" and not os.environ.get("MUJOCO_GL"):
            backend = next((name for name in ("OSMesa", "EGL") if ctypes.util.find_library(name)), None)
            if backend is None:
                raise GripstackError(NO_GL)
            os.environ["MUJOCO_GL"] = backend.lower()
        self._renderer: Any = None
        self._double: _Double | None = None

    def draw(self, hardware: Hardware, caption: str) -> None:
        """Add a frame, if one is due."""
        if hardware.milliseconds % FRAME_MS:
            return
        from PIL import Image, ImageDraw

        double = self._double if self._double and self._double.hardware is hardware else self._begin(hardware)
        double.follow()
        _aim(self._camera, double, 0.05)
        self._renderer.update_scene(double.data, self._camera)
        picture = Image.fromarray(self._renderer.render())
        ImageDraw.Draw(picture).text((12, 10), f"{hardware.time:5.1f} s   {caption}", fill="black", font_size=18)
        self._file.add(picture.tobytes())

    def close(self) -> None:
        """Finish the file."""
        if self._renderer is not None:
            self._renderer.close()
        self._file.close()

    def _begin(self, hardware: Hardware) -> _Double:
        self._double = double = _Double(hardware)
        import mujoco

        if self._renderer:
            self._renderer.close()
        try:
            self._renderer = mujoco.Renderer(double.model, SIZE[1], SIZE[0])
        except Exception as error:  # each OpenGL backend has its own kinds
            raise GripstackError(f"{NO_GL} ({error})") from error
        self._renderer.scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False  # they cost 25 times the rest
        self._camera = mujoco.MjvCamera()
        _aim(self._camera, double)
        return double


class _MujocoWindow:
    def __init__(self, hardware: Hardware) -> None:
        import mujoco.viewer

        self._double = double = _Double(hardware)
        others = set(threading.enumerate())
        self._viewer = mujoco.viewer.launch_passive(double.model, double.data, show_left_ui=False, show_right_ui=False)
        self._threads = set(threading.enumerate()) - others
        self._aimed = False

    def draw(self) -> None:
        if self._viewer.is_running():
            with self._viewer.lock():
                self._double.follow()
                if not self._aimed:
                    _aim(self._viewer.cam, self._double)
                    self._aimed = True
            self._viewer.sync()

    def close(self) -> None:
        self._viewer.close()
        for thread in self._threads:  # Python hangs if it exits while a frame is being drawn
            thread.join(30)


class Window:
    """The engine's own viewer. Nothing done in it reaches the robot, and the run goes on if it is closed."""

    def __init__(self, hardware: Hardware) -> None:
        if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            raise GripstackError("--view needs a screen, and DISPLAY is not set; --video needs none")
        self._hardware, engine = hardware, hardware.engine
        self._viewer = GazeboWindow(engine.broadcast()) if isinstance(engine, GazeboEngine) else _MujocoWindow(hardware)

    def draw(self) -> None:
        """Show the present state, if a frame is due."""
        if self._hardware.milliseconds % FRAME_MS == 0:
            self._viewer.draw()

    def close(self) -> None:
        """Close the window."""
        self._viewer.close()
