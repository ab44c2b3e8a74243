"""Starts and ends a recording. It is `gripstack bag record`, in a process that closes its bag if the console dies."""

import asyncio
import sys
import time
from contextlib import suppress
from pathlib import Path

from gripstack.errors import GripstackError
from gripstack.ros.launching.processes import Process
from gripstack.script import Robot


class Recorder:
    """Use it from the main thread's event loop. `news` is what the recorder said as it ended, or `failed`."""

    def __init__(self, folder: Path, network: bool) -> None:
        self._folder, self._network = folder.absolute(), network
        self._task: asyncio.Task[None] | None = None
        self._ending = asyncio.Event()
        self.bag: Path | None = None
        self.began: float | None = None  # when the present recording did
        self.news, self.failed = "", False

    @property
    def running(self) -> bool:
        """Whether its process is there."""
        return self._task is not None and not self._task.done()

    def begin(self, robot: Robot) -> None:
        """Record into a new folder, which is named after the rig and the time."""
        if self.running:
            raise GripstackError("a recording is under way")
        self.bag = self._folder / f"{robot.rig.name}-{time.strftime('%Y%m%d-%H%M%S')}"
        command = [sys.executable, "-u", "-m", "gripstack", "bag", "record", str(self.bag)]
        command += [f"--namespace={robot.namespace}"]
        command += ["--use-sim-time"] if robot.simulated else []
        command += ["--network"] if self._network else []
        self.news, self.failed = "", False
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
        self.failed, self.began = bool(await process.wait()), None
        said = (await complaints if self.failed else report).decode(errors="replace").strip()
        self.news = said.rpartition("\n")[2].removeprefix("gripstack: ") if self.failed else " ".join(said.split())
