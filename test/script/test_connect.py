"""`connect`, and the commands `status`, `call`, `stop` and `resume`, on one running rig in the namespace `left`."""

import asyncio
import json
import math
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import gripstack
from gripstack import GripstackError, InputError
from gripstack.ros.isolation import private_domain
from gripstack.script import running_rig
from support.programs import PATIENCE, Programs, ending, wait_for
from support.scripting import ctrl_c, watchman

pytestmark = pytest.mark.slow


class Simulation:
    """`gripstack up`, in an ideal world, where nothing rocks in the gears' play."""

    def __init__(self, path, programs):
        self.path, self._programs = path, programs
        self.start()

    def start(self):
        env = {**os.environ, "TMPDIR": str(self.path.parent)}  # one that is killed leaves its ports' folder
        self.up = self._programs("up", self.path, "--sim", "--world", "ideal", "--namespace", "left", env=env)

    def kill(self):
        with ending(pids := [self.up.process.pid, *self.up.children]):
            for pid in pids:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def simulation(has_ros, tmp_path_factory):
    programs = Programs(tmp_path_factory.mktemp("up"))
    with private_domain():
        yield Simulation(watchman(tmp_path_factory.mktemp("rig")), programs)
        programs.end()


@pytest.fixture(scope="module")
def rig(simulation):
    return simulation.path


@pytest.fixture(scope="module")
def robot(rig):
    with gripstack.connect(rig, namespace="left", timeout=PATIENCE) as robot:
        robot.status("night_watch")  # waits for its node
        yield robot


@pytest.fixture
def command(robot, programs):
    return lambda words: programs(*words.split(), "--namespace", "left")


def stands(robot):
    """A verb takes 7.5 mm/s at a wheel for rest. These runs drive at ten times that, or more."""
    return abs(robot.state.odometry.speed) < 0.01 and abs(robot.state.odometry.turn_rate) < 0.05


def test_parameters_hold_for_one_run_also_if_it_fails(robot):
    assert robot.call("night_watch/patrol", seconds=0.1, label="a").values == {"seconds": 0.1, "label": "a."}
    with pytest.raises(GripstackError, match="give_up failed: the way is blocked") as failure:
        robot.call("night_watch/give_up", label="b")
    assert failure.value.status.cause == "blocked"
    with pytest.raises(GripstackError, match="refuse was refused: not tonight"):
        robot.call("night_watch/refuse", label="c")

    assert robot.call("night_watch/patrol").values == {"seconds": 0.2, "label": "none."}
    assert robot.call("night_watch/lamp", data=True).reason == "lit"


def test_an_exception_stops_the_base_and_comes_out_in_the_callers_thread(robot):
    threads = set()

    def broken(state):
        threads.add(threading.current_thread())
        return state.odometry.speed > 0.09 and 1 / 0

    with pytest.raises(ZeroDivisionError):
        robot.drive(0.1, seconds=60, until=broken)

    assert stands(robot)
    assert threads == {threading.current_thread()}


def test_ctrl_c_cancels_a_called_run_and_leaves_no_parameter(robot):
    with ThreadPoolExecutor() as pool, pytest.raises(KeyboardInterrupt):
        pool.submit(lambda: (wait_for(lambda: robot.state.odometry.speed > 0.05), ctrl_c()))
        robot.call("night_watch/patrol", seconds=600)

    assert robot.status("night_watch").stage == "cancelled"
    assert stands(robot)
    assert robot.call("night_watch/patrol").values["seconds"] == 0.2


def test_a_stop_from_another_thread_ends_a_verb(robot):
    with ThreadPoolExecutor() as pool, pytest.raises(GripstackError, match="the rig is stopped"):
        pool.submit(lambda: (wait_for(lambda: robot.state.odometry.speed > 0.05), robot.stop()))
        robot.drive(0.1, seconds=600)

    robot.resume()
    robot.home()
    goal = robot.state.positions["left_wheel"] + 0.3
    robot.move({"left_wheel": goal})
    assert robot.state.positions["left_wheel"] == pytest.approx(goal, abs=0.02)


def test_the_simulator_waits_for_a_slow_procedure(robot):
    def slow(behaviour):
        yield from behaviour.wait(0.2)
        before = behaviour.state.time
        threading.Event().wait(1.0)
        yield
        return behaviour.state.time - before

    assert robot.run(slow) < 0.5


def test_as_in_a_notebook_a_second_robot_stays_fresh_and_its_end_stops_its_run(rig, robot):
    async def cell():
        with gripstack.connect(rig, namespace="/left", timeout=PATIENCE) as second:
            first = second.state.time
            robot.wait(1.0)  # the second is idle meanwhile
            wait_for(lambda: second.state.time > first + 0.9)
            assert second.call("night_watch/circle").stage == "circling"
            second.wait(PATIENCE, until=lambda state: state.odometry.turn_rate > 0.4)
            with pytest.raises(GripstackError, match="simulate knows the truth"):
                second.truth.position("cylinder")

    with ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, cell()).result()

    wait_for(lambda: robot.status("night_watch").stage == "cancelled" and stands(robot))


def test_a_started_run_outlasts_its_robot_and_any_other_may_cancel_it(rig, robot):
    assert running_rig("left", timeout=PATIENCE) == rig
    with gripstack.connect(rig, namespace="left", timeout=PATIENCE, ready=False) as second:
        assert (second.simulated, second.namespace) == (True, "left")
        run = second.start("night_watch/patrol", seconds=600)
    wait_for(lambda: robot.state.odometry.speed > 0.05)
    assert robot.parameters("night_watch") == {"seconds": 0.2, "speed": 0.1, "label": "none"}

    robot.cancel("night_watch")

    times, statuses = zip(*robot.statuses("night_watch"), strict=True)
    assert [(each.run, each.stage) for each in statuses] == [(run, "start"), (run, "driving"), (run, "cancelled")]
    assert times[-1] == pytest.approx(robot.state.time, abs=2)


def test_an_unused_robot_unsubscribes_and_wakes_fresh_and_undisturbed(robot, monkeypatch):
    def subscribed():
        return {each.topic_name for each in robot._link._session.node.subscriptions}

    streams = {"/left/joint_states", "/left/odom", "/left/night_watch/markers"}
    assert robot.shapes() == [] and robot.state.positions and streams <= subscribed()
    for module in ("dozing_link", "on_demand"):
        monkeypatch.setattr(f"gripstack.ros.{module}.DISUSE", 0.0)
    wait_for(lambda: not streams & subscribed())
    monkeypatch.undo()
    run = robot.start("night_watch/patrol")  # its twists wait for the robot
    wait_for(lambda: (robot.status("night_watch").run, robot.status("night_watch").stage) == (run, "done"))

    assert robot.state.time > robot.statuses("night_watch")[-1][0] - 0.05
    assert robot.drive(0.1, seconds=0.2) is False


def test_a_verb_keeps_listening_while_it_waits_for_a_slow_bridge(robot, monkeypatch):
    link = robot._link._bridge
    found_at, usual, open_gates = time.monotonic() + 1, link.refusal, []

    def refusal():
        open_gates.append(link._gate.is_open)
        return "the bridge is not listening" if time.monotonic() < found_at else usual()

    monkeypatch.setattr(link, "refusal", refusal)
    assert robot.drive(0.1, seconds=0.1) is False
    assert all(open_gates[-3:])


def test_a_reading_that_comes_after_the_joint_states_is_in_the_state(robot, monkeypatch):
    """As a slow sensor's first message does, after a sleep."""
    link = robot._link._bridge
    wait_for(lambda: not link._gate.is_open)
    before, take = robot.state.odometry, link._take
    monkeypatch.setattr(link, "_take", lambda subscriptions: take([s for s in subscriptions if "odom" in s.topic_name]))
    robot.start("night_watch/patrol")
    wait_for(lambda: robot.state.odometry != before and robot.status("night_watch").stage == "done")


def test_another_rig_or_namespace_is_refused(rig, robot):
    with pytest.raises(GripstackError, match="the rig in /left is not vacuum"):
        gripstack.connect("vacuum", namespace="left", timeout=PATIENCE)
    with pytest.raises(GripstackError, match="no rig is running in /right"):
        gripstack.connect(rig, namespace="right", timeout=0.2)
    with pytest.raises(InputError, match="not a ROS namespace"):
        gripstack.connect(rig, namespace="two words")


USERS_PROGRAM = """
import os, signal, socket, sys, threading, warnings
for name in ("FASTRTPS_DEFAULT_PROFILES_FILE", "RMW_IMPLEMENTATION"):
    del os.environ[name]
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
import gripstack, rclpy
from nav_msgs.msg import Odometry

heard = threading.Event()
if has_node := sys.argv[2] == "node":
    rclpy.init()
    node = rclpy.create_node("mine")
    node.create_subscription(Odometry, "/left/odom", lambda _: heard.set(), 1)
    threading.Thread(target=rclpy.spin, args=(node,), daemon=True).start()
before = dict(os.environ), signal.getsignal(signal.SIGINT)
with warnings.catch_warnings(record=True) as warned:
    warnings.simplefilter("always", UserWarning)
    robot = gripstack.connect(sys.argv[1], namespace="left", timeout=180)
assert (dict(os.environ), signal.getsignal(signal.SIGINT)) == before
assert any("cannot close this process" in str(each.message) for each in warned) == has_node
if has_node:
    robot.drive(0.1, seconds=0.1)
    robot.close()
    heard.clear()
    assert rclpy.ok() and heard.wait(180)
    os._exit(0)
from gripstack.ros.sockets import exposed
assert exposed() == []
try:
    gripstack.connect(sys.argv[1], namespace="left", network=True)
except gripstack.GripstackError as error:
    print(error)
robot.call("night_watch/circle")
"""


def test_a_program_keeps_its_own_node_and_is_told_what_stays_open(rig, robot, programs):
    assert programs.start(sys.executable, "-c", USERS_PROGRAM, rig, "node").wait() == 0


def test_a_plain_script_is_closed_to_other_computers_and_its_exit_ends_its_run(rig, robot, programs):
    run = robot.status("night_watch").run
    program = programs.start(sys.executable, "-c", USERS_PROGRAM, rig, "plain")

    assert program.wait() == 0
    assert "an earlier connect closed this process" in program.stdout
    assert "Traceback" not in program.stderr
    wait_for(lambda: (robot.status("night_watch").run, robot.status("night_watch").stage) == (run + 1, "cancelled"))


ENDED_PROGRAM = """
import sys
import gripstack, rclpy

if sys.argv[2] != "plain":
    rclpy.init()  # with its signal handlers, which end every context
if sys.argv[2] == "unanswered":  # the signal comes when the run has started, and before the call knows of it
    import time
    from gripstack.ros.rig_client import RigClient

    def late_call(client, service, *rest, call=RigClient._call):
        answer = call(client, service, *rest)
        try:
            while service.endswith("patrol"):
                time.sleep(0.01)
        finally:
            while service.endswith("patrol") and not client._session.was_shut_down:
                time.sleep(0.01)
        return answer

    RigClient._call = late_call
with gripstack.connect(sys.argv[1], namespace="left", timeout=180) as robot:
    robot.call("night_watch/patrol", seconds=600, speed=0.01)
"""


@pytest.mark.parametrize(
    ("kind", "number"),
    [("node", signal.SIGINT), ("unanswered", signal.SIGINT), ("plain", signal.SIGTERM), ("plain", signal.SIGHUP)],
)
def test_a_signal_that_ends_a_script_ends_its_run(rig, robot, programs, kind, number):
    run = robot.status("night_watch").run + 1
    program = programs.start("env", "--default-signal", sys.executable, "-c", ENDED_PROGRAM, rig, kind)
    wait_for(lambda: (robot.status("night_watch").run, robot.status("night_watch").stage) == (run, "driving"))
    program.process.send_signal(number)
    program.wait()
    assert "MAY STILL BE GOING" not in program.stderr
    wait_for(lambda: robot.status("night_watch").stage == "cancelled", lambda: program.stderr, timeout=30)
    wait_for(lambda: stands(robot))
    assert robot.call("night_watch/patrol", timeout=30).values["seconds"] == 0.2  # the parameters were put back


def result(program):
    return program.wait(), json.loads(program.stdout)


def test_the_commands_stop_show_and_resume(robot, command):
    watch = command("status --watch")
    watch.says("the rig in /left is ready")

    assert result(command("stop --json")) == (0, {"success": True, "state": "stopped"})
    code, shown = result(command("status --json"))
    assert (code, shown["state"], shown["reason"]) == (0, "stopped", "stop was requested")
    assert shown["positions"].keys() == {"left_wheel", "right_wheel"}
    assert math.isclose(shown["odometry"]["x"], robot.state.odometry.x, abs_tol=0.001)
    assert {"home", "night_watch/patrol"} < set(shown["services"]) and "night_watch" in shown["behaviours"]
    watch.says("the rig in /left is stopped")

    assert command("resume").wait() == 0
    wait_for(lambda: robot.state.rig.state == "ready")
    assert watch.ctrl_c() == 0


def test_call_follows_a_run_and_gives_the_exit_codes(robot, command):
    code, ended = result(command("call night_watch/patrol --set seconds=0.1 --set label=7 --json"))
    assert (code, ended["stage"], ended["values"]["seconds"]) == (0, "done", 0.1)

    lamp, misspelt = command("call night_watch/lamp --set data=false"), command("call night_watch/patrol --set sped=1")
    code, ended = result(command("call night_watch/give_up --json"))
    assert (code, ended["success"], ended["reason"]) == (1, False, "the way is blocked")
    assert (lamp.wait(), lamp.stdout) == (0, "dark\n")
    assert misspelt.wait() == 2 and "did you mean 'speed'?" in misspelt.stderr


def test_ctrl_c_in_call_cancels_the_run(robot, command):
    calling = command("call night_watch/patrol --set seconds=600")
    calling.says("driving: straight ahead")

    assert calling.ctrl_c() == 130
    wait_for(lambda: robot.status("night_watch").stage == "cancelled" and stands(robot))


def test_without_a_rig_no_stop_is_claimed(robot, programs):
    stopping = programs("stop", "--json")

    code, said = result(stopping)
    assert (code, said["success"]) == (1, False)
    assert "NOTHING WAS STOPPED, as no rig is running in /: give the namespace of one that is (/left)" in said["reason"]


def refusal(robot):
    try:
        robot.state  # noqa: B018 - it may raise
    except GripstackError as error:
        return str(error)
    return ""


def test_a_robot_outlives_a_killed_rig_and_refuses_another(simulation, robot):
    """It ends the module's rig, and so comes last."""
    before = robot.state.time
    simulation.kill()
    wait_for(lambda: "no rig is running in /left" in refusal(robot), timeout=10)  # DDS alone would take 20 s

    simulation.start()
    wait_for(lambda: not refusal(robot) and robot.state.positions and robot.state.rig.state == "ready")
    wait_for(lambda: [status.run for _, status in robot.statuses("night_watch")] == [0])
    assert robot.state.time < before
    assert robot.drive(0.1, seconds=5, until=lambda state: state.odometry.x > 0.01)
    assert robot.call("night_watch/patrol").run == 1

    unused = gripstack.connect(simulation.path, namespace="left", timeout=PATIENCE)
    simulation.up.end()
    urdf = simulation.path.with_name("rover.urdf")
    urdf.write_text(urdf.read_text().replace('velocity="10"', 'velocity="9"'))
    simulation.start()
    wait_for(lambda: "another URDF" in refusal(robot), lambda: refusal(robot))
    for command in (lambda: robot.drive(0.1, seconds=1), lambda: robot.start("night_watch/circle"), robot.resume):
        with pytest.raises(GripstackError, match="another URDF"):
            command()
    with unused:  # it did not look while the rigs changed places
        wait_for(lambda: "another URDF" in refusal(unused), lambda: refusal(unused))
