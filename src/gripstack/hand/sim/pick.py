"""A pick in simulation: the objects, their scene, the simulator's verdict, and a trial in lock-step."""

import math
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from gripstack.core.behaviour.catalog import node_settings
from gripstack.core.behaviour.exchange import ENDINGS, Status
from gripstack.core.config.description import Description
from gripstack.hand.settings import HandSettings
from gripstack.hand.sim.watch import Watch
from gripstack.hand.strategy import Hand
from gripstack.sim.devices import Sensors
from gripstack.sim.flaws import Flaws
from gripstack.sim.hardware import Hardware
from gripstack.sim.layout import Layout
from gripstack.sim.scene import Scene
from gripstack.sim.scene_file import SceneFile, SceneObject
from gripstack.sim.tasks import Job, Verdict, run_job
from gripstack.sim.world import REAL, World

HOLD_TIME = 3.0  # s clear of the desk: the paper's criterion
SETTLE_TIME = 0.5  # s for which an object that is not aloft is watched, after the run
TIME_LIMIT = 600.0  # simulated s; at the lowest force limit, six attempts are slow

Fault = Literal["no-object", "silent-ranger", "jammed-finger"]


class PickObject(SceneObject):
    """The object of a trial, and a row of `trials pick`. Its `distance_mm` is from the straight fingers' tips."""


def _paper(radius_mm: float, height_mm: float, mass_g: float, friction: float) -> PickObject:
    return PickObject(
        radius_mm=radius_mm, height_mm=height_mm, mass_g=mass_g, friction=friction, distance_mm=150, offset_mm=0
    )


# The paper gives the radii, masses and frictions. The heights are assumed.
OBJECTS = {
    "bottle-a": _paper(32.5, 210, 28, 0.72),
    "bottle-b": _paper(42.5, 240, 44, 0.72),
    "bottle-c": _paper(50, 260, 75, 0.71),
    "plant-pot": _paper(55, 130, 105, 0.50),
    "trash-box": _paper(62.5, 170, 110, 0.68),
    "bucket": _paper(122.5, 230, 266, 0.70),
}
CYLINDERS = {  # the least and the most, in trials without a table
    "radius_mm": (20, 130),
    "height_mm": (120, 260),
    "mass_g": (20, 300),
    "friction": (0.35, 0.9),
    "distance_mm": (150, 400),
    "offset_mm": (-150, 150),
}


def random_cylinder(seed: int) -> PickObject:
    """Each property is uniform in its range, and unrelated to the flaws that the same seed draws."""
    random = np.random.default_rng([seed, *b"cylinder"])
    return PickObject.model_validate({key: round(random.uniform(*span), 2) for key, span in CYLINDERS.items()})


@dataclass(frozen=True)
class Trial:
    """One simulated pick. `noise` scales the sensors' noise, and `strength` the motors' torque.

    The `target`, if any, joins the objects of `scene` under its shape's name. Unless that gives the desk's height, the
    desk is `desk_error` m higher than the hand is told, or as the world has it.
    """

    target: PickObject | None
    settings: HandSettings
    seed: int = 0
    fault: Fault | None = None
    engine: str = "mujoco"
    noise: float = 1.0
    strength: float = 1.0
    hand: type[Hand] = Hand
    world: World = REAL
    scene: SceneFile = field(default_factory=SceneFile)
    desk_error: float | None = None

    def lay_out(self, layout: Layout, desk_error: float) -> Scene:
        """Its scene, or InputError. `desk_error` is the world's."""
        objects = dict(self.scene.objects)
        if self.target:
            name = self.target.shape
            while name in objects:
                name += "_"
            objects[name] = self.target
        file = self.scene.model_copy(update={"objects": objects})
        error = desk_error if self.desk_error is None else self.desk_error
        scene = layout.scene(file, self.settings.table_height_m, error)
        return replace(scene, objects={}) if self.fault == "no-object" else scene

    def run(self, rig: Description) -> "PickResult":
        """Pick in lock-step, and score it."""
        with closing(set_up(rig, self)) as hardware:
            return run_lockstep(hardware, self)


class PickResult(Verdict):
    """The result of `demo pick`, and of each of `trials pick`.

    `claimed` is what the hand said, and `lifted` what the simulator saw: one object, and no more, clear of the desk.
    `lifted_object` is its name. `desk_force_n` is the peak force between the robot and the desk, or None in Gazebo,
    and `shoved_mm` the most that any other object moved. The keys from `radius_mm` on are the hand's own
    measurements, or None where the run did not get so far.
    """

    stage: str
    cause: str
    mode: str
    claimed: bool
    lifted: bool
    lifted_object: str | None
    false_claim: bool
    knocked_over: bool
    desk_force_n: float | None
    shoved_mm: float
    attempts: int
    radius_mm: float | None
    contact_ratio: float | None
    angle_deg: float | None
    range_mm: float | None
    pinch_angle_deg: float | None
    height_mm: float | None
    force_n: float | None


def pick_scene(rig: Description, target: PickObject, desk_height: float) -> Scene:
    """The object on a desk, in front of the robot in its home pose. Its name is its shape's."""
    return Layout(rig).scene(SceneFile(objects={target.shape: target}), desk_height)


def break_hand(hardware: Hardware, fault: Fault | None) -> None:
    """Put a fault into the simulated robot. `no-object` is left to the scene."""
    if fault == "jammed-finger":
        hardware.engine.jam("j8")
    for devices in hardware.devices.values():
        if isinstance(devices, Sensors):
            devices.silent = fault == "silent-ranger"


def set_up(rig: Description, trial: Trial) -> Hardware:
    """Build the simulated hardware for a trial, with its fault, noise and motor strength in place."""
    scene = trial.lay_out(Layout(rig), Flaws(trial.world, rig, trial.seed).desk_error)
    hardware = Hardware(rig, scene, trial.seed, trial.engine, trial.world)
    break_hand(hardware, trial.fault)
    for devices in hardware.devices.values():
        if isinstance(devices, Sensors):
            devices.noise = trial.noise
    for board in hardware.boards.values():
        for motor in board.wires.motors:
            motor.stall_torque *= trial.strength
    return hardware


class Referee:
    """Scores a pick from the simulator's ground truth, which the strategy never sees."""

    def __init__(self, hardware: Hardware) -> None:
        self._hardware, self._watch = hardware, Watch(hardware)
        self._ended_at, self._deadline = math.inf, hardware.time + TIME_LIMIT
        self._ever_claimed = False

    def watch(self, status: Status) -> bool:
        """Call after each step. True once there is a verdict."""
        now = self._hardware.time
        self._watch.update()
        self._ever_claimed |= status.values.get("claimed") is True
        if status.stage in ENDINGS:
            self._ended_at = min(self._ended_at, now)
        watch_for = HOLD_TIME if self._watch.aloft_since(self._ended_at) else SETTLE_TIME
        return now >= min(self._ended_at + watch_for, self._deadline)

    def result(self, status: Status) -> PickResult:
        """Score the run that ended with this status."""
        now, watch = self._hardware.time, self._watch
        aloft = watch.aloft_since(now - HOLD_TIME)
        lifted, claimed = len(aloft) == 1, status.values.get("claimed") is True
        reason = status.reason
        if len(aloft) > 1:
            reason = f"{reason}, but it lifted {' and '.join(aloft)} together"
        elif claimed:
            reason = f"{reason}, and it {'stayed' if lifted else 'did not stay'} clear of the desk for {HOLD_TIME:g} s"
        elif status.stage not in ENDINGS:
            reason = f"the run was still in its stage {status.stage} after {TIME_LIMIT:g} s"

        def measured(key: str) -> float | None:
            value = float(status.values.get(key, math.nan))
            return round(value, 4) if math.isfinite(value) else None

        return {
            "success": lifted and claimed,
            "reason": reason,
            "sim_time_s": now,
            "stage": status.stage,
            "cause": status.cause,
            "mode": str(status.values.get("mode", "none")),
            "claimed": claimed,
            "lifted": lifted,
            "lifted_object": aloft[0] if lifted else None,
            "false_claim": (claimed or self._ever_claimed) and not lifted,
            "knocked_over": watch.knocked_over,
            "desk_force_n": watch.desk_force,
            "shoved_mm": round(watch.shoved(but=self._handled()) * 1e3, 1),
            "attempts": int(status.values.get("attempt", 1)),
            "radius_mm": measured("radius_mm"),
            "contact_ratio": measured("contact_ratio"),
            "angle_deg": measured("angle_deg"),
            "range_mm": measured("range_mm"),
            "pinch_angle_deg": measured("pinch_angle_deg"),
            "height_mm": measured("height_mm"),
            "force_n": measured("force_n"),
        }

    def _handled(self) -> str | None:
        """The only object, or else the one that was last clear of the desk."""
        fates = self._watch.fates
        raised = [name for name, fate in fates.items() if len(fates) == 1 or math.isfinite(fate.aloft_at)]
        return max(raised, key=lambda name: fates[name].aloft_at, default=None)


def hand_job(settings: HandSettings, task: str = "pick", hand: type[Hand] = Hand) -> Job:
    """The job that calls one of the hand's services."""
    return Job.of(hand, "hand_strategy", [task], settings)


def run_lockstep(hardware: Hardware, trial: Trial) -> PickResult:
    """Pick once, without ROS."""
    return run_job(hardware, hand_job(trial.settings, hand=trial.hand), Referee(hardware))


def default_hardware(rig: Description, seed: int, engine: str, world: World, object: str = "bottle-a") -> Hardware:
    """One of the paper's objects on a desk, in front of the hand."""
    trial = Trial(OBJECTS[object], node_settings(rig, "hand_strategy", HandSettings), seed, engine=engine, world=world)
    return set_up(rig, trial)
