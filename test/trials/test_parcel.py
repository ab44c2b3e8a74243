"""What a trial's id covers: the content of every file, and the code."""

import pytest

from gripstack.core.config.description import load_rig
from gripstack.errors import InputError
from gripstack.sim.world import IDEAL, REAL
from gripstack.trials.batch import Batch
from gripstack.trials.parcel import Parcel
from gripstack.trials.trial import Case, Cell
from gripstack.trials.versions import difference, versions_of


def packed(folder):
    flags = {"rig": str(folder / "mine.yaml"), "scene": folder / "scene.yaml", "changes": [f"a={folder}/world.yaml"]}
    return Parcel().pack(flags)


def edit(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new, 1))


@pytest.mark.slow
def test_each_files_content_counts_and_neither_comments_nor_the_folder_do(own_files):
    seen = [packed(own_files)]
    for name, old, new in [
        ("mine.yaml", b"kp: 1.5", b"kp: 1.6"),
        ("mine.yaml", b"mass: 0.25", b"mass: 0.26"),
        ("urdf/body.xacro", b'upper="0.1"', b'upper="0.2"'),
        ("meshes/pad.stl", b"\0", b"a"),
        ("parts/block.stl", b"\0", b"a"),
        ("scene.yaml", b"100", b"101"),
        ("world.yaml", b"0.3", b"0.4"),
        ("own_picker.py", b"import heights", b"import heights, os"),
        ("heights.py", b"3", b"4"),
        ("word.txt", b"got", b"has"),
    ]:
        edit(own_files / name, old, new)
        seen.append(packed(own_files))
        assert seen[-1] not in seen[:-1], name
    edit(own_files / "mine.yaml", b"version: 1", b"version: 1  # mine")
    edit(own_files / "urdf/body.xacro", b"</robot>", b"<!-- mine --></robot>")
    (own_files / "notes.py").write_text("unused = 1\n")
    assert packed(own_files) == seen[-1]


@pytest.mark.parametrize("name", ["jinzu", "puppet"])
def test_the_copy_of_a_rig_is_the_same_rig(name, tmp_path):
    parcel = Parcel()
    copy = tmp_path / parcel.pack({"rig": name})["rig"]
    copy.parent.mkdir()
    for path, data in parcel.files.items():
        (tmp_path / path).write_bytes(data)
    theirs, ours = load_rig(copy), load_rig(name)
    assert (theirs.name, theirs.file, theirs.model.xml) == (ours.name, ours.file, ours.model.xml)


def test_a_file_that_is_not_there_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*lost\.csv"):
        Parcel().pack({"table": tmp_path / "lost.csv"})


@pytest.mark.parametrize(
    "flags",
    [{"changes": ["map=~/map.csv"]}, {"changes": ["map = map.csv"]}, {"terrain": "./map"}, {"maps": ["map.csv"]}],
)
def test_a_file_counts_however_it_is_named(flags, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    seen = []
    for text in ("old", "new"):
        for name in ("map", "map.csv"):
            (tmp_path / name).write_text(text)
        seen.append(Parcel().pack(flags))
    assert seen[0] != seen[1]
    assert Parcel().pack({"word": "map", "topic": "/joint_states"}) == {"word": "map", "topic": "/joint_states"}


@pytest.mark.parametrize(("name", "counts"), [("gains.json", True), ("policy.pkl", True), ("results.jsonl", False)])
def test_a_packages_data_counts_and_the_results_beside_it_do_not(name, counts, tmp_path, monkeypatch):
    (tmp_path / "talons").mkdir()
    (tmp_path / "talons/__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    before = versions_of(["talons"])["talons"]
    (tmp_path / "talons" / name).write_text("{}")
    assert (versions_of(["talons"])["talons"] != before) is counts


def test_a_packages_version_is_its_content(installer, tmp_path):
    installer.add_module("claws", "from gripstack.plugin import Plugin\nPLUGIN = Plugin()\n")
    before = versions_of(["claws"])
    assert {"gripstack", "claws", "python", "mujoco"} <= set(before) and difference(before) == ""
    import claws

    with open(claws.__file__, "a") as source:  # noqa: PTH123
        source.write("# one more line\n")
    assert difference(before).startswith("another version of claws")
    assert "another version of absent (none, not 1)" in difference({"absent": "1"})


def test_an_id_covers_the_engine_the_world_the_flags_and_the_seed_and_not_the_count(dice):
    def first_id(engine="mujoco", world=REAL, chance=0.5, seeds=(0,), own=()):
        cell = Cell(world, {"chance": chance}, [Case(seed, dict(own)) for seed in seeds])
        return Batch("dice:dice", engine, [cell]).trials[0].id

    changes = [{}, {"engine": "gazebo"}, {"world": IDEAL}, {"chance": 0.6}, {"seeds": [1]}, {"own": {"word": "a"}}]
    assert len({first_id(**change) for change in changes}) == len(changes)
    assert first_id(seeds=[0, 1]) == first_id()
