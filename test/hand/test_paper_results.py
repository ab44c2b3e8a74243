"""How the paper's experiments are set up and summed up, and what the referee and the stress options do."""

import math

import numpy as np
import pytest

from gripstack.core.behaviour.exchange import Status
from gripstack.hand import pinch
from gripstack.hand.settings import HandSettings
from gripstack.hand.sim.paper_plot import regions
from gripstack.hand.sim.paper_results import RATIOS, bucket_pinch, experiments, summary
from gripstack.hand.sim.pick import Referee, Trial, set_up
from gripstack.sim.mujoco.objects import body_name
from gripstack.sim.world import IDEAL
from support.picking import cylinder
from support.robots import Simulated


def test_the_bucket_is_met_at_the_published_angle_and_at_each_ratio():
    assert math.degrees(bucket_pinch(0.85, pinch.JINZU)[0]) == pytest.approx(33.31, abs=0.01)
    trials = experiments(HandSettings(), pinch.JINZU, 3, 10, 0)[6:]
    stand_offs = np.array([trial.settings.stand_off_m for trial in trials])
    contacts = pinch.contact_distance(pinch.angle_for_range(0.1225, stand_offs), stand_offs)
    assert contacts / 0.164 == pytest.approx(np.repeat(list(RATIOS), 3))
    assert all(0 < abs(trial.target.offset_mm) <= 10 and trial.settings.strategy == "paper" for trial in trials)


def test_the_regions_of_fig_4_meet_in_a_small_one():
    points = np.radians([34, 34, 34, 30]), np.array([0.055, 0.09, 0.03, 0.055])
    assert np.array(regions(*points, pinch.JINZU)).T.tolist() == [[1, 1], [0, 1], [1, 0], [1, 0]]


@pytest.mark.parametrize(
    ("held", "disagreements"), [("1111100", []), ("0111100", ["At 0.65"]), ("1111111", ["The paper's success"])]
)
def test_only_what_differs_from_the_paper_is_called_a_disagreement(held, disagreements):
    def result(mode, lifted):
        return {"mode": mode, "lifted": lifted, "success": lifted, "radius_mm": 1, "contact_ratio": 1, "reason": ""}

    objects = [result("pinch", True)] * 5 + [result("grasp", True)]
    found = summary(objects + [result("pinch", digit == "1") for digit in held], pinch.JINZU)["disagreements"]
    assert len(found) == len(disagreements) and all(map(str.startswith, found, disagreements))


def test_the_referee_remembers_a_false_claim_and_a_fall(jinzu):
    hardware = set_up(jinzu, Trial(cylinder(), HandSettings()))
    referee, failed = Referee(hardware), Status(1, "failed", values={"claimed": False})
    referee.watch(failed)
    assert not referee.result(failed)["false_claim"] and not referee.result(failed)["knocked_over"]
    referee.watch(Status(1, "holding", values={"claimed": True}))
    hardware.engine.data.body(body_name("cylinder")).xfrc_applied[3] = 0.02  # N·m; twice what tips it
    for _ in range(8):
        hardware.step(100)
        referee.watch(failed)
    assert referee.result(failed)["false_claim"] and referee.result(failed)["knocked_over"]


def test_stress_doubles_the_noise_and_weakens_the_motors(jinzu):
    def measured(**stress):
        trial = Trial(cylinder(height_mm=500), HandSettings(), world=IDEAL, **stress)
        robot, pings = Simulated(jinzu, set_up(jinzu, trial)), {}
        while len(pings) < 30:
            robot.wait(0.06)
            ping = robot.loop.observe().range
            pings[ping.stamp] = ping.distance
        return np.std(list(pings.values())[3:]), robot.hardware.boards["motor_j2"].wires.motors[0].stall_torque

    noise, strength = np.divide(measured(noise=2.0, strength=0.8), measured())
    assert noise == pytest.approx(2, abs=0.4)
    assert strength == pytest.approx(0.8)
