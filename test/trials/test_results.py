"""The results file."""

from contextlib import closing

import pytest

from gripstack.errors import GripstackError, InputError
from gripstack.trials.results import ResultsFile
from gripstack.trials.trial import Outcome
from support.disk import full_at

GOOD = Outcome({"success": True, "reason": "fine", "sim_time_s": 1.0}, "", 0.5)


@pytest.fixture
def path(tmp_path):
    with closing(ResultsFile(tmp_path / "results.jsonl", ())) as file:
        file.add("a", {}, GOOD)
        file.add("b", {}, GOOD)
    return file.path


def reopened(path, wanted="abc"):
    with closing(ResultsFile(path, set(wanted))) as file:
        return file


def test_wherever_it_is_cut_off_its_whole_results_stay_and_more_can_be_added(path):
    whole = path.read_bytes()
    for size in range(0, len(whole) + 1):
        path.write_bytes(whole[:size])
        with closing(ResultsFile(path, set("abc"))) as file:
            file.add("c", {}, GOOD)
        kept = "ab"[: whole[: size + 1].count(b"\n")]
        file = reopened(path)
        assert (file.known, file.damaged) == (dict.fromkeys(kept + "c", GOOD), [])


def test_other_trials_results_stay_and_do_not_count(path):
    before = path.read_bytes()
    file = reopened(path, "b")
    assert (list(file.known), file.others, path.read_bytes()) == (["b"], 1, before)


@pytest.mark.parametrize(
    "damage", [(b"true", b'"no"'), (b"1.0", b"NaN"), (b'"id"', b"\0\0\0\0"), (b'"result": {', b'"result": [')]
)
def test_a_damaged_line_is_named_and_not_believed(path, damage):
    path.write_bytes(path.read_bytes().replace(*damage, 1))
    file = reopened(path)
    assert (list(file.known), file.damaged) == (["b"], [1])


@pytest.mark.parametrize("change", [lambda text: text.replace(b"\n", b"\r"), lambda text: text + b"my note"])
def test_an_open_last_line_that_no_kill_has_left_is_not_cut_off(path, change):
    path.write_bytes(before := change(path.read_bytes()))
    assert reopened(path).damaged and path.read_bytes() == before


def test_it_bears_an_editor_from_windows(path):
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert (list(reopened(path).known), reopened(path).damaged) == (["a", "b"], [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("radius_mm,height_mm", "holds no results of trials"),
        ('{"name": "mine"}\n', "holds no results of trials"),
        (" " * 2000 + "mine", "holds no results of trials"),
        ('{"gripstack_trials": 2}\n{"grip', "has version 2, and needs a newer gripstack"),
    ],
)
def test_another_kind_of_file_is_refused_and_left_alone(path, text, words):
    path.write_text(text)
    with pytest.raises(InputError, match=words):
        reopened(path)
    assert path.read_text() == text


def test_only_one_at_a_time_may_have_it(path):
    with closing(ResultsFile(path, ())), pytest.raises(InputError, match="other trials are writing"):
        reopened(path)
    assert reopened(path).known


def test_a_full_disk_leaves_it_as_it_was(path):
    before = path.read_bytes()
    with closing(ResultsFile(path, ())) as file, full_at(len(before) + 20), pytest.raises(GripstackError, match="add"):
        file.add("c", {}, GOOD)
    assert path.read_bytes() == before
