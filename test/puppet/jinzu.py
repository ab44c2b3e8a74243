"""JINZU as a follower in lock-step, with its bridge's own guard behind the mirror's and MuJoCo as the judge."""

from collections import Counter, deque
from dataclasses import replace

import numpy as np

from gripstack.puppet.board.driver import JointSample
from gripstack.puppet.mirror import Mirror, follower_of
from gripstack.puppet.settings import MirrorSettings
from gripstack.sim.world import IDEAL, REAL
from support.colliding import JOINTS, touches
from support.robots import Simulated


class Puppeteer:
    """The puppet has JINZU's own joints. Each command is late by up to `jitter` periods, and none overtakes another."""

    def __init__(self, rig, seed=0, jitter=0, world=IDEAL, **settings):
        self.robot, self.settings = Simulated(rig, world=world), MirrorSettings(**settings)
        self.mirror = Mirror(*follower_of(rig, self.settings), self.settings)
        self.puppet = {name: self.robot.angles()[name] for name in JOINTS}
        self.touched, self.refusals = set(), []
        self._random, self._jitter, self._waiting = np.random.default_rng(seed), jitter, deque()
        self.wait(0.02)

    def step(self):
        robot, engine = self.robot, self.robot.hardware.engine
        robot.step()
        seen = robot.loop.observe()
        noisy = {name: angle + self._random.normal(0, 0.002) for name, angle in self.puppet.items()}
        command = self.mirror.step(replace(seen, reports={"puppet/joint_states": JointSample(seen.time, noisy)}))
        self._waiting.append((seen.time + 0.01 * self._random.integers(self._jitter + 1) - 1e-6, command))
        while self._waiting and self._waiting[0][0] <= seen.time:
            robot.loop.obey(self._waiting.popleft()[1])
        self.touched.update(tuple(links) for _, *links in touches(engine.model, engine.data))
        self.refusals += [motion.reason for motion in seen.motions if motion.state == "failed"]

    def wait(self, seconds):
        for _ in range(round(seconds * 100)):
            self.step()

    def engage(self):
        self.mirror.engage(self.settings)
        self.wait(0.8)
        return self

    def move(self, seconds, **goal):
        start = dict(self.puppet)
        for share in np.linspace(0, 1, round(seconds * 100) + 1)[1:]:
            self.puppet |= {name: start[name] + (q - start[name]) * share for name, q in goal.items()}
            self.step()


def try_reaches(rig, seed, count, world=REAL):
    """Random reaches of all ten joints, most of them low down. Counts how they went."""
    random, tally = np.random.default_rng(seed), Counter()
    stage = Puppeteer(rig, seed, jitter=seed % 4, world=world, approach_speed_rad_s=random.choice([0.3, 1.0])).engage()
    lower, upper = np.array([(rig.model.joints[name].lower, rig.model.joints[name].upper) for name in JOINTS]).T
    for _ in range(count):
        goal = random.uniform(lower, upper)
        if random.random() < 0.7:
            goal[:3] = random.uniform((-0.6, 0.2, 0.6), (0.6, upper[1], upper[2]))
        stage.mirror.events.clear()
        stage.move(random.uniform(1, 3), **dict(zip(JOINTS, goal.tolist(), strict=True)))
        stage.wait(random.uniform(0, 1))
        reasons = [status.reason for status in (*stage.mirror.events, stage.mirror.status)]
        tally.update(reaches=1, held_back=int(any("would hit" in reason for reason in reasons)))
        assert stage.mirror.running and not stage.refusals, (seed, stage.mirror.status, stage.refusals)
        assert not any(status.values["claimed"] for status in stage.mirror.events), (seed, stage.mirror.events)
        assert not stage.touched, (seed, stage.touched)
    return tally
