"""Stand-ins for robot_state_publisher and rviz2, which no wheel has. Each is a real node that reports how it began."""

import json
import sys

from support.programs import wait_for

_PROGRAM = """#!{python}
import json, pathlib, signal, sys, rclpy
rclpy.init()
node = rclpy.create_node({name!r}, automatically_declare_parameters_from_overrides=True)
parameters = {{name: each.value for name, each in node.get_parameters_by_prefix("").items()}}
report = pathlib.Path({report!r}).with_name(node.get_name())
report.with_suffix(".new").write_text(json.dumps([node.get_namespace(), sys.argv[1:], parameters]))
report.with_suffix(".new").rename(report)
signal.signal(signal.SIGTERM, signal.SIG_DFL)
if {name!r} != "rviz2":  # whose user closes the window
    signal.pause()
"""


class RosTools:
    """Installs them in a folder, as ROS packages."""

    def __init__(self, prefix, monkeypatch):
        self._prefix = prefix
        index = prefix / "share/ament_index/resource_index/packages"
        index.mkdir(parents=True)
        for name in ("robot_state_publisher", "rviz2"):
            (index / name).touch()
            program = prefix / "lib" / name / name
            program.parent.mkdir(parents=True)
            program.write_text(_PROGRAM.format(python=sys.executable, name=name, report=str(prefix / name)))
            program.chmod(0o755)
        monkeypatch.setenv("AMENT_PREFIX_PATH", str(prefix), prepend=":")

    def started(self, name):
        """Its namespace, its command line, and its parameters as ROS itself has parsed them."""
        wait_for((self._prefix / name).exists, f"{name} to start")
        return json.loads((self._prefix / name).read_text())
