"""An `Engine` that steps a Gazebo server, and adds what DART lacks: mimic joints, back-EMF and rays."""

import math
from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from gripstack.errors import GripstackError, InputError
from gripstack.robot.description import Description
from gripstack.robot.model import Array
from gripstack.sim.gazebo import rays
from gripstack.sim.gazebo.server import Link, Server
from gripstack.sim.gazebo.world import CYLINDER, ROBOT, carried_frictions, rotor_inertias
from gripstack.sim.scene import Contact, Scene, home_positions

# The spring that stands for a gear or a jam, per unit of the inertia that it moves: as stiff as a 1 ms step allows.
STIFFNESS, DAMPING = 2e5, 300.0  # 1/s², 1/s
MAX_SPEED = 1e4  # rad/s; beyond it the numbers have blown up
OBJECT = "::cylinder"  # its key in `bodies`, which no link can have


class GazeboEngine:
    """`positions` has each joint's, in the order of `joints`. `bodies` has the 4×4 pose of all that moves."""

    def __init__(self, rig: Description, scene: Scene) -> None:
        model = rig.model
        self.joints = {name: index for index, name in enumerate(model.joints)}
        count = len(self.joints)
        self._inertias = rotor_inertias(rig)
        self._request = np.zeros(1 + count)
        # The torques that Gazebo gets are this matrix times the state: positions, speeds, the motors' torques, and 1.
        self._state = np.append(np.zeros(3 * count), 1.0)
        self.positions, self._torques = self._state[:count], self._state[2 * count : -1]
        self._mix = np.eye(count, len(self._state), 2 * count)
        for _, axis in rig.axes():
            motor, index = rig.file.motors[axis.motor], self.joints[axis.joint]
            self._mix[index, count + index] = -motor.stall_torque_nm / motor.free_speed_rad_s
        for joint in model.joints.values():
            if joint.mimic:
                if joint.name not in self._inertias:
                    raise InputError(f"in Gazebo {joint.name} cannot mimic {joint.mimic.joint}, which has no motor")
                self._tie({joint.name: 1.0, joint.mimic.joint: -joint.mimic.multiplier}, joint.mimic.offset)

        self._mounts = {name: model.mount(name) for name in model.links}
        self._names = [joint.child for joint in model.joints.values()] + ([model.root] if rig.file.base else [])
        carried = carried_frictions(rig, scene)
        links = [Link(ROBOT, name, carried.get(name)) for name in self._names]
        self._solids = list(rays.robot_solids(model))
        for middle, size in scene.desk.boxes() if scene.desk else ():
            self._solids.append(rays.Solid("box", np.array(size), None, rays.placed(middle)))
        if cylinder := scene.cylinder:
            self._names.append(OBJECT)
            links.append(Link(CYLINDER, CYLINDER))
            size = (2 * cylinder.radius, 2 * cylinder.radius, cylinder.height)
            self._solids.insert(0, rays.Solid("cylinder", np.array(size), OBJECT, np.eye(4)))
        self._poses = np.tile(np.eye(4), (len(links), 1, 1))
        self.bodies: dict[str | None, Array] = {None: np.eye(4), model.root: np.eye(4)}
        self.bodies.update(zip(self._names, self._poses, strict=True))

        self.server = Server(rig, scene, home_positions(rig), links)
        self._state[: 2 * count] = self.server.reply[: 2 * count]
        self._read_survey()

    def joint_memory(self, joint: str) -> tuple[int, int]:
        index = self.joints[joint]
        return self.positions[index:].ctypes.data, self._torques[index:].ctypes.data

    def advance(self, milliseconds: int, tick: Callable[[], object]) -> None:
        server, state, torques, size = self.server, self._state, self._request[1:], 2 * len(self.joints)
        for left in reversed(range(milliseconds)):
            tick()
            np.dot(self._mix, state, out=torques)
            server.step(self._request, survey=not left)
            state[:size] = server.reply[:size]
        self._read_survey()

    def contacts(self) -> list[Contact]:
        return [Contact(self._names[int(row[0])], row[1:4], row[4:7], float(row[7])) for row in self._contacts]

    def nearest(self, link: str, origin: Array, directions: Array) -> float:
        body, mount = self._mounts[link]
        pose = self.bodies[body] @ mount
        others = [solid for solid in self._solids if solid.body != body]
        return rays.nearest(others, self.bodies, pose[:3, :3] @ origin + pose[:3, 3], directions @ pose[:3, :3].T)

    def jam(self, joint: str) -> None:
        index = self.joints[joint]
        self._mix[index, 2 * len(self.joints) + index] = 0.0
        self._tie({joint: 1.0}, self.positions[index])

    def cylinder_pose(self) -> tuple[Array, Array]:
        pose = self.bodies[OBJECT]
        return pose[:3, 3].copy(), pose[:3, 2].copy()

    def close(self) -> None:
        self.server.close()

    def _tie(self, weights: dict[str, float], value: float) -> None:
        """Hold a weighted sum of joint positions at a value, with a damped spring that pushes back on each."""
        count = len(self.joints)
        row = np.array([weights.get(name, 0.0) for name in self.joints])
        inertia = 1 / sum(weight**2 / self._inertias[name] for name, weight in weights.items())
        self._mix[:, :count] -= inertia * STIFFNESS * np.outer(row, row)
        self._mix[:, count : 2 * count] -= inertia * DAMPING * np.outer(row, row)
        self._mix[:, -1] += inertia * STIFFNESS * value * row

    def _read_survey(self) -> None:
        reply, start = self.server.reply, 2 * len(self.joints)
        if not math.isfinite(reply.sum()) or (np.abs(reply[start // 2 : start]) > MAX_SPEED).any():
            raise GripstackError("the simulation became unstable: check the rig's masses, inertias and gains")
        end = start + 7 * len(self._names)
        poses, self._contacts = reply[start:end].reshape(-1, 7).copy(), reply[end:].reshape(-1, 8)
        self._poses[:, :3, :3] = Rotation.from_quat(poses[:, 3:]).as_matrix()
        self._poses[:, :3, 3] = poses[:, :3]
