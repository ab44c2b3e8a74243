"""RViz cannot run in a test, so a node subscribes to what each config shows, as RViz would."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest
import yaml

from gripstack.core.config.description import load_rig
from gripstack.core.model.robot_model import RobotModel
from gripstack.errors import InputError
from gripstack.resources import CONFIG
from gripstack.ros.launching.rviz import ANY_ROBOT, rviz_config
from support.programs import wait_for
from support.ros_tools import RosTools

# The message type of each of rviz_default_plugins' displays.
TYPES = {
    "MarkerArray": "visualization_msgs/MarkerArray",
    "PointCloud2": "sensor_msgs/PointCloud2",
    "Range": "sensor_msgs/Range",
    "RobotModel": "std_msgs/String",
}
RIGS = [path.stem for path in sorted(CONFIG.glob("*.yaml")) if path.with_suffix(".rviz").exists()]


def manager(path):
    return yaml.safe_load(Path(path).read_text())["Visualization Manager"]


def subscribe(probe, namespace, display):
    from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

    topic = display.get("Topic") or display["Description Topic"]
    package, name = TYPES[display["Class"].removeprefix("rviz_default_plugins/")].split("/")
    qos = QoSProfile(
        depth=topic["Depth"],
        reliability=ReliabilityPolicy[topic["Reliability Policy"].upper().replace(" ", "_")],
        durability=DurabilityPolicy[topic["Durability Policy"].upper().replace(" ", "_")],
    )
    return probe.listen(getattr(import_module(f"{package}.msg"), name), f"{namespace}/{topic['Value']}", qos)


@pytest.mark.slow
@pytest.mark.parametrize("name", RIGS)
def test_each_topic_type_qos_and_frame_of_a_rigs_config_is_published(name, probe, programs, tmp_path, monkeypatch):
    from nav_msgs.msg import Odometry
    from sensor_msgs.msg import JointState

    rig, tools = load_rig(name), RosTools(tmp_path, monkeypatch)
    up = programs("up", name, "--sim", "--rviz", "--namespace", "lab/one")
    namespace, arguments, parameters = tools.started("rviz2")
    config = manager(arguments[arguments.index("-d") + 1])
    joints = probe.listen(JointState, "lab/one/joint_states")
    wait_for(
        lambda: joints and set(joints[-1].name) == set(rig.model.joints), "every joint, so that every link is placed"
    )
    displays = [display for display in config["Displays"] if "Topic" in display or "Description Topic" in display]
    heard = [subscribe(probe, namespace, display) for display in displays]  # late, as RViz is
    wait_for(lambda: all(heard), lambda: [each["Name"] for each, got in zip(displays, heard, strict=True) if not got])

    published = tools.started("robot_state_publisher")[2]
    frames = {published["frame_prefix"] + link for link in RobotModel(published["robot_description"]).links}
    if rig.models:
        puppet = tools.started("puppet_state_publisher")[2]
        frames |= {puppet["frame_prefix"] + link for link in RobotModel(puppet["robot_description"]).links}
    if rig.file.base:
        odometry = wait_for(lambda odom=probe.listen(Odometry, "lab/one/odom"): odom, "odom")[0]  # noqa: B008
        assert odometry.child_frame_id == f"lab/one/{rig.model.root}"
        frames.add(odometry.header.frame_id)
    shown = {config["Global Options"]["Fixed Frame"]}
    for display, (message, *_) in zip(displays, heard, strict=True):
        if "TF Prefix" in display:
            shown |= {f"{display['TF Prefix']}/{link}" for link in RobotModel(message.data).links}
        else:
            shown |= {part.header.frame_id for part in getattr(message, "markers", [message])}
    assert shown <= frames
    assert arguments[-2:] == ["--log-level", "warn"]  # tf2 logs each message that it drops, at the level of info
    assert parameters["use_sim_time"] and published["use_sim_time"]
    assert up.process.poll() is None  # although RViz has been closed
    assert up.ctrl_c() == 0


def test_a_copied_rig_file_keeps_its_robots_config_until_it_has_its_own(jinzu, tmp_path):
    copy = replace(jinzu, path=tmp_path / "mine.yaml")
    assert rviz_config(copy, "", tmp_path) == CONFIG / "jinzu.rviz"

    (tmp_path / "mine.rviz").write_text("Panels: []")
    assert rviz_config(copy, "", tmp_path) == tmp_path / "mine.rviz"
    with pytest.raises(InputError, match="is not an RViz config"):
        rviz_config(copy, "left", tmp_path)


def test_a_gripper_on_another_robot_keeps_its_displays(tmp_path):
    config = manager(rviz_config(load_rig("terrain_arm"), "", tmp_path))
    assert config["Displays"] == manager(CONFIG / "terrain.rviz")["Displays"]


def test_in_a_namespace_a_camera_that_follows_the_base_still_finds_it(jinzu, tmp_path):
    mine = tmp_path / "rig"
    mine.mkdir()
    text = (CONFIG / "jinzu.rviz").read_text().replace("Target Frame: <Fixed Frame>", "Target Frame: base_link")
    (mine / "mine.rviz").write_text(text)
    config = manager(rviz_config(replace(jinzu, path=mine / "mine.yaml"), "left", tmp_path))
    floor, robot, *_ = config["Displays"]

    assert config["Views"]["Current"]["Target Frame"] == "left/base_link"
    assert config["Global Options"]["Fixed Frame"] == "left/odom"
    assert (floor["Reference Frame"], robot["TF Prefix"]) == ("<Fixed Frame>", "left")


def test_any_other_robot_is_shown_and_one_without_wheels_stands_on_its_root(jinzu, tmp_path):
    model = RobotModel(jinzu.model.xml.replace('<robot name="jinzu"', '<robot name="other"'))
    other = replace(jinzu, path=tmp_path / "other.yaml", model=model)
    config = manager(rviz_config(other, "", tmp_path))

    assert config["Displays"] == manager(ANY_ROBOT)["Displays"]
    assert (config["Global Options"]["Fixed Frame"], config["Views"]["Current"]["Target Frame"]) == (
        "odom",
        "base_link",
    )
    assert manager(rviz_config(other.only(["motor_j1"]), "", tmp_path))["Global Options"]["Fixed Frame"] == "base_link"
