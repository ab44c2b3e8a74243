"""`gripstack demo pick`."""

import os
import resource
import signal

import pytest
from bags.made import read

from support.programs import ending


@pytest.mark.slow
def test_a_bottle_is_pinched_through_ros_even_if_the_nodes_are_kept_waiting(has_ros, programs):
    """Each node in turn is frozen for longer than any watchdog, as on a busy computer."""
    demo = programs("demo", "pick", "--object", "bottle-a", "--distance-mm", 60, "--json")
    demo.says("fold")
    for node, stage in zip(demo.children, ("approach", "close"), strict=False):
        demo.says(stage)
        os.kill(node, signal.SIGSTOP)
        programs.start("sleep", 1).wait()
        os.kill(node, signal.SIGCONT)
    assert demo.wait() == 0
    result = demo.json
    assert [result[key] for key in ("success", "mode", "claimed", "lifted")] == [True, "pinch", True, True]
    assert result["radius_mm"] == pytest.approx(32.5, abs=3)
    assert 0 < result["contact_ratio"] < 0.6
    assert f"a radius of {result['radius_mm']:.1f} mm" in demo.stderr


@pytest.mark.slow
def test_with_no_arguments_a_bottle_is_pinched_and_the_bucket_grasped(programs, config_home):
    """A demo does not even read the user's calibration."""
    (config_home / "gripstack/calibration").mkdir(parents=True)
    (config_home / "gripstack/calibration/jinzu.yaml").write_text("not a calibration")
    demo = programs("demo", "pick", "--json", "--no-ros")
    assert (demo.wait(), demo.json["success"]) == (0, True)
    assert [(pick["mode"], pick["lifted"]) for pick in demo.json["picks"]] == [("pinch", True), ("grasp", True)]


def test_a_failed_pick_exits_with_1_and_its_reason(programs):
    demo = programs("demo", "pick", "--fault", "silent-ranger", "--no-ros", "--json")
    assert demo.wait() == 1
    assert [demo.json[key] for key in ("success", "mode", "claimed", "radius_mm")] == [False, "none", False, None]
    assert "the ranger is silent" in demo.json["reason"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--radius-mm", "-5"], "radius_mm"),
        (["--friction", "nan"], "friction: Input should be a finite number"),
        (["--set", "frcition=0.7"], "did you mean 'friction'"),
        (["--object", "teapot"], "teapot"),
    ],
)
def test_bad_input_is_named_before_anything_starts(run, flags, cause):
    status, out, err = run(" ".join(["demo", "pick", *flags]))
    assert (status, out) == (2, "")
    assert cause in err and "Traceback" not in err


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_demo(probe, programs, how):
    demo = programs("demo", "pick")
    demo.says("fold")
    started = demo.children
    assert len(started) >= 2
    os.killpg(demo.process.pid, how)
    with ending(started, timeout=0 if how == signal.SIGINT else 60):
        assert demo.wait() != 0
    assert "Traceback" not in demo.stderr


def test_when_the_disk_fills_the_task_goes_on_and_the_demo_fails_in_the_end(programs, tmp_path):
    demo = programs("demo", "vacuum", "--carry-mm", 0, "--record", tmp_path / "bag", "--json", "--no-ros")
    demo.says("adapt")
    resource.prlimit(demo.process.pid, resource.RLIMIT_FSIZE, (20_000, 20_000))

    assert demo.wait() == 1 and "cannot write to the bag" in demo.json["reason"]
    assert "done" in demo.stderr.partition("the recording has ended, and the task goes on")[2]
    assert read(tmp_path / "bag")
