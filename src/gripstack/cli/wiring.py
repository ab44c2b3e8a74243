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
    rows, joints = [], []
    for load in burdens:
        (symbol, key), sizes = ("N", "n") if load.slides else ("N·m", "nm"), (load.home, load.worst, load.friction)
        rows.append((load.joint, *(f"{size:.2f} {symbol}" for size in sizes), "can fall" if load.can_fall else "stays"))
        keys = (f"home_{key}", f"worst_{key}", f"friction_{key}")
        joints.append({"joint": load.joint, **dict(zip(keys, sizes, strict=True)), "can_fall": load.can_fall})
    table(("joint", "gravity at home", "at worst", "friction", "without power"), rows)
    if as_json:
        print_json({"boards": boards, "wires": [asdict(wire) for wire in leads], "joints": joints})
