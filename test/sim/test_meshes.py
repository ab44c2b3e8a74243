"""A user's URDF with meshes, in MuJoCo and in the file that Gazebo gets."""

import shutil
import struct
from pathlib import Path

import numpy as np
import pytest

from gripstack.core.config.description import load_rig
from gripstack.errors import InputError
from gripstack.sim.flaws import Flaws
from gripstack.sim.gazebo.world import robot_urdf
from gripstack.sim.mujoco import model as mujoco_model
from gripstack.sim.scene import Scene
from gripstack.sim.world import REAL

ROVER = Path(__file__).parents[2] / "examples/rover"
CORNERS = np.vstack([np.zeros(3), np.eye(3)])
FACES = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]


def build(rig):
    return mujoco_model.build(rig, Scene(), Flaws(REAL, rig, 0))


def write_stl(path, size=0.01):
    path.parent.mkdir(parents=True, exist_ok=True)
    faces = b"".join(struct.pack("<12fH", 0, 0, 0, *(size * CORNERS[face]).ravel(), 0) for face in FACES)
    path.write_bytes(bytes(80) + struct.pack("<I", len(FACES)) + faces)


@pytest.fixture
def rover(tmp_path, monkeypatch):
    """The example in a package `bot`, with these (tag, filename) meshes added to its body."""
    package = tmp_path / "bot"
    shutil.copytree(ROVER, package / "urdf")
    for path in ("bot/meshes/hull.STL", "bot/meshes/a b.stl", "ws/share/built/hull.stl", "gz/models/hull.stl"):
        write_stl(tmp_path / path)
    lines = [f"v {x} {y} {z}" for x, y, z in 0.01 * CORNERS] + [f"f {a + 1} {b + 1} {c + 1}" for a, b, c in FACES]
    (package / "meshes/hull.obj").write_text("\n".join(lines))
    (package / "meshes/hull.dae").write_text("<COLLADA/>")
    (package / "meshes/text.stl").write_text("solid hull\n" + "facet normal 0 0 1\n" * 9)
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"{tmp_path}/other:{tmp_path}/ws")
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", f"{tmp_path}/gz")

    def make(*meshes, extra=""):
        shapes = "".join(f'<{tag}><geometry><mesh filename="{name}"/></geometry></{tag}>' for tag, name in meshes)
        text = (ROVER / "rover.urdf").read_text().replace("</link>", shapes + "</link>", 1)
        (package / "urdf/rover.urdf").write_text(text.replace("</robot>", extra + "</robot>"))
        return load_rig(package / "urdf/rover.yaml")

    return make


@pytest.mark.parametrize(
    "name",
    [
        "../meshes/hull.STL",
        "../meshes/hull.obj",
        "{}/bot/meshes/hull.STL",
        "file://{}/bot/meshes/a%20b.stl",
        "package://bot/meshes/hull.STL",
        "package://built/hull.stl",
        "package://models/hull.stl",
    ],
)
def test_both_engines_find_a_mesh(rover, tmp_path, name):
    rig = rover(("visual", name.format(tmp_path)), ("collision", name.format(tmp_path)))
    model = build(rig)
    assert sorted(model.geom_contype[model.geom_dataid >= 0]) == [0, 1]
    paths = [Path(mesh.get("filename")) for mesh in robot_urdf(rig, Scene(), Flaws(REAL, rig, 0)).iter("mesh")]
    assert [path.is_absolute() and path.is_file() for path in paths] == [True, True]


def test_files_of_one_name_in_two_folders_stay_apart(rover, tmp_path):
    sizes = {"visual/link1.stl": 0.01, "collision/link1.stl": 0.02, "collision/link11.stl": 0.03}
    for name, size in sizes.items():
        write_stl(tmp_path / "bot/urdf" / name, size)
    model = build(rover(*((name.split("/")[0], name) for name in sizes)))
    reach = model.geom_rbound[model.geom_dataid >= 0]
    assert reach / reach[0] == pytest.approx([1, 2, 3])


def test_a_urdf_that_was_prepared_for_mujoco_works_too(rover):
    extra = '<mujoco><compiler meshdir="../meshes" strippath="true" balanceinertia="true"/></mujoco>'
    assert build(rover(("collision", "package://built/hull.stl"), extra=extra)).nmesh == 1


UNUSABLE = [
    ("../meshes/hull.dae", "OBJ, or in binary STL"),
    ("../meshes/text.stl", "OBJ, or in binary STL"),
    ("../meshes/gone.stl", "there is no file"),
    ("package://nowhere/hull.stl", "the package nowhere was not found"),
    ("ftp://hull.stl", "give a path"),
]


@pytest.mark.parametrize(("name", "cause"), UNUSABLE)
def test_a_visual_mesh_that_cannot_be_used_is_left_out_with_a_warning(rover, caplog, name, cause):
    assert build(rover(("visual", name))).nmesh == 0
    assert f"{name} of link base_link is not drawn" in caplog.text and cause in caplog.text


@pytest.mark.parametrize(("name", "cause"), UNUSABLE)
def test_a_collision_mesh_that_cannot_be_used_is_refused_with_the_cause(rover, name, cause):
    with pytest.raises(InputError, match=f"collision mesh {name} of link base_link.*{cause}"):
        build(rover(("collision", name)))
