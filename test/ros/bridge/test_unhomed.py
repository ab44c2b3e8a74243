"""A start without homing, as a real robot's is."""

import pytest
from core.link.bridged import repeating, start_bridge

from gripstack.core.config.description import load_rig
from gripstack.sim.hardware import Hardware
from gripstack.sim.scene import Scene
from gripstack.sim.terminals import Terminals
from gripstack.sim.world import IDEAL
from support.programs import wait_for
from support.small_rigs import turntable

ADVICE = "pan is not homed"


@pytest.mark.slow
def test_one_line_says_to_home_each_time_that_a_zero_is_missing_and_the_pings_go_on(probe, programs, tmp_path):
    from sensor_msgs.msg import Range

    from gripstack.ros.sim_clock import SimClock

    ranger = {"type": "hc-sr04", "frame": "chip", "trigger": 11, "echo": 12}
    rig = load_rig(turntable(tmp_path / "turntable.yaml", ranger=ranger))
    hardware = Hardware(rig, Scene(), world=IDEAL)
    pings, statuses = probe.listen(Range, "range"), probe.statuses("rig/status")

    with SimClock() as clock, Terminals(hardware, tmp_path / "ports", clock) as terminals:
        bridge = start_bridge(programs, rig, tmp_path, tmp_path / "ports/*", home_on_start="false")
        with repeating(terminals.step) as jobs:
            bridge.says("run `gripstack call home`")
            before = len(pings)
            wait_for(lambda: len(pings) > before + 5, "pings")
            assert probe.call("home").success
            assert bridge.stderr.count(ADVICE) == 1

            jobs.append(lambda: hardware.boards["uno"].power(False))
            wait_for(lambda: statuses[-1][0] == "stopped", "the silent board to stop the rig")
            jobs.append(lambda: hardware.boards["uno"].power(True))
            wait_for(lambda: probe.call("resume").success, "the board to be back")
            wait_for(lambda: bridge.stderr.count(ADVICE) == 2, lambda: bridge.stderr)
