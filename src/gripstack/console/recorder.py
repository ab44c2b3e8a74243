"""Starts and ends a recording. It is `gripstack bag record`, in a process that closes its bag if the console dies."""

import asyncio
import logging
import shlex
import sys
import time
from contextlib import suppress
from pathlib import Path

from gripstack.ros.launching.processes import Process
from gripstack.script import Robot

_log = logging.getLogger(__name__)


class Recorder:
    """Use it from the main thread's event loop. `news` is what the last recorder said as it ended, or `failed`."""

    def __init__(self, folder: Path, network: bool) -> None:
        self._folder, self._network = folder.absolute(), network
        self._task: asyncio.Task[None] | None = None
        self._ending = asyncio.Event()
        self.bag: Path | None = None
        self.began: float | None = None  # when the present recording did
        self.news, self.failed = "", False
        self.ended = 0  # how many recordings have

    @property
    def running(self) -> bool:
        """Whether its process is there."""
        return self._task is not None and not self._task.done()

    def begin(self, robot: Robot) -> None:
        """Record into a new folder, which is named after the rig and the time, unless a recording is under way."""
        if self.running:
            return
        self.bag = self._folder / f"{robot.rig.name}-{time.strftime('%Y%m%d-%H%M%S')}"
        command = [sys.executable, "-u", "-m", "gripstack", "bag", "record", str(self.bag)]
        command += [f"--namespace={robot.namespace}"]
        command += ["--use-sim-time"] if robot.simulated else []
        command += ["--network"] if self._network else []
        self._ending.clear()
        self._task = asyncio.create_task(self._record(Process("recorder", command).tethered()))

    async def end(self) -> None:
        """End the recording, if there is one, and wait until its bag is whole."""
        self._ending.set()
        if self._task:
            await self._task

    async def _record(self, command: list[str]) -> None:
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(*command, stdout=pipe, stderr=pipe, start_new_session=True)
        assert process.stdout and process.stderr
        complaints = asyncio.create_task(process.stderr.read())
        if await process.stdout.readline():  # from then on it ends in good order
            self.began = time.monotonic()
        ending = asyncio.create_task(self._ending.wait())
        await asyncio.wait([ending, complaints], return_when=asyncio.FIRST_COMPLETED)
        ending.cancel()
        if not complaints.done():
            with suppress(ProcessLookupError):
                process.terminate()
        report = await process.stdout.read()
        status = await process.wait()
        if status:
            complaint = (await complaints).decode(errors="replace").strip().rpartition("\n")[2]
            why = complaint.removeprefix("gripstack: ") if status > 0 else f"the recorder got the signal {-status}"
            self.news = f"the recording has failed: {why}"
            _log.error("gripstack: %s", self.news)  # no page may be open
        else:
            shows = f"gripstack console --bag {shlex.quote(str(self.bag))}"
            self.news = f"{' '.join(report.decode(errors='replace').split())} To see it: “{shows}”"
        self.failed, self.began = bool(status), None
        self.ended += 1
