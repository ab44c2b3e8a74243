"""The behaviour whose runs are a script's verbs."""

import secrets
from collections.abc import Callable

from gripstack.core.behaviour.base import Steps
from gripstack.core.behaviour.glide import SETTLE_TIME
from gripstack.core.behaviour.planner import number, require_homed
from gripstack.core.behaviour.verbs import Behaviour, Until
from gripstack.core.config.description import Description
from gripstack.core.control.trajectory import Trajectory
from gripstack.errors import GripstackError, InputError
from gripstack.script.jog import follow, plan_jog


class Script(Behaviour):
    """Its label is its own, so that two scripts are strangers."""

    def __init__(self, rig: Description) -> None:
        super().__init__(rig)
        self.name = f"script_{secrets.token_hex(4)}"

    @property
    def joggable(self) -> list[str]:
        """The driven joints, but for the base's wheels."""
        return [name for name in self._planner.driven if name not in self.rig.wheels]

    def jog(self, joint: str, speed: float, until: Until, load_held: Callable[[], str]) -> Steps[bool]:
        """As `Robot.jog`. `load_held` says why no grip may be moved now, or nothing."""
        if not isinstance(joint, str):
            raise InputError(f"a jog moves one joint, given by its name, not {joint!r}")
        if self._planner.names(joint)[0] not in self.joggable:
            raise InputError(f"{joint} is a wheel of the base: use `drive`")
        if until is None:
            raise InputError("say when the jog ends, with `until`")
        speed, condition = number("speed", speed), self._condition(until)
        require_homed([joint], self.seen.positions)
        if joint in self._capped and self._grips(joint):
            raise GripstackError(f"{joint} cannot be jogged, since it squeezes something: release that with `move`")

        def check_load() -> None:
            if joint in self._planner.fingers.joints and (reason := load_held()):
                raise GripstackError(f"{joint} cannot be jogged, since {reason}")

        def is_over() -> bool:
            check_load()
            return condition()

        check_load()
        path = plan_jog(self._planner, joint, speed, self.seen.positions, self._capped)
        if condition():
            return True
        self._take([joint])
        if ended := (yield from follow(self, path, is_over)):
            self.command.trajectory = Trajectory([joint], (), self.source)
            yield
        yield from self.come_to_rest(SETTLE_TIME, [joint])
        return ended
