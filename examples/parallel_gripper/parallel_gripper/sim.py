"""The simulated HX711, and something to pick up."""

from numpy.random import Generator

from gripstack import Contact, Cylinder, Description, Flaws, Hardware, Scene, Status, Wires, World
from parallel_gripper.board import LoadCellSpec


class Hx711:
    """Pulls DOUT low when it has a conversion, and then gives one of its 24 bits with each pulse of the clock."""

    def __init__(
        self, spec: LoadCellSpec, wires: Wires, rig: Description, engine: object, random: Generator, flaws: Flaws
    ) -> None:
        self._spec, self._wires, self._random, self._data = spec, wires, random, spec.chip.number(spec.data)
        self._bits: list[int] = []
        self._due = 0.0
        wires.watch(self._on_clock)

    def update(self, time: float, contacts: list[Contact]) -> None:
        if time >= self._due:
            self._due += 1 / 80
            force = sum(contact.force for contact in contacts if contact.link == self._spec.frame)
            counts = round(force * self._spec.counts_per_n + self._random.normal(0, 100))
            self._bits = [counts >> place & 1 for place in range(24)]
            self._wires.grounded[self._data] = True

    def _on_clock(self, pin: int, high: bool) -> None:
        if high:
            self._wires.grounded[self._data] = bool(self._bits) and not self._bits.pop()


def scene(rig: Description, seed: int, engine: str, world: World) -> Hardware:
    """A cylinder of 100 g between the open jaws."""
    cylinder = Cylinder(0.015, 0.05, mass=0.1, friction=0.7, x=0, y=0)
    return Hardware(rig, Scene(objects={"cylinder": cylinder}), seed, engine, world)


def lifted(positions: dict[str, list[float]], status: Status) -> bool:
    """Whether the cylinder, whose centre rests at 25 mm, is truly aloft."""
    return positions["cylinder"][2] > 0.03
