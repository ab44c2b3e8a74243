"""What is wired to a virtual motor board."""

import math

from numpy.random import Generator

from gripstack.core.config.chips import Pin
from gripstack.core.config.description import Description
from gripstack.core.config.motor_spec import Axis, MotorBoardSpec
from gripstack.sim.bench import Wires
from gripstack.sim.end_switches import wire_end_switches
from gripstack.sim.flaws import Flaws
from gripstack.sim.motor_wires import DRIVERS
from gripstack.sim.scene import Engine
from gripstack.sim.senses import Senses

MOTOR_SPREAD = 0.05  # between motors of one type; assumed
COASTING_DRAG = 0.05  # of a motor's damping, as its no-load current is of its stall current; assumed
PROP_STIFFNESS = 4e4  # per unit of a drive's inertia: as stiff as a 1 ms step allows


def driver_inputs(axis: Axis) -> tuple[Pin | None, ...]:
    """The pins on its driver's gate, two inputs and enable, as `MotorWires` has them."""
    if not axis.direction_pins:
        return None, *axis.pwm_pins, axis.enable
    in1, in2 = (*axis.direction_pins, None)[:2]
    return *axis.pwm_pins, in1, in2, axis.enable


class Motors(Senses):
    """Gear motors with encoders. The virtual board reads and drives the engine's joints directly, each millisecond."""

    def __init__(
        self, board: MotorBoardSpec, wires: Wires, rig: Description, engine: Engine, random: Generator, flaws: Flaws
    ) -> None:
        super().__init__(board, wires, rig, engine, random, flaws)
        wire_end_switches(board, wires, rig, engine)
        number = board.chip.number
        for axis, wired in zip(board.axes, wires.motors, strict=False):
            motor = flaws.motor(axis).through(axis.lever)
            wired.position, wired.torque = engine.joint_memory(axis.joint)
            # A rig file's `reverse` keys describe the wiring, so the simulated leads are swapped to match.
            wired.counts_per_rad = motor.counts_per_turn / math.tau / axis.lever * (-1 if axis.reverse_encoder else 1)
            if axis.joint in rig.wheels:  # it turns further than it rolls
                wired.counts_per_rad /= 1 - flaws.wheel_slip
            drawn = (1 + random.uniform(-MOTOR_SPREAD, MOTOR_SPREAD)) * (1 - flaws.supply_sag)
            strength = 1.0 if flaws.knows_strength(axis.joint) else drawn
            wired.stall_torque = motor.stall_torque_nm * strength * (-1 if axis.reverse_motor else 1)
            wired.prop_stiffness = (
                0 if rig.model.joints[axis.joint].continuous else PROP_STIFFNESS * motor.inertia_kg_m2
            )
            wired.back_emf = (1 - COASTING_DRAG) * flaws.mechanics(axis).damping
            wired.driver = DRIVERS.index(axis.hookup.driver)
            inputs = map(board.chip.number_if_any, driver_inputs(axis))
            wired.pwm_pin, wired.in1_pin, wired.in2_pin, wired.enable_pin = inputs
            wired.encoder_a_pin, wired.encoder_b_pin = map(number, axis.encoder)
