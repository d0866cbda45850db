"""All that the readers know about the Python whose stack they read."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Environment:
    python: str
    executable: str
    prefixes: tuple[str, ...]  # its own, then the one that a virtual environment was made from
    import_path: tuple[str, ...]
    variables: Mapping[str, str] = field(repr=False)  # they may hold tokens
    root: str = "/"  # where its /proc, /sys, /usr and /opt are


def current_environment() -> Environment:
    """Touches no file, so a dead mount cannot block it."""
    import_path = []
    for entry in sys.path:
        with suppress(OSError):  # relative to a working folder that has been deleted
            import_path.append(os.path.abspath(entry))
    return Environment(
        python=sys.version.split()[0],
        executable=sys.executable,
        prefixes=(sys.prefix, sys.base_prefix),
        import_path=tuple(import_path),
        variables=dict(os.environ),
    )
