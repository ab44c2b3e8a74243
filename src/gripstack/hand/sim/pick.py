"""A pick in simulation: the objects, their scene, the simulator's verdict, and a trial in lock-step."""

import math
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from gripstack.core.behaviour.catalog import node_settings
from gripstack.core.behaviour.exchange import ENDINGS, Status
from gripstack.core.config.description import Description
from gripstack.core.validation import Settings
from gripstack.hand.settings import HandSettings
from gripstack.hand.strategy import Hand
from gripstack.sim.devices import Sensors
from gripstack.sim.flaws import Flaws
from gripstack.sim.hardware import Hardware
from gripstack.sim.objects import Cylinder
from gripstack.sim.scene import Desk, Scene, home_positions
from gripstack.sim.tasks import Job, Verdict, run_job
from gripstack.sim.world import REAL, World

HOLD_TIME = 3.0  # s clear of the desk: the paper's criterion
SETTLE_TIME = 0.5  # s for which an object that is not aloft is watched, after the run
CLEAR = 0.002  # m above the desk, from which an object is clear of it
KNOCKED_OVER = math.radians(45)  # of lean
DESK_MARGIN = 0.22  # m from the desk's edge to the object
TIME_LIMIT = 600.0  # simulated s; at the lowest force limit, six attempts are slow

Fault = Literal["no-object", "silent-ranger", "jammed-finger"]


class PickObject(Settings):
    """An upright cylinder, `distance_mm` from the straight fingers' tips and `offset_mm` to their left."""

    radius_mm: float = Field(ge=2, le=400)
    height_mm: float = Field(ge=5, le=1000)
    mass_g: float = Field(ge=1, le=20_000)
    friction: float = Field(ge=0.01, le=3)
    distance_mm: float = Field(ge=5, le=3000)
    offset_mm: float = Field(ge=-500, le=500)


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


@dataclass(frozen=True)
class Trial:
    """One simulated pick. `noise` scales the sensors' noise, and `strength` the motors' torque."""

    target: PickObject
    settings: HandSettings
    seed: int = 0
    fault: Fault | None = None
    engine: str = "mujoco"
    noise: float = 1.0
    strength: float = 1.0
    hand: type[Hand] = Hand
    world: World = REAL


class PickResult(Verdict):
    """The result of `demo pick`, and of each of `trials pick`.

    `claimed` is what the hand said, and `lifted` what the simulator saw. The keys from `radius_mm` on are the hand's
    own measurements, or None where the run did not get so far.
    """

    stage: str
    mode: str
    claimed: bool
    lifted: bool
    false_claim: bool
    knocked_over: bool
    attempts: int
    radius_mm: float | None
    contact_ratio: float | None
    angle_deg: float | None
    range_mm: float | None
    pinch_angle_deg: float | None
    height_mm: float | None
    force_n: float | None


def pick_scene(rig: Description, target: PickObject, desk_height: float, present: bool = True) -> Scene:
    """The object on a desk, in front of the robot in its home pose."""
    surface = float(rig.model.chain("left_tip").pose(home_positions(rig))[0, 3]) + target.distance_mm / 1e3
    radius = target.radius_mm / 1e3
    cylinder = Cylinder(
        radius,
        target.height_mm / 1e3,
        mass=target.mass_g / 1e3,
        friction=target.friction,
        x=surface + radius,
        y=target.offset_mm / 1e3,
    )
    return Scene(Desk(desk_height, surface - DESK_MARGIN), {"cylinder": cylinder} if present else {})


def break_hand(hardware: Hardware, fault: Fault | None) -> None:
    """Put a fault into the simulated robot. `no-object` is left to the scene."""
    if fault == "jammed-finger":
        hardware.engine.jam("j8")
    for devices in hardware.devices.values():
        if isinstance(devices, Sensors):
            devices.silent = fault == "silent-ranger"


def set_up(rig: Description, trial: Trial) -> Hardware:
    """Build the simulated hardware for a trial, with its fault, noise and motor strength in place."""
    scene = pick_scene(
        rig,
        trial.target,
        trial.settings.table_height_m + Flaws(trial.world, rig, trial.seed).desk_error,
        trial.fault != "no-object",
    )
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
        self._hardware = hardware
        self._grounded_at = hardware.time  # when the object last was not clear of the desk
        self._ended_at, self._deadline = math.inf, hardware.time + TIME_LIMIT
        self._ever_claimed = self._knocked_over = False

    def watch(self, status: Status) -> bool:
        """Call after each step. True once there is a verdict."""
        hardware, now = self._hardware, self._hardware.time
        lowest, support = 0.0, hardware.scene.support
        for name, thing in hardware.scene.objects.items():
            pose = hardware.engine.object_pose(name)
            lowest = max(lowest, thing.lowest(pose) - support)
            self._knocked_over |= thing.lean(pose) > KNOCKED_OVER or bool(thing.centre(pose)[2] < support)
        if lowest < CLEAR:
            self._grounded_at = now
        self._ever_claimed |= status.values.get("claimed") is True
        if status.stage in ENDINGS:
            self._ended_at = min(self._ended_at, now)
        aloft_since_the_end = self._grounded_at < self._ended_at
        watch_for = HOLD_TIME if aloft_since_the_end else SETTLE_TIME
        return now >= min(self._ended_at + watch_for, self._deadline)

    def result(self, status: Status) -> PickResult:
        """Score the run that ended with this status."""
        now = self._hardware.time
        lifted, claimed = now - self._grounded_at >= HOLD_TIME, status.values.get("claimed") is True
        reason = status.reason
        if claimed:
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
            "mode": str(status.values.get("mode", "none")),
            "claimed": claimed,
            "lifted": lifted,
            "false_claim": (claimed or self._ever_claimed) and not lifted,
            "knocked_over": self._knocked_over,
            "attempts": int(status.values.get("attempt", 1)),
            "radius_mm": measured("radius_mm"),
            "contact_ratio": measured("contact_ratio"),
            "angle_deg": measured("angle_deg"),
            "range_mm": measured("range_mm"),
            "pinch_angle_deg": measured("pinch_angle_deg"),
            "height_mm": measured("height_mm"),
            "force_n": measured("force_n"),
        }


def hand_job(settings: HandSettings, task: str = "pick", hand: type[Hand] = Hand) -> Job:
    """The job that calls one of the hand's services."""
    return Job.of(hand, "hand_strategy", [task], settings)


def run_lockstep(hardware: Hardware, trial: Trial) -> PickResult:
    """Pick once, without ROS."""
    return run_job(hardware, hand_job(trial.settings, hand=trial.hand), Referee(hardware))


def default_hardware(rig: Description, seed: int, engine: str, world: World, object: str = "bottle-a") -> Hardware:
    """One of the paper's objects on a desk, in front of the hand."""
    table_height = node_settings(rig, "hand_strategy", HandSettings).table_height_m
    desk_height = table_height + Flaws(world, rig, seed).desk_error
    return Hardware(rig, pick_scene(rig, OBJECTS[object], desk_height), seed, engine, world)
