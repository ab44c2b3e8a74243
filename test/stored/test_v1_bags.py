"""Bags as release 0.1.0 wrote them open whole. Never edit them, or write them again.

`pick` is from the ROS recorder and the others from lock-step. `pick` and `vacuum` were ended by Ctrl-C.
"""

import json
from pathlib import Path

import pytest
from rosbags.highlevel import AnyReader
from typer.testing import CliRunner

from gripstack.cli.main import build_app
from support.programs import wait_for

BAGS = Path(__file__).parent / "v1/bags"


def run(*words):
    result = CliRunner().invoke(build_app(), ["bag", *map(str, words), "--json"], catch_exceptions=False)
    return json.loads(result.stdout)


@pytest.mark.parametrize("name", ["pick", "vacuum", "no_supply"])
def test_info_finds_all_that_another_reader_does(name):
    with AnyReader([BAGS / name]) as bag:
        counts = {each.topic: each.msgcount for each in bag.connections}
    assert {topic["name"]: topic["messages"] for topic in run("info", BAGS / name)["topics"]} == counts


@pytest.mark.parametrize(
    ("name", "flags", "stages"),
    [
        ("pick", ["--rig", "jinzu"], ["start", "fold"]),
        ("vacuum", ["--rig", "vacuum"], ["start", "adapt", "close"]),
        ("no_supply", [], ["start", "failed"]),  # on the bag's own rig
    ],
)
def test_check_decides_the_run_again_from_its_steps(name, flags, stages):
    result = run("check", BAGS / name, *flags)
    [checked] = result["runs"]
    assert (result["exact"], checked["task"], checked["skipped"]) == (True, "pick", None)
    assert [event["stage"] for event in checked["recorded"]] == stages
    assert checked["replayed"][0]["stage"] == "start"


def test_check_says_that_the_vacuum_cycle_has_changed_since():
    result = CliRunner().invoke(build_app(), ["bag", "check", str(BAGS / "vacuum"), "--rig", "vacuum"])
    assert "table_error_m, and may have decided otherwise" in " ".join(result.output.split())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "flags", "played", "withheld"),
    [
        ("pick", ["--rate", 100], 1172, {"/joint_trajectory", "/joint_effort_limits"}),
        ("vacuum", ["--commands"], 633, set()),
    ],
)
def test_play_publishes_every_message_and_commands_only_when_asked(probe, programs, name, flags, played, withheld):
    from trajectory_msgs.msg import JointTrajectory

    heard = probe.listen(JointTrajectory, "/joint_trajectory")
    playing = programs("bag", "play", BAGS / name, "--json", *flags)
    assert playing.wait() == 0
    assert (playing.json["played"], set(playing.json["not_played"])) == (played, withheld)
    wait_for(lambda: len(heard) == (0 if withheld else 10), lambda: len(heard))
