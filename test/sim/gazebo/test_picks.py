"""Whole picks in Gazebo, as users start them."""

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("has_gazebo")]


@pytest.mark.usefixtures("has_ros")
def test_the_demo_pinches_bottle_a_through_ros(programs):
    demo = programs("demo", "pick", "--engine", "gazebo", "--object", "bottle-a", "--distance-mm", 60, "--json")
    assert demo.wait(1200) == 0
    assert (demo.json["mode"], demo.json["lifted"], demo.json["claimed"]) == ("pinch", True, True)
    assert demo.json["radius_mm"] == pytest.approx(32.5, abs=5)


def test_trials_grasp_the_bucket_and_pinch_the_trash_box(programs, tmp_path):
    objects = tmp_path / "objects.csv"
    objects.write_text(
        "radius_mm,height_mm,mass_g,friction,distance_mm,offset_mm\n122.5,230,266,0.7,150,0\n62.5,170,110,0.68,50,0\n"
    )
    trials = programs(
        "trials",
        "pick",
        objects,
        "--engine",
        "gazebo",
        "--strategy",
        "paper",
        "--world",
        "ideal",
        "--jobs",
        2,
        "--results",
        tmp_path / "results.jsonl",
        "--json",
    )
    assert trials.wait(1200) == 0
    bucket, box = trials.json["trials"]
    assert [(each["mode"], each["success"]) for each in (bucket, box)] == [("grasp", True), ("pinch", True)]
    assert (bucket["radius_mm"], bucket["height_mm"], box["radius_mm"]) == pytest.approx((122.5, 230, 62.5), abs=4)
