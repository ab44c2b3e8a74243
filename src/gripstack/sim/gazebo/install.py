"""Finds Gazebo Harmonic, and compiles `server.cpp` against it, into a cache keyed by both.

The server is C++ because Gazebo's Python bindings give no contact forces, and most releases of Jazzy lack them.
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from platformdirs import user_cache_path

from gripstack.errors import GripstackError
from gripstack.sim.build import compiler

SOURCE = Path(__file__).with_name("server.cpp")
SYSTEM_PREFIXES = ("/usr/local", "/usr")
MISSING = (
    "Gazebo Harmonic (gz-sim 8) was not found. With ROS 2 Jazzy: sudo apt install ros-jazzy-gz-sim-vendor, and source "
    "ROS again. Without: micromamba create -p DIR -c conda-forge gz-sim8, and export CMAKE_PREFIX_PATH=DIR"
)


def prefixes() -> list[Path]:
    """The folders that Gazebo's libraries are installed in, gz-sim's first. Jazzy gives each library its own."""
    named = [*os.environ.get("CMAKE_PREFIX_PATH", "").split(os.pathsep), os.environ.get("CONDA_PREFIX")]
    places = [Path(name).absolute() for name in dict.fromkeys([*named, *SYSTEM_PREFIXES]) if name]
    for home in places:
        if (home / "include/gz/sim8").is_dir():
            if (home / "include/gz/common5").is_dir():  # all in one, and not to be mixed with another installation
                return [home]
            return [home, *(place for place in places if place != home and (place / "include/gz").is_dir())]
    raise GripstackError(MISSING)


def gz_command() -> str:
    """Gazebo's own command, which opens its window."""
    folders = [*(str(prefix / "bin") for prefix in prefixes()), *os.get_exec_path()]
    if command := shutil.which("gz", path=os.pathsep.join(folders)):
        return command
    raise GripstackError("Gazebo's window needs its command gz, which was not found")


def server_program() -> Path:
    """The compiled server. The first call takes about 15 s."""
    found = prefixes()
    flags = ["-std=c++17", "-O1", "-DNDEBUG", "-w"]
    # It calls into gz-sim's own dependencies, which differ between builds. An RPATH outranks LD_LIBRARY_PATH.
    linking = ["-Wl,--copy-dt-needed-entries,--allow-shlib-undefined,--disable-new-dtags"]
    versions = []
    for prefix in found:
        for folder in sorted((prefix / "include/gz").iterdir()):
            flags.append(f"-I{folder}")
            versions += [header.read_bytes() for header in sorted(folder.glob("*/*/config.hh"))]
        if str(prefix) not in SYSTEM_PREFIXES:
            flags.append(f"-I{prefix / 'include'}")
            linking += [f"-L{prefix / 'lib'}", "-Xlinker", f"-rpath={prefix / 'lib'}"]
            versions += [path.name.encode() for path in sorted(prefix.glob("lib/libprotobuf.so.*"))]
    sources = [path.read_bytes() for path in (SOURCE, SOURCE.with_name("grip.h"))]
    digest = hashlib.sha256(repr((sources, flags, linking, versions)).encode()).hexdigest()
    program = user_cache_path("gripstack", ensure_exists=True) / f"gazebo-{digest[:16]}"

    with (program.parent / "gazebo.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # a batch's workers all come here at once
        if not program.exists():
            print("Compiling gripstack's Gazebo server, once. That takes about 15 s.", file=sys.stderr)
            built = program.with_suffix(".part")
            command = [*compiler(), *flags, str(SOURCE), *linking, "-lgz-sim8", "-o", str(built)]
            try:
                subprocess.run(command, capture_output=True, text=True, check=True)
            except OSError as error:
                raise GripstackError(f"the C++ compiler {command[0]} did not start: {error.strerror}") from error
            except subprocess.CalledProcessError as error:
                raise GripstackError(
                    f"the Gazebo server did not compile against {found[0]}; it needs g++:\n{error.stderr[-2000:]}"
                ) from error
            built.replace(program)
    return program
