"""The manual names all that a user can type."""

import re
from pathlib import Path
from typing import get_args

import pytest
import typer.main
from pydantic import BaseModel

from gripstack.cli import app
from gripstack.nodes.catalog import NODES
from gripstack.robot.rig_file import RigFile

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text() for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
WORDS = {
    word for text in PAGES.values() for code in re.findall("`([^`\n]+)`", text) for word in re.findall(r"\w+", code)
}


def commands(group, before=""):
    for name, command in group.commands.items():
        yield from commands(command, f"{name} ") if hasattr(command, "commands") else [before + name]


def keys(kind):
    if isinstance(kind, type) and not get_args(kind) and issubclass(kind, BaseModel):
        for name, field in kind.model_fields.items():
            yield from (name, *keys(field.annotation))
    for inner in get_args(kind):
        yield from keys(inner)


def test_the_reference_has_every_command():
    reference = PAGES[ROOT / "docs/reference.md"]
    assert [name for name in commands(typer.main.get_command(app)) if f"`{name}`" not in reference] == []


@pytest.mark.parametrize("model", [RigFile, *(node.settings for node in NODES.values())])
def test_every_rig_key_and_parameter_is_in_the_manual(model):
    assert set(keys(model)) - WORDS == set()


def test_every_link_leads_to_a_file():
    links = ((path, link) for path, text in PAGES.items() for link in re.findall(r"\]\((?!http|#)([^)#]+)", text))
    assert [(path.name, link) for path, link in links if not (path.parent / link).exists()] == []
