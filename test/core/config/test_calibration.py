"""A calibration belongs to its boards, whatever the rig file is called."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from bringup.workshop import ROVER, rig_file
from core.link.bridged import repeating, start_bridge
from firmware.testbed import Bed, Flywheels

from gripstack.core.behaviour.health import HEALTH
from gripstack.core.boards.findings import Finding
from gripstack.core.checks.whole_rig import check_calibration
from gripstack.core.config.calibration import Calibration, ForceFit, RangerFit, WheelFit, calibrated
from gripstack.core.config.calibration_files import Shelf, load_calibration
from gripstack.core.config.description import load_rig
from gripstack.core.control.rig import Rig
from gripstack.errors import GripstackError, InputError
from gripstack.sim.terminals import Terminals
from support.programs import wait_for

RELEASED = Path(__file__).parents[2] / "stored/v1/calibration"
MEASURED = {
    "forces": {"left_post_1": ForceFit(scale=1.1, offset_n=-1e-5)},
    "ranger": RangerFit(scale=0.98, offset_m=0.004),
    "wheels": WheelFit(left_scale=1.49, right_scale=0.99, track_scale=1.05),
}
NOTHING = Calibration(version=2)


def found(rig, first=1000, simulated=False, **others):
    """As if its boards had answered, with serial numbers from `first` on."""
    serials = {name: first + number for number, name in enumerate(rig.file.boards)}
    return replace(rig, serials=serials | others, simulated=simulated)


@pytest.fixture
def folder(config_home):
    (config_home / "gripstack/calibration").mkdir(parents=True)
    return config_home / "gripstack/calibration"


def test_a_saved_calibration_is_read_back_and_applied_only_on_request(jinzu, config_home):
    rig = found(jinzu)
    assert load_calibration(rig) == NOTHING
    assert Shelf(rig).save(MEASURED) == config_home / "gripstack/calibration/jinzu.yaml"
    assert load_calibration(rig) == NOTHING.updated(MEASURED)
    file = calibrated(rig, load_calibration(rig)).file
    board = file.boards["sensors_left"]
    assert (board.forces["left_post_1"].scale, board.forces["left_post_2"].scale) == (1.1, 1)
    assert (board.ranger.offset_m, file.base.track_scale) == (0.004, 1.05)


def test_two_robots_whose_rig_files_have_one_name_keep_their_own_and_a_renamed_file_finds_its(tmp_path):
    one, other = (found(load_rig(rig_file(tmp_path / "robot.yaml", source=ROVER)), first) for first in (1000, 2000))
    Shelf(one).save({"wheels": MEASURED["wheels"]})
    assert load_calibration(other) == NOTHING
    assert "was measured on other boards" in check_calibration(other, NOTHING, Shelf(other).notes()).message
    assert Shelf(other).save({"wheels": WheelFit(left_scale=0.9, right_scale=1, track_scale=1)}).name == "robot-2.yaml"
    assert [load_calibration(rig).wheels.left_scale for rig in (one, other)] == [1.49, 0.9]
    assert Shelf(other).notes() == []
    renamed = found(load_rig(rig_file(tmp_path / "rover_of_lab_3.yaml", source=ROVER)))
    assert load_calibration(renamed).wheels.left_scale == 1.49


def test_a_board_that_is_replaced_loses_only_its_own_and_is_told_how_to_keep_it(jinzu):
    path = Shelf(found(jinzu)).save(MEASURED)
    mended = found(jinzu, motor_left_wheel=77)
    assert load_calibration(mended) == NOTHING.updated(MEASURED | {"wheels": None})
    assert "motor_left_wheel: 77" in Shelf(mended).notes()[0]
    Shelf(mended).save({"wheels": WheelFit(left_scale=1, right_scale=1, track_scale=1)})
    assert (load_calibration(mended).wheels.left_scale, load_calibration(mended).ranger) == (1, MEASURED["ranger"])
    assert "1.49" in path.read_text()


def test_simulated_boards_get_a_file_of_their_own(jinzu):
    real = Shelf(found(jinzu)).save(MEASURED)
    before, simulated = real.read_bytes(), found(jinzu, 5000, simulated=True)
    assert load_calibration(simulated) == NOTHING
    assert Shelf(simulated).save({"ranger": RangerFit(scale=1.5, offset_m=0)}) == real.parent / "simulated/jinzu.yaml"
    assert real.read_bytes() == before and load_calibration(simulated).ranger.scale == 1.5


@pytest.mark.parametrize("name", ["jinzu", "vacuum", "terrain", "puppet"])
def test_a_file_of_the_first_release_opens_whole_and_goes_to_the_first_real_boards(folder, name):
    path, rig = Path(shutil.copy(RELEASED / f"{name}.yaml", folder)), load_rig(name)
    written = path.read_bytes()
    entries = yaml.safe_load(written) | {"version": 2}

    assert load_calibration(found(rig, 5000, simulated=True)).model_dump(exclude_defaults=True) == entries
    assert path.read_bytes() == written
    for _ in range(2):
        assert load_calibration(found(rig)).model_dump(exclude_defaults=True) == entries
    assert calibrated(rig, load_calibration(found(rig))).file != rig.file
    assert (folder / f"{name}.yaml.old").read_bytes() == written
    assert load_calibration(found(rig, 2000)) == NOTHING


def test_a_file_of_the_first_release_stays_whole_when_its_boards_come_one_at_a_time(jinzu, folder):
    names = [name for board in jinzu.sensor_boards().values() for name in board.forces]
    entries = {name: {"scale": 1.5, "offset_n": 0} for name in names}
    (folder / "jinzu.yaml").write_text(yaml.safe_dump({"version": 1, "forces": entries}))
    whole = found(jinzu)
    left, right = (replace(whole, serials={name: whole.serials[name]}) for name in ("sensors_left", "sensors_right"))
    load_calibration(left)
    assert Shelf(right).notes() == []
    Shelf(right).save({"forces": {"right_post_1": ForceFit(scale=1.1, offset_n=0)}})
    scales = {name: fit.scale for name, fit in load_calibration(whole).forces.items()}
    assert scales == dict.fromkeys(names, 1.5) | {"right_post_1": 1.1}
    assert load_calibration(found(jinzu, first=5000)) == NOTHING


def test_a_full_disk_leaves_the_old_file_whole(jinzu, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = Shelf(found(jinzu)).save(MEASURED)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(GripstackError, match="No space left"):
        Shelf(found(jinzu)).save({"ranger": RangerFit(scale=1, offset_m=0)})
    assert (load_calibration(found(jinzu)).ranger, list(path.parent.iterdir())) == (MEASURED["ranger"], [path])


def test_a_link_to_a_file_elsewhere_stays_a_link(jinzu, tmp_path):
    path = Shelf(found(jinzu)).save({"wheels": MEASURED["wheels"]})
    path.symlink_to(path.rename(tmp_path / "kept.yaml"))
    Shelf(found(jinzu)).save(MEASURED)
    assert path.is_symlink()
    assert "left_post_1" in (tmp_path / "kept.yaml").read_text()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "key: value"),
        ("version: 3\nnovelty: 1", "needs a newer gripstack"),
        ("ranger: {scale: 1, offset_m: 0}", "version"),
        ("version: 1\nrangers: {}", "did you mean 'ranger'"),
        ("version: 1\nranger: {scale: .nan, offset_m: 0}", "ranger.scale"),
        ("version: 1\nranger: {scale: 1, offset_m: 12}", "ranger.offset_m"),
        ("version: 1\nranger:\n  scale: 1,02\n  offset_m: 0", "'1,02'"),
        ("version: 1\nforces: {a: {scale: 0, offset_n: 0}}", "forces.a.scale"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_stops_no_other_robot(jinzu, folder, text, words):
    (folder / "jinzu.yaml").write_text(text)
    with pytest.raises(InputError, match=r"jinzu\.yaml") as refusal:
        load_calibration(found(jinzu))
    assert words in str(refusal.value)
    assert load_calibration(found(load_rig(ROVER), 2000)) == NOTHING


@pytest.mark.parametrize(
    ("name", "section", "written", "meant", "fit"),
    [
        ("jinzu", "forces", "left_psot_1", "left_post_1", "{scale: 1, offset_n: 0}"),
        ("puppet", "servos", "elbwo", "elbow", "{counts: [9, 99], pulses_us: [900, 2000]}"),
        ("terrain", "pins", "C3R2", "c3r2", "{dead: true}"),
    ],
)
def test_a_misspelt_name_is_warned_of_and_kept(folder, name, section, written, meant, fit):
    rig, path = found(load_rig(name)), folder / f"{name}.yaml"
    path.write_text(f"version: 1\n{section}: {{{written}: {fit}}}")
    assert load_calibration(rig) == NOTHING
    message = check_calibration(rig, NOTHING, Shelf(rig).notes()).message
    assert f"{path}: {section}.{written} is not used" in message and f"did you mean {meant!r}" in message
    assert "not measured: " in message and written in path.read_text()


def test_a_rig_takes_the_calibration_of_the_boards_that_answer_before_it_configures_them(jinzu):
    bed = Bed(jinzu, "motor_left_wheel", "motor_right_wheel", "sensors_left", ready=False)
    bed.cables["sensors_left"].wires.trigger_pin, bed.cables["sensors_left"].wires.echo_pin = 5, 7
    bed.cables["sensors_left"].wires.echo_us = round(2e6 * 0.5 / 343.2)
    bed.rig = Rig(bed.hardware.rig, lambda rig: calibrated(rig, NOTHING.updated(MEASURED)))
    bed.bring_up()
    bed.run(1, lambda: bed.rig.drive(0.1, 0.0, bed.time))
    assert bed.shafts["left_wheel"].speed == pytest.approx(0.1 / (1.49 * 0.0625), rel=0.03)
    assert bed.rig.range.distance == pytest.approx(0.5 * 0.98 + 0.004, abs=0.001)


@pytest.mark.parametrize("simulated_time", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_bridge_uses_it_and_tells_of_it_on_real_time_only(jinzu, probe, programs, tmp_path, simulated_time):
    from diagnostic_msgs.msg import DiagnosticArray
    from std_msgs.msg import String

    from gripstack.ros.convert import LATCHED
    from gripstack.ros.sim_clock import SimClock

    rig = jinzu.only(["motor_left_wheel", "motor_right_wheel"])
    boards = Flywheels(rig)
    serials = {name: cable.wires.memory.serial for name, cable in boards.boards.items()}
    Shelf(replace(rig, serials=serials, simulated=True)).save({"wheels": MEASURED["wheels"]})
    told = probe.listen(String, "rig/calibration", LATCHED, lambda message: message.data)
    statuses = probe.statuses("rig/status")
    with SimClock() as clock, Terminals(boards, tmp_path / "ports", clock) as terminals, repeating(terminals.step):
        start_bridge(programs, rig, tmp_path, tmp_path / "ports/*", use_sim_time=str(simulated_time).lower())
        if simulated_time:
            wait_for(lambda: told and "ready" in dict(statuses))
            assert told == ['{"version":2}']
        else:
            wait_for(lambda: told and "1.49" in told[-1])
            health = probe.listen(DiagnosticArray, HEALTH.topic, LATCHED, HEALTH.read)
            assert wait_for(lambda: health)[0][0] == Finding("calibration", "ok", "nothing is left to measure")
