import re
import shlex
from pathlib import Path

import mujoco
import pytest
import typer.main
from typer.testing import CliRunner

from bringup.workshop import ROVER
from gripstack.bringup.wiring import loads
from gripstack.cli.main import build_app
from gripstack.core.link.ports import VENDORS
from gripstack.resources import CONFIG
from gripstack.sim.world import IDEAL

DOCS = Path(__file__).parents[2] / "docs"


def test_the_wiring_page_holds_the_tables_of_the_rig_file():
    tables = CliRunner().invoke(build_app(), ["wiring", "jinzu", "--markdown"]).stdout.strip().split("\n\n")
    assert len(tables) == 3
    for table in tables:
        assert f"\n\n{table}\n" in (DOCS / "wiring.md").read_text(), "paste in: gripstack wiring jinzu --markdown"


def test_gravitys_torques_are_those_of_the_physics_engine(workshop, jinzu):
    engine = workshop(world=IDEAL).hardware.engine
    mujoco.mj_forward(engine.model, engine.data)
    found = {load.joint: load for load in loads(jinzu)}
    for joint in ("j1", "j2", "j3", "j7", "j8"):
        assert found[joint].home == pytest.approx(abs(engine.data.joint(joint).qfrc_bias[0]), rel=1e-3, abs=1e-6)
    assert (found["j1"].can_fall, found["j2"].can_fall, found["j4"].can_fall) == (False, True, True)


def test_with_ports_each_board_is_shown_on_its_port(workshop):
    shop = workshop(ROVER)
    result = shop.run("wiring", ROVER, "--json").json
    assert result["boards"] == [
        {"board": "uno", "id": 1, "model": "uno", "sketch": "motor", "port": f"{shop.folder}/uno"}
    ]
    assert [wire["pin"] for wire in result["wires"]] == ["D9", "D7", "D2", "D3", "D10", "D8", "D4", "D5"]


def test_the_udev_rules_cover_every_vendor_whose_ports_are_opened():
    rules = (CONFIG / "70-gripstack.rules").read_text()
    for effect in ('ENV{ID_MM_DEVICE_IGNORE}="1"', 'GROUP="dialout"'):
        listed = re.findall(r'idVendor}=="([^"]+)", ' + re.escape(effect), rules)
        assert {int(vendor, 16) for vendors in listed for vendor in vendors.split("|")} == VENDORS


def test_every_command_on_the_bring_up_page_exists_with_its_flags():
    commands = typer.main.get_command(build_app()).commands
    lines = re.findall(r"^gripstack (.*)", (DOCS / "bring-up.md").read_text(), re.MULTILINE)
    assert {line.split()[0] for line in lines} >= {"wiring", "flash", "doctor", "jog", "tune", "home", "calibrate"}
    for name, *words in (shlex.split(line, comments=True) for line in lines):
        flags = {flag for parameter in commands[name].params for flag in (*parameter.opts, *parameter.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= flags, name
