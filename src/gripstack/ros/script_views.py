"""What a running rig shows to people, for a script. Nodes draw only while someone listens, so it listens on demand."""

from functools import cached_property

from gripstack.core.behaviour.catalog import behaviours_of, output_channels
from gripstack.core.behaviour.health import HEALTH
from gripstack.core.behaviour.markers import LIFETIME, markers_topic
from gripstack.core.behaviour.shapes import Shape
from gripstack.core.boards.findings import Finding
from gripstack.core.config.description import Description
from gripstack.ros.markers import markers
from gripstack.ros.on_demand import Mailboxes
from gripstack.ros.outlet import prefix_of
from gripstack.ros.session import Session


class RosViews:
    """Any thread but the session's may ask."""

    def __init__(self, session: Session, rig: Description) -> None:
        self._session, self._rig = session, rig
        self._health = Mailboxes(session, [HEALTH])

    def health(self) -> list[Finding]:
        return list(self._health.latest().get(HEALTH.topic, ()))

    def shapes(self) -> list[Shape]:
        return [shape for drawing in self._drawings.latest(LIFETIME).values() for shape in drawing]

    def outputs(self) -> dict[str, object]:
        return self._outputs.latest()

    @cached_property
    def _drawings(self) -> Mailboxes:
        topics = [markers_topic(entry.group) for entry in behaviours_of(self._rig)]
        return Mailboxes(self._session, [markers(topic, prefix_of(self._session.node)) for topic in topics])

    @cached_property
    def _outputs(self) -> Mailboxes:
        return Mailboxes(self._session, output_channels(self._rig))
