"""The scan: where to press, and the run that does so and maps the area."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.core.config.description import Description
from gripstack.core.model.robot_model import Array
from gripstack.errors import InputError
from gripstack.terrain.area import Area, scan_places
from gripstack.terrain.coverage import too_deep
from gripstack.terrain.files import PressLog
from gripstack.terrain.heights import Presses, State
from gripstack.terrain.moves import SAME_PLACE
from gripstack.terrain.planner import Ending, Route
from gripstack.terrain.pressing import Mapper, Pressing, map_at_once
from gripstack.terrain.settings import TerrainSettings
from gripstack.terrain.shape import UNCALIBRATED

TOO_TALL = 4  # pins; fewer that read above the travel height may only be noisy
PLAN_TIME = 60.0  # s that the choice of one press may take


class Scanning(Pressing):
    """`presses` are the latest scan's so far. `open_log` makes a scan's file."""

    def __init__(
        self,
        rig: Description,
        open_log: Callable[[TerrainSettings], PressLog] | None = None,
        mapper: Mapper = map_at_once,
    ) -> None:
        super().__init__(rig, mapper)
        self.presses: list[Presses] = []
        self._open_log = open_log

    def plan(self, settings: TerrainSettings) -> Area:
        """The area of a scan, or InputError if it is out of reach.

        Along an axis that the mount lacks, the presses are all where the gripper is. It overhangs only within reach.
        """
        places, here = scan_places(self.array, settings), self.position_or_home
        places = np.where([axis in self.mount.axes for axis in "xy"], places, here[:2])
        places = places[np.sort(np.unique(places, axis=0, return_index=True)[1])]
        self.tool.check_height(settings.travel_z_m, "travel_z_m")
        (left, near), (right, far), z = places.min(axis=0), places.max(axis=0), settings.travel_z_m
        corners = [(left, near, z), (right, near, z), (right, far, z), (left, far, z), (left, near, z)]
        self.check_reach(corners, "the scan's area")
        overhang = settings.overhang_m if settings.pattern == "adaptive" and "y" in self.mount.axes else 0.0
        before, behind = (
            overhang if overhang and self._reaches([(left, y, z), (right, y, z)]) else 0.0
            for y in (near - overhang, far + overhang)
        )
        return Area(self.array, places, (before, behind))

    def _reaches(self, positions: ArrayLike) -> bool:
        try:
            self.check_reach(positions, "")
        except InputError:
            return False
        return True

    def _unreached(self, settings: TerrainSettings) -> str:
        """The axes along which the area needs a move that the mount cannot make."""
        apart = np.abs(scan_places(self.array, settings) - self.position_or_home[:2]).max(axis=0)
        needed = [axis for axis, distance in zip("xy", apart, strict=True) if distance > SAME_PLACE]
        return " and ".join(axis for axis in needed if axis not in self.mount.axes)

    def _scan(self, area: Area, settings: TerrainSettings) -> Steps[None]:
        log = self._open_log(settings) if self._open_log else None
        self.presses, self.chart = [], None
        saved = f", saved in {log.path}" if log else ""
        most = len(area.grid) if settings.pattern == "grid" else area.most_presses
        self.report("rise", f"for {_how_many(area, settings)} presses{saved}", presses=0, most_presses=most, stops=0)
        yield from self.get_clear(settings)
        scan = self._scan_grid if settings.pattern == "grid" else self._scan_adaptively
        ending = yield from scan(area, log, settings)
        self.report("map", f"by {settings.method}")
        self.chart = chart = yield from self.map_of(self.presses, settings)
        faults = {self.array.name(pin): why for pin, why in (chart.faults | self.left_out).items()}
        left_out = ", ".join(f"{name} ({why})" for name, why in faults.items())
        unreached, deep = self._unreached(settings), too_deep(chart.presses)
        self.report(
            "done",
            f"mapped {len(chart.cells)} cells, with {len(chart.places)} places to grip"
            + (f"; it ended since {ending.value}" if ending else "")
            + (f"; under {deep:.0%} of the readings the ground is too deep to reach" if deep >= 0.01 else "")
            + (f"; left out {left_out}" if faults else "")
            + (f"; no joint moves it along {unreached}, so the rest of the area is not mapped" if unreached else ""),
            cells=len(chart.cells),
            places=len(chart.places),
            faulty_pins=" ".join(faults),
        )

    def _scan_grid(self, area: Area, log: PressLog | None, settings: TerrainSettings) -> Steps[None]:
        for place in area.grid:
            press = yield from self._press_at(place, area, log, settings)
            yield from self._leave(press, settings)

    def _scan_adaptively(self, area: Area, log: PressLog | None, settings: TerrainSettings) -> Steps[Ending]:
        """Each next press is chosen while the gripper rises from the last."""
        route = Route.over(area)
        while route.place is not None:
            press = yield from self._press_at(route.place, area, log, settings)
            plan = self.start_work(partial(route.onward, Presses.join(self.presses), self.prior, settings))
            yield from self._leave(press, settings)
            if not (yield from self.wait_for_work(PLAN_TIME)):
                raise Failure(f"choosing the next press took over {PLAN_TIME:g} s: set the parameter `pattern` to grid")
            route = plan.result()
        return route.ending

    def _press_at(self, place: Array, area: Area, log: PressLog | None, settings: TerrainSettings) -> Steps[Presses]:
        """Press, and keep the readings of the pins that are within the area. Returns those of all the pins."""
        yield from self.travel(place, settings)
        descent = yield from self.deep_press(settings)
        press, resistances = descent.press
        kept = press.without(np.flatnonzero(area.outside(place)))
        self.presses.append(kept)
        if log:
            log.add(kept, resistances)
        count, shape = len(self.presses), self.shape_of(kept)
        stops = int(self.status.values["stops"]) + descent.stops
        self.report(
            "press", f"{count} of {_how_many(area, settings)}: {shape}", presses=count, stops=stops, shape=shape
        )
        return press

    def _leave(self, press: Presses, settings: TerrainSettings) -> Steps[None]:
        yield from self.lift(settings)
        self._check_clearance(press, settings)

    def _check_clearance(self, press: Presses, settings: TerrainSettings) -> None:
        """A pin that the terrain pushes in by less than its offset reads nothing, and would be dragged unnoticed."""
        z = press.points[0, np.isin(press.states[0], (State.ok, State.above)), 2]
        tall = z > settings.travel_z_m + UNCALIBRATED
        if tall.sum() >= TOO_TALL:
            raise Failure(f"the terrain reaches {np.median(z[tall]) * 1e3:.0f} mm here: raise travel_z_m above it")


def _how_many(area: Area, settings: TerrainSettings) -> str:
    return str(len(area.grid)) if settings.pattern == "grid" else f"at most {area.most_presses}"
