"""The example plug-in: a rig, a kind of board and a behaviour from another package."""

import ast
import math
from contextlib import closing
from dataclasses import replace

import pytest
import yaml

import gripstack
from avr.conftest import avr_compiler, power_on, simavr  # noqa: F401
from gripstack.console.page.panels import declared_panels
from gripstack.core.link.messages import Model
from support.blank_page import blank_page
from support.checkups import Patient
from support.plugins import EXAMPLE
from support.programs import wait_for
from support.robots import Simulated

RESTING_HEIGHT = 0.025  # m, of the cylinder's centre


@pytest.fixture(autouse=True)
def example(installer):
    installer.add_example()


def test_it_is_under_300_lines_and_uses_only_public_names():
    kept = (".py", ".h", ".ino", ".yaml", ".urdf", ".xml")
    files = [path for path in EXAMPLE.rglob("*") if path.suffix in kept and "build" not in path.parts]
    assert sum(len(path.read_text().splitlines()) for path in files) < 300
    for path in (path for path in files if path.suffix == ".py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("gripstack"):
                assert node.module in ("gripstack", "gripstack.plugin")
                assert node.module != "gripstack" or {each.name for each in node.names} <= set(gripstack.__all__)


def test_it_picks_with_the_force_that_it_is_told_and_sets_down():
    with gripstack.simulate("parallel_gripper", seed=3) as robot:
        status = robot.call("picker/pick", force_n=10, lift_m=0.02)
        assert (status.stage, status.values["force_n"]) == ("holding", pytest.approx(10, rel=0.2))
        assert robot.truth.position("cylinder")[2] == pytest.approx(RESTING_HEIGHT + 0.02, abs=0.002)
        with blank_page():
            [declared] = declared_panels(rig := gripstack.load_rig("parallel_gripper"))
            panel = declared.load(declared.value.panel)(rig)
            panel.show(gripstack.Snapshot(0.0, robot.state))
            assert float(panel.label.text.split()[-2]) == pytest.approx(10, rel=0.2)
            panel.show(gripstack.Snapshot(0.0, replace(robot.state, reports={})))
            assert "no reading" in panel.label.text
        robot.call("picker/release")
        assert robot.truth.position("cylinder")[2] == pytest.approx(RESTING_HEIGHT, abs=0.001)
        assert robot.state.reports["gripper/force"] == pytest.approx(0, abs=0.05)


def test_the_doctor_reads_the_cell_and_finds_a_loose_wire(workshop):
    shop = workshop("parallel_gripper")
    found = shop.run("doctor", "parallel_gripper", "--listen-s", 0.5, "--json").findings["load cell"]
    assert (found["level"], abs(float(found["message"].split()[0]))) == ("ok", 0)
    shop.hardware.devices["cell"].update = lambda time, contacts: None
    found = shop.run("doctor", "parallel_gripper", "--listen-s", 0.5, "--json").findings["load cell"]
    assert (found["level"], found["message"]) == ("error", "is silent or saturated")


def test_its_check_serves_a_running_rig_too():
    robot = Simulated(gripstack.load_rig("parallel_gripper"))
    patient = Patient(robot.loop)
    robot.hardware.engine.contacts = lambda: [gripstack.Contact("left_pad", [0] * 3, [0] * 3, 30.0)]
    patient.wait(0.7)
    assert robot.rig.reports()["gripper/force"] > 20 and patient.was_sound
    robot.hardware.devices["cell"].update = lambda time, contacts: None
    patient.shows("load cell", "is silent")


@pytest.mark.parametrize("force", [-150.0, -0.3, 0.3, 150.0, 200.0])
def test_the_firmware_reads_counts_of_either_sign_and_knows_saturation(force):
    from gripstack.sim.lockstep import Lockstep

    force = min(force, (2**23 - 1) / 43000)
    with closing(gripstack.Hardware(gripstack.load_rig("parallel_gripper"), gripstack.Scene())) as hardware:
        hardware.engine.contacts = lambda: [gripstack.Contact("left_pad", [0] * 3, [0] * 3, force)]
        hardware.devices["cell"]._random = type("Quiet", (), {"normal": lambda *_: 0})()
        loop = Lockstep(hardware)
        loop.bring_up()
        read = loop.observe().reports["gripper/force"]
    assert math.isnan(read) if force > 190 else read == pytest.approx(force, abs=1e-4)


TARED = """
from dataclasses import replace
from gripstack import Settings
from gripstack.plugin import Plugin, Section
from parallel_gripper import LOAD_CELL
from parallel_gripper.board import LoadCellSpec

class CellFit(Settings):
    counts_per_n: float

class Spec(LoadCellSpec):
    def calibration_sections(self):
        return {"cell": []}

    def with_calibration(self, fits):
        return self.model_copy(update=dict(fits.section("cell") or {}))

def weigh(guide):
    newtons = guide.ask_number("The load in N:", 1, 100)
    forces = guide.listen("cell", 0.3)["force_n"]
    yield {"cell": CellFit(counts_per_n=guide.rig.file.boards["cell"].counts_per_n * forces[-1] / newtons)}

SECTIONS = {"cell": Section("scales:CellFit", "scales:weigh")}
PLUGIN = Plugin(boards={"scale": replace(LOAD_CELL, code=41, spec="scales:Spec", calibration=SECTIONS)})
"""


def test_a_plug_ins_board_can_be_calibrated(installer, workshop, tmp_path):
    installer.add_module("scales", TARED)
    rig = yaml.safe_load((EXAMPLE / "parallel_gripper/parallel_gripper.yaml").read_text())
    rig["boards"]["cell"]["kind"] = "scale"
    (path := tmp_path / "scale.yaml").write_text(yaml.safe_dump(rig))  # it still finds the example's URDF
    shop = workshop(path)
    shop.hardware.engine.contacts = lambda: [gripstack.Contact("left_pad", [0] * 3, [0] * 3, 5.0)]
    assert shop.run("calibrate", path, answers=[10]).status == 0
    assert shop.calibrated(path).file.boards["cell"].counts_per_n == pytest.approx(43000 / 2, rel=0.01)


@pytest.mark.slow
def test_its_sketch_runs_on_an_uno(power_on):  # noqa: F811
    from gripstack.core.config.kinds import board_kind

    host = power_on("load_cell", Model.UNO)
    assert host.hello.kind == 40
    assert host.configure(board_kind("load_cell").records.CellConfig(2, 3))
    host.until(lambda: host.samples)
    assert host.samples[0].fresh == 0  # nothing is on its pins


@pytest.mark.slow
def test_it_runs_over_ros_and_its_run_is_recorded_and_decided_again(probe, programs, tmp_path):
    rig = programs("up", "parallel_gripper", "--sim", "--record", tmp_path / "bag")
    statuses = probe.statuses("rig/status")
    wait_for(lambda: statuses and statuses[-1][0] == "ready")
    with gripstack.connect("parallel_gripper", timeout=150) as robot:
        assert robot.call("picker/pick").values["force_n"] == pytest.approx(8, rel=0.2)
        assert robot.state.reports["gripper/force"] == pytest.approx(8, rel=0.3)
    assert rig.ctrl_c() == 0
    check = programs("bag", "check", tmp_path / "bag", "--rig", "parallel_gripper", "--json")
    assert (check.wait(), check.json["same"], check.json["runs"][0]["task"]) == (0, True, "pick")
