"""A script's link to a rig in lock-step: the simulator, the host and the rig's behaviours, in the caller's thread."""

import signal
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from gripstack.core.behaviour.base import BaseBehaviour, Host
from gripstack.core.behaviour.catalog import BehaviourEntry, behaviours_of, node_settings
from gripstack.core.behaviour.exchange import Command, Observation, Status
from gripstack.core.behaviour.run_log import KEPT_STATUSES, RunLog
from gripstack.core.behaviour.runs import CANCEL, outcome
from gripstack.core.behaviour.topics import JointStates
from gripstack.core.control.trajectory import Trajectory
from gripstack.core.validation import Settings, validated
from gripstack.errors import GripstackError
from gripstack.sim.hardware import Hardware
from gripstack.sim.lockstep import Lockstep
from gripstack.sim.script_views import LockstepViews

FIRST_READINGS = 0.5  # s in which every sensor has reported, and each behaviour has judged its load
RESUME_TIME, HOMING_TIME = 3.0, 600.0  # s


@dataclass
class _Node:
    """What a behaviour's node would hold: its parameters, and the statuses that it has published."""

    behaviour: BaseBehaviour
    settings: Settings
    statuses: deque[Status] = field(default_factory=lambda: deque(maxlen=KEPT_STATUSES))
    log: RunLog = field(default_factory=RunLog)

    def publish(self, time: float) -> None:
        for status in self.behaviour.events:
            self.log.add(time, status)
        self.statuses.extend(self.behaviour.events)
        self.behaviour.events.clear()


class LockstepLink:
    """Time passes only while it is stepped. All of the rig's behaviours then step, since they watch their loads."""

    simulated, namespace = True, ""

    def __init__(self, hardware: Hardware) -> None:
        self.rig, self.hardware = hardware.rig, hardware
        self._loop = Lockstep(hardware)
        self._lock = threading.RLock()  # `stop` may come from another thread
        self._nodes = {entry.group: self._make_node(entry) for entry in behaviours_of(self.rig)}
        self.views = LockstepViews(self._loop, [node.behaviour for node in self._nodes.values()], self._lock)
        self._loop.bring_up()
        self._seen = self._observe()
        self._advance_until(hardware.time + FIRST_READINGS)

    def observe(self) -> Observation:
        return replace(self._seen, rig=self._loop.rig.status)

    def begin(self, behaviour: BaseBehaviour) -> None:
        behaviour.step(replace(self.observe(), motions=()))

    def step(self, behaviour: BaseBehaviour) -> None:
        self._advance(behaviour)
        self.send(behaviour, behaviour.step(self._seen))

    def send(self, behaviour: BaseBehaviour, command: Command) -> None:
        with self._lock:
            self._obey(behaviour, command, ())

    def flush(self) -> None:
        self._advance()

    def request(self, service: str, parameters: Mapping[str, object], data: bool | None) -> int | str:
        group, _, name = service.rpartition("/")
        node = self._nodes[group]
        behaviour = node.behaviour
        self._advance()
        with self._lock:
            node.statuses.clear()
            try:
                if name != CANCEL:
                    settings = validated(type(node.settings), {**dict(node.settings), **parameters})
                    return behaviour.call(name, settings, *(() if data is None else (data,)))
                answer = f"cancelled run {behaviour.status.run}" if behaviour.running else "nothing was running"
                self._obey(behaviour, behaviour.cancel(), ())
                return answer
            except GripstackError:
                raise
            except Exception as bug:
                self._obey(behaviour, behaviour.crash(bug), ())
                raise
            finally:
                node.publish(self.hardware.time)

    def cancel(self, group: str, run: int | None) -> bool:
        if run is not None and outcome(run, [self.status(group)]):
            return False
        node = self._nodes[group]
        with self._lock:
            self._obey(node.behaviour, node.behaviour.cancel(), ())
            node.publish(self.hardware.time)
        return True

    def statuses(self, group: str) -> Sequence[Status]:
        return self._nodes[group].statuses.copy()

    def status(self, group: str) -> Status:
        return self._nodes[group].behaviour.status

    def latest_run(self, group: str) -> list[tuple[float, Status]]:
        return self._nodes[group].log.entries()

    def settings(self, group: str, model: type[Settings]) -> Settings:
        return self._nodes[group].settings

    def home(self, joints: Sequence[str]) -> None:
        rig = self._loop.rig
        with self._lock:
            rig.vouch(joints)
            rig.home(joints)
        self._await_ready(HOMING_TIME)
        if rig.status.cause == "homing_cancelled":
            raise GripstackError(rig.status.reason)

    def cancel_homing(self) -> None:
        with self._lock:
            if (status := self._loop.rig.status).state == "homing":
                self._loop.obey(Command(trajectory=Trajectory(status.joints)))

    def stop(self) -> None:
        with self._lock:
            self._loop.rig.stop()

    def resume(self) -> None:
        self._advance()  # runs must learn of the stop
        with self._lock:
            self._loop.rig.resume()
        self._await_ready(RESUME_TIME)

    def close(self) -> None:
        for node in self._nodes.values():
            node.behaviour.shut_down()
        self.hardware.close()

    def _observe(self) -> Observation:
        """With the mimic joints, as the bridge publishes them."""
        seen = self._loop.observe()
        states = JointStates(dict(seen.positions), dict(seen.velocities), dict(seen.efforts))
        states.add_mimics(self.rig.model.joints.values())
        return replace(seen, positions=states.positions, velocities=states.velocities, efforts=states.efforts)

    def _make_node(self, entry: BehaviourEntry) -> _Node:
        settings = node_settings(self.rig, entry.key, entry.behaviour.parameters)
        node = _Node(entry.behaviour.create(self.rig, Host(lambda: settings)), settings)
        node.log.add(self.hardware.time, node.behaviour.status)
        return node

    def _advance(self, *scripts: BaseBehaviour) -> None:
        """One period of all but the script. A behaviour's bug stops its run, and is raised for its author to see."""
        with self._lock, _interrupt_put_off():
            self._loop.step()
            self._seen = self._observe()
            for node in self._nodes.values():
                try:
                    self._obey(node.behaviour, node.behaviour.step(self._seen), scripts)
                except Exception as bug:
                    self._obey(node.behaviour, node.behaviour.crash(bug), scripts)
                    raise
                finally:
                    node.publish(self.hardware.time)
            self.views.update()

    def _advance_until(self, time: float) -> None:
        while self.hardware.time < time:
            self._advance()

    def _obey(self, sender: BaseBehaviour, command: Command, scripts: Sequence[BaseBehaviour]) -> None:
        """As over ROS, a rig that is not ready takes only an empty trajectory, and a twist ends all others' runs."""
        if self._loop.rig.status.state != "ready":
            command = Command(trajectory=command.trajectory)
        self._loop.obey(command)
        for other in (*scripts, *(node.behaviour for node in self._nodes.values())) if command.twist else ():
            if other is not sender and other.running:
                self._loop.obey(other.interrupt("taken_over", "another node sent cmd_vel", base=False))

    def _await_ready(self, timeout: float) -> None:
        rig, deadline = self._loop.rig, self.hardware.time + timeout
        self._advance()
        while rig.status.state in ("connecting", "homing") and self.hardware.time < deadline:
            self._advance()
        if rig.status.state != "ready":
            raise GripstackError(f"the rig is {rig.status.state}: {rig.status.reason}")


@contextmanager
def _interrupt_put_off() -> Iterator[None]:
    """Ctrl-C in the middle of a period would leave the boards, the physics and the host at different times."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    came: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: came.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if came:
            handler(signal.SIGINT, None)
