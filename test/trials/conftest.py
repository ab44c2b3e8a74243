import json
import sys
from pathlib import Path

import pytest
import trimesh

from support.plugins import EXAMPLE


class Dice:
    """What the tests see of dice.py's trials, and how they steer them."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "calls").touch()

    def calls(self):
        """The seed and the process of each so far."""
        return [tuple(map(int, line.split())) for line in (self.folder / "calls").read_text().splitlines()]

    def seeds(self):
        return sorted(seed for seed, _ in self.calls())

    def set(self, what, *seeds):
        for seed in seeds:
            (self.folder / f"{what}-{seed}").touch()

    def clear(self, what, *seeds):
        for seed in seeds:
            (self.folder / f"{what}-{seed}").unlink()

    @staticmethod
    def kept(path):
        """The whole lines of a results file."""
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


@pytest.fixture
def dice(installer, tmp_path_factory, monkeypatch):
    installer.add_module("dice", (Path(__file__).parent / "dice.py").read_text())
    monkeypatch.setenv("DICE", str(folder := tmp_path_factory.mktemp("dice")))
    return Dice(folder)


PICKER = """
from pathlib import Path
from parallel_gripper.picker import Picker
import heights

class Own(Picker):
    group = "picker"

    def report(self, stage, reason="", **values):
        super().report(stage, (Path(__file__).parent / "word.txt").read_text(), height=heights.HEIGHT, **values)
"""
SCENE = "objects: {cylinder: {shape: mesh, mesh: parts, mass_g: 100, friction: 0.7, distance_mm: -30, offset_mm: 0}}\n"


@pytest.fixture
def own_files(installer, tmp_path):
    """A folder with a user's copy of the example: xacro includes, meshes, modules, a scene and a world."""
    installer.add_example()
    folder, example = tmp_path / "my robot", EXAMPLE / "parallel_gripper"
    for inner in ("urdf", "meshes", "parts"):
        (folder / inner).mkdir(parents=True)
    trimesh.creation.box((0.03, 0.01, 0.04)).export(folder / "meshes/pad.stl")
    trimesh.creation.box((0.03, 0.03, 0.05)).export(folder / "parts/block.stl")
    urdf = (example / "parallel_gripper.urdf").read_text()
    urdf = urdf.replace('<box size="0.03 0.01 0.04"/>', '<mesh filename="../meshes/pad.stl"/>')
    urdf = urdf.replace("<robot ", '<robot xmlns:xacro="http://www.ros.org/wiki/xacro" ')
    (folder / "urdf/body.xacro").write_text(urdf.replace('value="0.2"', 'value="$(arg mass)"'))
    (folder / "urdf/top.xacro").write_text(urdf.splitlines()[0] + '<xacro:include filename="body.xacro"/></robot>')
    rig = (example / "parallel_gripper.yaml").read_text().replace("picker: {}", '"own_picker:Own": {}')
    (folder / "mine.yaml").write_text(rig.replace("parallel_gripper.urdf", "urdf/top.xacro\nxacro: {mass: 0.25}"))
    texts = {"own_picker.py": PICKER, "heights.py": "HEIGHT = 3\n", "word.txt": "got it", "scene.yaml": SCENE}
    for name, text in (texts | {"world.yaml": "supply_sag: 0.3\n"}).items():
        (folder / name).write_text(text)
    yield folder
    for module in ("own_picker", "heights"):
        sys.modules.pop(module, None)
