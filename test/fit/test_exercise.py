"""What keeps `gripstack exercise` safe, and the same command on a running rig."""

import json
import math
import subprocess

import numpy as np
import pytest

import gripstack
from fit.crane import crane, true_world
from gripstack import GripstackError
from gripstack.fit.exercise import Plan, exercise, make_plan
from support.programs import PATIENCE

SIZES = {"turn": math.radians(20), "slide": 0.02, "back": 0.3, "listen": 0}


def test_a_move_that_would_hit_a_link_is_shortened_or_left_out(jinzu):
    wide = SIZES | {"turn": math.radians(80)}
    free, low, lower = ({"j2": math.radians(j2), "j3": math.radians(j3)} for j2, j3 in ((10, 0), (24, 20), (24, 40)))
    travels = [make_plan(jinzu, jinzu.home_pose() | pose, ["j5"], **wide).travels["j5"] for pose in (free, low)]
    assert travels[0] == pytest.approx(math.radians(80)) and travels[1] < math.radians(41)

    plan = make_plan(jinzu, jinzu.home_pose() | lower, ["j2", "j5"], **wide)
    assert list(plan.travels) == ["j2"] and "would hit" in plan.left_out["j5"]


def test_half_a_move_uphill_comes_before_a_whole_one_down_and_one_count_decides_nothing(tmp_path):
    rig = gripstack.load_rig(crane(tmp_path / "crane.yaml"))
    for middle in (0.3495, 0.3505):
        plan = make_plan(rig, {"pan": middle, "lift": -0.3}, **SIZES)
        assert plan.travels == pytest.approx({"pan": math.radians(20), "lift": -math.radians(10)})


def test_a_joint_that_its_load_already_strains_moves_only_slowly(tmp_path):
    weak = {"free_speed_rad_s": 4, "stall_torque_nm": 1.1}  # its boom weighs 0.49 N·m, and it may use three quarters
    world, seen = gripstack.World(measured={"joints": {"lift": weak}}), []
    with gripstack.simulate(crane(tmp_path / "crane.yaml", hold_torque_nm=2.5), world=world) as robot:
        robot.run(watched, make_plan(robot.rig, robot.state.positions, ["lift"], **SIZES), seen)

    steps = np.diff([state.positions["lift"] for state in seen[::10]])
    assert np.count_nonzero(np.diff(np.sign(steps[np.abs(steps) > 0.005]))) == 3  # twice up and down, and no hops


def watched(run, plan, seen):
    for _ in exercise(run, plan):
        seen.append(run.state)
        yield


def test_it_ends_when_a_touch_sensor_feels_something(jinzu, tmp_path):
    post = "{radius_mm: 15, height_mm: 680, mass_g: 20000, friction: 1, distance_mm: -90, offset_mm: 200}"
    (tmp_path / "scene.yaml").write_text(f"desk: {{height_mm: 0}}\nobjects: {{post: {post}}}")
    with gripstack.simulate("jinzu", scene=tmp_path / "scene.yaml") as robot:
        start = robot.state.positions
        with pytest.raises(GripstackError, match="touched something: give it more room"):
            robot.run(exercise, Plan(start, {"j2": 0.3}, {}, 0, 0))  # down, onto the post
        assert robot.state.positions["j2"] - start["j2"] < 0.1


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--sim --joint boom", "unknown joint 'boom'"),
        ("--sim --travel-deg 500", "--travel-deg must be from 2 to 180"),
        ("--sim --namespace left", "leave --namespace and --network out"),
        ("--world ideal", "are for a simulated robot"),
    ],
)
def test_bad_flags_leave_no_bag(run, tmp_path, flags, words):
    crane(tmp_path / "crane.yaml")
    status, _, error = run(f"exercise crane.yaml bag {flags}")

    assert status == 2 and words in error and not (tmp_path / "bag").exists()


def test_a_robot_that_holds_something_is_not_moved(run, monkeypatch, tmp_path, has_ros):
    robot = gripstack.simulate("vacuum")
    robot.call("vacuum/pick", payload_kg=0.05)
    before = robot.state.positions
    monkeypatch.setattr("gripstack.script.connect", lambda *_: robot)
    status, _, error = run("exercise vacuum bag --yes")

    assert status == 1 and "vacuum may be holding something" in error
    assert robot.state.positions == before and not (tmp_path / "bag").exists()


@pytest.mark.parametrize(
    ("meanwhile", "words"),
    [(lambda robot: robot.move({"lift": 0.3}), "lift has moved since"), (lambda robot: robot.stop(), "is stopped")],
)
def test_a_robot_that_changes_while_the_user_is_asked_is_not_moved(
    run, monkeypatch, tmp_path, has_ros, meanwhile, words
):
    robot = gripstack.simulate(crane(tmp_path / "crane.yaml"))
    monkeypatch.setattr("gripstack.script.connect", lambda *_: robot)
    monkeypatch.setattr("gripstack.cli.bringup.go_ahead", lambda *_: (meanwhile(robot), robot.wait(0.1)))
    status, out, error = run("exercise crane.yaml bag")

    assert status == 1 and "pan goes from" in out and words in error and not (tmp_path / "bag").exists()


@pytest.mark.slow
def test_a_running_rig_is_asked_about_exercised_recorded_and_fitted(probe, programs, run, tmp_path):
    rig, bag = crane(tmp_path / "crane.yaml"), tmp_path / "bag"
    programs("up", rig, "--sim", "--world", true_world(tmp_path / "true.yaml"), "--namespace", "left")
    gripstack.connect(rig, "left", timeout=PATIENCE).close()
    exercising = programs("exercise", rig, bag, "--joint", "lift", "--namespace", "left", stdin=subprocess.PIPE)
    exercising.says("lift goes from")
    assert not bag.exists()
    exercising.process.stdin.write(b"\n")
    exercising.process.stdin.close()
    assert exercising.wait() == 0

    found = {
        (row["part"], row["key"]): row["value"]
        for row in json.loads(run("fit crane.yaml bag -o w.yaml --json")[1])["estimates"]
    }
    assert found["lift", "free_speed_rad_s"] == pytest.approx(4.5, rel=0.1)
    assert found["lift", "stall_torque_nm"] == pytest.approx(3.0, rel=0.2)
