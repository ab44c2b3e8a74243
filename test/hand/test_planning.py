"""The best stand-off, against a search over Eqs. 4, 6 and 10."""

import numpy as np
import pytest

from gripstack.hand import pinch
from gripstack.hand.planning import best_pinch


@pytest.mark.parametrize(
    ("radius", "friction"), [(0.02, 0.5), (0.0325, 0.5), (0.05, 0.3), (0.0625, 0.5), (0.1225, 0.7)]
)
def test_no_stand_off_has_more_margin(radius, friction):
    stand_offs = np.arange(0.03, 0.15, 1e-4)
    angles = pinch.angle_for_range(radius, stand_offs)
    ratios = pinch.contact_distance(angles, stand_offs) / pinch.JINZU.finger_length
    margins = np.minimum(1 - ratios, 1 - np.tan(angles) / friction)
    plan = best_pinch(radius, friction, 1.0)
    assert plan.margin == pytest.approx(margins.max(), abs=0.005)
    assert plan.stand_off == pytest.approx(stand_offs[margins.argmax()], abs=0.001)
    assert pinch.radius(plan.angle, plan.stand_off) == pytest.approx(radius)


def test_the_contact_stays_within_the_users_ratio():
    assert best_pinch(0.0625, 0.2, 0.6).contact == pytest.approx(0.6 * 0.164)
    assert best_pinch(0.0625, 0.2, 0.6).margin < 0
    assert best_pinch(0.1225, 0.7, 0.6) is None  # the bucket would be nearer than the ranger can measure
    assert best_pinch(0.03, 0.5, 0.1) is None
