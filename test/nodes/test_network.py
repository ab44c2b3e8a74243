"""The bridge and the strategy on two hosts, whose clocks are 5 s apart."""

import os
import runpy
import shutil
from pathlib import Path

import pytest

from gripstack.hand.stages import PINCH_HEIGHT
from gripstack.sim.pick import OBJECTS
from support.tools import lacking

two_hosts = runpy.run_path(str(Path(__file__).with_name("two_hosts.py")))
pytestmark = pytest.mark.slow


@pytest.fixture
def hosts(has_ros):
    if os.geteuid() or not shutil.which("ip"):
        lacking("needs root and iproute2, to make network namespaces")
    with two_hosts["hosts"]() as names:
        yield names


def report(scenario, hosts, programs):
    program = programs.start(*two_hosts["command"](*hosts, scenario))
    assert program.wait() == 0
    return program.json


def test_a_strategy_on_another_host_picks_the_bottle(hosts, programs):
    seen = report("pick", hosts, programs)

    assert (seen["stage"], seen["mode"], seen["claimed"]) == ("holding", "pinch", "true")
    assert float(seen["radius_mm"]) == pytest.approx(OBJECTS["bottle-a"].radius_mm, abs=3)
    assert seen["skew_s"] == pytest.approx(5, abs=1)


def test_cutting_the_network_during_the_approach_stops_the_wheels_and_the_arm(hosts, programs):
    seen = report("cut", hosts, programs)

    assert 0 < seen["arm_stop_s"] < 0.8  # simulated seconds; above zero, since both were moving
    assert 0 < seen["wheels_stop_s"] < 0.8
    assert seen["hand_above_desk_mm"] > PINCH_HEIGHT * 1e3 + 10  # it did not simply finish its move
