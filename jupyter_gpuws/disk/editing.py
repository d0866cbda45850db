"""Takes out of a tree what has changed, so that a walker can count it again."""

import os
from collections.abc import Iterable

from jupyter_gpuws.disk import tree as t
from jupyter_gpuws.disk.ground import Ground
from jupyter_gpuws.disk.tree import Tree


class Edit:
    """Gives a walker its `starts`, and the subfolders of those that are still `known`."""

    def __init__(self, ground: Ground, tree: Tree) -> None:
        self._ground, self.tree = ground, tree
        self.released: set[int] = set()
        self.starts: list[int] = []
        self.known: list[int] = []

    def empty(self, changed: Iterable[int]) -> None:
        """Each of these folders, and the folder of each other row, loses its own files."""
        tree = self.tree
        folders = {row if tree.kind(row) == t.FOLDER else tree.parent[row] for row in changed}
        statuses = {}
        for folder in sorted(folders):  # parents first
            while folder not in statuses and tree.kind(folder) == t.FOLDER:
                if status := self._status_of(folder):
                    statuses[folder] = status
                else:
                    self.drop(folder)
                    folder = tree.parent[folder]
        for folder, status in statuses.items():
            if tree.kind(folder) == t.FOLDER:
                self._reset(folder, status)

    def drop(self, folder: int) -> None:
        """Its figures stay in its parent's, as if they were files there, until that is emptied."""
        for row in self.tree.below(folder):
            self._release_links(row)
            self.tree.flags[row] = t.DROPPED

    def _status_of(self, folder: int) -> os.stat_result | None:
        """None if it is no longer the folder that was scanned."""
        if not folder:
            return self._ground.status
        try:
            path = "/".join((".", *self.tree.parts(folder)))
            descriptor = self._ground.open(path, readable=False)
            try:
                status = os.fstat(descriptor)
            finally:
                os.close(descriptor)
        except OSError:
            return None
        found = status.st_dev, status.st_ino & t.INODE_BITS
        return status if found == (self._ground.status.st_dev, self.tree.inode[folder]) else None

    def _reset(self, folder: int, status: os.stat_result) -> None:
        tree = self.tree
        size, apparent, hidden, files = status.st_blocks * t.BLOCK_BYTES, status.st_size, 0, 0
        children, tree.child[folder] = list(tree.children(folder)), 0
        for row in children:
            if tree.kind(row) != t.FOLDER:
                tree.flags[row] = t.DROPPED
                continue
            tree.sibling[row], tree.child[folder] = tree.child[folder], row
            self.known.append(tree.inode[row])
            size += tree.bytes[row]
            apparent += tree.apparent[row]
            hidden += tree.bytes[row] if tree.flags[row] & t.DOTTED else tree.hidden[row]
            files += tree.files[row]
        t.add_upwards(
            tree.cells,
            folder,
            size - tree.bytes[folder],
            apparent - tree.apparent[folder],
            hidden - tree.hidden[folder],
            files - tree.files[folder],
        )
        self._release_links(folder)
        is_settled = status.st_ctime_ns < self._ground.settled_before
        tree.stamp[folder] = status.st_ctime_ns if is_settled else 0
        tree.inode[folder] = status.st_ino & t.INODE_BITS
        tree.flags[folder] &= ~t.ENVIRONMENT
        tree.lowest[folder] = tree.highest[folder] = 0
        self.starts.append(folder)

    def _release_links(self, folder: int) -> None:
        tree = self.tree
        for pair in tree.link_pairs(folder):
            self.released.add(tree.links[2 * pair])
            tree.links[2 * pair] = t.NO_INODE
        tree.link[folder] = 0
