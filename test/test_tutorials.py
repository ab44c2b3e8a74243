"""The tutorials and the README do what they say: their files are saved, their commands run, and the output compared."""

import pytest

from support.manual import PAGES, ROOT
from support.reader import Reader, blocks, is_quoted, lacks

TUTORIALS = ROOT / "docs/tutorials"


@pytest.fixture
def reader(tmp_path, programs):
    return Reader(tmp_path, programs)


@pytest.mark.slow
def test_the_first_pick(reader):
    assert reader.follow(TUTORIALS / "first-pick.md") == 5


@pytest.mark.slow
def test_the_five_lines_of_the_readme_pick_the_bottle_up(reader):
    (script,) = (block.text for block in blocks(ROOT / "README.md") if block.language == "python")
    assert len([line for line in script.splitlines() if line]) == 5
    (reader.folder / "five.py").write_text(script)
    reader.run("python five.py", ["holds the object in a pinch…"])


@pytest.mark.slow
def test_a_script_runs_in_simulation_and_then_over_ros(probe, reader):
    assert reader.follow(TUTORIALS / "script.md") == 5
    assert [rig.ctrl_c() for rig in reader.rigs] == [0]


@pytest.mark.slow
def test_a_behaviour_is_called_from_a_script_and_from_a_shell(probe, reader):
    assert reader.follow(TUTORIALS / "behaviour.md") == 4
    assert [rig.ctrl_c() for rig in reader.rigs] == [0]


@pytest.mark.slow
def test_a_rig_is_shown_stopped_and_resumed_from_a_shell(probe, reader):
    assert reader.follow(ROOT / "docs/shell.md") == 6


@pytest.mark.slow
def test_the_example_gripper_picks(installer, reader):
    installer.add_example()
    assert reader.follow(TUTORIALS / "gripper.md") == 3


@pytest.mark.slow
@pytest.mark.parametrize("page", ["rover.md", "arm.md"])
def test_a_robot_goes_from_its_urdf_to_its_wiring(reader, page):
    assert reader.follow(TUTORIALS / page) == 5


@pytest.mark.slow
def test_two_commands_make_a_first_move(reader):
    assert reader.follow(ROOT / "docs/own-robot.md") == 2


@pytest.mark.slow
@pytest.mark.parametrize("page", ["python.md", "pinch.md", "vacuum-mechanics.md"])
def test_the_examples_on_other_pages_run(reader, page):
    assert reader.follow(ROOT / "docs" / page) == 1


def test_quoted_code_is_that_of_the_examples():
    quotes = [(page, block) for page in PAGES for block in blocks(page) if block.quoted_from]
    stale = [
        block for page, block in quotes if not is_quoted(block.text, (page.parent / block.quoted_from).read_text())
    ]
    assert len(quotes) > 10 and stale == []


@pytest.mark.parametrize("page", sorted(TUTORIALS.glob("*.md")), ids=lambda page: page.name)
def test_no_code_in_a_tutorial_goes_unchecked(page):
    """But for what installs something or needs hardware, whose flags test_docs.py checks."""
    found = blocks(page)
    assert 2 * len(found) == PAGES[page].count("```")
    assert [
        each for each in found if not (each.saved_as or each.quoted_from or each.language in ("console", "sh"))
    ] == []


@pytest.mark.parametrize(
    ("printed", "missing"),
    [
        ("hello\n  3.1 s  holds 10.2 N in a pinch\ndone\n", None),
        ("3.0 s holds 14.0 N in a pinch\ndone\n", "3.0 s holds 10.0 N …"),
        ("3.0 s drops 10.0 N in a pinch\ndone\n", "3.0 s holds 10.0 N …"),
        ("done\n3.0 s holds 10.0 N in a pinch\n", "done"),
    ],
    ids=["near enough", "another number", "another word", "another order"],
)
def test_output_must_have_the_lines_that_a_page_shows(printed, missing):
    assert lacks(printed, ["3.0 s holds 10.0 N …", "done"]) == missing
