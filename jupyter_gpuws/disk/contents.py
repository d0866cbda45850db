"""What a folder holds: subfolders as the scan counted them, and files as they are now."""

from __future__ import annotations

import errno
import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from operator import attrgetter
from stat import S_ISDIR, S_ISLNK, S_ISREG
from typing import NamedTuple
from weakref import WeakValueDictionary

from jupyter_gpuws.disk import tree as t
from jupyter_gpuws.disk.crew import spread
from jupyter_gpuws.disk.ground import mounts_in
from jupyter_gpuws.disk.tree import Tree
from jupyter_gpuws.disk.types import Kind
from jupyter_gpuws.errors import NotFound, Refused, WorkspaceError
from jupyter_gpuws.host.cursor import Cursor
from jupyter_gpuws.host.paths import reason_of

_REMEMBERED_FROM = 1000
_REMEMBERED_FOLDERS = 4
_FRESH_SECONDS = 60.0


class Entry(NamedTuple):
    """By `rank`, the largest come first and the unknown last."""

    rank: int
    name: str
    kind: Kind
    files: int | None = None
    note: str | None = None
    row: int | None = None
    modified_at: float = 0.0

    @property
    def bytes(self) -> int | None:
        return -self.rank if self.rank <= 0 else None


class Unreadable(Refused):
    """The user's permissions forbid it."""


class Contents:
    """Remembers a few large folders of one tree, so that only their first page takes time."""

    def __init__(self, tree: Tree, threads: int | None) -> None:
        self.tree, self._threads = tree, threads
        self._mounts: set[str] = set()
        self._remembered: dict[str, tuple[int, float, list[Entry]]] = {}
        self._turns: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._abandoned = threading.Event()

    def of_later(self, tree: Tree) -> Contents:
        """Of the same scan when it is further on. Abandoning either abandons both."""
        later = Contents(tree, self._threads)
        later._abandoned = self._abandoned
        return later

    def abandon(self) -> None:
        """Ends the lookups of every thread that is still reading a folder."""
        self._abandoned.set()

    @contextmanager
    def visit(self, parts: Sequence[str]) -> Iterator[tuple[Cursor, os.stat_result]]:
        """Inside the folder that `parts` name, or beside the file. Never through a symlink."""
        path = os.path.join(self.tree.path, *parts)
        try:
            with Cursor(self.tree.path) as cursor:
                self._mounts, _ = mounts_in(self.tree.path, cursor.descriptor)
                status = cursor.status
                for depth, name in enumerate(parts, 1):
                    status = self._look_at(cursor, name)
                    if depth < len(parts) or S_ISDIR(status.st_mode):
                        cursor.enter(name)
                yield cursor, status
        except OSError as error:
            if error.errno == errno.EACCES:
                raise Unreadable(f"{path} cannot be read: {reason_of(error)}.") from None
            raise NotFound(f"{path} cannot be listed: {reason_of(error)}.") from None

    def is_mounted_over(self, path: str) -> bool:
        return any(f"{path}/".startswith(f"{mount}/") for mount in self._mounts)

    def entries(self, folder: int | None, cursor: Cursor, *, paging: bool = False) -> list[Entry]:
        """While `paging`, the order stays as the first page had it, however old that is."""
        path, stamp = cursor.path(), cursor.status.st_ctime_ns
        turn = self._turns.setdefault(path, threading.Lock())
        with turn:  # two pages of one folder share one reading
            then, read_at, entries = self._remembered.pop(path, (None, 0.0, []))
            if then != stamp or (time.monotonic() - read_at > _FRESH_SECONDS and not paging):
                entries, read_at = self._read(folder, cursor), time.monotonic()
            if len(entries) >= _REMEMBERED_FROM:
                self._remembered[path] = stamp, read_at, entries
                for oldest in list(self._remembered)[:-_REMEMBERED_FOLDERS]:
                    self._remembered.pop(oldest, None)
        return entries

    def _look_at(self, cursor: Cursor, name: str) -> os.stat_result:
        if cursor.path(name) not in self._mounts:
            status = cursor.lstat(name)
            if S_ISLNK(status.st_mode):
                raise Refused(f"{cursor.path(name)} is a symlink, and symlinks are not followed.")
            if not S_ISDIR(status.st_mode) or status.st_dev == cursor.status.st_dev:
                return status
        raise NotFound(f"{cursor.path(name)} is another filesystem, which this scan leaves out.")

    def _read(self, folder: int | None, cursor: Cursor) -> list[Entry]:
        tree, here = self.tree, cursor.path()
        mounted = {os.path.basename(m) for m in self._mounts if os.path.dirname(m) == here}
        entries = [_mount(name) for name in mounted]
        names = []
        subfolders = {} if folder is None else tree.named_subfolders(folder)
        with os.scandir(cursor.descriptor) as listing:
            for found in listing:
                if found.name in mounted:
                    continue
                row = subfolders.get(found.name)
                if row and not tree.flags[row] & t.UNREAD and found.is_dir(follow_symlinks=False):
                    entries.append(entry_of(tree, row))
                else:
                    names.append(found.name)
        linked: list[tuple[int, Entry]] = []
        look_up = partial(_look_up, cursor.descriptor, cursor.status.st_dev, linked)
        with closing(spread(look_up, names, entries, 1, self._threads)) as steps:
            if any(self._abandoned.is_set() for _ in steps):
                raise WorkspaceError("The listing was abandoned.")
        entries += self._count_once(folder, linked)
        entries.sort(key=attrgetter("name"))  # two plain sorts take a third of one by tuples
        entries.sort(key=attrgetter("rank"))
        return entries

    def _count_once(self, folder: int | None, linked: list[tuple[int, Entry]]) -> Iterator[Entry]:
        """The scan says which of the files with several names this folder pays for."""
        tree, seen = self.tree, set()
        own: set[int] = set()
        elsewhere = range(0)
        if linked and folder is not None:
            own = {tree.links[2 * pair] for pair in tree.link_pairs(folder)}
            elsewhere = range(tree.lowest[folder], tree.highest[folder] + 1)
            # Of two names in one folder, the map and the lists know the one that has a row.
            large = {tree.name(row) for row in tree.children(folder)}
            linked.sort(key=lambda pair: (pair[1].name not in large, pair[1].name))
        for inode, entry in linked:
            if inode in seen or (inode in elsewhere and inode not in own):
                yield Entry(0, entry.name, entry.kind, 0, "hard link, counted elsewhere")
            else:
                seen.add(inode)
                yield entry


def entry_of(tree: Tree, row: int) -> Entry:
    """A folder or a large file, as the scan saw it."""
    if tree.kind(row) == t.LARGE_FILE:
        return Entry(-tree.bytes[row], tree.name(row), "file", 1)
    return Entry(-tree.bytes[row], tree.name(row), "directory", tree.files[row], row=row)


def kind_of(status: os.stat_result) -> Kind:
    if S_ISREG(status.st_mode):
        return "file"
    return "symlink" if S_ISLNK(status.st_mode) else "other"


def _mount(name: str) -> Entry:
    return Entry(1, name, "mount", note="another filesystem, not counted")


def _look_up(
    descriptor: int, device: int, linked: list[tuple[int, Entry]], names: Sequence[str]
) -> list[Entry]:
    entries = []
    for name in names:
        try:
            status = os.lstat(name, dir_fd=descriptor)
        except FileNotFoundError:
            continue
        except OSError as error:
            entries.append(Entry(1, name, "other", note=reason_of(error)))
            continue
        if status.st_dev != device:
            entries.append(_mount(name))
        elif S_ISDIR(status.st_mode):
            entries.append(Entry(1, name, "directory", note="not scanned yet"))
        else:
            rank = -status.st_blocks * t.BLOCK_BYTES
            entry = Entry(rank, name, kind_of(status), 1, None, None, status.st_mtime)
            if status.st_nlink > 1:
                linked.append((status.st_ino & t.INODE_BITS, entry))
            else:
                entries.append(entry)
    return entries
