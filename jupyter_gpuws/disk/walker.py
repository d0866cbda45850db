"""Fills a tree by the rules of `du -x`. It yields often, so its caller can answer questions."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from stat import S_ISDIR

from jupyter_gpuws.disk.tree import BLOCK_BYTES, Folder, Tree
from jupyter_gpuws.host.cursor import Cursor
from jupyter_gpuws.host.paths import reason_of

_ENTRIES_PER_STEP = 256

_Subfolders = list[tuple[str, os.stat_result]]


def walk(tree: Tree) -> Iterator[None]:
    try:
        with Cursor(tree.path) as cursor:
            _count_folder(tree.root, cursor.status)
            yield from _walk_below(tree, tree.root, cursor)
    except OSError as error:
        tree.report(tree.path, reason_of(error))
    tree.complete = True


def walk_again(tree: Tree, parts: Sequence[str]) -> Iterator[None]:
    """Brings one subfolder up to date. `parts` leads to it from the tree's root."""
    parent, depth = tree.root, 0
    while depth < len(parts) - 1 and parts[depth] in parent.children:
        parent, depth = parent.children[parts[depth]], depth + 1
    name, path = parts[depth], os.path.join(tree.path, *parts[: depth + 1])
    released = tree.forget(parent.children[name], path) if name in parent.children else set()
    with suppress(OSError), Cursor(tree.path) as cursor:  # if it is gone, it stays forgotten
        device = cursor.status.st_dev
        with cursor.inside(parts[: depth + 1]):
            if cursor.status.st_dev == device:
                folder = Folder(name, parent)
                _count_folder(folder, cursor.status)
                yield from _walk_below(tree, folder, cursor)
    if released := released - tree.counted_links.keys():
        yield from _count_surviving_links(tree, released)


def _walk_below(tree: Tree, top: Folder, cursor: Cursor) -> Iterator[None]:
    subfolders: _Subfolders = []
    yield from _read_folder(tree, top, cursor, subfolders)
    stack = [(top, subfolders)]
    ancestors = {cursor.status.st_ino}
    while True:
        parent, pending = stack[-1]
        if not pending:
            stack.pop()
            if not stack:
                return
            ancestors.discard(cursor.status.st_ino)
            cursor.leave()
            continue
        name, status = pending.pop()
        if status.st_ino in ancestors:  # a bind mount of a folder above
            tree.mounts.append(cursor.path(name))
            continue
        folder = Folder(name, parent)
        _count_folder(folder, status)
        try:
            cursor.enter(name)
        except OSError as error:
            tree.report(cursor.path(name), reason_of(error))
            continue
        if cursor.status.st_dev != status.st_dev:  # an automounter answered our open
            tree.mounts.append(cursor.path())
            folder.detach()
            cursor.leave()
            continue
        ancestors.add(status.st_ino)
        subfolders = []
        yield from _read_folder(tree, folder, cursor, subfolders)
        stack.append((folder, subfolders))


def _read_folder(
    tree: Tree, folder: Folder, cursor: Cursor, subfolders: _Subfolders
) -> Iterator[None]:
    device, links = cursor.status.st_dev, tree.counted_links
    blocks = apparent = hidden = files = 0
    try:
        with os.scandir(cursor.descriptor) as entries:
            for count, entry in enumerate(entries, 1):
                if count % _ENTRIES_PER_STEP == 0:
                    folder.add(blocks * BLOCK_BYTES, apparent, hidden * BLOCK_BYTES, files)
                    blocks = apparent = hidden = files = 0
                    yield
                try:
                    status = entry.stat(follow_symlinks=False)
                except OSError as error:
                    tree.report(cursor.path(entry.name), reason_of(error))
                    continue
                if status.st_dev != device:
                    tree.mounts.append(cursor.path(entry.name))
                    continue
                if S_ISDIR(status.st_mode):
                    subfolders.append((entry.name, status))
                    continue
                if status.st_nlink > 1:
                    if status.st_ino in links:
                        folder.has_uncounted_links = True
                        continue
                    links[status.st_ino] = folder
                blocks += status.st_blocks
                apparent += status.st_size
                files += 1
                if entry.name[0] == ".":
                    hidden += status.st_blocks
    except OSError as error:
        tree.report(cursor.path(), reason_of(error))
    folder.add(blocks * BLOCK_BYTES, apparent, hidden * BLOCK_BYTES, files)
    yield


def _count_folder(folder: Folder, status: os.stat_result) -> None:
    folder.add(status.st_blocks * BLOCK_BYTES, status.st_size, 0, 0)


def _count_surviving_links(tree: Tree, inodes: set[int]) -> Iterator[None]:
    """A file that lost its counted name still takes space if it has another."""
    for folder in [each for each in tree.root.all_folders() if each.has_uncounted_links]:
        with suppress(OSError), Cursor(tree.path) as cursor, cursor.inside(folder.parts()):
            for name in cursor.names():
                status = cursor.lstat(name)
                if status.st_ino in inodes and not S_ISDIR(status.st_mode):
                    inodes.remove(status.st_ino)
                    tree.counted_links[status.st_ino] = folder
                    size = status.st_blocks * BLOCK_BYTES
                    folder.add(size, status.st_size, size if name[0] == "." else 0, 1)
        yield
