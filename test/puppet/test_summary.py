"""What the puppet's panel shows."""

import math

import pytest

from gripstack import Observation, Snapshot, Status, load_rig
from gripstack.console.snapshot import Stage
from gripstack.core.behaviour.exchange import UNHEARD
from gripstack.puppet.board.driver import JointSample
from gripstack.puppet.joint_map import Pair, read_pairs, write_pairs
from gripstack.puppet.summary import compare, mode
from puppet.arms import Theatre


@pytest.fixture(scope="module")
def rig():
    return load_rig("puppet")


def snapshot(puppet, follower, *statuses):
    reports = {"puppet/joint_states": JointSample(0.0, puppet)} if puppet else {}
    stages = [Stage(0.0, "puppet", status) for status in statuses]
    state = Observation(0.0, UNHEARD, follower, {}, reports=reports)
    return Snapshot(0.0, state, {"puppet": statuses[-1]} if statuses else {}, {"puppet": stages})


def test_before_any_run_joints_of_equal_names_are_compared(rig):
    waist, elbow = compare(snapshot({"waist": 0.5, "elbow": 0.1}, {"waist": 0.2}), rig)
    assert (waist.wanted, waist.position, waist.difference) == pytest.approx((0.5, 0.2, -0.3))
    assert [waist.share(each) for each in (rig.model.joints["waist"].lower, 0, 9)] == pytest.approx([0, 0.5, 1])
    assert math.isnan(elbow.difference) and not elbow.is_broken  # the follower's is not homed


def test_a_run_is_compared_through_its_own_joint_map(rig, tmp_path):
    joints = "tilt: {puppet: shoulder, sign: -1, scale: 0.5, offset_deg: -10}, finger: {puppet: gripper, scale: 0.03}"
    (path := tmp_path / "map.yaml").write_text(f"version: 1\njoints: {{{joints}}}")
    theatre = Theatre("stranger", {"shoulder": 0.4, "gripper": 0.5}, {"tilt": -0.3}, path)
    theatre.mirror.engage(theatre.settings)
    tilt, finger = compare(snapshot(theatre.puppet, theatre.arm.pose, theatre.mirror.status), rig)
    assert (tilt.wanted, tilt.position) == pytest.approx((-0.2 - math.radians(10), -0.3), abs=1e-5)
    assert (finger.wanted, finger.pair.slides, tilt.pair.slides) == (pytest.approx(0.015), True, False)


def test_pairs_are_read_as_they_were_written_and_other_text_is_no_pair():
    pairs = [Pair("a", "a"), Pair("b", "c", -1e-5, -2.5), Pair("d", "7", slides=True)]
    assert read_pairs(write_pairs(pairs)) == pairs
    assert read_pairs("a = nan × b, nonsense, ") == []


@pytest.mark.parametrize(
    ("puppet", "stages", "title", "words"),
    [
        ({}, [], "No puppet", "will show here"),
        ({"waist": 0.0}, ["done"], "Not engaged", "Once engaged"),
        ({"waist": 0.0}, ["approach"], "Approaching", "slowly"),
        ({"waist": 0.0}, ["mirroring"], "Mirroring", "released"),
        ({"waist": 0.0}, ["mirroring", "clutched"], "Clutch pressed", "rests"),
        ({"waist": 0.0}, ["clutched", "mirroring"], "Mirroring", "offset"),
        ({"waist": 0.0, "elbow": math.nan}, ["failed"], "Broken wiper", "at elbow."),
    ],
)
def test_it_names_the_clutch_and_a_broken_wiper(rig, puppet, stages, title, words):
    seen = snapshot(puppet, {}, *(Status(1, stage) for stage in stages))
    shown = mode(seen, compare(seen, rig))
    assert shown.title == title and words in shown.words
