"""Finding Gazebo, in the layouts that ROS 2 Jazzy and conda-forge give it."""

import os
import sys

import pytest

from gripstack.errors import GripstackError
from gripstack.sim.gazebo import install


@pytest.fixture(autouse=True)
def nothing_installed(monkeypatch, tmp_path):
    monkeypatch.setattr(install, "SYSTEM_PREFIXES", ())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in ("CMAKE_PREFIX_PATH", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)


def prefix(folder, *libraries):
    for library in libraries:
        (folder / "include/gz" / library).mkdir(parents=True)
    return folder


def test_jazzys_vendor_packages_are_found_each_in_its_own_folder(tmp_path, monkeypatch):
    names = {"gz_common_vendor": "common5", "gz_sim_vendor": "sim8", "sdformat_vendor": "sdformat14"}
    common, sim, sdformat = (prefix(tmp_path / "opt" / name, library) for name, library in names.items())
    monkeypatch.setenv("CMAKE_PREFIX_PATH", os.pathsep.join(map(str, (common, tmp_path, sim, sdformat, ""))))
    assert install.prefixes() == [sim, common, sdformat]


def test_an_active_conda_environment_is_not_mixed_with_another_gazebo(tmp_path, monkeypatch):
    conda = prefix(tmp_path / "conda", "sim8", "common5")
    monkeypatch.setenv("CONDA_PREFIX", str(conda))
    monkeypatch.setenv("CMAKE_PREFIX_PATH", str(prefix(tmp_path / "math", "math7")))
    assert install.prefixes() == [conda]


def test_another_release_is_not_taken_for_harmonic(tmp_path, monkeypatch):
    monkeypatch.setenv("CONDA_PREFIX", str(prefix(tmp_path / "ionic", "sim9", "common6")))
    with pytest.raises(GripstackError, match=r"gz-sim 8\) was not found"):
        install.prefixes()


def test_a_missing_gazebo_is_one_message_and_never_mujoco_instead(programs):
    hide = "from gripstack.sim.gazebo import install; install.SYSTEM_PREFIXES = (); import runpy; "
    main = "runpy.run_module('gripstack', run_name='__main__')"
    demo = programs.start(sys.executable, "-c", hide + main, "demo", "pick", "--engine", "gazebo", "--no-ros")
    assert demo.wait() == 1
    assert "ros-jazzy-gz-sim-vendor" in demo.stderr and "conda-forge" in demo.stderr
    assert "Traceback" not in demo.stderr and "fold" not in demo.stdout


def test_a_broken_installation_is_named_and_leaves_no_program(tmp_path, monkeypatch):
    monkeypatch.setenv("CONDA_PREFIX", str(prefix(tmp_path / "empty", "sim8", "common5")))
    with pytest.raises(GripstackError, match=r"did not compile against .*empty"):
        install.server_program()
    assert not list(tmp_path.glob("cache/gripstack/gazebo-*"))
