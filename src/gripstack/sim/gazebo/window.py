"""Gazebo's own window, on a server's world."""

import ctypes
import os
import signal
import subprocess
from functools import partial

from gripstack.sim.gazebo.install import gz_command, prefixes
from gripstack.sim.gazebo.server import Server

PR_SET_PDEATHSIG = 1

# It has no buttons, so nothing done in the window reaches the robot.
WINDOW = """<?xml version="1.0"?>
<window><width>1000</width><height>750</height><dialog_on_exit>false</dialog_on_exit>
  <menus><drawer visible="false"/><plugins visible="false"/></menus>
</window>
<plugin filename="MinimalScene" name="3D View">
  <gz-gui>
    <property type="bool" key="showTitleBar">false</property><property type="string" key="state">docked</property>
  </gz-gui>
  <engine>ogre2</engine><scene>scene</scene>
  <ambient_light>0.6 0.6 0.6</ambient_light><background_color>0.9 0.93 0.97</background_color>
  <camera_pose>1.25 -0.9 0.85 0 0.3 2.1</camera_pose>
  <camera_clip><near>0.02</near><far>100</far></camera_clip>
</plugin>
{}"""
UNSEEN_PLUGIN = """<plugin filename="{0}" name="{0}">
  <gz-gui>
    <property key="state" type="string">floating</property><property key="showTitleBar" type="bool">false</property>
    <property key="width" type="double">5</property><property key="height" type="double">5</property>
  </gz-gui>
</plugin>
"""


class GazeboWindow:
    """A process that ends with the server, and with this one."""

    def __init__(self, server: Server) -> None:
        layout = server.folder / "window.config"
        layout.write_text(
            WINDOW.format("".join(map(UNSEEN_PLUGIN.format, ("GzSceneManager", "InteractiveViewControl"))))
        )
        home = prefixes()[0]
        if (home / "conda-meta").is_dir():  # what activating that environment would do
            server.environment["PATH"] = os.pathsep.join([str(home / "bin"), *os.get_exec_path()])
            server.environment["OGRE2_RESOURCE_PATH"] = str(home / "lib/OGRE-Next")
        die_with_parent = partial(ctypes.CDLL(None).prctl, PR_SET_PDEATHSIG, signal.SIGKILL)
        command = [gz_command(), "sim", "-g", "--force-version", "8", "--gui-config", str(layout)]
        self._server = server
        self.process = server.start("window", command, stdin=subprocess.DEVNULL, preexec_fn=die_with_parent)

    def draw(self) -> None:
        """It draws itself. Raises if it has failed, but not if the user has closed it."""
        if self.process.poll():
            raise self._server.failure("window", self.process)

    def close(self) -> None:
        """Close the window."""
        self.process.kill()
        self.process.wait()
