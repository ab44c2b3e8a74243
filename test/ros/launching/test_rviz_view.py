"""What a user sees in RViz: a wide view, the whole robot, and colours that stand out and mean what they seem."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from gripstack.core.config.description import load_rig
from gripstack.core.model.robot_model import RobotModel
from gripstack.resources import CONFIG
from gripstack.ros.launching.background import BACKGROUNDS
from gripstack.ros.launching.rviz import any_robot_config, rviz_config
from gripstack.terrain.board.pin_array import PinArray
from gripstack.terrain.cells import CELL
from gripstack.terrain.heights import State
from support import rviz_view as view
from support.manual import ROOT

RIGS = [*sorted(CONFIG.glob("*.yaml")), ROOT / "examples/rover/rover.yaml"]
TIME_PANEL = {"Class": "rviz_common/Time", "Name": "Time"}
TOWER = """<robot name="tower"><link name="foot">
  <visual><origin xyz="0 0 {half}"/><geometry><box size="{half} {half} {height}"/></geometry>
    <material name="paint"><color rgba="{grey} {grey} {grey} 1"/></material></visual>
  <visual><geometry><sphere radius="0.01"/></geometry><material name="red"><color rgba="1 0 0 1"/></material></visual>
</link></robot>"""

rig_at = cache(load_rig)


def faintest_link(config, model):
    displays = config["Visualization Manager"]["Displays"]
    opacity = min(each["Alpha"] for each in displays if each["Class"].endswith("RobotModel"))
    return min(view.difference(each, opacity, view.background(config)) for each in view.link_colours(model).values())


@pytest.mark.parametrize("path", sorted(CONFIG.glob("*.rviz")), ids=lambda path: path.stem)
def test_only_narrow_panels_dock_beside_the_view(path):
    """Without a saved layout all dock on the left, which is then as wide as the widest needs. Time needs 1,080 px."""
    assert {panel["Class"] for panel in view.read_config(path)["Panels"]} == {
        "rviz_common/Displays",
        "rviz_common/Views",
    }


@pytest.mark.parametrize(("layout", "kept"), [("", False), ("\n  QMainWindow State: 000000ff", True)])
def test_a_users_config_keeps_its_time_panel_only_with_a_saved_layout(jinzu, tmp_path, layout, kept):
    (tmp_path / "rig").mkdir()
    (tmp_path / "rig/mine.rviz").write_text(f"Panels: [{TIME_PANEL}]\nWindow Geometry:\n  Width: 1280{layout}")
    config = view.read_config(rviz_config(replace(jinzu, path=tmp_path / "rig/mine.yaml"), "", tmp_path))

    assert (TIME_PANEL in config["Panels"]) == kept


@pytest.mark.parametrize("path", RIGS, ids=lambda path: path.stem)
def test_the_robot_is_in_view_and_every_link_stands_out(path, tmp_path):
    rig = rig_at(path)
    config = view.read_config(rviz_config(rig, "", tmp_path))
    models = [rig.model, *rig.models.values()]
    solids = [view.Solids(model, rig.home_pose()) for model in models]
    corners = [corner for each in solids for corner in each.corners]
    if rig.name in ("vacuum", "terrain"):  # a close view of the gripper, and of the table under it
        corners = [(0, 0, 0), *solids[0].corners_of(rig.model.urdf.fixed_to("tool")[1:])]
    places = view.Camera(config).project(corners)

    assert np.abs(places).max() < 1
    assert np.ptp(places, axis=0).max() > 0.5  # a quarter of the view
    assert min(faintest_link(config, model) for model in models) > view.PLAIN


def test_slate_on_charcoal_counts_as_lost(jinzu):
    config = view.read_config("jinzu")
    config["Visualization Manager"]["Global Options"]["Background Color"] = "40; 44; 52"

    assert faintest_link(config, jinzu.model) < view.PLAIN


@pytest.mark.parametrize(("grey", "height"), [(0.1, 0.3), (0.3, 1), (0.45, 2), (0.5, 6), (0.9, 1)])
def test_a_users_robot_of_any_grey_and_size_is_seen_whole(tmp_path, grey, height):
    model = RobotModel(TOWER.format(grey=grey, height=height, half=height / 2))
    config = view.read_config(any_robot_config(model, False, "", tmp_path))

    assert faintest_link(config, model) > view.PLAIN
    assert view.Camera(config).frames(view.Solids(model, {}).corners)


@pytest.mark.parametrize("colour", BACKGROUNDS)
def test_white_text_can_be_read_on_every_background(colour):
    luminance = np.dot((0.2126, 0.7152, 0.0722), (np.array(colour) / 255) ** 2.2)

    assert 1.05 / (luminance + 0.05) > 4.5  # WCAG's contrast for text


def test_a_pin_is_green_with_a_height_yellow_with_no_touch_and_red_past_its_range():
    pins = view.display(view.read_config("terrain"), "Pins")
    colours = [view.rainbow(pins, state) for state in (State.ok, State.below, State.above)]

    assert pins["Use rainbow"] and not pins["Autocompute Intensity Bounds"]
    assert np.allclose(colours, [(0, 1, 0), (1, 1, 0), (1, 0, 0)])


@pytest.mark.parametrize("name", ["terrain", "terrain_arm"])
def test_pressed_pins_show_past_the_gripper_and_through_the_map(name, tmp_path):
    rig, array = rig_at(CONFIG / f"{name}.yaml"), PinArray()
    config, pose = view.read_config(rviz_config(rig, "", tmp_path)), rig.home_pose()
    chart, eye, robot = view.display(config, "Map"), view.Camera(config).eye, view.Solids(rig.model, pose)
    frame = rig.model.chain("pin_tips").pose(pose)
    tips = np.array([(frame @ (*place, array.high, 1))[:3] for place in array.offsets - array.centre])
    cells = [tips[0] + (*np.multiply(CELL, index) - 0.03, 0) for index in np.ndindex(16, 8)]  # level with the tips
    half = np.full(3, chart["Size (m)"] / 2)
    boxes_before = max(sum(view.crosses(eye - cell, tip - cell, half) for cell in cells) for tip in tips)

    assert not any(robot.hiding(eye, tip) for tip in tips)
    assert boxes_before and (1 - chart["Alpha"]) ** boxes_before > 0.4


def test_the_map_can_be_seen_and_has_none_of_the_pins_colours():
    config = view.read_config("terrain")
    chart = view.display(config, "Map")

    assert not chart["Use rainbow"]
    for colour in np.linspace(view.rgb(chart["Min Color"]), view.rgb(chart["Max Color"]), 5):
        assert view.difference(colour, chart["Alpha"], view.background(config)) > view.PLAIN
        assert colour[2] == 1  # no pin has any blue
