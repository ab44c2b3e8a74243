"""What the console reads from a bag: ours of any age, and a stranger's."""

import math
import random
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from gripstack import load_rig
from gripstack.bags import messages
from gripstack.bags.commands import as_stored
from gripstack.bags.legacy import with_causes
from gripstack.bags.messages import make
from gripstack.bags.reader import Bag
from gripstack.bags.topic import Offer
from gripstack.bags.writer import BagWriter
from gripstack.console.replay import stages, subject
from gripstack.console.replay.recording import Recording
from gripstack.core.behaviour import topics
from gripstack.core.behaviour.catalog import output_channels, rig_observer
from gripstack.core.behaviour.exchange import UNHEARD, Status
from gripstack.core.behaviour.health import HEALTH
from gripstack.core.behaviour.markers import MARKERS, SPHERE
from gripstack.core.behaviour.statuses import ERROR, MOTION_STATUS, OK, RIG_STATUS, STATUS, run_status, write_diagnostic
from gripstack.core.behaviour.topics import DESCRIPTION, JOINT_STATES, JointStates
from gripstack.core.boards.findings import Finding
from gripstack.core.boards.imu import ImuReading
from gripstack.core.control.motions import MotionStatus
from gripstack.core.control.rig import RigStatus
from gripstack.core.control.wheels import Odometry
from gripstack.errors import InputError

ROOT = Path(__file__).parents[2]
STORED = ROOT / "test/stored/v1/bags"
ROVER = ROOT / "examples/rover/rover.yaml"
EPOCH = 1_700_000_000 * 10**9
URDF = """<robot name="lamp"><link name="foot"/><link name="shade"/>
<joint name="neck" type="continuous"><parent link="foot"/><child link="shade"/></joint></robot>"""
WAVE = run_status("wave")

describe, rig_named = cache(messages.describe), cache(load_rig)


@pytest.fixture
def no_installed_rig(monkeypatch):
    """Saves loading each of them."""
    monkeypatch.setattr(subject, "rig_of", lambda *_: None)


def raw(time, name, message, namespace=""):
    """An entry for `write`."""
    return time, as_stored(describe(f"{namespace}/{name}", message.__msgtype__)), messages.encode(message)


def put(time, channel, value, namespace=""):
    return raw(time, channel.topic, channel.write(make, make(topics.HEADER), value), namespace)


def neck(time, angle, namespace="", joint="neck"):
    return put(time, JOINT_STATES, JointStates({joint: angle}, {joint: 0.0}, {joint: 0.0}), namespace)


def report(time, name, **levels):
    return raw(time, name, make(STATUS, status=[write_diagnostic(make, k, v, "", {}) for k, v in levels.items()]))


def write(folder, *entries, urdf=URDF):
    """A bag with a chunk for each second, which begins with that URDF."""
    entries = [put(0, DESCRIPTION, urdf), *entries] if urdf else entries
    with BagWriter(folder / "bag") as bag:
        second = 0
        for time, topic, data in sorted(entries, key=lambda entry: entry[0]):
            if int(time) > second:
                second = int(time)
                bag.flush()
            bag.write(topic, EPOCH + round(time * 1e9), data)
    return bag.folder


@pytest.mark.parametrize(("name", "rig"), [("pick", "jinzu"), ("vacuum", "vacuum"), ("no_supply", "vacuum")])
def test_a_stored_bag_shows_at_any_time_what_reading_it_through_gives(name, rig):
    observer = rig_observer(rig_named(rig))
    runs = run_status(group := "hand" if rig == "jinzu" else rig)
    expected, statuses = {}, []
    with Bag(STORED / name) as bag:
        for topic, time, data in bag.records():
            kind = bag.topics[topic].type
            if topic[1:] in observer.sensors:
                observer.take(topic[1:], messages.decode(kind, data))
            elif topic[1:] == RIG_STATUS.topic:
                observer.rig = RIG_STATUS.read(messages.decode(kind, data))
            elif topic[1:] == runs.topic:
                statuses.append(with_causes(runs.read(messages.decode(kind, data))))
            expected[(time - bag.start) / 1e9] = observer.observe(), [s for s in statuses if s.run == statuses[-1].run]
    times = list(expected)
    with Recording(STORED / name) as recording:
        assert (recording.subject.rig.name, recording.subject.groups, recording.notes) == (rig, [group], [])
        assert recording.duration == times[-1]
        assert [mark.status.stage for mark in recording.marks if mark.group == group] == [s.stage for s in statuses]
        for time in [*times[::4], *random.Random(0).choices(times, k=20), times[-1]]:
            shot, (seen, run) = recording.at(time), expected[time]
            assert (shot.state.range and shot.state.range.distance) == (seen.range and seen.range.distance)
            # As text, since a report may hold NaN.
            assert repr(replace(shot.state, range=None)) == repr(replace(seen, time=time, range=None, motions=()))
            assert [stage.status for stage in shot.stages.get(group, ())] == run
            assert shot.statuses.get(group) == (run[-1] if run else None)
        assert shot.state.positions and not shot.stale
        assert (len(shot.health), bool(shot.shapes)) == ((14, True) if name == "pick" else (0, False))


@pytest.mark.slow
def test_a_bag_of_each_rig_opens_without_ros_or_the_page(tmp_path):
    bags = [write(tmp_path / name, urdf=rig_named(name).model.xml) for name in ("jinzu", "vacuum", "terrain", "puppet")]
    program = """
import pathlib, sys
from gripstack.console.replay.recording import Recording
for path in sys.argv[1:]:
    with Recording(pathlib.Path(path)) as recording:
        print(recording.subject.rig.name, recording.at(0).stale)
print(*{"rclpy", "nicegui"} & set(sys.modules))
"""
    said = subprocess.check_output([sys.executable, "-c", program, *bags], text=True)
    assert said.splitlines() == [*(f"{bag.parent.name} the bag has no joint_states" for bag in bags), ""]


def test_a_robot_without_a_rig_file_is_read_by_its_messages_types(tmp_path):
    def vector(x, y, z):
        return make("geometry_msgs/msg/Vector3", x=x, y=y, z=z)

    def touch(time, force, closed):
        names, position, effort = ["pad", "bumper", "idle"], np.array([0, closed, 0.0]), np.array([force, 0, 0.0])
        return raw(time, "touch", make(topics.JOINT_STATE, name=names, position=position, effort=effort))

    _, sonar, ping = raw(1, "sonar", make("sensor_msgs/msg/Range", range=0.5))
    wrench = make("geometry_msgs/msg/Wrench", force=vector(0.0, 0.0, 3.0))
    folder = write(
        tmp_path,
        neck(2, 0.25),
        put(1, topics.odometry(), Odometry(1.0, 2.0, 0.0)),
        (1, sonar, ping[:-4]),  # as Humble defines it
        raw(1, "sonar/finite", make("sensor_msgs/msg/Range", range=0.5)),
        raw(1, "rear_sonar", make("sensor_msgs/msg/Range", range=2.0)),
        touch(1, 0.0, 1),
        touch(2, 4.0, 0),
        raw(2, "imu", make("sensor_msgs/msg/Imu", linear_acceleration=vector(0.0, 0.0, 9.8))),
        raw(1, "air", make("sensor_msgs/msg/FluidPressure", fluid_pressure=9e4)),
        raw(1, "wrist", make("geometry_msgs/msg/WrenchStamped", wrench=wrench)),
        put(1, topics.description("twin/robot_description"), URDF),
        neck(1, 0.5, "/twin"),
        put(1, topics.EFFORT_LIMITS, topics.EffortLimits({"neck": 1.0})),
        put(1, WAVE, Status(1, "start")),
        put(1, MOTION_STATUS, MotionStatus(1, "wave", "done")),
        report(1, "uno/status", uno=OK),
        neck(3, 0.25),
    )
    with Recording(folder) as recording:
        name, model, arms, groups, rig = recording.subject
        assert (name, list(model.joints), list(arms), groups, rig) == ("lamp", ["neck"], ["twin"], ["wave"], None)
        state = recording.at(2).state
        assert (state.positions, state.odometry.y, state.rig) == ({"neck": 0.25}, 2.0, UNHEARD)
        assert (state.range.stamp, state.range.distance) == (1.0, 0.5)
        assert (state.forces, state.switches) == ({"pad": 4.0, "idle": 0.0}, {"bumper": False, "idle": False})
        assert state.reports == {
            "rear_sonar": 2.0,
            "imu": ImuReading((0, 0, 9.8), (0, 0, 0)),
            "air": 9e4,
            "wrist": ((0, 0, 3), (0, 0, 0)),
            "twin/joint_states": ({"neck": 0.5}, {"neck": 0}, {"neck": 0}),
        }
        assert "imu" not in recording.at(3).state.reports


def test_a_rig_that_is_named_must_be_the_bags_and_the_bags_urdf_is_drawn(tmp_path, no_installed_rig):
    rover = rig_named(ROVER)
    folder = write(tmp_path, urdf=rover.model.xml.replace("0.18 0.12 0.04", "0.5 0.12 0.04"))
    with Recording(folder, rover) as recording:
        model = recording.subject.model
        assert (model.urdf.links["base_link"].visuals[0].geometry.size[0], model.folder) == (0.5, ROVER.parent)
    with pytest.raises(InputError, match="was not recorded on rover: its URDF, of 'lamp'"):
        Recording(write(tmp_path / "other"), rover)


@pytest.mark.parametrize("urdf", ["", "<robot", URDF.replace("shade", "foot")])
def test_a_bag_without_a_urdf_that_can_be_used_needs_its_rig(tmp_path, no_installed_rig, urdf):
    folder = write(tmp_path, neck(0, 0.0), urdf=urdf)
    with pytest.raises(InputError, match=r"robot_description.*so name its rig"):
        Recording(folder)
    with Recording(folder, rig_named(ROVER)) as recording:
        assert recording.subject.model is rig_named(ROVER).model
        assert recording.notes[0].endswith("so the URDF of rover is drawn")


def test_a_bags_urdf_is_not_run_and_finds_its_meshes_in_this_home_folder(tmp_path, monkeypatch, no_installed_rig):
    monkeypatch.setenv("HOME", str(tmp_path))
    mesh = '<link name="shade"><visual><geometry><mesh filename="file://~/shade.stl"/></geometry></visual></link>'
    urdf = URDF.replace('"lamp"', '"${1+1}" xmlns:xacro="http://www.ros.org/wiki/xacro"')
    with Recording(write(tmp_path, urdf=urdf.replace('<link name="shade"/>', mesh))) as recording:
        assert recording.subject.name == "${1+1}"
        assert (
            recording.subject.model.urdf.links["shade"].visuals[0].geometry.filename == f"file://{tmp_path}/shade.stl"
        )


def test_one_of_several_robots_is_chosen_by_its_namespace(tmp_path, no_installed_rig):
    entries = [report(0, "diagnostics", **{"uno": OK, "left/uno": ERROR})]
    for angle, namespace in enumerate(("", "/left")):
        entries += [put(0, DESCRIPTION, URDF, namespace), put(0, RIG_STATUS, RigStatus("ready"), namespace)]
        entries += [neck(0, angle, namespace), put(0, WAVE, Status(angle, "idle"), namespace)]
    folder = write(tmp_path, *entries, urdf="")
    for angle, namespace, level in ((0, "/", "ok"), (1, "/left", "error")):
        with Recording(folder, namespace=namespace) as recording:
            shot = recording.at(0)
            assert (recording.subject.groups, recording.subject.arms, shot.state.reports) == (["wave"], {}, {})
            assert (shot.state.positions["neck"], shot.statuses["wave"].run) == (angle, angle)
            assert [(finding.part, finding.level) for finding in shot.health] == [("uno", level)]
    with pytest.raises(InputError, match="several robots: choose with --namespace / or left"):
        Recording(folder)
    with pytest.raises(InputError, match="no robot in 'right': give --namespace / or left"):
        Recording(folder, namespace="right")


def test_a_bag_without_a_robot_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no robot"):
        Recording(write(tmp_path, put(0, topics.cmd_vel(False), (1.0, 0.0)), urdf=""))


def test_stages_are_those_of_the_latest_run_and_marks_are_where_they_changed(tmp_path, monkeypatch, no_installed_rig):
    told = [(1, "start"), (1, "up"), (1, "up"), (1, "done"), (2, "start"), (2, "up"), (2, "start"), (2, "down")]
    entries = [put(time, WAVE, Status(run, stage, values={"n": time})) for time, (run, stage) in enumerate(told, 1)]
    states = {0: RigStatus("ready"), 2.5: RigStatus("stopped", "a stall"), 3.5: RigStatus("stopped", "a cable")}
    folder = write(tmp_path, *entries, *(put(time, RIG_STATUS, status) for time, status in states.items()))
    with Recording(folder) as recording:
        marks = [(mark.time, mark.group, mark.status.stage) for mark in recording.marks]
        assert marks[:4] == [(0, "rig", "ready"), (1, "wave", "start"), (2, "wave", "up"), (2.5, "rig", "stopped")]
        assert [time for time, _, _ in marks[4:]] == [4, 5, 6, 7, 8]
        runs = {0.5: [], 1: [1], 3: [1, 2, 3], 4.9: [1, 2, 3, 4], 5: [5], 6: [5, 6], 8: [7, 8]}  # 7: a new node
        for time in (*runs, *reversed(runs)):
            assert [stage.status.values["n"] for stage in recording.at(time).stages.get("wave", ())] == runs[time]
        assert recording.at(8).state.rig.reason == "a cable"
    monkeypatch.setattr(stages, "MAX_MARKS", 3)
    monkeypatch.setattr(stages, "MAX_STAGES", 2)
    with Recording(folder) as recording:
        assert [mark.time for mark in recording.marks] == [6, 7, 8]
        assert "are not marked: the limits are 3 marks" in recording.notes[0]
        assert [[stage.time for stage in recording.at(time).stages["wave"]] for time in (3, 4)] == [[2, 3], [3, 4]]


def test_what_is_latched_holds_and_a_drawing_fades(tmp_path):
    def ball(x):
        marker = make("visualization_msgs/msg/Marker", type=SPHERE, lifetime=topics.write_time(make, 2, "Duration"))
        marker.pose.position.x = x
        return marker

    rig = rig_named("terrain")
    chart = next(channel for channel in output_channels(rig) if channel.topic == "terrain/map")
    findings = [Finding("pins", "warning", "3 of 4 are free", "Look at them.")]
    folder = write(
        tmp_path,
        *(put(time, chart, np.full((2, 4), time)) for time in (1, 500)),
        put(1, HEALTH, findings),
        report(2, "diagnostics", uno=OK),
        raw(1, "terrain/markers", make(MARKERS, markers=[ball(0.5), ball(math.nan)])),
        urdf=rig.model.xml,
    )
    with Recording(folder, rig) as recording:
        before, early, late, last = map(recording.at, (0.5, 2.9, 499, 500))
    assert (before.outputs, before.health, before.shapes) == ({}, (), [])
    assert ([shape.start[0] for shape in early.shapes], late.shapes) == ([0.5], [])
    assert late.health == findings
    assert late.outputs["terrain/map"] is early.outputs["terrain/map"]
    assert [shot.outputs["terrain/map"][0, 0] for shot in (late, last)] == [1, 500]


def test_topics_that_several_nodes_share_are_joined(tmp_path, no_installed_rig):
    joints = [neck(0, 1.0, joint="gone"), neck(1, 2.0), neck(1.1, 3.0, joint="jaw")]
    shared = [(time, replace(topic, offers=(Offer(), Offer())), data) for time, topic, data in joints]
    reports = [
        report(0, "diagnostics", uno=ERROR),
        report(0.5, "diagnostics", cpu=OK),
        report(1, "diagnostics", uno=OK),
    ]
    with Recording(write(tmp_path, *shared, *reports)) as recording:
        shot = recording.at(1.1)
    assert shot.state.positions == {"neck": 2.0, "jaw": 3.0}
    assert [(finding.part, finding.level) for finding in shot.health] == [("cpu", "ok"), ("uno", "ok")]


def test_a_gap_is_stale_and_empty_in_a_plot(tmp_path, no_installed_rig):
    folder = write(tmp_path, *(neck(time, time) for time in (1, 1.5, 2, 6, 7)))
    with Recording(folder) as recording, ThreadPoolExecutor(1) as thread:
        shots = list(thread.map(recording.at, (-5, 2.9, 4, math.inf)))
        assert [shot.stale for shot in shots] == [
            "the bag has no joint_states yet",
            "",
            "the bag has no joint_states since 2.0 s",
            "",
        ]
        assert [(shot.time, shot.state.positions.get("neck")) for shot in shots] == [
            (0, None),
            (2.9, 2),
            (4, 2),
            (7, 7),
        ]
        plotted = {time: seen.positions.get("neck") for time, seen in recording.history(0.2, 99, 1)}
        assert plotted == {1: 1, 2: 2, 3: 2, 4: None, 5: None, 6: 6, 7: 7}
        assert [time for time, _ in recording.history(0, 6, 0.001)] == pytest.approx(np.arange(601) / 100)
        assert recording.history(8, 9, 1) == recording.history(3, 2, 1) == []
        with pytest.raises(InputError, match="period must be over 0"):
            recording.history(0, 1, 0)


def test_numbers_that_are_not_finite_and_topics_that_cannot_be_read_are_left_out(tmp_path, no_installed_rig):
    states = make(topics.JOINT_STATE, name=["neck", "a", "b"], position=np.array([0.5, math.nan, math.inf]))
    folder = write(
        tmp_path,
        raw(0, "joint_states", states),
        put(0, topics.odometry(), Odometry(math.nan, 1.0, 0.0)),
        put(0, RIG_STATUS, RigStatus("dancing")),
        raw(0, "rig/health", make(topics.STRING)),
        (0, describe("/air", "sensor_msgs/msg/FluidPressure"), b"\0\1\0\0"),
    )
    with Recording(folder) as recording:
        shot = recording.at(0)
    causes = "cannot read /air", "'dancing' is no state", "/rig/health is left out: it is a std_msgs/msg/String"
    assert [cause in note for cause, note in zip(causes, recording.notes, strict=True)] == [True] * 3
    assert (shot.state.positions, shot.state.velocities, shot.state.odometry) == ({"neck": 0.5}, {}, Odometry())
    assert (shot.state.rig, shot.state.reports, shot.stale) == (UNHEARD, {}, "")


def test_damage_that_is_met_later_is_named_and_spoils_only_its_own_time(tmp_path, no_installed_rig):
    noise = random.Random(0).randbytes(4000)  # which compression leaves as it is
    entries = [*(neck(time, time) for time in range(9)), *(put(t, WAVE, Status(t, "start")) for t in (0, 3, 4, 8))]
    chatter = describe("/chatter", topics.STRING)
    folder = write(tmp_path, *entries, (0, chatter, b""), (3, chatter, noise), (6.5, entries[0][1], b"\0\1\0\0"))
    file = folder / "bag_0.mcap"
    assert noise[2000:2008] in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(noise[2000:2008], bytes(8)))
    with Recording(folder) as recording:
        assert [mark.time for mark in recording.marks] == [0, 4, 8]
        assert "some stages may not be marked" in recording.notes[0]
        assert recording.at(3).stale == f"{file} is damaged: a chunk's checksum is wrong"
        assert "cannot read /joint_states at 6.50 s" in recording.at(6.5).stale
        assert [recording.at(time).stale for time in (2, 4, 8)] == ["", "", ""]
        assert [seen.positions.get("neck") for _, seen in recording.history(2, 5, 1)] == [2, None, 4, 5]
        file.unlink()
        assert "No such file" in recording.at(3).stale


@pytest.mark.slow
def test_memory_does_not_grow_with_a_bags_length(tmp_path, no_installed_rig):
    _, topic, data = neck(0, 0.0)
    folders = [write(tmp_path / str(n), *((time / 10, topic, data) for time in range(n * 10))) for n in (100, 900)]
    peaks = []
    for folder in (folders[0], *folders):  # the first fills the libraries' caches
        tracemalloc.start()
        with Recording(folder) as recording:
            assert not any(recording.at(recording.duration * step / 100).stale for step in range(100))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 20_000  # a list of the 800 more chunks alone would take more
