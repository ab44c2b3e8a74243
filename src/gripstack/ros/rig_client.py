"""Calls a running rig's services, as any user's node could. It needs no rig file.

Fast DDS drops the answer to a client that the server has not discovered yet. So a call that does no harm twice is
repeated until it is answered. Before any other, a newer client must have been answered: they are discovered in order.
"""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from rcl_interfaces.srv import GetParameters, ListParameters, SetParametersAtomically
from rclpy.client import Client
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.subscription import Subscription
from rclpy.task import Future
from std_srvs.srv import SetBool, Trigger

from gripstack.core.behaviour.exchange import ENDINGS, UNHEARD, Status
from gripstack.core.behaviour.run_log import KEPT_STATUSES, RunLog
from gripstack.core.behaviour.runs import CANCEL
from gripstack.core.behaviour.statuses import RIG_STATUS, run_status
from gripstack.core.behaviour.topics import seconds
from gripstack.core.boards.channels import Channel, Message
from gripstack.core.control.rig import RigStatus
from gripstack.core.validation import NO_NUMBER
from gripstack.errors import GripstackError, InputError, hint
from gripstack.ros import convert, graph
from gripstack.ros.session import Session

RESEND = 0.25  # s after which a call that does no harm twice is sent again
STOP_TIME = 5.0  # s after which its caller had better cut the power
STATUS_TIME = 5.0  # s in which a run's first status follows the answer that names the run
RETRY = 0.2  # s after a refusal
RETRY_TIME = 0.7  # s for which a refusal is retried, since the node may hear of a `resume` after its caller does
FIRST_RETRY_TIME = 3.0  # s, for a node that has never had a run, and may still be finding the bridge
NOT_SETTINGS = ("rig", "use_sim_time", "start_type_description_service")


class RigClient:
    """Names are within the session's namespace. `patience` is the s that a node gets to turn up, or to answer."""

    def __init__(self, session: Session, patience: float) -> None:
        self._session, self._node, self._patience = session, session.node, patience
        self.rig = UNHEARD
        self._clients: dict[tuple[str, str], Client] = {}
        self._histories: dict[str, deque[Status]] = {}  # by group, since the last request to it
        self._latest: dict[str, Status] = {}
        self._logs: dict[str, RunLog] = {}
        self.to_restore: dict[str, Mapping[str, object]] = {}  # by node: the values that a call has yet to put back
        self._client(Trigger, "stop")  # at once, so that the bridge knows it when it is needed
        self._rig_subscription = self.listen(RIG_STATUS, self._on_rig)

    @property
    def has_rig(self) -> bool:
        """Whether a bridge has been heard, and is still there."""
        return self.rig is not UNHEARD and self._has_publisher(RIG_STATUS.topic)

    @property
    def can_stop(self) -> bool:
        """Whether the service `stop` has been found."""
        return bool(self._client(Trigger, "stop").service_is_ready())

    def listen(self, channel: Channel[Any], take: Callable[[Any], object]) -> Subscription:
        """Have the session's thread pass on each of a channel's values."""
        kind, qos = convert.message_class(channel.type), convert.EVENTS if channel.latched else convert.NEWEST

        def on_message(message: Message) -> None:
            take(channel.read(message))

        return self._session.do(lambda: self._node.create_subscription(kind, channel.topic, on_message, qos))

    def hear_rig_anew(self) -> None:
        """Forget the status of a bridge that has gone, and have the one that is there say its own."""
        self._session.do(partial(self._node.destroy_subscription, self._rig_subscription))
        self.rig = UNHEARD
        self._rig_subscription = self.listen(RIG_STATUS, self._on_rig)

    def follow(self, group: str) -> None:
        """Keep a behaviour's statuses from now on."""
        if group not in self._histories:
            self._histories[group], self._logs[group] = deque(maxlen=KEPT_STATUSES), RunLog()
            plain: Channel[Any] = run_status(group)
            timed = replace(plain, read=lambda message: (seconds(message.header.stamp), plain.read(message)))
            self.listen(timed, partial(self._on_status, group))

    def has_heard(self, group: str) -> bool:
        """Whether a behaviour that it follows has reported."""
        return group in self._latest

    def status(self, group: str) -> Status:
        """A behaviour's latest status."""
        self.follow(group)
        if not self._session.wait_for(lambda: self.has_heard(group), self._patience):
            raise GripstackError(f"nothing publishes {group}/status: is that behaviour's node running?")
        return self._latest[group]

    def statuses(self, group: str) -> list[Status]:
        """Those since the last request to a behaviour. If its node has gone, the last is a failure."""
        history = list(self._histories[group].copy())
        if self._has_publisher(run_status(group).topic):
            return history
        return [*history, Status(self._latest[group].run, "failed", "its node has ended", cause="shutdown")]

    def latest_run(self, group: str) -> list[tuple[float, Status]]:
        """The statuses of a followed behaviour's latest run, with their stamps. It has none while its node is gone."""
        return self._logs[group].entries() if self._has_publisher(run_status(group).topic) else []

    def cancel(self, group: str) -> None:
        """End a followed behaviour's run. It may come in the middle of another thread's `request`."""
        service, before = f"{group}/{CANCEL}", self.status(group)
        self._call(service, self.offer(service).node, None, 0.0)
        if before.run and before.stage not in ENDINGS:  # the answer may overtake the status
            self._session.wait_for(lambda: self._latest[group].stage in ENDINGS, RETRY_TIME)

    def stop(self) -> None:
        """Latch the stop, or raise GripstackError if the bridge has not confirmed that."""
        try:
            answer = self._ask_until_answered(self._client(Trigger, "stop"), Trigger.Request(), STOP_TIME)
        except GripstackError as error:
            raise GripstackError(f"THE STOP WAS NOT CONFIRMED, so cut the power if need be: {error}") from None
        if not answer.success:
            raise GripstackError(f"THE STOP WAS REFUSED, so cut the power if need be: {answer.message}")

    def resume(self) -> None:
        """Lift the stop, and wait for the bridge to be ready."""
        try:
            self.request("resume", {})
        except GripstackError:
            if self.rig.cause != "homing_cancelled":  # it is ready, but answers with that reason
                raise

    def request(self, service: str, parameters: Mapping[str, object], data: bool | None = None) -> int | str:
        """Call a service, with these parameters on its node until it has answered. Gives a run's id, or words.

        Only a behaviour that it follows has runs. It raises InputError for parameters that the node refuses, and
        GripstackError for the service's refusal.
        """
        group = service.rpartition("/")[0]
        node = self.offer(service).node
        if group not in self._histories:
            with self._holding(node, parameters):
                return self._call(service, node, data, 0.0)
        before = self.status(group).run
        self._histories[group].clear()
        with self._holding(node, parameters):
            answer = self._call(service, node, data, RETRY_TIME if before else FIRST_RETRY_TIME)
        is_new_run = answer.isdecimal() and int(answer) > before
        if is_new_run and self._session.wait_for(lambda: self._latest[group].run >= int(answer), STATUS_TIME):
            return int(answer)
        return answer

    def offer(self, service: str) -> graph.Offer:
        """Who serves it, once the graph says so."""
        deadline = time.monotonic() + self._patience
        while service not in (found := self._session.do(partial(graph.offers, self._node))):
            if time.monotonic() > deadline:
                raise GripstackError(f"nothing serves {service}: is its node running?")
            time.sleep(RETRY / 4)
        return found[service]

    def parameters(self, node: str, names: list[str]) -> dict[str, object]:
        """The present values of a node's parameters, or InputError for one that it lacks."""
        listing = self._client(ListParameters, f"{node}/list_parameters")
        known = list(self._ask_until_answered(listing, ListParameters.Request()).result.names)
        for name in names:
            if name not in known:
                settings = [each for each in known if each not in NOT_SETTINGS]
                raise InputError(f"{node} has no parameter {name!r}; {hint(name, settings)}")
        getting = self._client(GetParameters, f"{node}/get_parameters")
        values = self._ask_until_answered(getting, GetParameters.Request(names=names)).values
        return dict(zip(names, map(parameter_value_to_python, values), strict=True))

    def restore(self, values: dict[str, Mapping[str, object]]) -> None:
        """Put back the parameters of a `to_restore`, which may be that of a client whose link has broken."""
        for node in list(values):
            self._set(node, values[node])
            del values[node]

    def _on_rig(self, status: RigStatus) -> None:
        self.rig = status

    def _on_status(self, group: str, report: tuple[float, Status]) -> None:
        stamp, status = report
        self._logs[group].add(stamp, status)
        self._histories[group].append(status)
        self._latest[group] = status

    def _has_publisher(self, topic: str) -> bool:
        return bool(self._node.count_publishers(topic))

    def _bridges(self) -> set[bytes]:
        ends = self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(RIG_STATUS.topic))
        return {bytes(end.endpoint_gid) for end in ends}

    def _client(self, kind: type, service: str, owner: str = "") -> Client:
        if (service, owner) not in self._clients:
            self._clients[service, owner] = self._session.do(lambda: self._node.create_client(kind, service))
        return self._clients[service, owner]

    @contextmanager
    def _holding(self, node: str, parameters: Mapping[str, object]) -> Iterator[None]:
        """A run takes its parameters as it starts. So they are put back at once, and no later crash leaves them."""
        if not parameters:
            yield
            return
        if fixed := [name for name in parameters if name in NOT_SETTINGS]:
            raise InputError(f"{fixed[0]} cannot be set for one call")
        before = self.parameters(node, list(parameters))
        parameters = dict(parameters)
        for name, value in parameters.items():  # ROS would undeclare one that is set to nothing
            if value is None and isinstance(before[name], int | float):
                parameters[name] = NO_NUMBER
            elif before[name] is None and isinstance(value, int | float):
                before[name] = NO_NUMBER
        if unset := [name for name, value in parameters.items() if (value is None) != (before[name] is None)]:
            raise InputError(f"ROS cannot set {unset[0]} to nothing, now or afterwards: give it a default value")
        if "home_joints" in before:  # to set it is to say that those joints are in their home pose
            before["home_joints"] = ""
        self.to_restore[node] = before
        try:
            self._set(node, parameters)
            yield
        finally:
            self.restore(self.to_restore)

    def _set(self, node: str, values: Mapping[str, object]) -> None:
        try:
            given = {name: value for name, value in values.items() if value is not None}
            messages = [Parameter(name, value=value).to_parameter_msg() for name, value in given.items()]
        except (TypeError, ValueError, AssertionError, OverflowError):
            raise InputError(f"ROS parameters cannot carry {dict(values)}") from None
        client = self._client(SetParametersAtomically, f"{node}/set_parameters_atomically")
        result = self._ask_until_answered(client, SetParametersAtomically.Request(parameters=messages)).result
        if not result.successful:
            raise InputError(result.reason)

    def _call(self, service: str, node: str, data: bool | None, retry_time: float) -> str:
        client = self._client(Trigger if data is None else SetBool, service)
        newer = self._client(ListParameters, f"{node}/list_parameters", owner=service)
        self._ask_until_answered(newer, ListParameters.Request())
        deadline = time.monotonic() + retry_time
        while True:
            answer = self._ask_once(client, Trigger.Request() if data is None else SetBool.Request(data=data))
            if answer.success:
                return str(answer.message)
            if time.monotonic() >= deadline or self.rig.state == "stopped":
                raise GripstackError(answer.message)
            time.sleep(RETRY)

    def _ask_once(self, client: Client, request: Message) -> Message:
        """It waits for as long as the server is there, since homing takes minutes."""
        if not self._session.wait_for(client.service_is_ready, self._patience):
            raise GripstackError(f"nothing serves {client.srv_name}: is its node running?")
        bridges = self._bridges()
        answer = self._session.do(lambda: client.call_async(request))
        while not self._session.wait_for(answer.done, RESEND):
            if not client.service_is_ready() or self._bridges() - bridges:  # a new one has the service, not the call
                raise GripstackError(f"the node that serves {client.srv_name} ended before it answered")
        return answer.result()

    def _ask_until_answered(self, client: Client, request: Message, patience: float | None = None) -> Message:
        patience = patience or self._patience
        deadline = time.monotonic() + patience
        answers: list[Future] = []
        try:
            while time.monotonic() < deadline:
                if self._session.wait_for(client.service_is_ready, RESEND):
                    answers.append(self._session.do(lambda: client.call_async(request)))
                    if self._session.wait_for(lambda: any(each.done() for each in answers), RESEND):
                        return next(each.result() for each in answers if each.done())
        finally:
            for unanswered in (each for each in answers if not each.done()):
                self._session.post(partial(client.remove_pending_request, unanswered))
        what = "did not answer" if answers else "was not found"
        raise GripstackError(f"the service {client.srv_name} {what} in {patience:g} s")
