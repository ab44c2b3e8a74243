"""The cards of a rig's plug-ins. One that is broken says so, and the page goes on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from gripstack.console.page.scene import Scene
from gripstack.console.page.widgets import element, text
from gripstack.console.panel import Panel
from gripstack.console.snapshot import Snapshot
from gripstack.core.behaviour.catalog import behaviours_of
from gripstack.core.config.description import Description
from gripstack.core.registry import Declared, registry

_log = logging.getLogger(__name__)


def declared_panels(rig: Description) -> list[Declared]:
    """Those of its behaviours and of its kinds of board that have a panel. Two may share one."""
    boards = registry().boards
    kinds = [boards[spec.kind] for spec in rig.file.boards.values() if spec.kind in boards]
    every: list[Declared] = [*(entry.declared for entry in behaviours_of(rig)), *kinds]
    return list({each.value.panel: each for each in every if each.value.panel}.values())


class PanelCard:
    """One plug-in's panel, which has a layer of the scene to itself."""

    def __init__(self, declared: Declared, rig: Description, scene: Scene) -> None:
        self._origin, self._scene, self._layer = declared.origin, scene, declared.value.panel
        self._panel: Panel | None = None
        with element("section", "card panel") as card:
            with element("div", "card-head"):
                title = text("h2", declared.name)
            with element("div", "card-body") as self._body, self._catching():
                self._panel = panel = declared.load(declared.value.panel)(rig)
                title.text = str(panel.title or declared.name)
        card.props["aria-label"] = title.text

    def show(self, snapshot: Snapshot) -> None:
        """Bring its card and its layer up to date."""
        with self._body, self._catching():
            if self._panel:
                self._panel.show(snapshot)
                self._scene.draw(self._layer, self._panel.draw(snapshot))

    @contextmanager
    def _catching(self) -> Iterator[None]:
        try:
            yield
        except Exception as bug:  # noqa: BLE001 - it may be a stranger's code
            _log.exception("The panel of %s is broken", self._origin)
            self._panel = None
            self._scene.draw(self._layer, ())
            with self._body.clear():
                text("p", f"The panel of {self._origin} is broken: {type(bug).__name__}: {bug}", "problem")
