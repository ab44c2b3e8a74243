import importlib.util
import shutil
from contextlib import ExitStack

import pytest

from gripstack.ros.isolation import private_domain
from support.browser import LAPTOP, User, chromium
from support.tools import lacking


@pytest.fixture
def has_console():
    if not importlib.util.find_spec("nicegui"):
        lacking("needs NiceGUI: pip install '.[console]'")


@pytest.fixture
def visit(has_console):
    """Opens a page. The first one says whether the browser `draws` in 3D. No page may have had any trouble."""
    if not (shutil.which("chromium") and importlib.util.find_spec("playwright")):
        lacking("needs Chromium and Playwright: apt install chromium, and pip install '.[test]'")
    browsers, users = [], []
    with ExitStack() as stack:

        def visit(address, size=LAPTOP, draws=False):
            if not browsers:
                browsers.append(stack.enter_context(chromium(draws)))
            users.append(User(browsers[0], address, size))
            return users[-1]

        yield visit
    assert not [trouble for user in users for trouble in user.troubles]


@pytest.fixture
def alone(has_ros, programs, tmp_path, monkeypatch):
    """`programs`, on a private ROS domain and in a folder of their own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with private_domain():
        yield programs
        programs.end()
