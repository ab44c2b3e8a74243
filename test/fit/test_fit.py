"""`gripstack exercise --sim` and `gripstack fit`, as a user runs them, on robots whose worlds `fit` is not told."""

import json
import math
import shutil

import pytest
import yaml
from bags.made import CHATTER, cdr, write

import gripstack
from fit.crane import TRUE, crane, true_world
from gripstack.bags.reader import Bag
from gripstack.cli.exercise import exercise
from gripstack.fit.reading import read_recordings
from gripstack.sim.world_file import load_world
from support.disk import full_at
from support.small_rigs import TURNTABLE, rover, turntable


def estimates(out):
    return {(row["part"], row["key"]): row for row in json.loads(out)["estimates"]}


def is_near(row, truth, share=0.2):
    """And within twice its interval, which the truth leaves about once in a thousand times."""
    off = abs(row["value"] - truth)
    return off < share * truth and off < row["high"] - row["low"]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crane")
    exercise(str(crane(folder / "crane.yaml")), folder / "bag", sim=True, world=str(true_world(folder / "true.yaml")))
    return folder


@pytest.fixture
def here(recorded, tmp_path):
    shutil.copytree(recorded, tmp_path, dirs_exist_ok=True)
    return tmp_path


def test_it_finds_the_motors_and_the_link_and_names_the_rest(run, here):
    rig_file = (here / "crane.yaml").read_bytes()
    status, out, told = run("fit crane.yaml bag -o world.yaml --json")

    assert status == 0 and (here / "crane.yaml").read_bytes() == rig_file
    found, result = estimates(out), json.loads(out)
    for joint, motor in TRUE.items():
        assert is_near(found[joint, "free_speed_rad_s"], motor["free_speed_rad_s"], 0.05)
        assert is_near(found[joint, "friction_nm"], motor["friction_nm"])
        assert is_near(found[joint, "inertia_kg_m2"], motor["inertia_kg_m2"], 0.3)
        assert result["duty_errors"][joint]["after"] < result["duty_errors"][joint]["before"] / 2
    assert is_near(found["lift", "stall_torque_nm"], 3.0, 0.1) and found["lift", "stall_torque_nm"]["grade"] == "known"
    assert is_near(found["the link", "latency_ms"], 25, 0.1) and found["the link", "latency_spread_ms"]["high"] < 12

    assert found["pan", "stall_torque_nm"]["value"] is None and "stall_torque_nm of pan: no weight" in told
    assert "stall torque" in found["pan", "friction_nm"]["note"] and not found["lift", "friction_nm"]["note"]
    assert "backlash_deg of pan, lift: no gyroscope" in told
    world = load_world(here / "world.yaml")
    assert world.backlash_deg == 1.5 and world.measured.joints["pan"].backlash_deg is None
    assert world.measured.joints["lift"].stall_torque_nm == pytest.approx(3.0, rel=0.1)
    assert sum(world.latency_ms) / 2 == pytest.approx(25, rel=0.1)
    assert result["motors"]["small"]["free_speed_rad_s"] == pytest.approx((3.2 + 4.5) / 2, rel=0.03)
    assert "inertia_kg_m2" not in result["motors"]["small"]  # one joint has four times the other's
    assert (here / "world.png").read_bytes().startswith(b"\x89PNG")


def test_a_rig_file_that_has_changed_since_gives_the_same_motors_and_another_world_gives_the_rest(run, here):
    crane(here / "crane.yaml", stall_torque_nm=3.3, free_speed_rad_s=3.9, gains={"kp": 8, "ki": 15, "kd": 0.1})
    (here / "start.yaml").write_text(
        "ranger: {noise_mm: 9}\nmeasured: {joints: {pan: {stall_torque_nm: 3.2, free_speed_rad_s: 4}}}"
    )
    found = estimates(run("fit crane.yaml bag -o world.yaml --world start.yaml --json")[1])

    assert is_near(found["pan", "free_speed_rad_s"], 3.2, 0.05) and is_near(found["lift", "stall_torque_nm"], 3.0, 0.1)
    world = load_world(here / "world.yaml")
    assert (world.ranger.noise_mm, world.measured.joints["pan"].stall_torque_nm) == (9, 3.2)
    assert is_near(found["pan", "friction_nm"], 0.15, 0.1) and is_near(found["the link", "latency_ms"], 25, 0.1)


def test_a_driver_that_coasts_between_pulses_gives_the_same_friction(run, tmp_path):
    crane(tmp_path / "crane.yaml", {"driver": "l298n", "pwm": 6, "direction": [7, 8]})
    true_world(tmp_path / "true.yaml")
    assert run("exercise crane.yaml bag --sim --world true.yaml --joint pan")[0] == 0
    found = estimates(run("fit crane.yaml bag -o world.yaml --json")[1])

    pan = load_world(tmp_path / "world.yaml").measured.joints["pan"]
    assert pan.friction_nm / pan.stall_torque_nm == pytest.approx(0.15 / 3.2, rel=0.1)
    assert found["pan", "free_speed_rad_s"]["low"] < 3.2 < found["pan", "free_speed_rad_s"]["high"]
    assert found["lift", "free_speed_rad_s"]["grade"] == "unknown"
    assert "lift" not in load_world(tmp_path / "world.yaml").measured.joints


def test_a_steppers_short_latency_gets_into_the_world_though_its_spread_is_not_shown(run, tmp_path):
    turntable(tmp_path / "table.yaml", "stepper")
    (tmp_path / "true.yaml").write_text("latency_ms: [2, 4]")
    assert run("exercise table.yaml bag --sim --world true.yaml")[0] == 0
    _, out, told = run("fit table.yaml bag -o world.yaml --json")

    found = estimates(out)["the link", "latency_ms"]
    assert (
        found["value"] == pytest.approx(3, abs=2.5)
        and "spread" in found["note"]
        and "the motors of pan: a stepper" in told
    )
    assert sum(load_world(tmp_path / "world.yaml").latency_ms) / 2 == pytest.approx(found["value"], abs=0.1)


@pytest.mark.slow
def test_a_gyroscope_shows_the_backlash_of_the_joint_that_carries_it(run, tmp_path):
    turntable(tmp_path / "table.yaml", imu={"type": "mpu6050", "frame": "chip"})
    flywheel = TURNTABLE.replace("2e-4", "0.03").replace('mass value="0.2"', 'mass value="5"')
    (tmp_path / "turntable.urdf").write_text(flywheel.replace("0.06 0.06 0.06", "0.27 0.27 0.06"))
    (tmp_path / "true.yaml").write_text("measured: {joints: {pan: {backlash_deg: 3}}}")
    assert run("exercise table.yaml bag --sim --world true.yaml")[0] == 0

    assert is_near(estimates(run("fit table.yaml bag -o world.yaml --json")[1])["pan", "backlash_deg"], 3)
    assert load_world(tmp_path / "world.yaml").measured.joints["pan"].backlash_deg == pytest.approx(3, rel=0.2)


@pytest.mark.slow
def test_a_rovers_ranger_and_its_slip(run, tmp_path):
    ranger = {"frame": "imu_link", "type": "hc-sr04", "trigger": 11, "echo": 12}
    path = rover(tmp_path / "rover.yaml", ranger=ranger, imu={"type": "mpu6050", "frame": "imu_link"})
    keys = yaml.safe_load(path.read_text())
    keys["base"] |= {"left_scale": 0.9, "right_scale": 0.9}  # its odometry allows for a part of the slip
    path.write_text(yaml.safe_dump(keys))
    errors = {"noise_mm": 8, "dropouts": 0.2, "ghosts": 0.15}
    (tmp_path / "true.yaml").write_text(yaml.safe_dump({"ranger": errors, "measured": {"wheel_slip": 0.2}}))
    assert run("exercise rover.yaml bag --sim --world true.yaml --listen-s 40")[0] == 0
    found = estimates(run("fit rover.yaml bag -o world.yaml --json")[1])

    assert all(is_near(found["the ranger", key], truth) for key, truth in errors.items())
    assert is_near(found["the base", "wheel_slip"], 0.2)
    world = load_world(tmp_path / "world.yaml")
    assert (world.ranger.dropouts, world.measured.wheel_slip) == pytest.approx((0.2, 0.2), rel=0.2)


def cut_off(here):
    (file,) = (here / "bag").glob("*.mcap")
    data = file.read_bytes()
    file.write_bytes(data[:20_000] + bytes(1000) + data[21_000:])


def rewritten(change):
    def rewrite(here):
        with Bag(here / "bag") as bag:
            entries = [(bag.topics[topic], time, data) for topic, time, data in bag.records()]
        shutil.rmtree(here / "bag")
        write(here / "bag", change(entries))

    return rewrite


@pytest.mark.parametrize(
    ("spoil", "command", "words"),
    [
        (cut_off, "crane.yaml bag", "damaged"),
        (lambda here: (here / "none").mkdir(), "crane.yaml none", "none is not a bag"),
        (lambda here: write(here / "talk", [(CHATTER, 1, cdr("hello"))]), "crane.yaml talk", "no /joint_states"),
        (rewritten(lambda entries: entries[:60]), "crane.yaml bag", "too short"),
        (rewritten(lambda entries: [(t, 2 * at, d) for t, at, d in entries]), "crane.yaml bag", "--use-sim-time"),
        (rewritten(lambda entries: [(t, 1000 * at, d) for t, at, d in entries]), "crane.yaml bag", "limit of 7,200 s"),
        (lambda here: crane(here / "crane.yaml", counts_per_turn=9000), "crane.yaml bag", "19160 counts_per_turn"),
        (lambda here: shutil.copytree(here / "bag", here / "copy"), "crane.yaml bag copy", "the same recording"),
        (None, "vacuum bag", "bag is of another robot than vacuum: its URDF is named 'crane'"),
        (None, "vacuum bag --world true.yaml", "the world is of another robot: it has measured"),
        (None, "crane.yaml bag ./bag/", "is the same recording as bag"),
        (None, "crane.yaml bag --plot crane.urdf", "end its name in"),
        (None, "crane.yaml bag -o crane.yaml", "crane.yaml exists, and is never overwritten"),
        (None, "crane.yaml bag -o true.yaml", "true.yaml exists, and is never overwritten"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(run, here, spoil, command, words):
    if spoil:
        spoil(here)
    before = {path: path.read_bytes() for path in here.rglob("*") if path.is_file()}
    status, out, error = run(f"fit -o world.yaml {command}")

    assert (status, out, error.count("\n")) == (2, "", 1) and words in error
    assert {path: path.read_bytes() for path in here.rglob("*") if path.is_file()} == before


def test_a_bag_without_its_motor_setups_is_fitted_with_a_note_or_refused_if_its_stall_torque_was_another(run, here):
    rewritten(lambda entries: [each for each in entries if "rig/motors" not in each[0].name])(here)
    status, out, told = run("fit crane.yaml bag -o world.yaml --json")
    assert status == 0 and "does not say what free speeds" in told
    assert is_near(estimates(out)["lift", "free_speed_rad_s"], 4.5, 0.05)

    crane(here / "crane.yaml", stall_torque_nm=3.3)
    status, _, error = run("fit crane.yaml bag -o other.yaml")
    assert status == 2 and "recorded with another stall torque for pan" in error


def test_a_robot_that_nobody_commanded_shows_nothing(run, here):
    rewritten(lambda entries: [each for each in entries if "trajectory" not in each[0].name])(here)
    status, _, error = run("fit crane.yaml bag -o world.yaml")

    assert status == 1 and "show nothing to fit" in error and not (here / "world.yaml").exists()


def test_a_full_disk_leaves_the_last_world_whole(run, here):
    rewritten(lambda entries: entries[: len(entries) // 2])(here)
    last = "# A world that gripstack fit found.\nversion: 1\n"
    (here / "world.yaml").write_text(last)
    gripstack.simulate(here / "crane.yaml").close()  # the firmware is built
    with full_at(500):
        status, _, error = run("fit crane.yaml bag -o world.yaml")

    assert status == 1 and error.startswith("gripstack: cannot write world.yaml") and error.count("\n") == 1
    assert (here / "world.yaml").read_text() == last


def test_the_exercise_goes_uphill_within_its_travel_and_its_speed_and_comes_back(recorded):
    tracks = read_recordings([recorded / "bag"], gripstack.load_rig(recorded / "crane.yaml"))[0].tracks
    for name, way in (("pan", 1), ("lift", -1)):  # the pan has no room the other way, and the boom rises
        position = way * tracks[name].position
        assert position.max() == pytest.approx(math.radians(20), abs=0.02) and position.min() > -0.02
        assert abs(position[-1]) < 0.01 and abs(tracks[name].speed).max() < 0.7 * 2
