"""`gripstack bag check` on the vacuum hand, which has sliding joints and a setpoint, and runs on after `holding`."""

import json
from functools import partial

import pytest
from bags.made import STRING, cdr, write
from typer.testing import CliRunner

from gripstack.bags import messages
from gripstack.bags.reader import Bag
from gripstack.bags.transcript import Transcript
from gripstack.bags.writer import BagWriter
from gripstack.cli.main import build_app
from gripstack.core.behaviour.catalog import rig_observer
from gripstack.core.config.calibration import Calibration, calibrated
from support.stage_ordeal import lowered
from support.vacuum_rigs import LIGHT, WEAK_GENERATOR, VacuumRig


class Recorded(VacuumRig):
    def __init__(self, rig, transcript):
        self._transcript = transcript
        super().__init__(rig)

    def step(self):
        self.loop.step()
        command = self.gripper.step(self.loop.observe())
        self._transcript.add(self.gripper, command, self.rig)
        self.gripper.events.clear()
        self.loop.obey(command)


def recorded(folder, services, play):
    """Records what `play` does with a rig, and gives a function that checks the bag."""
    rig = lowered("vacuum", -34, folder.parent)
    with BagWriter(folder) as bag:
        transcript = Transcript(bag, rig, rig_observer(rig), services, LIGHT.model_dump())
        play(Recorded(rig, transcript))
    return partial(checked, folder)


def checked(folder, *flags):
    rig = str(folder.parent / "rig.yaml")
    result = CliRunner().invoke(build_app(), ["bag", "check", str(folder), "--rig", rig, "--json", *flags])
    return json.loads(result.stdout)["runs"]


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    """Checks a pick, after which the supply fails."""

    def play(cycle):
        cycle.hold().air.supply = 0
        cycle.until(lambda: cycle.status.stage == "vent")

    checking = recorded(tmp_path_factory.mktemp("vacuum") / "bag", ["vacuum/pick"], play)
    return lambda *flags: checking(*flags)[0]


def test_a_rescue_after_holding_is_decided_again_to_the_step(check):
    run = check()
    assert [event["stage"] for event in run["replayed"][-3:]] == ["holding", "set_down", "vent"]
    assert run["replayed"] == run["recorded"]


@pytest.mark.slow
def test_a_release_that_feels_for_the_table_is_decided_again_to_the_step(tmp_path):
    def play(cycle):
        cycle.hold().wait(0.33)
        assert cycle.call("release").stage == "done"

    runs = recorded(tmp_path / "bag", ["vacuum/pick", "vacuum/release"], play)()
    assert [(run["task"], run["skipped"], run["differences"]) for run in runs] == [
        ("pick", None, []),
        ("release", None, []),
    ]
    assert runs[1]["replayed"] == runs[1]["recorded"]


def test_the_bags_calibration_is_used_as_the_node_used_it(tmp_path):
    fits = Calibration(version=2, vacuum=WEAK_GENERATOR)

    def play(cycle):
        cycle.gripper.recalibrate(calibrated(cycle.hardware.rig, fits))
        assert "low supply" in cycle.call("pick").reason

    assert recorded(tmp_path / "bag", ["vacuum/pick"], play)()[0]["differences"]
    with Bag(tmp_path / "bag") as bag:
        told = (
            messages.describe("/rig/calibration/recorded", STRING, latched=True),
            bag.start,
            cdr(fits.model_dump_json()),
        )
        write(tmp_path / "told", [told, *((bag.topics[topic], *rest) for topic, *rest in bag.records())])
    assert [(run["skipped"], run["differences"]) for run in checked(tmp_path / "told")] == [(None, [])]


@pytest.mark.parametrize(
    ("change", "begins", "ends"),
    [("margin=1.3", "vacuum/setpoint ", ""), ("press_force_n=10", "joint_effort_limits stage_z ", " N")],
)
def test_another_command_is_told_by_its_topic_and_in_its_units(check, change, begins, ends):
    [other] = [each for each in check("--set", change)["differences"] if each["what"] == "command"]
    assert other["recorded"] != other["replayed"]
    assert all(other[key].startswith(begins) and other[key].endswith(ends) for key in ("recorded", "replayed"))
