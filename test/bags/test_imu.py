"""An IMU's readings in a bag, and in what a behaviour sees of that bag."""

import pytest

from gripstack.bags import messages
from gripstack.bags.reader import Bag
from gripstack.bags.transcript import Transcript
from gripstack.bags.writer import BagWriter
from gripstack.core.behaviour.base import BaseBehaviour
from gripstack.core.behaviour.catalog import rig_observer
from gripstack.core.behaviour.health import HEALTH
from gripstack.core.boards.findings import Finding
from gripstack.core.config.description import load_rig
from gripstack.sim.hardware import Hardware
from gripstack.sim.lockstep import Lockstep
from gripstack.sim.scene import Scene
from support.small_rigs import turntable


def test_a_behaviour_sees_the_imu_of_a_bag_and_goes_on_without_it_when_it_falls_silent(tmp_path):
    rig = load_rig(turntable(tmp_path / "rig.yaml", imu={"type": "mpu6050", "frame": "chip"}))
    observer, behaviour = rig_observer(rig), BaseBehaviour("idle", ())
    with BagWriter(tmp_path / "bag") as bag:
        loop = Lockstep(Hardware(rig, Scene()), Transcript(bag, rig, observer, ["idle/run"], {}).add)
        loop.bring_up()
        for _ in range(50):
            loop.step_with(behaviour)
    with Bag(tmp_path / "bag") as bag:
        for name, _, data in bag.records():
            if name[1:] in observer.sensors:
                observer.take(name[1:], messages.decode(bag.topics[name].type, data))
                joints = data if name == "/joint_states" else None
            elif name == "/rig/health":
                health = HEALTH.read(messages.decode(HEALTH.type, data))
    assert health[-1] == Finding("chip", "ok", "no fault found")
    reading = observer.observe().reports["imu/data_raw"]
    assert reading == behaviour.seen.reports["imu/data_raw"]
    assert reading.acceleration[1] == pytest.approx(9.81, abs=0.5)

    later = messages.decode("sensor_msgs/msg/JointState", joints)
    later.header.stamp.sec += 1
    observer.take("joint_states", later)
    assert observer.observe().reports == {}
    assert observer.needs == ["joint_states"]
