"""Stops, resumes, watchdogs and stamps over cables that take 1 to 20 ms each way."""

from itertools import pairwise

import numpy as np
import pytest
from firmware.testbed import Bed

from gripstack.core.control.trajectory import Trajectory
from gripstack.core.link.messages import Halt
from gripstack.sim.world import REAL, World

WHEELS = ("motor_left_wheel", "motor_right_wheel")
SLOWEST = World(latency_ms=(20, 20))
both = pytest.mark.parametrize("world", [REAL, SLOWEST], ids=["real", "slowest"])


@both
@pytest.mark.parametrize("periods", range(4))
def test_a_resume_soon_after_a_stop_is_not_undone_when_the_boards_report_that_stop(jinzu, world, periods):
    bed = Bed(jinzu, "motor_j7", "motor_j8", world=world, seed=periods)
    for _ in range(2):
        bed.rig.stop()
        bed.run(periods / 100)
        bed.rig.resume()
        bed.run(periods / 100)
    bed.run_until(lambda: bed.rig.status.state == "ready", 0.5)
    bed.move(0.3, j7=0.1)
    bed.run(0.5)
    assert (bed.rig.status.state, bed.shafts["j7"].position) == ("ready", pytest.approx(0.1, abs=0.005))


@both
@pytest.mark.parametrize("periods", range(6))
def test_a_stop_soon_after_a_resume_wins(jinzu, world, periods):
    bed = Bed(jinzu, *WHEELS, world=world, seed=periods)
    bed.rig.stop()
    bed.run(0.2)
    bed.rig.resume()
    bed.run(periods / 100)
    bed.rig.stop()
    bed.run(0.1)
    assert [board.halt for board in bed.rig.boards.values()] == [Halt.STOP] * 2


@both
def test_a_wheel_at_full_speed_stops_within_270_ms_of_the_hosts_death(jinzu, world):
    bed = Bed(jinzu, *WHEELS, world=world)
    bed.run(1, lambda: bed.rig.drive(100, 0, bed.time))
    top = bed.shafts["left_wheel"].speed
    bed.hardware.step(270)
    assert top > 5 and bed.shafts["left_wheel"].speed < 0.02 * top


def test_stamps_are_steadier_than_the_cable_and_no_watchdog_bites(jinzu):
    bed = Bed(jinzu, "motor_j7", world=REAL)
    board, stamps = bed.rig.boards["motor_j7"], set()
    bed.run(1)
    bed.run(10, lambda: stamps.add(board.stamp))
    steps = [(later - earlier) / 0.01 for earlier, later in pairwise(sorted(stamps))]  # in sample periods
    assert not bed.stopped and board.link_facts()["lost_frames"] == 0
    assert len(steps) > 500 and sum(abs(step - round(step)) > 0.1 for step in steps) < 0.1 * len(steps)


def creeping(rig, capped):
    """A finger at a tenth of its top speed, and that speed."""
    bed, speed = Bed(rig, "motor_j7", world=REAL), rig.model.joints["j7"].max_speed / 10
    bed.rig.limit_efforts({"j7": 1.0} if capped else {})
    bed.move(3, j7=3 * speed)
    bed.run(0.5)
    return bed, speed


def test_a_joint_that_creeps_under_a_cap_is_jolted_less_by_late_setpoints(jinzu):
    def jolts(capped):
        (bed, _), torques = creeping(jinzu, capped), []
        bed.run(2, lambda: torques.append(bed.shafts["j7"].torque))
        return np.std(torques)

    assert jolts(capped=True) < jolts(capped=False) / 2


@pytest.mark.parametrize(("how", "seconds"), [("halt", 0.0), ("cancel", 0.04)])
def test_a_creep_that_is_ended_does_not_go_on_to_its_far_setpoint(jinzu, how, seconds):
    bed, speed = creeping(jinzu, capped=True)
    if how == "halt":
        bed.rig.follow(Trajectory(["j7"]), bed.time)
    else:
        bed.rig.motions.cancel(["j7"], "a test", "taken_over")
    bed.run(0.5)
    assert bed.shafts["j7"].position / speed == pytest.approx(0.5 + seconds, abs=0.02)
