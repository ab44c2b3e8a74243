"""What every command shares: the `--json` flag, and where text and results go."""

import json
from collections.abc import Mapping
from typing import Annotated, Any

import typer
from rich.console import Console

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object; all else goes to standard error.")]


def console(as_json: bool = False) -> Console:
    """The console for people. It prints users' text as it is, never as markup."""
    return Console(stderr=as_json, markup=False, highlight=False, emoji=False, soft_wrap=True)


def print_json(result: Mapping[str, Any]) -> None:
    """Print a command's result. A number that is not known is None, since JSON has no NaN."""
    print(json.dumps(result, allow_nan=False))
