"""The design search."""

import numpy as np
import pytest
from pytest import approx

from gripstack.vacuum.design import Impossible, Task, search
from gripstack.vacuum.mechanics import PinHand, deflection, pin_force

TASK = {"min_size_mm": 8, "max_size_mm": 14, "mass_g": 100, "vacuum_kpa": -40}


def margin_of(hand, task):
    """By the rules in the docs, worked out afresh. None for a hand that breaks one."""
    gap, contact = hand.radius - task.min_size_mm / 2e3, hand.length - task.height_mm / 2e3
    force = pin_force(hand, task.suction, gap, contact)
    shape = deflection(hand, task.suction, force, contact, np.linspace(0, contact, 200))
    rise = np.hypot(np.diff(shape), contact / 199).sum() - contact
    rules = (
        1.5 * 16 * hand.spring * hand.length**3 <= 27 * np.pi**2 * hand.stiffness * 1.000001,
        shape.max() <= hand.radius * 1.002,
        rise <= 0.15 * task.height_mm / 1e3,
        gap <= 0.4 * contact + 1e-9,
        hand.radius * 1e3 >= task.max_size_mm / 2**0.5 + task.offset_mm + 3,
        hand.length * 1e3 >= 1.5 * task.height_mm,
        hand.length * 1e3 <= task.max_length_mm and hand.radius * 1e3 <= task.max_radius_mm,
    )
    touching = min(hand.pins, int(np.pi * (task.min_size_mm + 3) / 3))
    return task.grip_factor * touching * force / (task.mass_g * 9.81e-3) if all(rules) else None


@pytest.mark.parametrize("changes", [{}, {"min_spring_n_m": 200}, {"max_length_mm": 40, "height_mm": 20}])
def test_the_design_keeps_every_rule_and_no_random_hand_beats_it(changes):
    task, random = Task(**TASK | changes), np.random.default_rng(0)
    best = search(task)
    assert margin_of(best.hand, task) == approx(best.margin)
    rivals = []
    for _ in range(3000):
        length, radius = random.integers((70, 28), (2 * task.max_length_mm + 1, 45)) / 2e3
        stiffness = 10 ** random.uniform(-4.5, -2)
        hand = PinHand(random.choice((8, 10, 12)), length, radius, stiffness=stiffness, spring=task.min_spring_n_m)
        rivals.append(margin_of(hand, task) or 0)
    assert 0.8 * best.margin < max(rivals) <= best.margin * 1.01


@pytest.mark.parametrize(
    ("changes", "limit", "cure"),
    [
        ({"vacuum_kpa": -10}, "vacuum", {"vacuum_kpa": -15.3, "mass_g": 50}),
        ({"max_size_mm": 30, "min_size_mm": 30}, "radius", {"max_radius_mm": 26.5}),
        ({"max_length_mm": 20, "mass_g": 20}, "length", {"max_length_mm": 53.5}),
        ({"min_spring_n_m": 5000}, "buckling", {"min_spring_n_m": 50}),
        ({"mass_g": 2000}, "strength", {"mass_g": 150}),
    ],
)
def test_an_impossible_task_names_the_limit_whose_easing_makes_it_possible(changes, limit, cure):
    with pytest.raises(Impossible) as refusal:
        search(Task(**TASK | changes))
    assert refusal.value.limit == limit
    assert search(Task(**TASK | changes | cure)).margin >= 1.5


def test_eight_pins_suit_tiny_objects_unless_the_vacuum_is_near_their_measured_threshold():
    tiny = TASK | {"min_size_mm": 4, "max_size_mm": 6, "mass_g": 10}
    assert search(Task(**tiny)).hand.pins == 8
    assert search(Task(**tiny | {"vacuum_kpa": -16})).hand.pins == 10
