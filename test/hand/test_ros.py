"""The hand's load through real nodes, which are started and ended one by one."""

import pytest

from gripstack.ros.launching.processes import node_command, ros_arguments
from support.programs import wait_for


@pytest.mark.slow
def test_a_new_node_knows_of_the_bottle_and_an_idle_one_of_a_bridge_that_has_gone(probe, programs, tmp_path):
    from visualization_msgs.msg import MarkerArray

    def start(name, **parameters):
        return programs.start(*node_command(name, ros_arguments({"use_sim_time": True, **parameters})))

    def says(stage, loaded, claimed):
        def latest():
            return statuses and (statuses[-1][0], statuses[-1][1]["loaded"], statuses[-1][1]["claimed"])

        wait_for(lambda: latest() == (stage, loaded, claimed), latest)

    statuses = probe.statuses("hand/status")
    drawn = probe.listen(MarkerArray, "hand/markers", read=lambda message: {each.ns for each in message.markers})
    programs("sim", "jinzu", "--clock", "--ports", tmp_path / "ports", "--object", "bottle-a")
    bridge = start("bridge", ports=f"{tmp_path}/ports/*", home_on_start=True, connect_timeout_s=1e5)
    node = start("hand_strategy", strategy="paper")
    says("idle", "false", "false")
    wait_for(lambda: probe.call("hand/pick").success)
    says("holding", "true", "true")
    wait_for(lambda: drawn and {"stage", "object", "contacts"} <= drawn[-1], lambda: drawn[-1:])
    assert node.ctrl_c() == 0

    statuses.clear()
    start("hand_strategy")
    says("idle", "true", "false")
    wait_for(lambda: "release it first" in probe.call("hand/palm").message)
    place = programs("call", "hand/place", "--set", "place_x_m=1", "--set", "place_y_m=0")
    assert place.wait() == 1 and "no lift has shown" in place.stderr
    assert "needs the parameters place_x_m" in probe.call("hand/place").message  # they held for that call alone
    assert probe.call("hand/let_go").success
    says("done", "false", "false")

    assert bridge.ctrl_c() == 0
    says("done", "true", "false")
