"""The `gripstack` command. Each command imports what it needs when it runs, so `--help` stays quick."""

import sys

import typer

from gripstack.cli import pinch
from gripstack.errors import GripstackError, InputError

app = typer.Typer(
    help="Control robots made of Arduino boards and unusual grippers.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(pinch.pinch)


@app.callback()
def _root() -> None:
    pass


def main() -> None:
    """Run the command line. Exit status: 0 done, 1 the task failed, 2 bad input."""
    try:
        app(prog_name="gripstack")
    except GripstackError as error:
        print(f"gripstack: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
