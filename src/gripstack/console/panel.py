"""What a plug-in adds to the console: a card of its own, and things in the 3D view."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from gripstack.console.snapshot import Snapshot
from gripstack.core.behaviour.shapes import Shape
from gripstack.core.config.description import Description
from gripstack.core.model.robot_model import Array


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points for the 3D view, in m in a frame. Each is `size` m wide, and has red, green and blue from 0 to 1.

    It is sent to the page again only when a panel gives another object.

    >>> import numpy as np
    >>> gripstack.Cloud("base_link", np.zeros((100, 3)), np.ones((100, 3)), size=0.002).opacity
    1.0
    """

    frame: str
    points: Array
    colours: Array
    size: float
    opacity: float = 1.0


class Panel:
    """Subclass it, and name it as the `panel` of a behaviour or of a kind of board. It serves live rigs and bags alike.

    It is made once for each page, within its card, and builds its NiceGUI elements then. It only shows: a behaviour's
    services get their buttons anyway. An exception in it is shown in its card, and harms nothing else.

    >>> class Force(gripstack.Panel):
    ...     title = "Grip"
    ...     def __init__(self, rig):
    ...         from nicegui import ui
    ...         self.label = ui.label()
    ...     def show(self, snapshot):
    ...         self.label.text = f"{snapshot.state.reports.get('jaw/force', 0):.1f} N"
    """

    title: ClassVar[str] = ""

    def __init__(self, rig: Description) -> None:
        self.rig = rig

    def show(self, snapshot: Snapshot) -> None:
        """Bring its elements up to date. It is called four times a second, and must be quick."""

    def draw(self, snapshot: Snapshot) -> Iterable[Shape | Cloud]:
        """What to add to the 3D view, which has the behaviours' own shapes already. It is called after `show`."""
        return ()
