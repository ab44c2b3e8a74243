"""What a Dask worker does for a client. It takes and gives only built-in types, which any version can read."""

import json
import threading

from gripstack.trials.crew import Answer, Briefing, Crew
from gripstack.trials.versions import difference

_crews: dict[str, Crew] = {}  # by batch
_lock = threading.Lock()


def check(versions: bytes) -> Answer:
    """Refuse a batch whose code is not the one that is installed here."""
    differs = difference(json.loads(versions))
    return {"refusal": differs} if differs else {}


def run(batch: str, versions: bytes, parcel: bytes, order: bytes) -> Answer:
    """Carry out an order."""
    with _lock:
        if batch not in _crews:
            for abandoned in [name for name, crew in _crews.items() if not crew.alive]:  # by a client that was killed
                del _crews[abandoned]
            _crews[batch] = Crew(Briefing(versions, parcel))
        crew = _crews[batch]
    return crew.run(order)


def end(batch: str) -> Answer:
    """End a batch's processes. It does not wait for them, since it runs on the worker's event loop."""
    with _lock:
        if crew := _crews.get(batch):
            threading.Thread(target=crew.close).start()
    return {}
