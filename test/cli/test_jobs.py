"""A job whose tasks each have parameters of their own: in lock-step, in its bag, and over ROS."""

import json
import shutil
from dataclasses import replace

import pytest
import yaml

from gripstack.cli.showing import Showing
from gripstack.core.behaviour.catalog import behaviours_of
from gripstack.core.config.description import load_rig
from gripstack.errors import InputError
from gripstack.sim.default_scene import default_hardware
from gripstack.sim.tasks import Job
from support.manual import ROOT

PARROT = """
import gripstack

class Words(gripstack.Settings):
    first: float = 0.0
    second: float | None = None

class Parrot(gripstack.Behaviour):
    group, parameters = "parrot", Words

    @gripstack.service
    def say(self, settings):
        yield from self.wait(0.1)
        self.report("done", f"{settings.first:g} {settings.second}")
"""


class Listener:
    def __init__(self):
        self.heard = []

    def watch(self, status):
        if ended := status.stage in ("done", "failed"):
            self.heard.append(status.reason)
        return ended

    def result(self, status):
        return {"success": True, "reason": ", ".join(self.heard), "sim_time_s": 0.0}


@pytest.fixture
def rig(tmp_path):
    folder = shutil.copytree(ROOT / "examples/rover", tmp_path / "rover")
    (folder / "job_parrot.py").write_text(PARROT)
    keys = yaml.safe_load((folder / "rover.yaml").read_text())
    (folder / "rover.yaml").write_text(yaml.safe_dump(keys | {"nodes": {"bridge": {}, "job_parrot:Parrot": {}}}))
    return load_rig(folder / "rover.yaml")


@pytest.fixture
def job(rig):
    (entry,) = behaviours_of(rig)
    job = Job.of(entry.behaviour, entry.key, ["say"] * 3, entry.behaviour.parameters())
    return replace(job, changes=[{"first": 1.0}, {"second": 2.0}, {"first": 3.0}])


@pytest.mark.slow
@pytest.mark.parametrize("no_ros", [True, False])
def test_each_task_runs_with_its_own_parameters_and_a_bag_keeps_them(rig, job, no_ros, request, programs, tmp_path):
    if not no_ros:
        request.getfixturevalue("has_ros")
    with Showing(no_ros=no_ros, record=tmp_path / "bag") as showing:
        assert showing.run(default_hardware(rig), job, Listener())["reason"] == "1 None, 1 2.0, 3 2.0"
    check = programs("bag", "check", tmp_path / "bag", "--rig", rig.path, "--json")
    assert check.wait() == 0, check.stderr
    assert "3 2" in json.dumps(check.json["runs"][2])


def test_a_wrong_parameter_of_a_later_task_is_refused_at_once(job):
    with pytest.raises(InputError, match="third"):
        replace(job, changes=[{}, {}, {"third": 1.0}])
