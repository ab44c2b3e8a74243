"""The settings that a sweep varies, and each combination of their values."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from gripstack.core.validation import validated
from gripstack.errors import InputError
from gripstack.sim.world import World
from gripstack.sim.world_file import load_world

MAX_CELLS = 100
WORLD, FLAG = "world.", "flag."


class Combination(NamedTuple):
    """One world, as the user named it, and a text for each name of `--vary`. `values` tell it from the others."""

    world: str
    texts: Mapping[str, str]
    values: Mapping[str, str]

    @property
    def parameters(self) -> dict[str, str]:
        """Those of the behaviour."""
        return {name: text for name, text in self.texts.items() if not name.startswith((WORLD, FLAG))}

    def under(self, prefix: str) -> dict[str, str]:
        """The world's keys, or the task's flags."""
        return {name.removeprefix(prefix): text for name, text in self.texts.items() if name.startswith(prefix)}

    def load_world(self) -> World:
        """Its world, with the keys that are varied."""
        world = load_world(self.world)
        if not (changes := self.under(WORLD)):
            return world
        keys = world.model_dump(exclude_none=True)
        for name, text in changes.items():
            _set_key(keys, name, _split(text[1:-1]) if text.startswith("[") and text.endswith("]") else text)
        return validated(World, keys, "--vary world")

    def caveats(self, world: World) -> Iterator[str]:
        """A sentence for each varied key of its `world` that is overruled by what was measured."""
        joints = world.measured.joints.items()
        overruled = {
            "wheel_slip": [] if world.measured.wheel_slip is None else ["the wheels"],
            "backlash_deg": [name for name, joint in joints if joint.backlash_deg is not None],
            "supply_sag": [name for name, joint in joints if joint.free_speed_rad_s or joint.stall_torque_nm],
        }
        for key in self.under(WORLD):
            if parts := overruled.get(key):
                yield (
                    f"In {self.world}, {WORLD}{key} changes nothing for {', '.join(parts)}: "
                    f"what was measured holds there. Vary a key under {WORLD}measured for that."
                )


def combinations(worlds: Sequence[str], varied: Sequence[str]) -> list[Combination]:
    """The first has the first of each. The last name of `--vary` changes fastest."""
    axes: dict[str, list[str]] = {}
    for text in varied:
        name, equals, values = (part.strip() for part in text.partition("="))
        name = FLAG + name.removeprefix(FLAG).replace("_", "-") if name.startswith(FLAG) else name
        if not equals or not name or not all(_split(values)):
            raise InputError(f"--vary takes NAME=VALUE,VALUE,…, not {text!r}")
        if name == "world":
            raise InputError("to compare worlds, repeat --world; for one of their keys, give --vary world.KEY=…")
        if name in axes:
            raise InputError(f"--vary names {name} twice: give all its values at once, with commas between")
        axes[name] = _split(values)
    for name, texts in {"--world": worlds, **axes}.items():
        if len(set(texts)) < len(texts):
            raise InputError(f"{name} has one value twice: {', '.join(texts)}")
    if (count := len(worlds) * math.prod(map(len, axes.values()))) > MAX_CELLS:
        raise InputError(f"this sweep has {count:,} combinations, over the limit of {MAX_CELLS}")
    found = []
    for world, *chosen in product(worlds, *axes.values()):
        named = dict(zip(axes, chosen, strict=True))
        found.append(Combination(world, named, ({"world": world} if len(worlds) > 1 else {}) | named))
    return found


def _split(values: str) -> list[str]:
    """At the commas that are in no brackets."""
    return [value.strip() for value in re.split(r",(?![^\[]*\])", values)]


def _set_key(keys: dict[str, Any], name: str, value: object) -> None:
    *parents, last = name.split(".")
    for parent in parents:
        keys = keys.setdefault(parent, {})
        if not isinstance(keys, dict):
            raise InputError(f"--vary world.{name}: {parent} has no keys of its own")
    keys[last] = value
