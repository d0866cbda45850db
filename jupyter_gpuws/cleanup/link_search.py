"""Looks through the roots and the known environments for a symlink that leads into a cache."""

import glob
import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

from jupyter_gpuws.cleanup.guard import Kept
from jupyter_gpuws.cleanup.places import in_data_home, paths_of
from jupyter_gpuws.cleanup.site import Surroundings
from jupyter_gpuws.cleanup.types import CleanProgress
from jupyter_gpuws.host.environments import running_prefixes
from jupyter_gpuws.host.mounts import VIRTUAL_FILESYSTEMS, read_mounts
from jupyter_gpuws.host.paths import home_folder, is_within

_ENVIRONMENTS = ("$VIRTUAL_ENV", "$CONDA_PREFIX", "$UV_PROJECT_ENVIRONMENT", "$PWD/.venv")
_TOOLS = (*in_data_home("uv/tools"), "$UV_TOOL_DIR")


def find_link_into(cache: str, surroundings: Surroundings, give_up_at: float | None) -> str | None:
    task = surroundings.task
    # Object stores mounted through FUSE hold no environments, and take hours to list.
    seen = {cache} | {
        mount.path
        for mount in read_mounts()
        if mount.filesystem in VIRTUAL_FILESYSTEMS or mount.filesystem.startswith("fuse.")
    }
    for start in map(os.path.realpath, _starts(surroundings)):
        pending = [] if is_within(start, cache) else [start]
        while pending:
            if give_up_at is not None and time.monotonic() > give_up_at:
                return None
            if surroundings.deleting:
                task.report(lambda: CleanProgress("Checking environments", 0))
                if task.stopping:
                    raise Kept("the cleanup was stopped")
            with suppress(OSError), os.scandir(pending.pop()) as entries:
                for entry in entries:
                    if entry.is_symlink():
                        if _leads_into(entry.path, cache):
                            return entry.path
                    elif entry.is_dir() and entry.path not in seen:
                        pending.append(entry.path)
        seen.add(start)
    return None


def _starts(surroundings: Surroundings) -> Iterator[str]:
    """The likeliest first."""
    prefixes = {sys.prefix, *(prefix for prefix, _ in running_prefixes())}
    for variables in surroundings.environments:
        prefixes.update(paths_of(_ENVIRONMENTS, variables))
        yield from paths_of(_TOOLS, variables)
    with (
        suppress(OSError, ValueError),
        open(os.path.expanduser("~/.conda/environments.txt")) as listed,
    ):
        prefixes.update(line.strip() for line in listed if line.startswith("/"))
    for prefix in sorted(prefixes):
        yield from glob.glob(f"{glob.escape(prefix)}/lib/python*/site-packages")
    yield from dict.fromkeys([*surroundings.scope.roots, home_folder()])


def _leads_into(link: str, cache: str) -> bool:
    """A link to the cache's own folder is how a user moves it, and does not break."""
    try:
        # Every bucket has a version in its name; this spares resolving the links of a data set.
        return "-v" in os.readlink(link) and os.path.realpath(link).startswith(cache + "/")
    except OSError:
        return False
