"""The JINZU paper's experiments in simulation: its six objects, and pinches of the bucket (Fig. 5C)."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple, TypedDict, cast

import numpy as np

from gripstack.hand import pinch
from gripstack.hand.adaptive import Adaptive
from gripstack.hand.paper import Paper
from gripstack.hand.settings import HandSettings
from gripstack.hand.sim.pick import OBJECTS, PickResult, Trial
from gripstack.hand.stages import PinchCaps
from gripstack.hand.strategy import Hand
from gripstack.trials.intervals import wilson_interval

BUCKET = OBJECTS["bucket"]
BUCKET_RADIUS = cast(float, BUCKET.radius_mm) / 1e3  # m
# l1 / b_f, with what the paper's text reports. Its 0.55 would need a range of 17 mm, which the ranger cannot measure.
RATIOS = {
    0.65: "stable",
    0.75: "stable",
    0.85: "stable",
    0.875: "stable",
    0.9: "sometimes fails",
    0.925: "falls off",
    0.95: "falls off",
}
STABLE = 0.9  # the least success rate that counts as stable


class PinchPose(NamedTuple):
    """The fingers' angle in rad, and the object's range in m."""

    angle: float
    distance: float


class ObjectRow(TypedDict):
    """One of the paper's objects: the truth, the paper's grip, and the simulated pick's `PickResult` in part."""

    name: str
    true_radius_mm: float | None
    paper_mode: str
    radius_mm: float | None
    contact_ratio: float | None
    mode: str
    success: bool
    reason: str


class BucketRow(TypedDict):
    """The pinches of the bucket at one contact ratio. `paper` is what the paper's text reports there."""

    contact_ratio: float
    angle_deg: float
    range_mm: float
    min_friction: float
    trials: int
    held: int
    success_interval: list[float]
    paper: str


class Summary(TypedDict):
    """The result of `trials paper`: two tables, and a sentence for each disagreement with the paper."""

    objects: list[ObjectRow]
    bucket: list[BucketRow]
    disagreements: list[str]


class _NoReserve(Paper):
    def pinch_caps(self, decision: pinch.Decision) -> PinchCaps:
        cap = super().pinch_caps(decision).final
        return PinchCaps(trial=cap, final=cap)


class _BucketHand(Hand):
    """Squeezes fully from the start, as in the paper. Under the gentler squeeze of our test lift, the bucket tips."""

    strategies: ClassVar[dict[str, type[Adaptive | Paper]]] = {"paper": _NoReserve}


def bucket_pinch(ratio: float, geometry: pinch.Geometry) -> PinchPose:
    """The angle (Eq. 13) and the range at which the fingers touch the bucket at this part of their length."""
    angle = pinch.angle_for_contact(BUCKET_RADIUS, ratio * geometry.finger_length, geometry)
    return PinchPose(angle, pinch.range_for_angle(BUCKET_RADIUS, angle, geometry))


def experiments(
    settings: HandSettings, geometry: pinch.Geometry, each: int, misalignment_mm: float, seed: int
) -> list[Trial]:
    """The trials: each object once, then `each` pinches of the bucket at each ratio, with the same offsets for all."""
    settings = settings.model_copy(update={"strategy": "paper"})
    trials = [Trial(target, settings, seed) for target in OBJECTS.values()]
    offsets = np.random.default_rng(seed).uniform(-misalignment_mm, misalignment_mm, each).tolist()
    for ratio in RATIOS:
        always_pinch = {
            "stand_off_m": bucket_pinch(ratio, geometry).distance,
            "max_contact_ratio": 1.0,
            "friction": 3.0,
        }
        always_pinch["pinch_force_n"] = 100.0  # all that the motor bears
        pinching = settings.model_copy(update=always_pinch)
        for number, offset in enumerate(offsets):
            target = BUCKET.model_copy(update={"offset_mm": offset})
            trials.append(Trial(target, pinching, seed + number, hand=_BucketHand))
    return trials


def summary(results: Sequence[PickResult], geometry: pinch.Geometry) -> Summary:
    """Tabulate the results of `experiments`, and say where they and the paper disagree."""
    objects: list[ObjectRow] = []
    ratios: list[BucketRow] = []
    disagreements = []
    for (name, target), result in zip(OBJECTS.items(), results, strict=False):
        published = "grasp" if target is BUCKET else "pinch"
        objects.append(
            {
                "name": name,
                "true_radius_mm": target.radius_mm,
                "paper_mode": published,
                "radius_mm": result["radius_mm"],
                "contact_ratio": result["contact_ratio"],
                "mode": result["mode"],
                "success": result["success"],
                "reason": result["reason"],
            }
        )
        if not result["success"] or result["mode"] != published:
            disagreements.append(f"The paper lifts {name} in a {published}. Here: {result['reason']}.")

    each = (len(results) - len(OBJECTS)) // len(RATIOS)
    for index, (ratio, published) in enumerate(RATIOS.items()):
        batch = results[len(OBJECTS) + index * each :][:each]
        held = sum(result["lifted"] and result["mode"] == "pinch" for result in batch)  # the paper's criterion
        angle, distance = bucket_pinch(ratio, geometry)
        needed = pinch.min_friction(angle)
        ratios.append(
            {
                "contact_ratio": ratio,
                "angle_deg": float(np.degrees(angle)),
                "range_mm": distance * 1e3,
                "min_friction": needed,
                "trials": each,
                "held": held,
                "success_interval": list(wilson_interval(held, each)),
                "paper": published,
            }
        )
        if published == "stable" and held < STABLE * each:
            why = f"; Eq. 12 asks for a friction of {needed:.2f} there" if needed > BUCKET.friction else ""
            disagreements.append(f"At {ratio:g} the paper's pinch is stable. Here it holds in {held} of {each}{why}.")
    middle, last = (sum(row["held"] for row in ratios if row["contact_ratio"] == ratio) for ratio in (0.875, 0.95))
    if last >= middle:
        disagreements.append(
            f"The paper's success falls off after 0.9. Here it goes from {middle} of {each} at 0.875 to {last} at 0.95."
        )
    return {"objects": objects, "bucket": ratios, "disagreements": disagreements}
