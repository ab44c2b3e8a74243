"""Whether `rig/health` raises false alarms on sound robots at work, and what it adds to the host's work.

Run: python benchmarks/health.py [SEEDS]. docs/results.md has the method and the results.
"""

import sys
import time
from collections.abc import Callable
from contextlib import closing

from measure import header, row

from gripstack.core.checks.checkup import Checkup
from gripstack.core.config.description import load_rig
from gripstack.hand.settings import HandSettings
from gripstack.hand.sim import pick
from gripstack.hand.strategy import Hand
from gripstack.puppet.settings import MirrorSettings
from gripstack.puppet.sim import task as puppet
from gripstack.sim.hardware import Hardware
from gripstack.sim.lockstep import Lockstep
from gripstack.sim.tasks import Job, went_well
from gripstack.terrain.gripper import Gripper
from gripstack.terrain.sim import task as terrain
from gripstack.vacuum.settings import VacuumSettings
from gripstack.vacuum.sim import task as vacuum

FIRST_SEED = 1000
MIRROR_TIME = 20.0  # s
REST = 2.0  # s between the hand's moves


class Watched(Lockstep):
    """Times the rig's work and the checkup's in this thread's CPU seconds, and keeps each alarm."""

    def __init__(self, hardware: Hardware) -> None:
        super().__init__(hardware)
        self.checkup = Checkup(self.rig.roster)
        self.alarms: set[tuple[str, str]] = set()
        self.host: list[float] = []
        self.added: list[float] = []
        self.changes = 0
        self.rig.receive, self.rig.update, self.rig.drain = map(
            self._timed, (self.rig.receive, self.rig.update, self.rig.drain)
        )

    def work(self) -> None:
        """The checkup's share of one period."""
        began = time.thread_time()
        self.changes += self.checkup.update(self.hardware.time)
        self.added.append(time.thread_time() - began)
        self.alarms |= {(each.part, each.message) for each in self.checkup.findings if each.level != "ok"}

    def _timed(self, call: Callable) -> Callable:
        def timed(*arguments: object) -> object:
            began = time.thread_time()
            result = call(*arguments)
            self.host.append(time.thread_time() - began)
            return result

        return timed


def do(hardware: Hardware, job: Job, seconds: float = 120.0) -> tuple[Watched, bool]:
    """A job's tasks on a homed robot, and whether all went well. One that does not end has so many seconds."""
    with closing(hardware):
        loop, behaviour = Watched(hardware), job.make(hardware.rig)
        loop.bring_up()
        loop.step_with(behaviour)
        loop.host.clear()
        deadline = hardware.time + seconds
        for task in job.tasks:
            behaviour.call(task, job.settings)
            while behaviour.running and behaviour.status.stage != "holding" and hardware.time < deadline:
                loop.step_with(behaviour)
                loop.work()
            for _ in range(round(2 / hardware.rig.period)):
                loop.step_with(behaviour)
                loop.work()
    return loop, went_well(behaviour.status) or behaviour.status.stage == "mirroring"


def pick_a_bottle(seed: int) -> tuple[Watched, bool]:
    """JINZU drives up to a bottle, picks it up and sets it down."""
    settings = HandSettings()
    hardware = pick.set_up(load_rig("jinzu"), pick.Trial(pick.OBJECTS["bottle-a"], settings, seed))
    return do(hardware, Job.of(Hand, "hand_strategy", ["pick", "release"], settings))


def carry(seed: int) -> tuple[Watched, bool]:
    """The vacuum hand carries a block."""
    return do(vacuum.default_hardware(load_rig("vacuum"), seed, "mujoco"), vacuum.job(VacuumSettings(carry_x_m=0.03)))


def scan_and_grip(seed: int) -> tuple[Watched, bool]:
    """The pins scan a terrain, grip it and let go."""
    rig = load_rig("terrain")
    job = Job.of(Gripper, "terrain_gripper", ["scan", "grip", "release"], terrain.demo_settings(rig))
    return do(terrain.default_hardware(rig, seed, "mujoco"), job)


def mirror(seed: int) -> tuple[Watched, bool]:
    """A hand moves the puppet, and the arm follows."""
    hardware = puppet.default_hardware(load_rig("puppet"), seed, "mujoco")
    puppet.puppet_of(hardware).hand = puppet.puppet_of(hardware).hand_motion(seed, REST).at
    return do(hardware, puppet.mirror_job(MirrorSettings()), MIRROR_TIME)


def main() -> None:
    """Print the table, and then each alarm."""
    seeds, alarms = range(FIRST_SEED, FIRST_SEED + int(sys.argv[1] if sys.argv[1:] else 3)), set()
    header("job", "went well", "simulated s", "alarms", "messages", "added µs a period", "% of the host's", "99.9%, µs")
    for job in (pick_a_bottle, carry, scan_and_grip, mirror):
        loops, well = zip(*map(job, seeds), strict=True)
        added = sorted(each for loop in loops for each in loop.added)
        alarms |= {(job.__name__, *alarm) for loop in loops for alarm in loop.alarms}
        row(
            job.__name__.replace("_", " "),
            f"{sum(well)} of {len(seeds)}",
            f"{sum(len(loop.added) * loop.hardware.rig.period for loop in loops):.0f}",
            sum(len(loop.alarms) for loop in loops),
            sum(loop.changes for loop in loops),
            f"{sum(added) / len(added) * 1e6:.0f}",
            f"{100 * sum(added) / sum(sum(loop.host) for loop in loops):.1f}",
            f"{added[int(0.999 * len(added))] * 1e6:.0f}",
        )
    for alarm in sorted(alarms):
        print(*alarm, sep=": ")


if __name__ == "__main__":
    main()
