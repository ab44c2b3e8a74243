"""`python -m gripstack.trials.worker DESCRIPTOR FOLDER`: the process in which trials run, one after another.

It is sent the wanted versions, a parcel, and then orders. It answers each order, and the first two together, in JSON:
with an `Outcome`'s keys, or with `refusal` or `error`, after which it ends.
"""

import errno
import json
import logging
import os
import pickle
import pkgutil
import shutil
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gripstack.errors import GripstackError
from gripstack.trials.versions import Versions, difference

if TYPE_CHECKING:
    from gripstack.trials.trial import Order

IDLE_LIMIT = 60.0  # s without an order, after which it takes its batch for dead
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
LEAST_ROOM = 1_000_000  # bytes


def plain_result(result: Mapping[str, Any]) -> dict[str, Any]:
    """A task's result as JSON has it, and without the one key that differs between two runs of a trial."""
    verdict = {"success": bool(result["success"]), "reason": str(result.get("reason", ""))}
    verdict["sim_time_s"] = float(result.get("sim_time_s", 0))
    kept = verdict | {key: value for key, value in result.items() if key not in (*verdict, "wall_time_s")}
    text = json.dumps(kept, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value))
    return dict(json.loads(text, parse_constant=lambda _: None))


def _perform(order: "Order") -> dict[str, Any]:
    from gripstack.trials.stage import Stage

    began = time.monotonic()
    try:
        with Stage(order.engine, order.seed, order.world) as stage:
            result = plain_result(pkgutil.resolve_name(order.function)(stage, **order.flags))
            if not result["success"] and shutil.disk_usage(tempfile.gettempdir()).free < LEAST_ROOM:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))  # which may be why it failed
    except GripstackError as error:
        return {"result": None, "crash": str(error)}
    except Exception as error:
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(place.filename).name}, line {place.lineno}"
        return {"result": None, "crash": f"{type(error).__name__}: {error} ({where})"}
    return {"result": result, "wall_time_s": round(time.monotonic() - began, 3)}


def _serve(line: Connection, folder: Path) -> None:
    def answer(**keys: object) -> None:
        line.send_bytes(json.dumps(keys).encode())

    versions: Versions = json.loads(line.recv_bytes())
    parcel = line.recv_bytes()
    if differs := difference(versions):  # before any pickle is read, since its classes may be others here
        return answer(refusal=differs)
    try:
        _unpack(folder, *pickle.loads(parcel))
        answer()
        while line.poll(IDLE_LIMIT):
            outcome = _perform(pickle.loads(line.recv_bytes()))
            if differs := difference(versions):  # code is imported as it is needed
                return answer(refusal=differs)
            answer(**outcome)
    except ConnectionError:
        raise
    except OSError as error:
        answer(error=f"cannot write a trial's temporary files: {error.strerror}")


def _unpack(folder: Path, files: Mapping[str, bytes], module_folders: list[str]) -> None:
    folder.mkdir(mode=0o700)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    os.chdir(folder)
    sys.path[:0] = [str((folder / name).resolve()) for name in module_folders]


def _end_with_parent() -> None:
    os.read(0, 1)  # nothing is ever written there
    os.kill(os.getpid(), signal.SIGTERM)


def _main() -> None:
    def end(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a second one would break off the tidying up
        raise KeyboardInterrupt

    logging.disable(logging.WARNING)  # the client has told the rig's notes
    with suppress(KeyboardInterrupt, EOFError, ConnectionError):
        signal.signal(signal.SIGTERM, end)
        threading.Thread(target=_end_with_parent, daemon=True).start()
        try:
            _serve(Connection(int(sys.argv[1])), Path(sys.argv[2]))
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            shutil.rmtree(sys.argv[2], ignore_errors=True)


if __name__ == "__main__":
    _main()
