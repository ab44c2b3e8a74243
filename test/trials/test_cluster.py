"""`--scheduler`, with a real Dask scheduler and workers on loopback."""

import importlib.util
import json
import os
import shutil
import socket
import sys
from pathlib import Path

import pytest

import gripstack
from support.programs import ending, wait_for
from support.tools import lacking

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture(autouse=True)
def has_dask():
    if not importlib.util.find_spec("distributed"):
        lacking("needs Dask: pip install '.[cluster]'")


class Cluster:
    def __init__(self, programs, folder):
        self._programs, self._folder = programs, folder
        self.scheduler = self._dask("scheduler", "--port", 0)
        self.scheduler.says("Scheduler at:")
        self.address = self.scheduler.stderr.partition("Scheduler at:")[2].split()[0]

    def worker(self, threads=1, **options):
        worker = self._dask("worker", self.address, "--no-nanny", "--nthreads", threads, **options)
        worker.says("Registered to")
        return worker

    def _dask(self, *words, **options):
        return self._programs.start(sys.executable, "-m", "dask", *words, *LOOPBACK, cwd=self._folder, **options)


@pytest.fixture
def cluster(dice, programs, tmp_path_factory):
    return Cluster(programs, tmp_path_factory.mktemp("elsewhere"))


def listening(pid):
    import psutil

    process = psutil.Process(pid)
    sockets = [each for one in (process, *process.children(recursive=True)) for each in one.net_connections()]
    return {each.laddr.ip for each in sockets if not each.raddr}


def its_one_message(program):
    assert program.wait() == 1
    (message,) = program.stderr.splitlines()
    return message


@pytest.mark.slow
def test_two_workers_give_the_local_results_though_one_is_killed_and_then_the_client(
    own_files, cluster, dice, programs, run, tmp_path
):
    """The user's files are moved away before any trial on the cluster gets past its gate."""
    files = ("--rig", "mine.yaml", "--scene", "scene.yaml", "--world", "world.yaml")
    command = ("trials", "gated", "--count", 6, *files, "--json")
    local = programs(*command, "--jobs", 1, cwd=own_files)
    assert local.wait() == 0
    expected = json.loads(local.stdout)["trials"]
    assert all(trial["success"] and trial["reason"].startswith("got it") for trial in expected)
    assert len({trial["values"]["force_n"] for trial in expected}) == 6

    path, workers = tmp_path / "kept.jsonl", [cluster.worker(), cluster.worker()]
    dice.set("shut", *range(6))
    client = programs(*command, "--scheduler", cluster.address, "--results", path, cwd=own_files)
    (lost, process), _ = wait_for(lambda: len(calls := dice.calls()[6:]) == 2 and calls)
    own_files.rename(tmp_path / "hidden")
    assert listening(client.process.pid) == set()
    assert [listening(each.process.pid) for each in (cluster.scheduler, *workers)] == [{"127.0.0.1"}] * 3
    parent = int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])
    with ending([process]):
        next(worker for worker in workers if worker.process.pid == parent).process.kill()
    cluster.worker()
    dice.clear("shut", *(seed for seed in range(6) if seed != 5 or seed == lost))
    wait_for(lambda: lost in [line["seed"] for line in dice.kept(path)] and len(dice.kept(path)) >= 3)
    client.process.kill()
    client.wait()

    kept = [line["seed"] for line in dice.kept(path)]
    with path.open("a") as file:
        file.write('{"gripstack_trials": 1, "id": "12')
    (tmp_path / "hidden").rename(own_files)
    resumed = programs(*command, "--scheduler", cluster.address, "--results", path, cwd=own_files)
    resumed.says(f"{len(kept)} of these trials are there already")
    own_files.rename(tmp_path / "hidden")
    (dice.folder / "shut-5").unlink(missing_ok=True)
    assert resumed.wait() == 0
    assert json.loads(resumed.stdout)["trials"] == expected
    assert sorted(line["seed"] for line in dice.kept(path)) == [*range(6)]


@pytest.mark.slow
def test_a_worker_with_other_code_is_refused_whenever_it_joins(cluster, dice, programs, tmp_path):
    """Its gripstack has the same version number, and one more line."""
    copy = shutil.copytree(Path(gripstack.__file__).parent, tmp_path / "other/gripstack")
    other = os.environ | {"PYTHONPATH": f"{copy.parent}{os.pathsep}{os.environ['PYTHONPATH']}"}
    with (copy / "sim/tasks.py").open("a") as source:
        source.write("# one more line\n")
    path = tmp_path / "kept.jsonl"
    command = ("trials", "dice", "--count", 30, "--scheduler", cluster.address, "--results", path)

    good = cluster.worker(threads=2)
    dice.set("shut", *range(1, 30))
    client = programs(*command)
    wait_for(lambda: len({pid for _, pid in dice.calls()}) == 2)  # each thread has a process of its own
    late = cluster.worker(env=other)
    address = late.stderr.partition("Start worker at:")[2].split()[0]
    assert f"the worker {address} is refused, since it has another version of gripstack" in its_one_message(client)
    assert "is refused" in its_one_message(programs(*command))

    late.end()
    dice.clear("shut", *range(1, 30))
    assert programs(*command).wait() == 0 and len(dice.kept(path)) == 30
    with ending([pid for _, pid in dice.calls()]):
        assert good.process.poll() is None


@pytest.mark.slow
def test_a_scheduler_without_workers_and_one_that_dies_each_get_one_message(cluster, dice, programs, tmp_path):
    path = tmp_path / "kept.jsonl"
    command = ("trials", "dice", "--count", 2, "--results", path)
    assert "has no workers" in its_one_message(programs(*command, "--scheduler", cluster.address))

    cluster.worker(threads=2)
    dice.set("shut", 1)
    client = programs(*command, "--scheduler", cluster.address)
    wait_for(lambda: dice.kept(path))
    cluster.scheduler.process.kill()
    message = its_one_message(client)
    assert f"the scheduler at {cluster.address} has gone" in message and "has 1 of the 2 results" in message
    dice.clear("shut", 1)
    assert programs(*command).wait() == 0  # on this computer
    assert dice.seeds().count(0) == 1


@pytest.mark.slow
def test_a_scheduler_that_is_not_there_gets_one_message(dice, programs):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        message = its_one_message(programs("trials", "dice", "--scheduler", address))
    assert message == f"gripstack: no Dask scheduler answers at {address}"
