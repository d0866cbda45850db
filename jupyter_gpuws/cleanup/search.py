"""A bounded search of a root for what has no fixed place. It only lists folders."""

import os
import re
from collections.abc import Sequence, Set
from contextlib import suppress
from itertools import islice

from jupyter_gpuws.cleanup.entry import Entry
from jupyter_gpuws.cleanup.guard import Fence
from jupyter_gpuws.cleanup.plan import Parts
from jupyter_gpuws.host.child import Task

_DEEPEST = 8
_MOST_FOLDERS = 50_000
_MOST_ENTRIES = 2_000  # a folder with more is a data set
_INSTALLED = {"node_modules", "site-packages", "dist-packages"}


def search(
    root: str, entries: Sequence[Entry], skip: Set[str], task: Task
) -> dict[str, list[Parts]]:
    """For each entry, the paths of its `sought` names, or of the folders that hold its `marker`."""
    hits: dict[str, list[Parts]] = {entry.key: [] for entry in entries}
    markers = [
        (re.compile(name), hits[e.key]) for e in entries if (name := e.marker or e.site_marker)
    ]
    sought = [(re.compile(e.sought), hits[e.key]) for e in entries if e.sought]
    folders_left = _MOST_FOLDERS

    def visit(fence: Fence, here: Parts) -> None:
        nonlocal folders_left
        folders_left -= 1
        task.check()
        with os.scandir(fence.descriptor) as listing:
            listed = sorted(islice(listing, _MOST_ENTRIES + 1), key=lambda entry: entry.name)
        for pattern, found in markers if here else ():
            if any(pattern.fullmatch(entry.name) for entry in listed):
                found.append(here)
                return
        # What lies in hidden folders belongs to applications, which a name does not explain.
        if here and (len(listed) > _MOST_ENTRIES or here[-1].startswith(".")):
            return
        for entry in listed:
            path = (*here, entry.name)
            matches = [found for pattern, found in sought if pattern.fullmatch(entry.name)]
            for found in matches:
                found.append(path)
            if matches or len(here) == _DEEPEST or folders_left <= 0 or task.stopping:
                continue
            with suppress(OSError):
                if entry.is_dir(follow_symlinks=False) and entry.name not in _INSTALLED:
                    if fence.path(entry.name) in skip:
                        continue
                    with fence.inside([entry.name]):
                        visit(fence, path)

    with suppress(OSError), Fence(root) as fence:
        visit(fence, ())
    return hits
