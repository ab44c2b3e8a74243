from contextlib import ExitStack, closing

import pytest

from gripstack.errors import GripstackError
from gripstack.sim.gazebo.install import prefixes
from support.gauge import Gauge, gauge_rig
from support.tools import lacking


@pytest.fixture(scope="session")
def has_gazebo():
    try:
        prefixes()
    except GripstackError as error:
        lacking(str(error))


@pytest.fixture(params=["mujoco", pytest.param("gazebo", marks=pytest.mark.slow)])
def engine(request):
    """Each engine's name in turn."""
    if request.param == "gazebo":
        request.getfixturevalue("has_gazebo")
    return request.param


@pytest.fixture(scope="session")
def rig_of_gauges(tmp_path_factory):
    return gauge_rig(tmp_path_factory.mktemp("gauge"))


@pytest.fixture
def gauge(rig_of_gauges):
    """Makes a `Gauge`, and closes it after the test."""
    with ExitStack() as stack:

        def make(*arguments, **options):
            made = Gauge(rig_of_gauges, *arguments, **options)
            stack.enter_context(closing(made.hardware))
            return made

        yield make
