"""Field types for wire records. A record is a NamedTuple whose annotations give its packed, little-endian layout."""

import struct
from dataclasses import dataclass
from functools import cache
from typing import Annotated, get_type_hints


@dataclass(frozen=True)
class Wire:
    """How one field is stored: its `struct` code, its C++ type, and its length if it is an array."""

    code: str
    c_type: str
    length: int | None = None


def array(c_type: str, length: int) -> Wire:
    """An array of `uint8_t` or `uint16_t`. Python holds it as bytes."""
    return Wire(f"{length * {'uint8_t': 1, 'uint16_t': 2}[c_type]}s", c_type, length)


U8 = Annotated[int, Wire("B", "uint8_t")]
U16 = Annotated[int, Wire("H", "uint16_t")]
U32 = Annotated[int, Wire("I", "uint32_t")]
I16 = Annotated[int, Wire("h", "int16_t")]
I32 = Annotated[int, Wire("i", "int32_t")]
F32 = Annotated[float, Wire("f", "float")]


def fields(record: type) -> dict[str, Wire]:
    """A record's fields, in wire order."""
    return {name: hint.__metadata__[0] for name, hint in get_type_hints(record, include_extras=True).items()}


@cache
def layout(record: type) -> struct.Struct:
    """A record's packed form."""
    return struct.Struct("<" + "".join(wire.code for wire in fields(record).values()))


def pack(record: tuple) -> bytes:
    """A record's bytes."""
    return layout(type(record)).pack(*record)


def wrap(value: int, bits: int = 32) -> int:
    """`value` as a signed integer of that width: the true difference of two counters that overflow."""
    half = 1 << bits - 1
    return (value + half) % (2 * half) - half
