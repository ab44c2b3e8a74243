"""A newcomer's jobs on each rig, with nothing but the page."""

import os
import re
import signal

import pytest

from gripstack.ros.launching.processes import node_command, ros_arguments
from support.browser import PHONE, address_of
from support.programs import wait_for

pytestmark = pytest.mark.slow


def up(programs, visit, rig, *flags, **looks):
    user = visit(address_of(programs("up", rig, "--sim", "--console", *flags)), **looks)
    user.reads("Ready")
    user.sees("Idle", ".run-head")
    return user


def test_jinzu_picks_with_a_changed_parameter_and_shows_its_decision(alone, visit):
    user = up(alone, visit, "jinzu", "--object", "bottle-a")
    user.set(max_force_n=500)
    user.sees("max_force_n: Input should be less than or equal to 100", ".parameters")
    user.sees("From 6 up to 100 N", ".parameters")
    user.press("Pick")
    user.sees("less than or equal to 100", ".notice")
    assert "Idle" in user.text(".run-head")

    user.press("Undo all changes")
    user.set(strategy="paper", pinch_force_n=20)
    user.sees("2 changed", ".parameters")
    user.page.reload()  # as it does by itself after a broken connection
    user.reads("Ready")
    user.start("Pick")
    user.press("Jog")
    user.hold("Forward", lambda: "cancel its task first" in user.notice)
    user.let_go()
    user.press("Tasks")
    user.reads("Holding")
    assert re.search(r"Start.*Fold.*Pinch.*Holding", user.text(".stages"), re.S)
    assert "Search" not in user.text(".stages")  # which only the default strategy does
    user.sees(re.compile(r"Both equations hold.*Eq. 6.*Eq. 12", re.S), ".panel")

    user.press("Jog")
    user.hold("j1 up", lambda: "allow jogs with this load" in user.notice)
    user.let_go()
    user.press("Allow jogs with this load")
    user.hold("j6 up", lambda: "call hand/release first" in user.notice)
    user.hold("j1 up", lambda: user.position("j1") > 1)
    user.let_go()
    user.press("Health")
    user.sees(re.compile(r"All \d+ parts are well"))
    assert "motor_j7" in user.text(".findings") and "ranger" in user.text(".findings")

    user.press("Tasks")
    user.press("Let go…")
    user.sees("whatever it holds will fall")
    user.press("Not now")
    user.reads("Holding")
    user.start("Yes, let go", asks="Let go…")
    user.reads("Ready")


def test_the_vacuum_hand_is_homed_jogged_and_used_through_a_restart_of_its_bridge(alone, visit, tmp_path):
    def start(name, **parameters):
        return alone.start(*node_command(name, ros_arguments({"use_sim_time": True, "rig": "vacuum", **parameters})))

    user = visit(address_of(alone("console", "vacuum", "--port", 0)))
    user.reads("No robot")
    user.press("Stop")
    user.sees("The stop is NOT confirmed")
    user.page.reload()
    user.sees("The stop is NOT confirmed")

    alone("sim", "vacuum", "--clock", "--ports", tmp_path / "ports")
    bridge = start("bridge", ports=f"{tmp_path}/ports/*", connect_timeout_s=1e5)
    start("vacuum_cycle")
    user.reads("Stopped")
    wait_for(lambda: not user.text(".unstopped"), "the warning to go")
    user.command("Resume", lambda: "Not homed" in user.text(".state"))
    user.press("Health")
    user.sees("stage_z", ".findings li:not([data-tone=ok])")
    user.press("Home…")
    user.sees("stage_z at 0.0 mm", ".question")
    user.press("Home now")
    user.reads("Ready")

    os.kill(bridge.process.pid, signal.SIGKILL)
    user.sees("Not current", ".view")
    assert "grayscale" in user.page.locator(".pane:visible").evaluate("pane => getComputedStyle(pane).filter")
    start("bridge", ports=f"{tmp_path}/ports/*", connect_timeout_s=1e5)
    user.reads("Ready")
    assert "Not current" not in user.text(".view")

    user.press("Jog")
    user.hold("stage_z down", lambda: user.position("stage_z") < -2)
    user.let_go()
    user.press("Tasks")
    user.start("Pick")
    user.sees("Holding", ".run-head")
    user.sees("setpoint", ".panel")
    assert min(filter(None, user.plotted()[0])) < 95  # kPa, absolute
    user.start("Release")
    user.sees("Done", ".run-head")


def test_the_terrain_gripper_locks_and_maps_from_a_phone_and_its_scan_is_cancelled(alone, visit):
    user = up(alone, visit, "terrain", size=PHONE)
    assert user.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    user.start("Lock on")
    user.sees("Holding", ".run-head")
    user.press("Scan")
    user.sees("terrain/release", ".notice")
    user.start("Yes, let go", asks="Let go…")
    user.sees("Done", ".run-head")

    user.start("Scan")
    user.page.locator(".found summary").click()
    user.sees(re.compile(r"Presses\s+[1-9]"), ".found")
    user.press("Cancel")
    user.sees("Cancelled", ".run-head")
    user.sees("Map: ", ".panel")

    user.page.locator(".plots").scroll_into_view_if_needed()
    stop = user.button("Stop").bounding_box()
    assert user.page.evaluate("scrollY") > 300 and 0 <= stop["y"] < 100 and stop["height"] >= 44
    user.spread_fingers()
    assert user.page.evaluate("visualViewport.scale") == 1  # or the stop would be out of view


def test_the_puppet_is_engaged_clutched_and_stopped_by_keyboard_alone(alone, visit):
    def tab_to(name):
        for _ in range(30):
            user.page.keyboard.press("Tab")
            if user.button(name).evaluate("button => button === document.activeElement"):
                return
        raise AssertionError(f"Tab does not reach {name}")

    user = up(alone, visit, "puppet")
    user.press = lambda name: (tab_to(name), user.page.keyboard.press("Enter"))
    user.start("Engage")
    user.sees("Mirroring", ".run-head")
    user.sees("shoulder", ".panel")
    user.command("Clutch on", lambda: "Clutched" in user.text(".run-head"))
    user.page.keyboard.press("Escape")
    user.reads("Stopped")
    user.command("Resume", lambda: "A stop ended the last task" in user.text(".state"))
    user.page.get_by_label("Add a signal to the plot").press("ArrowDown")  # its open list takes the key's press
    user.page.keyboard.press("Escape")
    user.reads("Stopped")
    user.sees("Failed", ".run-head")
    user.command("Resume", lambda: "Stopped" not in user.text(".state"))

    user.press("Jog")
    before = user.position("waist")
    tab_to("waist up")

    def jogged():
        user.page.keyboard.down("Space")
        user.page.wait_for_timeout(500)
        user.page.keyboard.up("Space")
        return user.position("waist") > before + 2

    wait_for(jogged, lambda: user.gist)
