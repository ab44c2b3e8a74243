"""Tools that a test needs and a computer may lack."""

import os

import pytest


def lacking(reason):
    """A developer may do without a tool. CI may not."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
