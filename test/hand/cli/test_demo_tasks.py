"""`gripstack demo palm|rake|scoop|page`."""

import pytest


@pytest.mark.slow
@pytest.mark.parametrize("task", ["palm", "rake --no-ros", "scoop", "page --no-ros"])
def test_a_task_is_done_through_its_service(has_ros, programs, task):
    """In `real` a task may fail, and the nodes' timing is no part of the seed. test_tasks.py has it there."""
    demo = programs("demo", *task.split(), "--world", "ideal", "--json")
    assert demo.wait() == 0, demo.stderr
    assert demo.json["success"] and demo.json["achieved"]


@pytest.mark.slow
def test_a_recorded_task_is_decided_the_same_again(programs, tmp_path):
    demo = programs("demo", "palm", "--no-ros", "--set", "carry_m=0.05", "--record", tmp_path / "bag", "--json")
    assert demo.wait() == 0, demo.stderr
    assert demo.json["carried_mm"] == pytest.approx(50, abs=5)
    check = programs("bag", "check", tmp_path / "bag")
    assert check.wait() == 0, check.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["scoop", "--rim-mm", "70"], "rim_mm must be at most a third"),
        (["page", "--mass-g", "-1"], "mass_g"),
        (["rake", "--engine", "gazebo"], "only in MuJoCo"),
    ],
)
def test_bad_input_is_named_before_anything_starts(run, flags, cause):
    status, out, err = run(" ".join(["demo", *flags]))
    assert (status, out) == (2, "")
    assert cause in err and "Traceback" not in err
