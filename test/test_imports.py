"""What is loaded when, and what the core knows of. The direction of imports is checked by lint-imports."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
RIGS = ("hand", "vacuum", "terrain", "puppet")


def loaded_by(program):
    """The modules that are there when a program has run."""
    done = subprocess.run(
        [sys.executable, "-c", f"{program}\nimport sys; print(*sys.modules)"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


def of_rigs(modules):
    return {name for name in modules if name.startswith(tuple(f"gripstack.{rig}" for rig in RIGS))}


def test_the_core_names_no_rig():
    names = re.compile(r"jinzu|vacuum|terrain|puppet|hand_strategy|\bhand/|gripstack\.hand", re.IGNORECASE)
    found = []
    for path in (ROOT / "src/gripstack").rglob("*.py"):
        if path.relative_to(ROOT / "src/gripstack").parts[0] in RIGS:
            continue
        tree = ast.parse(path.read_text())
        for node in ast.walk(tree):  # a docstring may use one in an example
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                node.value.value = ""
        found += [f"{path.name}: {line.strip()}" for line in ast.unparse(tree).splitlines() if names.search(line)]
    assert found == []


def test_importing_gripstack_loads_nothing_else():
    assert {name for name in loaded_by("import gripstack") if name.startswith(("gripstack.", "numpy"))} == set()


def test_a_rover_loads_no_code_of_any_rig():
    rover = ROOT / "examples/rover/rover.yaml"
    loaded = loaded_by(f"import gripstack\nwith gripstack.simulate({str(rover)!r}) as r: r.drive(0.1, 0, seconds=0.2)")
    assert "mujoco" in loaded and "rclpy" not in loaded
    assert of_rigs(loaded) == set()


def test_a_command_loads_only_the_declarations_of_the_rigs_that_it_does_not_use():
    program = (
        "from gripstack.cli.main import build_app\nbuild_app(['wiring'])(['wiring', 'vacuum'], standalone_mode=False)"
    )
    others = {name for name in of_rigs(loaded_by(program)) if not name.startswith("gripstack.vacuum")}
    assert others == {f"gripstack.{rig}{part}" for rig in RIGS if rig != "vacuum" for part in ("", ".plugin")}


def test_the_checks_that_a_bridge_loads_are_light():
    loaded = loaded_by(
        "from gripstack.core.config.kinds import *\nassert all(board_kind(k).check for k in kind_names())"
    )
    heavy = ("scipy", "mujoco", "matplotlib", "gripstack.bringup", "gripstack.sim", "gripstack.cli")
    assert "gripstack.terrain.board.checks" in loaded
    assert {name for name in loaded if name.startswith(heavy)} == set()


def test_help_and_the_equations_load_neither_ros_nor_a_simulator():
    for words in (["--help"], ["pinch", "--range-mm", "30", "--radius-mm", "40"]):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "gripstack", *words], capture_output=True, text=True
        )
        loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert done.returncode == 0 and "typer" in loaded
        assert not loaded & {"rclpy", "mujoco", "matplotlib"}


@pytest.mark.slow
def test_the_benchmarks_find_the_names_that_they_import(has_ros):
    folder = Path(__file__).parents[1] / "benchmarks"
    peers = ("pyfirmata2", "pySerialTransfer", "pySerialTransfer.pySerialTransfer")  # link.py's, which CI lacks
    stand_ins = f"import sys, unittest.mock as mock; sys.modules.update(dict.fromkeys({peers}, mock.Mock()))"
    scripts = [str(script) for script in sorted(folder.glob("*.py"))]
    load = f"{stand_ins}; import runpy; [runpy.run_path(script) for script in {scripts}]"
    done = subprocess.run([sys.executable, "-c", load], cwd=folder, capture_output=True, text=True, check=False)
    assert scripts and done.returncode == 0, done.stderr
