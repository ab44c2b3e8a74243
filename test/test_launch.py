"""The launch files, as far as the processes that they hand to launch."""

import runpy
import shutil
import struct
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from gripstack.bags.topic import Topic
from gripstack.bags.writer import BagWriter
from gripstack.cli.options import EngineName
from gripstack.core.config.description import load_rig
from gripstack.errors import GripstackError, InputError
from gripstack.launch import _Ending, command, environment, timeouts
from gripstack.resources import CONFIG
from gripstack.ros.isolation import private_domain
from gripstack.ros.launching.plan import Simulation, Tools, rig_plan
from gripstack.ros.launching.processes import Process, Processes
from gripstack.ros.network import CLOSED
from gripstack.ros.tenancy import Role, Tenancy
from support.ros_tools import RosTools

ROOT = Path(__file__).parents[1]
BARE = {"state_publisher": "false"}
BLOCK = '<robot name="block"><link name="chassis"/></robot>'

pytestmark = pytest.mark.usefixtures("has_ros", "own_domain")


@pytest.fixture
def own_domain():
    """A plan is refused beside a robot, and the developer may be running one."""
    with private_domain():
        yield


def launch_file(name):
    return runpy.run_path(str(ROOT / "launch" / f"{name}.launch.py"))["generate_launch_description"]


@pytest.fixture
def tools(tmp_path, monkeypatch):
    return RosTools(tmp_path / "ros", monkeypatch)


@pytest.fixture
def plan(tmp_path):
    return lambda file="jinzu", **given: {each.name: each for each in launch_file(file).plan(given, tmp_path)}


@pytest.mark.parametrize("path", sorted((ROOT / "launch").glob("*.launch.py")), ids=lambda path: path.name)
def test_every_argument_is_described_and_documented(path):
    file, manual = launch_file(path.name.split(".")[0]), (ROOT / "docs/ros.md").read_text()

    assert file.kind == "replay" or f"{file.arguments['rig'][0]}.launch.py" == path.name
    for name, (_, about) in file.arguments.items():
        assert about.endswith(".")
        assert f"`{name}`" in manual


def test_the_argument_sim_names_every_engine():
    assert all(engine.value in launch_file("jinzu").arguments["sim"][1] for engine in EngineName)


def test_with_no_arguments_it_is_the_real_robot_and_its_state_publisher(plan, tools):
    started = plan()

    assert list(started) == ["bridge", "hand_strategy", "robot_state_publisher"]
    assert not any("sim_time" in word or "home" in word for each in started.values() for word in each.command)


def test_the_launch_file_starts_what_gripstack_up_starts(plan, tools, jinzu, tmp_path, monkeypatch):
    monkeypatch.setattr("gripstack.sim.gazebo.install.SYSTEM_PREFIXES", ())
    monkeypatch.setenv("CMAKE_PREFIX_PATH", str(tmp_path))
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    with pytest.raises(GripstackError, match="was not found"):
        plan(sim="gazebo")
    (tmp_path / "include/gz/sim8").mkdir(parents=True)
    bag = tmp_path / "bag"
    launched = plan(sim="gazebo", rviz="True", record=str(bag), namespace="/a/b", object="bucket")
    sim = Simulation("gazebo", {"object": "bucket"})

    assert list(launched.values()) == rig_plan(jinzu, tmp_path, Tools(True, True), sim=sim, namespace="a/b", record=bag)
    assert list(launched) == ["simulator", "recorder", "bridge", "hand_strategy", "robot_state_publisher", "rviz2"]
    assert "--engine=gazebo" in launched["simulator"].command
    assert [name for name, each in launched.items() if not each.required] == ["recorder", "rviz2"]


def test_a_second_computer_starts_only_its_own_nodes(plan):
    assert list(plan(only="hand_strategy", **BARE)) == ["hand_strategy"]


@pytest.mark.parametrize("file", ["jinzu", "replay"])
def test_every_process_is_closed_unless_network_opens_them_all(plan, tools, tmp_path, file):
    bag = bag_of(tmp_path / "old", "/joint_states", "/odom")
    given = {"bag": bag} if file == "replay" else {"sim": "mujoco", "rviz": "true", "record": str(tmp_path / "new")}
    closed, opened = plan(file, **given), plan(file, network="true", **given)
    foreign = {"robot_state_publisher", "rviz2"}

    assert not any("--network" in each.command for each in closed.values())
    assert [closed[name].environment for name in foreign] == [CLOSED, CLOSED]
    assert {name for name, each in opened.items() if "--network" not in each.command} == foreign
    assert [opened[name].environment for name in foreign] == [{}, {}]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("there", "given", "words"),
    [
        (Role.REAL, {"sim": "mujoco"}, "a real robot is in the namespace /left"),
        (Role.REAL, {"sim": "mujoco", "only": "hand_strategy"}, "a real robot is in the namespace /left"),
        (Role.REAL, {"file": "replay"}, "a real robot is in the namespace /left"),
        (Role.SIMULATED, {}, "a simulation or a replay is in the namespace /left"),
        (Role.BRIDGE, {}, "another bridge is in the namespace /left"),
    ],
)
def test_nothing_is_started_beside_a_rival(plan, tools, tmp_path, monkeypatch, there, given, words):
    monkeypatch.setattr("gripstack.ros.tenancy.LEAVING_TIME", 0)
    if "file" in given:
        given = {"bag": bag_of(tmp_path / "bag", "/left/joint_states", "/right/joint_states"), **given}
    rival = Tenancy("left")
    rival.take([there])

    with pytest.raises(GripstackError, match=words):
        plan(namespace="left", **given)
    assert plan(namespace="right", **given)
    rival.leave()
    assert plan(namespace="left", **given)


def test_a_recorder_that_fails_ends_nothing_and_fails_the_launch_in_the_end(plan, tmp_path, monkeypatch):
    """Launch's actions and events stand here as their names."""
    actions = SimpleNamespace(LogInfo=lambda msg: "LogInfo", Shutdown=lambda reason: "Shutdown", SignalProcess=dict)
    for module in ("launch.actions", "launch.events.process"):
        monkeypatch.setitem(sys.modules, module, actions)
    started = plan(record=str(tmp_path / "bag"), **BARE)
    ending, context = _Ending(list(started.values())), SimpleNamespace(is_shutdown=False, emit_event_sync=id)

    def exits(name, status):
        return ending.on_exit(started[name], SimpleNamespace(returncode=status), context)

    assert exits("recorder", 1) == ["LogInfo"] and not started["recorder"].sign.exists()
    context.is_shutdown = True  # by Ctrl-C
    assert exits("bridge", 0) == []
    with pytest.raises(GripstackError, match="the recording is not whole"):
        exits("hand_strategy", 0)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"sim": "gazbo"}, "sim:=gazbo is unknown; did you mean 'gazebo'"),
        ({"sim": "true"}, "valid: none, mujoco, gazebo"),
        ({"simm": "mujoco"}, "unknown launch argument 'simm'; did you mean 'sim'"),
        ({"rviz": "yes"}, "rviz:=yes is unknown"),
        ({"namespace": "2nd"}, "'2nd' is not a ROS name"),
        ({"rig": "jinsu"}, "did you mean 'jinzu'"),
        ({"only": "bridge,hand"}, "has no node 'hand'"),
        ({"sim": "mujoco", "ports": "nowhere/*"}, "sim or ports, not both"),
        ({"sim": "mujoco", "object": "cup"}, "unknown object .cup"),
        ({"view": "true"}, "needs sim:="),
        ({"record": str(ROOT / "docs")}, "exists already"),
    ],
)
def test_a_wrong_argument_is_named_before_anything_starts(plan, given, words):
    with pytest.raises(InputError, match=words):
        plan(**given, **BARE)


@pytest.mark.parametrize(
    ("command", "unknown"),
    [
        ("gripstack jinzu.launch.py sin:=mujoco", {"sin"}),
        ("/ws/share/gripstack/launch/jinzu.launch.py sin:=mujoco", {"sin"}),
        ("gripstack jinzu.launch.py sigterm_timeout:=20 emulate_tty:=true", set()),
        ("my_robot jinzu.launch.py camera:=true", set()),
    ],
    ids=["by package", "by path", "launch's own", "an including file of the same name"],
)
def test_only_what_was_typed_for_this_file_can_be_an_unknown_argument(command, unknown, monkeypatch):
    file = launch_file("jinzu")
    monkeypatch.setattr("sys.argv", ["ros2", "launch", *command.split()])
    context = SimpleNamespace(
        argv=[word for word in command.split() if ":=" in word],
        launch_configurations=dict.fromkeys(file.arguments, ""),
        get_locals_as_dict=lambda: {"current_launch_file_path": "/ws/share/gripstack/launch/jinzu.launch.py"},
    )

    assert file.given(context).keys() - file.arguments.keys() == unknown


def test_a_node_gets_one_blas_thread_as_under_gripstack_up_unless_the_user_has_chosen(plan, monkeypatch):
    node = plan("terrain", **BARE)["terrain_gripper"]
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    assert environment(node)["OPENBLAS_NUM_THREADS"] == "1"

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "4")
    assert environment(node)["OPENBLAS_NUM_THREADS"] == "4"


def test_a_launch_prefix_is_for_the_processes_that_its_filter_names(plan):
    def prefixed(configurations):
        return [name for name, each in plan(**BARE).items() if "my gdb" in command(each, configurations)]

    prefix = {"launch-prefix": "'my gdb' --args"}

    assert prefixed({}) == []
    assert prefixed(prefix) == ["bridge", "hand_strategy"]
    assert prefixed(prefix | {"launch-prefix-filter": "hand"}) == ["hand_strategy"]


def test_two_included_files_each_start_their_own_rig(monkeypatch):
    pytest.importorskip("launch_ros", reason="it needs a ROS 2 installation")
    from launch.actions import IncludeLaunchDescription

    from launch import LaunchDescription, LaunchService

    rigs, service = [], LaunchService()
    monkeypatch.setattr("gripstack.launch.LaunchFile.plan", lambda _, given, __: rigs.append(given["rig"]) or [])
    files = [str(ROOT / "launch" / f"{rig}.launch.py") for rig in ("vacuum", "terrain")]
    service.include_launch_description(LaunchDescription([IncludeLaunchDescription(file) for file in files]))

    assert (service.run(), rigs) == (0, ["vacuum", "terrain"])


def test_the_recorder_is_ended_after_the_nodes(monkeypatch, tmp_path):
    pytest.importorskip("launch_ros", reason="it needs a ROS 2 installation")
    from launch import LaunchService

    def process(name, script, **how):
        return Process(name, ["bash", "-c", f"cd '{tmp_path}'; {script}"], **how)

    def until_signalled(name, delay):
        return f"trap 'sleep {delay}; echo {name} >>order; exit' INT TERM; touch {name}; while sleep 0.05; do :; done"

    plan = [
        process("recorder", until_signalled("recorder", 0), last=True),
        process("node", until_signalled("node", 0.5)),
        process("failing", "until [ -e node -a -e recorder ]; do sleep 0.05; done; exit 1"),
    ]
    monkeypatch.setattr("gripstack.launch.LaunchFile.plan", lambda *_: plan)
    service = LaunchService()
    service.include_launch_description(launch_file("jinzu")())

    assert service.run() == 1
    assert (tmp_path / "order").read_text().split() == ["node", "recorder"]


@pytest.mark.parametrize(("given", "package"), [({}, "robot-state-publisher"), ({"rviz": "true", **BARE}, "rviz2")])
def test_a_missing_tool_says_how_to_install_it(plan, given, package, monkeypatch, tmp_path):
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))

    with pytest.raises(GripstackError, match=f"apt install ros-jazzy-{package}`"):
        plan(**given)


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ('<?xml version="1.0"?>', '<?xml version="1.0" encoding="utf-8"?>', "<?xml "),
        ("<!-- On the floor", "<!-- 30° 指 🤖 --><!-- On the floor", "30° 指 🤖"),
        (
            "<!-- On the floor",
            "<!-- note: a \\ b # {c: 'd'} \"e\"\n\t- f: g --><!-- On the floor",
            "note: a \\ b # {c: 'd'} \"e\"",
        ),
        ("<!-- On the floor", f"<!-- {'long ' * 40_000} --><!-- On the floor", "long " * 40_000),
    ],
    ids=["an XML declaration", "beyond ASCII", "a colon in a comment", "longer than an argument can be"],
)
def test_a_urdf_reaches_the_state_publisher_as_the_string_that_it_is(plan, tools, probe, tmp_path, old, new, kept):
    urdf = shutil.copytree(CONFIG.parent / "urdf", tmp_path / "urdf")
    main = urdf / "jinzu.urdf.xacro"
    main.write_text(main.read_text().replace(old, new, 1), encoding="utf-8")
    rig = tmp_path / "my rig.yaml"
    rig.write_text(yaml.safe_dump(yaml.safe_load((CONFIG / "jinzu.yaml").read_text()) | {"urdf": str(main)}))

    with Processes() as processes:
        processes.run(plan(rig=str(rig), namespace="left")["robot_state_publisher"])
        namespace, _, parameters = tools.started("robot_state_publisher")

    assert parameters["robot_description"] == load_rig(rig).model.xml
    assert kept in parameters["robot_description"]
    assert (namespace, parameters["frame_prefix"]) == ("/left", "left/")


def test_each_cloud_of_pins_has_a_transform_at_its_stamp(plan, tools, probe):
    with Processes() as processes:
        processes.run(plan("terrain")["robot_state_publisher"])
        frequency = tools.started("robot_state_publisher")[2].get("publish_frequency", 20.0)

    assert isinstance(frequency, float)  # the real node refuses an integer, and more than 1000
    assert 2 * load_rig("terrain").file.rate_hz <= frequency <= 1000


def bag_of(folder, *topics, urdf=BLOCK):
    """Each robot in it has this URDF, if there is one."""
    with BagWriter(folder) as bag:
        for name in topics:
            bag.write(Topic(name, "std_msgs/msg/Empty"), 1, bytes([0, 1, 0, 0, 0]))
            if urdf and name.endswith("/joint_states") and "puppet" not in name:
                text = struct.pack("<I", len(urdf.encode()) + 1) + urdf.encode() + b"\0"
                description = Topic(name.replace("joint_states", "robot_description"), "std_msgs/msg/String")
                bag.write(description, 1, bytes([0, 1, 0, 0]) + text)
    return str(folder)


@pytest.mark.parametrize(
    ("topics", "started"),
    [
        (["/joint_states", "/odom"], ["player", "odom_tf", "robot_state_publisher", "rviz2"]),
        (["/joint_states", "/odom", "/tf"], ["player", "robot_state_publisher", "rviz2"]),
        (["/joint_states", "/odom", "/tf", "/tf_static"], ["player", "rviz2"]),
    ],
)
def test_a_replay_adds_only_the_frames_that_the_bag_lacks(plan, tools, tmp_path, topics, started):
    replay = plan("replay", bag=bag_of(tmp_path / "bag", *topics), rate="0.5", loop="true")

    assert list(replay) == started
    assert {"--clock", "--loop", "--rate=0.5"} <= set(replay.pop("player").command)
    assert all("use_sim_time:=true" in each.command for each in replay.values())


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({}, "set the namespace to left or right"),
        ({"namespace": "middle"}, "has no /middle/joint_states"),
        ({"namespace": "left", "rig": "jinzu"}, "was not recorded on jinzu: its robot, 'block', has another name"),
        ({"rate": "fast"}, "rate:=fast must be a number from 0.01 to 100"),
        ({"rate": "0"}, "must be a number from"),
        ({"rate": "500", "namespace": "left"}, "must be a number from"),  # the player would refuse it, behind RViz
        ({"bag": str(ROOT / "docs")}, "is not a bag"),
    ],
)
def test_a_replay_that_cannot_work_says_why(plan, tmp_path, given, words):
    with pytest.raises(InputError, match=words):
        plan("replay", **{"bag": bag_of(tmp_path / "bag", "/left/joint_states", "/right/joint_states"), **given})


def shown(replay):
    """RViz's displays by name, its fixed frame, and the URDF that the state publisher gets."""
    words = replay["rviz2"].command
    config = yaml.safe_load(Path(words[words.index("-d") + 1]).read_text())["Visualization Manager"]
    parameters = yaml.safe_load(Path(replay["robot_state_publisher"].command[-1]).read_text())["/**"]["ros__parameters"]
    names = {display["Name"] for display in config["Displays"]}
    return names, config["Global Options"]["Fixed Frame"], parameters["robot_description"]


@pytest.mark.parametrize(("name", "display"), [("terrain", "Pins"), ("puppet", "Puppet")])
def test_a_replay_shows_the_bags_own_rig_in_its_own_namespace(plan, tools, tmp_path, name, display):
    urdf = load_rig(name).model.xml.replace("0.95 0.5 0.1", "0.95 0.6 0.1")  # as it was painted then
    bag = bag_of(tmp_path / "bag", "/lab/joint_states", "/lab/puppet/joint_states", urdf=urdf)
    displays, frame, published = shown(plan("replay", bag=bag))

    assert display in displays
    assert (frame, published) == ("lab/base_link", urdf)


@pytest.mark.parametrize(("topics", "frame"), [([], "chassis"), (["/odom"], "odom")])
def test_a_replay_shows_a_users_own_robot_from_the_bags_urdf(plan, tools, tmp_path, topics, frame):
    bag = bag_of(tmp_path / "bag", "/joint_states", *topics)

    assert shown(plan("replay", bag=bag)) == ({"Floor", "Robot", "Frames"}, frame, BLOCK)


@pytest.mark.parametrize("urdf", ["", "<robot"])
def test_a_replay_of_a_bag_without_a_urdf_needs_to_be_told_the_rig(plan, tools, tmp_path, urdf):
    bag = bag_of(tmp_path / "bag", "/joint_states", urdf=urdf)
    with pytest.raises(InputError, match="name its rig with rig:="):
        plan("replay", bag=bag)

    assert shown(plan("replay", bag=bag, rig="vacuum"))[2] == load_rig("vacuum").model.xml


def test_the_console_is_a_process_of_its_own_on_which_nothing_depends(plan, jinzu):
    started = plan(console="true", namespace="left", network="true", **BARE)
    console = started["console"]

    assert console.command[1:] == ["-m", "gripstack", "console", str(jinzu.path), "--namespace=left", "--network"]
    assert not console.required
    assert sum(map(float, timeouts(console).values())) == 3 and timeouts(started["bridge"]) == {}


def test_the_console_of_a_replay_reads_the_bag_and_outlasts_the_player(plan, tmp_path):
    bag = bag_of(tmp_path / "bag", "/left/joint_states")
    started = plan("replay", bag=bag, console="true", rviz="false", **BARE)

    assert started["console"].command[3:] == ["console", f"--bag={bag}", "--namespace=left"]
    assert not started["player"].required
