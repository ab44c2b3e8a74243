"""Demonstrations: the lines that record them, what stays on the disk, and the data set that they become."""

import json
import os
import pty
import signal
import subprocess

import pandas as pd
import pytest
from bags.export.scripted import Script
from bags.made import read

from gripstack.bags.episodes import EpisodeWriter, episodes_in, read_episode
from gripstack.core.behaviour import topics
from gripstack.errors import GripstackError, InputError
from gripstack.puppet import demonstrations
from gripstack.puppet.demonstrations import Sitting, typed_lines
from support.disk import full_at
from support.programs import wait_for


class Rig:
    """Stands for the recorder and a follower. Each pause is 0.1 s, in which the elbow reads the time."""

    def __init__(self, folder, stage="mirroring", terminal=False, task=None):
        self.episodes, self.ticks, self.said, self.frozen = EpisodeWriter(folder), 0, [], False
        self.sitting = Sitting(self.episodes, "", task, self.pause, self.said.append, terminal, 0)
        self.send(Script().stage(0, 1, stage, group="puppet").joints(0, elbow=0).move(0, 0.1, elbow=-1))
        for _ in range(30):
            self.pause()

    def send(self, script):
        for entry in script.entries:
            self.episodes.write(*entry)
        self.episodes.flush()

    def pause(self):
        if not self.frozen:
            self.ticks += 1
            self.send(Script(model="").joints(self.ticks / 10, elbow=self.ticks / 10))
        return True

    def obey(self, *lines):
        """A function among the lines is called."""
        with self.episodes:
            self.sitting.run(line() if callable(line) else line for line in lines)
        return self


def notes(folder):
    return {
        number: (note.task, note.kept) for number, bag in episodes_in(folder).items() if (note := read_episode(bag))
    }


def test_kept_episodes_of_two_sittings_become_a_data_set_with_their_sentences(run, tmp_path):
    folder, sentence = tmp_path / "demos", 'no: "größer" #1'
    Rig(folder).obey("start wave", "wait 0.3", "keep", "start", "discard", "# a remark", "", "quit", "start")
    last = Rig(folder).obey(f"task {sentence}", "start", "wait 0.1", "keep", "start yes")
    assert notes(folder) == {1: ("wave", True), 2: (sentence, True), 3: ("yes", False)}
    assert "episode_0003 was not kept" in last.said[-1]
    status, out, err = run("bag export demos -o set --format lerobot --rate-hz 10 --json")
    assert (status, "episode_0003 is left out, since it was never kept" in err) == (0, True)
    assert [(each["task"], each["frames"]) for each in json.loads(out)["episodes"]] == [("wave", 5), (sentence, 3)]
    first = pd.read_parquet(tmp_path / "set/data")[:5]
    assert list(first["observation.state"]) == pytest.approx([3.0, 3.1, 3.2, 3.3, 3.4])
    assert set(first["action"]) == {-1}  # commanded 3 s before the start, and still in force


def test_an_episode_has_the_orders_that_still_stand_and_other_bags_beside_it_are_named(run, tmp_path):
    rig, script = Rig(tmp_path / "demos"), Script(model="").put(3, topics.cmd_vel(False), (0.1, 0))
    rig.send(script.make(3, "cup/setpoint", "sensor_msgs/msg/FluidPressure", fluid_pressure=6e4))
    rig.obey("wait 2", "start carry", "keep")
    Script().save(tmp_path / "demos/stray")
    status, _, err = run("bag export demos -o set --format lerobot --rate-hz 10")
    assert (status, "stray is left out" in err) == (0, True)
    assert {tuple(each) for each in pd.read_parquet(tmp_path / "set/data")["action"]} == {(-1, 6e4)}


def test_at_a_terminal_enter_starts_and_keeps_and_a_slip_is_only_answered(tmp_path):
    rig = Rig(tmp_path, terminal=True).obey("", "keep", "strat", "task wave", "", "start", "keep it", "", "s", "d")
    assert notes(tmp_path) == {1: ("wave", True)} and rig.sitting.discarded == 1
    for answer in ("say what the task is", "no episode", "did you mean 'start'", "keep or discard it first", "alone"):
        assert any(answer in line for line in rig.said), answer


@pytest.mark.parametrize("line", ["kepe", "wait soon", "wait -1", "task", "task \x07", "task " + "a" * 501, "start"])
def test_in_a_pipe_a_wrong_line_ends_it_and_deletes_nothing(tmp_path, line):
    with pytest.raises(InputError, match="the line"):
        Rig(tmp_path, task="wave").obey("start", "keep", "start", line, "discard")
    assert notes(tmp_path) == {1: ("wave", True), 2: ("wave", False)}


def test_no_episode_begins_without_the_mirror_and_one_that_loses_it_is_warned_of(tmp_path, monkeypatch):
    with pytest.raises(GripstackError, match="the mirror is idle: engage it"):
        Rig(tmp_path, "idle").obey("start wave")
    assert not any(tmp_path.iterdir())
    rig = Rig(tmp_path)
    rig.obey("start wave", lambda: rig.send(Script(model="").stage(0, 1, "failed", group="puppet")), "keep")
    assert "the mirror is failed" in rig.sitting.kept[0]["warning"]
    rig = Rig(tmp_path)

    def fall_silent():
        rig.frozen = True
        monkeypatch.setattr(demonstrations, "SILENCE", -1)

    with pytest.raises(GripstackError, match="fell silent"):
        rig.obey("start wave", fall_silent, "wait 1")


@pytest.mark.parametrize("lines", [["start"], ["start", "wait 60"]])
def test_a_full_disk_loses_no_kept_episode(tmp_path, lines):
    Rig(tmp_path).obey("start wave", "keep")
    kept = read(tmp_path / "episode_0001")
    rig = Rig(tmp_path, task="nod")
    with full_at(50 if len(lines) == 1 else 20_000), pytest.raises(GripstackError, match="File too large"):
        rig.obey(*lines, "keep")
    assert read(tmp_path / "episode_0001") == kept
    assert notes(tmp_path) == {1: ("wave", True)} | ({2: ("nod", False)} if len(lines) > 1 else {})


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("version: 2", "needs a newer gripstack"),
        ("end_s: 0.5", "after start_s"),
        ("kept: false", "no episode was kept"),
    ],
)
def test_an_edited_note_is_checked(run, tmp_path, change, reason):
    Rig(tmp_path / "demos").obey("start wave", "keep")
    note = tmp_path / "demos/episode_0001/episode.yaml"
    others = [line for line in note.read_text().splitlines() if line.split(":")[0] != change.split(":")[0]]
    note.write_text("\n".join([*others, change]))
    status, _, err = run("bag export demos -o set")
    assert (status, reason in err) == (2, True)


def test_a_folder_of_other_things_is_refused(run, tmp_path):
    (tmp_path / "thesis.tex").touch()
    status, _, err = run("puppet episodes .")
    assert (status, "never overwritten" in err) == (2, True)


def test_lines_come_whole_from_a_pipe_and_end_with_their_terminal():
    source, sink = os.pipe()
    lines = typed_lines(source)
    os.write(sink, b"sta")
    assert next(lines) is None
    os.write(sink, b"rt\nkeep")
    os.close(sink)
    assert list(lines) == ["start", "keep"]
    keyboard, terminal = pty.openpty()
    os.close(keyboard)
    assert list(typed_lines(terminal)) == []
    os.close(source)
    os.close(terminal)


@pytest.mark.slow
def test_episodes_of_a_running_rig_outlast_a_kill_and_a_closed_terminal(probe, programs, run, tmp_path):
    programs("up", "puppet", "--sim")
    statuses = probe.statuses("puppet/status")
    wait_for(lambda: probe.call("puppet/engage").success, "an engage")
    folder = tmp_path / "demos"
    piped = programs("puppet", "episodes", folder, "--wait-s", 150, stdin=subprocess.PIPE)
    piped.process.stdin.write(b"start wave\nwait 1\nkeep\nstart nod\n")
    piped.process.stdin.flush()
    piped.says("Recording episode_0002")
    piped.process.kill()
    assert piped.wait() == -signal.SIGKILL
    piped.process.stdin.close()

    wait_for(lambda: statuses[-1][0] == "mirroring", lambda: statuses)
    keyboard, terminal = pty.openpty()
    typed = programs("puppet", "episodes", folder, "--task", "bow", "--wait-s", 150, "--json", stdin=terminal)
    os.write(keyboard, b"\nwait 0.5\n\n\n")
    typed.says("Recording episode_0004")
    os.close(keyboard)
    os.close(terminal)
    assert (typed.wait(), len(typed.json["kept"])) == (0, 1)

    assert notes(folder) == {1: ("wave", True), 2: ("nod", False), 3: ("bow", True), 4: ("bow", False)}
    status, out, _ = run("bag export demos -o set --format lerobot --max-age-s 5 --json")
    episodes = json.loads(out)["episodes"]
    assert (status, [each["task"] for each in episodes], episodes[0]["frames"] >= 30) == (0, ["wave", "bow"], True)
    frames = pd.read_parquet(tmp_path / "set/data")
    apart = [abs(action[:6] - state).max() for action, state in frames[["action", "observation.state"]].values]
    assert 0 < pd.Series(apart).median() < 0.2
