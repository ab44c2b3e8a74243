"""What pip and rosdep are told, against what the code needs. .ci/installed does the installing."""

import ast
import os
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from gripstack.libraries import OLDEST
from gripstack.nodes.catalog import NODES

ROOT = Path(__file__).parents[1]

# The rosdep key of each module whose key is not its own name, from ros/rosdistro.
KEYS = {
    "PIL": "python3-pil",
    "cobs": "python-cobs-pip",
    "mcap": "mcap-ros2-support",
    "mujoco": "python3-mujoco-pip",
    "pydantic_core": "python3-pydantic",
    "rosbags": "python3-rosbags-pip",
    "urdf_parser_py": "urdfdom_py",
    "zstandard": "mcap-ros2-support",
    **{
        name: f"python3-{name}"
        for name in ("matplotlib", "numpy", "platformdirs", "pydantic", "rich", "scipy", "serial", "typer", "yaml")
    },
}
KEYLESS = {"imageio_ffmpeg", "ziglang"}  # for --video, and for a computer without a compiler


def imported():
    for path in (ROOT / "src/gripstack").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.split(".")[0]


def test_package_xml_names_everything_that_is_imported():
    declared = {each.text for each in ElementTree.parse(ROOT / "package.xml").iter("exec_depend")}
    modules = set(imported()) - set(sys.stdlib_module_names) - KEYLESS - {"gripstack"}

    assert {"rclpy", "control_msgs", "launch"} <= modules
    assert {KEYS.get(module, module) for module in modules} - declared == set()


def test_ros2_run_has_a_script_for_each_node():
    scripts = {path.name: path for path in (ROOT / "scripts").iterdir()}

    assert set(scripts) == set(NODES)
    for name, path in scripts.items():
        assert os.access(path, os.X_OK)
        assert f'run("{name}")' in path.read_text()


def test_the_versions_agree_everywhere():
    setup, manual = ((ROOT / name).read_text() for name in ("setup.py", "docs/ros.md"))

    assert re.search(r'version="(.*)"', setup)[1] == ElementTree.parse(ROOT / "package.xml").findtext("version")
    for name, (major, minor) in OLDEST.items():
        assert f'"{name}>={major}.{minor}"' in setup
        assert f"'{name}>={major}.{minor}'" in manual


@pytest.mark.parametrize("command", [("gripstack", "--help"), ("gripstack.nodes", "odom_tf")])
def test_ubuntus_old_libraries_get_one_message(programs, tmp_path, command):
    for name, version in (("pydantic", "1.10.14"), ("typer", "0.9.0")):
        (tmp_path / f"{name}.py").write_text("raise ImportError('too old to be imported')")
        (tmp_path / f"{name}-{version}.dist-info").mkdir()
        (tmp_path / f"{name}-{version}.dist-info/METADATA").write_text(f"Name: {name}\nVersion: {version}\n")

    program = programs.start(sys.executable, "-m", *command, env={**os.environ, "PYTHONPATH": str(tmp_path)})

    assert program.wait() == 1
    (line,) = program.stderr.splitlines()
    assert "pydantic 1.10.14 is too old, typer 0.9.0 is too old. Run pip install 'pydantic>=2.5' 'typer>=0.16'" in line
