"""A form for a behaviour's parameters, made from their types. What is changed holds for this tab's tasks."""

import asyncio
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from nicegui import ui
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_jsonable_python

from gripstack.console.page.widgets import button, element, on_value, put, remembered, text
from gripstack.console.steering import Steering
from gripstack.console.units import split_unit
from gripstack.core.behaviour.catalog import BehaviourEntry, node_settings
from gripstack.core.validation import validated
from gripstack.errors import GripstackError, InputError

Schema = Mapping[str, Any]  # one parameter's, in JSON Schema

_EXAMPLES = {"array": '[1, 2] or ["a", "b"]', "object": '{"x": 1}'}


class _Schemas(GenerateJsonSchema):
    """A parameter of a type that JSON cannot hold is shown, and cannot be changed."""

    def handle_invalid_for_json_schema(self, schema: object, error_info: str) -> dict[str, Any]:
        return {"readOnly": True}

    def emit_warning(self, kind: object, detail: str) -> None:
        """They are about defaults, which the form does not take from the schema."""


class ParameterForm:
    """Each time that it is opened, it shows the values that the node has then."""

    def __init__(self, entry: BehaviourEntry, steering: Steering) -> None:
        self._group, self._steering, self._model = entry.group, steering, entry.behaviour.parameters
        whole = self._model.model_json_schema(by_alias=False, schema_generator=_Schemas)
        self._schemas = {name: _flat(schema, whole) for name, schema in whole.get("properties", {}).items()}
        self._present = dict(node_settings(steering.live.rig, entry.key, self._model))
        self._typed: dict[str, str] = {}
        self._fields: dict[str, ui.element] = {}
        with element("details", "parameters") as details:
            self._summary = text("summary", "Parameters").on("click", self._refresh, [])
            self._rows = element("div")
            self._problem = text("p", classes="problem", role="alert")
            button("Undo all changes", self._undo)
        details.visible = bool(self._schemas)
        remembered(f"parameters of {entry.group}", self._recall)

    def changes(self) -> dict[str, object]:
        """The values that the user has typed, or InputError."""
        given = {name: _read(name, self._schemas[name], typed) for name, typed in self._typed.items()}
        return validated(self._model, self._present | given, "parameters").model_dump(include=set(given))

    async def point_at(self, refusal: str) -> None:
        """Open the form at the first parameter that a refusal names, of those that are changed or have no value."""
        doubtful = [name for name in self._schemas if name in self._typed or self._present[name] is None]
        if name := next((word for word in re.findall(r"\w+", refusal) if word in doubtful), ""):
            await self._refresh()
            field = f"getHtmlElement({self._fields[name].id})"
            self._rows.client.run_javascript(f"{field}.closest('details').open = true; {field}.focus()")

    async def _refresh(self) -> None:
        before = self._present
        if not self._fields:
            self._build()
        with suppress(GripstackError):  # the headline says that there is no rig
            self._present = before | await asyncio.to_thread(self._steering.robot.parameters, self._group)
        if _written(self._present) != _written(before):
            self._build()

    def _recall(self, typed: dict[str, str]) -> None:
        """A page reloads itself after a broken connection, which must not undo a lower limit of force."""
        self._typed = typed
        self._check()

    def _undo(self) -> None:
        self._typed.clear()
        self._build()
        self._check()

    def _build(self) -> None:
        with self._rows.clear():
            for name, schema in self._schemas.items():
                self._add_row(name, schema)

    def _add_row(self, name: str, schema: Schema) -> None:
        label, unit = split_unit(name)
        shown = self._typed.get(name, _written(self._present[name]))
        choices = schema.get("enum", [True, False] if schema.get("type") == "boolean" else [])
        frozen = bool(self._model.model_fields[name].frozen or schema.get("readOnly"))
        with element("label", "parameter", data_changed=name in self._typed) as row:
            text("span", label, "parameter-name", title=name)
            if choices:
                with element("select", disabled=frozen, name=name) as field:
                    for choice in map(_written, [*choices, None] if schema["optional"] else choices):
                        text("option", choice or "not set", value=choice, selected=choice == shown)
            else:
                mode = "decimal" if schema.get("minimum", schema.get("exclusiveMinimum", -1)) >= 0 else "text"
                field = element("input", defaultValue=shown, disabled=frozen, name=name, inputmode=mode)
                put(field, placeholder="not set" if schema["optional"] else None, autocomplete="off")
            text("span", unit, "unit")
            about = [schema.get("description", "").replace("`", ""), _limits(schema, unit)]
            text("small", " ".join([*about, "Set in the rig file." if frozen else ""]).strip())

        def on_input(typed: str) -> None:
            self._typed[name] = typed
            if typed == _written(self._present[name]):
                del self._typed[name]
            put(row, data_changed=name in self._typed)
            self._check()

        on_value(field, "input", on_input)
        self._fields[name] = field

    def _check(self) -> None:
        self._summary.text = f"Parameters: {len(self._typed)} changed" if self._typed else "Parameters"
        try:
            self.changes()
        except InputError as error:
            self._problem.text = str(error).removeprefix("parameters: ")
        else:
            self._problem.text = ""


def _flat(schema: Schema, whole: Schema) -> Schema:
    """With the keys of the type that it refers to, or that it has beside None, and with `optional`."""
    kinds = schema.get("anyOf", [schema])
    inner: Schema = next((kind for kind in kinds if kind.get("type") != "null"), {})
    named = whole["$defs"][inner["$ref"].rpartition("/")[2]] if "$ref" in inner else {}
    return {**named, **inner, **schema, "optional": any(kind.get("type") == "null" for kind in kinds)}


def _limits(schema: Schema, unit: str) -> str:
    names = {"minimum": "from", "exclusiveMinimum": "over", "maximum": "up to", "exclusiveMaximum": "under"}
    bounds = " ".join(f"{word} {schema[key]:g}" for key, word in names.items() if key in schema)
    return f"{bounds.capitalize()}{'' if unit in ('', '°') else ' '}{unit}." if bounds else ""


def _written(value: object) -> str:
    plain = to_jsonable_python(value, fallback=str, bytes_mode="hex")
    return "" if plain is None else plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def _read(name: str, schema: Schema, typed: str) -> object:
    """A number stays a text, which its model reads."""
    if not typed.strip() and schema["optional"]:
        return None
    if "enum" in schema:
        return next((choice for choice in schema["enum"] if _written(choice) == typed), typed)
    if not (example := _EXAMPLES.get(schema.get("type", ""))):
        return typed
    try:
        return json.loads(typed)
    except (ValueError, RecursionError):
        raise InputError(f"{name} must be written like {example}, not {typed!r}") from None
