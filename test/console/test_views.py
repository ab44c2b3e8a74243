"""What the page is given to show: words, signals and a robot's body."""

import math
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import trimesh

import gripstack
from gripstack.console.body import Body
from gripstack.console.headline import headline
from gripstack.console.live import NOTHING, Live
from gripstack.console.signals import Signals
from gripstack.console.snapshot import Snapshot, Subject
from gripstack.console.units import clock, show, split_unit
from gripstack.core.boards.imu import ImuReading
from gripstack.core.boards.sensing_board import Range
from gripstack.core.control.causes import RigCause
from gripstack.core.control.rig import RigStatus
from gripstack.core.model.robot_model import RobotModel


def subject_of(rig):
    return Live(gripstack.load_rig(rig), None, None).subject


def seeing(rig, /, **changes):
    return replace(gripstack.Observation(1.0, RigStatus("ready"), rig.home_pose(), {}), **changes)


def test_each_state_has_its_words_and_its_next_step(jinzu):
    def said(snapshot=None, **changes):
        return headline(subject, Snapshot(1.0, seeing(jinzu, **changes), **(snapshot or {})))

    subject = subject_of("jinzu")
    assert (said().title, said().action) == ("Ready", "")
    assert headline(subject, NOTHING).title == "No robot"
    unhomed = said(positions={name: 0.0 for name in jinzu.home_pose() if name != "j2"})
    assert unhomed.action == "home" and "of j2." in unhomed.reason
    lost = said(rig=RigStatus("stopped", "motor_j2 fell silent", "board_missing"))
    assert (lost.reason, lost.action) == ("motor_j2 fell silent.", "resume") and "cable" in lost.step
    assert all(said(rig=RigStatus("stopped", "why", cause)).step for cause in (*get_args(RigCause), "a later one"))
    assert said({"stale": "the rig is mute"}).tone == "stale"
    doubt = gripstack.Status(1, "idle", values={"loaded": True, "claimed": False})
    assert said({"statuses": {"hand": doubt}}).title == "May be loaded"
    failed = said({"statuses": {"hand": replace(doubt, stage="failed")}})
    assert failed.step == "The gripper may hold a load. The task Release ends the grip."
    assert "may hold a load" in said({"statuses": {"hand": doubt}}, rig=RigStatus("stopped", "why")).reason
    assert "may hold a load" in said({"statuses": {"hand": doubt}, "stale": "the rig is mute"}).reason
    resumed = said({"statuses": {"hand": gripstack.Status(1, "failed", "the rig is stopped", cause="rig_not_ready")}})
    assert resumed.reason == "A stop ended the last task."
    assert "Check it" in said({"health": [gripstack.Finding("ranger", "error", "is mute", "Check it.")]}).step


def test_names_give_their_units():
    names = "max_force_n", "press_speed_m_s", "table_height_m", "bearing_deg", "max_attempts", "spring_n_m", "s"
    assert [split_unit(name)[1] for name in names] == ["N", "m/s", "m", "°", "", "N/m", ""]
    assert split_unit("press_speed_m_s")[0] == "Press speed"
    assert [show(0.03125, "m"), show(1234.5, "g"), show(math.nan, "N"), show(True)] == ["31.2 mm", "1234 g", "–", "yes"]
    assert [clock(59.96, 1), clock(3605, 0)] == ["1:00.0", "60:05"]


def test_each_joint_and_sensor_is_a_signal_in_peoples_units(jinzu):
    imu = ImuReading((0.0, 0.0, 9.8), (0.0, 0.0, math.pi))
    state = seeing(jinzu, positions={"j7": math.pi / 2}, range=Range(0.0, 0.25), reports={"imu/data_raw": imu})
    signals = Signals(subject_of("jinzu"))
    assert signals.learn(state) and not signals.learn(state)
    readings = {name: (signal.of(state), signal.unit) for name, signal in signals.known.items()}
    assert readings["j7 position"] == (90, "°") and readings["range"] == (250, "mm")
    assert readings["imu/data raw turn rate z"] == (180, "°/s") and readings["j7 speed"] == (None, "°/s")
    assert signals.known["range"].of(replace(state, range=Range(0.0, math.inf))) is None


@pytest.mark.parametrize(
    ("rig", "name", "unit"),
    [
        ("vacuum", "vacuum/pressure", "kPa"),
        ("terrain", "terrain/sensors moving", ""),
        ("puppet", "puppet elbow", "°"),
    ],
)
def test_a_plug_ins_reports_are_signals_without_any_code(rig, name, unit):
    with gripstack.simulate(rig) as robot:
        signals = Signals(subject_of(rig))
        signals.learn(robot.state)
        assert signals.known[name].unit == unit and signals.known[name].of(robot.state) is not None


def test_signals_are_in_the_rigs_order_whichever_board_spoke_first():
    signals = Signals(subject := subject_of("vacuum"))
    signals.learn(seeing(subject.rig, reports={"vacuum/supply": 5e5, "vacuum/pressure": 1e5}))
    assert list(signals.known)[:2] == ["vacuum/pressure", "vacuum/supply"]


def test_only_meshes_that_the_urdf_names_are_given_out_and_only_as_triangles(tmp_path):
    trimesh.creation.box([0.1, 0.2, 0.3]).export(tmp_path / "box.stl")
    (tmp_path / "diary.stl").write_text("a secret")
    (tmp_path / "diary.txt").write_text("a secret")
    names = ["box.stl", "diary.stl", str(tmp_path / "diary.txt"), "missing.stl", "box.stl"]
    visuals = "".join(f'<visual><geometry><mesh filename="{name}"/></geometry></visual>' for name in names)
    model = RobotModel(f'<robot name="r"><link name="base">{visuals}</link></robot>', Path(tmp_path))
    body = Body(Subject("r", model, {}, (), None))
    assert [part["number"] for part in body.arms[0]["links"][0]["parts"]] == [0, 1, 2, 3, 0]
    corners = np.frombuffer(body.mesh(0), "<f4").reshape(-1, 3)
    assert len(corners) == 36 and np.ptp(corners, axis=0) == pytest.approx([0.1, 0.2, 0.3])
    for number in (1, 2, 3, 4, -1):
        with pytest.raises(gripstack.InputError) as refusal:
            body.mesh(number)
        assert "a secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--bag nothing", "there is no bag nothing"),
        ("jinzo", "jinzu"),
        ("jinzu --record-into nowhere", "there is none at nowhere"),
        ("--bag x --record-into .", "not both"),
    ],
)
def test_bad_input_is_refused_before_anything_listens(run, arguments, words):
    status, out, err = run(f"console {arguments}")
    assert status == 2 and words in err and not out
