"""docs/reference.md has each running rig's topics and services, with their types, and no others."""

import pytest

from gripstack.core.boards import imu
from gripstack.core.config.description import load_rig
from support.manual import REFERENCE, code, rows
from support.programs import wait_for
from support.vacuum_rigs import CELL, FEELER, vacuum_rig_file

GROUPS = {"jinzu": "hand", "vacuum": "vacuum", "terrain": "terrain", "puppet": "puppet"}
OF_A_BASE = {"odom", "cmd_vel", "rig/base_timeout_s"}
IF_INSTALLED = ("/tf", "follow_joint_trajectory", "arm_controller/", "gripper_controller/")
OF_ROS_AND_THE_SIMULATOR = ("rosout", "parameter_events", "clock", "sim/")


def listed(rig, rig_name):
    found = {}
    for names, kinds, *_ in rows(REFERENCE, "type"):
        kinds = kinds.replace("status", "diagnostic_msgs/DiagnosticArray").replace("`", "").split(", ")
        for name, kind in zip(code(names), kinds * len(code(names)), strict=False):
            found |= {name.replace("BOARD", board): kind for board in rig.file.boards}
    lacking = {*(() if rig.file.base else OF_A_BASE), *(() if rig.imus() else [imu.TOPIC])}
    others = tuple(f"{group}/" for name, group in GROUPS.items() if name != rig_name)
    return {
        name.lstrip("/"): kind
        for name, kind in found.items()
        if not name.startswith((*others, *IF_INSTALLED)) and name not in lacking
    }


def running(node):
    graph = [*node.get_topic_names_and_types(), *node.get_service_names_and_types()]
    ignored = (*OF_ROS_AND_THE_SIMULATOR, *(name.lstrip("/") for name in IF_INSTALLED))
    return {
        name[1:]: kind.replace("/msg/", "/").replace("/srv/", "/")
        for name, (kind,) in graph
        if not name[1:].startswith(ignored)
        and "/_" not in name
        and not kind.startswith(("rcl_interfaces", "type_description"))
    }


@pytest.mark.slow
@pytest.mark.parametrize("name", GROUPS)
def test_the_reference_is_the_graph(name, programs, probe, tmp_path):
    rig = vacuum_rig_file(tmp_path, **CELL, **FEELER) if name == "vacuum" else name  # with its optional sensors
    expected = listed(load_rig(rig), name)
    programs("up", rig, "--sim")
    probe.call(f"{GROUPS[name]}/cancel")
    probe.call("stop")

    wait_for(
        lambda: running(probe.node).keys() >= expected.keys(), lambda: expected.keys() - running(probe.node).keys(), 60
    )
    assert running(probe.node) == expected
