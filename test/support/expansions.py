"""Expands each of the checkout's own xacro files once. Hundreds of tests load the same few rigs."""

import json
from pathlib import Path

from gripstack.core.model import urdf_text, xacro_run
from support.manual import ROOT


def remember_expansions(monkeypatch):
    """A file that a test has written is still expanded each time, and so is any in a program that a test starts."""
    monkeypatch.setattr(xacro_run, "expand", _remembering(xacro_run.expand))
    monkeypatch.setattr(urdf_text, "_expand_apart", _remembering(urdf_text._expand_apart))


def _remembering(expand):
    known, folders = {}, [ROOT.resolve() / name for name in ("urdf", "examples")]

    def expand_once(path, arguments):
        file = Path(path).resolve()
        if not any(map(file.is_relative_to, folders)):
            return expand(path, arguments)
        key = file, json.dumps(arguments)
        if key not in known:
            known[key] = expand(path, arguments)
        return known[key]

    return expand_once
