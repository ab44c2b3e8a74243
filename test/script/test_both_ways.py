"""One script, unchanged, in lock-step and over ROS."""

import numpy as np
import pytest

import gripstack
from support.programs import wait_for
from support.scripting import ctrl_c


def script(robot):
    robot.move({"j7": 0.5}, seconds=1)
    assert robot.state.positions["j7"] == pytest.approx(0.5, abs=0.01)
    assert robot.jog("j7", -0.8, until=lambda state: state.positions["j7"] < 0.3)
    assert 0.15 < robot.state.positions["j7"] < 0.3
    robot.move({"j7": 0.0})

    robot.drive(0.1, 0.0, seconds=0.5)
    assert robot.state.odometry.x == pytest.approx(0.05, abs=0.02)

    status = robot.call("hand/pick", strategy="paper")
    assert (status.stage, status.values["strategy"], status.values["claimed"]) == ("holding", "paper", True)

    times, statuses = zip(*robot.statuses("hand"), strict=True)
    assert (statuses[0].stage, statuses[-1].stage) == ("start", "holding")
    assert 1 < times[0] < times[-1] - 5 and times[-1] <= robot.state.time + 0.05
    wait_for(lambda: ("cylinder", "hand") in [(shape.kind, shape.frame) for shape in robot.shapes()])
    assert robot.parameters("hand").items() >= {"strategy": "adaptive", "place_x_m": None}.items()
    assert {"motor_j7", "j7"} <= {finding.part for finding in wait_for(robot.health)}

    with pytest.raises(gripstack.GripstackError, match=r"j6 cannot be jogged, .* call hand/release"):
        robot.jog("j6", 0.3, until=lambda state: False)

    start = robot.position_of("hand")

    def interrupt_after_a_centimetre(state):
        if robot.position_of("hand")[2] > start[2] + 0.01:
            ctrl_c()

    with pytest.raises(KeyboardInterrupt):
        robot.move_tool("hand", np.add(start, (0, 0, 0.1)), seconds=4, until=interrupt_after_a_centimetre)
    robot.wait(0.5)
    assert robot.position_of("hand")[2] < start[2] + 0.03
    assert robot.status("hand").values["claimed"]

    status = robot.call("hand/release")
    assert (status.stage, status.values["loaded"]) == ("done", False)


@pytest.mark.slow
def test_a_script_moves_drives_picks_and_releases_in_lock_step():
    with gripstack.simulate("jinzu") as robot:
        height = robot.truth.position("cylinder")[2]
        script(robot)
        assert robot.truth.position("cylinder")[2] == pytest.approx(height, abs=0.001)


@pytest.mark.slow
def test_the_same_script_does_so_over_ros(probe, programs):
    programs("up", "jinzu", "--sim")
    with gripstack.connect("jinzu", timeout=180) as robot:
        script(robot)
