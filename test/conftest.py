import importlib.util
import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does, before numpy loads

import pytest
from hypothesis import settings

from gripstack.nodes.isolation import private_domain
from gripstack.robot.description import load_rig
from support.programs import Programs
from support.tools import lacking

# All ROS and Gazebo traffic stays on this computer, and rclpy refuses a value of the wrong type.
os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", GZ_IP="127.0.0.1", ROS_PYTHON_CHECK_FIELDS="1")
for name in ("ROS_DOMAIN_ID", "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
    os.environ.pop(name, None)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def config_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the developer's own calibration."""
    folder = tmp_path_factory.mktemp("config")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder))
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
