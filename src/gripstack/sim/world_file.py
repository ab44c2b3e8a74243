"""The world that a user names: `real`, `ideal`, or a file."""

from pathlib import Path

from gripstack.core.files.yaml_file import read_yaml
from gripstack.core.validation import validated
from gripstack.errors import InputError, hint
from gripstack.sim.world import IDEAL, REAL, World

NAMED = {"real": REAL, "ideal": IDEAL}


def load_world(world: str | Path | World) -> World:
    """A named world, or the one in a YAML file, in which a missing key has the value of `real`."""
    if isinstance(world, World):
        return world
    if not isinstance(world, str | Path):
        raise InputError(f"a world is real, ideal, a file's path or a World, not {world!r}")
    if isinstance(world, str) and world in NAMED:
        return NAMED[world]
    path = Path(world).expanduser()
    if not path.suffix and not path.exists():
        raise InputError(f"the world {str(world)!r} is neither a name nor a file; {hint(str(world), list(NAMED))}")
    return validated(World, read_yaml(path), str(path))
