"""A status's values as a panel needs them. One from a bag or from another node may lack any, or hold anything."""

import math
from collections.abc import Mapping

from gripstack.core.behaviour.exchange import Value


def number(values: Mapping[str, Value], name: str) -> float:
    """The value of that name, or NaN unless it is a finite number."""
    value = values.get(name, "")
    return math.nan if isinstance(value, (str, bool)) or not math.isfinite(value) else float(value)
