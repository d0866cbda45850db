"""The folders that REST may show, and in which the user's own files may be deleted."""

import os
from collections.abc import Sequence
from itertools import dropwhile

from jupyter_gpuws.errors import BadRequest, Refused
from jupyter_gpuws.host.paths import home_folder, is_within, parts_below
from jupyter_gpuws.settings import Settings


def find_roots(settings: Settings, server_root: str | None = None) -> tuple[str, ...]:
    """Real paths. A root that the scan of an earlier one covers is left out."""
    if settings.roots is not None:
        wanted = [os.path.realpath(path) for path in settings.roots]
    else:
        defaults = [home_folder(), *([os.path.realpath(server_root)] if server_root else [])]
        wanted = [path for path in defaults if path != "/"]
    roots: list[str] = []
    for path in wanted:
        if not any(_covers(root, path) for root in roots):
            roots.append(path)
    return tuple(roots)


def locate(path: str, roots: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    """The root of `path`, and the names that lead from it. A relative path is in the first root.

    This goes by name alone. Whoever opens the names must refuse symlinks.
    """
    if "\0" in path:
        raise BadRequest("A path cannot hold a NUL character.")
    if not roots:
        raise Refused("No folder may be shown here: the roots setting is empty.")
    if ".." in path.split("/"):
        raise Refused("A path may not contain '..'.")
    absolute = os.path.normpath(os.path.join(roots[0], path))
    holders = [root for root in roots if is_within(absolute, root)]
    if not holders:
        raise Refused(f"{absolute} is outside the root folders: {', '.join(roots)}.")
    root = max(holders, key=len)
    return root, parts_below(absolute, root)


def _covers(root: str, path: str) -> bool:
    while is_within(path, root) and path != root and not os.path.ismount(path):
        path = os.path.dirname(path)
    return path == root


def as_typed(path: str) -> str:
    """What a path in a shell or a cell means, with no symlink followed but the home's."""
    names = [name for name in os.path.expanduser(path).split("/") if name not in ("", ".")]
    if not path or ".." in dropwhile(lambda name: name == "..", names):
        raise BadRequest(f"{path!r} is not clear enough. Give the path without '..' in the middle.")
    absolute, named_home = os.path.abspath(os.path.expanduser(path)), os.path.expanduser("~")
    if is_within(absolute, named_home):
        return os.path.join(home_folder(), *parts_below(absolute, named_home))
    return absolute
