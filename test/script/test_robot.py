"""`simulate`, and a robot's `call`, `run`, `stop` and `close`, in lock-step."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import gripstack
from gripstack import GripstackError, InputError
from gripstack.vacuum.board.driver import SETPOINT, VALVES
from support.programs import wait_for
from support.scripting import ctrl_c, watchman


@pytest.fixture
def robot(tmp_path):
    with gripstack.simulate(watchman(tmp_path)) as robot:
        yield robot


def stands(robot):
    """A verb takes 7.5 mm/s at a wheel for rest."""
    return abs(robot.state.odometry.speed) < 0.01 and abs(robot.state.odometry.turn_rate) < 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rig": "jinsu"}, "did you mean 'jinzu'"),
        ({"rig": None}, "by its name"),
        ({"rig": "jinzu", "seed": -1}, "seed must be a whole number"),
        ({"rig": "jinzu", "engine": "bullet"}, "unknown engine"),
        ({"rig": "jinzu", "object": 3}, "unknown object '3'"),
        ({"rig": "vacuum", "object": "bucket"}, "which vacuum has not"),
    ],
)
def test_simulate_refuses_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        gripstack.simulate(**options)


def test_one_seed_gives_one_result(tmp_path):
    def drive(seed):
        with gripstack.simulate(watchman(tmp_path), seed) as robot:
            robot.drive(0.2, 0.3, seconds=0.5)
        return robot.state.positions

    assert drive(1) == drive(1) != drive(2)


def test_a_started_run_outlasts_an_exception_and_ends_by_cancel(robot):
    assert robot.start("night_watch/lamp", data=True) == "lit"
    began = robot.state.time
    assert robot.start("night_watch/patrol", seconds=60) == 1
    with pytest.raises(ZeroDivisionError):
        robot.wait(5, until=lambda state: state.time > began + 0.3 and 1 / 0)
    assert robot.status("night_watch").stage == "driving"
    assert robot.parameters("night_watch") == {"seconds": 0.2, "speed": 0.1, "label": "none"}

    robot.wait(0.1, until=lambda state: robot.cancel("night_watch"))  # in the middle of a verb

    times, statuses = zip(*robot.statuses("night_watch"), strict=True)
    assert [status.stage for status in statuses] == ["start", "driving", "cancelled"]
    assert times == pytest.approx((began, began, began + 0.3), abs=0.03)
    with pytest.raises(InputError, match="has no behaviour 'day_watch'"):
        robot.cancel("day_watch")


def test_a_homing_is_cancelled_without_a_stop(monkeypatch):
    with gripstack.simulate("terrain") as robot:
        outputs = robot.outputs()
        assert outputs["terrain/pins"].shape == (21, 4)
        assert robot.outputs()["terrain/pins"] is outputs["terrain/pins"]
        monkeypatch.setattr(robot._link.views, "update", lambda: robot.cancel("home"))  # after each period

        with pytest.raises(GripstackError, match="homing was cancelled"):
            robot.home("stage_x")

        assert robot.state.rig.state == "ready"
        assert robot.outputs()["terrain/map"] is outputs["terrain/map"]


def test_parameters_hold_for_one_run(robot):
    status = robot.call("night_watch/patrol", seconds=0.5, label="a")

    assert (status.stage, status.values) == ("done", {"seconds": 0.5, "label": "a."})
    assert robot.state.odometry.x == pytest.approx(0.05, abs=0.005)
    assert robot.call("night_watch/patrol").values == {"seconds": 0.2, "label": "none."}


@pytest.mark.parametrize(
    ("service", "arguments", "message"),
    [
        ("night_watch/petrol", {}, "did you mean 'night_watch/patrol'"),
        ("night_watch/patrol", {"sped": 1}, "did you mean 'speed'"),
        ("night_watch/patrol", {"speed": float("nan")}, "finite"),
        ("night_watch/patrol", {"data": True}, "takes no data"),
        ("night_watch/lamp", {}, "needs data=True or data=False"),
    ],
)
def test_a_wrong_call_starts_no_run(robot, service, arguments, message):
    with pytest.raises(InputError, match=message):
        robot.call(service, **arguments)
    assert robot.status("night_watch").run == 0


def test_words_refusals_and_failures(robot):
    assert robot.call("night_watch/lamp", data=False).reason == "dark"
    with pytest.raises(GripstackError, match="refuse was refused: not tonight"):
        robot.call("night_watch/refuse")
    with pytest.raises(GripstackError, match="give_up failed: the way is blocked") as failure:
        robot.call("night_watch/give_up")
    assert pickle.loads(pickle.dumps(failure.value)).status.cause == "blocked"


def test_a_call_that_outlasts_its_timeout_is_cancelled(robot):
    with pytest.raises(GripstackError, match=r"cancelled in its stage driving, after 0\.5 s"):
        robot.call("night_watch/patrol", seconds=600, timeout=0.5)
    assert robot.status("night_watch").stage == "cancelled" and stands(robot)


def test_ctrl_c_cancels_a_called_run(robot):
    with ThreadPoolExecutor() as pool, pytest.raises(KeyboardInterrupt):
        pool.submit(lambda: (wait_for(lambda: robot.state.odometry.speed > 0.05), ctrl_c()))
        robot.call("night_watch/patrol", seconds=3000)
    assert robot.status("night_watch").stage == "cancelled" and stands(robot)


def test_a_steady_run_goes_on_until_the_block_is_left(tmp_path):
    with pytest.raises(ZeroDivisionError), gripstack.simulate(watchman(tmp_path)) as robot:
        assert robot.call("night_watch/circle").stage == "circling"
        with pytest.raises(GripstackError, match="still in its stage circling"):
            robot.call("night_watch/patrol")
        robot.wait(0.5)
        yaw = robot.state.odometry.yaw
        robot.wait(0.5)
        assert robot.state.odometry.yaw - yaw == pytest.approx(0.25, abs=0.025)
        raise ZeroDivisionError

    assert robot.status("night_watch").stage == "cancelled" and stands(robot)
    with pytest.raises(GripstackError, match="this robot is closed"):
        robot.drive(0.1, seconds=1)


def test_leaving_the_block_ends_another_threads_verb(robot):
    with ThreadPoolExecutor() as pool:
        with robot:
            driving = pool.submit(robot.drive, 0.1, 0.5, 3000)
            wait_for(lambda: robot.state.odometry.speed > 0.05)
        assert "closed" in str(driving.exception()) and stands(robot)


def test_a_scripts_drive_takes_the_base_from_a_behaviour(robot):
    robot.call("night_watch/circle")
    robot.run(robot.behaviour.wait(0.3))  # a run that moves nothing is in nobody's way

    robot.drive(0.1, seconds=0.3)

    assert robot.status("night_watch").cause == "taken_over" and stands(robot)


def test_a_stop_refuses_all_motion_until_resume(robot):
    with pytest.raises(GripstackError, match="the rig is stopped: stop was requested"):
        robot.drive(0.1, seconds=5, until=lambda state: state.odometry.x > 0.02 and robot.stop())
    with pytest.raises(GripstackError, match="the rig is stopped"):
        robot.call("night_watch/patrol")
    assert stands(robot) and robot.state.odometry.x < 0.03

    robot.resume()
    assert robot.call("night_watch/patrol").stage == "done"


def test_a_run_needs_only_its_own_joints_to_be_homed():
    with gripstack.simulate("vacuum") as robot:
        robot._link._loop.rig.axes["stage_x"].forget_position()
        robot.wait(1, until=lambda state: "stage_x" not in state.positions)

        with pytest.raises(GripstackError, match="no position for stage_x: home the rig"):
            robot.move({"stage_x": 0.01})
        robot.move({"stage_y": 0.01})
        robot.home("stage_x")
        robot.move({"stage_x": 0.01})
        assert robot.state.positions["stage_x"] == pytest.approx(0.01, abs=2e-4)


def test_run_takes_a_generator_function_or_a_generator(robot):
    def shuttle(behaviour, times):
        for _ in range(times):
            yield from behaviour.drive(0.1, seconds=0.2)
        return behaviour.state.odometry.x

    assert robot.run(shuttle, times=2) == pytest.approx(0.04, abs=0.005)
    steps = shuttle(robot.behaviour, 1)
    assert robot.run(steps) == pytest.approx(0.06, abs=0.005)
    with pytest.raises(InputError, match="has been run before"):
        robot.run(steps)
    with pytest.raises(InputError, match="run takes a generator"):
        robot.run(lambda behaviour: None)


def test_a_procedures_mistakes_are_named(robot):
    def forgetful(behaviour):
        behaviour.wait(1)
        yield from behaviour.drive(0.1, seconds=1)

    def blocking(behaviour):
        robot.drive(0.1, seconds=1)
        yield

    with pytest.raises(InputError, match=r"wait\(…\) did nothing, since it lacks `yield from`"):
        robot.run(forgetful)
    with pytest.raises(GripstackError, match="in the middle of another verb"):
        robot.run(blocking)
    assert abs(robot.state.odometry.x) < 1e-3

    def thrifty(behaviour):
        for steps in [behaviour.wait(0.1, until=lambda _: False), behaviour.drive(0.1, seconds=1)]:
            return (yield from steps)

    assert robot.run(thrifty) is False


def test_a_group_is_the_classs_name_unless_it_or_a_base_names_one():
    class SlowWave(gripstack.Behaviour): ...

    class FastWave(SlowWave): ...

    class Named(gripstack.Behaviour):
        group = "arm/dance"

    class Heir(Named): ...

    assert [kind.group for kind in (SlowWave, FastWave, Heir)] == ["slow_wave", "fast_wave", "arm/dance"]


@pytest.mark.slow
def test_the_vacuum_watches_its_load_between_calls_and_keeps_it_at_the_end():
    with gripstack.simulate("vacuum") as robot:
        resting = robot.truth.position("block")
        assert robot.call("vacuum/pick").stage == "holding"
        robot.move({"stage_x": 0.01})
        assert robot.truth.position("block")[0] - resting[0] == pytest.approx(0.01, abs=0.003)
        with pytest.raises(InputError, match=r"no object 'cylinder'; .*block"):
            robot.truth.position("cylinder")
    assert robot.status("vacuum").values["loaded"] and robot.truth.position("block")[2] > resting[2] + 0.01


def test_send_reaches_a_board():
    with gripstack.simulate("vacuum") as robot:
        with pytest.raises(InputError, match="absolute pressure"):
            robot.send("vacuum/setpoint", -20e3)
        robot.send(SETPOINT, 80e3)
        assert robot.wait(1, until=lambda state: state.reports[VALVES.topic].vacuum_valve)


@pytest.mark.slow
def test_the_terrains_lock_takes_data():
    with gripstack.simulate("terrain") as robot:
        closed, opened = robot.call("terrain/lock", data=True), robot.call("terrain/lock", data=False)
    assert (closed.stage, opened.stage) == ("holding", "done")


@pytest.mark.slow
def test_the_puppet_mirrors_until_it_is_disengaged():
    with gripstack.simulate("puppet") as robot:
        with pytest.raises(GripstackError, match="the clutch works while mirroring"):
            robot.call("puppet/clutch", data=True)
        assert robot.call("puppet/engage", timeout=30).stage == "mirroring"
        before = robot.state.positions["waist"]
        assert robot.wait(30, until=lambda state: abs(state.positions["waist"] - before) > 0.05)
        assert robot.call("puppet/clutch", data=True).reason == "the follower rests"
        ended = robot.call("puppet/disengage")
    assert (ended.stage, ended.reason) == ("done", "ended run 1")


@pytest.mark.slow
def test_ctrl_c_ends_a_homing(tmp_path):
    rig = tmp_path / "stops.yaml"
    text = gripstack.load_rig("vacuum").path.read_text()
    rig.write_text(text.replace("joint: stage_x,", "joint: stage_x, homing: lower_stop,"))
    with gripstack.simulate(rig, world="ideal") as robot:
        loop = robot._link._loop
        step, interrupt_at = loop.step, robot.state.time + 0.5
        loop.step = lambda: (step(), abs(loop.hardware.time - interrupt_at) < 1e-6 and ctrl_c())

        with pytest.raises(KeyboardInterrupt):
            robot.home("stage_x")

        assert (robot.state.rig.state, robot.state.rig.cause) == ("ready", "homing_cancelled")
        robot.home()
        assert "stage_x" in robot.state.positions
