"""Each task's object, its scene, and the ranges from which trials draw it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from pydantic import Field, model_validator

from gripstack.core.config.description import Description
from gripstack.core.validation import Settings
from gripstack.errors import InputError
from gripstack.hand.sim.chores.props import RIM_THICKNESS, Block, Bookcase, Giver, OpenBook
from gripstack.sim.scene import Desk, Prop, Scene, Vector, View, home_positions

DESK_MARGIN = 0.25  # m from the desk's edge to the object
GIVEN_FROM = 0.1  # m above the palm
SHELF_HEIGHT = 0.46  # m inside
BOOK_GAP = 0.001  # m
NEIGHBOURS = {1: (0.03, 0.21, (0.7, 0.2, 0.2, 1)), -1: (0.035, 0.19, (0.2, 0.55, 0.3, 1))}  # thickness, height, colour


class Item(Settings):
    """An object's size along the robot's axes, and where it is. The robot is told none of this."""

    length_mm: float = Field(ge=20, le=400)
    width_mm: float = Field(ge=5, le=600)
    height_mm: float = Field(ge=1, le=450)
    mass_g: float = Field(ge=5, le=10_000)
    distance_mm: float = Field(ge=15, le=1000)  # from the straight fingers' tips; on the palm, from their roots
    offset_mm: float = Field(ge=-300, le=300)
    rim_mm: float = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _rim_fits(self) -> "Item":
        if self.rim_mm and (
            3 * self.rim_mm > min(self.length_mm, self.width_mm) or self.height_mm <= RIM_THICKNESS * 1e3
        ):
            raise ValueError("rim_mm must be at most a third of the length and width, on an object over 3 mm high")
        return self

    def fitted_to(self, given: Mapping[str, float]) -> "Item":
        """With no more of a rim than these sizes, which are to replace its own, have room for."""
        sizes = self.model_dump() | dict(given)
        room = min(sizes["length_mm"], sizes["width_mm"]) // 3 if sizes["height_mm"] > RIM_THICKNESS * 1e3 else 0
        return self.model_copy(update={"rim_mm": min(self.rim_mm, room)})

    @property
    def size(self) -> Vector:
        """The length, width and height in m."""
        return self.length_mm / 1e3, self.width_mm / 1e3, self.height_mm / 1e3


def _palm(item: Item, at: Vector) -> tuple[Prop, ...]:
    x, y, z = at[0], at[1], at[2] + GIVEN_FROM
    load = Block("item", item.size, item.mass_g / 1e3, (x, y, z), item.rim_mm / 1e3)
    return load, Giver((x, float(np.clip(y, -0.012, 0.012)), z), GIVEN_FROM + 0.15)


def _rake(item: Item, at: Vector) -> tuple[Prop, ...]:
    (x, y, z), (depth, thickness, _) = at, item.size
    props: list[Prop] = [Block("item", item.size, item.mass_g / 1e3, at)]
    for sign, (width, height, colour) in NEIGHBOURS.items():
        place = (x, y + sign * ((thickness + width) / 2 + BOOK_GAP), z)
        props.append(Block(f"neighbour_{sign}", (depth, width, height), 0.5, place, colour=colour))
    return *props, Bookcase((depth + 0.02, 0.8, SHELF_HEIGHT), (x, 0.0, z))


def _scoop(item: Item, at: Vector) -> tuple[Prop, ...]:
    return (Block("item", item.size, item.mass_g / 1e3, at, item.rim_mm / 1e3),)


def _page(item: Item, at: Vector) -> tuple[Prop, ...]:
    return (OpenBook(item.size, item.mass_g / 1e3, at),)


@dataclass(frozen=True)
class Chore:
    """One task's scene. `ranges` has the least and the most of each property in trials."""

    props: Callable[[Item, Vector], tuple[Prop, ...]]
    ranges: dict[str, tuple[float, float]]

    @property
    def usual(self) -> Item:
        """The object in the middle of the ranges."""
        return Item(**{key: sum(span) / 2 for key, span in self.ranges.items()})

    def draw(self, seed: int) -> Item:
        """Draw an object with each property uniform in its range. With an odd seed, it has no rim."""
        random = np.random.default_rng(seed)
        values = {key: round(random.uniform(*span), 1) for key, span in self.ranges.items()}
        if seed % 2:
            values["rim_mm"] = 0
        return Item(**values)


def _ranges(*spans: tuple[float, float]) -> dict[str, tuple[float, float]]:
    return dict(zip(Item.model_fields, spans, strict=False))


CHORES = {  # length, width, height, mass, distance, offset, rim
    "palm": Chore(_palm, _ranges((80, 140), (120, 240), (25, 120), (40, 800), (35, 70), (-20, 20))),
    "rake": Chore(_rake, _ranges((130, 180), (22, 45), (170, 250), (250, 800), (80, 250), (-4, 4))),
    "scoop": Chore(_scoop, _ranges((80, 160), (80, 170), (14, 24), (150, 400), (100, 300), (-25, 25), (10, 20))),
    "page": Chore(_page, _ranges((180, 240), (240, 340), (12, 30), (500, 1200), (100, 300), (-15, 15))),
}


def chore_scene(rig: Description, task: str, item: Item, desk_height: float, present: bool = True) -> Scene:
    """The object in front of the robot in its home pose."""
    chore = CHORES[task]
    if item.rim_mm and "rim_mm" not in chore.ranges:
        raise InputError(f"the object of {task} cannot have a rim")
    home = home_positions(rig)
    root, tip = (rig.model.chain(frame).pose(home)[:3, 3].tolist() for frame in ("hand", "left_tip"))
    near, floor = (root[0], tip[2]) if task == "palm" else (tip[0], desk_height)
    near += item.distance_mm / 1e3
    at = (near + item.size[0] / 2, item.offset_mm / 1e3, floor)
    view = View((near - 0.1, 0.0, floor + (0.0 if task == "palm" else 0.16)), 1.05, 50 if task == "rake" else 150, -18)
    return Scene(Desk(desk_height, near - DESK_MARGIN), props=chore.props(item, at) if present else (), view=view)
