"""What the author of a behaviour is likely to write, and what comes of it, in lock-step."""

import pytest

import gripstack
from gripstack import InputError, RunFailed
from gripstack.core.behaviour import statuses
from gripstack.vacuum.board.driver import SETPOINT, VALVES
from support.scripting import ctrl_c, watchman

SUCTION, VENTED = 80e3, 101_325.0  # Pa


@pytest.fixture
def robot(tmp_path):
    with gripstack.simulate(watchman(tmp_path)) as robot:
        yield robot


def test_a_run_that_goes_on_after_its_end_fails_and_never_moves(robot):
    with pytest.raises(RunFailed, match="went on after `holding`"):
        robot.call("night_watch/go_on")
    robot.wait(0.5)
    assert abs(robot.state.odometry.x) < 0.001


def test_a_service_may_return_a_number_or_a_procedure(robot):
    assert robot.call("night_watch/count", timeout=1).reason == "42"
    status = robot.call("night_watch/delegate")
    assert robot.state.odometry.x == pytest.approx(0.02, abs=0.01)
    for values in (status.values, {key: statuses.value(statuses.text(each)) for key, each in status.values.items()}):
        assert [(each, type(each)) for each in values.values()] == [(False, bool), (3, int), ("007", str)]


def test_an_answer_in_words_does_not_inherit_an_earlier_failure(robot):
    with pytest.raises(RunFailed):
        robot.call("night_watch/give_up")
    status = robot.call("night_watch/lamp", data=True)
    assert (status.stage, status.reason, status.cause) == ("done", "lit", "")


@pytest.mark.parametrize("values", [{"run": 1}, {"place": [1, 2]}])
def test_a_value_that_a_status_cannot_carry_is_refused(robot, values):
    with pytest.raises(InputError, match="a status cannot carry"):
        robot.behaviour.note(**values)


@pytest.mark.parametrize("name", ["start", "cancel", "wait", "move"])
def test_a_service_cannot_hide_a_method_of_behaviour(name):
    with pytest.raises(InputError, match=f"cannot have a service '{name}'"):
        type("Mine", (gripstack.Behaviour,), {name: gripstack.service(lambda self, settings: "")})


def pump_until(behaviour, ending):
    behaviour.send(SETPOINT, SUCTION)
    try:
        yield from behaviour.wait(0.2)
        ending()
        yield from behaviour.wait(5)
    finally:
        behaviour.send(SETPOINT, VENTED)


def test_what_a_procedure_sends_as_it_cleans_up_goes_out_after_ctrl_c():
    with gripstack.simulate("vacuum") as robot:
        loop = robot._link._loop
        step = loop.step

        def interrupt_the_next_step():
            loop.step = lambda: (setattr(loop, "step", step), ctrl_c(), step())

        with pytest.raises(KeyboardInterrupt):
            robot.run(pump_until, interrupt_the_next_step)
        robot.wait(0.1)
        assert robot.state.reports[VALVES.topic].vent_valve


def test_to_clean_up_after_a_stop_is_no_bug():
    with gripstack.simulate("vacuum") as robot, pytest.raises(RunFailed) as failure:
        robot.run(pump_until, robot.stop)
    assert failure.value.status.cause == "rig_not_ready"


def test_a_pose_from_the_state_can_be_moved_to_and_a_finger_too_weak_to_rise_does_not_squeeze():
    with gripstack.simulate("jinzu", world="ideal") as robot:
        pose = {**robot.state.positions, "j6": -0.1}
        robot.move(pose)
        assert abs(robot.state.positions["j6_mirror"]) == pytest.approx(0.1, abs=0.01)
        with pytest.raises(InputError, match="its friction and weight set the least"):
            robot.squeeze({"j7": 0.3}, force_n=3)
        assert robot.squeeze({"j7": 0.3}, force_n=4) is False
