"""`bag export --format lerobot`. The files are read as LeRobot reads them, with pandas."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bags import made
from bags.export.scripted import BEGIN, Script, urdf, waving
from gripstack.bags import messages
from gripstack.bags.export import lerobot
from gripstack.bags.transcript import Transcript
from gripstack.bags.writer import BagWriter
from gripstack.core.behaviour import topics
from gripstack.core.behaviour.base import BaseBehaviour
from gripstack.core.behaviour.catalog import rig_observer
from gripstack.core.behaviour.statuses import MOTION_STATUS, RIG_STATUS
from gripstack.core.control.motions import MotionStatus
from gripstack.core.control.rig import RigStatus
from gripstack.core.control.trajectory import Point, Trajectory
from gripstack.core.control.wheels import Odometry
from gripstack.sim.hardware import Hardware
from gripstack.sim.lockstep import Lockstep
from gripstack.sim.scene import Scene
from support.bases import wheeled

FLAGS = "--format lerobot --rate-hz 10"


def meta(name):
    return json.loads(Path(f"out/meta/{name}.json").read_text())


def feature(key):
    """With a column for each of its names."""
    rows = np.stack(pd.read_parquet("out/data")[key])
    return pd.DataFrame(rows.reshape(len(rows), -1), columns=meta("info")["features"][key]["names"])


@pytest.fixture
def actions(export, tmp_path):
    def actions(script, flags=""):
        script.save(tmp_path / "bag")
        export(f"bag {FLAGS} --task wave {flags}")
        return {name: pytest.approx(list(values), abs=1e-6) for name, values in feature("action").items()}

    return actions


def test_the_action_is_the_set_point_of_the_next_frame_and_not_the_state(actions):
    ramp = [0.5 + step / 10 for step in range(1, 11)]
    assert actions(waving()) == {"elbow.position_rad": [0.5] * 5 + ramp + [1.5] * 5}
    state = feature("observation.state")
    assert list(state) == ["elbow.position_rad", "slide.position_m"] and set(state["elbow.position_rad"]) == {0.5}
    assert pd.read_parquet("out/data")["action"].dtype == np.float32  # LeRobot takes one number only as a scalar


def test_a_trajectory_with_velocities_is_a_cubic(actions):
    path = Trajectory(["elbow"], [Point(1.0, [1.5], [0.0])])
    smooth = [0.5 + 3 * (step / 10) ** 2 - 2 * (step / 10) ** 3 for step in range(1, 11)]
    assert actions(Script().still(0, 1).put(0, topics.TRAJECTORY, path)) == {"elbow.position_rad": smooth}


def test_a_takeover_stops_the_other_joints_and_a_halt_stops_all(actions):
    script = Script().still(0, 0.6).move(0, 1, elbow=1.5, slide=1.1).move(0.2, 1, elbow=-0.3).move(0.4, 0)
    assert actions(script) == {
        "elbow.position_rad": [0.6, 0.7, 0.6, 0.5, 0.5, 0.5],
        "slide.position_m": [0.2, 0.3, 0.3, 0.3, 0.3, 0.3],
    }


def test_a_refused_trajectory_never_counts_and_a_failed_one_ends_there(actions):
    script = Script().still(0, 0.5).move(0, 1, "a", elbow=1.5).put(0, MOTION_STATUS, MotionStatus(1, "a", "moving"))
    script.move(0.11, 0, "b", elbow=9).put(0.12, MOTION_STATUS, MotionStatus(2, "b", "failed", "no", "refused"))
    script.move(0.15, 1, "a", elbow=math.nan).put(0.16, MOTION_STATUS, MotionStatus(3, "a", "failed", "no", "refused"))
    script.put(0.3, MOTION_STATUS, MotionStatus(1, "a", "failed", "behind", "lagging"))
    assert actions(script) == {"elbow.position_rad": [0.6, 0.7, 0.8, 0.8, 0.8]}


def test_a_stamped_trajectory_is_timed_by_the_robots_clock(actions):
    script, states = Script(), topics.JointStates({"elbow": 0.0}, {"elbow": 0.0}, {"elbow": 0.0})
    for tick in range(5):
        script.put(tick / 10, topics.JOINT_STATES, states, stamp=7 * BEGIN + tick / 10)
    script.move(0, 0.1, stamp=7 * BEGIN + 0.3, elbow=0.4)
    assert actions(script) == {"elbow.position_rad": [0.1, 0.2, 0.3, 0.4]}


def test_the_base_caps_and_boards_commands_are_actions_too(actions):
    script = Script().still(0, 0.6).put(0.1, topics.cmd_vel(True), (0.2, -1.0))
    for tick in range(7):
        script.put(tick / 10, topics.odometry(), Odometry(speed=0.125))
    script.put(0.1, topics.EFFORT_LIMITS, topics.EffortLimits({"elbow": 2.0}))
    script.put(0.3, topics.EFFORT_LIMITS, topics.EffortLimits({"elbow": math.inf}))
    script.make(0.2, "cup/setpoint", "sensor_msgs/msg/FluidPressure", fluid_pressure=6e4)
    script.make(0.4, "lock/command", "std_msgs/msg/Bool", data=True)
    assert actions(script) == {
        "base.speed_m_s": [0, 0.2, 0.2, 0, 0, 0],
        "base.turn_rate_rad_s": [0, -1, -1, 0, 0, 0],
        "cup.setpoint.fluid_pressure_pa": [101_325, 101_325, 6e4, 6e4, 6e4, 6e4],
        "elbow.effort_limit_nm": [5, 2, 2, 5, 5, 5],
        "lock.command.data": [0, 0, 0, 0, 1, 1],
    }
    assert feature("observation.state").iloc[0, :2].to_dict() == {"base.speed_m_s": 0.125, "base.turn_rate_rad_s": 0}


@pytest.mark.parametrize(("flags", "frames"), [("", 7), ("--cmd-vel-timeout-s 0.45", 4)])
def test_a_rover_drives_for_as_long_as_its_rig_file_says(export, tmp_path, flags, frames):
    rig = wheeled(tmp_path, {"l": (0, 0.08, 0.04), "r": (0, -0.08, 0.04)}, cmd_vel_timeout_s=0.75)
    rover = BaseBehaviour("rover", ())

    def nudge():
        rover.command.twist = (0.125, 0.0)
        while True:
            yield

    with BagWriter(tmp_path / "bag") as bag:
        loop = Lockstep(Hardware(rig, Scene()), Transcript(bag, rig, rig_observer(rig), ["rover/nudge"], {}).add)
        loop.bring_up()
        loop.step_with(rover)
        rover.start(nudge)
        for _ in range(100):
            loop.step_with(rover)
    assert export(f"bag {FLAGS} {flags}")["notes"] == []
    assert list(feature("action")["base.speed_m_s"]) == [0.125] * frames + [0] * (9 - frames)


def test_a_base_that_is_sent_sideways_has_that_speed_in_its_state_too(actions):
    script, sideways = Script().still(0, 0.2), messages.make("geometry_msgs/msg/Vector3", y=0.25)
    script.put(0, topics.odometry(), Odometry(sideways_speed=0.125))
    script.make(0, "cmd_vel", "geometry_msgs/msg/Twist", linear=sideways)
    assert actions(script)["base.sideways_speed_m_s"] == [0.25, 0.25]
    assert list(feature("observation.state").iloc[0, :3]) == [0, 0, 0.125]


def test_a_time_out_that_the_bag_lacks_is_said_to_be_a_guess(export, tmp_path):
    waving().put(0, topics.cmd_vel(False), (0.2, 0)).save(tmp_path / "bag")
    assert "give --cmd-vel-timeout-s" in export(f"bag {FLAGS}")["notes"][0]


def test_a_halt_and_a_stop_end_a_cmd_vel(actions):
    script = Script().still(0, 0.6).put(0, topics.BASE_TIMEOUT, 2).put(0, topics.cmd_vel(False), (0.2, 0))
    script.move(0.1, 0).put(0.3, topics.cmd_vel(False), (0.3, 0)).put(0.4, RIG_STATUS, RigStatus("stopped"))
    assert actions(script)["base.speed_m_s"] == [0.2, 0, 0, 0.3, 0, 0]


@pytest.mark.parametrize(
    "sign",
    [
        (MOTION_STATUS, MotionStatus(2, "", "moving")),
        (RIG_STATUS, RigStatus("homing")),
        (RIG_STATUS, RigStatus("stopped")),
    ],
)
def test_a_joint_that_was_moved_between_runs_has_left_its_set_point_and_a_squeezing_one_has_not(actions, sign):
    script = Script().still(0, 0.5).move(0, 0.1, elbow=0.5, slide=0.9)
    script.put(0, MOTION_STATUS, MotionStatus(1, "", "moving")).put(0.5, *sign).still(0.6, 1.4, elbow=2, slide=0.1)
    script.stage(1, 1, "start").move(1.2, 0.2, elbow=3)
    assert actions(script) == {"elbow.position_rad": [2, 2, 2.5, 3], "slide.position_m": [0.9] * 4}


@pytest.mark.parametrize("sign", [(MOTION_STATUS, MotionStatus(2, "", "moving")), (RIG_STATUS, RigStatus("homing"))])
def test_an_action_without_a_label_or_homing_is_no_part_of_an_episode(refusal, tmp_path, sign):
    waving().put(0.5, MOTION_STATUS, MotionStatus(1, "", "moving")).put(1.8, *sign).save(tmp_path / "bag")
    assert "moved by what no bag holds" in refusal(f"bag {FLAGS}")


def test_a_status_may_overtake_its_trajectory_and_homing_may_come_first(actions):
    script = waving().put(0.1, RIG_STATUS, RigStatus("homing")).put(0.49, MOTION_STATUS, MotionStatus(1, "", "moving"))
    assert "elbow.position_rad" in actions(script)


def test_a_slow_sensor_is_known_until_its_next_reading_is_overdue(export, tmp_path):
    script = waving().still(2.1, 4).stage(2, 2, "start")
    for tick in range(5):
        script.ping(tick / 2, 1.0)
    script.save(tmp_path / "bag")
    export(f"bag {FLAGS}")
    assert list(feature("observation.environment_known")["range.range_m"]) == [1] * 31 + [0] * 9


def test_sensors_are_finite_and_say_when_they_have_no_reading_and_a_leader_is_not_observed(export, tmp_path):
    script = waving().joints(0, "leader/joint_states", elbow=1.0)
    for tick, distance in enumerate([1.0, math.nan, math.inf, -math.inf, 2.0], 1):
        script.ping(tick / 10, distance)
    script.make(0, "camera", "sensor_msgs/msg/Image").save(tmp_path / "bag")
    assert export(f"bag {FLAGS}")["left_out"] == ["bag: /camera, since no feature can hold it"]
    values, known = (feature(f"observation.environment_{name}")[:8].to_dict("list") for name in ("state", "known"))
    assert values == {"range.range_m": [0, 1, 1, 4, 0.25, 2, 2, 2]}
    assert known == {"range.range_m": [0, 1, 0, 0, 0, 1, 1, 1]}


def test_episodes_tasks_files_and_statistics_agree_with_the_frames(export, tmp_path, monkeypatch):
    monkeypatch.setattr(lerobot, "FILE_MB", 0)
    monkeypatch.setattr(lerobot, "FILES_PER_CHUNK", 2)
    waving().save(tmp_path / "a")
    script = Script("left").still(0, 3, elbow=-1, slide=0.3).move(0, 3, elbow=2).stage(0.5, 1, "start", group="nod")
    script.stage(1, 1, "holding", group="nod").stage(2, 2, "start", group="nod").save(tmp_path / "b")
    export(f"a b {FLAGS}")
    info, episodes = meta("info"), pd.read_parquet("out/meta/episodes")
    assert pd.read_parquet("out/meta/tasks.parquet")["task_index"].to_dict() == {"wave": 0, "nod": 1}
    assert [info[key] for key in ("total_episodes", "total_frames", "total_tasks", "robot_type")] == [3, 35, 2, "arm"]
    assert list(episodes["gripstack/ending"]) == ["done", "holding", "unfinished"]
    for episode, length, task in zip(episodes.to_dict("records"), (20, 5, 10), (0, 1, 1), strict=True):
        file = info["data_path"].format(chunk_index=episode["data/chunk_index"], file_index=episode["data/file_index"])
        own = pd.read_parquet(f"out/{file}")
        assert list(own["index"]) == list(range(episode["dataset_from_index"], episode["dataset_to_index"]))
        assert list(own["timestamp"]) == pytest.approx(np.arange(length) / 10) and set(own["task_index"]) == {task}
        assert episode["stats/action/q50"] == pytest.approx([own["action"].median()])
    assert set(meta("stats")) == set(info["features"]) == set(own)
    for key, told in meta("stats").items():
        frames = feature(key).astype(float)
        found = {"min": frames.min(), "max": frames.max(), "mean": frames.mean(), "std": frames.std(ddof=0)}
        assert all(told[name] == pytest.approx(list(each)) for name, each in found.items()) and told["count"] == [35]


def test_runs_that_failed_have_a_gap_or_lack_their_command_are_named_and_left_out(export, tmp_path):
    script = waving().still(2.1, 3.5).still(4, 6).stage(2.5, 2, "start").stage(3, 2, "failed")
    script.stage(3, 3, "start").stage(4.5, 3, "done").stage(5, 4, "start")
    script.put(5.5, MOTION_STATUS, MotionStatus(9, "an action", "moving")).save(tmp_path / "bag")
    result = export(f"bag {FLAGS}")
    told = ["run 2 of wave, which ended in `failed`", "run 4 of wave, since joints were moved", "at 3.80 s elbow"]
    assert all(part in line for part, line in zip(told, result["left_out"], strict=True))
    assert [each["run"] for each in result["episodes"]] == [1]
    assert [each["run"] for each in export(f"bag {FLAGS} --failed-runs --max-age-s 1", "all")["episodes"]] == [1, 2, 3]


def test_joints_are_in_the_urdfs_order_whatever_that_of_the_bag(actions):
    script = Script(model=urdf(turning="wrist")).still(0, 1, slide=0, wrist=0).move(0, 1, slide=1, wrist=1)
    assert list(actions(script)) == list(feature("observation.state")) == ["wrist.position_rad", "slide.position_m"]


def test_an_episode_begins_when_all_joints_are_known(actions):
    script = Script().still(0, 0.2, elbow=0.5).still(0.3, 0.5).move(0, 1, elbow=1.5)
    assert actions(script) == {"elbow.position_rad": [0.9, 1.0]}


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("bag other", "other is of another robot than bag"),
        ("bag bare --task wave", "bare has other joints than bag"),
        ("two", "choose with --namespace left or right"),
        ("chatter", "holds no robot"),
        ("idle", "give --task"),
        ("idle --task rest", "nothing was commanded"),
        ("bag --rate-hz 12.5", "whole number"),
        ("bag --topic odom", "--topic is for tables"),
    ],
)
def test_what_is_no_data_set_gets_one_line_and_leaves_nothing(refusal, tmp_path, arguments, reason):
    makers = {
        "bag": waving().save,
        "other": lambda path: waving(model=urdf("crane")).save(path),
        "bare": lambda path: Script(model="").still(0, 1, knee=0).move(0, 1, knee=1).save(path),
        "two": lambda path: waving("left").save(path, waving("right")),
        "chatter": lambda path: made.write(path, [(made.CHATTER, 1, made.cdr("a"))]),
        "idle": lambda path: Script().still(0, 1).save(path),
    }
    for name in makers.keys() & arguments.split():
        makers[name](tmp_path / name)
    assert reason in refusal(f"{arguments} --format lerobot")


@pytest.mark.slow
def test_a_pick_follows_its_actions(run, export):
    assert run("demo pick --no-ros --world ideal --record bag")[0] == 0
    assert [(each["task"], each["ending"]) for each in export("bag --format lerobot")["episodes"]] == [
        ("hand/pick", "holding")
    ]
    action, state = feature("action"), feature("observation.state")
    assert list(action)[:12] == list(state) and "left_wheel.position_rad" not in state
    apart = (action[list(state)][:-1] - state[1:].to_numpy()).abs()
    assert apart.median().max() < 0.01
    assert apart.filter(like="position").iloc[-1].max() > 0.02  # a finger that squeezes is short of its set point
