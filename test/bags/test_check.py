"""`gripstack bag check`, on runs that were recorded in lock-step."""

import json
import math
from dataclasses import replace
from itertools import groupby

import pytest
from PIL import Image
from typer.testing import CliRunner

from bags import made
from gripstack.bags import messages
from gripstack.bags.reader import Bag
from gripstack.bags.transcript import Transcript
from gripstack.bags.writer import BagWriter
from gripstack.cli.main import build_app
from gripstack.core.behaviour.catalog import rig_observer
from gripstack.core.behaviour.exchange import Status
from gripstack.core.behaviour.statuses import STATUS, run_status
from gripstack.core.boards.sensing_board import Range
from gripstack.errors import InputError
from gripstack.hand.bag_plot import BINS, Traces
from gripstack.hand.settings import HandSettings
from gripstack.hand.sim.pick import OBJECTS, Trial, set_up
from gripstack.hand.strategy import Hand
from gripstack.sim.lockstep import Lockstep
from support.picking import BRISK

pytestmark = pytest.mark.slow  # each worker first records a whole pick

PINCH = ["start", "fold", "desk", "approach", "close", "decide", "pinch", "lift", "holding"]


def run(*arguments):
    return CliRunner().invoke(build_app(), [str(word) for word in arguments], catch_exceptions=False)


def check(*arguments):
    """The exit status, the first run, and what was printed for people."""
    result = run("bag", "check", *arguments, "--json")
    return result.exit_code, json.loads(result.stdout)["runs"][0], result.stderr


def stages(events):
    """A stage is told again when `loaded` changes."""
    return [stage for stage, _ in groupby(event["stage"] for event in events)]


def found(checked):
    return {each["what"]: (each["recorded"], each["replayed"]) for each in checked["differences"]}


@pytest.fixture(scope="module")
def pinch(tmp_path_factory):
    """A bottle, with a parameter that is not the rig file's."""
    folder = tmp_path_factory.mktemp("pinch") / "bag"
    flags = ["--world", "ideal", "--distance-mm", 60, "--set", "friction=0.65", "--set", "strategy=paper"]
    assert run("demo", "pick", "--no-ros", "--record", folder, *flags).exit_code == 0
    return folder


@pytest.fixture
def edited(pinch, tmp_path):
    """A copy in which `edit(topic, time, data)` gives the messages that stand for each one."""

    def copy(edit):
        with Bag(pinch) as bag:
            entries = [each for name, time, data in bag.records() for each in edit(bag.topics[name], time, data)]
        return made.write(tmp_path / "edited", sorted(entries, key=lambda entry: entry[1]))

    return copy


def status(stage, reason, cause=""):
    header = messages.make("std_msgs/msg/Header")
    return messages.encode(run_status("hand").write(messages.make, header, Status(1, stage, reason, {}, cause)))


def test_a_run_is_decided_again_as_it_was_to_the_step(pinch):
    code, checked, printed = check(pinch)
    assert (code, checked["differences"], stages(checked["recorded"])) == (0, [], PINCH)
    assert checked["replayed"] == checked["recorded"]
    assert any("(within 0.65)" in event["reason"] for event in checked["replayed"])
    assert "The same decisions" in printed and "gripstack:" not in printed


def test_with_less_friction_the_bottle_would_have_been_grasped(pinch, tmp_path):
    code, checked, printed = check(pinch, "--set", "friction=0.01", "--plot", tmp_path / "run.png")
    assert code == 0 and found(checked)["mode"] == ("pinch", "grasp")
    assert stages(checked["replayed"]) == [*PINCH[:6], "retreat"]
    decided = next(event["time_s"] for event in checked["recorded"] if event["stage"] == "decide")
    assert {each["time_s"] for each in checked["differences"]} == {decided}
    assert "now:      grasp" in printed
    with Image.open(tmp_path / "run.png") as picture:
        colours = {colour for _, colour in picture.convert("RGB").getcolors(2**24)}
    assert {(0x1F, 0x77, 0xB4), (0xFF, 0x7F, 0x0E), (0xD6, 0x27, 0x28)} <= colours


def test_a_parameter_that_changes_only_a_command_shows_as_that(pinch):
    _, checked, _ = check(pinch, "--set", "pinch_force_n=25.1")  # the fingers would close a little faster
    [(what, commands)] = found(checked).items()
    assert what == "command" and all(command.startswith("joint_trajectory to j6") for command in commands)


def test_the_decision_comes_from_the_recorded_sensors(edited):
    def farther(topic, time, data):
        if topic.name == "/hand/range":
            ping = messages.decode(topic.type, data)
            data = messages.encode(replace(ping, range=ping.range + 0.03))
        yield topic, time, data

    code, checked, _ = check(edited(farther))
    assert code == 1 and "stage" in found(checked)


def test_samples_that_were_recorded_after_their_steps_are_found(edited):
    late = edited(lambda topic, time, data: [(topic, time + 3 * 10**8 * (topic.name == "/joint_states"), data)])
    code, checked, printed = check(late)
    assert (code, stages(checked["replayed"])) == (0, PINCH) and "gripstack:" not in printed


def test_a_bag_without_steps_is_checked_with_a_warning(edited):
    _, checked, printed = check(edited(lambda *entry: [entry] * (entry[0].name != "/hand/steps")))
    assert stages(checked["replayed"]) == PINCH
    differences = {(each["stage"], each["what"]) for each in checked["differences"]}
    assert differences - {("start", "loaded")} == {("decide", "friction"), ("decide", "reason")}  # the first ping aside
    assert found(checked)["friction"] == ("0.65", "0.5")  # only the steps tell of a changed parameter
    assert "the timing is guessed" in printed


@pytest.mark.parametrize(
    ("ending", "differs"),
    [
        (None, False),
        (("cancelled", "cancel was requested"), False),
        (("failed", "the fingers are jammed"), True),
        (("failed", "odom has stopped", "silence"), False),
        (("failed", "nothing is coming on odom, as 0.1.0 says"), False),
    ],
)
def test_only_an_ending_that_the_strategy_chose_is_a_difference(edited, ending, differs):
    def cut(topic, time, data):
        if time < 2 * 10**9:
            yield topic, time, data
        elif time == 2 * 10**9 and topic.name == "/odom" and ending:
            yield messages.describe("/hand/status", STATUS), time, status(*ending)

    code, checked, _ = check(edited(cut))
    assert (code, found(checked)) == (
        (1, {"stage": ("failed (the fingers are jammed)", "still fold")}) if differs else (0, {})
    )


def test_each_of_several_robots_and_runs_is_checked(edited):
    def several(topic, time, data):
        for namespace, delay in (("/left", 0), ("/right", 0), ("/right", 5 * 10**9)) * (time < 2 * 10**9):
            yield replace(topic, name=namespace + topic.name), time + delay, data

    bag = edited(several)
    with pytest.raises(InputError, match="--namespace left or right"):
        check(bag)
    runs = json.loads(run("bag", "check", bag, "--namespace", "/right", "--json").stdout)["runs"]
    assert [(stages(each["replayed"]), each["differences"]) for each in runs] == [(PINCH[:2], [])] * 2


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda topic, time, data: [data] * (time > 10**9), "no run that can be checked"),
        (lambda topic, time, data: [data] * (topic.name != "/odom"), "no messages on /odom"),
        (lambda topic, time, data: [data] * (topic.name != "/hand/status"), "holds no run"),
        (lambda topic, time, data: [data[:30] if topic.name == "/odom" else data], "cannot read /odom at 0.00 s"),
        (lambda topic, time, data: [data.replace(b'"version":2', b'"version":3')], "needs a newer gripstack"),
    ],
)
def test_a_bag_that_cannot_be_checked_says_why(edited, edit, cause):
    bag = edited(lambda topic, time, data: [(topic, time, each) for each in edit(topic, time, data) if time < 8e9])
    with pytest.raises(InputError, match=cause):
        check(bag)


def test_a_release_is_checked_from_where_its_pick_left_the_hand(jinzu, tmp_path):
    settings, hand = HandSettings(**BRISK), Hand(jinzu)
    target = OBJECTS["bottle-a"].model_copy(update={"distance_mm": 60})
    with BagWriter(tmp_path / "bag") as bag:
        loop = Lockstep(set_up(jinzu, Trial(target, settings)), lambda *step: transcript.add(*step))
        loop.bring_up()
        for task in ("pick", "release"):
            transcript = Transcript(bag, jinzu, rig_observer(jinzu), [f"hand/{task}"], settings.model_dump())
            loop.step_with(hand)
            getattr(hand, task)(settings)
            while hand.running:
                loop.step_with(hand)
                hand.events.clear()
    runs = json.loads(run("bag", "check", tmp_path / "bag", "--json").stdout)["runs"]
    assert [(each["task"], each["replayed"][-1]["stage"], each["differences"]) for each in runs] == [
        ("pick", "holding", []),
        ("release", "done", []),
    ]


def test_a_failed_run_fails_again_for_the_same_reason(tmp_path):
    assert run("demo", "pick", "--no-ros", "--fault", "silent-ranger", "--record", tmp_path / "bag").exit_code == 1
    code, checked, _ = check(tmp_path / "bag")
    assert code == 0 and "the ranger is silent" in checked["replayed"][-1]["reason"]


def test_the_demo_refuses_an_old_bag_and_the_check_an_unknown_parameter(pinch):
    with pytest.raises(InputError, match="exists already"):
        run("demo", "pick", "--record", pinch)
    with pytest.raises(InputError, match="did you mean 'friction'"):
        check(pinch, "--set", "frcition=1")


def test_a_long_plot_keeps_its_spikes_in_a_fixed_number_of_points():
    traces = Traces(duration=500.0)
    for sample in range(50_000):
        traces.add(sample / 100, {"range": Range(0, {777: 0.9, 778: math.inf}.get(sample, 0.1))})
    times, values = traces.line("range")
    assert len(times) <= 2 * BINS and (values.min(), values.max()) == (100, 900)
    assert times[values.argmax()] == pytest.approx(7.77, abs=500 / BINS)
