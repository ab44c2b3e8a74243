"""A world: how far robots and their surroundings differ from their files. No controller reads it."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from gripstack.core.validation import Settings

Share = Annotated[float, Field(ge=0, le=0.9)]
Milliseconds = Annotated[float, Field(ge=0, le=1000)]


class RangerErrors(Settings):
    """An ultrasonic ranger. `dropouts` and `ghosts` are shares of its pings: no echo, and one at any distance."""

    noise_mm: float = Field(default=4, ge=0, le=100)
    dropouts: Share = 0.03
    ghosts: Share = 0.02
    lopsided_deg: float = Field(default=2, ge=0, le=30)
    soft_edge_deg: float = Field(default=3, ge=0, le=10)
    max_incidence_deg: float = Field(default=35, gt=0, le=90)
    scale_error: Share = 0.03


class ForceErrors(Settings):
    """A force sensor. Each is a share of its reading."""

    gain_error: Share = 0.15
    hysteresis: Share = 0.1
    creep: Share = 0.1


class ImuErrors(Settings):
    """An IMU's offsets, on each of its axes."""

    bias_mg: float = Field(default=50, ge=0, le=1000)
    bias_deg_s: float = Field(default=3, ge=0, le=50)


class Sponge(Settings):
    """The sponge on each link that carries force sensors. With no travel, the link is rigid."""

    travel_mm: float = Field(default=6, ge=0, le=50)
    stiffness_n_m: float = Field(default=2000, ge=100, le=20_000)


class SlideErrors(Settings):
    """A driven prismatic joint. Sag and give are a level rail's. The errors of its friction are shares of that."""

    backlash_mm: float = Field(default=0.2, ge=0, le=5)
    sag_mm: float = Field(default=0.5, ge=0, le=10)
    give_mm_n: float = Field(default=0.01, ge=0, le=1)
    friction_error: Share = 0.3
    friction_ripple: Share = 0.25


class TransmitterErrors(Settings):
    """A pressure transmitter's `drift`, as a share of its range, and the errors of the ADC's 5 V, as shares of that."""

    drift: float = Field(default=0.004, ge=0, le=0.1)
    rail_error: float = Field(default=0.05, ge=0, le=0.2)
    rail_wander: float = Field(default=0.005, ge=0, le=0.1)


class PinErrors(Settings):
    """The pins of an array, in their guides. `sticking` is the share of them that binds in each press."""

    friction_n: float = Field(default=0.03, ge=0, le=5)
    sticking: Share = 0.03


class PotentiometerErrors(Settings):
    """A worn potentiometer. `wear` and `sliding_noise` are shares of its travel; `worn_spots` is a mean."""

    wear: float = Field(default=0.005, ge=0, le=0.1)
    sliding_noise: float = Field(default=0.003, ge=0, le=0.1)
    worn_spots: float = Field(default=2, ge=0, le=50)
    play_deg: float = Field(default=0.5, ge=0, le=10)


class ServoErrors(Settings):
    """A hobby servo. `scale_error` is a share of its turn for a given pulse. Its gears have the world's backlash."""

    dead_band_us: float = Field(default=10, ge=0, le=100)
    droop_deg: float = Field(default=2, ge=0, le=20)
    scale_error: float = Field(default=0.03, ge=0, le=0.3)
    offset_deg: float = Field(default=2, ge=0, le=20)


class MeasuredJoint(Settings):
    """A joint of one robot. Its DC motor is as seen at the output shaft, under the keys that a rig file has for it.

    Given only one of the free speed and the stall torque, the other is off by the same share, as under a weak supply.
    """

    free_speed_rad_s: float | None = Field(default=None, ge=0.01, le=2000)
    stall_torque_nm: float | None = Field(default=None, gt=0, le=1e5)
    friction_nm: float | None = Field(default=None, ge=0, le=1e5)
    inertia_kg_m2: float | None = Field(default=None, gt=0, le=1e5)
    backlash_deg: float | None = Field(default=None, ge=0, le=20)


class Measured(Settings):
    """What is known of one robot. Every seed has exactly these values, in place of those that it would draw."""

    wheel_slip: Share | None = None
    joints: dict[str, MeasuredJoint] = Field(default={})

    def of(self, joint: str) -> MeasuredJoint:
        """What is known of one joint, which may be nothing."""
        return self.joints.get(joint, MeasuredJoint())

    def __hash__(self) -> int:
        return hash((self.wheel_slip, frozenset(self.joints.items())))


class World(Settings):
    """The bounds within which each seed draws its own robot. The defaults are those of `real`.

    >>> gripstack.World(backlash_deg=3).wheel_slip
    0.04
    """

    version: Literal[1] = 1
    backlash_deg: float = Field(default=1.5, ge=0, le=20)
    link_error_mm: float = Field(default=2, ge=0, le=20)
    desk_error_mm: float = Field(default=10, ge=0, le=200)
    wheel_slip: Share = 0.04
    supply_sag: Share = 0.1
    leak_l_min: float = Field(default=0.5, ge=0, le=100)
    latency_ms: tuple[Milliseconds, Milliseconds] = (1, 20)
    ranger: RangerErrors = RangerErrors()
    force: ForceErrors = ForceErrors()
    imu: ImuErrors = ImuErrors()
    sponge: Sponge = Sponge()
    slides: SlideErrors = SlideErrors()
    transmitters: TransmitterErrors = TransmitterErrors()
    pins: PinErrors = PinErrors()
    potentiometers: PotentiometerErrors = PotentiometerErrors()
    servos: ServoErrors = ServoErrors()
    measured: Measured = Measured()

    @model_validator(mode="after")
    def _latency_is_a_range(self) -> "World":
        least, most = self.latency_ms
        if least > most:
            raise ValueError(f"latency_ms must be the least and then the most, not [{least:g}, {most:g}]")
        return self

    def rougher(self, factor: float) -> "World":
        """This world with every error `factor` times as large. The sponge and the angle of incidence are no errors.

        Nor is what was `measured`.
        """

        def scaled(part: Settings, *kept: str) -> dict[str, float]:
            numbers = {key: value for key, value in part if isinstance(value, int | float) and key != "version"}
            return {key: value * (1 if key in kept else factor) for key, value in numbers.items()}

        parts: dict[str, object] = {key: scaled(part) for key, part in self if isinstance(part, Settings)}
        parts |= {
            "latency_ms": [factor * each for each in self.latency_ms],
            "ranger": scaled(self.ranger, "max_incidence_deg"),
            "sponge": self.sponge,
            "measured": self.measured,
        }
        return World.model_validate(scaled(self) | parts)


REAL = World()
IDEAL = World(
    backlash_deg=0,
    link_error_mm=0,
    desk_error_mm=0,
    wheel_slip=0,
    supply_sag=0,
    leak_l_min=0,
    latency_ms=(0, 0),
    ranger=RangerErrors(
        noise_mm=1, dropouts=0, ghosts=0, lopsided_deg=0, soft_edge_deg=0, max_incidence_deg=90, scale_error=0
    ),
    force=ForceErrors(gain_error=0.06, hysteresis=0, creep=0),
    imu=ImuErrors(bias_mg=0, bias_deg_s=0),
    sponge=Sponge(travel_mm=0),
    slides=SlideErrors(backlash_mm=0, sag_mm=0, give_mm_n=0, friction_error=0, friction_ripple=0),
    transmitters=TransmitterErrors(drift=0, rail_error=0, rail_wander=0),
    pins=PinErrors(friction_n=0, sticking=0),
    potentiometers=PotentiometerErrors(wear=0, sliding_noise=0, worn_spots=0, play_deg=0),
    servos=ServoErrors(dead_band_us=0, droop_deg=0, scale_error=0, offset_deg=0),
)
