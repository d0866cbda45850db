"""Which rows no longer match the disk. The reference for `changed` in _native.c."""

import os
from collections.abc import Sequence

from jupyter_gpuws.disk import tree as t
from jupyter_gpuws.disk.ground import Ground
from jupyter_gpuws.disk.tree import Tree


def changed_rows(ground: Ground, tree: Tree, rows: Sequence[int]) -> Sequence[int]:
    """Mounts and problems always count as changed: nothing tells us when they end."""
    paths = {0: "."}
    changed = []
    for row in rows:
        if (kind := tree.kind(row)) == t.DROPPED:
            continue
        if (parent := tree.parent[row]) not in paths:
            paths[parent] = "/".join((".", *tree.parts(parent)))
        path = paths[row] = f"{paths[parent]}/{tree.name(row)}" if row else "."
        if kind > t.LARGE_FILE or _differs(ground, tree, row, path):
            changed.append(row)
    return changed


def _differs(ground: Ground, tree: Tree, row: int, path: str) -> bool:
    try:
        status = os.lstat(path, dir_fd=ground.descriptor)
    except OSError:
        return True
    stamp = tree.stamp[row]
    if status.st_ino & t.INODE_BITS != tree.inode[row]:
        return True
    if tree.kind(row) == t.FOLDER:
        return not stamp or status.st_ctime_ns != stamp
    size = status.st_blocks * t.BLOCK_BYTES
    return (t.wrapped(status.st_mtime_ns), size) != (stamp, tree.bytes[row])
