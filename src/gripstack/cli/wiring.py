"""`gripstack wiring`: which wire goes to which pin."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import typer

from gripstack.cli import bringup, options
from gripstack.cli.output import JsonFlag, console, print_json


def wiring(
    rig: options.RigArgument,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the tables as Markdown.")] = False,
    ports: Annotated[
        str | None, typer.Option("--ports", metavar="GLOB", help="Also show which of these ports each board is on.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show a rig's boards, their wires, and the joints that can fall without power."""
    from gripstack.bringup.flash import Census
    from gripstack.bringup.session import Session
    from gripstack.bringup.wiring import loads, wires

    description, out = options.open_rig(rig), console(as_json)
    boards = [
        {"board": name, "id": spec.id, "model": spec.model, "sketch": spec.kind}
        for name, spec in description.file.boards.items()
    ]
    if ports:
        with Session(ports) as session:
            hellos = Census(session, description).take()
        for board in boards:
            board["port"] = ", ".join(port for port, hello in hellos.items() if hello and hello.id == board["id"])
    leads, burdens = wires(description), loads(description)

    def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        if rows and markdown:
            for row in (headings, ["---"] * len(headings), *rows):
                out.print("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |")
        elif rows:
            bringup.print_table(out, headings, rows)
        out.print()

    table(list(boards[0]), [[str(value) for value in board.values()] for board in boards])
    table(("board", "pin", "signal", "goes to"), [(w.board, w.pin, w.signal, w.goes_to) for w in leads])
    table(
        ("joint", "gravity at home, N·m", "at worst, N·m", "friction, N·m", "without power"),
        [
            (
                b.joint,
                f"{b.home_nm:.2f}",
                f"{b.worst_nm:.2f}",
                f"{b.friction_nm:.2f}",
                "can fall" if b.can_fall else "stays",
            )
            for b in burdens
        ],
    )
    if as_json:
        joints = [asdict(burden) | {"can_fall": burden.can_fall} for burden in burdens]
        print_json({"boards": boards, "wires": [asdict(wire) for wire in leads], "joints": joints})
