"""Simulated boards on pseudo-terminals, with a bring-up command at the other end and an owner who answers it.

The command runs in this process and on the simulator's clock, so a busy computer changes nothing.
"""

import io
import math
import select
import signal
import sys
import time
from dataclasses import dataclass, replace
from types import SimpleNamespace

import pytest
import yaml

from gripstack.bringup import session
from gripstack.cli.main import main
from gripstack.core.config.calibration import calibrated
from gripstack.core.config.calibration_files import load_calibration
from gripstack.core.config.description import load_rig
from gripstack.core.link.ports import Ports
from gripstack.resources import CONFIG
from gripstack.sim import terminals
from gripstack.sim.hardware import Hardware
from gripstack.sim.scene import Scene
from gripstack.sim.world import REAL
from support.manual import printed_json

ROVER = CONFIG.resolve().parent / "examples/rover/rover.yaml"


def rig_file(path, change=lambda rig: None, source=CONFIG / "jinzu.yaml"):
    """Writes a changed copy of a rig file."""
    rig = yaml.safe_load(source.read_text())
    rig["urdf"] = str((source.resolve().parent / rig["urdf"]).resolve())
    change(rig)
    path.write_text(yaml.safe_dump(rig, sort_keys=False))
    return path


def axis(rig, joint):
    """A joint's entry in a rig file's data."""
    return next(a for board in rig["boards"].values() for a in board.get("axes", ()) if a["joint"] == joint)


def only_the_ranger(rig):
    """Leaves in JINZU's rig file the board that has its ranger."""
    rig.update(boards={"sensors_left": rig["boards"]["sensors_left"]}, base=None, nodes={"bridge": {}})


def put_target(shop, distance):
    """All that the ranger can hear from now on is so many m away."""
    shop.hardware.engine.nearest = lambda *rays: distance


@dataclass
class Result:
    status: int
    out: str
    err: str
    arguments: tuple

    @property
    def json(self):
        return printed_json(self.arguments, self.out)

    @property
    def findings(self):
        return {finding["part"]: finding for finding in self.json["findings"]}


class Owner(io.StringIO):
    """Answers each question with the next of some answers. One that is a function may do something first."""

    def __init__(self, workshop, answers):
        super().__init__()
        self._workshop, self._answers = workshop, iter(answers)

    def readline(self):
        self._workshop.wait(0.5)
        answer = next(self._answers, None)
        return "" if answer is None else f"{(answer() or '') if callable(answer) else answer}\n"


class Workshop:
    """`truth` is the robot as it really is, which the rig file that a command reads may describe wrongly."""

    def __init__(self, truth, folder, monkeypatch, capsys, scene=None, seed=0, world=REAL):
        self.hardware = hardware = Hardware(load_rig(truth), scene or Scene(), seed, world=world)
        self.folder, self.ports = folder, f"{folder}/*"
        self.on_step = lambda: None
        self._monkeypatch, self._capsys = monkeypatch, capsys
        monkeypatch.setattr(terminals, "time", SimpleNamespace(monotonic=time.monotonic, sleep=lambda _: None))
        monkeypatch.setattr(terminals, "MAX_LEAD", math.inf)  # the host is in this thread, so it cannot be waited for
        monkeypatch.setattr(terminals, "MAX_UNREAD", math.inf)
        self.terminals = terminals.Terminals(hardware, folder)
        step = self.step

        class SteppedPorts(Ports):
            def read(self, timeout):
                if timeout:
                    step()
                select.select(list(self._open.values()), [], [], 0)  # has the kernel pass on what was written
                return super().read(0)

        monkeypatch.setattr(session, "Ports", SteppedPorts)
        monkeypatch.setattr(session, "time", SimpleNamespace(monotonic=lambda: hardware.time))

    def close(self):
        self.terminals.__exit__()
        self.hardware.close()

    def step(self):
        self.terminals.step()
        self.on_step()

    def wait(self, seconds):
        for _ in range(round(seconds * 100)):
            self.step()

    def run(self, *arguments, answers=(), ports=None, stdin=None):
        """`gripstack ARGUMENTS --ports ...`"""
        self._capsys.readouterr()
        with self._monkeypatch.context() as patch, pytest.raises(SystemExit) as end:
            patch.setattr(sys, "argv", ["gripstack", *map(str, arguments), "--ports", str(ports or self.ports)])
            patch.setattr(sys, "stdin", stdin or Owner(self, answers))
            patch.setattr(signal, "signal", lambda *_: None)
            main()
        return Result(end.value.code, *self._capsys.readouterr(), arguments)

    def calibration(self):
        """What has been measured on its boards."""
        serials = {name: board.wires.memory.serial for name, board in self.hardware.boards.items()}
        return load_calibration(replace(self.hardware.rig, serials=serials, simulated=True))

    def calibrated(self, rig):
        """A rig file's description, with that."""
        return calibrated(load_rig(rig), self.calibration())

    def angle(self, joint):
        """Its true position in degrees."""
        return math.degrees(self.hardware.engine.data.joint(joint).qpos[0])

    def speed(self, joint):
        """Its true speed in degrees a second."""
        return math.degrees(self.hardware.engine.data.joint(joint).qvel[0])

    def place(self, joint, degrees):
        """Turn a joint by hand, before the boards first run."""
        self.hardware.engine.data.joint(joint).qpos = math.radians(degrees)

    def motor(self, joint):
        """Its wires."""
        for name, spec in self.hardware.rig.file.boards.items():
            if joint in spec.parts():
                return self.hardware.boards[name].wires.motors[spec.parts().index(joint)]

    def watch(self, joint):
        """A list that gets the joint's true position at each step."""
        angles = [self.angle(joint)]
        self.on_step = lambda: angles.append(self.angle(joint))
        return angles
