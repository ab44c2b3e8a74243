"""What a Dask worker does for a client. It takes and gives only built-in types, which any version can read."""

import json
import threading
import time

from gripstack.trials.crew import Answer, Briefing, Crew
from gripstack.trials.versions import difference

ABANDONED_AFTER = 600.0  # s without an order, as when the client was killed

_crews: dict[str, Crew] = {}  # by batch
_used_at: dict[str, float] = {}
_lock = threading.Lock()


def brief(batch: str, versions: bytes, parcel: bytes) -> Answer:
    """Take a batch on, unless its code is not the one that is installed here."""
    if differs := difference(json.loads(versions)):
        return {"refusal": differs}
    with _lock:
        for name, crew in list(_crews.items()):
            if not crew.alive and time.monotonic() > _used_at[name] + ABANDONED_AFTER:
                del _crews[name], _used_at[name]
        _crews.setdefault(batch, Crew(Briefing(versions, parcel)))
        _used_at[batch] = time.monotonic()
    return {}


def run(batch: str, order: bytes) -> Answer:
    """Carry out an order, or answer `unbriefed`."""
    with _lock:
        if batch not in _crews:
            return {"unbriefed": True}
        crew, _used_at[batch] = _crews[batch], time.monotonic()
    return crew.run(order)


def end(batch: str) -> Answer:
    """End a batch's processes. It does not wait for them, since it runs on the worker's event loop."""
    with _lock:
        if batch in _crews:
            threading.Thread(target=_crews.pop(batch).close).start()
            del _used_at[batch]
    return {}
