"""From a touch on the pads to the fingers' stop, through both ROS nodes. docs/results.md has the method."""

import argparse
import random
import time
from contextlib import closing

import numpy as np
from live import LiveRobot
from measure import header, row

from gripstack.core.behaviour.exchange import ENDINGS
from gripstack.core.config.description import load_rig
from gripstack.hand.anatomy import SCISSOR, Anatomy
from gripstack.hand.limits import force_limits
from gripstack.hand.settings import HandSettings
from gripstack.hand.sim.pick import OBJECTS, Trial, set_up
from gripstack.sim.hardware import Hardware
from gripstack.sim.world import IDEAL

STOPPED = 0.1  # of the duty, or of the speed, while closing


class Pads:
    """Someone who can press both pads' switches in mid-air, so that nothing but the software stops the fingers."""

    def __init__(self, hardware: Hardware) -> None:
        self.pressed = False
        self._pins = [
            (hardware.boards[name].wires, spec.chip.number(switch.pin))
            for name, spec in hardware.rig.sensor_boards().items()
            for label, switch in spec.switches.items()
            if label.endswith("_pad")
        ]
        hardware.devices["person"] = self

    def update(self, time: float, contacts: list) -> None:
        for wires, pin in self._pins if self.pressed else ():
            wires.grounded[pin] = True


def touch(robot: LiveRobot, pads: Pads, delay: float, closing_speed: float) -> tuple[float, float, float]:
    """The real seconds until the motor's drive ends and until the fingers rest, and their travel in degrees."""
    hardware = robot.terminals.hardware
    board = next(name for name, axis in hardware.rig.axes() if axis.joint == SCISSOR)
    motor, joint = hardware.boards[board].wires.motors[0], hardware.engine.data.joint(SCISSOR)
    while robot.start("hand/pick"):
        robot.wait(0.5)
    robot.until(lambda: robot.status.stage == "close" and joint.qvel[0] < -0.9 * closing_speed)
    robot.wait(delay)
    duty, speed, angle = motor.duty, joint.qvel[0], joint.qpos[0]
    pads.pressed, touched = True, time.monotonic()
    off = robot.until(lambda: motor.duty / duty < STOPPED)
    still = robot.until(lambda: joint.qvel[0] / speed < STOPPED)
    travel = np.degrees(angle - joint.qpos[0])
    pads.pressed = False
    robot.call("hand/cancel")
    assert not robot.start("hand/release")
    robot.until(lambda: robot.status.stage in ENDINGS)
    return off - touched, still - touched, travel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--touches", type=int, default=25)
    parser.add_argument("--strategy", default="paper")
    flags, chance = parser.parse_args(), random.Random(0)
    bottle = OBJECTS["bottle-a"].model_copy(update={"distance_mm": 20})
    trial = Trial(bottle, HandSettings(strategy=flags.strategy), world=IDEAL)
    with closing(set_up(load_rig("jinzu"), trial)) as hardware:
        pads = Pads(hardware)
        speed = force_limits(Anatomy(hardware.rig), trial.settings)[0].closing_speed
        with LiveRobot(hardware, real_time=True, strategy=flags.strategy) as robot:
            runs = np.array([touch(robot, pads, chance.uniform(0.1, 0.3), speed) for _ in range(flags.touches)])
    header(f"{flags.touches} touches", "least", "median", "worst")
    names = ("until the motor's drive ends, ms", "until the fingers rest, ms", "the fingers' travel, °")
    for name, values in zip(names, (runs * (1e3, 1e3, 1)).T, strict=True):
        row(name, *(f"{value:.3g}" for value in np.percentile(values, (0, 50, 100))))


if __name__ == "__main__":
    main()
