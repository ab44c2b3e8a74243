"""Faults that befall a running rig show on `rig/health` in time, and go when they are mended."""

from itertools import pairwise

import pytest
from bringup.workshop import ROVER
from firmware.testbed import Bed, changed

from gripstack.core.boards.findings import Finding
from gripstack.core.checks.checkup import Checkup
from gripstack.core.config.description import load_rig
from gripstack.core.config.kinds import LoadedKind
from gripstack.core.link.frames import frame
from gripstack.core.link.messages import Kind
from gripstack.puppet.sim.bench import PuppetBench
from gripstack.sim.hardware import Hardware
from gripstack.sim.lockstep import Lockstep
from gripstack.sim.scene import Scene
from gripstack.vacuum.sim.task import parts_of
from support.checkups import Patient
from support.small_rigs import turntable
from support.stepper_rigs import PAN, make_rig
from support.vacuum_rigs import with_sensors

LINK_MEMORY = 3.0  # s, as docs/bring-up.md says
END_THE_RIG = "end the rig first"


def alone(rig, *boards):
    loop = Lockstep(Hardware(rig.only(boards), Scene()))
    loop.bring_up()
    return Patient(loop)


def test_each_board_is_followed_by_its_parts_and_a_sound_rig_is_told_of_once_even_if_it_is_stopped(jinzu):
    bed = Bed(jinzu, "motor_j1", "motor_j2")
    patient = Patient(bed)
    patient.checkup.calibration = Finding("calibration", "ok", "nothing is left to measure")
    bed.move(1.0, j1=0.2)
    patient.wait(1.5)
    bed.rig.stop()
    patient.wait(1.5)
    ((_, findings),) = patient.history
    assert [finding.part for finding in findings] == ["calibration", "motor_j1", "j1", "motor_j2", "j2"]
    assert not patient.alarms


def test_an_uno_that_is_mute_for_its_first_two_seconds_is_no_fault():
    bed = Bed(load_rig(ROVER), ready=False)
    patient = Patient(bed)
    bed.cables["uno"].cut()
    patient.wait(2.0)
    bed.cables["uno"].mend()
    patient.wait(1.6)
    assert patient.was_sound


def test_a_board_that_never_answers_is_missing_with_its_parts(jinzu):
    bed = Bed(jinzu, "motor_j1", ready=False)
    patient = Patient(bed)
    bed.cables["motor_j1"].cut()
    patient.wait(3.6)
    assert patient.alarms == {("motor_j1", "not found on any port"), ("j1", "unknown without its board")}
    advice = patient.faults["motor_j1"].advice
    assert "`gripstack flash jinzu --missing`" in advice and END_THE_RIG in advice


def test_a_port_that_does_not_open_is_named_while_a_board_is_missing(jinzu):
    checkup = Checkup(Bed(jinzu, "motor_j1", ready=False).rig.roster)
    for period in range(400):
        checkup.update(period / 100, {"/dev/ttyACM0": "no permission: join the group dialout"})
    port, board, _ = checkup.findings
    assert port == Finding("/dev/ttyACM0", "error", "no permission", "Join the group dialout.")
    assert "did not open" in board.advice


def test_lost_frames_a_silence_a_reset_and_older_firmware(jinzu):
    bed = Bed(jinzu, "motor_j1")
    patient, cable = Patient(bed), bed.cables["motor_j1"]
    patient.wait(0.6)
    cable.up = lambda data: data[: 10 if bed.hardware.milliseconds % 70 == 0 else None]
    assert patient.shows("motor_j1", "frames lost").level == "error"
    cable.mend()
    patient.recovers(LINK_MEMORY)
    cable.cut()
    patient.shows("motor_j1", "fell silent")
    cable.mend()
    patient.recovers(LINK_MEMORY)
    cable.power(True)
    patient.shows("motor_j1", "was reset")
    assert "`home_joints`" in patient.shows("j1", "not homed").advice
    bed.resume()
    bed.rig.vouch(["j1"])
    bed.rig.home(["j1"])
    patient.recovers(LINK_MEMORY)
    cable.up = lambda data: frame(1, 0, bytes([0, Kind.MOTOR, 3]))
    assert "`gripstack flash jinzu motor_j1`" in patient.shows("motor_j1", "older firmware").advice
    times = [time for time, _ in patient.history]
    assert min(later - earlier for earlier, later in pairwise(times)) >= 1


def test_a_hot_motor_and_a_stall(jinzu):
    bed = Bed(changed(jinzu, "motors", "wheel", thermal_time_s=10.0), "motor_left_wheel")
    patient, shaft, axis = Patient(bed), bed.shafts["left_wheel"], bed.rig.axes["left_wheel"]
    patient.each = lambda: bed.stopped or bed.rig.jog("left_wheel", 2.0, bed.time)
    shaft.friction = 2 * shaft.motor.hold_torque_nm
    patient.until(lambda: axis.hot, 5)
    shaft.friction = shaft.motor.friction_nm
    assert patient.shows("left_wheel", "hot").level == "warning"
    shaft.friction = 2 * shaft.motor.stall_torque_nm
    patient.until(lambda: axis.stalled, 5)
    assert "--resume" not in patient.shows("left_wheel", "stalled").advice
    patient.each = lambda: None
    bed.resume()
    patient.until(lambda: not axis.hot, 10)
    patient.recovers()


def test_a_short_circuit_is_told_from_a_force_beyond_the_sensors_range(jinzu):
    bed = Bed(jinzu, "sensors_right")
    patient, wires = Patient(bed), bed.cables["sensors_right"].wires
    wires.analog[18][0], wires.grounded[11] = 1000, 1  # a film of 240 Ω over 10 kΩ, and the pad's switch
    patient.wait(1.3)
    assert (bed.rig.touch()[0]["right_front_1"], bed.rig.touch()[1]["right_pad"]) == (20, True)
    assert patient.was_sound
    wires.analog[18][0] = 1023
    patient.shows("right_front_1", "full scale")
    wires.analog[18][0] = 0
    patient.recovers()


def test_an_unplugged_ranger_but_not_a_covered_one(jinzu):
    bed = Bed(jinzu, "sensors_left", ready=False)
    wires = bed.cables["sensors_left"].wires
    ranger = jinzu.file.boards["sensors_left"]
    wires.trigger_pin, wires.echo_pin = map(ranger.chip.number, (ranger.ranger.trigger, ranger.ranger.echo))
    wires.echo_us = 100  # 17 mm
    patient = Patient(bed)
    patient.wait(1.5)
    assert bed.rig.range.distance < 0 and patient.was_sound
    wires.echo_us = 0
    patient.shows("ranger", "answer")
    wires.echo_us = 2000
    patient.recovers()


def test_an_imu_that_hangs_but_not_one_that_turns(tmp_path):
    rig = load_rig(turntable(tmp_path / "rig.yaml", imu={"type": "mpu6050", "frame": "chip"}))
    patient = alone(rig, *rig.file.boards)
    loop, (name,) = patient.loop, patient.loop.rig.axes
    patient.each = lambda: loop.rig.jog(name, 0.5, loop.hardware.time)
    patient.wait(1.3)
    assert max(map(abs, loop.rig.reports()["imu/data_raw"].turn_rate)) > 0.3 and not patient.alarms
    patient.each = lambda: None
    wires = loop.hardware.boards[next(iter(rig.imus()))].wires
    wires.imu.hung = 2
    patient.shows("chip", "hung")
    wires.imu.hung = 0
    patient.recovers()


def test_a_joint_on_its_end_switch_is_sound_and_one_on_both_is_not(tmp_path):
    rig = make_rig(tmp_path, [PAN | {"home_switch": 9, "limit_switch": 10, "homing": "pose"}])
    loop = Lockstep(Hardware(rig, Scene()))
    patient, wires = Patient(loop), loop.hardware.boards["shield"].wires
    lower, upper = wires.end_switches[:2]
    lower.trips_at = -lower.direction * 100.0
    patient.shows("pan", "not homed")
    assert loop.rig.axes["pan"].on_switch(-1) and patient.faults.keys() == {"pan"}
    assert Finding("pan lower switch", "ok", "no fault found") in patient.checkup.findings
    upper.trips_at = -upper.direction * 100.0
    assert patient.shows("pan upper switch", "stays pressed").level == "error"


def test_a_dead_supply_a_cut_wire_and_an_unplugged_load_cell():
    patient = alone(with_sensors(load_rig("vacuum"), cell=True, switch=True), "vacuum_board")
    parts = parts_of(patient.loop.hardware)
    patient.wait(0.6)
    supply, parts.air.supply, parts.load.cell.fault = parts.air.supply, 0.0, "unplugged"
    parts.cut.add("inside")
    patient.shows("supply", "too little")
    assert patient.faults.keys() == {"supply", "inside", "load_cell"}
    parts.air.supply, parts.load.cell.fault = supply, ""
    parts.cut.clear()
    patient.recovers()


def test_a_broken_wiper_and_a_noisy_one_but_not_a_puppet_that_is_moved():
    bench = PuppetBench(load_rig("puppet"))
    patient, motion, began = Patient(bench), bench.devices.hand_motion(0, 0.1), bench.time
    bench.devices.hand = lambda time: motion.at(time - began)
    before = bench.board.angles
    patient.wait(1.5)
    assert max(abs(angle - before[name]) for name, angle in bench.board.angles.items()) > 0.2
    assert patient.was_sound
    assert len(patient.checkup.findings) == 1 + len(before)
    bench.devices.hand, bench.devices.servos["waist"].loose = None, True
    patient.shows("servo_board/waist", "0 V")
    bench.devices.servos["waist"].loose = False
    patient.recovers()
    bench.devices.noise = 300.0
    patient.shows("servo_board/waist", "wanders")


def divides_by_zero(board, readings):
    yield Finding("first", "ok", "")
    yield 1 / 0


@pytest.mark.parametrize(
    ("check", "said"),
    [
        (lambda kind: divides_by_zero, "ZeroDivisionError"),
        (lambda kind: lambda board, readings: [Finding("part", "fatal", "")], "is no Finding"),
        (lambda kind: lambda board, readings: [Finding("part", "error", 3.5)], "is no Finding"),
        (lambda kind: __import__("no_such_module"), "no_such_module"),
    ],
)
def test_a_check_that_fails_is_a_finding(jinzu, monkeypatch, check, said):
    monkeypatch.setattr(LoadedKind, "check", property(check))
    assert Patient(Bed(jinzu, "motor_j1")).shows("motor_j1 check", said).level == "error"


def test_a_plug_ins_warning_shows_only_if_it_says_so_and_without_a_check_its_drivers_does(jinzu, monkeypatch):
    def check(board, readings):
        yield Finding("j1", "warning", "bears a load", "Take it off.")
        yield Finding("fan", "warning", "is slow", "Run `gripstack calibrate RIG`.", in_use=True)

    monkeypatch.setattr(LoadedKind, "check", property(lambda kind: check))
    patient = Patient(Bed(jinzu, "motor_j1"))
    advice = patient.shows("fan", "is slow").advice
    assert "`gripstack calibrate jinzu`" in advice and END_THE_RIG in advice
    assert patient.checkup.findings[1] == Finding("j1", "ok", "no fault found")
    monkeypatch.setattr(LoadedKind, "check", None)
    Patient(Bed(jinzu, "motor_j1", ready=False)).shows("motor_j1", "j1 is not homed")
