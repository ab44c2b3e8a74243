"""Names and numbers as people read them. A parameter's or a value's unit is the end of its name."""

import math

from gripstack.core.behaviour.exchange import Value
from gripstack.core.model.robot_model import Joint

_UNITS = {  # an ending comes before those that it ends with
    "rad_s2": "rad/s²",
    "m_s2": "m/s²",
    "rad_s": "rad/s",
    "deg_s": "°/s",
    "mm_s": "mm/s",
    "m_s": "m/s",
    "n_m": "N/m",
    "l_min": "l/min",
    **{unit.lower(): unit for unit in ("m", "mm", "s", "ms", "g", "kg", "N", "Pa", "kPa", "Hz", "V", "rad")},
    "nm": "N·m",
    "deg": "°",
}


def split_unit(name: str) -> tuple[str, str]:
    """`max_force_n` gives `Max force` and `N`."""
    ending = next((ending for ending in _UNITS if name.endswith(f"_{ending}")), "")
    return words(name.removesuffix(f"_{ending}") if ending else name), _UNITS.get(ending, "")


def words(name: str) -> str:
    """`let_go` gives `Let go`."""
    return name[:1].upper() + name[1:].replace("_", " ")


def show(value: Value, unit: str = "") -> str:
    """A number has three figures, and a length under a metre is in mm."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value
    if not math.isfinite(value):
        return "–"
    if unit == "m" and abs(value) < 1:
        value, unit = value * 1e3, "mm"
    number = f"{value:.0f}" if abs(value) >= 100 else f"{round(value, 4) + 0.0:.3g}"
    return f"{number}{'' if unit == '°' else ' '}{unit}".strip()


def joint_unit(joint: Joint) -> tuple[str, float]:
    """The unit in which a joint is shown, and how many of it make a rad or a m."""
    return ("mm", 1e3) if joint.prismatic else ("°", math.degrees(1))


def clock(seconds: float, decimals: int) -> str:
    """A time as minutes and seconds."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    return f"{minutes:.0f}:{rest:0{decimals + 3 if decimals else 2}.{decimals}f}"
