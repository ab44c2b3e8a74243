"""Tells whether the rig that a script has joined is still there, and still the same. A notebook outlives its rig."""

import threading
from collections.abc import Callable
from functools import partial

from gripstack.core.behaviour.statuses import RIG_STATUS
from gripstack.core.behaviour.topics import DESCRIPTION
from gripstack.core.config.description import Description
from gripstack.core.model.robot_model import RobotModel
from gripstack.errors import GripstackError
from gripstack.ros import graph
from gripstack.ros.rig_client import RigClient
from gripstack.ros.session import Session
from gripstack.ros.session_reach import script_session
from gripstack.ros.tenancy import Role, Tenancy

PATIENCE = 10.0  # real s for a bridge that is there to answer
GREETING_TIME = 1.0  # real s for which one `check` waits for a new bridge to say what it is


def ask_for_rig(namespace: str, network: bool, timeout: float) -> str:
    """The parameter `rig` of the bridge in a namespace: a rig's name, or a path on the bridge's computer."""
    with script_session(namespace, network) as session:
        client = RigClient(session, PATIENCE)
        if not session.wait_for(lambda: client.has_rig, timeout):
            raise GripstackError(graph.absence(session.node))
        return str(client.parameters(client.offer("home").node, ["rig"])["rig"])


class Presence:
    """Make it once the client has heard a bridge. It calls `on_restart` when it finds another in that one's place.

    DDS takes 20 s to miss a process that was killed. A bridge on this computer is missed at once, by its lock.
    """

    def __init__(self, session: Session, client: RigClient, rig: Description, on_restart: Callable[[], None]) -> None:
        self._session, self._client, self._name, self._on_restart = session, client, rig.name, on_restart
        self._lock = threading.Lock()
        self._tenancy = Tenancy(session.namespace, session.node)
        self._is_local = self._tenancy.held_here(Role.BRIDGE)
        self._ended: set[bytes] = set()  # of the bridges that DDS may still list
        self._known = self._bridges()
        heard: list[str] = []
        self._listening = client.listen(DESCRIPTION, heard.append)
        if not session.wait_for(lambda: heard, PATIENCE):
            raise GripstackError(f"the bridge in {session.namespace} publishes no {DESCRIPTION.topic}")
        self._check_model(rig.model, RobotModel(heard[-1]))
        self.simulated = bool(client.parameters(client.offer("home").node, ["use_sim_time"])["use_sim_time"])
        self._own_urdfs = frozenset(heard)  # robot_state_publisher has one too. A later one may be another rig's
        self._urdfs = list(self._own_urdfs)  # those that came with the latest bridge

    def is_there(self) -> bool:
        """Whether any bridge is."""
        return bool(self._bridges())

    def check(self) -> None:
        """Raise GripstackError unless it is there, and the same. Any thread but the session's may call it."""
        self._session.check()
        with self._lock:
            if not (bridges := self._bridges()):
                raise GripstackError(graph.absence(self._session.node))
            if bridges - self._known:
                self._greet()
                self._known |= bridges
            other = Role.REAL if self.simulated else Role.SIMULATED
            if self._tenancy.announced(other):
                raise GripstackError(f"a {other.value} rig has taken the place of this one: connect again")
            if not (self._urdfs and self._client.has_rig):
                raise GripstackError(f"the bridge in {self._session.namespace} is starting")
            if any(urdf not in self._own_urdfs for urdf in self._urdfs):
                raise GripstackError("a rig with another URDF has taken the place of this one: connect again")

    def _bridges(self) -> set[bytes]:
        """Each is known by its publisher of the rig's status."""
        ends = self._session.node.get_publishers_info_by_topic(self._tenancy.topic(RIG_STATUS.topic))
        listed = {bytes(end.endpoint_gid) for end in ends}
        if self._is_local and not self._tenancy.held_here(Role.BRIDGE):
            self._ended = listed
        return listed - self._ended

    def _greet(self) -> None:
        """New subscriptions get what is latched now, and nothing of the bridge before."""
        self._session.do(partial(self._session.node.destroy_subscription, self._listening))
        self._urdfs = []
        self._listening = self._client.listen(DESCRIPTION, self._urdfs.append)
        self._client.hear_rig_anew()
        self._on_restart()
        self._session.wait_for(lambda: self._urdfs and self._client.has_rig, GREETING_TIME)

    def _check_model(self, own: RobotModel, running: RobotModel) -> None:
        """Another robot's limits and shapes would be the wrong ones to check a move against."""
        if (running.name, set(running.joints)) != (own.name, set(own.joints)):
            raise GripstackError(
                f"the rig in {self._session.namespace} is not {self._name}: its URDF has the robot {running.name}, "
                f"with {', '.join(running.joints)}. Connect with the rig that `gripstack up` was given"
            )
