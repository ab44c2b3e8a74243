"""A disk that fills up."""

import os
import resource
import sys
from contextlib import contextmanager
from unittest.mock import patch


@contextmanager
def full_at(size):
    """No file grows past this many bytes, in this process or one that it starts. No bytecode is cut short."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        with patch.object(sys, "dont_write_bytecode", True), patch.dict(os.environ, PYTHONDONTWRITEBYTECODE="1"):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
