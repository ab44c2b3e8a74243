"""The simulator itself: friction, and one result for one seed."""

import math
from functools import partial

import pytest

from gripstack.hand.settings import HandSettings
from gripstack.hand.sim.pick import Trial, set_up
from gripstack.sim.world import IDEAL
from support.picking import Handling, cylinder


def picking(rig, target, world, **settings):
    settings = HandSettings(**settings)
    return Handling(rig, set_up(rig, Trial(target, settings, world=world)), settings)


@pytest.mark.slow
@pytest.mark.parametrize(("friction", "held"), [(0.42, False), (0.7, True)])
def test_a_cylinder_is_squeezed_out_below_tan_phi_and_held_above(jinzu, friction, held):
    """The strategy is told that any pinch will do. The pads meet this cylinder at 29°, and tan 29° is 0.55."""
    target = cylinder(radius_mm=90, height_mm=150, mass_g=100, friction=friction)
    robot = picking(jinzu, target, IDEAL, strategy="paper", max_contact_ratio=1, friction=3)
    pose, scene = partial(robot.hardware.engine.object_pose, "cylinder"), robot.hardware.scene
    robot.pick("close")
    before = pose()[0, 3]
    status = robot.until("pinch")
    assert math.tan(math.radians(status.values["angle_deg"])) == pytest.approx(0.55, abs=0.07)
    robot.until("lift")
    pushed = pose()[0, 3] - before
    assert (pushed < 0.003) if held else (pushed > 0.012)
    assert robot.until().values["claimed"] is held
    assert (scene.objects["cylinder"].lowest(pose()) > scene.support + 0.04) is held
