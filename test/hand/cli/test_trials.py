"""`gripstack trials pick`."""

import os
import signal

import pytest

from support.programs import ending

HEADER = "radius_mm,height_mm,mass_g,friction,distance_mm,offset_mm\n"


@pytest.mark.slow
def test_trials_come_back_in_the_files_order(programs, tmp_path):
    (tmp_path / "objects.csv").write_text(HEADER + "40,200,50,0.7,60,0\n40,200,50,0.7,2000,0\n")
    trials = programs("trials", "pick", tmp_path / "objects.csv", "--strategy", "paper", "--seed", 5, "--json")
    assert trials.wait() == 0
    near, far = trials.json["trials"]
    assert (near["success"], near["mode"], near["seed"]) == (True, "pinch", 5)
    assert (far["success"], far["mode"], far["seed"]) == (False, "none", 6)
    assert trials.json["success_rate"] == 0.5
    assert trials.json["sim_time_s"] == pytest.approx(near["sim_time_s"] + far["sim_time_s"])


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_group_ends_trials_with_an_idle_worker(programs, tmp_path, how):
    """The first trial is over at once, and the second drives on."""
    (tmp_path / "objects.csv").write_text(HEADER + "40,200,50,0.7,2000,0\n40,200,50,0.7,300,0\n")
    trials = programs("trials", "pick", tmp_path / "objects.csv", "--strategy", "paper", "--jobs", 2)
    trials.says("radius 40")
    with ending(trials.children):
        os.killpg(trials.process.pid, how)
        trials.wait(60)
    assert "Traceback" not in trials.stderr


@pytest.mark.slow
def test_a_worker_that_dies_ends_the_trials(programs, tmp_path):
    """The first trial is over at once, and the others keep both workers busy."""
    (tmp_path / "objects.csv").write_text(HEADER + "40,200,50,0.7,2000,0\n" + "40,200,50,0.7,60,0\n" * 20)
    trials = programs("trials", "pick", tmp_path / "objects.csv", "--strategy", "paper", "--jobs", 2)
    trials.says("radius 40")
    with ending(started := trials.children):
        os.kill(started[-1], signal.SIGKILL)
        assert trials.wait(60) == 1
    assert "crashed or was killed" in trials.stderr


@pytest.mark.parametrize(
    ("text", "causes"),
    [
        (HEADER + "40,200,50,0.7,60,0\n-4,200,50,0.7,60,0\n", ["3", "radius_mm"]),
        (HEADER + "40,200,50,nan,60,0\n", ["2", "friction"]),
        (HEADER.replace("mass_g", "mass_kg") + "40,200,0.05,0.7,60,0\n", ["mass_g"]),
    ],
)
def test_a_bad_row_is_named_and_no_trial_runs(run, tmp_path, text, causes):
    (tmp_path / "objects.csv").write_text(text)
    status, out, err = run("trials pick objects.csv")
    assert (status, out) == (2, "")
    assert [cause for cause in causes if cause not in err] == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["pick", "objects.csv", "--noise-factor", "nan"], "--noise-factor"),
        (["pick", "objects.csv", "--motor-factor", "0"], "--motor-factor"),
        (["paper", "--plot", "nowhere/paper.png"], "nowhere/paper.png"),
    ],
)
def test_a_bad_flag_is_named_and_no_trial_runs(run, tmp_path, arguments, cause):
    (tmp_path / "objects.csv").write_text(HEADER + "40,200,50,0.7,60,0\n")
    status, out, err = run(" ".join(["trials", *arguments]))
    assert (status, out) == (2, "")
    assert cause in err


@pytest.mark.slow
def test_the_papers_results_are_redrawn(programs, tmp_path):
    """The bucket is held at the fingertips, and not near the hand. In `real` it mostly slips off the very tips."""
    trials = programs("trials", "paper", "--each", 1, "--world", "ideal", "--json", cwd=tmp_path)
    assert trials.wait() == 0
    assert [(row["mode"], row["success"]) for row in trials.json["objects"]] == [("pinch", True)] * 5 + [
        ("grasp", True)
    ]
    assert [row["trials"] for row in trials.json["bucket"]] == [1] * 7
    near, *_, tips = trials.json["bucket"]
    assert (near["held"], tips["held"]) == (0, 1)
    assert (tmp_path / "paper.png").read_bytes().startswith(b"\x89PNG")
