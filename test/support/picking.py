"""JINZU in front of an object, in lock-step."""

import math
from collections import defaultdict

import numpy as np

from gripstack.core.behaviour.exchange import Status
from gripstack.core.behaviour.observer import SILENT
from gripstack.core.control.trajectory import Point
from gripstack.hand.settings import HandSettings
from gripstack.hand.sim.pick import OBJECTS, TIME_LIMIT, Trial, set_up
from gripstack.hand.strategy import Hand
from gripstack.sim.devices import Sensors
from gripstack.sim.lockstep import Lockstep
from gripstack.sim.mujoco.objects import body_name
from gripstack.sim.scene_file import SceneFile
from gripstack.sim.world import REAL
from support.robots import Simulated

BRISK = {"max_force_n": 75, "pinch_force_n": 75, "grasp_force_n": 40}  # high limits allow quick moves, and short tests
SILENCE = 0.5  # s, after which a node knows that it is blind


def cylinder(name="bottle-a", **changes):
    return OBJECTS[name].model_copy(update=changes)


class Handling(Simulated):
    """A homed robot, its behaviour and one object. `reports` are its statuses so far, and `stages` their stages."""

    def __init__(self, rig, hardware, settings):
        super().__init__(rig, hardware)
        self.settings, self.hand, self.stages, self.reports = settings, Hand(rig), [], []
        self.on_step, self.on_command = lambda: None, lambda command: None
        self.step()

    def step(self):
        self.loop.step()
        command = self.hand.step(self.loop.observe())
        self.on_command(command)
        self.loop.obey(command)
        self._take_events()
        self.on_step()

    def _take_events(self):
        for status in self.hand.events:
            last = self.reports[-1] if self.reports else Status()
            if (status.run, status.stage, status.reason) != (last.run, last.stage, last.reason):  # not only `loaded`
                self.stages.append(status.stage)
            self.reports.append(status)
        self.hand.events.clear()

    def until(self, stage=None):
        """Run to a stage, or else to the run's end. Gives the status."""
        deadline = self.hardware.time + TIME_LIMIT
        while self.hand.running and self.hand.status.stage != stage:
            assert self.hardware.time < deadline, self.hand.status
            self.step()
        assert stage in (None, self.hand.status.stage), self.hand.status
        return self.hand.status

    def run(self, service, until=None, **settings):
        getattr(self.hand, service)(self.settings.model_copy(update=settings))
        return self.until(until)

    def pick(self, until=None):
        return self.run("pick", until)

    def release(self):
        return self.run("release")

    def drive(self, distance, speed=0.2):
        """As an owner would, by `cmd_vel`."""
        self._steer(math.copysign(speed, distance), 0.0, abs(distance) / speed)

    def turn(self, angle, rate=0.3):
        """On the spot, by `cmd_vel`."""
        self._steer(0.0, math.copysign(rate, angle), abs(angle) / rate)

    def _steer(self, speed, turn_rate, seconds):
        for _ in range(round(seconds / self.hardware.rig.period)):
            if self.rig.status.state == "ready":
                self.rig.drive(speed, turn_rate, self.hardware.time)
            self.step()
        if self.rig.status.state == "ready":
            self.rig.drive(0.0, 0.0, self.hardware.time)
        self.wait(0.5)

    def lower(self, by, seconds=2.0):
        """By an owner's trajectory, with the hand level. The base does not keep it in place."""
        body, at = self.hand.body, self.hand.seen.positions
        _, side, height = body.hand(at)
        if pose := body.level_pose(height - by, side, at, body.yaw(at)):
            self.follow(body.arm, Point(seconds, [pose[name] for name in body.arm], [0.0] * len(body.arm)))
            self.wait(seconds + 0.1)

    def tug(self, newtons, seconds):
        """Someone pulls the object down."""
        self.item.xfrc_applied[2] = -newtons
        self.wait(seconds)
        self.item.xfrc_applied[2] = 0.0

    def cancel(self, *why, **what):
        command = self.hand.cancel(*why, **what)
        self.on_command(command)
        self.loop.obey(command)

    def restart_node(self):
        self.hand = Hand(self.hardware.rig)
        self.wait(0.25)  # for the first few pings

    def restart_bridge(self, gap=1.0):
        """It is killed, and `gap` s later a new one finds the boards."""
        for period in range(round(gap / self.hardware.rig.period)):
            self.hardware.step()
            for board in self.hardware.boards.values():
                board.read()
            if period * self.hardware.rig.period > SILENCE:
                self.hand.lose_sight(f"{SILENT} joint_states")
            self._take_events()
            self.on_step()
        self.loop = Lockstep(self.hardware)
        self.rig = self.loop.rig
        self.wait(0.5)

    def break_sensors(self, thresholds, silent=False):
        for devices in self.hardware.devices.values():
            if isinstance(devices, Sensors):
                devices.thresholds, devices.silent = thresholds, silent

    # The rest is ground truth.

    @property
    def item(self):
        name = next(iter(self.hardware.scene.objects), None)
        return self.hardware.engine.data.body(body_name(name) if name else "item")

    def centre(self, name=None):
        objects = self.hardware.scene.objects
        name = name or next(iter(objects))
        return objects[name].centre(self.hardware.engine.object_pose(name))

    def clearance(self):
        """How far the object's lowest point is above the desk's top, and the cosine of its tilt."""
        engine, scene, item = self.hardware.engine, self.hardware.scene, self.item
        upright = item.xmat[8]
        if name := next(iter(scene.objects), None):
            lowest = scene.objects[name].lowest(engine.object_pose(name))
        else:
            geoms = engine.model.geom_bodyid == item.id
            below = (np.abs(engine.data.geom_xmat[geoms, 6:]) * engine.model.geom_size[geoms]).sum(axis=1)
            lowest = (engine.data.geom_xpos[geoms, 2] - below).min()
        return lowest - scene.desk.height, upright

    def aloft(self, tolerance=0.001):
        """Whether it would fall if it were let go. It would from the desk's edge too."""
        desk, height = self.hardware.scene.desk, self.clearance()[0]
        x, y, _ = self.item.xipos
        over_desk = desk.edge < x < desk.edge + desk.depth and abs(y) < desk.width / 2
        return height > tolerance if over_desk else height + desk.height > tolerance

    def pad_forces(self):
        """With how many N each link presses on the object."""
        model, data, forces = self.hardware.engine.model, self.hardware.engine.data, defaultdict(float)
        for bodies, row in zip(model.geom_bodyid[data.contact.geom].tolist(), data.contact.efc_address, strict=True):
            if self.item.id in bodies and row >= 0 and data.efc_force[row] > 0:
                name = model.body(sum(bodies) - self.item.id).name.split("_sponge")[0]
                if name.endswith(("u_link", "f_link")):
                    forces[name] += data.efc_force[row]
        return forces

    def gripped(self):
        return len({link.split("_")[0] for link in self.pad_forces()}) == 2

    def limit(self, link):
        """The most that a link may press with in a pick."""
        if self.settings.strategy == "adaptive":
            return self.settings.max_force_n
        return self.settings.pinch_force_n if link.endswith("u_link") else self.settings.grasp_force_n


class Picking(Handling):
    """In front of an object, or of the `objects` of a scene file. The first of them is its `item`."""

    def __init__(self, rig, target, seed=0, fault=None, world=REAL, desk_error=None, **settings):
        scene = SceneFile(objects=settings.pop("objects", {}))
        settings = HandSettings(**{"strategy": "paper", **settings})
        trial = Trial(target, settings, seed, fault, world=world, scene=scene, desk_error=desk_error)
        super().__init__(rig, set_up(rig, trial), settings)
