"""What the vacuum hand draws for RViz: its stage, its pressures, and the membrane in the colour of its vacuum."""

import math

import numpy as np

from gripstack.robot.shapes import Shape
from gripstack.robot.vacuum_board import FRAME
from gripstack.vacuum.air import OPEN, kpa
from gripstack.vacuum.cycle import VacuumHand

WHITE, RED = (1.0, 1.0, 1.0, 1.0), (1.0, 0.3, 0.25, 1.0)
TEXT_HEIGHT = 0.008  # m


def shapes(hand: VacuumHand) -> list[Shape]:
    """Nothing senses the pins, so they are left as the URDF draws them."""
    air, status, body = hand.air, hand.status, hand.body
    inside = "no signal" if math.isnan(air.suction) else kpa(air.suction)
    supply = "no signal" if math.isnan(air.supply) else f"{air.supply / 1e3:.0f} kPa"
    stage = f"{status.stage} {status.values.get('failure', '')}".strip()
    colour, beside = RED if status.stage == "failed" else WHITE, np.array([0.06, 0.0, 0.03])
    drawn = [
        Shape("text", "stage", 0, FRAME, colour, TEXT_HEIGHT, beside, text=stage),
        Shape(
            "text",
            "pressures",
            0,
            FRAME,
            WHITE,
            TEXT_HEIGHT,
            beside * (1, 1, 0),
            text=f"inside {inside}\nsupply {supply}",
        ),
    ]
    if air.suction > OPEN:
        depth = min(air.suction / (-body.board.max_vacuum_kpa * 1e3), 1.0)
        tips, blue = np.array([0.0, 0.0, -body.hand.length]), (0.2, 0.5, 0.95, 0.2 + 0.6 * depth)
        drawn.append(Shape("cylinder", "vacuum", 0, FRAME, blue, 2.1 * body.hand.radius, np.zeros(3), tips))
    return drawn
