"""`gripstack demo tidy`."""

import pytest

SCENE = """
objects:
  can: {radius_mm: 34, height_mm: 140, mass_g: 150, friction: 0.7, distance_mm: 150, offset_mm: 200}
  jar: {radius_mm: 40, height_mm: 140, mass_g: 150, friction: 0.7, distance_mm: 150, offset_mm: -80}
"""


@pytest.mark.slow
def test_the_named_object_goes_to_its_place_and_the_other_stays(programs, tmp_path):
    (tmp_path / "desk.yaml").write_text(SCENE)
    demo = programs("demo", "tidy", "--scene", tmp_path / "desk.yaml", "--place", "can=1.1,0.3", "--no-ros", "--json")
    assert demo.wait() == 0, demo.stderr
    assert list(demo.json["objects"]) == ["can"]
    assert demo.json["objects"]["can"]["error_mm"] < 30
    assert demo.json["shoved_mm"] < 1


@pytest.mark.slow
def test_it_stops_at_the_first_run_that_fails(programs):
    demo = programs("demo", "tidy", "--fault", "silent-ranger", "--no-ros", "--json")
    assert demo.wait() == 1
    assert demo.json["reason"].startswith("the pick of soup-can failed")
    assert [moved["error_mm"] for moved in demo.json["objects"].values()] == pytest.approx([200] * 3, abs=1)
