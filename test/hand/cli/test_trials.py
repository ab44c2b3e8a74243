"""`gripstack trials pick`."""

import json
import shlex

import pytest

from gripstack.hand.sim.pick import CYLINDERS, random_cylinder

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

    again = programs(*shlex.split(far["replay"])[1:], "--json", cwd=tmp_path)
    assert again.wait() == 1
    assert json.loads(again.stdout) | {"cell": {}, "replay": far["replay"]} == far
    assert (tmp_path / "pick-2.mp4").stat().st_size > 1000 and "wrote pick-2.mp4" in again.stderr


def test_without_a_table_each_seed_has_a_cylinder_of_its_own():
    cylinders = [random_cylinder(seed) for seed in range(1000)]
    assert len(set(cylinders)) == 1000 and cylinders[7] == random_cylinder(7)
    for key, (least, most) in CYLINDERS.items():
        values, margin = [getattr(each, key) for each in cylinders], (most - least) / 50
        assert least <= min(values) < least + margin and most - margin < max(values) <= most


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
        (["pick", "--strategy", "paper", "--vary", "strategy=paper,adaptive"], "--vary strategy changes nothing"),
        (["pick", "objects.csv", "--vary", "fricton=1,2"], "did you mean 'friction'"),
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
