"""Looks through the roots and the known environments for a symlink that leads into a cache."""

import glob
import json
import os
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from jupyter_gpuws.cleanup.guard import Kept
from jupyter_gpuws.cleanup.places import in_data_home, listed_in, paths_of
from jupyter_gpuws.cleanup.site import Surroundings
from jupyter_gpuws.cleanup.types import CleanProgress
from jupyter_gpuws.host.environments import running_prefixes
from jupyter_gpuws.host.mounts import VIRTUAL_FILESYSTEMS, read_mounts
from jupyter_gpuws.host.paths import home_folder, is_within

_ENVIRONMENTS = ("$VIRTUAL_ENV", "$CONDA_PREFIX", "$UV_PROJECT_ENVIRONMENT", "$PWD/.venv")
_LINK_DEPTH = 3
_KERNEL_FOLDERS = (
    *in_data_home("jupyter"),
    "$JUPYTER_DATA_DIR",
    listed_in("JUPYTER_PATH", ":"),
    "/usr/local/share/jupyter",
)
_TOOLS = (*in_data_home("uv/tools"), "$UV_TOOL_DIR")


def find_link_into(cache: str, surroundings: Surroundings, give_up_at: float | None) -> str | None:
    task = surroundings.task
    for links in _links_by_folder(cache, surroundings):
        if found := next((link for link in links if _leads_into(link, cache)), None):
            return found
        if give_up_at is not None and time.monotonic() > give_up_at:
            break
        if surroundings.deleting:
            task.report(lambda: CleanProgress("Checking environments", 0))
            if task.stopping:
                raise Kept("the cleanup was stopped")
    return None


def _links_by_folder(cache: str, surroundings: Surroundings) -> Iterator[list[str]]:
    # Object stores mounted through FUSE hold no environments, and take hours to list.
    avoided = {
        mount.path
        for mount in read_mounts()
        if mount.filesystem in VIRTUAL_FILESYSTEMS or mount.filesystem.startswith("fuse.")
    }
    starts = deque((os.path.realpath(start), False) for start in _starts(surroundings))
    done = {cache}
    while starts:
        start, is_beyond = starts.popleft()
        pending = [] if start in done or is_within(start, cache) else [start]
        done.add(start)
        while pending:
            folder = pending.pop()
            links, subfolders = _read(folder)
            yield links
            subfolders = [each for each in subfolders if each not in done and each not in avoided]
            pending += filter(_is_ours, subfolders) if is_beyond else subfolders
            if not is_beyond and folder.count("/", len(start)) < _LINK_DEPTH:
                # As `~/scratch` does, a link may lead to the larger volume where the work is.
                starts += [(os.path.realpath(link), True) for link in links if os.path.isdir(link)]


def _read(folder: str) -> tuple[list[str], list[str]]:
    links, subfolders = [], []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink():
                links.append(entry.path)
            elif entry.is_dir():
                subfolders.append(entry.path)
    return links, subfolders


def find_kernel_in(cache: str, surroundings: Surroundings) -> str | None:
    """The name of an installed kernel that runs from the cache, as one made with `uvx` does."""
    programs = _kernel_programs(surroundings)
    return next((name for name, folder in programs if is_within(folder, cache)), None)


def _kernel_programs(surroundings: Surroundings) -> Iterator[tuple[str, str]]:
    """Each installed kernel's name, and the real folder of its program."""
    folders = {f"{sys.prefix}/share/jupyter"}
    for variables in surroundings.environments:
        folders.update(paths_of(_KERNEL_FOLDERS, variables))
    for folder in sorted(folders):
        for path in glob.glob(f"{glob.escape(folder)}/kernels/*/kernel.json"):
            with suppress(OSError, ValueError, LookupError, TypeError), open(path, "rb") as file:
                if os.path.isabs(program := json.load(file)["argv"][0]):
                    yield path.split("/")[-2], os.path.realpath(os.path.dirname(program))


def _is_ours(folder: str) -> bool:
    """Beyond the roots, a shared volume's other folders would take hours."""
    try:
        return os.lstat(folder).st_uid == os.geteuid()
    except OSError:
        return False


def _starts(surroundings: Surroundings) -> Iterator[str]:
    """The likeliest first."""
    prefixes = {sys.prefix, *(prefix for prefix, _ in running_prefixes())}
    prefixes.update(os.path.dirname(folder) for _, folder in _kernel_programs(surroundings))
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
