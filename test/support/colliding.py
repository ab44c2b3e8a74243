"""Random trajectories for JINZU, with MuJoCo as the judge of what collides."""

from collections import Counter
from functools import lru_cache

import mujoco
import numpy as np

from gripstack.core.control.trajectory import Curve, Point, Trajectory
from gripstack.sim.flaws import Flaws
from gripstack.sim.mujoco.model import build
from gripstack.sim.scene import Scene
from gripstack.sim.world import IDEAL, REAL
from support.robots import Simulated

JOINTS = [f"j{number}" for number in range(1, 11)]
ROOMY = 0.010  # m
SPHERE = int(mujoco.mjtGeom.mjGEOM_SPHERE)


def touches(model, data):
    """Each contact's distance and links, but for the running gear's with the floor."""
    geoms, names = data.contact.geom, _body_names(model)
    bodies, on_ball = model.geom_bodyid[geoms].tolist(), model.geom_type[geoms[:, 1]] == SPHERE
    return [
        (distance, names[one], names[other])
        for distance, (one, other), running_gear in zip(data.contact.dist.tolist(), bodies, on_ball, strict=True)
        if not (names[one] == "world" and running_gear)
    ]


@lru_cache(2)
def _body_names(model):
    return [model.body(body).name for body in range(model.nbody)]


def _by_the_knuckle(*links):
    return "finger_base" in links and any(link.endswith("_u_link") for link in links)


class Ruler:
    """Measures a robot that does not move."""

    def __init__(self, rig):
        self.model = build(rig, Scene(), Flaws(IDEAL, rig, 0))
        self.model.geom_margin[:] = 2 * ROOMY
        self.data = mujoco.MjData(self.model)
        self._places = [self.model.joint(name).qposadr[0] for name in (*JOINTS, "j6_mirror")]

    def clearance(self, pose):
        """The least distance between links, or to the floor. Beyond twice ROOMY, it is not exact.

        A folded U-link is always near the finger base, so those two count only once they touch.
        """
        self.data.qpos[self._places] = [*pose, pose[5]]
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_collision(self.model, self.data)
        found = touches(self.model, self.data)
        return min((gap for gap, *links in found if gap < 0 or not _by_the_knuckle(*links)), default=2 * ROOMY)


def random_trajectory(rig, start, random):
    """One to three points for some joints, as lines or as cubics, at up to the speed limits. Half end low down."""
    joints = [rig.model.joints[name] for name in JOINTS]
    lower, upper, speed = np.array([(joint.lower, joint.upper, joint.max_speed) for joint in joints]).T
    moved = random.random(len(joints)) < random.uniform(0.3, 1.2)
    moved[random.integers(len(joints))] = True
    cubic, time, here, points = random.random() < 0.5, 0.0, np.array(start), []
    for _ in range(random.integers(1, 4)):
        goal = random.uniform(lower, upper)
        if random.random() < 0.5:
            goal[1:3] = random.uniform((0.2, 0.0), upper[1:3])
        goal = np.where(moved, here + (goal - here) * random.uniform(0.2, 1), here).clip(lower, upper)
        time += max(0.1, (np.abs(goal - here) / speed).max() * (1.5 if cubic else 1) / random.uniform(0.6, 1))
        points.append(Point(time, goal[moved].tolist(), [0.0] * int(moved.sum()) if cubic else []))
        here = goal
    return Trajectory([name for name, move in zip(JOINTS, moved, strict=True) if move], points)


def planned_clearance(ruler, rig, start, trajectory):
    """The least along the commanded path, looked at every 4 ms."""
    columns, pose = [JOINTS.index(name) for name in trajectory.joints], np.array(start)
    curve = Curve(Point(0.0, pose[columns].tolist(), [0.0] * len(columns)), trajectory, 0.0, rig.model.joints, ())
    least = np.inf
    for time in np.arange(0, curve.end + 0.004, 0.004):
        pose[columns] = curve.at(time).positions
        least = min(least, ruler.clearance(pose))
    return least


def try_trajectories(rig, seed, count, world=REAL):
    """One after another, through the firmware and the physics. Counts how they went."""
    robot, ruler, random, tally = Simulated(rig, world=world), Ruler(rig), np.random.default_rng(seed), Counter()
    engine = robot.hardware.engine
    for _ in range(count):
        start = [robot.rig.axes[name].position for name in JOINTS]
        trajectory = random_trajectory(rig, start, random)
        clearance = planned_clearance(ruler, rig, start, trajectory)
        status = robot.rig.follow(trajectory, robot.hardware.time)
        robot.endings(0)
        roomy, hit = clearance >= ROOMY, False
        tally.update(tried=1, roomy=int(roomy), would_collide=int(clearance < 0))
        if status.state == "failed":
            assert "would hit" in status.reason, status.reason
            tally.update(refused=1, roomy_refused=int(roomy))
            continue
        while not (endings := robot.endings(0.01)):
            hit = hit or bool(touches(engine.model, engine.data))
        for _ in range(15):
            robot.step()
            hit = hit or bool(touches(engine.model, engine.data))
        cut_short = endings != ["done"]
        tally.update(collided=int(hit), cut_short=int(cut_short), roomy_refused=int(roomy and cut_short))
    return tally
