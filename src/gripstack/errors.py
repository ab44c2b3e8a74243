"""Errors whose message is meant for the user. The command line prints them without a traceback."""

import importlib
from types import ModuleType


class GripstackError(Exception):
    """The task cannot be done: a tool, a board or a permission is missing, say."""


class InputError(GripstackError, ValueError):
    """A value or a file from the user is wrong. Nothing has moved."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which of gripstack's extras brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise GripstackError(
            f"this needs {module}, which did not import ({error}). In gripstack's folder, run: pip install '.[{extra}]'"
        ) from error
