"""`gripstack bag play` and `info`."""

import signal
import sys
import time
from array import array
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from bags import made
from bags.made import CHATTER, DESCRIPTION, EPOCH, cdr

from gripstack.bags.reader import Bag
from gripstack.bags.topic import Topic
from gripstack.errors import GripstackError
from gripstack.ros.tenancy import Role, Tenancy
from support.programs import PATIENCE, wait_for

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist, TwistStamped, Vector3
from rclpy.serialization import serialize_message
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import FluidPressure, JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import Marker, MarkerArray

from gripstack.core.behaviour import topics
from gripstack.ros import convert
from gripstack.ros.bag import player
from gripstack.ros.listeners import announce_obedience
from gripstack.ros.plain import plain_node

LISTENER = """
import rclpy, std_msgs.msg
rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
node = rclpy.create_node("listener")
node.create_subscription(std_msgs.msg.String, "/chatter", lambda message: print(message.data, flush=True), 10)
print("listening", flush=True)
rclpy.spin(node)
"""
COMMANDS = {
    "/cmd_vel": Twist(linear=Vector3(x=0.2)),
    "/shed/robot_2/cmd_vel": TwistStamped(),
    "/remapped_drive": Twist(),
    "/a/joint_trajectory": JointTrajectory(),
    "/puppet/joint_trajectory": JointTrajectory(),
    "/a/joint_effort_limits": JointState(name=["j6"], effort=array("d", [1.0])),
    "/vacuum/setpoint": FluidPressure(),
}


def entry(name, message, time=0):
    kind = f"{type(message).__module__.partition('.')[0]}/msg/{type(message).__name__}"
    return Topic(name, kind), time, serialize_message(message)


def chatter(probe):
    return probe.listen(String, "/chatter", 1000, lambda message: message.data)


def times(probe):
    return probe.listen(Clock, "/clock", 1000, lambda message: topics.seconds(message.clock))


@pytest.mark.slow
@pytest.mark.parametrize("release", [made.humble, made.jazzy])
def test_a_late_subscriber_gets_the_latched_topic_of_either_release(probe, programs, tmp_path, release):
    """The bag's last message is an hour after the others, so its latched one is published only once."""
    bag = release(tmp_path / "bag", [*made.RECORDS[:-1], ("/chatter", EPOCH + 3600 * 10**9, cdr("never"))])
    clock = times(probe)
    playing = programs("bag", "play", bag, "--clock")
    wait_for(lambda: clock and clock[-1] > EPOCH / 1e9 + 0.3)
    description = probe.listen(String, "/robot_description", convert.LATCHED)
    assert wait_for(lambda: description)[0].data == "<robot/>"
    assert playing.ctrl_c() == 0 and "Played 20 messages" in playing.stdout


def test_a_looping_bag_takes_the_clock_back_and_plays_all_again(probe, programs, tmp_path):
    heard, clock = chatter(probe), times(probe)
    programs("bag", "play", made.jazzy(tmp_path / "bag"), "--loop", "--clock")
    wait_for(lambda: heard.count("hello 20") >= 3 and any(new < old for old, new in pairwise(clock)))
    lap = heard.index("hello 20") + 1
    assert heard[lap : lap + 40] == [f"hello {n}" for n in range(1, 21)] * 2
    assert min(clock) >= EPOCH / 1e9 and max(clock) <= EPOCH / 1e9 + 0.2001


@pytest.mark.parametrize(("rate", "held_up", "expected"), [(1, 0, 1), (4, 0, 0.25), (0.5, 0, 2), (1, 30, 1)])
def test_messages_keep_their_spacing_even_after_a_hold_up(probe, tmp_path, monkeypatch, rate, held_up, expected):
    """The player's clock is the test's, so that a busy computer changes nothing."""

    class Time:
        now = 0.0

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.now += max(seconds, 1e-6)

        def publish(self, _):
            sent.append(self.now)
            self.now += held_up * (len(sent) == 1)

        def wait_for_all_acked(self, _):
            return True

    monkeypatch.setattr(player, "time", clock := Time())
    monkeypatch.setattr(player, "await_nodes", lambda *_: 0)
    sent, folder = [], made.write(tmp_path / "bag", [(CHATTER, n * 10**9, cdr("")) for n in range(5)])
    with Bag(folder) as bag, plain_node(player.NAME) as node:
        monkeypatch.setattr(node, "create_publisher", lambda *_: clock)
        monkeypatch.setattr(node, "count_publishers", lambda _: 0)
        player.Player(node, bag, print, lambda: False).play(rate, loop=False, clock=False, commands="none")
    assert [later - earlier for earlier, later in pairwise(sent[2:])] == pytest.approx([expected] * 2, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("asked", [False, True])
def test_commands_are_played_only_when_asked_for(probe, programs, tmp_path, asked):
    bag = made.write(tmp_path / "bag", [*(entry(*each) for each in COMMANDS.items()), (CHATTER, 10**7, cdr("end"))])
    heard, ends = {name: probe.listen(type(message), name) for name, message in COMMANDS.items()}, chatter(probe)
    playing = programs("bag", "play", bag, "--loop", "--json", *["--commands"] * asked)
    wait_for(lambda: len(ends) > 3 and (not asked or all(heard.values())))
    assert [bool(probe.node.count_publishers(name) or heard[name]) for name in COMMANDS] == [asked] * len(COMMANDS)
    assert playing.ctrl_c() == 0
    assert set(playing.json["not_played"]) == (set() if asked else set(COMMANDS))


def test_a_live_robots_own_readings_and_clock_are_left_to_it(probe, programs, tmp_path):
    """The probe stands for a bridge in the namespace `live`, and for its simulator."""
    entries = [entry(f"/{robot}/joint_states", JointState()) for robot in ("live", "gone")]
    bag = made.write(tmp_path / "bag", [*entries, entry("/gone/rig/status", DiagnosticArray(), 10**7)])
    gone = probe.listen(JointState, "/gone/joint_states")
    for kind, name in ((DiagnosticArray, "/live/rig/status"), (JointState, "/live/joint_states"), (Clock, "/clock")):
        probe.node.create_publisher(kind, name, 1)
    playing = programs("bag", "play", bag, "--loop", "--clock", "--json")
    playing.says("not playing /live/joint_states: the live node")
    playing.says("not playing /clock")
    wait_for(lambda: gone and probe.node.count_publishers("/live/joint_states") == 1)
    assert playing.ctrl_c() == 0 and set(playing.json["not_played"]) == {"/live/joint_states", "/clock"}


def test_what_cannot_be_played_is_named_and_the_rest_played(probe, programs, tmp_path):
    odd = [
        Topic("/a", "absent_msgs/msg/Thing"),
        Topic("/pick/_service_event", "std_srvs/srv/Trigger_Event"),
        replace(CHATTER, name="/[red] name"),
    ]
    bag = made.write(tmp_path / "bag", [(topic, 0, cdr("")) for topic in (*odd, DESCRIPTION)])
    playing, listing = programs("bag", "play", bag, "--json"), programs("bag", "info", bag)
    assert playing.wait() == 0 and playing.json["played"] == 1
    assert list(playing.json["not_played"]) == [topic.name for topic in odd]
    assert listing.wait() == 0 and "4 messages" in listing.stdout
    assert listing.stdout.splitlines()[-1].split() == ["/robot_description", "std_msgs/msg/String", "1", "latched"]
    assert "/[red] name" in listing.stdout
    listing = programs("bag", "info", bag, "--json")
    assert listing.wait() == 0 and listing.json["messages"] == 4


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "is damaged"),
        (["--rate", "nan"], "--rate must be from"),
        (["--commands", "--rate", "2"], "needs --rate 1"),
        (["--move-real-robot"], "needs --commands"),
    ],
)
def test_bad_input_gets_one_line_before_anything_is_played(programs, tmp_path, flags, cause):
    (made.humble(tmp_path / "bag") / "old_0.db3").write_text("not a database")
    playing = programs("bag", "play", tmp_path / "bag", *flags)
    assert playing.wait() == 2
    assert cause in playing.stderr and playing.stderr.count("\n") == 1 and playing.stdout == ""


@pytest.mark.slow
def test_a_listener_that_is_kept_waiting_still_hears_every_message(probe, programs, tmp_path):
    """It is frozen from before the player starts until 3 s later, as a busy computer may keep it."""
    bag = made.write(tmp_path / "bag", [(CHATTER, n, cdr(f"hello {n}")) for n in range(5)])
    listener = programs.start(sys.executable, "-c", LISTENER)
    listener.says("listening")
    listener.process.send_signal(signal.SIGSTOP)
    began = time.monotonic()

    def never_stop():
        if time.monotonic() > began + 3:
            listener.process.send_signal(signal.SIGCONT)
        return False

    with Bag(bag) as opened, plain_node(player.NAME) as node:
        player.Player(node, opened, print, never_stop).play(1, loop=False, clock=False, commands="none")
    listener.process.send_signal(signal.SIGCONT)
    listener.says("hello 4")
    assert listener.stdout.split("\n") == ["listening", *(f"hello {n}" for n in range(5)), ""]


@pytest.fixture
def play(probe, tmp_path):
    """Plays these messages in a loop, in this process, until `until(player)`."""

    def playing(topics, until, commands="none"):
        entries = [entry(*each) for each in topics.items()]
        folder = made.write(tmp_path / f"bag{len(list(tmp_path.iterdir()))}", entries)
        with Bag(folder) as bag, plain_node(player.NAME) as node:
            deadline = time.monotonic() + PATIENCE
            instance = player.Player(node, bag, print, lambda: until(instance) or time.monotonic() > deadline)
            instance.play(1, loop=True, clock=False, commands=commands)
        assert time.monotonic() < deadline
        return instance.withheld

    return playing


def test_stored_names_are_played_as_the_robot_had_them_and_meshes_are_found_again(probe, play):
    heard = [probe.listen(Twist, "/a/cmd_vel"), probe.listen(JointState, "/a/puppet/joint_states")]
    urdfs = probe.listen(String, "/a/robot_description")
    topics = {"/a/cmd_vel/recorded": Twist(), "/a/puppet/joint_states/recorded": JointState()}
    topics["/a/robot_description"] = String(data='<mesh filename="file://~/arm.stl"/>')

    assert play(topics, lambda _: all(heard) and urdfs, "simulated") == {}
    assert urdfs[0].data == f'<mesh filename="file://{Path.home()}/arm.stl"/>'


def test_markers_are_cleared_between_one_lap_and_the_next(probe, play):
    drawings = probe.listen(MarkerArray, "/hand/markers", 100, lambda message: message.markers[0])
    singles = probe.listen(Marker, "/goal", 100)
    bottle = Marker(ns="object")
    play(
        {"/hand/markers": MarkerArray(markers=[bottle]), "/goal": bottle},
        lambda _: min(len(drawings), len(singles)) > 4,
    )

    for heard in (drawings, singles):
        done = [(marker.action, marker.ns) for marker in heard]
        lap = done.index((Marker.ADD, "object"))
        assert done[lap : lap + 3] == [(Marker.ADD, "object"), (Marker.DELETEALL, ""), (Marker.ADD, "object")]


def test_a_real_robot_gets_commands_only_when_that_is_asked_for_and_never_readings(probe, play):
    robot = Tenancy("real")
    robot.take([Role.REAL])
    twists, joints = probe.listen(Twist, "/real/cmd_vel"), probe.listen(JointState, "/real/joint_states")
    topics = {"/real/cmd_vel": Twist(), "/real/joint_states": JointState(), "/real/scan": String()}

    with pytest.raises(GripstackError, match="a real robot is in the namespace /real, and would obey"):
        play(topics, lambda _: False, "simulated")
    assert not twists
    assert set(play(topics, lambda _: len(twists) > 2, "real")) == {"/real/joint_states", "/real/scan"}
    assert not joints
    robot.leave()


def test_a_real_robot_that_starts_during_a_replay_waits_until_the_player_has_given_way(probe, play):
    robot, joints = Tenancy(""), probe.listen(JointState, "/joint_states")
    held = []

    def start_the_robot(instance):
        if joints and not held:
            robot.take([Role.REAL])
            held.append(robot.held_here(Role.REPLAY))
        if held and not robot.held_here(Role.REPLAY):
            held.append(set(instance.withheld))
        return len(held) > 1

    play({"/joint_states": JointState(), "/rosout": String()}, start_the_robot)
    assert held[:2] == [True, {"/joint_states"}]
    robot.leave()


def test_a_puppets_angles_are_not_played_to_a_mirror(probe, play):
    with plain_node("any_name") as mirror:
        announce_obedience(mirror, "puppet/joint_states")
        mirror.create_subscription(JointState, "puppet/joint_states", print, 1)
        withheld = play({"/puppet/joint_states/recorded": JointState()}, lambda instance: instance.withheld)
    assert "a behaviour obeys it" in withheld["/puppet/joint_states"]
