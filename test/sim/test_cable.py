"""A USB cable's latency, timed to the millisecond at a motor board."""

import numpy as np
import pytest
from pytest import approx

from gripstack.core.link.frames import Decoder, encode
from gripstack.core.link.messages import FULL_SCALE, Mode, MotorSample, Setpoint
from gripstack.sim.world import IDEAL, REAL

WORLDS = pytest.mark.parametrize(("world", "least", "most"), [(REAL, 1, 20), (IDEAL, 0, 0)])


def order(board, duty):
    board.write(encode(Setpoint(0, Mode.DUTY, 0, FULL_SCALE, round(duty * FULL_SCALE)), 0))


def duties(hardware, board, milliseconds):
    """The motor's duty after each millisecond."""
    seen = []
    for _ in range(milliseconds):
        hardware.step(1)
        seen.append(board.wires.motors[0].duty)
    return np.array(seen)


@WORLDS
def test_samples_reach_the_host_late_and_in_order(gauge, world, least, most):
    hardware, decoder = gauge(world).hardware, Decoder()
    board, taken, arrived = hardware.boards["turret"], [], []
    for _ in range(3000):
        hardware.step(1)
        for sample in decoder.feed(board.read()):
            if isinstance(sample, MotorSample):
                taken.append(sample.time_us / 1e3 / board.wires.clock_rate)
                arrived.append(hardware.milliseconds - 1)
    late = np.subtract(arrived, taken)
    assert len(taken) == approx(300, abs=3) and taken == sorted(taken)
    assert (late.min(), late.max()) == approx((least, most), abs=1.5)


@WORLDS
def test_orders_reach_the_board_late(gauge, world, least, most):
    hardware = gauge(world).hardware
    board, late = hardware.boards["turret"], []
    for sign in (1, -1) * 60:
        order(board, 0.1 * sign)
        late.append(np.flatnonzero(duties(hardware, board, 25) * sign > 0)[0])
    assert (min(late[1:]), max(late[1:])) == approx((least, most), abs=1.5)


def test_no_order_overtakes_another(gauge):
    hardware = gauge(REAL).hardware
    board = hardware.boards["turret"]
    duties(hardware, board, 25)
    seen = []
    for step in range(1, 100):
        order(board, step / 1000)
        seen += duties(hardware, board, 1).tolist()
    seen += duties(hardware, board, 25).tolist()
    assert seen[25:] == sorted(seen[25:]) and seen[-1] == approx(0.099, abs=1e-3)
