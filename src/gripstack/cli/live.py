"""Wires simulated hardware to real ROS nodes: pseudo-terminals, `/clock`, and a process for each node."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from glob import escape
from pathlib import Path

from gripstack.bags.interruption import Sideline
from gripstack.cli.bag import note
from gripstack.core.behaviour.base import BaseBehaviour
from gripstack.core.behaviour.catalog import node_name, rig_observer
from gripstack.core.behaviour.exchange import Command, Status
from gripstack.core.config.description import Description
from gripstack.core.control.rig import Rig
from gripstack.errors import GripstackError, require
from gripstack.ros.isolation import private_domain
from gripstack.ros.launching.processes import Processes
from gripstack.ros.tenancy import Role, Tenancy
from gripstack.sim.hardware import Hardware
from gripstack.sim.lockstep import Tap
from gripstack.sim.tasks import Job, went_well
from gripstack.sim.terminals import Terminals


def run_live(
    hardware: Hardware,
    job: Job,
    finished: Callable[[Status], bool],
    on_status: Callable[[float, Status], None],
    on_step: Callable[[], None],
    record: Path | None = None,
) -> tuple[Status, float]:
    """A job, on a private ROS domain. Gives its last status, and the real seconds that it took.

    With `record`, the run starts only when the recorder hears the robot, so that the bag holds all of it.
    A recording that fails later raises its error when the job is over.
    """
    try:
        require("rclpy", "ros")
    except GripstackError as error:
        raise GripstackError(f"{error}, or source ROS 2. --no-ros needs neither.") from None
    from gripstack.ros.bag.recorder import Recorder
    from gripstack.ros.parameter_setter import ParameterSetter
    from gripstack.ros.run_client import RunClient
    from gripstack.ros.sim_clock import SimClock

    parameters = {job.node: job.settings.model_dump(exclude_none=True)}  # ROS has no value for one that is not set
    streams = [*rig_observer(hardware.rig).needs, f"{job.group}/status"]
    with ExitStack() as stack:
        stack.enter_context(private_domain())
        Tenancy("").check_free([Role.SIMULATED, Role.BRIDGE])  # the user may have chosen the domain
        sideline = stack.enter_context(Sideline(note))
        recorder = stack.enter_context(Recorder(record, use_sim_time=True)) if record else None
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="gripstack-"))
        clock = stack.enter_context(SimClock())
        terminals = stack.enter_context(Terminals(hardware, Path(folder), clock))
        processes = stack.enter_context(Processes())
        for node in sorted({"bridge", *parameters, *hardware.rig.file.nodes}):
            own = {"ports": f"{escape(folder)}/*", "home_on_start": True} if node == "bridge" else {}
            common = {"rig": str(hardware.rig.path), "use_sim_time": True}
            processes.start(node, {**common, **own, **parameters.get(node, {})}, quiet=True)
        client = RunClient(clock.node, job.group, job.tasks)
        setter = ParameterSetter(clock.node, node_name(job.node))
        unready = "the recorder does not hear the robot" if recorder else ""
        began = time.monotonic()
        for changes in job.task_changes():
            setter.begin(changes)
            client.begin()
            while not finished(status := client.status):
                terminals.step()
                processes.check()
                if recorder:
                    sideline.do(recorder.poll)
                    if unready and sideline.failure:
                        raise sideline.failure
                    unready = "" if not unready or recorder.hears(*streams) else unready
                client.poll(unready or setter.poll())
                while client.events:
                    on_status(hardware.time, client.events.popleft())
                on_step()
            if not went_well(status):
                break
        return status, time.monotonic() - began


@contextmanager
def lockstep_tap(rig: Description, job: Job, record: Path | None) -> Iterator[Tap | None]:
    """What `--record` is with `--no-ros`: a tap for `Lockstep`, or None without a bag."""
    if record is None:
        yield None
        return
    from gripstack.bags.transcript import Transcript
    from gripstack.bags.writer import BagWriter

    with Sideline(note) as sideline, BagWriter(record) as bag:
        services = [f"{job.group}/{task}" for task in job.tasks]
        parameters, to_come = job.settings.model_dump(), list(job.task_changes())
        transcript = Transcript(bag, rig, rig_observer(rig), services, parameters)  # it reads them as each run starts

        def tap(behaviour: BaseBehaviour, command: Command, host: Rig) -> None:
            if to_come and any(status.stage == "start" for status in behaviour.events):
                parameters.update(to_come.pop(0))
            sideline.do(lambda: transcript.add(behaviour, command, host))

        yield tap
