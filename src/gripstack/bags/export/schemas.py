"""Decodes a topic by the definition that its bag has for it, or else as one of Jazzy's types."""

import struct
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.base import normalize_fieldname

from gripstack.bags import messages
from gripstack.core.boards.channels import Message

MAX_DEFINITION = 200_000  # characters
MAX_FIELDS = 5000  # of a type with all those within it
MAX_DEPTH = 20
_IDL = "=" * 80 + "\nIDL: "


class Field(NamedTuple):
    """`type` is a primitive or a message's type: that of each item, if the field is a list."""

    name: str
    type: str
    is_list: bool

    @property
    def is_message(self) -> bool:
        """Whether it has fields of its own."""
        return "/" in self.type


class Schema(NamedTuple):
    """`fields` has those of the type and of all within it. `decode` raises ValueError for other bytes."""

    type: str
    fields: dict[str, list[Field]]
    decode: Callable[[bytes], Message]


@lru_cache(256)
def schema_of(kind: str, definition: str) -> Schema:
    """Or ValueError, with the reason why no message of this type can be read."""
    if not definition.strip():
        known = messages.standard_types().fielddefs
        if kind not in known:
            raise ValueError(f"the bag does not define its type {kind}, which is no standard message")
        return Schema(kind, _fields(kind, known), partial(messages.decode_any_release, kind))
    try:
        types = _parsed(kind, definition)
        fields = _fields(kind, types)
        store = get_typestore(Stores.EMPTY)
        store.register({name: types[name] for name in fields})
        store.get_msgdef(kind)
    except (TypesysError, LookupError, SyntaxError, RecursionError, AssertionError, TypeError):
        raise ValueError(f"the bag's definition of its type {kind} cannot be read") from None

    def decode(data: bytes) -> Message:
        try:
            return store.deserialize_cdr(data, kind)
        except (SerdeError, struct.error, ValueError, IndexError, AssertionError):
            raise ValueError(f"it is not a {kind} as the bag defines it") from None

    return Schema(kind, fields, decode)


def _parsed(kind: str, definition: str) -> dict[str, Any]:
    if len(definition) > MAX_DEFINITION:
        raise ValueError(f"the definition of {kind} is longer than the limit of {MAX_DEFINITION:,} characters")
    if not definition.startswith(_IDL):
        return get_types_from_msg(definition, kind)
    files = (section.partition("\n")[2] for section in definition.split(_IDL)[1:])
    return {name: each for text in files for name, each in get_types_from_idl(text).items()}


def _fields(kind: str, types: dict[str, Any]) -> dict[str, list[Field]]:
    """From rosbags' description. It writes code for each item of a fixed list of texts or messages, so those count."""
    found: dict[str, list[Field]] = {}
    count = 0

    def visit(name: str, depth: int) -> None:
        nonlocal count
        found[name] = fields = []
        for field_name, (node, detail) in types[name][1]:
            is_list, length = node.name in ("ARRAY", "SEQUENCE"), 1
            if is_list:
                length = detail[1] if node.name == "ARRAY" else 1
                node, detail = detail[0]
            field = Field(normalize_fieldname(field_name), detail if node.name == "NAME" else detail[0], is_list)
            count += length if field.is_message or field.type == "string" else 1
            if count > MAX_FIELDS or depth > MAX_DEPTH:
                raise ValueError(f"{kind} is over the limit of {MAX_FIELDS:,} fields or {MAX_DEPTH} levels")
            if field_name != "structure_needs_at_least_one_member":
                fields.append(field)
            if field.is_message:
                visit(field.type, depth + 1)

    visit(kind, 0)
    return found
