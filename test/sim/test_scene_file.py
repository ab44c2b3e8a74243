"""Scene files and world files: where things come to stand, and what is refused."""

import math
import re
from contextlib import closing

import numpy as np
import pytest
import trimesh
import yaml

import gripstack
from gripstack.errors import InputError
from gripstack.sim.default_scene import default_hardware, scene_from_file
from gripstack.sim.flaws import Flaws
from gripstack.sim.scene import home_positions
from gripstack.sim.scene_file import MAX_OBJECTS, MAX_PARTS
from gripstack.sim.world import IDEAL, REAL
from gripstack.sim.world_file import load_world
from support.manual import ROOT

PLACED = {"mass_g": 100, "friction": 0.6, "distance_mm": 200, "offset_mm": 0}
CAN = {"radius_mm": 30, "height_mm": 100, **PLACED}
PLANK = {"shape": "box", "length_mm": 300, "width_mm": 20, "height_mm": 40, **PLACED}
BALL = {"shape": "sphere", "radius_mm": 30, **PLACED}
ROVER = ROOT / "examples/rover/rover.yaml"


@pytest.fixture
def write(tmp_path):
    def write(desk=None, **objects):
        path = tmp_path / "scene.yaml"
        path.write_text(yaml.safe_dump({"version": 1, "desk": desk, "objects": objects}, sort_keys=False))
        return path

    return write


@pytest.fixture
def scene(jinzu, write):
    return lambda rig=jinzu, **keys: scene_from_file(rig, write(**keys), Flaws(IDEAL, rig, 0), {})


@pytest.fixture
def tips(jinzu):
    return jinzu.model.chain("left_tip").pose(home_positions(jinzu))[0, 3]


def brick(path, size=(0.04, 0.06, 0.08), at=(0, 0, 0)):
    path.parent.mkdir(exist_ok=True)
    trimesh.creation.box(size).apply_translation(at).export(path)


@pytest.mark.parametrize(
    ("keys", "front_to_middle"),
    [
        (CAN | {"yaw_deg": 3}, 30),
        (BALL | {"height_mm": 60}, 30),
        (CAN | {"shape": "cone", "top_radius_mm": 45}, 45),
        (PLANK, 150),
        (PLANK | {"yaw_deg": 30}, 150 * math.cos(math.pi / 6) + 10 * math.sin(math.pi / 6)),
    ],
)
def test_the_distance_is_from_the_fingers_tips_to_the_nearest_point(scene, tips, keys, front_to_middle):
    made = scene(thing=keys | {"offset_mm": -70})
    thing = made.objects["thing"]
    assert (thing.x, thing.y, thing.mass) == pytest.approx((tips + 0.2 + front_to_middle / 1e3, -0.07, 0.1))
    assert made.desk.edge == pytest.approx(tips + 0.2 - 0.22)


@pytest.mark.parametrize("mesh", ["parts", ["parts/a.stl", "parts/b.obj"]])
def test_a_mesh_is_found_beside_the_scene_and_stands_on_its_lowest_point(scene, tips, tmp_path, mesh):
    brick(tmp_path / "parts/a.stl", at=(1, 2, 3))
    brick(tmp_path / "parts/b.obj", at=(1.04, 2, 3.02))
    (tmp_path / "parts/README.txt").write_text("two bricks")
    thing = scene(steps={"shape": "mesh", "mesh": mesh, **PLACED}).objects["steps"]
    assert (thing.x, thing.top, len(thing.files)) == pytest.approx((tips + 0.2 + 0.04, 0.1, 2), abs=1e-6)


def test_the_desk_has_room_behind_and_beside_all_objects(scene):
    made = scene(near=CAN | {"offset_mm": -900}, far=CAN | {"distance_mm": 1500})
    assert made.desk.width / 2 >= 0.9 + 0.03 + 0.3
    assert made.desk.edge + made.desk.depth >= made.objects["far"].x + 0.03 + 0.3


def test_the_world_moves_the_desk_unless_the_scene_gives_its_height(jinzu, write):
    flaws = Flaws(REAL, jinzu, 3)
    assert abs(flaws.desk_error) > 1e-4
    assert scene_from_file(jinzu, write(can=CAN), flaws, {}).support == pytest.approx(0.35 + flaws.desk_error)
    assert scene_from_file(jinzu, write({"height_mm": 380}, can=CAN), flaws, {}).support == 0.38
    assert scene_from_file(jinzu, write({"height_mm": 0}, can=CAN), flaws, {}).desk is None
    with closing(default_hardware(jinzu, 3)) as hardware:
        assert hardware.scene.support == pytest.approx(0.35 + flaws.desk_error)


def test_a_rig_that_knows_of_no_desk_gets_the_floor_or_the_desk_of_the_file(scene):
    rover = gripstack.load_rig(ROVER)
    assert scene(rover, can=CAN).desk is None
    assert scene(rover, desk={"height_mm": 500}, can=CAN).support == 0.5
    with pytest.raises(InputError, match=r"desk\.height_mm is missing"):
        scene(rover, desk={}, can=CAN)


def test_every_shape_rests_where_the_file_puts_it(write, tips, tmp_path):
    brick(tmp_path / "brick.stl")
    shapes = {
        "can": CAN,
        "ball": BALL,
        "cup": CAN | {"shape": "cone", "top_radius_mm": 20},
        "plank": PLANK | {"length_mm": 60},
        "brick": {"shape": "mesh", "mesh": "brick.stl", **PLACED},
    }
    path = write({"height_mm": 400}, **{n: k | {"offset_mm": 100 * i} for i, (n, k) in enumerate(shapes.items())})
    with gripstack.simulate("jinzu", world="ideal", scene=path) as robot:
        found = [robot.truth.position(name) - (tips + 0.2, 0, 0.4) for name in robot.truth.names]
    expected = [(30, 0, 50), (30, 100, 30), (30, 200, 50), (30, 300, 20), (20, 400, 40)]
    assert np.array(found) * 1e3 == pytest.approx(np.array(expected), abs=0.5)


@pytest.mark.parametrize(
    ("first", "second", "touching_at"),
    [
        (CAN, CAN, 60),
        (PLANK | {"yaw_deg": 45}, PLANK | {"yaw_deg": 45}, 20 * math.sqrt(2)),
        (BALL | {"radius_mm": 90, "distance_mm": 120}, BALL | {"radius_mm": 10}, 60),  # 2·√(90·10), under its belly
    ],
)
def test_objects_overlap_only_if_their_true_shapes_do(scene, first, second, touching_at):
    assert list(scene(left=first, right=second | {"offset_mm": touching_at + 0.1}).objects) == ["left", "right"]
    with pytest.raises(InputError, match="left and right overlap"):
        scene(left=first, right=second | {"offset_mm": touching_at - 1})


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"can": CAN | {"raduis_mm": 3}}, "objects.can: unknown key 'raduis_mm'; did you mean 'radius_mm'"),
        ({"can": CAN | {"width_mm": 30}}, "objects.can: width_mm does not apply to the shape cylinder"),
        ({"can": CAN | {"shape": "cone"}}, "objects.can: top_radius_mm is missing"),
        ({"can": CAN | {"shape": "cylindre"}}, "did you mean 'cylinder'"),
        ({"can": {"radius_mm": 30, "height_mm": 100}}, "objects.can.mass_g: Field required"),
        ({"ball": BALL | {"height_mm": 100}}, "height_mm of a sphere"),
        ({"my can": CAN}, "the name 'my can'"),
        ({"desk": {"hieght_mm": 3}}, "did you mean 'height_mm'"),
        ({f"can{n}": CAN for n in range(MAX_OBJECTS + 1)}, f"over the limit of {MAX_OBJECTS}"),
        ({"can": CAN | {"height_mm": 500, "distance_mm": -50, "offset_mm": 80}}, "can is inside the robot's link left"),
        ({"desk": {"height_mm": 715}, "can": CAN}, "the desk, 715 mm high, is inside the robot"),
        ({"mug": {"shape": "mesh", "mesh": "mug.stl", **PLACED}}, r"the object mug: there is no mesh .*mug\.stl"),
        ({"mug": {"shape": "mesh", "mesh": ".", **PLACED}}, "has no mesh file"),
    ],
)
def test_what_is_wrong_is_named_with_its_file(scene, keys, words):
    with pytest.raises(InputError, match=rf"scene\.yaml: .*{words}"):
        scene(**keys)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda path: path.write_text("no mesh"), r"a\.stl is no solid"),
        (lambda path: brick(path, (40, 60, 80)), "80 m across.*save it in metres"),
        (lambda path: brick(path, (0.04, 0.06, 1e-5)), r"a\.stl is flat"),
        (lambda path: [path.with_stem(f"{n}").touch() for n in range(MAX_PARTS + 1)], f"limit of {MAX_PARTS}"),
    ],
)
def test_a_mesh_that_cannot_be_used_is_named(scene, tmp_path, make, words):
    make(tmp_path / "a.stl")
    with pytest.raises(InputError, match=f"the object mug: .*{words}"):
        scene(mug={"shape": "mesh", "mesh": ".", **PLACED})


@pytest.mark.parametrize(
    ("rig", "options", "words"),
    [
        *((rig, {}, f"{rig} takes no scene file") for rig in ("vacuum", "terrain", "puppet")),
        ("jinzu", {"object": "bucket"}, "--object changes the rig's own scene"),
    ],
)
def test_a_file_is_refused_where_the_rigs_own_scene_is_needed(write, rig, options, words):
    with pytest.raises(InputError, match=words):
        gripstack.simulate(rig, scene=write(can=CAN), **options)


def test_a_key_that_a_world_lacks_has_the_value_of_real(tmp_path):
    (path := tmp_path / "world.yaml").write_text("version: 1\nbacklash_deg: 3\nranger: {ghosts: 0}\n")
    expected = REAL.model_dump() | {"backlash_deg": 3, "ranger": REAL.ranger.model_dump() | {"ghosts": 0}}
    assert load_world(path).model_dump() == load_world(str(path)).model_dump() == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ranger: {gosts: 0}", "ranger: unknown key 'gosts'; did you mean 'ghosts'"),
        ("version: 2", "version"),
        ("wheel_slip: 4", "wheel_slip"),
    ],
)
def test_what_is_wrong_in_a_world_is_named(tmp_path, text, words):
    (path := tmp_path / "world.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"world\.yaml: {words}"):
        load_world(path)


def test_the_manuals_world_is_real_and_its_scene_can_be_built(jinzu, tmp_path):
    world, measured, scene = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/scenes.md").read_text())
    assert yaml.safe_load(world) == REAL.model_dump(mode="json", exclude={"measured"})
    assert Flaws(gripstack.World(**yaml.safe_load(measured)), jinzu, 0).wheel_slip == 0.06
    (path := tmp_path / "desk.yaml").write_text(scene)
    assert list(scene_from_file(jinzu, path, Flaws(REAL, jinzu, 0), {}).objects) == ["can", "carton"]


@pytest.mark.parametrize("rig", ["jinzu", "vacuum", "terrain", "puppet", ROVER])
def test_the_world_reaches_every_rigs_own_scene(rig):
    with closing(default_hardware(gripstack.load_rig(rig), world="ideal")) as hardware:
        assert hardware.flaws.world == IDEAL
