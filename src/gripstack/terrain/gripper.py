"""The pin array's runs: scan, grip and release, in the paper's steps."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from gripstack.core.behaviour.base import Host, Steps
from gripstack.core.behaviour.clouds import cloud
from gripstack.core.behaviour.exchange import Command
from gripstack.core.behaviour.services import service
from gripstack.core.boards.channels import Channel
from gripstack.core.config.description import Description
from gripstack.core.model.robot_model import Array
from gripstack.core.validation import validated
from gripstack.errors import GripstackError
from gripstack.terrain.board.driver import SENSORS
from gripstack.terrain.board.records import Lock
from gripstack.terrain.files import PressLog, open_log
from gripstack.terrain.gripping import Gripping
from gripstack.terrain.heights import State, bounded
from gripstack.terrain.mapmaker import Mapmaker
from gripstack.terrain.mapping import TerrainMap
from gripstack.terrain.moves import BY_HAND
from gripstack.terrain.pressing import Mapper, map_at_once
from gripstack.terrain.scanning import Scanning
from gripstack.terrain.settings import TerrainSettings

LOCK_DEPTH = 0.003  # m by which `lock` may lower the pins, to feel their support


class Gripper(Scanning, Gripping):
    """The services, the watch on the load, and the topics for people."""

    group, parameters = "terrain", TerrainSettings

    def __init__(
        self,
        rig: Description,
        open_log: Callable[[TerrainSettings], PressLog] | None = None,
        mapper: Mapper = map_at_once,
    ) -> None:
        super().__init__(rig, open_log, mapper)
        from_file = rig.file.nodes.get("terrain_gripper") or {}
        self.travel_z = validated(TerrainSettings, from_file, str(rig.path)).travel_z_m
        self._parameters: Callable[[], TerrainSettings] = TerrainSettings  # as they are now, for a preview
        self._mapmaker: Mapmaker | None = None  # only in real time
        self._map_frame = rig.model.root
        self._previewed = 0  # presses in the last preview
        self._charted: TerrainMap | None = None  # the latest map or preview
        self._shown = np.empty((0, 4))  # its cells

    @classmethod
    def create(cls, rig: Description, host: Host) -> "Gripper":
        mapmaker = Mapmaker() if host.real_time else None
        gripper = cls(rig, None if host.replay else open_log, mapmaker.submit if mapmaker else map_at_once)
        gripper._parameters, gripper._mapmaker = host.settings, mapmaker
        gripper.travel_z = host.settings().travel_z_m
        return gripper

    @service
    def scan(self, settings: TerrainSettings) -> int:
        """Map the area that the parameters give."""
        self._check_free()
        return self._begin(partial(self._scan, self.plan(settings)), settings)

    @service
    def grip(self, settings: TerrainSettings) -> int:
        """Grip at a ranked place of the last scan or, if there has been none, where the gripper stands."""
        self._check_free()
        self.check_reach([*self.position[:2], settings.travel_z_m], "a grip from travel_z_m")
        return self._begin(self._grip, settings)

    @service
    def release(self, settings: TerrainSettings) -> int:
        """Set a load down, open the lock and lift."""
        self.tool.check_height(settings.travel_z_m, "travel_z_m")
        return self._begin(self._release, settings, sideways=False)

    @service
    def lock(self, settings: TerrainSettings, data: bool) -> int:
        """Close or open the lock. With a load, it opens only if that has support."""
        return self._begin(partial(self._lock, data), settings, sideways=False)

    @service
    def let_go(self, settings: TerrainSettings) -> int:
        """Open the lock where the gripper is, while you hold the load. Nothing else moves."""
        return self.start_anywhere(self._let_go)

    def watch(self) -> None:
        """Keep `loaded` and `claimed` true to the sensors, and say why when they change."""
        super().watch()
        load, stage, reason = self.load, self.status.stage, self.status.reason
        doubt = self._doubt() if self._gripped else ""
        self._gripped &= not doubt
        facts = {"loaded": load.present, "claimed": self._gripped}
        if stage == "holding" and load.lock == Lock.OPEN:
            self.announce("cancelled", "another node opened the lock", **facts)
        elif stage == "holding" and load.lock != Lock.LOCKED:
            self.announce("failed", f"{load.why}: call terrain/lock or terrain/release, or {BY_HAND}", **facts)
        elif self.differs(**facts):
            self.announce(stage, reason if stage in ("failed", "cancelled") else doubt or load.why, **facts)

    def lose_sight(self, reason: str) -> Command:
        self._gripped = False
        self.load.update(None, self.position, in_the_air=False)
        return super().lose_sight(reason)

    def outputs(self) -> Mapping[Channel, Callable[[], Array | None]]:
        """The tips of the pins, and the map, which grows during a scan."""
        return {
            cloud("terrain/pins", ("x", "y", "z", "state"), self.board.frame): self._tips,
            cloud("terrain/map", ("x", "y", "z", "sigma"), self._map_frame, latched=True): lambda: self._shown,
        }

    def refresh(self) -> None:
        """Show the finished map or, until there is one, a preview of the presses so far."""
        mapmaker = self._mapmaker
        preview = mapmaker.take_preview() if mapmaker else None
        if (chart := self.chart or preview) and chart is not self._charted:
            self._charted, self._shown = chart, chart.cells
        needs_mapmaker = self.running and (self.busy or self.status.stage not in ("rise", "press"))
        if self.chart or not self.presses:
            self._previewed = 0
        elif mapmaker and len(self.presses) != self._previewed and not mapmaker.previewing and not needs_mapmaker:
            self._previewed = len(self.presses)
            mapmaker.start_preview(self.map_job(self.presses, self._parameters()))

    def shut_down(self) -> None:
        if self._mapmaker:
            self._mapmaker.close()

    def _tips(self) -> Array | None:
        """A row for each pin that works: its place and height in m, and its state."""
        if not (reading := self.seen.reports.get(SENSORS.topic)):
            return None
        heights, states = bounded(reading.heights, self.array)
        states[list(self.left_out)] = State.dead
        rows = np.column_stack([self.array.offsets - self.array.centre, heights, states])
        working: Array = rows[states != State.dead]
        return working

    def _check_free(self) -> None:
        self._check_idle()
        self.joints = self.mount.joints
        self._check_rig()
        if self.load.present or self.load.lock == Lock.LOCKED:
            raise GripstackError(f"{self.load.why}: call terrain/release first, or {BY_HAND}")

    def _begin(
        self, procedure: Callable[[TerrainSettings], Steps[None]], settings: TerrainSettings, sideways: bool = True
    ) -> int:
        start = self.start if sideways else self.start_vertical
        run = start(partial(procedure, settings))
        self.travel_z = settings.travel_z_m
        return run

    def _release(self, settings: TerrainSettings) -> Steps[None]:
        yield from self._unlock(settings)
        self.report("retreat")
        self.tool.cap(settings.press_force_n)
        yield from self.lift(settings)
        self.report("done", "the pins are free")

    def _lock(self, locked: bool, settings: TerrainSettings) -> Steps[None]:
        if locked:
            self.report("lock")
            yield from self.set_lock(True)
        else:
            yield from self._unlock(settings, LOCK_DEPTH)
        self.report("holding" if locked else "done", f"the lock is {'closed' if locked else 'open'}")

    def _let_go(self) -> Steps[None]:
        yield from self._open()
        self.report("done", "the lock is open")
