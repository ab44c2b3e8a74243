"""Compiles the firmware core for this computer, into a cache keyed by the sources."""

import hashlib
import importlib.util
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from gripstack.errors import GripstackError
from gripstack.resources import FIRMWARE

CORE = FIRMWARE / "GripstackCore/src"
# Without contraction, float arithmetic rounds as it does on the boards, whatever the computer.
FLAGS = ["-std=c++11", "-O2", "-ffp-contract=off", "-fPIC", "-shared", "-fvisibility=hidden"]


def compiler() -> list[str]:
    """The command for `$CXX`, the system's C++ compiler, or the one in the ziglang wheel."""
    if os.environ.get("CXX"):
        return shlex.split(os.environ["CXX"])
    for name in ("c++", "g++", "clang++"):
        if shutil.which(name):
            return [name]
    if importlib.util.find_spec("ziglang"):
        return [sys.executable, "-m", "ziglang", "c++"]
    raise GripstackError("the simulator needs a C++ compiler: install g++, or run: pip install ziglang")


def host_library() -> Path:
    """The shared library of virtual boards, built first if the sources have changed."""
    sources = sorted(path for folder in (CORE / "gripstack", FIRMWARE / "host") for path in folder.iterdir())
    digest = hashlib.sha256(repr((FLAGS, platform.machine())).encode())
    for path in sources:
        digest.update(path.read_bytes())
    library = user_cache_path("gripstack", ensure_exists=True) / f"boards-{digest.hexdigest()[:16]}.so"
    if library.exists():
        return library
    with tempfile.TemporaryDirectory(dir=library.parent) as folder:
        built = Path(folder, library.name)
        units = [str(path) for path in sources if path.suffix == ".cpp"]
        command = [*compiler(), *FLAGS, f"-I{CORE}", *units, "-o", str(built)]
        try:
            subprocess.run(command, capture_output=True, text=True, check=True)
        except OSError as error:
            raise GripstackError(f"the C++ compiler {command[0]} did not start: {error.strerror}") from error
        except subprocess.CalledProcessError as error:
            raise GripstackError(f"the firmware did not compile:\n{error.stderr}") from error
        built.replace(library)
    return library
