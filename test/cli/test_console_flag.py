"""How `up` and the demos start the console. A small script stands in for it."""

import io
import os
import sys
import time
from dataclasses import replace

import pytest

from gripstack.cli import console_flag
from gripstack.ros.launching import console
from gripstack.ros.launching.processes import Process, Processes

ADDRESS = 'echo "Console: http://127.0.0.1:8765/?token=$ROS_DOMAIN_ID"'


def stand_in(script):
    return replace(console.console_process(["jinzu"]), command=["sh", "-c", script], grace=0.1)


def test_only_the_address_reaches_standard_output_and_a_crash_ends_nothing(capfd):
    with Processes(console_flag.announce) as processes:
        processes.run(Process("bridge", ["sleep", "60"]))
        processes.run(stand_in(f"echo starting; {ADDRESS}; exit 1"))
        assert processes.await_address(60)
        processes.children["console"].wait()
        processes.check()
        assert processes.children["bridge"].poll() is None
    out, err = capfd.readouterr()

    assert out.startswith("Console: http://127.0.0.1:8765/?token=") and out.count("\n") == 1
    assert "starting" in err


def test_a_console_that_hangs_is_killed_after_its_own_grace():
    with Processes(lambda _: None) as processes:
        processes.run(stand_in(f"trap '' TERM; {ADDRESS}; exec sleep 60"))
        assert processes.await_address(60)
        began = time.monotonic()

    assert processes.children["console"].returncode == -9 and time.monotonic() - began < 8  # a node gets 10 s


@pytest.mark.parametrize("as_json", [False, True])
def test_a_demo_shares_its_domain_and_waits_for_the_address(monkeypatch, capfd, jinzu, as_json):
    process = stand_in(f"{ADDRESS}; exec sleep 60")
    monkeypatch.setattr(console, "console_process", lambda _: process)
    monkeypatch.delenv("ROS_DOMAIN_ID", raising=False)
    with console_flag.demo_console(jinzu.path, as_json):
        line = f"Console: http://127.0.0.1:8765/?token={os.environ['ROS_DOMAIN_ID']}\n"
        assert tuple(capfd.readouterr()) == (("", line) if as_json else (line, ""))


@pytest.mark.parametrize(
    ("script", "said", "unread"),
    [(f"{ADDRESS}; exec sleep 60", "press Enter", ""), ("exit 1", "the demo goes on without it", "\n")],
    ids=["an address", "a crash"],
)
def test_on_a_terminal_a_demo_waits_for_enter_if_there_is_a_page(monkeypatch, jinzu, script, said, unread):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    process, keys, screen = stand_in(script), Terminal("\n"), Terminal()
    monkeypatch.setattr(console, "console_process", lambda _: process)
    monkeypatch.setattr(sys, "stdin", keys)
    monkeypatch.setattr(sys, "stderr", screen)
    with console_flag.demo_console(jinzu.path, as_json=True):
        assert said in screen.getvalue() and keys.read() == unread


@pytest.mark.parametrize("command", ["up vacuum --sim --console", "demo vacuum --console"])
def test_without_nicegui_nothing_starts(run, monkeypatch, command):
    monkeypatch.setitem(sys.modules, "nicegui", None)
    monkeypatch.setattr(Processes, "run", None)
    status, _, error = run(command)

    assert status == 1 and "pip install '.[console]'" in error


def test_a_demo_without_ros_has_no_console(run):
    status, _, error = run("demo vacuum --console --no-ros")

    assert status == 2 and "give --console or --no-ros, not both" in error
