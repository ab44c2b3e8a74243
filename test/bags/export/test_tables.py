"""`bag export` as tables, which pandas reads."""

import csv
import math
import sqlite3
import struct
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rosbags.highlevel import AnyReader

from bags import made
from bags.export.scripted import Script, urdf, waving
from gripstack.bags import messages
from gripstack.bags.export import tables
from gripstack.bags.topic import Topic
from gripstack.core.behaviour import topics
from support.disk import full_at

STORED = Path(__file__).parents[2] / "stored/v1/bags"
READ = {"csv": pd.read_csv, "parquet": pd.read_parquet}


def cells(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(("name", "kind"), [("pick", "csv"), ("vacuum", "parquet"), ("no_supply", "csv")])
def test_a_bag_of_the_first_release_gives_all_that_another_reader_finds(export, name, kind):
    result = export(f"{STORED / name} --format {kind}")
    frames = {table["topic"]: READ[kind](f"out/{table['file']}") for table in result["tables"]}
    with AnyReader([STORED / name]) as bag:
        counts = {each.topic.removesuffix("/recorded"): each.msgcount for each in bag.connections if each.msgcount}
        own = [each for each in bag.connections if each.topic == "/joint_states"]
        states = [bag.deserialize(data, each.msgtype) for each, _, data in bag.messages(own)]
    firsts = {
        topic: frame[frame["index"].fillna(0) == 0] if "index" in frame else frame for topic, frame in frames.items()
    }
    assert {topic: len(frame) for topic, frame in firsts.items()} == counts and result["left_out"] == []
    joint, column = ("j2", "j2.position_rad") if name == "pick" else ("stage_z", "stage_z.position_m")
    expected = [state.position[state.name.index(joint)] if joint in state.name else math.nan for state in states]
    assert list(frames["/joint_states"][column]) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("kind", READ)
def test_rows_have_run_and_stage_and_even_late_joints_have_units(export, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(tables, "WAITING_CELLS", 30)
    script = Script().joints(0, elbow=-0.5).stage(1, 1, "start").stage(1, 1, "lift", force_n=-2.5, id="007")
    script.joints(1, elbow=0.25, slide=0.1).joints(2, elbow=1).stage(3, 1, "done", force_n=3).joints(4, slide=0.3)
    script.save(tmp_path / "bag")
    export(f"bag --format {kind}")
    joints, statuses = (READ[kind](f"out/{name}.{kind}") for name in ("joint_states", "wave.status"))
    assert list(joints["time_s"]) == [0, 1, 2, 4] and joints["recorded_ns"][0] == 100 * 10**9
    assert list(joints["stage"].fillna("")) == ["", "lift", "lift", "done"] and list(joints["run"][1:]) == [1, 1, 1]
    assert list(joints["elbow.position_rad"]) == pytest.approx([-0.5, 0.25, 1, math.nan], nan_ok=True)
    assert list(joints["slide.position_m"]) == pytest.approx([math.nan, 0.1, math.nan, 0.3], nan_ok=True)
    assert list(statuses["stage"]) == ["start", "lift", "done"] and list(statuses["values.force_n"][1:]) == [-2.5, 3]
    assert kind == "csv" or statuses["values.id"][1] == "007"


def test_no_unit_is_guessed_without_a_urdf_or_for_readings_that_are_no_joints(export, tmp_path):
    script = Script(model="").joints(0, elbow=1).joints(0, "board/samples", duty=0.5)
    script.make(0, "skin/touch", topics.JOINT_STATE, name=["pad"], effort=np.array([2.0])).save(tmp_path / "bag")
    export("bag")
    lasts = [cells(f"out/{name}.csv")[0][-1] for name in ("joint_states", "board.samples", "skin.touch")]
    assert lasts == ["elbow.position_rad_or_m", "duty.position", "pad.force_n"]


def test_a_plug_in_names_its_boards_readings(export, tmp_path):
    readings = {"name": ["c1r1", "lock"], "position": np.array([0.01, 1.0]), "effort": np.array([900.0, 0.0])}
    Script("left").make(0, "terrain/sensors", topics.JOINT_STATE, **readings).save(tmp_path / "bag")
    export("bag")
    header, row = cells("out/left.terrain.sensors.csv")
    assert header[-4:-1] == ["c1r1.height_m", "lock.locked", "c1r1.resistance_ohm"]
    assert row[-4:-1] == ["0.01", "1", "900"]


@pytest.mark.parametrize("kind", READ)
def test_ranges_that_are_not_finite_survive(export, tmp_path, kind):
    script, ranges = Script(), [0.5, math.inf, -math.inf, math.nan]
    for time, distance in enumerate(ranges):
        script.ping(time, distance)
    script.save(tmp_path / "bag")
    export(f"bag --format {kind}")
    assert list(READ[kind](f"out/range.{kind}")["range_m"]) == pytest.approx(ranges, nan_ok=True)


def test_no_text_or_name_becomes_a_formula_and_negative_numbers_stay_numbers(export, tmp_path):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1", "'=1"]
    harmless = ["-1.5", "-2e-3", 'a,"b"\n=c', "it's", ""]
    script = Script(model=urdf(turning="=cmd")).joints(0, **{"=cmd": -1.0}).stage(0, 1, "@stage", mixed=-3)
    for text in (*formulas, *harmless):
        script.make(1, "chatter", topics.STRING, data=text)
    script.stage(1, 1, "done", mixed="-x").save(tmp_path / "=bag")
    export("=bag")
    assert [row[-1] for row in cells("out/chatter.csv")[1:]] == [*(f"'{text}" for text in formulas), *harmless]
    header, row = cells("out/joint_states.csv")
    assert (header[-1], row[-1], row[0], row[5]) == ("'=cmd.position_rad", "-1", "'=bag", "'@stage")
    assert [row[-1] for row in cells("out/wave.status.csv")[1:]] == ["-3", "'-x"]
    export("=bag --format parquet", "plain")
    assert list(pd.read_parquet("plain/chatter.parquet")["data"]) == [*formulas, *harmless]


def test_topics_names_neither_leave_the_folder_nor_collide(export, tmp_path):
    names = ["/../../x", "/a/b", "/a.b", "/a_b", "/A/B", "/", "/..", "/é\n", "/" + "n" * 300, "/" + "n" * 301, "-rf"]
    made.write(
        tmp_path / "bag", [(messages.describe(name, made.STRING), 1, made.cdr(f"on {name!a}")) for name in names]
    )
    files = {table["topic"]: table["file"] for table in export("bag")["tables"]}
    assert {path.name for path in tmp_path.iterdir()} == {"bag", "out"}
    assert len({path.name.lower() for path in (tmp_path / "out").glob("[!.-]*.csv")}) == len(names)
    assert [pd.read_csv(f"out/{files[name]}")["data"][0] for name in names] == [f"on {name!a}" for name in names]


def test_several_bags_share_tables_and_each_robot_has_its_own_stages(export, tmp_path):
    Script("left").stage(0, 3, "lift").joints(1, elbow=1).save(
        tmp_path / "a/run", Script("right").stage(0, 7, "fold").joints(1, elbow=2)
    )
    Script("left").joints(0, elbow=3).save(tmp_path / "b/run")
    export("a/run b/run")
    left, right = (pd.read_csv(f"out/{side}.joint_states.csv") for side in ("left", "right"))
    assert left[["bag", "elbow.position_rad"]].values.tolist() == [["a/run", 1], ["b/run", 3]]
    assert (left["stage"][0], pd.isna(left["stage"][1]), right["stage"][0], right["run"][0]) == (
        "lift",
        True,
        "fold",
        7,
    )
    assert [each["topic"] for each in export("a/run --namespace right --topic *states", "one")["tables"]] == [
        "/right/joint_states"
    ]


def test_a_running_behaviour_names_the_stage_though_another_spoke_later(export, tmp_path):
    Script().stage(0, 2, "lift").stage(1, 5, "done", group="other").joints(2, elbow=0).save(tmp_path / "bag")
    export("bag")
    assert cells("out/joint_states.csv")[1][3:6] == ["wave", "2", "lift"]


PLANT = "float32 height\nuint64 serial\nint8 run\nLeaf[] leaves\nint16[2] pot\nbool from\n" + "=" * 80
PLANT += "\nMSG: farm/Leaf\nstring colour\n"
PLANT_DATA = b"\0\1\0\0" + struct.pack("<f4xQb3xII4shh?", 1.5, 2**64 - 1, -3, 1, 4, b"red", -7, 8, True)


def test_a_strangers_types_are_read_by_the_bags_definitions_and_the_rest_is_named(export, tmp_path):
    idl = f"{'=' * 80}\nIDL: farm/msg/Rain\nmodule farm {{ module msg {{ struct Rain {{ double mm; }}; }}; }};"
    plant = Topic("/plant", "farm/msg/Plant", definition=PLANT)
    entries = [
        (plant, 1, PLANT_DATA),
        (plant, 2, PLANT_DATA[:9]),
        (Topic("/rain", "farm/msg/Rain", definition=idl), 2, b"\0\1\0\0" + struct.pack("<d", 2.5)),
        (Topic("/misdefined", made.STRING, definition="uint8 data"), 2, made.cdr("hello")),
        (Topic("/undefined", "farm/msg/Cow"), 3, b"\0\1\0\0\0"),
        (Topic("/garbled", "farm/msg/Pig", definition="?!"), 3, b"\0\1\0\0\0"),
        (Topic("/endless", "farm/msg/Hen", definition="Hen egg"), 3, b"\0\1\0\0\0"),
        (Topic("/huge", "farm/msg/Ant", definition="string[999999999] ants"), 3, b"\0\1\0\0\0"),
    ]
    made.write(tmp_path / "bag", entries)
    result = export("bag --format parquet")
    assert pd.read_parquet("out/plant.parquet").iloc[0, 6:].to_dict() == {
        **{"height": 1.5, "serial": 2**64 - 1, "run.2": -3, "from_": True},
        **{"leaves": '[{"colour": "red"}]', "pot.0": -7, "pot.1": 8},
    }
    assert pd.read_parquet("out/rain.parquet")["mm"][0] == 2.5
    assert pd.read_parquet("out/misdefined.parquet")["data"][0] == "hello" and "/misdefined" in result["notes"][0]
    told = ["/endless, since", "/garbled, since", "/huge, since", "/undefined, since", "1 of 2 messages on /plant"]
    assert all(part in line for part, line in zip(told, result["left_out"], strict=True))


def test_sqlite_bags_export_with_their_definitions_or_without(export, tmp_path):
    made.humble(tmp_path / "bag")
    export("bag")
    assert list(pd.read_csv("out/chatter.csv")["data"]) == [f"hello {n}" for n in range(1, 21)]
    with closing(sqlite3.connect(tmp_path / "bag/old_0.db3")) as database, database:
        database.executescript(
            "UPDATE topics SET type = 'own/msg/Word' WHERE name = '/chatter';"
            "CREATE TABLE message_definitions(topic_type, encoded_message_definition);"
            "INSERT INTO message_definitions VALUES('own/msg/Word', 'string word');"
        )
    export("bag", "newer")
    assert pd.read_csv("newer/chatter.csv")["word"][0] == "hello 1"


def test_a_list_has_a_row_for_each_item_and_a_picture_is_named_as_left_out(export, tmp_path):
    transforms = [messages.make("geometry_msgs/msg/TransformStamped", child_frame_id=name) for name in "ab"]
    transforms[1].transform.translation.x = 0.5
    script = Script().make(0, "tf", "tf2_msgs/msg/TFMessage", transforms=transforms).move(1, 2.0, elbow=1.0).move(2, 0)
    script.make(0, "camera", "sensor_msgs/msg/Image", data=np.zeros(300, np.uint8))
    script.make(0, "scan", "sensor_msgs/msg/LaserScan", ranges=np.array([1, math.inf], np.float32))
    script.joints(0, elbow=0).save(tmp_path / "bag")
    (left_out,) = export("bag")["left_out"]
    frames = pd.read_csv("out/tf.csv")[["index", "child_frame_id", "transform.translation.x_m"]]
    assert frames.values.tolist() == [[0, "a", 0], [1, "b", 0.5]]
    paths = pd.read_csv("out/joint_trajectory.csv")
    assert (paths["time_from_start_s"][0], paths["elbow.position_rad"][0], paths["halted_joints"][1]) == (2, 1, "all")
    assert pd.read_csv("out/scan.csv")["ranges.1_m"][0] == math.inf
    assert pd.read_csv("out/camera.csv")["data.length"][0] == 300 and "data of /camera" in left_out


def test_resampling_holds_each_value_until_it_is_old_and_invents_none(export, tmp_path):
    script = Script().joints(0, elbow=0).joints(0.1, slide=0.5).joints(0.25, elbow=1).joints(0.9, elbow=2)
    script.ping(0.05, math.inf).stage(0.2, 1, "lift").put(0, topics.cmd_vel(False), (0.1, 0))
    script.put(0.1, topics.EFFORT_LIMITS, topics.EffortLimits({"elbow": 2.0})).move(0, 1, elbow=1).save(
        tmp_path / "bag"
    )
    result = export("bag --rate-hz 10 --max-age-s 0.2")
    wide, nan = pd.read_csv("out/resampled.csv"), math.nan
    expected = {
        "time_s": [tick / 10 for tick in range(10)],
        "joint_states.elbow.position_rad": [0, 0, 0, 1, 1, nan, nan, nan, nan, 2],
        "joint_states.slide.position_m": [nan, 0.5, 0.5, 0.5, *[nan] * 6],
        "range.range_m": [nan, math.inf, math.inf, *[nan] * 7],
        "cmd_vel.linear.x_m_s": [0.1, 0.1, 0.1, *[nan] * 7],
        "joint_effort_limits.elbow.effort_nm": [nan, *[2] * 9],
        "run": [nan, nan, *[1] * 8],
    }
    for name, values in expected.items():
        assert list(wide[name]) == pytest.approx(values, nan_ok=True), name
    assert list(wide["wave.status.message"][2:]) == ["lift"] * 8
    assert [line.split()[1] for line in result["left_out"]] == ["/joint_trajectory/recorded,", "/robot_description,"]


def test_a_slow_topic_fills_its_rows_and_a_cmd_vel_lasts_as_on_the_rig(export, tmp_path):
    script = Script().still(0, 8).put(0, topics.BASE_TIMEOUT, 1.5).put(0.5, topics.cmd_vel(False), (0.1, 0))
    for second in range(5):
        script.ping(second + 0.5, second)
    script.save(tmp_path / "bag")
    export("bag --rate-hz 1")
    wide = pd.read_csv("out/resampled.csv").fillna(-1)
    assert list(wide["range.range_m"]) == [-1, 0, 1, 2, 3, 4, 4, -1, -1]
    assert list(wide["cmd_vel.linear.x_m_s"][:4]) == [-1, 0.1, 0.1, -1]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("bag absent", "there is no bag absent"),
        ("bag ./bag", "named twice"),
        ("bag empty", "empty is empty"),
        ("bag damaged", "damaged"),
        ("unknown", "nothing to export. Left out: unknown: /cow, since the bag does not define"),
        ("bag --topic joint_state", "did you mean '/joint_states'"),
        ("bag --namespace left", "has no robot in 'left'"),
        ("bag --rate-hz nan", "--rate-hz must be from"),
        ("years --rate-hz 1", "the limit is 20,000,000"),
        ("bag --task wave", "--format lerobot"),
        ("bag --cmd-vel-timeout-s 1", "--format lerobot"),
        ("bag --max-age-s 1", "give --rate-hz"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(refusal, tmp_path, arguments, reason):
    waving().save(tmp_path / "bag")
    made.write(tmp_path / "empty", [])
    made.write(tmp_path / "unknown", [(Topic("/cow", "farm/msg/Cow"), 1, b"\0\1\0\0\0")])
    made.write(tmp_path / "years", [(made.CHATTER, time, made.cdr("a")) for time in (0, made.EPOCH)])
    file = made.jazzy(tmp_path / "damaged") / "new_0.mcap"
    file.write_bytes(file.read_bytes().replace(b"hello 7", b"jello 7"))
    assert reason in refusal(arguments)


def test_nothing_is_overwritten_and_an_empty_folder_will_do(export, refusal, tmp_path):
    waving().save(tmp_path / "bag")
    (tmp_path / "out").mkdir()
    files = {table["file"] for table in export("bag")["tables"]}
    assert {path.name for path in (tmp_path / "out").iterdir()} == files
    assert "never overwritten" in refusal("bag")


@pytest.mark.parametrize("flags", ["", "--format parquet", "--rate-hz 100", "--format lerobot"])
@pytest.mark.parametrize("room", [100, 9000])
def test_a_full_disk_gets_one_line_and_leaves_nothing(refusal, flags, room):
    with full_at(room):
        assert "cannot write out: File too large. Nothing was written" in refusal(f"{STORED / 'pick'} {flags}", 1)


def test_rows_do_not_pile_up_in_memory(export, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "WAITING_CELLS", 200)
    batches, spill = [], tables.Table.spill

    def counting(table):
        batches.append(sum(map(len, table._waiting.values())))
        spill(table)

    monkeypatch.setattr(tables.Table, "spill", counting)
    Script(model="").still(0.1, 20).save(tmp_path / "bag")
    export("bag")
    assert sum(batches) == 200 and max(batches) <= 20


def test_it_needs_neither_ros_nor_pandas(tmp_path):
    program = f"""
import sys
class Absent:
    def find_spec(name, *_):
        if name in ("rclpy", "pandas"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent)
from gripstack.cli.main import build_app
for kind in ("csv", "lerobot"):
    words = ["bag", "export", {str(STORED / "vacuum")!r}, "-o", kind, "--format", kind]
    build_app(words)(words, standalone_mode=False)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert list(pd.read_parquet(tmp_path / "lerobot/meta/tasks.parquet").index) == ["vacuum/pick"]
    assert pd.read_csv(tmp_path / "csv/vacuum.supply.csv")["fluid_pressure_pa"].between(4.9e5, 5.1e5).all()
