"""Between a command's flags as its function gets them, and as a user types them."""

import inspect
import math
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import Any, get_args

import typer
from pydantic import TypeAdapter, ValidationError
from typer.models import ParameterInfo

from gripstack.cli.options import within
from gripstack.core.registry import registry
from gripstack.errors import InputError, hint
from gripstack.trials.parcel import file_named


class Words:
    """Of the command that is running, whose function has these `parameters`."""

    def __init__(self, context: typer.Context, task: str, parameters: Mapping[str, inspect.Parameter]) -> None:
        self._task, self._parameters = task, parameters
        self._options: dict[str, Any] = {option.name or "": option for option in context.command.params}

    def read(self, flag: str, text: str, among: Sequence[str]) -> tuple[str, Any]:
        """The parameter's name and value for `--FLAG TEXT`. Only those `among` are known."""
        known = {self._options[name].opts[0].lstrip("-"): name for name in among if name != "changes"}
        if flag not in known:
            raise InputError(f"--vary: trials {self._task} has no flag {flag!r} to vary; {hint(flag, list(known))}")
        parameter = self._parameters[known[flag]]
        kind = type(parameter.default) if parameter.annotation is parameter.empty else parameter.annotation
        try:
            value = TypeAdapter(kind).validate_python(text)
        except ValidationError as error:
            raise InputError(f"--vary flag.{flag}: {error.errors()[0]['msg']}, not {text!r}") from None
        for info in (each for each in get_args(kind) if isinstance(each, ParameterInfo)):
            if isinstance(value, int | float):
                low, high = -math.inf if info.min is None else info.min, math.inf if info.max is None else info.max
                within(f"--vary flag.{flag}", value, low, high)
        return parameter.name, value

    def replay(self, flags: Mapping[str, Any], suffix: str = "") -> Callable[[int], str]:
        """Gives the command for a trial of that number, with these flags. It works in any folder."""
        words = ["gripstack", "trials", self._task]
        for name, value in flags.items():
            if value is not None and value != self._parameters[name].default:
                words += self._typed(name, value)
        start = shlex.join(words)
        return lambda number: f"{start} --replay {number} --video {shlex.quote(f'{self._task}-{number}{suffix}.mp4')}"

    def _typed(self, name: str, value: Any) -> Iterator[str]:
        option = self._options[name]
        if isinstance(value, bool):
            yield option.opts[0] if value else option.secondary_opts[0]
            return
        for each in value if isinstance(value, list) else [value]:
            yield from [option.opts[0]] if option.param_type_name == "option" else []
            yield from (_text(name, part) for part in (each if isinstance(each, tuple) else [each]))


def _text(name: str, value: object) -> str:
    if isinstance(value, Enum):
        return str(value.value)
    text = str(value)
    if name == "changes":
        parameter, _, text = text.partition("=")
        return f"{parameter}={_text('', text.strip())}"
    if name in ("rig", "world"):
        is_file = text not in (registry().rigs if name == "rig" else ("real", "ideal"))
    else:
        is_file = isinstance(value, Path) or bool(file_named(text))
    return str(Path(text).expanduser().absolute()) if is_file else text
