"""Every task has trials, in real physics."""

import json
import shlex

import pytest
import typer.main

from gripstack.cli.main import build_app
from gripstack.core.registry import registry
from gripstack.hand.sim.chores.scenes import CHORES, Item
from gripstack.hand.sim.tidy import check_places, further_back, rearranged
from gripstack.sim.layout import Layout


def test_each_demo_has_trials_without_the_flags_that_write_files():
    commands = typer.main.get_command(build_app()).commands["trials"].commands
    assert set(commands) == {*registry().demos.names(), "paper"} and len(commands) >= 10
    flags = {option.opts[0] for option in commands["terrain"].params}
    assert {"--terrain", "--results", "--scheduler"} <= flags and not flags & {"--presses", "--output"}


def test_each_seeds_household_can_be_tidied(jinzu):
    layout, files = Layout(jinzu), [rearranged(seed) for seed in range(30)]
    assert len({file.objects["cup"].offset_mm // 200 for file in files}) >= 3
    for file in files:
        scene = layout.scene(file, 0.4)
        check_places(scene, further_back(scene))


@pytest.mark.parametrize("given", [{"length_mm": 25}, {"height_mm": 2}])
def test_a_drawn_rim_makes_way_for_a_given_size(given):
    drawn = CHORES["scoop"].draw(0)
    assert Item(**drawn.fitted_to(given).model_dump() | given).rim_mm < drawn.rim_mm


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "drawn"),
    [
        ("palm --count 2 --mass-g 100", "item"),
        ("vacuum --count 2 --mass-g 100", "block"),
        ("tidy --count 1 --fault jammed-finger", None),
        ("terrain --count 1", None),
        ("puppet --count 1 --duration-s 3 --no-calibrate", None),
    ],
)
def test_a_task_runs_and_its_seed_draws_what_no_flag_gives(run, flags, drawn):
    status, out, _ = run(f"trials {flags} --jobs 1 --json")
    trials = json.loads(out)["trials"]
    assert status == 0 and all(trial["sim_time_s"] > 1 and trial["stage"] for trial in trials)
    if drawn:
        first, second = (trial[drawn] for trial in trials)
        assert first["mass_g"] == second["mass_g"] == 100 and first["width_mm"] != second["width_mm"]


@pytest.mark.slow
def test_the_examples_judge_finds_a_false_claim_and_its_replay_is_the_same(installer, run, programs, tmp_path):
    installer.add_example()
    status, out, _ = run("trials lift --count 1 --vary lift_m=0.03,0.001 --vary world.supply_sag=0.2 --jobs 1 --json")
    high, low = json.loads(out)["trials"]
    assert (status, high["success"], low["success"], low["false_claim"]) == (0, True, False, True)
    again = programs(*shlex.split(low["replay"])[1:-2], "--json", cwd=tmp_path)  # without its video
    assert again.wait() == 1
    assert json.loads(again.stdout) | {"cell": low["cell"], "replay": low["replay"]} == low


@pytest.mark.slow
@pytest.mark.parametrize("task", ["lift", "vacuum", "puppet"])
def test_a_robot_that_does_not_come_up_in_a_world_has_failed(installer, run, task):
    """The puppet fails already in its calibration."""
    installer.add_example()
    command = f"trials {task} --vary world.latency_ms=[900,1000] --json"
    status, out, _ = run(f"{command} --count 1")
    (trial,) = json.loads(out)["trials"]
    assert (status, trial["success"], trial["cause"]) == (0, False, "refused")
    status, out, _ = run(f"{command} --replay 1")
    assert (status, json.loads(out) | {"cell": trial["cell"], "replay": trial["replay"]}) == (1, trial)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["pick", "vacuum", "puppet"])
def test_a_world_of_another_robot_is_refused_before_any_trial(run, tmp_path, data_home, task):
    (tmp_path / "other.yaml").write_text("measured: {joints: {boom: {backlash_deg: 2}}}")
    status, out, err = run(f"trials {task} --world real --world other.yaml")
    assert (status, out, list(data_home.iterdir())) == (2, "", [])
    assert "with world=other.yaml: the world is of another robot" in err
