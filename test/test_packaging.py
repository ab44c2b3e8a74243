"""What pip and rosdep are told, against what the code needs. .ci/installed does the installing."""

import ast
import os
import re
import runpy
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from packaging.requirements import Requirement

from gripstack.core.behaviour.catalog import CORE_NODES
from gripstack.core.registry import registry
from gripstack.libraries import OLDEST

ROOT = Path(__file__).parents[1]

# The rosdep key of each module whose key is not its own name, from ros/rosdistro.
KEYS = {
    "PIL": "python3-pil",
    "cobs": "python-cobs-pip",
    "mcap": "mcap-ros2-support",
    "mujoco": "python3-mujoco-pip",
    "pydantic_core": "python3-pydantic",
    "rosbags": "python3-rosbags-pip",
    "trimesh": "python3-trimesh-pip",
    "zstandard": "mcap-ros2-support",
    **{
        name: f"python3-{name}"
        for name in ("matplotlib", "numpy", "platformdirs", "pydantic", "rich", "scipy", "serial", "typer", "yaml")
    },
}
KEYLESS = {"imageio_ffmpeg", "ziglang"}  # for --video, and for a computer without a compiler
EXTRAS = {"pyarrow", "distributed"}  # for exports and for clusters, from pip
CONSOLE = {"nicegui", "fastapi", "starlette", "uvicorn"}  # the extra pins NiceGUI's version, which rosdep cannot


def imported():
    for path in (ROOT / "src/gripstack").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.split(".")[0]


def test_package_xml_names_everything_that_is_imported():
    declared = {each.text for each in ElementTree.parse(ROOT / "package.xml").iter("exec_depend")}
    modules = set(imported()) - set(sys.stdlib_module_names) - KEYLESS - EXTRAS - CONSOLE - {"gripstack"}

    assert {"rclpy", "control_msgs", "launch"} <= modules
    assert {KEYS.get(module, module) for module in modules} - declared == set()


def test_ros2_run_has_a_script_for_each_node():
    scripts = {path.name: path for path in (ROOT / "scripts").iterdir() if path.name != "behaviour"}

    assert set(scripts) == {
        *CORE_NODES,
        *(each.name for each in registry().behaviours if each.origin.endswith(" gripstack")),
    }
    for name, path in scripts.items():
        assert os.access(path, os.X_OK)
        assert f'run("{name}")' in path.read_text()


def test_the_versions_agree_everywhere():
    setup, manual = ((ROOT / name).read_text() for name in ("setup.py", "docs/ros.md"))

    assert re.search(r'version="(.*)"', setup)[1] == ElementTree.parse(ROOT / "package.xml").findtext("version")
    assert re.search(r'"(nicegui.*?)"', setup)[1] in manual
    for name, (major, minor) in OLDEST.items():
        assert f'"{name}>={major}.{minor}"' in setup
        assert f"'{name}>={major}.{minor}'" in manual


@pytest.mark.parametrize(
    ("name", "tested", "later"),
    [
        ("mujoco", "4.2.0", "4.3.0"),
        ("ros-jazzy-rclpy", "7.1.6", "7.1.7"),
        ("ros-jazzy-common-interfaces", "5.3.6", "5.3.7"),
        ("ros-wheels-bootstrapper", "0.1.2", "0.1.3"),
    ],
)
def test_the_simulator_and_the_ros_wheels_are_bound_to_what_was_tested(monkeypatch, name, tested, later):
    arguments = {}
    monkeypatch.setitem(sys.modules, "setuptools", SimpleNamespace(setup=arguments.update, find_packages=list))
    runpy.run_path(str(ROOT / "setup.py"))

    bounds = {each.name: each.specifier for each in map(Requirement, arguments["extras_require"]["demo"])}
    assert tested in bounds[name] and later not in bounds[name]


def python_of(version, path):
    """A program that answers every question with this version."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\necho {version}\n")
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize(
    ("version", "made_with", "words"),
    [
        ("3.10", None, "needs Python 3.11 to 3.14, and {python} is 3.10"),
        ("3.15", None, "needs Python 3.11 to 3.14, and {python} is 3.15"),
        ("3.12", "3.10", "was made with Python 3.10, and {python} is 3.12"),
    ],
)
def test_bootstrap_says_at_once_which_python_it_needs(programs, tmp_path, version, made_with, words):
    for name in ("bootstrap", "setup.py"):
        shutil.copy(ROOT / name, tmp_path)
    python = python_of(version, tmp_path / "python")
    if made_with:
        python_of(made_with, tmp_path / ".venv/bin/python")
    before = set(tmp_path.rglob("*"))

    bootstrap = programs.start(tmp_path / "bootstrap", "demo", "pick", env={**os.environ, "PYTHON": python})

    assert (bootstrap.wait(), set(tmp_path.rglob("*"))) == (2, before)
    (line,) = bootstrap.stderr.splitlines()
    assert words.format(python=python) in line


def test_the_readme_names_the_pythons_that_bootstrap_takes():
    assert "Python 3.11 to 3.14" in (ROOT / "README.md").read_text()


@pytest.mark.parametrize("command", [("gripstack", "--help"), ("gripstack.ros", "odom_tf")])
def test_ubuntus_old_libraries_get_one_message(programs, tmp_path, command):
    for name, version in (("pydantic", "1.10.14"), ("typer", "0.9.0")):
        (tmp_path / f"{name}.py").write_text("raise ImportError('too old to be imported')")
        (tmp_path / f"{name}-{version}.dist-info").mkdir()
        (tmp_path / f"{name}-{version}.dist-info/METADATA").write_text(f"Name: {name}\nVersion: {version}\n")

    program = programs.start(sys.executable, "-m", *command, env={**os.environ, "PYTHONPATH": str(tmp_path)})

    assert program.wait() == 1
    (line,) = program.stderr.splitlines()
    assert "pydantic 1.10.14 is too old, typer 0.9.0 is too old. Run pip install 'pydantic>=2.5' 'typer>=0.16'" in line
