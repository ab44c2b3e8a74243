"""A user's own robot, with no code: its page, and what guards its motors."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest
from mcap.reader import make_reader

from support.browser import Tunnel, address_of
from support.programs import alive, wait_for

pytestmark = pytest.mark.slow
ROVER = Path(__file__).parents[2] / "examples/rover"
MARKUP = "<img src=x onerror=harm()>`${harm()}`{{ harm() }}"
RECORDING = re.compile(r"End recording (?!0:00)\d")


class Odometer:
    """What the base does, as any other node hears it."""

    def __init__(self, probe):
        from nav_msgs.msg import Odometry

        self._speeds = probe.listen(Odometry, "odom", read=lambda message: message.twist.twist.linear.x)

    def rolls(self):
        return bool(self._speeds) and abs(self._speeds[-1]) > 0.05

    def comes_to_rest(self, periods=30):
        """And stays so, for that many periods of 10 ms."""
        heard = len(self._speeds) + periods
        wait_for(lambda: len(self._speeds) > heard and max(map(abs, self._speeds[-periods:])) < 0.01, "it to rest")

    def stays_still(self, periods=100):
        heard = len(self._speeds)
        wait_for(lambda: len(self._speeds) > heard + periods)
        return max(map(abs, self._speeds[heard:])) < 0.01


def console_of(up):
    return next(pid for pid in up.children if b"\0console\0" in Path(f"/proc/{pid}/cmdline").read_bytes())


def test_the_rover_moves_only_while_one_page_holds_a_control_and_is_there(probe, programs, visit, tmp_path):
    base, rig = Odometer(probe), probe.statuses("rig/status")
    up = programs("up", ROVER / "rover.yaml", "--sim", "--console")
    tunnel = Tunnel(address_of(up))
    user = visit(tunnel.address)
    user.reads("Ready")

    user.hold("Forward", base.rolls)
    user.let_go()
    base.comes_to_rest()

    user.hold("Back", base.rolls)
    user.page.mouse.down(button="right")
    user.let_go()
    assert not user.page.locator("[data-held]").count()
    user.page.mouse.up(button="right")
    base.comes_to_rest()

    user.hold("Back", base.rolls)
    user.page.evaluate("window.dispatchEvent(new Event('blur'))")
    assert not user.page.locator("[data-held]").count()
    base.comes_to_rest()

    user.hold("Forward", base.rolls)
    tunnel.hearing.clear()  # the beats still come, but no news
    base.comes_to_rest()
    user.sees("No word from the console")
    user.let_go()
    user.press("Stop")  # the only button that is not greyed out
    user.sees("The stop is NOT confirmed")
    tunnel.hearing.set()  # all that was held back now arrives
    user.reads("Stopped")
    user.page.wait_for_function("!Object.keys(sessionStorage).join().includes('stop')")  # none is still to be sent
    wait_for(lambda: not re.search("No word|NOT confirmed", user.text("body")), lambda: user.gist)
    user.command("Resume", lambda: "Ready" in user.text(".state"))
    assert base.stays_still()

    other = visit(address_of(up))

    def is_locked_out():
        """On a busy computer the first page may be silent for so long that it loses the control."""
        user.hold("Back", base.rolls)
        user.let_go()
        base.comes_to_rest()
        other.hold("Forward", lambda: "take it first" in other.notice or base.rolls())
        was_refused = base.stays_still(30) and "take it first" in other.notice
        other.let_go()
        if not was_refused:
            other.page.reload()
        return was_refused

    wait_for(is_locked_out, "a refusal")
    other.sees("Another page has the control")
    user.hold("Forward", base.rolls)
    other.press("Stop")
    user.reads("Stopped")
    base.comes_to_rest()
    other.press("Take control")
    user.sees("Another page has the control")
    other.command("Resume", lambda: "Ready" in other.text(".state"))
    assert base.stays_still(30)  # though the first page's button is still down
    user.page.close()
    tunnel.close()

    other.hold("Back", base.rolls)
    other.page.close()
    base.comes_to_rest()

    user = visit(address_of(up))
    user.hold("Forward", base.rolls)
    console, heard = console_of(up), len(rig)
    os.kill(console, signal.SIGSTOP)
    base.comes_to_rest()
    os.kill(console, signal.SIGKILL)
    user.sees("No word from the console")
    assert base.stays_still(30) and not rig[heard:] and rig[-1][0] == "ready"

    again = programs("console", "--port", 0, "--record-into", tmp_path)  # it asks the bridge for the rig
    user = visit(address_of(again))
    user.reads("Ready")
    user.button("Record").dblclick()
    user.sees(RECORDING)
    (bag,) = tmp_path.glob("rover-*")
    wait_for(lambda: "/odom" in (bag / "metadata.yaml").read_text(), "a message")
    os.kill(again.process.pid, signal.SIGHUP)
    assert again.wait() == 0 and not again.stderr
    with next(bag.glob("*.mcap")).open("rb") as file:
        assert make_reader(file).get_summary().statistics.message_count  # which only a file that was closed has
    assert up.process.poll() is None and up.ctrl_c() == 0


PLUGIN = f"""
import gripstack
from gripstack.plugin import BehaviourKind, Plugin

class Talker(gripstack.Behaviour):
    @gripstack.service
    def talk(self, settings):
        {MARKUP!r}
        self.report({MARKUP!r}, {MARKUP!r})
        yield from self.drive(0.1, seconds=1)
        raise gripstack.Failure({MARKUP!r})

    def shapes(self):
        import numpy as np
        yield gripstack.Shape("text", "note", 0, "base_link", (1, 1, 1, 1), 0.1, np.zeros(3), text={MARKUP!r})

class Mute(gripstack.Behaviour):
    pass

class Mileage(gripstack.Panel):
    title = "Mileage"
    def __init__(self, rig):
        from nicegui import ui
        self.label = ui.label()
    def show(self, snapshot):
        self.label.text = f"{{snapshot.state.odometry.x:.1f}} m so far"

class Broken(gripstack.Panel):
    def show(self, snapshot):
        return 1 / 0

PLUGIN = Plugin(behaviours={{
    "talker": BehaviourKind("extras:Talker", panel="extras:Mileage"),
    "mute": BehaviourKind("extras:Mute", panel="extras:Broken"),
}})
"""


def test_a_plug_in_has_its_panel_a_recording_plays_and_every_name_stays_text(alone, visit, installer, tmp_path):
    import trimesh

    def is_harmless(user):
        return not user.page.locator("img").count() and user.text("h1") == user.page.title().split(" · ")[0]

    installer.add_module("extras", PLUGIN)
    trimesh.creation.box([0.1, 0.1, 0.3]).export(tmp_path / "mast.stl")
    escaped = MARKUP.replace("<", "&lt;").replace(">", "&gt;").replace("$", "$$")
    mast = '<visual><geometry><mesh filename="{}"/></geometry></visual>'
    urdf = (ROVER / "rover.urdf").read_text().replace('name="rover"', f'name="{escaped}"')
    urdf = urdf.replace("<collision>", mast.format("mast.stl") + "<collision>", 1)
    (tmp_path / "rover.urdf").write_text(urdf)
    rig = tmp_path / f"{MARKUP}.yaml"
    rig.write_text((ROVER / "rover.yaml").read_text() + "nodes: {bridge: {}, talker: {}, mute: {}}\n")

    up = alone("up", rig, "--sim", "--console")
    user = visit(address_of(up), draws=True)
    user.reads("Ready")
    user.sees("0.0 m so far", ".panel")
    user.sees("is broken: ZeroDivisionError", ".panel")
    user.sees(MARKUP, ".tag")
    user.page.get_by_label("Add a signal to the plot").select_option("base speed")
    user.press("Record")
    user.sees(RECORDING)
    user.command("Talk", lambda: "Failed" in user.text(".run-head"))
    assert all(MARKUP in user.text(part) for part in ("h1", ".stages"))
    assert all(MARKUP.replace("`", "") in user.text(part) for part in (".state", ".run-reason", ".tasks"))
    assert is_harmless(user)
    user.sees("0.1 m so far", ".panel")
    assert max(filter(None, user.plotted()[1])) == pytest.approx(0.1, abs=0.03)
    user.page.get_by_role("button", name="End recording").click()
    user.sees("gripstack console --bag", ".notice")
    console = console_of(up)
    user.page.close()
    assert up.ctrl_c() == 0 and not alive(console)

    (bag,) = (path.parent for path in tmp_path.glob("*/metadata.yaml"))
    shutil.move(rig, tmp_path / "gone")
    user = visit(address_of(alone("console", "--bag", bag, "--port", 0)))
    user.sees(MARKUP, "h1")
    user.page.get_by_role("slider").press("End")
    user.sees(MARKUP.replace("`", ""), ".run-reason")
    assert MARKUP in user.text(".lanes") and is_harmless(user)
    assert float(user.page.get_by_role("slider").input_value()) > 1
