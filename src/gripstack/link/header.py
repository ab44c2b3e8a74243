"""Writes the firmware's `messages.h` from `messages.py`: run `python -m gripstack.link.header`."""

from enum import Enum

from gripstack.link import messages
from gripstack.link.schema import fields, layout
from gripstack.resources import FIRMWARE

PATH = FIRMWARE / "GripstackCore/src/gripstack/messages.h"


def _constant(name: str) -> str:
    return "k" + name.title().replace("_", "")


def _enum(kind: type[Enum]) -> str:
    members = ", ".join(f"{_constant(name)} = {member.value}" for name, member in kind.__members__.items())
    return f"// {kind.__doc__}\nstruct {kind.__name__} {{\n  enum : uint8_t {{ {members} }};\n}};\n"


def _struct(record: type, code: int | None) -> str:
    name, size = record.__name__, layout(record).size
    lines = [f"// {record.__doc__}", f"struct __attribute__((packed)) {name} {{"]
    if code is not None:
        lines.append(f"  enum : uint8_t {{ kType = {code:#04x}, kSize = {size} }};")
    for field, wire in fields(record).items():
        lines.append(f"  {wire.c_type} {field}{f'[{wire.length}]' if wire.length else ''};")
    lines.append("};")
    if size:
        lines.append(f'static_assert(sizeof({name}) == {size}, "{name} is not packed");')
    return "\n".join(lines) + "\n"


def render() -> str:
    """The header's text."""
    names = vars(messages)
    constants = [
        f"constexpr uint{8 if value < 256 else 16}_t {_constant(name)} = {value};\n"
        for name, value in names.items()
        if name.isupper() and isinstance(value, int)
    ]
    enums = [value for value in names.values() if isinstance(value, type) and issubclass(value, Enum) and len(value)]
    parts = [
        "// Generated from gripstack/link/messages.py, which explains the fields. Edit that file, then run\n"
        "// python -m gripstack.link.header\n#pragma once\n\n#include <stdint.h>\n\nnamespace gripstack {\n",
        "".join(constants),
        *(_enum(kind) for kind in enums),
        *(_struct(record, code) for code, record in (messages.FROM_BOARD | messages.FROM_HOST).items()),
        *(_struct(record, None) for record in messages.CONFIGS),
        "}  // namespace gripstack\n",
    ]
    return "\n".join(parts)


if __name__ == "__main__":
    PATH.write_text(render())
