"""Draws a MuJoCo run into a video file or a window. Neither changes the run."""

import ctypes.util
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

from gripstack.errors import GripstackError, InputError, require
from gripstack.sim.hardware import Hardware

FRAME_MS = 50
SIZE = (640, 480)
SUFFIXES = (".mp4", ".mkv", ".mov", ".avi")
NO_GL = "drawing needs OpenGL, which works without a GPU after: sudo apt install libosmesa6"


def _aim(camera: Any, hardware: Hardware, share: float = 1.0) -> None:
    """Move the camera that share of the way to a view of the robot and what it works on."""
    engine: Any = hardware.engine
    places = engine.data.xpos[1:]
    low, high = places.min(axis=0), places.max(axis=0)
    camera.lookat += share * ((low + high) / 2 - camera.lookat)
    camera.distance += share * (0.45 + 1.0 * float(np.linalg.norm(high - low)) - camera.distance)
    camera.azimuth, camera.elevation = 128, -16


class Video:
    """A file that one or more runs are drawn into. Make it before MuJoCo is imported: that fixes how it draws."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in SUFFIXES:
            raise InputError(f"the video {path} must end in one of {', '.join(SUFFIXES)}")
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"cannot write the video {path}")
        if sys.platform == "linux" and not os.environ.get("MUJOCO_GL"):
            backend = next((name for name in ("OSMesa", "EGL") if ctypes.util.find_library(name)), None)
            if backend is None:
                raise GripstackError(NO_GL)
            os.environ["MUJOCO_GL"] = backend.lower()
        self._path = path
        self._ffmpeg = require("imageio_ffmpeg", "sim")
        self._writer: Any = None
        self._renderer: Any = None
        self._hardware: Hardware | None = None

    def draw(self, hardware: Hardware, caption: str) -> None:
        """Add a frame, if one is due."""
        if hardware.milliseconds % FRAME_MS:
            return
        from PIL import Image, ImageDraw

        engine: Any = hardware.engine
        if hardware is not self._hardware:
            self._begin(hardware)
        _aim(self._camera, hardware, 0.05)
        self._renderer.update_scene(engine.data, self._camera)
        picture = Image.fromarray(self._renderer.render())
        ImageDraw.Draw(picture).text((12, 10), f"{hardware.time:5.1f} s   {caption}", fill="black", font_size=18)
        self._writer.send(picture.tobytes())

    def close(self) -> None:
        """Finish the file."""
        for part in (self._writer, self._renderer):
            if part is not None:
                part.close()

    def _begin(self, hardware: Hardware) -> None:
        import mujoco

        engine: Any = hardware.engine
        if self._renderer:
            self._renderer.close()
        try:
            self._renderer = mujoco.Renderer(engine.model, SIZE[1], SIZE[0])
        except Exception as error:  # each OpenGL backend has its own kinds
            raise GripstackError(f"{NO_GL} ({error})") from error
        self._renderer.scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False  # they cost 25 times the rest
        self._hardware, self._camera = hardware, mujoco.MjvCamera()
        _aim(self._camera, hardware)
        if self._writer is None:
            self._writer = self._ffmpeg.write_frames(str(self._path.absolute()), SIZE, fps=1000 / FRAME_MS, quality=7)
            self._writer.send(None)


class Window:
    """MuJoCo's viewer on a copy of the state, so that nothing done in it reaches the robot."""

    def __init__(self, hardware: Hardware) -> None:
        if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            raise GripstackError("--view needs a screen, and DISPLAY is not set; --video needs none")
        import copy

        import mujoco.viewer

        self._engine: Any = hardware.engine
        self._hardware, self._model = hardware, copy.copy(self._engine.model)
        self._data = mujoco.MjData(self._model)
        self._viewer = mujoco.viewer.launch_passive(self._model, self._data, show_left_ui=False, show_right_ui=False)
        _aim(self._viewer.cam, hardware)

    def draw(self) -> None:
        """Show the present state, if a frame is due."""
        import mujoco

        if self._hardware.milliseconds % FRAME_MS == 0 and self._viewer.is_running():
            self._data.qpos[:] = self._engine.data.qpos
            mujoco.mj_forward(self._model, self._data)
            self._viewer.sync()

    def close(self) -> None:
        """Close the window."""
        self._viewer.close()
