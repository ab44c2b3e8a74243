import gc
import importlib.util
import os
import signal
import sys

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does, before numpy loads

import pytest
from hypothesis import settings

from gripstack.core.config.description import load_rig
from gripstack.ros.isolation import private_domain
from support.expansions import remember_expansions
from support.programs import Programs
from support.tools import lacking

# All ROS and Gazebo traffic stays on this computer, and rclpy refuses a value of the wrong type.
os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", GZ_IP="127.0.0.1", ROS_PYTHON_CHECK_FIELDS="1")
for name in ("ROS_DOMAIN_ID", "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
    os.environ.pop(name, None)

# A shell starts a background job with Ctrl-C ignored. Tests, and the programs that they start, must hear it.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The modules and the tests stay to the end, so the garbage collector need not look through them again."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def expansions():
    with pytest.MonkeyPatch.context() as patch:
        remember_expansions(patch)
        yield


@pytest.fixture(autouse=True)
def config_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the developer's own calibration."""
    folder = tmp_path_factory.mktemp("config")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder))
    return folder


@pytest.fixture(autouse=True)
def data_home(tmp_path_factory, monkeypatch):
    """Nor the developer's scans, or the results from which trials resume."""
    folder = tmp_path_factory.mktemp("data")
    monkeypatch.setenv("XDG_DATA_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def jinzu():
    return load_rig("jinzu")


@pytest.fixture(scope="session")
def has_ros():
    if not importlib.util.find_spec("rclpy"):
        lacking("needs rclpy: source ROS 2, or pip install '.[ros]'")


@pytest.fixture
def programs(tmp_path_factory):
    started = Programs(tmp_path_factory.mktemp("programs"))
    yield started
    started.end()


@pytest.fixture
def probe(has_ros, programs):
    """A node on a private ROS domain, which the programs that the test starts then share."""
    from support.probe import Probe

    with private_domain():
        node = Probe()
        yield node
        programs.end()  # before the domain is free for another test
        node.close()


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run `gripstack` in this process, in a folder of its own. Gives its exit status, standard output and error."""
    from gripstack.cli.main import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(arguments):
        monkeypatch.setattr(sys, "argv", ["gripstack", *arguments.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def workshop(tmp_path_factory, monkeypatch, capsys):
    """Builds a simulated robot, by default JINZU."""
    from bringup.workshop import Workshop

    built = []

    def build(truth="jinzu", **options):
        built.append(Workshop(truth, tmp_path_factory.mktemp("ports"), monkeypatch, capsys, **options))
        return built[-1]

    yield build
    for shop in built:
        shop.close()


@pytest.fixture
def installer(tmp_path_factory, monkeypatch):
    """Installs plug-ins until the test ends."""
    from support.plugins import Installer

    installer = Installer(monkeypatch, tmp_path_factory.mktemp("site"))
    yield installer
    installer.remove_all()
