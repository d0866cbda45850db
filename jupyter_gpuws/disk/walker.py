"""Reads folders into a tree by the rules of `du -x`, on as many threads as call `work`.

This is the reference: _native.c does the same, step for step. A thread holds one folder open. It
takes a batch of names, and offers the rest of the folder to idle threads while it looks them up.

A listing gives inodes too, so a further name of a counted file needs no lookup. Not every
filesystem lists true ones: `trust` is 1 once a lookup has agreed, and -1 for good once one has not,
or where a bind mount may cover a name.
"""

from __future__ import annotations

import errno
import os
import struct
import sys
import threading
from array import array
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from jupyter_gpuws.disk import tree as t
from jupyter_gpuws.disk.ground import Ground
from jupyter_gpuws.disk.tree import BLOCK_BYTES, INODE_BITS, WIDTH, Tables, Tree

_BATCH = 32
_KEPT_PROBLEMS = 10_000
# The floor doubles after so many, which bounds the rows that large files take.
_FILES_PER_FLOOR = 4096
_TYPE, _DIRECTORY = 0o170000, 0o040000
_IS_MOUNT = -1
_PACK = struct.Struct("9q8xq24x").pack  # a row, without the columns that start at 0
_ENCODING = sys.getfilesystemencoding()

_Found = list[tuple[str, int, os.stat_result]]  # with the inode that the listing gave
_Failed = list[tuple[str, int]]
# Also the inodes of files that are counted already, and whether the folder is an environment.
_Batch = tuple[_Found, _Failed, list[int], bool]


class _Reading:
    """An open folder. Whoever takes it off the list of offers may read its next names."""

    __slots__ = ("descriptor", "entries", "inode", "path", "row", "users")
    entries: Iterator[os.DirEntry[str]]

    def __init__(self, row: int, path: str, inode: int) -> None:
        self.row, self.path, self.inode = row, path, inode
        self.descriptor, self.users = -1, 1

    def close(self) -> None:
        if hasattr(self, "entries"):
            self.entries.close()  # type: ignore[attr-defined]
        if self.descriptor >= 0:
            os.close(self.descriptor)


class PythonWalker:
    """Reads the folders in `starts`, and those below them whose inodes are not `known`."""

    def __init__(
        self, ground: Ground, tree: Tree, starts: Sequence[int], known: Collection[int]
    ) -> None:
        self._ground, self._known = ground, set(known)
        self._device = ground.status.st_dev
        self._with_mounts = {os.path.dirname(mount) for mount in ground.mounts}
        self._cells, self._links = array("q", tree.tables.rows), array("q", tree.tables.links)
        self._names, self._floor = tree.tables.names[:], tree.tables.floor
        self._seen = set(self._links[::2])
        self._first_new = len(tree)
        self._pending = [(row, "/".join((".", *tree.parts(row)))) for row in starts]
        self._offers: list[_Reading] = []
        self._lock = threading.Lock()
        self._wake = threading.Condition(self._lock)
        self._busy = self._waiting = self._entries = self._large_files = self._problems = 0
        self._bytes, self._files = tree.bytes[0], tree.files[0]
        self._is_over = False
        self._trust = -1 if ground.may_loop else 0

    def work(self, steps: int) -> bool:
        """Takes about so many batches. Returns whether there are more."""
        own = None
        while steps > 0 or own:
            steps -= 1
            with self._lock:
                if not (reading := self._take(own)):
                    break
                self._busy += 1
            batch = self._read(reading)
            with self._lock:
                self._count(reading, batch)
                self._busy -= 1
                reading.users -= 1
                own = reading if reading in self._offers else None
                is_finished = not (own or reading.users)
                if self._waiting:
                    self._wake.notify(len(self._pending))
            if is_finished:
                reading.close()
        if self._is_over or self._has_run_out():
            self.stop()
        return not self._is_over

    def stop(self) -> None:
        with self._lock:
            self._is_over = True
            self._wake.notify_all()
            offers, self._offers = self._offers, []
            unused = [reading for reading in offers if not reading.users]
        for reading in unused:
            reading.close()

    def progress(self) -> tuple[int, int, int]:
        """Entries looked at, and the tree's bytes and files."""
        return self._entries, self._bytes, self._files

    def tables(self) -> Tables:
        """New rows hold only their own figures until now: one pass is cheaper than many climbs."""
        with self._lock:
            tables = Tables(
                bytearray(self._cells), self._names[:], bytearray(self._links), self._floor
            )
        tree = Tree(t.Facts("", 0, 0, ""), tables)
        sizes, apparent, hidden, files = tree.bytes, tree.apparent, tree.hidden, tree.files
        rows = range(len(tree) - 1, self._first_new - 1, -1)
        for row, parent, flags in zip(rows, tree.parent[::-1], tree.flags[::-1], strict=False):
            if flags & t.KIND == t.FOLDER:
                size = sizes[row]
                unseen = size if flags & t.DOTTED else hidden[row]
                if parent < self._first_new:
                    t.add_upwards(tree.cells, parent, size, apparent[row], unseen, files[row])
                    continue
                sizes[parent] += size
                apparent[parent] = t.wrapped(apparent[parent] + apparent[row])
                hidden[parent] += unseen
                files[parent] += files[row]
        return tables

    def _has_run_out(self) -> bool:
        with self._lock:
            return not (self._busy or self._pending or self._offers)

    def _take(self, own: _Reading | None) -> _Reading | None:
        """More of our own folder; else a new one; else a share of another thread's."""
        while not (self._pending or self._offers or self._is_over) and self._busy:
            self._waiting += 1
            self._wake.wait()
            self._waiting -= 1
        if self._is_over:
            return None
        if own is None or own not in self._offers:
            if self._pending:
                row, path = self._pending.pop()
                return _Reading(row, path, self._cells[row * WIDTH + t.INODE])
            if not self._offers:
                return None
            own = self._offers[-1]
        self._offers.remove(own)
        own.users += 1
        return own

    def _open(self, reading: _Reading) -> int:
        """The inode shows that no symlink on the way has led elsewhere."""
        reading.descriptor = self._ground.open(reading.path)
        status = os.fstat(reading.descriptor)
        if status.st_dev != self._device:
            return _IS_MOUNT
        if status.st_ino & INODE_BITS != reading.inode:
            return errno.ESTALE
        reading.entries = os.scandir(reading.descriptor)
        return 0

    def _read(self, reading: _Reading) -> _Batch:
        """The folder's own failure has no name."""
        batch: list[os.DirEntry[str]] = []
        failed: _Failed = []
        try:
            if reading.descriptor < 0 and (code := self._open(reading)):
                return [], [("", code)], [], False
            batch.extend(islice(reading.entries, _BATCH))
        except OSError as error:
            failed.append(("", error.errno or errno.EIO))
        if len(batch) == _BATCH:
            with self._lock:
                self._offers.append(reading)
                if self._waiting:
                    self._wake.notify()
        if reading.path in self._with_mounts:
            mounts = [e for e in batch if f"{reading.path}/{e.name}" in self._ground.mounts]
            failed += [(entry.name, _IS_MOUNT) for entry in mounts]
            batch = [entry for entry in batch if entry not in mounts]
        found: _Found = []
        elsewhere, is_environment = [], False
        counted = self._seen if self._trust > 0 else ()
        # Not the entry's own `stat`: on Python 3.10, that holds up every other thread.
        lstat, descriptor = os.lstat, reading.descriptor
        for entry in batch:
            name = entry.name
            try:
                if (inode := entry.inode()) in counted and entry.is_file(follow_symlinks=False):
                    elsewhere.append(inode)
                else:
                    found.append((name, inode, lstat(name, dir_fd=descriptor)))
            except OSError as error:
                failed.append((name, error.errno or errno.EIO))
                continue
            if name == "pyvenv.cfg" or name == "conda-meta":
                is_environment = True
        return found, failed, elsewhere, is_environment

    def _count(self, reading: _Reading, batch: _Batch) -> None:
        found, failed, elsewhere, is_environment = batch
        self._entries += len(found) + len(elsewhere) + 1
        folder, cells, seen, device = reading.row, self._cells, self._seen, self._device
        at = folder * WIDTH
        cells[at + t.FLAGS] &= ~t.UNREAD
        blocks = apparent = hidden = files = 0
        floor, links, link = self._floor // BLOCK_BYTES, self._links, cells[at + t.LINK]
        if is_environment:
            cells[at + t.FLAGS] |= t.ENVIRONMENT
        for name, listed, status in found:
            if status.st_dev != device:
                self._trust = -1
                self._add_row(folder, name, t.MOUNT)
                continue
            if status.st_mode & _TYPE == _DIRECTORY:
                self._add_folder(reading, name, status)
                continue
            if status.st_ino != listed:
                self._trust = -1
            if status.st_nlink > 1:
                self._trust = self._trust or 1
                inode = status.st_ino & INODE_BITS
                if inode in seen:
                    elsewhere.append(inode)
                    continue
                seen.add(inode)
                links.append(inode)
                links.append(link)
                link = len(links) // 2 - 1
            files += 1
            apparent += status.st_size
            if size := status.st_blocks:
                blocks += size
                if name[0] == ".":
                    hidden += size
                if size >= floor:
                    self._add_large_file(folder, name, status)
        cells[at + t.LINK] = link
        if elsewhere:
            if cells[at + t.HIGHEST]:
                elsewhere += cells[at + t.LOWEST], cells[at + t.HIGHEST]
            cells[at + t.LOWEST], cells[at + t.HIGHEST] = min(elsewhere), max(elsewhere)
        for name, code in failed:
            self._add_failure(folder, name, code)
        size, hidden = blocks * BLOCK_BYTES, hidden * BLOCK_BYTES
        if folder < self._first_new:
            t.add_upwards(cells, folder, size, apparent, hidden, files)
        else:
            cells[at + t.FILES] += files
            if apparent or size:
                cells[at + t.BYTES] += size
                cells[at + t.APPARENT] = t.wrapped(cells[at + t.APPARENT] + apparent)
                cells[at + t.HIDDEN] += hidden
        self._bytes += size
        self._files += files

    def _add_folder(self, parent: _Reading, name: str, status: os.stat_result) -> None:
        inode, size = status.st_ino & INODE_BITS, status.st_blocks * BLOCK_BYTES
        if self._ground.may_loop and self._is_above(parent.row, inode):
            self._add_row(parent.row, name, t.MOUNT)
        elif inode not in self._known:
            stamp = status.st_ctime_ns if status.st_ctime_ns < self._ground.settled_before else 0
            row = self._add_row(parent.row, name, t.UNREAD, inode, stamp, size, status.st_size)
            self._pending.append((row, f"{parent.path}/{name}"))
            self._bytes += size

    def _is_above(self, row: int, inode: int) -> bool:
        while row and self._cells[row * WIDTH + t.INODE] != inode:
            row = self._cells[row * WIDTH + t.PARENT]
        return self._cells[row * WIDTH + t.INODE] == inode

    def _add_large_file(self, folder: int, name: str, status: os.stat_result) -> None:
        inode, size = status.st_ino & INODE_BITS, status.st_blocks * BLOCK_BYTES
        stamp = t.wrapped(status.st_mtime_ns)
        self._add_row(folder, name, t.LARGE_FILE, inode, stamp, size, status.st_size, 1)
        self._large_files += 1
        if self._large_files % _FILES_PER_FLOOR == 0:
            self._floor *= 2

    def _add_failure(self, folder: int, name: str, code: int) -> None:
        if code != _IS_MOUNT:
            self._problems += 1
            if self._problems <= _KEPT_PROBLEMS:
                self._add_row(folder, name, t.PROBLEM, stamp=code)
        elif name:
            self._add_row(folder, name, t.MOUNT)
        else:  # an automounter answered our open
            self._cells[folder * WIDTH + t.FLAGS] |= t.MOUNT
            self._bytes -= self._cells[folder * WIDTH + t.BYTES]

    def _add_row(
        self,
        parent: int,
        name: str,
        flags: int,
        inode: int = 0,
        stamp: int = 0,
        size: int = 0,
        apparent: int = 0,
        files: int = 0,
    ) -> int:
        cells, first_child = self._cells, parent * WIDTH + t.CHILD
        row, sibling = len(cells) // WIDTH, cells[first_child]
        if name[:1] == ".":
            flags |= t.DOTTED
        start = len(self._names)
        cells.frombytes(
            _PACK(parent, start, 0, sibling, flags, inode, stamp, size, apparent, files)
        )
        self._names += name.encode(_ENCODING, "surrogateescape") + b"\0"
        cells[first_child] = row
        return row
