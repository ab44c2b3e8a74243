"""What every command shares: the `--json` flag, and where text and results go."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from gripstack.errors import InputError

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object; all else goes to standard error.")]


def console(as_json: bool = False) -> Console:
    """The console for people. It prints users' text as it is, never as markup."""
    return Console(stderr=as_json, markup=False, highlight=False, emoji=False, soft_wrap=True)


def print_json(result: Mapping[str, Any]) -> None:
    """Print a command's result. A number that is not known is None, since JSON has no NaN."""
    print(json.dumps(result, allow_nan=False))


def save_plot(figure: Any, path: Path) -> None:
    """Write the figure in the format that the path's suffix names."""
    formats = sorted(set(figure.canvas.get_supported_filetypes()) - {"pgf"})  # pgf needs LaTeX
    if path.suffix[1:].lower() not in formats:
        raise InputError(f"cannot write the plot to {path}: end its name in one of .{', .'.join(formats)}")
    try:
        figure.savefig(path, dpi=120)
    except OSError as error:
        raise InputError(f"cannot write the plot to {path}: {error.strerror or error}") from error
