"""What a deletion would free: allocated blocks, each inode once, none with a link that stays."""

from __future__ import annotations

import os
from collections.abc import Callable
from stat import S_ISDIR, S_ISREG

from jupyter_gpuws.cleanup.guard import require_owned
from jupyter_gpuws.disk.tree import BLOCK_BYTES
from jupyter_gpuws.host.cursor import Cursor
from jupyter_gpuws.host.paths import Problem, reason_of


class Tally:
    __slots__ = ("_links", "_plain_bytes", "_plain_files", "last_used", "problem")

    def __init__(self) -> None:
        self._plain_bytes = self._plain_files = 0
        self._links: dict[int, tuple[int, int, int]] = {}  # inode: names seen, names in all, bytes
        self.last_used = 0.0
        self.problem: Problem | None = None

    @property
    def bytes(self) -> int:
        return self._plain_bytes + sum(size for _, _, size in self._links.values())

    @property
    def freeable_bytes(self) -> int:
        linked = (size for seen, names, size in self._links.values() if seen >= names)
        return self._plain_bytes + sum(linked)

    @property
    def files(self) -> int:
        return self._plain_files + len(self._links)

    def add(self, status: os.stat_result) -> None:
        if S_ISDIR(status.st_mode):
            self.add_overhead(status)
            return
        size = status.st_blocks * BLOCK_BYTES
        if S_ISREG(status.st_mode):  # a symlink counts as used whenever anyone, we too, reads it
            self.last_used = max(self.last_used, status.st_atime, status.st_mtime)
        if status.st_nlink > 1:
            self._add_link(status.st_ino, 1, status.st_nlink, size)
        else:
            self._plain_bytes += size
            self._plain_files += 1

    def add_overhead(self, status: os.stat_result) -> None:
        """Something that takes space, but that the user would not count as a file."""
        self._plain_bytes += status.st_blocks * BLOCK_BYTES

    def merge(self, other: Tally) -> None:
        self._plain_bytes += other._plain_bytes
        self._plain_files += other._plain_files
        self.last_used = max(self.last_used, other.last_used)
        self.problem = self.problem or other.problem
        for inode, link in other._links.items():
            self._add_link(inode, *link)

    def _add_link(self, inode: int, seen: int, names: int, size: int) -> None:
        earlier = self._links[inode][0] if inode in self._links else 0
        self._links[inode] = (earlier + seen, names, size)


def measure(
    cursor: Cursor, name: str, visit: Callable[[str, os.stat_result], None] | None = None
) -> Tally:
    """Counts an entry and all below it. The first thing that cannot go is its `problem`.

    `visit` sees each entry while the cursor is at its folder.
    """
    tally = Tally()
    stack = [[name]]
    while stack:
        if not stack[-1]:
            stack.pop()
            if stack:
                cursor.leave()
            continue
        entry = stack[-1].pop()
        try:
            status = cursor.lstat(entry)
            require_owned(status)
            if visit:
                visit(entry, status)
            if S_ISDIR(status.st_mode):
                cursor.enter(entry)
                stack.append([])
                stack[-1] += cursor.names()
            tally.add(status)
        except FileNotFoundError:
            continue
        except OSError as error:
            tally.problem = tally.problem or Problem(cursor.path(entry), reason_of(error))
    return tally
