"""Finds the catalogue's sites: first in their places, then by searching the roots."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress

from jupyter_gpuws.cleanup.catalogue import catalogue
from jupyter_gpuws.cleanup.entry import Entry
from jupyter_gpuws.cleanup.search import search
from jupyter_gpuws.cleanup.site import Site, Surroundings
from jupyter_gpuws.cleanup.trash_places import trash_folders


def find_sites(surroundings: Surroundings, wanted: Callable[[Entry], bool]) -> Iterator[Site]:
    """What can be freed comes first, so that it shows while the rest is still being counted."""
    entries = sorted(catalogue(surroundings.scope.settings), key=lambda entry: entry.risk == "keep")
    for entry in filter(wanted, entries):
        yield from _in_places(entry, surroundings)
    sought = [entry for entry in entries if entry.sought or entry.marker or entry.site_marker]
    if not any(map(wanted, sought)):
        return
    known = {site.path for entry in entries for site in _in_places(entry, surroundings)}
    roots = surroundings.scope.roots
    for root in roots:
        hits = search(root, sought, skip=known | set(roots), task=surroundings.task)
        for entry in filter(wanted, sought):
            guard = surroundings.guard
            inside = [hit for hit in hits[entry.key] if guard.covers(os.path.join(root, *hit))]
            if entry.site_marker:
                paths = (os.path.join(root, *hit) for hit in inside)
                yield from (Site(entry, path, path, surroundings) for path in paths)
            elif inside:
                yield Site(entry, root, root, surroundings, tuple(inside))


def _in_places(entry: Entry, surroundings: Surroundings) -> Iterator[Site]:
    guard = surroundings.guard
    names = [path for each in surroundings.environments for path in entry.paths(each)]
    if entry.group == "trash":
        names += trash_folders(surroundings)
    seen = set()
    for named in dict.fromkeys(names):
        with suppress(OSError):
            path = os.path.realpath(named, strict=True)
            status = os.stat(path)
            identity = (status.st_dev, status.st_ino)  # a bind mount shows one folder twice
            if identity in seen or not guard.covers(path) or not os.path.isdir(path):
                continue
            seen.add(identity)
            # Measuring all of the home for something that is only shown would explain nothing.
            if entry.risk != "keep" or not guard.holds_everything(path):
                yield Site(entry, named, path, surroundings)
