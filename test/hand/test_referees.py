"""The referees of picks and places, with the objects moved by the test."""

from contextlib import closing

import mujoco
import numpy as np
import pytest

from gripstack.core.behaviour.exchange import Status
from gripstack.core.control.trajectory import Point
from gripstack.errors import InputError
from gripstack.hand.settings import HandSettings
from gripstack.hand.sim.pick import OBJECTS, Referee, Trial, set_up
from gripstack.hand.sim.tidy import Place, TidyReferee, check_places
from gripstack.hand.sim.watch import Watch
from gripstack.sim.mujoco.objects import body_name
from gripstack.sim.scene_file import SceneDesk, SceneFile
from gripstack.sim.world import IDEAL
from support.robots import Simulated

CAN = OBJECTS["bottle-a"]
PAIR = SceneFile(objects={"can": CAN, "jar": CAN.model_copy(update={"offset_mm": 200})})
HOLDING, DONE = Status(1, "holding", "holds it", {"claimed": True}), Status(2, "done")
ON_ITS_SIDE = (0.5**0.5, 0.5**0.5, 0, 0)


@pytest.fixture
def hardware(jinzu):
    with closing(set_up(jinzu, Trial(None, HandSettings(), world=IDEAL, scene=PAIR))) as hardware:
        yield hardware


def shift(hardware, name, by=(0, 0, 0), turn=(1, 0, 0, 0)):
    model, data = hardware.engine.model, hardware.engine.data
    pose = data.joint(model.body(body_name(name)).jntadr[0]).qpos
    pose[:3] += by
    pose[3:] = turn
    mujoco.mj_forward(model, data)


def judge(hardware, referee, status):
    """Time passes, and nothing moves."""
    hardware.milliseconds += 10
    while not referee.watch(status):
        hardware.milliseconds += 10
    return referee.result(status)


def test_it_names_the_lifted_object_and_measures_the_shove_of_the_other(hardware):
    referee = Referee(hardware)
    shift(hardware, "jar", (-0.1, 0, 0.05))
    shift(hardware, "can", (0.003, 0.004, 0))
    result = judge(hardware, referee, HOLDING)
    assert (result["success"], result["lifted_object"], result["shoved_mm"]) == (True, "jar", 5.0)
    assert result["sim_time_s"] == pytest.approx(3, abs=0.03)


@pytest.mark.parametrize("lifted", [[], ["can", "jar"]])
def test_a_claim_is_false_unless_just_one_object_is_lifted(hardware, lifted):
    referee = Referee(hardware)
    for name in lifted:
        shift(hardware, name, (0, 0, 0.05))
    result = judge(hardware, referee, HOLDING)
    assert (result["success"], result["false_claim"], result["lifted_object"]) == (False, True, None)


@pytest.mark.parametrize(("by", "turn"), [((0, 0, 0.0325), ON_ITS_SIDE), ((-0.3, 0, -0.35), (1, 0, 0, 0))])
def test_a_neighbour_on_its_side_or_on_the_floor_is_knocked_over(hardware, by, turn):
    referee = Referee(hardware)
    shift(hardware, "jar", by, turn)
    result = judge(hardware, referee, Status(1, "failed", cause="stuck"))
    assert (result["knocked_over"], result["false_claim"], result["cause"]) == (True, False, "stuck")


def test_the_force_on_the_desk_is_the_robots_alone(jinzu):
    """MuJoCo's sum of the outer forces on each link is the second derivation."""
    heavy = CAN.model_copy(update={"mass_g": 5000, "distance_mm": 20, "offset_mm": 400})
    scene = SceneFile(desk=SceneDesk(height_mm=640))
    with closing(set_up(jinzu, Trial(heavy, HandSettings(), world=IDEAL, scene=scene))) as hardware:
        robot, watch = Simulated(jinzu, hardware), Watch(hardware)
        model, data, peak = hardware.engine.model, hardware.engine.data, 0.0
        watch.update()
        assert watch.desk_force == 0
        robot.follow(["j8"], Point(1.5, [-1.0], [0.0]))
        for _ in range(150):
            robot.step()
            watch.update()
            mujoco.mj_rnePostConstraint(model, data)
            peak = max(peak, np.linalg.norm(data.body("left_f_link").cfrc_ext[3:]))
    assert peak > 1
    assert watch.desk_force == pytest.approx(peak, rel=0.05)


@pytest.mark.parametrize(
    ("by", "turn", "false_claim", "words"),
    [
        ((0.2, 0.02, -0.05), (1, 0, 0, 0), False, "each object stands upright, this far from its place: can 20 mm"),
        ((0.2, 0.04, -0.05), (1, 0, 0, 0), False, "can is 40 mm from its place"),
        ((0.2, 0, -0.04), (1, 0, 0, 0), True, "can does not stand upright"),
        ((0.2, 0, -0.0175), ON_ITS_SIDE, True, "can got knocked over"),
    ],
)
def test_a_place_is_judged_by_where_and_how_the_object_stands(hardware, by, turn, false_claim, words):
    referee = TidyReferee(hardware, {"can": Place(hardware.scene.objects["can"].x + 0.2, 0)})
    shift(hardware, "can", (0, 0, 0.05))
    assert not judge(hardware, referee, HOLDING)["success"]
    shift(hardware, "can", by, turn)
    shift(hardware, "jar", (0.007, 0, 0))
    result = judge(hardware, referee, DONE)
    assert result["reason"].startswith(words)
    assert (result["success"], result["false_claim"]) == (words.startswith("each"), false_claim)
    assert (result["objects"]["can"]["picked"], result["shoved_mm"]) == (True, 7.0)


def test_an_object_that_has_had_its_turn_was_not_shoved(hardware):
    places = {name: Place(thing.x + 0.2, thing.y) for name, thing in hardware.scene.objects.items()}
    referee = TidyReferee(hardware, places)
    for name in places:
        shift(hardware, name, (0, 0, 0.05))
        judge(hardware, referee, HOLDING)
        shift(hardware, name, (0.2, 0, -0.05))
        result = judge(hardware, referee, DONE)
    assert (result["success"], result["shoved_mm"]) == (True, 0)


def test_a_place_may_be_where_an_earlier_object_stood_and_not_where_a_later_one_stands(hardware):
    x = hardware.scene.objects["can"].x
    check_places(hardware.scene, {"jar": Place(x, 0.4), "can": Place(x, 0.2)})
    with pytest.raises(InputError, match="the place of can is taken"):
        check_places(hardware.scene, {"can": Place(x, 0.2), "jar": Place(x, 0.4)})
