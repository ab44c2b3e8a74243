"""Refuses to start on a library that is missing or too old, before its own errors can confuse anyone.

pip sees to this by itself. colcon does not, and Ubuntu 24.04's pydantic and typer are too old.
"""

import re
from importlib import metadata

from gripstack.errors import GripstackError

OLDEST = {"cobs": (1, 2), "mcap": (1, 6), "pydantic": (2, 5), "typer": (0, 16)}  # as in setup.py


def check_libraries() -> None:
    """Raise one error that names all that has to be installed."""
    problems, wanted = [], []
    for name, oldest in OLDEST.items():
        try:
            version = metadata.version(name)
        except metadata.PackageNotFoundError:
            problems.append(f"{name} is not installed")
        else:
            if tuple(map(int, re.findall(r"\d+", version)[:2])) >= oldest:
                continue
            problems.append(f"{name} {version} is too old")
        wanted.append(f"'{name}>={oldest[0]}.{oldest[1]}'")
    if problems:
        raise GripstackError(
            f"{', '.join(problems)}. Run pip install {' '.join(wanted)} in a virtual environment; "
            "docs/ros.md shows how to use one beside ROS 2"
        )
