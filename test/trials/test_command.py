"""`gripstack trials TASK` on this computer, with a task that costs nothing."""

import json
import os
import shlex
import signal
import sys
from pathlib import Path
from random import Random

import pytest
from PIL import Image

from gripstack.cli.trial_report import _table
from gripstack.sim.world import REAL
from gripstack.trials.summary import summarise
from gripstack.trials.trial import Cell, Outcome
from support.disk import full_at
from support.programs import ending, wait_for

ROLLS = [Random(seed).random() for seed in range(100)]


@pytest.fixture
def roll(dice, run):
    """Gives the exit status, the JSON and the rest."""

    def roll(flags):
        status, out, err = run(f"trials dice --jobs 1 --json {flags}")
        return status, json.loads(out), err

    return roll


def test_a_sweep_has_the_same_seeds_in_each_cell(roll, tmp_path):
    flags = "--count 10 --seed 3 --world real --world ideal --vary flag.chance=0.3,0.8 --plot rates.png"
    status, found, _ = roll(flags)
    low, high = (sum(each < chance for each in ROLLS[3:13]) for chance in (0.3, 0.8))
    assert (status, [cell["successes"] for cell in found["cells"]]) == (0, [low, high, low, high])
    assert found["cells"][3]["cell"] == {"world": "ideal", "flag.chance": "0.8"}
    assert (found["cells"][3]["gained"], found["cells"][3]["lost"], found["success_rate"]) == (high - low, 0, low / 10)
    assert [trial["seed"] for trial in found["trials"]] == [*range(3, 13)] * 4
    assert [found["trials"][index]["latency"] for index in (0, 20)] == [[1, 20], [0, 0]]
    assert found["trials"][0]["unknown"] is None
    assert Image.open(tmp_path / "rates.png").width > 1000


def test_a_rate_just_short_of_all_is_not_rounded_to_100():
    cells = [Cell(REAL, {}, [], {"a": text}) for text in "12"]
    good, bad = (Outcome({"success": success}) for success in (True, False))
    _, rates, differences = (
        list(column.cells) for column in _table(summarise(cells, [[good] * 1000, [good] * 999 + [bad]])).columns[1:]
    )
    assert (rates[1], differences[1]) == ("99.9 (99.4 to 100.0)", "-0.1 (-0.6 to +0.3)")


def test_a_sweep_of_a_key_that_was_measured_says_so(roll, tmp_path):
    joints = "{a: {backlash_deg: 0}, b: {stall_torque_nm: 3}}"
    (tmp_path / "fitted.yaml").write_text(f"measured: {{wheel_slip: 0, joints: {joints}}}")
    keys = "--vary world.wheel_slip=0,0.2 --vary world.backlash_deg=3 --vary world.supply_sag=0.2"
    status, _, err = roll(f"--count 1 --world real --world fitted.yaml {keys}")
    assert status == 0 and "In real" not in err
    for key, parts in {"wheel_slip": "the wheels", "backlash_deg": "a", "supply_sag": "b"}.items():
        assert " ".join(err.split()).count(f"In fitted.yaml, world.{key} changes nothing for {parts}:") == 2


def test_without_a_data_folder_it_names_the_way_out(roll, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "file"))
    status, found, _ = roll("--count 1")
    assert status == 1 and found["reason"].endswith("name a file with --results")


def test_it_resumes_without_being_told_a_file_and_goes_on_to_more_seeds(roll, dice, data_home):
    _, first, _ = roll("--count 2")
    assert Path(first["results"]).is_relative_to(data_home)
    assert roll("--count 2")[1]["trials"] == first["trials"]
    assert roll("--count 3")[1]["trials"][:2] == first["trials"]
    assert dice.seeds() == [0, 1, 2]


def test_results_from_before_an_edit_of_a_file_or_of_the_code_do_not_count(roll, dice, tmp_path):
    flags = "--count 1 --notes notes.txt --results kept.jsonl"
    for text in ("old", "new"):
        (tmp_path / "notes.txt").write_text(text)
        assert roll(flags)[1]["trials"][0]["notes"] == text
    with Path(sys.modules["dice"].__file__).open("a") as source:
        source.write("# one more line\n")
    _, found, err = roll(flags)
    assert (len(found["trials"]), dice.seeds(), len(dice.kept(tmp_path / "kept.jsonl"))) == (1, [0, 0, 0], 3)
    assert "2 results of other seeds, settings or code" in err


def test_a_crash_is_told_apart_and_tried_again_by_the_same_command(roll, dice, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    dice.set("bug", 1)
    dice.set("abort", 2)
    status, found, err = roll("--count 4 --chance 1")
    assert (status, found["success"], found["success_rate"]) == (1, False, 1)
    assert [trial["seed"] for trial in found["trials"]] == [0, 3]
    bug, abort = (crash["crash"] for crash in found["crashes"])
    assert bug.startswith("ZeroDivisionError: a bug (dice.py, line") and "SIGKILL" in abort
    assert "2 of the trials crashed" in err and "--replay 3" in err
    assert list(tmp_path.iterdir()) == []
    dice.clear("bug", 1)
    dice.clear("abort", 2)
    status, found, _ = roll("--count 4 --chance 1")
    assert (status, len(found["trials"]), dice.seeds()) == (0, 4, [0, 1, 1, 2, 2, 2, 3])


def test_a_failures_command_gives_the_same_trial_from_any_folder(dice, monkeypatch, capsys, run, tmp_path):
    from gripstack.cli.main import main

    def run_words(*words):
        monkeypatch.setattr(sys, "argv", list(words))
        with pytest.raises(SystemExit):
            main()
        return capsys.readouterr()

    (tmp_path / "it's $HOME.txt").write_text("mine")
    flags = ["--word=-x; `rm` 'a'", "--no-loud", "--notes", "it's $HOME.txt", "--seed", "4", "--count", "2"]
    flags += ["--vary", "world.latency_ms=[1,2],[3,4]", "--vary", "flag.chance=0", "--jobs", "1", "--json"]
    out, err = run_words("gripstack", "trials", "dice", *flags)
    last = json.loads(out)["trials"][-1]
    assert (last["word"], last["notes"], last["latency"], last["seed"]) == ("-x; `rm` 'a'", "mine", [3, 4], 5)
    assert last["replay"] in err
    monkeypatch.chdir(dice.folder)
    out, err = run_words(*shlex.split(last["replay"]), "--json")
    assert "There is no video" in err and "wrote" not in err  # a die has nothing to draw
    assert json.loads(out.splitlines()[-1]) | {"cell": last["cell"], "replay": last["replay"]} == last


def test_a_full_disk_gets_one_message_and_loses_nothing(roll, dice, tmp_path):
    with full_at(2000):
        status, found, _ = roll("--count 8 --results kept.jsonl")
    kept = dice.kept(tmp_path / "kept.jsonl")
    assert status == 1 and 0 < len(kept) < 8
    assert found["reason"].startswith("cannot add to kept.jsonl") and f"has {len(kept)} of the 8" in found["reason"]
    assert len(roll("--count 8 --results kept.jsonl")[1]["trials"]) == 8
    assert dice.kept(tmp_path / "kept.jsonl")[: len(kept)] == kept and dice.seeds().count(0) == 1


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--vary chance", "--vary takes NAME=VALUE,VALUE"),
        ("--vary flag.chance=1,,2", "--vary takes NAME=VALUE,VALUE"),
        ("--vary flag.chance=1,1", "has one value twice"),
        ("--vary flag.chance=1,x", "--vary flag.chance: Input should be a valid number"),
        ("--vary flag.chanse=1,2", "did you mean 'chance'"),
        ("--vary flag.chance=1,2 --chance 3", "contradict each other"),
        ("--vary force_n=1,2", "has no --set"),
        ("--vary world=real,ideal", "repeat --world"),
        ("--vary world.ranger.ghost=0,1", "did you mean 'ghosts'"),
        ("--vary world.backlash_deg=1,nan", "backlash_deg: Input should be a finite number"),
        ("--vary world.backlash_deg.x=1,2", "backlash_deg has no keys"),
        ("--world lost.yaml", "cannot read lost.yaml"),
        ("--vary flag.word=" + ",".join(map(str, range(101))), "over the limit of 100"),
        ("--count 1000000000", "over the limit of 100,000"),
        ("--notes lost.txt", "cannot read lost.txt"),
        ("--scene desk.yaml", "takes no --scene"),
        ("--video a.mp4", "give its number with --replay"),
        ("--replay 1 --world real --world ideal", "--replay runs one trial"),
        ("--results nowhere/a.jsonl", "cannot write nowhere/a.jsonl"),
        ("--results /dev/null", "no ordinary file"),
        ("--results a.png --plot a.png", "named twice"),
        ("--scheduler localhost", "takes an address"),
        ("--scheduler=", "takes an address"),
        ("--scheduler 127.0.0.1:1 --jobs 2", "--jobs is for this computer"),
    ],
)
def test_bad_input_is_named_and_no_trial_runs(dice, run, flags, words):
    status, out, err = run(f"trials dice {flags}")
    assert (status, out, dice.calls()) == (2, "", [])
    assert words in err


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_all_its_processes_and_the_same_command_goes_on(dice, programs, tmp_path, how):
    """One process is in a trial, and the other idle."""
    command = ("trials", "dice", "--count", 3, "--jobs", 2, "--results", path := tmp_path / "kept.jsonl")
    dice.set("shut", 1)
    first = programs(*command)
    wait_for(lambda: first.stdout.count("rolled") == 2 and dice.seeds() == [0, 1, 2])
    assert len(dice.kept(path)) == 2
    if how == signal.SIGKILL:
        second = programs(*command)
        assert second.wait() == 2 and "other trials are writing" in second.stderr
    with ending([pid for _, pid in dice.calls()]):
        os.killpg(first.process.pid, how)
        first.wait()
    assert "Traceback" not in first.stderr
    assert how == signal.SIGKILL or "has 2 of the 3 results" in first.stderr
    dice.clear("shut", 1)
    assert programs(*command).wait() == 0
    assert dice.seeds() == [0, 1, 1, 2]


@pytest.mark.slow
def test_a_trial_whose_process_is_killed_once_runs_again_and_sees_its_file_as_it_was(dice, programs, tmp_path):
    (tmp_path / "notes.txt").write_text("old")
    dice.set("shut", 0)
    trials = programs("trials", "dice", "--count", 1, "--notes", tmp_path / "notes.txt", "--json")
    ((_, pid),) = wait_for(dice.calls)
    (tmp_path / "notes.txt").write_text("new")
    os.kill(pid, signal.SIGKILL)
    dice.clear("shut", 0)
    assert trials.wait() == 0
    assert (json.loads(trials.stdout)["trials"][0]["notes"], dice.seeds()) == ("old", [0, 0])


@pytest.mark.slow
def test_a_result_of_code_that_changed_under_it_is_not_kept(dice, programs, tmp_path):
    import dice as module

    dice.set("shut", 1)
    trials = programs("trials", "dice", "--count", 2, "--jobs", 1, "--results", path := tmp_path / "kept.jsonl")
    wait_for(lambda: len(dice.calls()) == 2)
    with Path(module.__file__).open("a") as source:
        source.write("# one more line\n")
    dice.clear("shut", 1)
    assert trials.wait() == 1 and "the code has changed" in trials.stderr
    assert [line["seed"] for line in dice.kept(path)] == [0]
