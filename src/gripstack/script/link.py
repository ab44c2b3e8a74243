"""What a `Robot` needs of a rig, whether that runs in lock-step or over ROS."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from gripstack.core.behaviour.base import BaseBehaviour
from gripstack.core.behaviour.exchange import Command, Observation, Status
from gripstack.core.behaviour.shapes import Shape
from gripstack.core.boards.findings import Finding
from gripstack.core.config.description import Description
from gripstack.core.validation import Settings


class Views(Protocol):
    """What a rig shows to people. Any thread may ask."""

    def health(self) -> list[Finding]:
        """The latest findings on its boards and sensors."""

    def shapes(self) -> list[Shape]:
        """What its behaviours draw."""

    def outputs(self) -> dict[str, object]:
        """The latest value of each of its behaviours' `outputs`, by topic."""


class Link(Protocol):
    """A `behaviour` is the script's own.

    Other threads may call `observe`, `status`, `latest_run`, `settings`, `cancel`, `cancel_homing` and `stop`.
    """

    rig: Description
    simulated: bool
    namespace: str

    @property
    def views(self) -> Views:
        """What it shows to people."""

    def observe(self) -> Observation:
        """The latest observation."""

    def begin(self, behaviour: BaseBehaviour) -> None:
        """Show an idle behaviour the present, or raise GripstackError if its run could not reach the rig."""

    def step(self, behaviour: BaseBehaviour) -> None:
        """Wait for the next observation, step the behaviour on it, and send its command."""

    def send(self, behaviour: BaseBehaviour, command: Command) -> None:
        """Send a command that the behaviour gave outside a step."""

    def flush(self) -> None:
        """Wait until the rig has dealt with what was sent, so that the next run does not take it for a stranger's."""

    def request(self, service: str, parameters: Mapping[str, object], data: bool | None) -> int | str:
        """Call a service of one of the rig's behaviours. Gives its run's id or its words, or raises its refusal."""

    def cancel(self, group: str, run: int | None) -> bool:
        """Cancel a behaviour's run if it is this one, or whichever it is. Returns False if that one had ended."""

    def statuses(self, group: str) -> Sequence[Status]:
        """Those that a behaviour has reported since the last request to it."""

    def status(self, group: str) -> Status:
        """A behaviour's latest."""

    def latest_run(self, group: str) -> list[tuple[float, Status]]:
        """The statuses of a behaviour's latest run, each with the rig's time. None while its node is not running."""

    def settings(self, group: str, model: type[Settings]) -> Settings:
        """A behaviour's parameters as they are now. `model` is their type."""

    def home(self, joints: Sequence[str]) -> None:
        """Home these joints, or all that are not homed, and wait for that."""

    def cancel_homing(self) -> None:
        """End a homing, if one is under way."""

    def stop(self) -> None:
        """Halt every board, and latch."""

    def resume(self) -> None:
        """Lift the latch, and wait until the rig is ready."""

    def close(self) -> None:
        """Free what the link holds."""
